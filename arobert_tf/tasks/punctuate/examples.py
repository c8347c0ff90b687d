"""Training windows, cut at random words and across sentences."""

from collections.abc import Callable

import numpy as np

from arobert_tf.formats.capu import CASES, CapuScheme
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers.capu_head import NO_LABEL
from arobert_tf.records.batches import Batch
from arobert_tf.records.streams import TokenStream
from arobert_tf.tasks.batching import pad_rows

_SHORT_SHARE = 0.3


class Windows:
    """Covers the text once an epoch, with fresh cuts each time.

    Windows that followed lines would teach "capital first, full stop last". Most are full, as in a
    long transcript. The rest are short, as an utterance is, and half of those are whole sentences.
    """

    def __init__(
        self, streams: list[TokenStream], scheme: CapuScheme, vocabulary: Vocabulary, size: int
    ) -> None:
        self._ids, self._labels = map(np.concatenate, zip(*streams, strict=True))
        self._size, self._specials = size, [[vocabulary.special_id(role)] for role in ("start", "end")]
        words = np.flatnonzero(self._labels != NO_LABEL)
        marks = self._labels[words] % len(scheme.labels) // len(CASES)
        self._word_bounds = np.append(words, len(self._ids))
        ends = self._word_bounds[1:][np.array(scheme.ends_sentence())[marks]]
        self._sentence_bounds = np.unique([0, *ends, len(self._ids)])
        mean_length = size * (1 - _SHORT_SHARE) + _SHORT_SHARE * size / 6
        self._count = int(np.ceil(len(self._ids) / mean_length))

    def __len__(self) -> int:
        return self._count

    def epoch(self, generator: np.random.Generator) -> Callable[[np.ndarray], Batch]:
        """Cut the text afresh."""
        kinds = generator.random(self._count)
        short_lengths = generator.integers(2, max(self._size // 3, 3), self._count)
        lengths = np.where(kinds < _SHORT_SHARE, short_lengths, self._size)
        ends = (np.cumsum(lengths) + generator.integers(len(self._ids))) % len(self._ids) + 1
        starts = np.maximum(ends - lengths, 0)
        whole = kinds < _SHORT_SHARE / 2
        starts = np.where(whole, _floor(self._sentence_bounds, starts), _floor(self._word_bounds, starts))
        ends = np.where(whole, self._sentence_bounds[np.searchsorted(self._sentence_bounds, ends)], ends)
        ends = np.minimum(ends, starts + self._size)

        def batch(chosen: np.ndarray) -> Batch:
            windows = [slice(starts[window], ends[window]) for window in chosen]
            first, last = self._specials
            token_ids, padding_mask = pad_rows(
                [np.r_[first, self._ids[window], last] for window in windows], 0
            )
            labels, _ = pad_rows(
                [np.r_[NO_LABEL, self._labels[window], NO_LABEL] for window in windows], NO_LABEL
            )
            weights = np.full(len(chosen), 1 / np.count_nonzero(labels != NO_LABEL), np.float32)
            return {
                "token_ids": token_ids,
                "padding_mask": padding_mask,
                "labels": labels,
                "row_weights": weights,
            }

        return batch


def _floor(bounds: np.ndarray, places: np.ndarray) -> np.ndarray:
    return bounds[np.searchsorted(bounds, places, "right") - 1]
