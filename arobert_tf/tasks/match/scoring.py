"""Accuracy over pairs, and P@1 over texts."""

from collections.abc import Sequence

import numpy as np

from arobert_tf.tasks.batching import Outputs
from arobert_tf.tasks.judged import Case, Judged, Metrics, Share, f1_share
from arobert_tf.tasks.labels import LabelledRows, label_metrics
from arobert_tf.tasks.match.groups import rows_by_text
from arobert_tf.tasks.metrics import Tally


def judge_pairs(
    data: LabelledRows, outputs: Outputs, labels: list[str], grades: list[float] | None
) -> Judged:
    """Compare a matcher's outputs with the labels. With `grades`, one for each label, it ranks too."""
    metrics, scores = label_metrics(data.labels, outputs["label"]), np.array(outputs["score"])
    right = np.equal(outputs["label"], data.labels)
    if len(labels) == 2:
        metrics |= Tally.of_labels(data.labels, outputs["label"]).micro(labels[1:])
        scores = np.maximum(scores, 1 - scores)
    grade_of = dict(zip(labels, grades or (), strict=False))
    true = np.array([grade_of.get(label, 0) for label in data.labels])
    relevance = np.array(outputs.get("relevance") or true)
    cases, answers = [], (data.labels, outputs["label"])
    for rows in rows_by_text(data.texts).values():
        hit = _hit(relevance[rows], true[rows])
        shares: dict[str, Share] = {
            "accuracy": (int(right[rows].sum()), len(rows)),
            "f1": f1_share(*({row for row in rows if column[row] == labels[-1]} for column in answers)),
            "p_at_1": (0, 0) if hit is None else (hit, 1),
        }
        if hit is None:
            row = rows[right[rows].argmin()]
            expected, given = (f"{column[row]}: {data.pairs[row]}" for column in answers)
        else:
            expected, given = (data.pairs[rows[values[rows].argmax()]] for values in (true, relevance))
            row = rows[relevance[rows].argmax()]
        cases.append(Case(rows, expected, given, (scores if hit is None else relevance)[row], shares))
    return Judged(
        metrics | precision_at_1(data.texts, relevance, true), scores.tolist(), right.tolist(), cases
    )


def precision_at_1(
    texts: Sequence[str], scores: Sequence[float] | np.ndarray, grades: Sequence[float] | np.ndarray
) -> Metrics:
    """How often the top score goes to a best candidate, among texts whose candidates differ in grade."""
    all_scores, all_grades = np.asarray(scores), np.asarray(grades)
    every = (_hit(all_scores[rows], all_grades[rows]) for rows in rows_by_text(texts).values())
    hits = [hit for hit in every if hit is not None]
    return {"queries": len(hits), "p_at_1": float(np.mean(hits))} if hits else {}


def _hit(scores: np.ndarray, grades: np.ndarray) -> float | None:
    """Candidates that tie for the top share the credit."""
    return float((grades[scores == scores.max()] == grades.max()).mean()) if np.ptp(grades) else None
