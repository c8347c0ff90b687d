"""Read records as an endless, repeatable sequence of masked batches."""

from collections.abc import Iterator

import tensorflow as tf

from arobert_tf.errors import InputError
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers.capu_head import NO_LABEL
from arobert_tf.layers.tokenizer import frame
from arobert_tf.records.folder import Records

Batch = dict[str, tf.Tensor]
MASKED_SHARE = 0.15
_SHUFFLED_EXAMPLES = 50_000
_SHARDS_AT_ONCE = 64


def masked_batches(records: Records, batch_size: int, seed: int, first_step: int, mask: bool) -> Iterator[Batch]:
    """The global batches from `first_step` on. Each depends on the seed and its step alone."""
    paths = [str(shard) for shard in records.shards]
    first_epoch, already_read = divmod(first_step * batch_size, records.manifest.examples)

    def epoch(number: tf.Tensor) -> tf.data.Dataset:
        epoch_seed = seed * 1_000_003 + number + 1
        shards = tf.data.Dataset.from_tensor_slices(paths).shuffle(len(paths), epoch_seed, False)
        examples = shards.interleave(tf.data.TFRecordDataset, _SHARDS_AT_ONCE)
        return examples.shuffle(_SHUFFLED_EXAMPLES, epoch_seed, False)

    def make_batch(step: tf.Tensor, serialized: tf.Tensor) -> Batch:
        batch = _parse(serialized, records)
        step_seed = tf.stack([tf.constant(seed, tf.int64), step])
        return mask_words(batch, records.vocabulary, step_seed, MASKED_SHARE if mask else 0)

    examples = tf.data.Dataset.counter(first_epoch).flat_map(epoch).skip(already_read)
    try:
        yield from examples.batch(batch_size).enumerate(first_step).map(make_batch).prefetch(2)
    except tf.errors.DataLossError:
        # TensorFlow's message does not say which file it was.
        raise InputError("is damaged: a checksum is wrong", next(filter(_is_damaged, paths))) from None


def _is_damaged(path: str) -> bool:
    try:
        tf.data.TFRecordDataset(path).reduce(0, lambda count, _: count + 1)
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
    word_draws, piece_draws, id_draws = tf.unstack(tf.random.stateless_uniform([3, *tf.unstack(tf.shape(ids))], seed))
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
