"""A CRF's loss and gradients: 15 tags, and 32 rows that are from half to all of a length."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from worker import Jobs, Setup

BATCH, TAGS, LENGTHS = 32, 15, (16, 128, 512)
TRANSITIONS = np.random.default_rng(0).standard_normal((TAGS, TAGS), np.float32)


def jobs(function: Callable[..., Any], convert: Callable[[np.ndarray], Any]) -> Jobs:
    """`function(emissions, lengths, tags)` at each length."""
    generator, made = np.random.default_rng(1), {}
    for length in LENGTHS:
        emissions = generator.standard_normal((BATCH, length, TAGS), np.float32)
        lengths = generator.integers(length // 2, length + 1, BATCH, np.int32)
        tags = generator.integers(TAGS, size=(BATCH, length), dtype=np.int32)
        made[f"length {length}"] = partial(function, *map(convert, (emissions, lengths, tags)))
    return made


def graph_jobs(function: Any) -> Jobs:
    """Each job calls its graph directly, since dispatching a `tf.function` takes as long as a short row."""
    import tensorflow as tf

    made = jobs(function, tf.constant)
    return {case: partial(function.get_concrete_function(*job.args), *job.args) for case, job in made.items()}


def comparable(result: Any) -> list[float]:
    loss, (_, of_transitions) = result
    return [float(loss), *np.ravel(of_transitions).tolist()]


def _in_tensorflow(likelihood: Callable[..., Any], transitions: Any, xla: bool) -> Jobs:
    import tensorflow as tf

    @tf.function(jit_compile=xla)
    def learn(emissions: tf.Tensor, lengths: tf.Tensor, tags: tf.Tensor) -> Any:
        with tf.GradientTape() as tape:
            tape.watch(emissions)
            loss = -tf.reduce_mean(likelihood(emissions, lengths, tags))
        return loss, [*map(tf.convert_to_tensor, tape.gradient(loss, [emissions, transitions]))]

    return graph_jobs(learn)


def our_layer() -> Any:
    from arobert_tf.layers import CRF

    crf = CRF(TAGS)
    crf.transitions.assign(TRANSITIONS)
    return crf


def torch_layer() -> Any:
    import torch
    from torchcrf import CRF

    crf, zeros = CRF(TAGS, batch_first=True), torch.zeros(TAGS)
    crf.load_state_dict(
        {"transitions": torch.tensor(TRANSITIONS), "start_transitions": zeros, "end_transitions": zeros}
    )
    return crf


def ours(setup: Setup, xla: bool = False) -> Jobs:
    crf = our_layer()
    return _in_tensorflow(crf.log_likelihood, crf.transitions.value, xla)


def addons(setup: Setup) -> Jobs:
    """XLA refuses its gradient."""
    import tensorflow as tf
    from tensorflow_addons.text import crf_log_likelihood

    transitions = tf.Variable(TRANSITIONS)
    return _in_tensorflow(
        lambda emissions, lengths, tags: crf_log_likelihood(emissions, tags, lengths, transitions)[0],
        transitions,
        False,
    )


def pytorch_crf(setup: Setup) -> Jobs:
    import torch

    crf = torch_layer()

    def learn(emissions: Any, lengths: Any, tags: Any) -> Any:
        mask = torch.arange(tags.shape[1]) < lengths[:, None]
        loss = -crf(emissions.requires_grad_(), tags.long(), mask, "mean")
        return loss.detach(), torch.autograd.grad(loss, [emissions, crf.transitions])

    return jobs(learn, torch.tensor)


ours_xla = partial(ours, xla=True)
