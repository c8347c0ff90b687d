"""Viterbi, on the inputs of `crf`."""

from functools import partial
from typing import Any

from crf import TRANSITIONS, graph_jobs, jobs, our_layer, torch_layer
from worker import Jobs, Setup


def comparable(paths: Any) -> list[int]:
    """Every row has eight real places."""
    return [int(tag) for path in paths for tag in path[:8]]


def ours(setup: Setup, xla: bool = False) -> Jobs:
    import tensorflow as tf

    crf = our_layer()
    return graph_jobs(
        tf.function(lambda emissions, lengths, _: crf.decode(emissions, lengths), jit_compile=xla)
    )


def addons(setup: Setup, xla: bool = False) -> Jobs:
    import tensorflow as tf
    from tensorflow_addons.text import crf_decode

    decode = tf.function(
        lambda emissions, lengths, _: crf_decode(emissions, tf.constant(TRANSITIONS), lengths)[0],
        jit_compile=xla,
    )
    return graph_jobs(decode)


def pytorch_crf(setup: Setup) -> Jobs:
    import torch

    crf = torch_layer().requires_grad_(False)
    return jobs(
        lambda emissions, lengths, tags: crf.decode(
            emissions, torch.arange(tags.shape[1]) < lengths[:, None]
        ),
        torch.tensor,
    )


ours_xla, addons_xla = partial(ours, xla=True), partial(addons, xla=True)
