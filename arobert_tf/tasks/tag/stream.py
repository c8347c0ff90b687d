"""Texts as one stream of pieces, from which training batches of whole words are cut."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from arobert_tf.layers import Tokenizer
from arobert_tf.layers.words import Reading, Words, narrow_splits
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.base import traced
from arobert_tf.tasks.batching import as_strings, pad_rows

_NO_WORD = -1


class WordStream:
    """Call `fill` first. Words are numbered through all texts, and `row_splits` divides them.

    `first_pieces` has the place of each word in the stream, and then the stream's length.
    """

    def __init__(self, tokenizer: Tokenizer, spoken: bool) -> None:
        def read(text: tf.Tensor) -> tuple[tf.Tensor, ...]:
            words = Words.split(text)
            reading = Reading.of(words, tokenizer, spoken)
            ids, part_starts = reading.pieces.values, reading.pieces.row_splits
            firsts = tf.gather(part_starts, narrow_splits(tf.range(words.splits[-1] + 1), reading.owners))
            return ids, firsts, words.splits, reading.read, tf.gather(part_starts, reading.cores)

        self._read = traced(read)
        self._specials = [[tokenizer.vocabulary.special_id(role)] for role in ("start", "end")]
        self._room = tokenizer.max_length - 2
        self._texts: Sequence[str] | None = None

    def fill(self, texts: Sequence[str]) -> None:
        """Tokenise the texts, unless they are the ones that it holds."""
        if texts is not self._texts:
            arrays = (tensor.numpy() for tensor in self._read(as_strings(texts)))
            self._ids, self.first_pieces, self.row_splits, read, places = arrays
            self._word_at = np.full(len(self._ids), _NO_WORD)
            self._word_at[places] = read
            self._texts = texts

    def batch(self, starts: np.ndarray, ends: np.ndarray, targets: np.ndarray, tags: int) -> Batch:
        """One row for each run of words. `targets` has each word's tag id, or its chance of each tag."""
        firsts = self.first_pieces[starts]
        rows = [*map(slice, firsts, np.minimum(self.first_pieces[ends], firsts + self._room))]
        start, end = self._specials
        token_ids, padding_mask = pad_rows([np.r_[start, self._ids[row], end] for row in rows], 0)
        words, _ = pad_rows([np.r_[_NO_WORD, self._word_at[row], _NO_WORD] for row in rows], _NO_WORD)
        is_read = words != _NO_WORD
        wanted = np.zeros((*words.shape, tags), np.float32)
        chosen = targets[words[is_read]]
        wanted[is_read] = chosen if chosen.ndim == 2 else chosen[:, None] == np.arange(tags)
        return {
            "token_ids": token_ids,
            "padding_mask": padding_mask,
            "is_read": is_read,
            "targets": wanted,
            "row_weights": np.full(len(rows), 1 / max(is_read.sum(), 1), np.float32),
        }
