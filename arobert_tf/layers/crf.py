"""A linear-chain conditional random field."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from arobert_tf.layers.chunks import over_padded_rows

FORBIDDEN = -1e4
# The recursions multiply float64 probabilities, which is far cheaper than a log-sum-exp a step.
# A transition this far below the best counts as no lower, so that no sum can vanish.
_LOWEST_TRANSITION = -300.0
# XLA compiles once a shape, so shapes are rounded up to these.
_BATCH_MULTIPLE, _LENGTH_MULTIPLE = 8, 16
# A turn of a graph loop costs more than a step of Viterbi, so each turn takes several.
_STEPS_A_TURN = 4


@keras.saving.register_keras_serializable(package="arobert_tf")
class CRF(keras.layers.Layer):
    """Scores tag sequences by their `emissions` [batch, length, tags] and learned transitions.

    `lengths` is [batch]; whatever lies past a row's length is ignored, NaN included. The maths is
    at least float32 under any policy. Calling the layer decodes; calling it with `tags` also adds
    the mean negative log-likelihood to the model's losses, so that `fit` trains it.
    `allowed` [tags, tags] says which tag may follow which; by default any may.
    """

    def __init__(self, tags: int, allowed: Any = None, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "autocast": False})
        self.tags = tags
        self.allowed = None if allowed is None else np.array(allowed, bool).reshape(tags, tags)
        # transitions[i, j] scores tag j after tag i.
        self.transitions = self.add_weight((tags, tags), "zeros", name="transitions", autocast=False)
        self.built = True

    def call(self, emissions: tf.Tensor, lengths: tf.Tensor, tags: tf.Tensor | None = None) -> tf.Tensor:
        """The best path. With `tags`, the loss is added too."""
        if tags is not None:
            self.add_loss(-tf.reduce_mean(self.log_likelihood(emissions, lengths, tags)))
        return self.decode(emissions, lengths)

    def log_likelihood(self, emissions: tf.Tensor, lengths: tf.Tensor, tags: tf.Tensor) -> tf.Tensor:
        """log P(tags) for each row, [batch]."""
        return self.path_score(emissions, lengths, tags) - self.log_partition(emissions, lengths)

    def path_score(self, emissions: tf.Tensor, lengths: tf.Tensor, tags: tf.Tensor) -> tf.Tensor:
        """The unnormalised score of each row's `tags` [batch, length]."""
        emissions, mask = self._masked(emissions, lengths)
        chosen = tf.one_hot(tf.where(mask, tf.cast(tags, tf.int32), -1), self.tags)
        steps = tf.matmul(chosen[:, :-1], chosen[:, 1:], transpose_a=True)  # [batch, tags, tags]
        return tf.reduce_sum(emissions * chosen, [1, 2]) + tf.reduce_sum(steps * self._scores(), [1, 2])

    def log_partition(self, emissions: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        """The log of the summed scores of all paths, [batch]. It is compiled with XLA."""
        emissions, mask = self._masked(emissions, lengths)
        batch, length = tf.shape(mask)[0], tf.shape(mask)[1]
        padding = [[0, _shortfall(batch, _BATCH_MULTIPLE)], [0, _shortfall(length, _LENGTH_MULTIPLE)]]

        @tf.custom_gradient
        def partition(emissions: tf.Tensor, transitions: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
            inputs = tf.pad(emissions, [*padding, [0, 0]]), tf.pad(mask, padding), transitions
            # An eager tape would otherwise try to differentiate the compiled loops too.
            log_sum, marginals, steps = _compiled_forward_backward(*map(tf.stop_gradient, inputs))

            def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                upstream = upstream[:, None, None]
                return upstream * marginals[:batch, :length], tf.reduce_sum(upstream * steps[:batch], 0)

            return log_sum[:batch], gradient

        return partition(emissions, self._scores())

    def marginals(self, emissions: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        """P(tag) at each position, [batch, length, tags], with zeros for padding."""
        emissions, mask = self._masked(emissions, lengths, spare=tf.constant(1))
        return _forward_backward(emissions, mask, self._scores())[1][:, :-1]

    def decode(self, emissions: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        """The best path by Viterbi, [batch, length], with zeros for padding."""
        length = tf.shape(emissions)[1]
        emissions, mask = self._masked(emissions, lengths, spare=_shortfall(length, _STEPS_A_TURN))
        batch, turns = tf.shape(mask)[0], tf.shape(mask)[1] // _STEPS_A_TURN
        emissions = tf.reshape(
            tf.transpose(emissions, [1, 0, 2]), [turns, _STEPS_A_TURN, batch, 1, self.tags]
        )
        into = tf.transpose(self._scores())  # [to, from]

        def advance(state: tuple[tf.Tensor, tf.Tensor], turn: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            arriving, bests = state[0], []
            for emission in tf.unstack(turn):
                bests.append(arriving + emission)
                arriving = tf.expand_dims(tf.reduce_max(bests[-1] + into, axis=2), 1)
            # Lowering the scores keeps long rows precise.
            return arriving - tf.reduce_max(arriving, axis=2, keepdims=True), tf.stack(bests)

        start = tf.zeros_like(emissions[0])
        best = tf.scan(advance, emissions, (start[0], start))[1][:, :, :, 0]  # [turns, steps, batch, tags]
        # A row's last tag has no transition after it: an extra row of zeros stands for that.
        into_next = tf.pad(into, [[0, 1], [0, 0]])

        def retreat(later: tf.Tensor, turn: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
            path = [later[0]]
            for scores, is_real in reversed([*zip(*map(tf.unstack, turn), strict=True)]):
                tag = tf.argmax(scores + tf.gather(into_next, path[0]), axis=1, output_type=tf.int32)
                path.insert(0, tf.where(is_real, tag, self.tags))
            return tf.stack(path[:-1])

        real = tf.reshape(tf.transpose(mask), [turns, _STEPS_A_TURN, batch])
        path = tf.scan(retreat, (best, real), tf.fill([_STEPS_A_TURN, batch], self.tags), reverse=True)
        path = tf.transpose(tf.reshape(path, [turns * _STEPS_A_TURN, batch]))
        return tf.where(mask, path, 0)[:, :length]

    def decode_flat(self, emissions: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
        """`decode` for [words, tags] that `splits` divides into rows, without padding them all at once."""
        return over_padded_rows(self.decode, emissions, splits, tf.TensorSpec([None], tf.int32))

    def _scores(self) -> tf.Tensor:
        scores = tf.convert_to_tensor(self.transitions)
        return scores if self.allowed is None else tf.where(self.allowed, scores, FORBIDDEN)

    def _masked(
        self, emissions: tf.Tensor, lengths: tf.Tensor, spare: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Float32 emissions with zeros for padding, and the mask; `spare` columns of padding are added."""
        emissions = tf.cast(emissions, tf.float32)
        if not emissions.shape.is_compatible_with([None, None, self.tags]):
            raise ValueError(f"emissions must be [batch, length, {self.tags}], not {emissions.shape}")
        mask = tf.sequence_mask(tf.reshape(lengths, [-1]), tf.shape(emissions)[1])
        emissions = tf.where(mask[:, :, None], emissions, 0.0)
        if spare is not None:
            return tf.pad(emissions, [[0, 0], [0, spare], [0, 0]]), tf.pad(mask, [[0, 0], [0, spare]])
        return emissions, mask

    def compute_output_spec(self, emissions: Any, lengths: Any, tags: Any = None) -> keras.KerasTensor:
        """The shape that a functional model sees."""
        return keras.KerasTensor(emissions.shape[:2], "int32")

    def get_config(self) -> dict[str, Any]:
        allowed = None if self.allowed is None else self.allowed.tolist()
        return {**super().get_config(), "tags": self.tags, "allowed": allowed}


def _forward_backward(
    emissions: tf.Tensor, mask: tf.Tensor, transitions: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The log partition, the marginals, and each row's expected transition counts [batch, from, to]."""
    emissions = tf.cast(tf.transpose(emissions, [1, 0, 2]), tf.float64)  # [length, batch, tags]
    real = tf.transpose(mask)[:, :, None]
    follows_real = tf.pad(real[:-1], [[1, 0], [0, 0], [0, 0]])
    emission_shift, transition_shift = tf.reduce_max(emissions, -1, keepdims=True), tf.reduce_max(transitions)
    emitted = tf.exp(emissions - emission_shift)
    moves = tf.exp(tf.cast(tf.maximum(transitions - transition_shift, _LOWEST_TRANSITION), tf.float64))

    def forward(previous: tf.Tensor, step: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        emission, has_previous = step
        return tf.where(has_previous, tf.matmul(_normalized(previous), moves), 1) * emission

    def backward(following: tf.Tensor, step: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        emission, is_real = step  # Of the following position.
        return tf.where(is_real, tf.matmul(_normalized(following * emission), moves, transpose_b=True), 1)

    ones = tf.ones_like(emitted[0])
    alpha = tf.scan(forward, (emitted, follows_real), ones)
    beta = tf.scan(backward, (tf.roll(emitted, -1, 0), _next(real)), ones, reverse=True)

    scales = tf.math.log(tf.reduce_sum(alpha, -1, keepdims=True)) + emission_shift
    scales += tf.where(follows_real, tf.cast(transition_shift, tf.float64), 0)
    log_sum = tf.reduce_sum(tf.where(real, scales, 0), [0, 2])
    alpha = _normalized(alpha)
    marginals = tf.where(real, _normalized(alpha * beta), 0)
    arriving = tf.where(real[1:], marginals[1:] / tf.einsum("lbi,ij->lbj", alpha[:-1], moves), 0)
    steps = tf.einsum("lbi,lbj->bij", alpha[:-1], arriving) * moves
    return (
        tf.cast(log_sum, tf.float32),
        tf.cast(tf.transpose(marginals, [1, 0, 2]), tf.float32),
        tf.cast(steps, tf.float32),
    )


def _shortfall(size: tf.Tensor, multiple: int) -> tf.Tensor:
    return tf.where(size == 0, multiple, -size % multiple)


def _normalized(weights: tf.Tensor) -> tf.Tensor:
    return weights / tf.reduce_sum(weights, -1, keepdims=True)


def _next(real: tf.Tensor) -> tf.Tensor:
    return tf.pad(real[1:], [[0, 1], [0, 0], [0, 0]])


_compiled_forward_backward = tf.function(_forward_backward, jit_compile=True, reduce_retracing=True)
