"""The transformer encoder that every model here is built on."""

from dataclasses import asdict
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from arobert_tf.formats.model_folder import EncoderConfig
from arobert_tf.layers.basic import LayerNorm, initializer
from arobert_tf.layers.block import TransformerBlock
from arobert_tf.layers.dropout import KeyedDropout, dropped
from arobert_tf.layers.packing import Packing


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
        states, packing, dropout = self._before_last_block(inputs)
        wanted = None if wanted is None else tf.gather_nd(packing.token_at, wanted)
        attended = self.blocks[-1].attend(states, packing, dropout, self.compute_dtype, wanted)
        return self._feed_forward(self.blocks[-1], attended, states, dropout, wanted), packing

    def first_state(self, inputs: dict[str, tf.Tensor]) -> tf.Tensor:
        """The state of each row's first token, [batch, width]. The last layer then costs next to nothing."""
        states, packing, dropout = self._before_last_block(inputs)
        attended = self.blocks[-1].attend_from_first(states, packing, dropout)
        return self._feed_forward(self.blocks[-1], attended, states, dropout, packing.token_at[:, 0])

    def _before_last_block(self, inputs: dict[str, tf.Tensor]) -> tuple[tf.Tensor, Packing, KeyedDropout]:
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
        for block in self.blocks[:-1]:
            attended = block.attend(states, packing, dropout, self.compute_dtype, None)
            states = self._feed_forward(block, attended, states, dropout, None)
        return states, packing, dropout

    def _feed_forward(
        self,
        block: TransformerBlock,
        attended: tf.Tensor,
        states: tf.Tensor,
        dropout: KeyedDropout,
        wanted: Any,
    ) -> tf.Tensor:
        xla = self.xla and dropout.is_training
        return block.feed_forward(attended, states, dropout, self.compute_dtype, wanted, xla)

    def mean_state(self, inputs: dict[str, tf.Tensor]) -> tf.Tensor:
        """The mean of each row's states, [batch, width]."""
        states, packing = self.encode(inputs)
        return tf.math.unsorted_segment_mean(states, packing.rows, tf.shape(packing.mask)[0])

    def call(self, inputs: dict[str, tf.Tensor], training: bool = False) -> tf.Tensor:
        """The states, [batch, length, width]."""
        if training:
            rows = tf.shape(inputs["token_ids"])[:1]
            keys = keras.random.randint(rows, 0, 2**31 - 1, seed=self.seed_generator)
            inputs = {**inputs, "dropout_keys": keys}
        states, packing = self.encode(inputs)
        return tf.cast(packing.unpack(states), self.compute_dtype)

    def compute_output_spec(self, inputs: dict[str, Any], training: bool = False) -> keras.KerasTensor:
        """The shape that a functional model sees."""
        return keras.KerasTensor((*inputs["token_ids"].shape, self.config.width), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "config": asdict(self.config), "dropout": self.dropout}


def _sinusoids(shape: tuple[int, int], dtype: str) -> np.ndarray:
    # Positions that start out related to their neighbours' spare a small model a long plateau.
    positions, width = shape
    angles = np.arange(positions)[:, None] / 1000 ** (np.arange(width) // 2 * 2 / width)
    return (np.sin(angles + np.arange(width) % 2 * np.pi / 2) * 0.03 * np.sqrt(768 / width)).astype(dtype)
