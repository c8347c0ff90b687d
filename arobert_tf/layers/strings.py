"""String operations that lose nothing and fail on nothing, whatever bytes they are given."""

import tensorflow as tf
import tensorflow_text as tf_text


def valid_utf8(text: tf.Tensor) -> tf.Tensor:
    """The text with U+FFFD for each invalid byte, so that one bad row cannot fail its batch."""
    return tf.strings.unicode_transcode(text, "UTF-8", "UTF-8")


def regex_split(text: tf.Tensor, separator: str, kept: str) -> tf.RaggedTensor:
    """Split each text at `separator`, keeping the separators that match `kept`."""
    # tensorflow-text's kernel stops at a NUL, so that travels as a pair of other control characters.
    replace = tf.strings.regex_replace
    escaped = replace(replace(valid_utf8(text), r"\x01", "\1\3"), r"\x00", "\1\2")
    parts = tf_text.regex_split(escaped, separator, kept)
    return parts.with_values(replace(replace(parts.values, r"\x01\x02", "\0"), r"\x01\x03", "\1"))
