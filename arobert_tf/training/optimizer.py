"""Adam, by TensorFlow's fused kernel."""

from functools import partial

import tensorflow as tf

BETA_1, BETA_2, EPSILON = 0.9, 0.98, 1e-6
MAX_GRADIENT_NORM = 1.0
# Weights with these names are whole logits, and could not get far at an encoder's rate.
LOGIT_NAMES, LOGIT_RATE = ("transitions", "_logits"), 0.01
type Gradient = tf.Tensor | tf.IndexedSlices


class Adam:
    """Adam with gradient clipping, which updates only the embedding rows that a batch used.

    Keras's Adam makes a dozen passes over every weight, which for a tiny model takes longer than
    the forward and backward passes together. Create it in the strategy's scope.
    """

    def __init__(self, variables: dict[str, tf.Variable], peak_rate: float) -> None:
        self.variables, self._peak_rate = variables, peak_rate
        self.moments = {
            f"{name}:{order}": tf.Variable(tf.zeros(variable.shape), trainable=False)
            for name, variable in variables.items()
            for order in (1, 2)
        }

    def apply(
        self, gradients: dict[str, Gradient], step: tf.Tensor, rate: tf.Tensor, scale: tf.Tensor | None = None
    ) -> tf.Tensor:
        """Update one replica's copy of the weights, given the gradients summed over all replicas.

        Returns their norm. Gradients that are `scale` times too large change nothing unless it is finite.
        """
        gradients = {name: _merge_repeated_rows(gradient) for name, gradient in gradients.items()}
        norm = tf.linalg.global_norm(list(gradients.values()))
        factor = MAX_GRADIENT_NORM / tf.maximum(norm, MAX_GRADIENT_NORM * (1.0 if scale is None else scale))
        update = partial(self._update, gradients, factor, step, rate)
        if scale is None:
            update()
        else:
            tf.cond(tf.math.is_finite(norm), update, lambda: None)
        return norm

    def _update(
        self, gradients: dict[str, Gradient], factor: tf.Tensor, step: tf.Tensor, rate: tf.Tensor
    ) -> None:
        clipped = [tf.scalar_mul(factor, gradient) for gradient in gradients.values()]
        updates = tf.cast(step + 1, tf.float32)
        powers = BETA_1**updates, BETA_2**updates
        for name, gradient in zip(gradients, clipped, strict=True):
            own_rate = rate * max(LOGIT_RATE / self._peak_rate, 1) if name.endswith(LOGIT_NAMES) else rate
            handles = (
                self.variables[name].handle,
                *(self.moments[f"{name}:{order}"].handle for order in (1, 2)),
            )
            if isinstance(gradient, tf.IndexedSlices):
                _update_rows(handles, gradient, own_rate * tf.sqrt(1 - powers[1]) / (1 - powers[0]))
                continue
            tf.raw_ops.ResourceApplyAdam(
                **dict(
                    zip(("var", "m", "v", "beta1_power", "beta2_power"), (*handles, *powers), strict=True)
                ),
                lr=own_rate,
                beta1=BETA_1,
                beta2=BETA_2,
                epsilon=EPSILON,
                grad=gradient,
            )


def _merge_repeated_rows(gradient: Gradient) -> Gradient:
    if not isinstance(gradient, tf.IndexedSlices):
        return gradient
    rows, places = tf.unique(gradient.indices)
    return tf.IndexedSlices(tf.math.unsorted_segment_sum(gradient.values, places, tf.size(rows)), rows)


def _update_rows(handles: tuple[tf.Tensor, ...], gradient: tf.IndexedSlices, rate: tf.Tensor) -> None:
    rows = gradient.indices
    weights, first, second = (
        tf.raw_ops.ResourceGather(resource=handle, indices=rows, dtype=tf.float32) for handle in handles
    )
    first = BETA_1 * first + (1 - BETA_1) * gradient.values
    second = BETA_2 * second + (1 - BETA_2) * tf.square(gradient.values)
    weights -= rate * first / (tf.sqrt(second) + EPSILON)
    for handle, values in zip(handles, (weights, first, second), strict=True):
        tf.raw_ops.ResourceScatterUpdate(resource=handle, indices=rows, updates=values)
