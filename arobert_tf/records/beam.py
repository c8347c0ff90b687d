"""Write token shards with an Apache Beam pipeline."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import apache_beam as beam
import numpy as np
from apache_beam.options.pipeline_options import PipelineOptions

from arobert_tf.formats.corpus import read_documents
from arobert_tf.formats.files import encoding_of, in_encoding
from arobert_tf.formats.paths import PathLike, as_path
from arobert_tf.formats.stored import read_json
from arobert_tf.records.folder import SHARD_PREFIX, SHARD_SUFFIX
from arobert_tf.records.packing import Packer, Totals
from arobert_tf.records.streams import Habits


def write_shards(files: list[PathLike], pack: Packer, folder: Path, options: Sequence[str]) -> Totals:
    """The runner chooses the number of shards and the order of the examples."""
    summary = folder / "totals.json"
    with beam.Pipeline(options=PipelineOptions(list(options))) as pipeline:
        packed = (
            pipeline
            | "Files" >> beam.Create([(str(as_path(file).resolve()), encoding_of(file)) for file in files])
            | "Read" >> beam.FlatMapTuple(_documents)
            | "Spread" >> beam.Reshuffle()
            | "Pack" >> beam.ParDo(_Pack(pack)).with_outputs("totals", main="examples")
        )
        prefix = str(folder / SHARD_PREFIX)
        _ = packed.examples | "Write" >> beam.io.WriteToTFRecord(prefix, file_name_suffix=SHARD_SUFFIX)
        _ = packed.totals | "Add" >> beam.CombineGlobally(_sum) | "Note" >> beam.Map(_note, str(summary))
    noted = read_json(summary)
    summary.unlink()
    habits = Habits(Counter(noted["spellings"]), Counter(dict(noted["scripts"])))
    return Totals(np.array(noted["counts"]), noted["examples"], habits)


def _documents(file: str, encoding: str | None) -> Iterator[str]:
    return read_documents(in_encoding(file, encoding))


class _Pack(beam.DoFn):
    def __init__(self, pack: Packer) -> None:
        super().__init__()
        self._pack = pack

    def process(self, document: str) -> Iterator[Any]:
        examples, totals = self._pack(document)
        yield from examples
        yield beam.pvalue.TaggedOutput("totals", totals)


def _sum(parts: Iterable[Totals]) -> Totals:
    totals = Totals()
    for part in parts:
        totals.add(part)
    return totals


def _note(totals: Totals, path: str) -> None:
    """A pipeline returns nothing to the program that started it, so the totals go through a file."""
    habits = {"spellings": totals.habits.spellings, "scripts": list(totals.habits.scripts.items())}
    content = {"counts": np.asarray(totals.counts).tolist(), "examples": totals.examples, **habits}
    as_path(path).write_bytes(json.dumps(content).encode())
