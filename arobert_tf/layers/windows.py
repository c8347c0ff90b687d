"""Run the encoder over text of any length, in overlapping windows."""

from collections.abc import Callable

import tensorflow as tf

from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers.basic import Projection
from arobert_tf.layers.chunks import in_chunks, longest
from arobert_tf.layers.encoder import Encoder
from arobert_tf.layers.tokenizer import frame

WINDOW_PIECES = 126
_WINDOWS_AT_ONCE = 8


def window_pieces(positions: int) -> int:
    """The pieces in a full window, for an encoder with this many positions."""
    return min(WINDOW_PIECES, positions - 2)


def read_words(
    encoder: Encoder,
    head: Projection,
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

    def read_some(windows: slice) -> tf.Tensor:
        bounds = tf.searchsorted(window, tf.cast([windows.start, windows.stop], tf.int64))
        words = slice(bounds[0], bounds[1])
        inputs = frame(vocabulary, pieces.values, starts[windows], lengths[windows])
        wanted = tf.stack([window[words] - tf.cast(windows.start, tf.int64), columns[words]], axis=1)
        return head(encoder.encode(inputs, wanted)[0])

    # Short rows make short windows, and more of those fit in one call.
    at_once = _WINDOWS_AT_ONCE * size // longest(lengths)
    return in_chunks(read_some, tf.size(starts), at_once, tf.TensorSpec([None, *head.bias.shape]))


def label_word_starts(
    encoder: Encoder, inputs: dict[str, tf.Tensor], label: Callable[[tf.Tensor, tf.Tensor], tf.Tensor]
) -> tf.Tensor:
    """`label(states, row splits)` at each of the `word_starts` of tokenised rows, and empty elsewhere."""
    is_start = (inputs["word_starts"] > 0) & inputs["padding_mask"]
    at, splits = tf.where(is_start), tf.pad(tf.cumsum(tf.math.count_nonzero(is_start, axis=1)), [[1, 0]])
    labels = label(encoder.encode(inputs, at)[0], splits)
    return tf.tensor_scatter_nd_update(tf.fill(tf.shape(is_start), ""), at, labels)
