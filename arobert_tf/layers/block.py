"""One layer of the transformer."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from arobert_tf.formats.model_folder import EncoderConfig
from arobert_tf.layers.basic import LayerNorm, Projection, gelu, normalize, project
from arobert_tf.layers.dropout import KeyedDropout, dropped
from arobert_tf.layers.packing import Packing

_SIZES = 2 ** np.arange(6, 24, dtype=np.int32)


class TransformerBlock(keras.layers.Layer):
    """Self-attention and a feed-forward network, each followed by a residual sum and layer norm."""

    def __init__(self, config: EncoderConfig, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.config = config
        self.query_key_value = Projection(config.width, 3 * config.width)
        self.attention_output = Projection(config.width, config.width)
        self.attention_norm = LayerNorm(config.width, config.epsilon)
        self.expand = Projection(config.width, config.feed_forward_width)
        self.contract = Projection(config.feed_forward_width, config.width)
        self.output_norm = LayerNorm(config.width, config.epsilon)
        self.built = True

    def attend(
        self,
        states: tf.Tensor,
        packing: Packing,
        dropout: KeyedDropout,
        precision: str,
        wanted: tf.Tensor | None,
    ) -> tf.Tensor:
        """What attention gives all tokens, or the `wanted` ones alone, [tokens, width]."""
        queries, keys, values = packing.split_heads(self.query_key_value(states, precision=precision))
        columns, cells = None, packing.head_cells
        if wanted is not None:
            queries, columns, cells = packing.keep_queries(queries, wanted)
        scores = tf.matmul(queries * queries.shape[-1] ** -0.5, keys, transpose_b=True)
        shares = dropout.attention(tf.nn.softmax(scores + packing.attention_bias), self.config.heads, columns)
        return packing.join_heads(tf.matmul(shares, values), cells)

    def attend_from_first(self, states: tf.Tensor, packing: Packing, dropout: KeyedDropout) -> tf.Tensor:
        """`attend` for each row's first token.

        With one query a row, no token needs a key or a value: the query is taken back through the keys'
        matrix, and the states are mixed before the values' matrix is applied.
        """
        width, heads = self.config.width, self.config.heads
        by_head = np.arange(3 * heads * width, dtype=np.int32).reshape(width, 3, heads).transpose(1, 2, 0)
        rows = tf.reshape(self.query_key_value.kernel, [-1, width // heads])
        to_query, to_key, to_value = tf.unstack(tf.gather(rows, by_head))  # [heads, width, head width]
        query_bias, _, value_bias = tf.unstack(tf.reshape(self.query_key_value.bias, [3, heads, 1, -1]))
        first = tf.zeros_like(packing.token_at[:, :1])
        grid = tf.gather(states, packing.token_at)  # [batch, length, width]
        queries = tf.matmul(tf.gather(states, packing.token_at[:, 0])[None], to_query) + query_bias
        probes = _swapped(tf.matmul(queries * (width // heads) ** -0.5, to_key, transpose_b=True))
        scores = tf.expand_dims(tf.matmul(probes, grid, transpose_b=True), 2)  # [batch, heads, 1, length]
        shares = tf.squeeze(
            dropout.attention(tf.nn.softmax(scores + packing.attention_bias), heads, first), 2
        )
        values = tf.matmul(_swapped(tf.matmul(shares, grid)), to_value)  # [heads, batch, head width]
        return tf.reshape(
            _swapped(values + value_bias * _swapped(tf.reduce_sum(shares, 2, True))), [-1, width]
        )

    def feed_forward(
        self,
        attended: tf.Tensor,
        states: tf.Tensor,
        dropout: KeyedDropout,
        precision: str,
        wanted: tf.Tensor | None,
        xla: bool,
    ) -> tf.Tensor:
        """New states for the tokens that attention was computed for."""
        if wanted is not None:
            states = tf.gather(states, wanted)
        rows = (attended, states, dropout.mask(wanted), dropout.mask(wanted))
        layers = (self.attention_output, self.attention_norm, self.expand, self.contract, self.output_norm)
        weights = [[tf.convert_to_tensor(weight) for weight in layer.weights] for layer in layers]
        options = (self.config.activation, self.config.epsilon, precision)
        if not xla:
            return _feed_forward(rows, weights, *options)
        # XLA compiles once a shape, so the number of tokens is rounded up to one of a few.
        count = tf.shape(states)[0]
        step = tf.reduce_max(tf.where(count // 4 >= _SIZES, _SIZES, _SIZES[0]))
        padded = tuple(None if part is None else tf.pad(part, [[0, -count % step], [0, 0]]) for part in rows)
        return _compiled_feed_forward(padded, weights, *options)[:count]


def _swapped(values: tf.Tensor) -> tf.Tensor:
    return tf.transpose(values, [1, 0, 2])


def _feed_forward(rows: Any, weights: Any, activation: str, epsilon: float, precision: str) -> tf.Tensor:
    """All of a block after attention. It works on each token alone, and is most of the arithmetic."""
    attended, states, first_mask, second_mask = rows
    output, first_norm, expand, contract, second_norm = weights
    update = dropped(project(attended, output[0], output[1], precision), first_mask)
    states = normalize(states + update, first_norm[0], first_norm[1], epsilon)
    expanded = gelu(project(states, expand[0], expand[1], precision), activation)
    update = dropped(project(expanded, contract[0], contract[1], precision), second_mask)
    return normalize(states + update, second_norm[0], second_norm[1], epsilon)


_compiled_feed_forward = tf.function(_feed_forward, jit_compile=True, autograph=False)
