"""Precision, recall and F1 from pairs of true and predicted labels."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from typing import Any


class Tally:
    """Counts of (true, predicted) labels."""

    def __init__(self, true: Sequence[Hashable], predicted: Sequence[Hashable]) -> None:
        self._true, self._predicted = Counter(true), Counter(predicted)
        self._right = Counter(label for label, guess in zip(true, predicted, strict=True) if label == guess)

    def scores(self, labels: Collection[Hashable]) -> dict[str, Any]:
        """Micro-averaged over `labels`. A score with nothing to count is 0."""
        right, true, predicted = (
            sum(counts[label] for label in labels) for counts in (self._right, self._true, self._predicted)
        )
        return {
            "precision": right / max(predicted, 1),
            "recall": right / max(true, 1),
            "f1": 2 * right / max(true + predicted, 1),
            "support": true,
        }

    def accuracy(self) -> float:
        """The share of labels that are right."""
        return self._right.total() / self._true.total()

    def weighted_f1(self) -> float:
        """Each label's F1, weighted by how often it is the true one."""
        return (
            sum(self.scores([label])["f1"] * count for label, count in self._true.items())
            / self._true.total()
        )
