"""Training examples for `match`: a text together with its candidates."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import batched

import numpy as np
import tensorflow as tf

from arobert_tf.records.batches import Batch
from arobert_tf.tasks.batching import TokenizedRows, pad_rows
from arobert_tf.tasks.data import DataOptions
from arobert_tf.tasks.labels import LabelledRows, warn_of_cut_rows

_MOST_CANDIDATES = 32
_TEXT = "text_"
_PER_GROUP = ("is_candidate", "row_weights", "dropout_keys")


def rows_by_text(texts: Sequence[str]) -> dict[str, list[int]]:
    """The numbers of the rows that share each text."""
    groups = defaultdict(list)
    for row, text in enumerate(texts):
        groups[text].append(row)
    return groups


class Groups:
    """A batch is [groups, candidates, ...], so that any split of it keeps a text's candidates together.

    `candidates` tokenises pairs; or, if there is a `texts` to tokenise those, the candidates alone.
    """

    def __init__(
        self,
        data: LabelledRows,
        labels: list[str],
        options: DataOptions,
        candidates: TokenizedRows,
        texts: TokenizedRows | None,
        max_length: int,
    ) -> None:
        shared = rows_by_text(data.texts)
        self._data, self._targets, self._candidates, self._texts = (
            data,
            data.targets(labels),
            candidates,
            texts,
        )
        self._groups = [
            (number, np.array(rows))
            for number, all_rows in enumerate(shared.values())
            for rows in batched(all_rows, _MOST_CANDIDATES, strict=False)
        ]
        self._distinct = list(shared)
        self._hear = options.hearing(self._distinct)
        warn_of_cut_rows(self._fill(self._distinct), max_length)

    def __len__(self) -> int:
        return len(self._groups)

    def _fill(self, heard: Sequence[str]) -> list[bool]:
        if self._texts:
            return self._texts.fill(heard) + self._candidates.fill(self._data.pairs)
        instead = dict(zip(self._distinct, heard, strict=True))
        return self._candidates.fill([instead[text] for text in self._data.texts], self._data.pairs)

    def epoch(self, generator: np.random.Generator) -> Callable[[np.ndarray], Batch]:
        """Mishear the texts afresh, if there is noise."""
        self._fill(self._hear(generator).texts)
        return self._batch

    def _batch(self, chosen: np.ndarray) -> Batch:
        numbers, groups = zip(*(self._groups[at] for at in chosen), strict=True)
        rows, bounds = np.concatenate(groups), np.cumsum([len(group) for group in groups[:-1]], dtype=int)
        batch = {"row_weights": np.full(len(chosen), 1 / len(chosen), np.float32)}
        for name, values in {
            **self._candidates.batch(rows),
            "targets": self._targets(rows),
        }.items():
            batch[name], batch["is_candidate"] = pad_rows(np.split(values, bounds), 0)
        if self._texts:
            batch |= {_TEXT + name: values for name, values in self._texts.batch(np.array(numbers)).items()}
        return batch


def candidate_rows(batch: Batch) -> tuple[Batch, tf.Tensor]:
    """The real candidates of a batch as rows, and the group and the place of each."""
    at = tf.where(batch["is_candidate"])
    names = [name for name in batch if name not in _PER_GROUP and not name.startswith(_TEXT)]
    keys = (tf.gather(batch["dropout_keys"], at[:, 0]) + 7919 * (at[:, 1] + 1)) % 2**31
    return {**{name: tf.gather_nd(batch[name], at) for name in names}, "dropout_keys": keys}, at


def text_rows(batch: Batch) -> Batch:
    """Each group's own text, for two towers."""
    own = {name.removeprefix(_TEXT): values for name, values in batch.items() if name.startswith(_TEXT)}
    return {**own, "dropout_keys": batch["dropout_keys"]}
