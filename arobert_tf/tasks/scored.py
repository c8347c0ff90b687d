"""Tasks whose answers carry a score that a user can set a threshold on."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from arobert_tf.tasks.base import Metrics, TaskModel
from arobert_tf.tasks.calibration import coverage_metrics, fit_calibration
from arobert_tf.tasks.data import DataOptions


class Judged(NamedTuple):
    """A task's metrics, and for each scored answer its score and whether it was right."""

    metrics: Metrics
    scores: Sequence[float]
    right: Sequence[bool]


class ScoredModel(TaskModel):
    """A task model whose scores are calibrated on validation data."""

    @abstractmethod
    def judge(self, data: Any, options: DataOptions) -> Judged:
        """Answer labelled data and compare."""

    def score(self, data: Any, options: DataOptions) -> Metrics:
        judged = self.judge(data, options)
        return judged.metrics | (coverage_metrics(judged.scores, judged.right) if len(judged.scores) else {})

    def calibrate(self, valid: Any) -> None:
        judged = self.judge(valid, DataOptions())
        self.manifest.settings["calibration"] = fit_calibration(judged.scores, judged.right)

    def calibrated(self, log_odds: tf.Tensor) -> tf.Tensor:
        """The score for an answer that the model gives these log odds."""
        slope, intercept = self.manifest.settings.get("calibration", (1.0, 0.0))
        return tf.sigmoid(slope * log_odds + intercept)
