"""Read records that were masked when they were written: Google BERT's, and the ARoBERT authors'."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError

from arobert_tf.errors import InputError, require
from arobert_tf.formats.files import Paths, find_files
from arobert_tf.formats.paths import as_path
from arobert_tf.records.batches import Batch, naming_damage, shuffled
from arobert_tf.records.folder import read_records

_TOKENS = ("input_ids", "input_mask", "segment_ids")
_TARGETS = ("masked_lm_positions", "masked_lm_ids", "masked_lm_weights")
_SOFT_LABELS = {
    "pmlm": ("sparse_idxs", "sparse_values"),
    "ammlm": ("sparse_idxs_supervised", "sparse_values_supervised"),
}


@dataclass
class MaskedRecords:
    """Files whose examples all have features of these `lengths`."""

    sizes: dict[str, int]
    lengths: dict[str, int]

    @classmethod
    def open(cls, paths: Paths) -> Self:
        """Look at the first example of each file."""
        sizes = {str(file): as_path(file).stat().st_size for file in find_files(paths)}
        first, *others = (_lengths(path) for path in sizes)
        for path, lengths in zip(list(sizes)[1:], others, strict=True):
            require(lengths == first, f"has other features or lengths than {next(iter(sizes))}", path)
        return cls(sizes, first)

    @property
    def tables(self) -> list[str]:
        """The soft labels that the records hold."""
        return [name for name, (ids, _) in _SOFT_LABELS.items() if ids in self.lengths]

    def batches(self, vocabulary_size: int, batch_size: int, seed: int, first_step: int) -> Iterator[Batch]:
        """The global batches from `first_step` on, over the records again and again."""
        paths = list(self.sizes)
        name = paths[0] if len(paths) == 1 else f"one of {paths[0]} to {paths[-1]}"
        kinds = {key: tf.float32 if "weights" in key or "values" in key else tf.int64 for key in self.lengths}
        features = {key: tf.io.FixedLenFeature([length], kinds[key]) for key, length in self.lengths.items()}
        examples = shuffled(paths, seed, 0).repeat().skip(first_step * batch_size).batch(batch_size)
        with naming_damage(paths):
            for serialized in examples:
                try:
                    parsed = tf.io.parse_example(serialized, features)
                except tf.errors.InvalidArgumentError:
                    raise InputError("has an example whose features differ from the first's", name) from None
                yield self._batch(
                    {key: tensor.numpy() for key, tensor in parsed.items()}, vocabulary_size, name
                )

    def _batch(self, arrays: dict[str, np.ndarray], vocabulary_size: int, name: str) -> Batch:
        ids, mask, segments = (arrays[key].astype(np.int32) for key in _TOKENS)
        positions, targets, weights = (arrays[key] for key in _TARGETS)
        rows, slots = np.nonzero(weights > 0)
        cells = rows, positions[rows, slots]
        inside = ((cells[1] >= 0) & (cells[1] < ids.shape[1])).all()
        require(inside and mask[cells].all(), "has a masked position outside its text", name)
        batch = {"token_ids": ids, "padding_mask": mask > 0, "segment_ids": segments.clip(0)}
        on_grid = {"target_ids": targets, "target_weights": weights / max(weights.sum(), 1e-9)}
        for key, values in {**on_grid, "target_slots": np.indices(weights.shape)[1]}.items():
            batch[key] = np.zeros(ids.shape, np.float32 if key == "target_weights" else np.int32)
            batch[key][cells] = values[rows, slots]
        for table in self.tables:
            label_ids, label_weights = (
                arrays[key].reshape(*weights.shape, -1) for key in _SOFT_LABELS[table]
            )
            batch |= {f"{table}_ids": label_ids.astype(np.int32), f"{table}_weights": label_weights}
        for key in ("token_ids", "target_ids", *(f"{table}_ids" for table in self.tables)):
            cause = (
                f"has token ids outside the vocabulary's {vocabulary_size:,}; is that the right vocabulary?"
            )
            require(batch[key].min() >= 0 and batch[key].max() < vocabulary_size, cause, name)
        return batch


def _lengths(path: str) -> dict[str, int]:
    try:
        features = tf.train.Example.FromString(next(iter(read_records([path]))).numpy()).features.feature
    except (tf.errors.OpError, StopIteration, DecodeError):
        raise InputError(
            "is no TFRecord file of examples, nor a folder from `arobert prepare`", path
        ) from None
    lengths = {key: len(value.int64_list.value or value.float_list.value) for key, value in features.items()}
    wanted = [
        *_TOKENS,
        *_TARGETS,
        *(key for keys in _SOFT_LABELS.values() if keys[0] in lengths for key in keys),
    ]
    for key in wanted:
        require(lengths.get(key), f"has no feature {key}; it has {', '.join(sorted(lengths))}", path)
    for keys in (_TOKENS, _TARGETS, *_SOFT_LABELS.values()):
        require(len({lengths.get(key) for key in keys}) == 1, f"{', '.join(keys)} differ in length", path)
    for ids, _ in _SOFT_LABELS.values():
        cause = f"{ids} does not have a row of one length for each masked position"
        require(lengths.get(ids, 0) % lengths[_TARGETS[0]] == 0, cause, path)
    return {key: lengths[key] for key in wanted}
