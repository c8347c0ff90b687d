"""Rank candidates in the graph."""

from collections.abc import Callable

import tensorflow as tf

from arobert_tf.layers.chunks import in_chunks

CANDIDATES = tf.TensorSpec([None, None], tf.string, "candidates")
_PAIRS_AT_ONCE = 256


def rank_texts(
    relevance: Callable[[tf.Tensor, tf.Tensor], tf.Tensor], text: tf.Tensor, candidates: tf.Tensor
) -> dict[str, tf.Tensor]:
    """Score each text against its own row of `candidates`, in which an empty string is padding."""
    at = tf.where(candidates != "")

    def some(chosen: slice) -> tf.Tensor:
        return relevance(tf.gather(text, at[chosen, 0]), tf.gather_nd(candidates, at[chosen]))

    scores = in_chunks(some, tf.shape(at)[0], _PAIRS_AT_ONCE, tf.TensorSpec([None]))
    return ranked(scores, at, tf.shape(candidates))


def ranked(scores: tf.Tensor, at: tf.Tensor, shape: tf.Tensor) -> dict[str, tf.Tensor]:
    """The scores in their places, with -1 for padding; and each row's best place, or -1 if it has none."""
    grid = tf.tensor_scatter_nd_update(tf.fill(shape, -1.0), at, scores)
    # A column in front wins where there is only padding.
    best = tf.math.top_k(tf.pad(grid, [[0, 0], [1, 0]], constant_values=-0.5)).indices[:, 0] - 1
    return {"scores": grid, "best": best}
