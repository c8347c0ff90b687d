"""The head that predicts each word's case and mark."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from arobert_tf.formats.capu import CASES, CapuScheme
from arobert_tf.layers.basic import Projection
from arobert_tf.layers.chunks import moved_left
from arobert_tf.layers.crf import CRF, FORBIDDEN

NO_LABEL = -1


class CapuHead(keras.layers.Layer):
    """A dense layer and a CRF over words, each read at its first piece.

    Text that comes without case, such as IWSLT's, has labels raised by the number of labels. The
    loss then sums over the cases, so that it teaches marks without teaching "never a capital".
    """

    def __init__(self, width: int, scheme: CapuScheme, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        count = len(scheme.labels)
        self.emissions = Projection(width, count)
        self.crf = CRF(count)
        ids = np.arange(count)
        same_mark = ids[:, None] // len(CASES) == ids // len(CASES)
        exact = ids[:, None] == ids
        self._penalties = np.where(np.vstack([exact, same_mark if scheme.cased else exact]), 0, FORBIDDEN)
        self.built = True

    def loss(self, states: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        """Each row's negative log-likelihood.

        `labels` is [batch, length], with `NO_LABEL` wherever no word starts, and `states` is
        [words, width] for the places that have one.
        """
        starts_word = labels != NO_LABEL
        emissions, lengths = moved_left(self.emissions(states), starts_word)
        penalties = tf.gather(tf.constant(self._penalties, tf.float32), tf.boolean_mask(labels, starts_word))
        right_paths = self.crf.log_partition(emissions + moved_left(penalties, starts_word)[0], lengths)
        return self.crf.log_partition(emissions, lengths) - right_paths
