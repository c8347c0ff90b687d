"""Named arrays in one `.npz` file, exact or rounded for a small download. No pickles."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from arobert_tf.errors import InputError

Weights = dict[str, np.ndarray]
_STEP_SUFFIX = ":step"
# Rounding to a tenth of a row's spread adds 3% noise, and the integers deflate to under six bits.
_STEPS_PER_DEVIATION = 10
_SMALLEST_ROUNDED = 10_000


def write_weights(path: Path, weights: Weights, compact: bool = False) -> None:
    """Write the arrays. With `compact`, large matrices become int8 with one step size a row."""
    arrays: dict[str, Any] = dict(weights)
    for name, array in weights.items():
        if compact and array.ndim == 2 and array.size >= _SMALLEST_ROUNDED:
            step = np.maximum(array.std(axis=1) / _STEPS_PER_DEVIATION, np.abs(array).max(axis=1) / 127)
            step = np.maximum(step, np.finfo(np.float32).tiny)[:, None]
            arrays[name], arrays[name + _STEP_SUFFIX] = np.rint(array / step).astype(np.int8), step
    with path.open("wb") as file:
        (np.savez_compressed if compact else np.savez)(file, **arrays)


def read_weights(path: Path) -> Weights:
    """Read what `write_weights` wrote."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            weights = dict(archive)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(getattr(error, "strerror", None) or "is cut off or damaged", path) from None
    for name in [name for name in weights if name + _STEP_SUFFIX in weights]:
        weights[name] = weights[name] * weights.pop(name + _STEP_SUFFIX)
    return weights
