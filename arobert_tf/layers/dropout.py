"""Dropout that costs one gather and does not depend on how a batch is split over devices."""

from functools import cache

import numpy as np
import tensorflow as tf

from arobert_tf.formats.model_folder import EncoderConfig
from arobert_tf.layers.packing import Packing

_MASKS = 1021  # A prime, so that every bit of a key counts.
_MODULUS = 2**31 - 1


@cache
def _mask_bank(rate: float, width: int) -> np.ndarray:
    # Every unit is dropped by the same number of masks, so none is favoured.
    kept = np.arange(_MASKS) >= round(rate * _MASKS)
    column = (kept / kept.mean()).astype(np.float32)
    return np.ascontiguousarray(np.random.default_rng(0).permuted(np.tile(column, (width, 1)), axis=1).T)


class KeyedDropout:
    """Each token picks ready-made masks by a hash of its example's key, its position and the site.

    That is far cheaper than a random number for every activation. Without keys nothing is dropped.
    """

    def __init__(self, rate: float, keys: tf.Tensor | None, packing: Packing, config: EncoderConfig) -> None:
        self.is_training = keys is not None
        self._active = self.is_training and rate > 0
        if not self._active:
            return
        self._state_masks = tf.constant(_mask_bank(rate, config.width))
        self._attention_masks = tf.constant(_mask_bank(rate, config.positions))[:, : packing.length]
        positions = tf.cast(tf.range(packing.length), tf.int64)
        seeds = (tf.cast(keys, tf.int64)[:, None] + positions * 1_000_003) % _MODULUS
        self._grid_keys = seeds * seeds % _MODULUS  # [batch, length]
        self._token_keys = packing.pack(self._grid_keys)
        self._sites = np.random.default_rng(1)

    def _pick(self, keys: tf.Tensor, shape: tuple[int, ...] = ()) -> tf.Tensor:
        return keys * self._sites.integers(2**20, _MODULUS, shape) % _MODULUS % _MASKS

    def mask(self, tokens: tf.Tensor | None = None) -> tf.Tensor | None:
        """The next site's factors for [tokens, width], if dropout is on. `tokens` says which, if not all."""
        if not self._active:
            return None
        keys = self._token_keys if tokens is None else tf.gather(self._token_keys, tokens)
        return tf.gather(self._state_masks, self._pick(keys))

    def attention(self, weights: tf.Tensor, heads: int, columns: tf.Tensor | None) -> tf.Tensor:
        """Drop entries of [batch, heads, queries, length]. `columns` places the queries, unless all ask."""
        if not self._active:
            return weights
        keys = (self._grid_keys if columns is None else tf.gather(self._grid_keys, columns, batch_dims=1))[
            :, None
        ]
        return weights * tf.gather(self._attention_masks, self._pick(keys, (heads, 1)))


def dropped(states: tf.Tensor, mask: tf.Tensor | None) -> tf.Tensor:
    """The states under one of `KeyedDropout`'s masks."""
    return states if mask is None else states * mask
