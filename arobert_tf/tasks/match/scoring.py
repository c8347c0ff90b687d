"""Accuracy over pairs, and P@1 over texts."""

from collections.abc import Sequence

import numpy as np

from arobert_tf.tasks.batching import Outputs
from arobert_tf.tasks.judged import Case, Judged, Metrics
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
    cases = []
    for rows in rows_by_text(data.texts).values():
        accuracy = int(right[rows].sum()), len(rows)
        if (hit := _hit(relevance[rows], true[rows])) is None:
            row = rows[right[rows].argmin()]
            answers = (f"{column[row]}: {data.pairs[row]}" for column in (data.labels, outputs["label"]))
            cases.append(Case(rows, *answers, scores[row], {"accuracy": accuracy, "p_at_1": (0, 0)}))
        else:
            best, chosen = (data.pairs[rows[values[rows].argmax()]] for values in (true, relevance))
            cases.append(
                Case(rows, best, chosen, relevance[rows].max(), {"accuracy": accuracy, "p_at_1": (hit, 1)})
            )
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
