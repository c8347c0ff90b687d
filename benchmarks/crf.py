"""A CRF over 15 tags, on 32 rows that are from half to all of a length: loss with gradients, and Viterbi."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from worker import Jobs

BATCH, TAGS, LENGTHS = 32, 15, (16, 128, 512)


def _jobs(
    likelihood: Callable[..., Any], decode: Callable[..., Any], transitions: Any, xla: tuple[str, ...]
) -> Jobs:
    def learn(emissions: tf.Tensor, lengths: tf.Tensor, tags: tf.Tensor) -> Any:
        with tf.GradientTape() as tape:
            tape.watch(emissions)
            loss = -tf.reduce_mean(likelihood(emissions, lengths, tags))
        return loss, [*map(tf.convert_to_tensor, tape.gradient(loss, [emissions, transitions]))]

    generator, jobs = np.random.default_rng(0), {}
    transitions.assign(generator.standard_normal((TAGS, TAGS), np.float32))
    for length in LENGTHS:
        emissions = tf.constant(generator.standard_normal((BATCH, length, TAGS), np.float32))
        lengths = tf.constant(generator.integers(length // 2, length + 1, BATCH), tf.int32)
        tags = tf.constant(generator.integers(TAGS, size=(BATCH, length)), tf.int32)
        for row, function, more in (("crf", learn, [tags]), ("crf_decode", decode, [])):
            compiled = tf.function(function, jit_compile=row in xla)
            jobs[row, f"length {length}"] = partial(compiled, emissions, lengths, *more)
    return jobs


def ours(data: Path, xla: tuple[str, ...] = ()) -> Jobs:
    """Our layer."""
    from arobert_tf.layers import CRF

    crf = CRF(TAGS)
    return _jobs(crf.log_likelihood, crf.decode, crf.transitions.value, xla)


def addons(data: Path, xla: tuple[str, ...] = ()) -> Jobs:
    """tensorflow-addons."""
    from tensorflow_addons.text import crf_decode, crf_log_likelihood

    transitions = tf.Variable(tf.zeros([TAGS, TAGS]))
    return _jobs(
        lambda emissions, lengths, tags: crf_log_likelihood(emissions, tags, lengths, transitions)[0],
        lambda emissions, lengths: crf_decode(emissions, transitions, lengths)[0],
        transitions,
        xla,
    )


ours_xla = partial(ours, xla=("crf", "crf_decode"))
# XLA refuses the gradient of its likelihood.
addons_xla = partial(addons, xla=("crf_decode",))
