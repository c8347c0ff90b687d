"""Make batches of rows: of similar length to answer, and padded to train on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
import tensorflow as tf

from arobert_tf.layers.chunks import SLICES_AT_ONCE
from arobert_tf.records.threads import in_parallel

Outputs = dict[str, list[Any]]
# Rows times the longest row's characters: enough to keep the cores busy, few enough to stay in cache.
_CHARACTERS_PER_CALL = 2048
_Row = tuple[str, ...]


def run_in_batches(function: Any, *columns: Sequence[str]) -> Outputs:
    """The batch-first outputs of a `traced` function of strings, as one array or scalar a row.

    Callers say the same few things again and again, so equal rows are run once.
    """
    rows = list(zip(*columns, strict=True))
    if not rows:
        return defaultdict(list)
    # Calling the graph itself spares a fifth of the time of a short answer.
    if not hasattr(function, "only_graph"):
        function.only_graph = function.get_concrete_function()
    graph, batches = function.only_graph, list(_length_batches(dict.fromkeys(rows)))

    def run(batch: list[_Row]) -> dict[str, Any]:
        tensors = graph(*map(as_strings, zip(*batch, strict=True)))
        return {name: _by_row(tensor.numpy()) for name, tensor in tensors.items()}

    results = list(in_parallel(run, batches, SLICES_AT_ONCE) if len(batches) > 1 else map(run, batches))
    places = {row: place for place, row in enumerate(chain.from_iterable(batches))}
    order, outputs = [places[row] for row in rows], defaultdict(list)
    for name in results[0]:
        values = [value for result in results for value in result[name]]
        outputs[name] = [values[place] for place in order]
    return outputs


def as_strings(texts: Sequence[str]) -> tf.Tensor:
    """Texts as `string[batch]`. Half a surrogate pair becomes `?`."""
    return tf.constant([text.encode(errors="replace") for text in texts], tf.string)


_decode = np.frompyfunc(bytes.decode, 1, 1)


def _by_row(array: np.ndarray) -> Any:
    values: Any = _decode(array) if array.dtype == object else array
    return values.tolist() if values.ndim == 1 else values


def _length_batches(rows: Iterable[_Row]) -> Iterator[list[_Row]]:
    batch: list[_Row] = []
    for length, row in sorted(((sum(map(len, row)), row) for row in rows), key=itemgetter(0)):
        if batch and (len(batch) + 1) * (length + 2) > _CHARACTERS_PER_CALL:
            yield batch
            batch = []
        batch.append(row)
    yield batch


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
