"""A tagger's training examples."""

from collections.abc import Callable

import numpy as np

from arobert_tf.layers import Tokenizer
from arobert_tf.layers.windows import window_pieces
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.data import DataOptions
from arobert_tf.tasks.tag.data import TaggedTexts, follow
from arobert_tf.tasks.tag.stream import WordStream

# A transcript has no sentence breaks, so this share of the examples run on into the next sentences.
_RUN_ON_SHARE = 0.08


class Sentences:
    """Sentences, alone or several in a row. One that is longer than a window becomes several examples."""

    def __init__(
        self, data: TaggedTexts, tags: list[str], tokenizer: Tokenizer, options: DataOptions
    ) -> None:
        numbers = {tag: number for number, tag in enumerate(tags)}
        self._tags, self._has_spans, self._hear = tags, data.has_spans, options.hearing(data.texts)
        self._targets = (
            np.array([numbers[tag] for tag in data.word_tags()]) if data.targets is None else data.targets
        )
        self._stream = WordStream(tokenizer, options.spoken)
        self._stream.fill(data.texts)
        self._bounds = _example_bounds(self._stream, window_pieces(tokenizer.max_length))

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def epoch(self, generator: np.random.Generator) -> Callable[[np.ndarray], Batch]:
        """Mishear the words afresh, if there is noise."""
        texts, counts = self._hear(generator)
        self._stream.fill(texts)
        targets = follow(self._targets, counts, self._tags, self._has_spans)
        bounds = self._bounds if counts is None else np.r_[0, counts.cumsum()][self._bounds]
        return lambda chosen: self._stream.batch(bounds[chosen], bounds[chosen + 1], targets, len(self._tags))


def _example_bounds(stream: WordStream, size: int) -> np.ndarray:
    generator, sentences, pieces = np.random.default_rng(0), stream.row_splits, stream.first_pieces
    bounds = [0]
    while (start := bounds[-1]) < sentences[-1]:
        full = max(np.searchsorted(pieces, pieces[start] + size, "right") - 1, start + 1)
        last_to_fit, following = np.searchsorted(sentences, [full, start], "right") - [1, 0]
        chosen = max(last_to_fit, following) if generator.random() < _RUN_ON_SHARE else following
        bounds.append(min(sentences[chosen], full))
    return np.array(bounds)
