"""Cross-entropy against soft labels that are spread over a few tokens."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf


def log_probabilities(logits: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    """log softmax(logits) at `ids` alone: [n, vocabulary] and [n, k] to [n, k]."""
    ids = tf.cast(ids, tf.int32)
    cells = tf.stack([tf.broadcast_to(tf.range(tf.shape(ids)[0])[:, None], tf.shape(ids)), ids], axis=-1)

    @tf.custom_gradient
    def pick(logits: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        probabilities = tf.nn.softmax(logits)
        # The softmax is needed for the gradient anyway, and its largest entry gives the normaliser.
        log_norm = tf.reduce_max(logits, -1) - tf.math.log(tf.reduce_max(probabilities, -1))

        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            spread = probabilities * -tf.reduce_sum(upstream, -1, keepdims=True)
            return tf.tensor_scatter_nd_add(spread, cells, upstream)

        return tf.gather_nd(logits, cells) - log_norm[:, None], gradient

    return pick(tf.cast(logits, tf.float32))


@keras.saving.register_keras_serializable(package="arobert_tf")
class SparseSoftCrossEntropy(keras.layers.Layer):
    """Each row's cross-entropy against a label that puts `weights` [n, k] on `ids` [n, k].

    No dense target is built. Ids may repeat and weights need not sum to one, so several losses are
    one call on their concatenated labels, and a row of zero weights costs nothing. The result is
    float32 under any policy.
    """

    def __init__(self, **kwargs: Any) -> None:
        # Autocasting would round the weights before call() sees them.
        super().__init__(**{**kwargs, "autocast": False})

    def call(self, logits: tf.Tensor, ids: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        """Each row's loss, [n]."""
        return -tf.reduce_sum(tf.cast(weights, tf.float32) * log_probabilities(logits, ids), axis=-1)

    def compute_output_spec(self, logits: Any, ids: Any, weights: Any) -> keras.KerasTensor:
        """The shape that a functional model sees."""
        return keras.KerasTensor(logits.shape[:1], "float32")
