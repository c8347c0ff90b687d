"""Run the encoder over text of any length, in overlapping windows."""

from collections.abc import Callable

import tensorflow as tf

from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers import Encoder
from arobert_tf.layers.tokenizer import frame

WINDOW_PIECES = 126
_WINDOWS_AT_ONCE = 8


def window_pieces(positions: int) -> int:
    """The pieces in a full window, for an encoder with this many positions."""
    return min(WINDOW_PIECES, positions - 2)


def read_words(
    encoder: Encoder,
    head: Callable[[tf.Tensor], tf.Tensor],
    vocabulary: Vocabulary,
    pieces: tf.RaggedTensor,
    word_splits: tf.Tensor,
) -> tf.Tensor:
    """`head` of the state at each word's first piece, [words, outputs].

    `pieces` is [words, (pieces)], with none empty, and `word_splits` divides the words into rows.
    Each word is read in the window where it is furthest from an edge. Only a few windows are in
    memory at a time.
    """
    size = window_pieces(encoder.config.positions)
    margin = size // 8
    stride = size - 2 * margin
    piece_splits = tf.gather(pieces.row_splits, word_splits)
    row_starts, row_lengths = piece_splits[:-1], piece_splits[1:] - piece_splits[:-1]
    counts = tf.maximum((row_lengths - 2 * margin + stride - 1) // stride, 1)  # [rows]

    numbers = tf.ragged.range(counts)
    row_of_window = numbers.value_rowids()
    lengths = tf.gather(tf.minimum(row_lengths, size), row_of_window)
    # The last window is moved back until it is full.
    offsets = tf.minimum(numbers.values * stride, tf.gather(row_lengths, row_of_window) - lengths)
    starts = tf.gather(row_starts, row_of_window) + offsets

    row_of_word, first_pieces = tf.ragged.row_splits_to_segment_ids(word_splits), pieces.row_splits[:-1]
    number = tf.maximum(first_pieces - tf.gather(row_starts, row_of_word) - margin, 0) // stride
    window = tf.gather(numbers.row_splits, row_of_word) + tf.minimum(
        number, tf.gather(counts, row_of_word) - 1
    )
    columns = first_pieces - tf.gather(starts, window) + 1

    # Short rows make short windows, and more of those fit in one call.
    at_once = _WINDOWS_AT_ONCE * size // tf.maximum(tf.reduce_max(lengths), 1)
    firsts = tf.range(0, tf.maximum(tf.size(starts, tf.int64), 1), at_once)
    word_from, word_to = tf.searchsorted(window, firsts), tf.searchsorted(window, firsts + at_once)

    def read_some(call: tf.Tensor, outputs: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        windows, words = slice(firsts[call], firsts[call] + at_once), slice(word_from[call], word_to[call])
        inputs = frame(vocabulary, pieces.values, starts[windows], lengths[windows])
        states, _ = encoder.encode(inputs, tf.stack([window[words] - firsts[call], columns[words]], axis=1))
        return call + 1, outputs.write(call, head(states))

    outputs = tf.TensorArray(tf.float32, tf.size(firsts), infer_shape=False)
    _, outputs = tf.while_loop(
        lambda call, _: call < tf.size(firsts), read_some, (0, outputs), parallel_iterations=1
    )
    return outputs.concat()
