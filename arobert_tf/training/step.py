"""One update of the weights, over all devices."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from arobert_tf.layers.named_weights import named_variables
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.base import EncoderModel
from arobert_tf.training.optimizer import Adam, Gradient
from arobert_tf.training.settings import TrainingSettings

_Sums = tuple[dict[str, tf.Tensor], dict[str, Gradient]]
# Small gradients vanish in float16 unless the loss is scaled up. A step that overflows is tried again
# with the next of these, so no state has to be saved.
_LOSS_SCALES = (4096.0, 64.0, 1.0)
GRADIENT_NORM = "gradient_norm"


class TrainingStep:
    """Splits a global batch by rows over replicas and accumulation parts, and sums the gradients.

    Loss weights, masks and dropout keys are all fixed before the split, so any split gives the
    same update.
    """

    def __init__(
        self, model: EncoderModel, settings: TrainingSettings, strategy: tf.distribute.Strategy
    ) -> None:
        self._model, self._settings, self._strategy = model, settings, strategy
        self._variables = {name: variable.value for name, variable in named_variables(model).items()}
        with strategy.scope():
            self._optimizer = Adam(self._variables, settings.learning_rate or 0)
        self._is_scaled = model.encoder.compute_dtype == "float16"
        self._traced: Callable[..., dict[str, tf.Tensor]] | None = None

    @property
    def state(self) -> dict[str, tf.Variable]:
        """Everything that an update changes."""
        return self._variables | self._optimizer.moments

    def __call__(self, batch: Batch, step: int, steps: int) -> dict[str, float]:
        """Make update number `step` of `steps`, and return the loss terms and the `gradient_norm`."""
        keys = np.random.default_rng([self._settings.seed, step]).integers(
            2**31, size=len(batch["token_ids"])
        )
        batch = {**batch, "dropout_keys": keys}
        if self._traced is None:
            specs = {
                name: tf.TensorSpec([None] * len(value.shape), value.dtype) for name, value in batch.items()
            }
            signature = [specs, tf.TensorSpec([], tf.int64), *[tf.TensorSpec([], tf.float32)] * 2]
            self._traced = tf.function(self._update, autograph=False).get_concrete_function(*signature)
        rate = np.float32(self._settings.rate_at(step, steps))
        for scale in _LOSS_SCALES if self._is_scaled else (1.0,):
            arguments = (batch, np.int64(step), rate, np.float32(scale))
            terms = self._traced(*tf.nest.map_structure(tf.convert_to_tensor, arguments))
            if math.isfinite(terms[GRADIENT_NORM]):
                break
        return {name: float(term) for name, term in terms.items()}

    def _update(
        self, batch: Batch, step: tf.Tensor, rate: tf.Tensor, scale: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        strategy = self._strategy
        terms, gradients = strategy.run(self._replica_sums, args=(batch, scale))
        pairs = [(gradient, self._variables[name]) for name, gradient in gradients.items()]
        summed = dict(zip(gradients, strategy.extended.batch_reduce_to("SUM", pairs), strict=True))
        norms = strategy.run(
            self._optimizer.apply, args=(summed, step, rate, scale if self._is_scaled else None)
        )
        totals = {name: strategy.reduce("SUM", term, axis=None) for name, term in terms.items()}
        return {**totals, GRADIENT_NORM: strategy.experimental_local_results(norms)[0] / scale}

    def _replica_sums(self, batch: Batch, scale: tf.Tensor) -> _Sums:
        context, parts = tf.distribute.get_replica_context(), self._settings.accumulation
        replica, replicas = context.replica_id_in_sync_group, context.num_replicas_in_sync

        def part_sums(part: Any) -> _Sums:
            if parts * replicas == 1:
                return self._sums(batch, scale)
            return self._sums(
                {name: rows[part * replicas + replica :: parts * replicas] for name, rows in batch.items()},
                scale,
            )

        sums = part_sums(0)
        if parts == 1:
            return sums
        return tf.while_loop(
            lambda part, _: part < parts,
            lambda part, sums: (part + 1, tf.nest.map_structure(_add, sums, part_sums(part))),
            (1, sums),
            parallel_iterations=1,
        )[1]

    def _sums(self, batch: Batch, scale: tf.Tensor) -> _Sums:
        with tf.GradientTape() as tape:
            terms = self._model.loss_terms(batch)
            loss = scale * tf.add_n(list(terms.values()))
        gradients = tape.gradient(loss, self._variables)
        return terms, {name: gradient for name, gradient in gradients.items() if gradient is not None}


def _add(total: Gradient, more: Gradient) -> Gradient:
    if not isinstance(total, tf.IndexedSlices):
        return total + more
    values, rows = tf.concat([total.values, more.values], 0), tf.concat([total.indices, more.indices], 0)
    return tf.IndexedSlices(values, rows, total.dense_shape)
