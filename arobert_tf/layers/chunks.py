"""Do work whose memory would grow with a batch a few rows at a time, inside the graph."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

_WORDS_PADDED_AT_ONCE = 65_536
# One slice alone leaves cores idle during its many small operations.
SLICES_AT_ONCE = 2


def in_chunks(work: Callable[[slice], Any], count: tf.Tensor, size: tf.Tensor | int, specs: Any) -> Any:
    """`work` on each slice of `size` out of `count` rows, joined along the first axis.

    `specs` is a `tf.TensorSpec` for each tensor that `work` returns. With no rows it still runs once.
    """
    count, size = tf.cast(count, tf.int32), tf.maximum(tf.cast(size, tf.int32), 1)
    calls = tf.maximum((count + size - 1) // size, 1)

    def step(call: tf.Tensor, arrays: list[tf.TensorArray]) -> tuple[tf.Tensor, list[tf.TensorArray]]:
        results = tf.nest.flatten(work(slice(call * size, tf.minimum((call + 1) * size, count))))
        return call + 1, [array.write(call, result) for array, result in zip(arrays, results, strict=True)]

    flat = tf.nest.flatten(specs)
    arrays = [tf.TensorArray(spec.dtype, calls, infer_shape=False, element_shape=spec.shape) for spec in flat]
    _, arrays = tf.while_loop(
        lambda call, _: call < calls, step, (0, arrays), parallel_iterations=SLICES_AT_ONCE
    )
    joined = [tf.ensure_shape(array.concat(), spec.shape) for array, spec in zip(arrays, flat, strict=True)]
    return tf.nest.pack_sequence_as(specs, joined)


def over_padded_rows(
    work: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
    values: tf.Tensor,
    splits: tf.Tensor,
    spec: tf.TensorSpec,
) -> tf.Tensor:
    """`work(padded rows, lengths)` for flat `values`, flat again. A huge row costs the others nothing."""
    lengths = splits[1:] - splits[:-1]

    def some(chosen: slice) -> tf.Tensor:
        bounds = splits[chosen.start : chosen.stop + 1]
        rows = tf.RaggedTensor.from_row_splits(
            values[bounds[0] : bounds[-1]], bounds - bounds[0], validate=False
        )
        result = work(rows.to_tensor(), lengths[chosen])
        return tf.boolean_mask(result, tf.sequence_mask(lengths[chosen], tf.shape(result)[1]))

    return in_chunks(some, tf.size(lengths), _WORDS_PADDED_AT_ONCE // longest(lengths), spec)


def moved_left(values: tf.Tensor, present: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Flat `values` of the true cells of [batch, length], as rows without holes; and the rows' lengths."""
    lengths, shape = tf.math.count_nonzero(present, axis=1), tf.shape(present, tf.int64)
    cells = tf.where(tf.sequence_mask(lengths, shape[1]))
    rows = tf.scatter_nd(cells, values, tf.concat([shape, tf.shape(values, tf.int64)[1:]], 0))
    return tf.ensure_shape(rows, [None, None, *values.shape[1:]]), lengths


def longest(lengths: tf.Tensor) -> tf.Tensor:
    """The greatest length, and at least 1."""
    return tf.maximum(tf.reduce_max(lengths), 1)
