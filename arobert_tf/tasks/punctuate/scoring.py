"""F1 for marks and for case."""

import numpy as np

from arobert_tf.formats.capu import TITLE, UPPER, CapuScheme
from arobert_tf.tasks.base import Metrics
from arobert_tf.tasks.metrics import Tally


def capu_metrics(
    scheme: CapuScheme, true_marks: np.ndarray, marks: np.ndarray, true_cases: np.ndarray, cases: np.ndarray
) -> Metrics:
    """Micro F1 over the marks, each mark's scores, and micro F1 over title and upper case.

    An exclamation mark counts as a full stop, as in IWSLT. `case_f1` is None for text without capitals.
    """
    full_stop = scheme.marks[ids - 1] if (ids := scheme.mark_ids()["."]) else None
    names = np.array(["", *(full_stop if full_stop and mark in "!！" else mark for mark in scheme.marks)])
    scored = list(dict.fromkeys(names[1:].tolist()))
    tally = Tally(names[true_marks].tolist(), names[marks].tolist())
    micro, case = tally.scores(scored), Tally(true_cases.tolist(), cases.tolist()).scores([TITLE, UPPER])
    return {
        "words": len(marks),
        **{name: micro[name] for name in ("f1", "precision", "recall")},
        "case_f1": case["f1"] if case["support"] else None,
        "marks": {mark: tally.scores([mark]) for mark in scored},
    }
