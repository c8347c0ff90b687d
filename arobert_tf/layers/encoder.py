"""The transformer encoder that every model here is built on."""

from dataclasses import asdict
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from arobert_tf.formats.model_folder import EncoderConfig
from arobert_tf.layers.basic import LayerNorm, Projection, gelu, initializer, normalize, project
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

    def transform(
        self,
        states: tf.Tensor,
        packing: Packing,
        dropout: KeyedDropout,
        precision: str,
        wanted: tf.Tensor | None,
        xla: bool,
    ) -> tf.Tensor:
        """New states for all tokens, or for the `wanted` ones alone."""
        queries, keys, values = packing.split_heads(self.query_key_value(states, precision=precision))
        scores = tf.matmul(queries * queries.shape[-1] ** -0.5, keys, transpose_b=True)
        shares = dropout.attention(tf.nn.softmax(scores + packing.attention_bias), self.config.heads)
        attended = packing.join_heads(tf.matmul(shares, values), wanted)  # [tokens, width]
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


@keras.saving.register_keras_serializable(package="arobert_tf")
class Encoder(keras.layers.Layer):
    """A BERT-style encoder whose dense layers run on real tokens only, never on padding.

    It takes a dict of [batch, length] tensors: `token_ids`, `padding_mask` and optionally
    `segment_ids`, and `extra_embeddings` [batch, length, width] to add to the tokens' own. It returns
    [batch, length, width], with zeros for padding. Under a mixed policy the dense products run in
    half precision and everything else in float32.
    """

    def __init__(self, config: EncoderConfig | dict[str, Any], dropout: float = 0.1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.config = config = config if isinstance(config, EncoderConfig) else EncoderConfig(**config)
        self.dropout = dropout
        self.xla = False  # The training loop may set it. TF Serving has no XLA, so answers never use it.
        self.token_embeddings = self._add_table("token_embeddings", config.vocabulary_size)
        self.segment_embeddings = self._add_table("segment_embeddings", config.segments)
        self.position_embeddings = self._add_table("position_embeddings", config.positions, _sinusoids)
        self.embedding_norm = LayerNorm(config.width, config.epsilon)
        self.blocks = [TransformerBlock(config) for _ in range(config.layers)]
        self.seed_generator = keras.random.SeedGenerator()
        self.built = True

    def _add_table(self, name: str, rows: int, start: Any = None) -> keras.Variable:
        start = start or initializer(self.config.width)
        return self.add_weight((rows, self.config.width), start, name=name, autocast=False)

    def encode(
        self, inputs: dict[str, tf.Tensor], wanted: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, Packing]:
        """The states of the real tokens as one flat [tokens, width], and where each came from.

        With `wanted`, [n, 2] pairs of row and column, it returns those n states alone, and the last
        layer does no dense work for the others. Dropout is on if `inputs` has `dropout_keys`, one
        integer below 2**31 for each row.
        """
        packing = Packing(inputs["padding_mask"], self.config.heads)
        dropout = KeyedDropout(self.dropout, inputs.get("dropout_keys"), packing, self.config)
        states = tf.gather(self.token_embeddings.value, packing.pack(inputs["token_ids"]))
        states += tf.gather(self.position_embeddings.value, packing.columns)
        if "segment_ids" in inputs:
            segments = tf.minimum(packing.pack(inputs["segment_ids"]), self.config.segments - 1)
            states += tf.gather(self.segment_embeddings.value, segments)
        else:
            states = tf.nn.bias_add(states, self.segment_embeddings.value[0])
        if "extra_embeddings" in inputs:
            states += tf.gather_nd(inputs["extra_embeddings"], tf.stack([packing.rows, packing.columns], 1))
        states = dropped(self.embedding_norm(states), dropout.mask())
        xla = self.xla and "dropout_keys" in inputs
        for block in self.blocks[:-1]:
            states = block.transform(states, packing, dropout, self.compute_dtype, None, xla)
        wanted = None if wanted is None else tf.gather_nd(packing.token_at, wanted)
        return self.blocks[-1].transform(states, packing, dropout, self.compute_dtype, wanted, xla), packing

    def mean_state(self, inputs: dict[str, tf.Tensor]) -> tf.Tensor:
        """The mean of each row's states, [batch, width]."""
        states, packing = self.encode(inputs)
        return tf.math.unsorted_segment_mean(states, packing.rows, tf.shape(packing.mask)[0])

    def call(self, inputs: dict[str, tf.Tensor], training: bool = False) -> tf.Tensor:
        if training:
            rows = tf.shape(inputs["token_ids"])[:1]
            keys = keras.random.randint(rows, 0, 2**31 - 1, seed=self.seed_generator)
            inputs = {**inputs, "dropout_keys": keys}
        states, packing = self.encode(inputs)
        return tf.cast(packing.unpack(states), self.compute_dtype)

    def compute_output_spec(self, inputs: dict[str, Any], training: bool = False) -> keras.KerasTensor:
        return keras.KerasTensor((*inputs["token_ids"].shape, self.config.width), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "config": asdict(self.config), "dropout": self.dropout}


def _sinusoids(shape: tuple[int, int], dtype: str) -> np.ndarray:
    # Positions that start out related to their neighbours' spare a small model a long plateau.
    positions, width = shape
    angles = np.arange(positions)[:, None] / 1000 ** (np.arange(width) // 2 * 2 / width)
    return (np.sin(angles + np.arange(width) % 2 * np.pi / 2) * 0.03 * np.sqrt(768 / width)).astype(dtype)
