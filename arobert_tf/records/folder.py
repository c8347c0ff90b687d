"""A records folder: token shards, neighbour tables, the vocabulary and a manifest."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import tensorflow as tf

from arobert_tf.errors import InputError, require
from arobert_tf.formats.capu import CapuScheme
from arobert_tf.formats.paths import PathLike, as_path, file_fault
from arobert_tf.formats.stored import StoredFormat
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.phonetics.neighbors import NeighborTable

MANIFEST = "records.json"
NEIGHBORS = "neighbors.tfrecord"
SHARD_PREFIX, SHARD_SUFFIX = "tokens", ".tfrecord"
FORMAT = StoredFormat("records", 1)


@dataclass
class RecordsManifest:
    """What a records folder holds. `tfrecords/README.md` specifies each field."""

    language: str
    encoder: str | None
    vocabulary_sha256: str
    length: int
    examples: int
    tokens: int
    shards: dict[str, int]
    tables: list[str]
    soft_labels: dict[str, Any]
    capu: dict[str, Any] | None

    def save(self, folder: Path) -> None:
        """Write `records.json`."""
        FORMAT.write(folder / MANIFEST, asdict(self))


def serialize(**features: np.ndarray) -> bytes:
    """One `tf.train.Example` of integer and float lists."""
    example = tf.train.Example()
    for name, values in features.items():
        feature = example.features.feature[name]
        (feature.float_list if values.dtype.kind == "f" else feature.int64_list).value.extend(values.tolist())
    return example.SerializeToString(deterministic=True)


def write_records(path: Path, records: Iterable[bytes]) -> None:
    """Write one TFRecord file."""
    try:
        with tf.io.TFRecordWriter(str(path)) as writer:
            for record in records:
                writer.write(record)
    except tf.errors.OpError as error:
        raise OSError(file_fault(error)) from None


def read_records(paths: list[str]) -> tf.data.Dataset:
    """The records of TFRecord files, taking one from each of up to 64 files in turn."""
    options = tf.data.Options()
    # Nothing here needs tuning, and the tuner's thread can deadlock when an iterator is dropped.
    options.autotune.enabled = False
    files = tf.data.Dataset.from_tensor_slices(paths)
    return files.interleave(tf.data.TFRecordDataset, cycle_length=64).with_options(options)


def write_neighbors(folder: Path, counts: np.ndarray, tables: dict[str, NeighborTable]) -> None:
    """Write one example for each vocabulary id."""
    columns = {"count": counts[:, None]}
    for name, table in tables.items():
        columns |= {f"{name}_ids": table.ids, f"{name}_weights": table.weights}
    rows = ({name: column[row] for name, column in columns.items()} for row in range(len(counts)))
    write_records(folder / NEIGHBORS, (serialize(**row) for row in rows))


@dataclass
class Records:
    """An opened records folder."""

    folder: Path
    manifest: RecordsManifest
    vocabulary: Vocabulary

    @classmethod
    def open(cls, path: PathLike) -> Self:
        """Read the manifest, and check that the vocabulary and the shards' sizes agree with it."""
        folder = as_path(path)
        require((folder / MANIFEST).is_file(), f"has no {MANIFEST}; `arobert prepare` makes records", path)
        with FORMAT.read(folder / MANIFEST) as content:
            records = cls(folder, RecordsManifest(**content), Vocabulary.load(folder))
        same = records.vocabulary.digest() == records.manifest.vocabulary_sha256
        require(same, "is not the vocabulary that these records were made with", folder / "vocabulary.json")
        for shard, size in zip(records.shards, records.manifest.shards.values(), strict=True):
            require(shard.is_file(), "is missing", shard)
            found = shard.stat().st_size
            require(found == size, f"is cut off or changed: it has {found:,} bytes, not {size:,}", shard)
        return records

    @property
    def shards(self) -> list[Path]:
        """The token shards."""
        return [self.folder / name for name in self.manifest.shards]

    @property
    def scheme(self) -> CapuScheme | None:
        """The capu labels, if the text is in spoken form."""
        return CapuScheme(**self.manifest.capu) if self.manifest.capu else None

    def neighbors(self) -> tuple[np.ndarray, dict[str, NeighborTable]]:
        """Each token's count in the corpus, and the neighbour tables by name."""
        path, k, names = self.folder / NEIGHBORS, self.manifest.soft_labels["neighbors"], self.manifest.tables
        features = {"count": tf.io.FixedLenFeature([], tf.int64)}
        for name in names:
            features[f"{name}_ids"] = tf.io.FixedLenFeature([k], tf.int64)
            features[f"{name}_weights"] = tf.io.FixedLenFeature([k], tf.float32)
        try:
            rows = read_records([str(path)]).batch(len(self.vocabulary), drop_remainder=True)
            columns = tf.io.parse_example(rows.get_single_element(), features)
        except tf.errors.OpError:
            raise InputError("is missing, cut off or damaged", path) from None
        arrays = {name: column.numpy() for name, column in columns.items()}
        return arrays["count"], {
            name: NeighborTable(arrays[f"{name}_ids"].astype(np.int32), arrays[f"{name}_weights"])
            for name in names
        }


def load_soft_labels(records: PathLike, objective: str) -> tuple[np.ndarray, np.ndarray]:
    """Every token's `pmlm` or `ammlm` label, as ids and weights for `SparseSoftCrossEntropy`."""
    tables = Records.open(records).neighbors()[1]
    require(objective in tables, f"has no {objective} table; it has {list(tables)}", records)
    return tables[objective].soft_labels()


def neighbors(records: PathLike, token: str) -> dict[str, list[tuple[str, float]]]:
    """A token's `pmlm` and `ammlm` soft labels as (token, weight), itself first.

    A table that the records lack gives the token all the weight.
    """
    opened = Records.open(records)
    spellings = opened.vocabulary.spellings()
    token = token.lower() if token not in spellings and opened.vocabulary.lowercase else token
    require(token in spellings, f"{token!r} is not one token of the vocabulary", records)
    counts, tables = opened.neighbors()
    own = max((number for number, word in enumerate(spellings) if word == token), key=lambda n: counts[n])
    labels = {}
    for name in ("pmlm", "ammlm"):
        row = zip(tables[name].ids[own], tables[name].weights[own], strict=True) if name in tables else ()
        others = [(spellings[other], float(weight)) for other, weight in row if weight > 0]
        labels[name] = [(token, opened.manifest.soft_labels["own_weight"] if others else 1.0), *others]
    return labels
