"""Turn a model's confidence into the chance that it is right, and show what a threshold would do."""

from collections.abc import Sequence
from typing import Any

import numpy as np

THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95)
_BINS = 10
# Float32 cannot tell a probability this close to 1 from 1.
MARGIN = 1e-7
# A pull towards leaving the scores as they are, worth about one row.
_PRIOR = 0.25
# Calibration never turns an order around or flattens it.
_LOWEST_SLOPE = 0.05


def fit_calibration(scores: Sequence[float], right: Sequence[bool]) -> list[float]:
    """Platt scaling: the slope and intercept on the scores' log odds that best predict `right`."""
    clipped, hits = np.clip(np.asarray(scores, float), MARGIN, 1 - MARGIN), np.asarray(right, bool)
    inputs = np.stack([np.log(clipped / (1 - clipped)), np.ones_like(clipped)], axis=1)
    # Platt's softened targets keep a flawless validation set from making every score 1.
    targets = np.where(hits, (hits.sum() + 1) / (hits.sum() + 2), 1 / ((~hits).sum() + 2))
    line = identity = np.array([1.0, 0.0])

    def loss(line: np.ndarray) -> float:
        logits = inputs @ line
        return (np.logaddexp(0, logits) - targets * logits).sum() + _PRIOR / 2 * (
            (line - identity) ** 2
        ).sum()

    for _ in range(30):
        chances = np.exp(-np.logaddexp(0, -inputs @ line))
        gradient = inputs.T @ (chances - targets) + _PRIOR * (line - identity)
        step = np.linalg.solve(inputs.T * (chances * (1 - chances)) @ inputs + _PRIOR * np.eye(2), gradient)
        tries = (np.maximum(line - step / 4**shrink, [_LOWEST_SLOPE, -np.inf]) for shrink in range(8))
        line = min([line, *tries], key=loss)
    return line.tolist()


def coverage_metrics(scores: Sequence[float], right: Sequence[bool]) -> dict[str, Any]:
    """For each threshold, the share of the answers that reach it, and the accuracy of those.

    `calibration_error` is the mean gap between score and accuracy, over ten equal ranges of score.
    """
    confidence, hits = np.asarray(scores, float), np.asarray(right, float)
    count = max(len(hits), 1)
    gaps = np.bincount(np.minimum(confidence * _BINS, _BINS - 1).astype(int), confidence - hits)
    kept = {str(threshold): hits[confidence >= threshold] for threshold in THRESHOLDS}
    thresholds = {
        threshold: {"coverage": len(rows) / count, "accuracy": float(rows.mean()) if len(rows) else None}
        for threshold, rows in kept.items()
    }
    return {"calibration_error": float(np.abs(gaps).sum() / count), "thresholds": thresholds}
