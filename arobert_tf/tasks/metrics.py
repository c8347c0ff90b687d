"""Precision, recall and F1 from true and predicted labels."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any, Self


class Tally:
    """How often each label was true, was predicted, and was both."""

    def __init__(self, true: Iterable[Any], predicted: Iterable[Any], right: Iterable[Any]) -> None:
        self._true, self._predicted, self._right = Counter(true), Counter(predicted), Counter(right)

    @classmethod
    def of_labels(cls, true: Sequence[Hashable], predicted: Sequence[Hashable]) -> Self:
        """One label a row."""
        return cls(
            true, predicted, (label for label, guess in zip(true, predicted, strict=True) if label == guess)
        )

    @classmethod
    def of_sets(cls, true: Sequence[set[Any]], predicted: Sequence[set[Any]], *, label_at: int = 0) -> Self:
        """A set of tuples a row. A tuple is right only as a whole, and counts for its `label_at` entry."""
        right = [items & guesses for items, guesses in zip(true, predicted, strict=True)]
        return cls(
            *((item[label_at] for items in rows for item in items) for rows in (true, predicted, right))
        )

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

    def micro(self, labels: Collection[Hashable] | None = None) -> dict[str, float]:
        """Precision, recall and F1 over `labels`, or over all."""
        scores = self.scores(self._true | self._predicted if labels is None else labels)
        return {name: score for name, score in scores.items() if name != "support"}

    def by_label(self) -> dict[Any, dict[str, Any]]:
        """Each label's scores."""
        return {label: self.scores([label]) for label in sorted(self._true | self._predicted)}

    def accuracy(self) -> float:
        """The share of labels that are right."""
        return self._right.total() / self._true.total()

    def weighted_f1(self) -> float:
        """Each label's F1, weighted by how often it is the true one."""
        return (
            sum(self.scores([label])["f1"] * count for label, count in self._true.items())
            / self._true.total()
        )
