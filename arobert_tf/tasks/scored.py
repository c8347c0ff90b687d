"""Tasks whose answers carry a score that a user can set a threshold on."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from arobert_tf.tasks.base import TaskModel
from arobert_tf.tasks.calibration import MARGIN, fit_calibration


def log_odds(probabilities: tf.Tensor) -> tf.Tensor:
    """Finite for 0 and 1 too."""
    clipped = tf.clip_by_value(probabilities, MARGIN, 1 - MARGIN)
    return tf.math.log(clipped) - tf.math.log1p(-clipped)


class ScoredModel(TaskModel):
    """A task model whose scores are calibrated on validation data."""

    def calibrate(self, valid: Any) -> None:
        judged = self.judge(valid)
        self.manifest.settings["calibration"] = fit_calibration(judged.scores, judged.right)

    def calibrated(self, log_odds: tf.Tensor) -> tf.Tensor:
        """The score for an answer that the model gives these log odds."""
        slope, intercept = self.manifest.settings.get("calibration", (1.0, 0.0))
        return tf.sigmoid(slope * log_odds + intercept)

    def likeliest(self, labels: Sequence[str], chances: tf.Tensor) -> dict[str, tf.Tensor]:
        """Each row's `label` and `score`, from [rows, labels]."""
        return {
            "label": tf.gather(tf.constant(labels), tf.argmax(chances, axis=1)),
            "score": self.calibrated(log_odds(tf.reduce_max(chances, axis=1))),
        }
