"""Move between a padded batch and the flat list of its real tokens."""

from collections.abc import Callable

import tensorflow as tf


class Packing:
    """The real tokens of a [batch, length] mask, in order. Only attention sees the padded grid."""

    def __init__(self, padding_mask: tf.Tensor, heads: int) -> None:
        self.mask = tf.cast(padding_mask, tf.bool)
        self.length = tf.shape(self.mask)[1]
        self.cells = tf.cast(tf.where(tf.reshape(self.mask, [-1]))[:, 0], tf.int32)  # [tokens]
        self.rows, self.columns = self.cells // self.length, self.cells % self.length
        counted = tf.cumsum(tf.cast(tf.reshape(self.mask, [-1]), tf.int32))
        # Padding points at some real token; nothing reads what is computed from it.
        self.token_at = tf.reshape(tf.maximum(counted - 1, 0), tf.shape(self.mask))  # [batch, length]
        self.attention_bias = tf.where(self.mask, 0.0, -1e9)[:, None, None, :]

        self._heads = heads
        head = tf.range(heads)
        self._head_of_grid = self.token_at[:, None, :] * heads + head[:, None]  # [batch, heads, length]
        # Where each token's heads are in a flattened [batch, heads, length].
        self.head_cells = (self.rows[:, None] * heads + head) * self.length + self.columns[:, None]

    def pack(self, grid: tf.Tensor) -> tf.Tensor:
        """[batch, length] to [tokens]."""
        return tf.gather(tf.reshape(grid, [-1]), self.cells)

    def unpack(self, states: tf.Tensor) -> tf.Tensor:
        """[tokens, width] to [batch, length, width], with zeros for padding."""
        return tf.gather(tf.pad(states, [[1, 0], [0, 0]]), tf.where(self.mask, self.token_at + 1, 0))

    def split_heads(self, fused: tf.Tensor) -> list[tf.Tensor]:
        """[tokens, 3 * width] to queries, keys and values, each [batch, heads, length, head width].

        One gather pads and transposes. Padding gets no gradient, so the way back is a gather too.
        """
        heads, head_width = self._heads, fused.shape[-1] // (3 * self._heads)
        part = tf.range(3)
        forward = (self.token_at[:, None, :] * 3 + part[:, None, None, None]) * heads + tf.range(heads)[
            :, None
        ]
        backward = self.head_cells[:, None, :] + part[:, None] * tf.size(self._head_of_grid)

        @tf.custom_gradient
        def move(fused: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
            def gradient(upstream: tf.Tensor) -> tf.Tensor:
                return tf.reshape(_gather_rows(upstream, backward, head_width), tf.shape(fused))

            return _gather_rows(fused, forward, head_width), gradient

        return tf.unstack(move(fused), 3)

    def keep_queries(self, queries: tf.Tensor, wanted: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The `wanted` tokens' queries, moved left in their rows; their columns; their `head_cells`."""
        rows, columns = tf.gather(self.rows, wanted), tf.gather(self.columns, wanted)
        at, heads = tf.stack([rows, columns], 1), tf.range(self._heads)
        is_kept = tf.minimum(tf.scatter_nd(at, tf.ones_like(rows), tf.shape(self.mask)), 1)
        slots = tf.gather_nd(tf.cumsum(is_kept, axis=1), at) - 1
        batch, most = tf.shape(self.mask)[0], tf.maximum(tf.reduce_max(slots) + 1, 1)
        kept = tf.tensor_scatter_nd_update(
            tf.zeros([batch, most], tf.int32), tf.stack([rows, slots], 1), columns
        )
        starts = (tf.range(batch)[:, None] * self._heads + heads) * self.length
        chosen = _gather_rows(queries, starts[:, :, None] + kept[:, None], queries.shape[-1])
        return chosen, kept, (rows[:, None] * self._heads + heads) * most + slots[:, None]

    def join_heads(self, attended: tf.Tensor, cells: tf.Tensor) -> tf.Tensor:
        """[batch, heads, queries, head width] to [tokens, width], for tokens with these `head_cells`."""
        head_width = attended.shape[-1]
        return tf.reshape(_gather_rows(attended, cells, head_width), [-1, self._heads * head_width])


def _gather_rows(values: tf.Tensor, rows: tf.Tensor, width: int) -> tf.Tensor:
    return tf.gather(tf.reshape(values, [-1, width]), rows)
