"""Raw text to token ids, inside the graph."""

from typing import Any

import keras
import tensorflow as tf

from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers.strings import regex_split
from arobert_tf.layers.subwords import SPLITTERS
from arobert_tf.phonetics.words import SPACE

# Longer than any real word. Cutting the rest keeps junk from filling a whole window.
MAX_WORD_CHARACTERS = 128
WORD_BREAK = rf"\p{{Han}}|[{SPACE}]+"


def split_words(text: tf.Tensor) -> tf.RaggedTensor:
    """The words of each text, [batch, (words)]: runs between white space, and single Han characters."""
    return regex_split(text, WORD_BREAK, r"\p{Han}")


def frame(
    vocabulary: Vocabulary, ids: tf.Tensor, starts: tf.Tensor, lengths: tf.Tensor
) -> dict[str, tf.Tensor]:
    """Encoder inputs whose rows are the slices `ids[start : start + length]`, between special tokens."""
    pad, start, end = map(vocabulary.special_id, ("pad", "start", "end"))
    starts, lengths = tf.cast(starts, tf.int32)[:, None], tf.cast(lengths, tf.int32)[:, None]
    column = tf.range(-1, tf.maximum(tf.reduce_max(lengths), 0) + 1)  # The start token is at -1.
    inside = (column >= 0) & (column < lengths)
    pieces = tf.gather(ids, tf.boolean_mask(starts + column, inside))
    specials = tf.where(column < 0, start, tf.where(column == lengths, end, pad))
    token_ids = tf.tensor_scatter_nd_update(specials, tf.where(inside), pieces)
    return {"token_ids": token_ids, "padding_mask": column <= lengths}


@keras.saving.register_keras_serializable(package="arobert_tf")
class Tokenizer(keras.layers.Layer):
    """Turns `string[batch]` into the `token_ids` and `padding_mask` that `Encoder` takes.

    Rows start and end with the vocabulary's special tokens, are cut to `max_length`, and are padded
    to the longest. `truncated` tells which were cut.
    """

    def __init__(self, vocabulary: Vocabulary | dict[str, Any], max_length: int = 512, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocabulary = vocabulary if isinstance(vocabulary, Vocabulary) else Vocabulary(**vocabulary)
        self.max_length = max_length
        self.splitter = SPLITTERS[self.vocabulary.kind](self.vocabulary)
        # As for Keras's own text layers: a list of strings is a valid input, and XLA has no strings.
        self._convert_input_args = False
        self._allow_non_tensor_positional_args = True
        self.supports_jit = False
        self.built = True

    def pieces(self, words: tf.Tensor, at_least_one: bool = False) -> tf.RaggedTensor:
        """The ids of each word of a flat list, [words, (pieces)].

        Normalisation can leave nothing of a word. With `at_least_one` it becomes the unknown token.
        """
        pieces = self.splitter(tf.strings.substr(words, 0, MAX_WORD_CHARACTERS, unit="UTF8_CHAR"))
        if not at_least_one:
            return pieces
        lengths = pieces.row_lengths()
        filled = tf.maximum(lengths, 1)
        is_real = tf.repeat(lengths > 0, filled)
        unknown = tf.fill(tf.shape(is_real), self.vocabulary.special_id("unknown"))
        ids = tf.tensor_scatter_nd_update(unknown, tf.where(is_real), pieces.values)
        return tf.RaggedTensor.from_row_lengths(ids, filled, validate=False)

    def call(self, text: tf.Tensor) -> dict[str, tf.Tensor]:
        """`token_ids`, `padding_mask` and `truncated`."""
        words = split_words(tf.reshape(tf.convert_to_tensor(text, tf.string), [-1]))
        pieces = self.pieces(words.values)
        splits = tf.gather(pieces.row_splits, words.row_splits)
        lengths, room = splits[1:] - splits[:-1], self.max_length - 2
        inputs = frame(self.vocabulary, pieces.values, splits[:-1], tf.minimum(lengths, room))
        return {**inputs, "truncated": lengths > room}

    def compute_output_spec(self, text: keras.KerasTensor) -> dict[str, keras.KerasTensor]:
        """The shape that a functional model sees."""
        return {
            "token_ids": keras.KerasTensor((text.shape[0], None), "int32"),
            "padding_mask": keras.KerasTensor((text.shape[0], None), "bool"),
            "truncated": keras.KerasTensor((text.shape[0],), "bool"),
        }

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "vocabulary": self.vocabulary.to_dict(),
            "max_length": self.max_length,
        }
