"""What comes of comparing a model's answers with labelled data."""

from collections.abc import Sequence
from typing import Any, NamedTuple

Metrics = dict[str, Any]
# A metric as a fraction, so that it can be summed over any set of cases.
Share = tuple[float, float]


class Case(NamedTuple):
    """One utterance: its `rows` in the data, the answers as text, and its share in each metric."""

    rows: Sequence[int]
    expected: str
    given: str
    score: float
    shares: dict[str, Share]


class Judged(NamedTuple):
    """A task's metrics; each scored answer's score and whether it was right; and each utterance's case."""

    metrics: Metrics
    scores: Sequence[float] = ()
    right: Sequence[bool] = ()
    cases: Sequence[Case] = ()


def f1_share(true: set[Any], predicted: set[Any]) -> Share:
    """What one row adds to a micro F1."""
    return 2 * len(true & predicted), len(true) + len(predicted)
