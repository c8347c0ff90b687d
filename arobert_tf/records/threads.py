"""Write token shards on all the cores of this machine."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, count, islice
from pathlib import Path

from arobert_tf.formats.corpus import read_documents
from arobert_tf.formats.paths import PathLike
from arobert_tf.progress import progress
from arobert_tf.records.folder import SHARD_PREFIX, SHARD_SUFFIX, write_records
from arobert_tf.records.packing import Packer, Totals

EXAMPLES_PER_SHARD = 16_384


def write_shards(files: list[PathLike], pack: Packer, folder: Path) -> Totals:
    """The examples keep the order of the text, however many cores there are."""
    totals = Totals()

    def examples() -> Iterator[bytes]:
        pack("")  # Builds and traces the tokenizer once, before the threads share it.
        documents = (document for file in files for document in read_documents(file))
        with progress("Packing", None) as report:
            for packed, more in in_parallel(pack, documents, os.process_cpu_count() or 1):
                yield from packed
                report(totals.add(more).examples, "examples")

    remaining = examples()
    for number, first in zip(count(), remaining):
        path = folder / f"{SHARD_PREFIX}-{number:05d}{SHARD_SUFFIX}"
        write_records(path, chain([first], islice(remaining, EXAMPLES_PER_SHARD - 1)))
    return totals


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """`map`, reading only a few items ahead. TensorFlow lets go of the interpreter while a graph runs."""
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)
