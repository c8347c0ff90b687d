"""The model that encodes each text on its own, so that candidates can be encoded ahead of time."""

from typing import Any

import keras
import tensorflow as tf

from arobert_tf.layers import Encoder
from arobert_tf.layers.basic import Projection
from arobert_tf.layers.sounds import NEVER
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.match.groups import candidate_rows, text_rows

SCALE, MARGIN = 16.0, 0.25


def circle_loss(cosines: tf.Tensor, right: tf.Tensor, wrong: tf.Tensor) -> tf.Tensor:
    """Each row's loss, for the cosines of its candidates and masks of the right and the wrong ones.

    A row that lacks one kind is held to the margin of the other alone.
    """
    as_wrong = tf.stop_gradient(tf.nn.relu(cosines + MARGIN)) * (cosines - MARGIN)
    as_right = -tf.stop_gradient(tf.nn.relu(1 + MARGIN - cosines)) * (cosines - 1 + MARGIN)
    sums = (
        tf.where(
            tf.reduce_any(mask, axis=1),
            tf.reduce_logsumexp(tf.where(mask, SCALE * terms, -NEVER), axis=1),
            0.0,
        )
        for terms, mask in ((as_wrong, wrong), (as_right, right))
    )
    return tf.nn.softplus(sum(sums))


class Towers(keras.layers.Layer):
    """One encoder for both texts, the cosine of their mean states, and a line from that to the logits."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.outputs = Projection(1, 2)
        self.outputs.kernel.assign([[0.0, 1.0]])
        self.built = True

    @staticmethod
    def encode(encoder: Encoder, inputs: Batch) -> tf.Tensor:
        """A vector of length 1 for each row."""
        return tf.math.l2_normalize(encoder.mean_state(inputs), axis=1)

    def logits(self, cosines: tf.Tensor) -> tf.Tensor:
        """[pairs, 2]. Circle loss puts the boundary near a cosine of a half."""
        return self.outputs(SCALE / 2 * (cosines[:, None] - 0.5))

    def loss_terms(self, encoder: Encoder, batch: Batch) -> dict[str, tf.Tensor]:
        """Circle loss, which alone trains the encoder; and the line's cross-entropy."""
        inputs, at = candidate_rows(batch)
        texts = tf.gather(self.encode(encoder, text_rows(batch)), at[:, 0])
        cosines = tf.reduce_sum(texts * self.encode(encoder, inputs), axis=1)
        grid = tf.scatter_nd(at, cosines, tf.shape(batch["is_candidate"], tf.int64))
        right, weights = batch["targets"][:, :, 1] > 0.5, batch["row_weights"]
        line = -inputs["targets"] * tf.nn.log_softmax(self.logits(tf.stop_gradient(cosines)))
        return {
            "circle": tf.reduce_sum(circle_loss(grid, right, batch["is_candidate"] & ~right) * weights),
            "line": tf.reduce_sum(line * tf.gather(weights, at[:, :1])) / SCALE,
        }
