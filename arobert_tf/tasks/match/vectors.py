"""Score candidates that two towers encoded ahead of time."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from arobert_tf.errors import require
from arobert_tf.tasks.base import TEXT, strings, traced
from arobert_tf.tasks.batching import as_strings, run_in_batches
from arobert_tf.tasks.match.ranking import ranked

FOUND = 10
# A SavedModel's graph, which holds the vectors, must stay under 2 GB.
_MOST_NUMBERS = 2**28


class Vectors:
    """`vectors` turns texts into vectors of length 1, and `score` turns cosines into scores."""

    def __init__(
        self,
        vectors: Callable[[tf.Tensor], dict[str, tf.Tensor]],
        score: Callable[[tf.Tensor], tf.Tensor],
        width: int,
    ) -> None:
        self._encode, self._score, self._width = traced(vectors), score, width
        self._stored: tuple[tf.Tensor, tf.Tensor] | None = None

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        """[texts, width]. The dot product of two is their cosine."""
        vectors = run_in_batches(self._encode, strings(texts, "texts"))["vector"]
        return np.array(vectors, np.float32).reshape(-1, self._width)

    def store(self, candidates: Iterable[str]) -> None:
        """Encode the candidates that an export's `search` chooses from."""
        listed, limit = list(dict.fromkeys(strings(candidates, "candidates"))), _MOST_NUMBERS // self._width
        require(
            0 < len(listed) <= limit, f"there are {len(listed):,} candidates; 1 to {limit:,} can be stored"
        )
        self._stored = as_strings(listed), tf.constant(self.encode(listed))

    def signatures(self) -> dict[str, Any]:
        """`encode` and `rank_vectors`; and `search`, once candidates are stored."""
        given = tf.TensorSpec([None, None, self._width], tf.float32, "vectors")
        signatures = {"encode": self._encode, "rank_vectors": traced(self._rank, TEXT, given)}
        return signatures | (
            {} if self._stored is None else {"search": traced(partial(self._search, *self._stored))}
        )

    def _rank(self, text: tf.Tensor, vectors: tf.Tensor) -> dict[str, tf.Tensor]:
        at = tf.where(tf.reduce_any(vectors != 0, axis=2))
        cosines = tf.linalg.matvec(vectors, self._encode(text)["vector"])
        return ranked(self._score(tf.gather_nd(cosines, at)), at, tf.shape(cosines))

    def _search(self, candidates: tf.Tensor, vectors: tf.Tensor, text: tf.Tensor) -> dict[str, tf.Tensor]:
        cosines = tf.matmul(self._encode(text)["vector"], vectors, transpose_b=True)
        best = tf.math.top_k(cosines, min(FOUND, len(candidates)))
        scores = tf.reshape(self._score(tf.reshape(best.values, [-1])), tf.shape(best.values))
        return {"candidates": tf.gather(candidates, best.indices), "scores": scores}
