"""Keep one caller's row from failing or stalling the batch that it shares with others."""

from functools import reduce
from typing import Any

import tensorflow as tf

from arobert_tf.tasks.base import TaskModel, traced

MAX_ROW_BYTES = 1_000_000
Outputs = dict[str, tf.Tensor]


def with_size_limit(function: Any) -> Any:
    """A signature that reads no row with over `MAX_ROW_BYTES` of text, and marks it `too_long`.

    Such a row's strings are empty and its scores 0, but an output that is also an input comes back as sent.
    """
    names = [spec.name for spec in function.input_signature]
    graph = function.get_concrete_function()  # Saving would otherwise trace the whole model again.

    def limited(*inputs: tf.Tensor) -> Outputs:
        given = dict(zip(names, inputs, strict=True))
        texts = {name: values for name, values in given.items() if values.dtype == tf.string}
        sizes = [
            tf.reduce_sum(tf.cast(tf.strings.length(values), tf.int64), list(range(1, values.shape.rank)))
            for values in texts.values()
        ]
        too_long = reduce(tf.add, sizes) > MAX_ROW_BYTES

        def unless_too_long(values: tf.Tensor, instead: tf.Tensor | None = None) -> tf.Tensor:
            rows = tf.reshape(too_long, [-1, *[1] * (values.shape.rank - 1)])
            return tf.where(rows, tf.zeros([], values.dtype) if instead is None else instead, values)

        outputs = graph(
            *(unless_too_long(values) if name in texts else values for name, values in given.items())
        )
        return {
            name: unless_too_long(values, texts.get(name))
            if values.dtype in (tf.string, tf.float32)
            else values
            for name, values in outputs.items()
        } | {"too_long": too_long}

    return traced(limited, *function.input_signature)


def on_token_ids(model: TaskModel) -> Any:
    """The model's signature for token ids. An id outside the vocabulary is unknown, and a long row is cut."""
    names, positions = ("token_ids", "padding_mask", *model.token_inputs), model.manifest.encoder.positions

    def answer(*given: tf.Tensor) -> Outputs:
        length = tf.shape(given[0])[1]
        # Every row gets a first token, even one that is all padding.
        inputs = {
            name: tf.pad(values[:, :positions], [[0, 0], [0, tf.maximum(1 - length, 0)]])
            for name, values in zip(names, given, strict=True)
        }
        ids, is_first = inputs["token_ids"], tf.range(tf.shape(inputs["token_ids"])[1]) == 0
        is_known = (ids >= 0) & (ids < len(model.vocabulary))
        inputs |= {name: tf.cast(inputs[name] > 0, tf.int32) for name in model.token_inputs}
        inputs["token_ids"] = tf.where(is_known, ids, model.vocabulary.special_id("unknown"))
        inputs["padding_mask"] = (inputs["padding_mask"] > 0) | is_first
        return {
            **model.answer_tokens(inputs),
            "truncated": tf.reduce_any(given[1][:, positions:] > 0, axis=1),
        }

    return traced(answer, *(tf.TensorSpec([None, None], tf.int32, name) for name in names))
