"""Read records as an endless, repeatable sequence of masked batches."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

import numpy as np
import tensorflow as tf

from arobert_tf.errors import InputError
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers.capu_head import NO_LABEL
from arobert_tf.layers.tokenizer import frame
from arobert_tf.records.folder import Records, read_records

Batch = dict[str, tf.Tensor]
MASKED_SHARE = 0.15
_SHUFFLED_EXAMPLES = 50_000


def masked_batches(
    records: Records, batch_size: int, seed: int, first_step: int, mask: bool
) -> Iterator[Batch]:
    """The global batches from `first_step` on. Each depends on the seed and its step alone."""
    paths = [str(shard) for shard in records.shards]
    first_epoch, skipped = divmod(first_step, math.ceil(records.manifest.examples / batch_size))
    steps = count(first_step)

    @tf.function(
        input_signature=[tf.TensorSpec([None], tf.string), tf.TensorSpec([2], tf.int64)], autograph=False
    )
    def make_batch(serialized: tf.Tensor, step_seed: tf.Tensor) -> Batch:
        return mask_words(
            _parse(serialized, records), records.vocabulary, step_seed, MASKED_SHARE if mask else 0
        )

    with naming_damage(paths):
        for epoch in count(first_epoch):
            for serialized in shuffled(paths, seed, epoch).batch(batch_size).skip(skipped):
                yield make_batch(serialized, np.array([seed, next(steps)]))
            skipped = 0


def shuffled(paths: list[str], seed: int, epoch: int) -> tf.data.Dataset:
    """The records in an order that depends on the seed and the epoch alone."""
    generator = np.random.default_rng([seed, epoch, 1])
    examples = read_records(generator.permutation(paths).tolist())
    return examples.shuffle(_SHUFFLED_EXAMPLES, int(generator.integers(1, 2**31)), False)


@contextmanager
def naming_damage(paths: list[str]) -> Iterator[None]:
    """Name the file with a wrong checksum, which TensorFlow's message does not."""
    try:
        yield
    except tf.errors.DataLossError:
        raise InputError("is damaged: a checksum is wrong", next(filter(_is_damaged, paths))) from None


def _is_damaged(path: str) -> bool:
    try:
        read_records([path]).reduce(0, lambda read, _: read + 1)
    except tf.errors.DataLossError:
        return True
    return False


def _parse(serialized: tf.Tensor, records: Records) -> Batch:
    """Examples as padded [batch, length] tensors, between the start and end tokens."""
    names = ("token_ids", "word_starts", "capu_labels")
    parsed = tf.io.parse_example(serialized, dict.fromkeys(names, tf.io.RaggedFeature(tf.int64)))
    ids, starts, labels = (tf.cast(parsed[name], tf.int32) for name in names)
    grid = frame(records.vocabulary, ids.values, ids.row_starts(), ids.row_lengths())
    starts_word = tf.pad(starts.to_tensor(), [[0, 0], [1, 1]]) > 0
    cells = tf.where(starts_word)
    values = labels.values if records.scheme else tf.zeros_like(cells[:, 0], tf.int32)
    unlabelled = tf.fill(tf.shape(starts_word), NO_LABEL)
    return {**grid, "labels": tf.tensor_scatter_nd_update(unlabelled, cells, values)}


def mask_words(batch: Batch, vocabulary: Vocabulary, seed: tf.Tensor, share: float) -> Batch:
    """Choose whole words as targets. Of their pieces 80% are hidden, 10% swapped and 10% kept.

    Adds `target_ids`, and `target_weights` and `row_weights` that make the losses means over the
    whole batch's targets and words.
    """
    ids, starts_word = batch["token_ids"], batch["labels"] != NO_LABEL
    word_draws, piece_draws, id_draws = tf.unstack(
        tf.random.stateless_uniform([3, *tf.unstack(tf.shape(ids))], seed)
    )
    word_numbers = tf.cumsum(tf.cast(starts_word, tf.int32), axis=1)
    is_text = (word_numbers > 0) & tf.pad(batch["padding_mask"][:, 1:], [[0, 0], [0, 1]])
    is_target = is_text & (tf.gather(word_draws, word_numbers, batch_dims=1) < share)
    swapped = tf.where(piece_draws < 0.9, tf.cast(id_draws * len(vocabulary), tf.int32), ids)
    corrupted = tf.where(piece_draws < 0.8, vocabulary.special_id("mask"), swapped)
    targets, words = tf.cast(is_target, tf.float32), tf.reduce_sum(tf.cast(starts_word, tf.float32))
    return {
        **batch,
        "token_ids": tf.where(is_target, corrupted, ids),
        "target_ids": ids,
        "target_weights": tf.math.divide_no_nan(targets, tf.reduce_sum(targets)),
        "row_weights": tf.fill(tf.shape(ids)[:1], tf.math.reciprocal_no_nan(words)),
    }
