"""The settings that every kind of training shares."""

import math
from dataclasses import dataclass

from arobert_tf.errors import require, require_choice

PRECISIONS = ("auto", "float32", "mixed_bfloat16", "mixed_float16")


@dataclass(frozen=True)
class TrainingSettings:
    """`None` means a default that suits the task and the encoder's width.

    `batch_size` is the examples in one update, over all devices. `accumulation` runs each update in
    that many parts, which saves memory and changes nothing else. The rate rises over the first
    `warmup` share of the steps and then falls linearly to zero. `xla` compiles the dense layers.
    """

    batch_size: int | None = None
    learning_rate: float | None = None
    warmup: float = 0.06
    accumulation: int = 1
    precision: str = "auto"
    seed: int = 0
    checkpoint_seconds: float = 120
    xla: bool = False

    def __post_init__(self) -> None:
        require(self.batch_size is None or self.batch_size >= 1, "--batch-size must be at least 1")
        require(
            self.learning_rate is None or 0 < self.learning_rate < math.inf, "--learning-rate must be above 0"
        )
        require(0 <= self.warmup < 1, "--warmup is a share of the steps, from 0 to below 1")
        require(self.accumulation >= 1, "--accumulation must be at least 1")
        require(0 <= self.seed < 2**31, "--seed must be from 0 to 2,147,483,647")
        require_choice("precision", self.precision, PRECISIONS)

    def rate_at(self, step: int, steps: int) -> float:
        """The learning rate of the update numbered `step`, from 0."""
        rising = max(round(self.warmup * steps), 1)
        return (self.learning_rate or 0) * min((step + 1) / rising, (steps - step) / max(steps - rising, 1))
