"""Make batches of rows: of similar length to answer, and padded to train on."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

Outputs = dict[str, list[Any]]
# Rows times the longest row's characters: enough to keep the cores busy, few enough to stay in cache.
_CHARACTERS_PER_CALL = 8192


def run_in_batches(function: Callable[..., dict[str, tf.Tensor]], *columns: Sequence[str]) -> Outputs:
    """The batch-first outputs of a function of strings, as one array or scalar a row."""
    outputs: Outputs = defaultdict(list)
    lengths = [sum(map(len, cells)) for cells in zip(*columns, strict=True)]
    for rows in _length_batches(lengths):
        batch = (as_strings([column[row] for row in rows]) for column in columns)
        for name, tensor in function(*batch).items():
            if name not in outputs:
                outputs[name] = [None] * len(lengths)
            array = _decode(tensor.numpy()) if tensor.dtype == tf.string else tensor.numpy()
            for row, value in zip(rows, array.tolist() if array.ndim == 1 else array, strict=True):
                outputs[name][row] = value
    return outputs


def as_strings(texts: Sequence[str]) -> tf.Tensor:
    """Texts as `string[batch]`. Half a surrogate pair becomes `?`."""
    return tf.constant([text.encode(errors="replace") for text in texts], tf.string)


_decode = np.frompyfunc(bytes.decode, 1, 1)


def _length_batches(lengths: list[int]) -> Iterator[list[int]]:
    rows: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if rows and (len(rows) + 1) * (lengths[row] + 2) > _CHARACTERS_PER_CALL:
            yield rows
            rows = []
        rows.append(row)
    if rows:
        yield rows


def pad_rows(rows: Sequence[np.ndarray], filler: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows as one int32 or float32 array [rows, longest, ...], and its padding mask."""
    lengths, flat = np.array([len(row) for row in rows]), np.concatenate(rows)
    mask = np.arange(lengths.max()) < lengths[:, None]
    padded = np.full(mask.shape + flat.shape[1:], filler, np.float32 if flat.dtype.kind == "f" else np.int32)
    padded[mask] = flat
    return padded, mask


def padded(values: tf.Tensor, rows: tf.Tensor, count: tf.Tensor, filler: Any) -> tf.Tensor:
    """Flat `values`, which belong to `rows` in rising order, as [count, most in a row]."""
    ragged = tf.RaggedTensor.from_value_rowids(values, rows, tf.cast(count, rows.dtype), validate=False)
    return ragged.to_tensor(tf.constant(filler, values.dtype))


class TokenizedRows:
    """Keeps what `tokenize` makes of some texts, to train on in any order. Call `fill` first.

    An output with a second axis has one entry a token, unless its name is among `per_row`.
    """

    def __init__(self, tokenize: Callable[..., dict[str, tf.Tensor]], per_row: Sequence[str] = ()) -> None:
        self._tokenize, self._per_row = tokenize, per_row
        self._columns: tuple[Sequence[str], ...] = ()

    def fill(self, *columns: Sequence[str]) -> list[bool]:
        """Tokenise the texts, unless they are the ones that it holds, and tell which rows were cut."""
        if columns != self._columns:
            self._outputs, self._columns = run_in_batches(self._tokenize, *columns), columns
            self._masks, self._truncated = self._outputs.pop("padding_mask"), self._outputs.pop("truncated")
        return self._truncated

    def batch(self, chosen: np.ndarray) -> dict[str, np.ndarray]:
        """The encoder's inputs for these rows."""
        batch = {name: np.array([self._outputs[name][row] for row in chosen]) for name in self._per_row}
        for name in sorted(self._outputs.keys() - batch.keys()):
            rows = [self._outputs[name][row][self._masks[row]] for row in chosen]
            batch[name], batch["padding_mask"] = pad_rows(rows, 0)
        return batch
