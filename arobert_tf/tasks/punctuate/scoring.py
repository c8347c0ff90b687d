"""F1 for marks and for case."""

from dataclasses import replace
from itertools import product

import numpy as np
import tensorflow as tf

from arobert_tf.formats.capu import CASES, TITLE, UPPER, CapuScheme
from arobert_tf.layers import CRF
from arobert_tf.tasks.judged import Metrics
from arobert_tf.tasks.metrics import Tally

_OFFSETS = (0.0, 0.4, 0.8, 1.2, -0.4, 1.6)


def mark_metrics(scheme: CapuScheme, true_marks: np.ndarray, marks: np.ndarray) -> Metrics:
    """Micro F1 over the marks, and each mark's scores. `!` counts as a full stop, as in IWSLT."""
    names = np.array(["", *scheme.marks])
    if full_stop := names[scheme.mark_ids()["."]]:
        names[np.isin(names, ["!", "！"])] = full_stop
    scored = list(dict.fromkeys(names[1:].tolist()))
    tally = Tally.of_labels(names[true_marks].tolist(), names[marks].tolist())
    return {**tally.micro(scored), "marks": {mark: tally.scores([mark]) for mark in scored}}


def capu_metrics(
    scheme: CapuScheme, true_marks: np.ndarray, marks: np.ndarray, true_cases: np.ndarray, cases: np.ndarray
) -> Metrics:
    """`mark_metrics`, and `case_f1`: micro F1 over title and upper case, or None if there are no capitals."""
    case = Tally.of_labels(true_cases.tolist(), cases.tolist()).scores([TITLE, UPPER])
    case_f1 = case["f1"] if case["support"] else None
    return {"words": len(marks), "case_f1": case_f1, **mark_metrics(scheme, true_marks, marks)}


def best_offsets(
    scheme: CapuScheme, crf: CRF, emissions: tf.Tensor, true_marks: np.ndarray
) -> dict[str, float]:
    """The offsets with the best F1 on a transcript: one for marks that end a sentence, one for the rest."""
    ends = dict(zip(scheme.marks, scheme.ends_sentence()[1:], strict=True))
    candidates = [{mark: pair[ends[mark]] for mark in ends} for pair in product(_OFFSETS, repeat=2)]
    shifts = np.array(
        [replace(scheme, offsets=offsets).label_offsets() for offsets in candidates], np.float32
    )
    decode = tf.function(crf.decode, autograph=False)
    paths = decode(emissions + shifts[:, None], tf.fill([len(candidates)], len(true_marks))).numpy()
    return candidates[
        np.argmax([mark_metrics(scheme, true_marks, path // len(CASES))["f1"] for path in paths])
    ]
