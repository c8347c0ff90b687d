"""What `tag` and `slots` share: a score for each word and tag, the best path, and its spans."""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from arobert_tf.layers import CRF, Encoder, Tokenizer
from arobert_tf.layers.basic import Projection
from arobert_tf.layers.chunks import moved_left, over_padded_rows
from arobert_tf.layers.crf import FORBIDDEN
from arobert_tf.layers.windows import read_words
from arobert_tf.layers.words import Reading, Words, narrow_splits
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.batching import padded


class Tagging(NamedTuple):
    """For the words numbered in `read`, which `splits` divides into rows: the best tags and all chances.

    `extras` are the head's other outputs for each of those words.
    """

    read: tf.Tensor
    splits: tf.Tensor
    path: tf.Tensor
    marginals: tf.Tensor
    extras: tf.Tensor

    def spans(self) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Each span's type, and its first and last place in `read`."""
        firsts = tf.where(self.path % 2 == 1)[:, 0]
        lasts = tf.where((self.path > 0) & ~tf.roll(is_inside(self.path), -1, 0))[:, 0]
        return tf.gather(self.path, firsts) // 2, firsts, lasts

    def chances(self, words: Words) -> tf.Tensor:
        """The marginals as [rows, words, tags]: zeros for a word that was not read, and -1 for padding."""
        shape = [words.splits[-1], tf.shape(self.marginals, tf.int64)[1]]
        flat = tf.scatter_nd(self.read[:, None], self.marginals, shape)
        return padded(flat, words.rows, tf.size(words.splits) - 1, -1.0)


def unpadded(chances: np.ndarray) -> np.ndarray:
    """One row of `Tagging.chances` without its padding."""
    return chances[chances[:, 0] >= 0]


def is_inside(ids: Any) -> Any:
    """Whether each id of a `tag_set` is an `I-` tag."""
    return (ids > 0) & (ids % 2 == 0)


class TagHead(keras.layers.Layer):
    """A dense layer on each word's first piece, decoded by a CRF that allows `I-` only inside a span.

    The CRF's transitions stay at zero unless `learns_transitions`.
    """

    def __init__(
        self, width: int, tags: int, has_spans: bool, learns_transitions: bool = False, extras: int = 0
    ) -> None:
        super().__init__()
        ids = np.arange(tags)
        self._inside = is_inside(ids) & has_spans
        same_type = (ids[:, None] + 1) // 2 == (ids + 1) // 2
        self._learns_transitions = learns_transitions
        self.outputs = Projection(width, tags + extras)
        self.crf = CRF(tags, allowed=same_type | ~self._inside)
        self.built = True

    def loss(
        self, encoder: Encoder, batch: Batch, more_logits: Any = 0.0
    ) -> tuple[tf.Tensor, tf.RaggedTensor]:
        """The tags' loss on a batch from `WordStream`, and the extra outputs, [batch, (words), extras]."""
        at, rows = tf.where(batch["is_read"]), tf.shape(batch["is_read"], tf.int64)[0]
        outputs, targets = self.outputs(encoder.encode(batch, at)[0]), tf.gather_nd(batch["targets"], at)
        logits = outputs[:, : self.crf.tags] + more_logits
        if self._learns_transitions:
            emissions, lengths = moved_left(logits, batch["is_read"])
            tags, _ = moved_left(tf.argmax(targets, axis=1), batch["is_read"])
            losses = -self.crf.log_likelihood(emissions, lengths, tags)
        else:
            word_losses = -tf.reduce_sum(targets * tf.nn.log_softmax(logits), axis=1)
            losses = tf.math.unsorted_segment_sum(word_losses, at[:, 0], rows)
        extras = tf.RaggedTensor.from_value_rowids(
            outputs[:, self.crf.tags :], at[:, 0], rows, validate=False
        )
        return tf.reduce_sum(losses * batch["row_weights"]), extras

    def tag(
        self, encoder: Encoder, tokenizer: Tokenizer, words: Words, spoken: bool, more_logits: Any = 0.0
    ) -> Tagging:
        """Tag text of any length. `more_logits` are added to those of the words that are read."""
        reading, tags = Reading.of(words, tokenizer, spoken), self.crf.tags
        part_splits, splits = (narrow_splits(words.splits, kept) for kept in (reading.owners, reading.read))
        outputs = read_words(encoder, self.outputs, tokenizer.vocabulary, reading.pieces, part_splits)
        outputs = tf.gather(outputs, reading.cores)
        logits = outputs[:, :tags] + more_logits
        emissions = self._emissions(logits, splits)
        path = self.crf.decode_flat(emissions, splits)
        marginals = over_padded_rows(self.crf.marginals, emissions, splits, tf.TensorSpec([None, tags]))
        return Tagging(reading.read, splits, path, marginals, outputs[:, tags:])

    def best_path(self, logits: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
        """The tag id of each word, from flat [words, tags]."""
        return self.crf.decode_flat(self._emissions(logits, splits), splits)

    def _emissions(self, logits: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
        is_first = tf.range(splits[-1]) == tf.repeat(splits[:-1], splits[1:] - splits[:-1])
        return logits + tf.where(is_first[:, None] & self._inside, FORBIDDEN, 0.0)
