"""Pack text into TFRecord shards, and precompute the neighbour tables."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path

import numpy as np

from arobert_tf.errors import require
from arobert_tf.formats.capu import CapuScheme, default_marks
from arobert_tf.formats.corpus import read_documents, read_words
from arobert_tf.formats.files import STANDARD_INPUT, PathLike, Paths, display_name, find_files
from arobert_tf.formats.outputs import atomic_output, check_free
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers.capu_head import NO_LABEL
from arobert_tf.layers.tokenizer import Tokenizer
from arobert_tf.phonetics.confusions import FILE_NAME as CONFUSIONS
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.phonetics.languages import PHONETICS, language_code, phonetics_of
from arobert_tf.phonetics.neighbors import NeighborTable, SoftLabelSettings, neighbor_table
from arobert_tf.pretrained.locate import find_encoder
from arobert_tf.progress import log, progress
from arobert_tf.records.folder import MANIFEST, RecordsManifest, serialize, write_neighbors, write_records
from arobert_tf.records.streams import StreamMaker, TokenStream

EXAMPLES_PER_SHARD = 16_384


def prepare(
    text: Paths = STANDARD_INPUT,
    *,
    language: str,
    out: PathLike,
    encoder: PathLike | None = None,
    vocabulary_size: int = 8000,
    confusions: PathLike | None = None,
    spoken: bool = False,
    marks: str | None = None,
    length: int = 128,
    soft_labels: SoftLabelSettings | None = None,
    overwrite: bool = False,
) -> RecordsManifest:
    """Write records for `pretrain` from files, folders and globs of text.

    `encoder` supplies the vocabulary; without one, a vocabulary is learned from the text. With
    `spoken`, case and `marks` are taken out of the text and become labels.
    """
    language, files, soft_labels = (
        language_code(language),
        find_files(text),
        soft_labels or SoftLabelSettings(),
    )
    require(8 <= length <= 512, f"--length must be from 8 to 512, not {length}")
    require(spoken or marks is None, "--marks needs --spoken")
    scheme = CapuScheme(marks or default_marks(language)) if spoken else None
    check_free(out, overwrite, MANIFEST)
    mined = None if confusions is None else Confusions.load(confusions)
    if mined:
        require(mined.language == language, f"is for language {mined.language}, not {language}", confusions)
    if encoder is None:
        rereadable = all(Path(file).is_file() for file in files)
        require(rereadable, "learning a vocabulary reads the text twice; name a file, or pass --encoder")
        vocabulary = Vocabulary.learn(read_words(files), vocabulary_size)
    else:
        vocabulary = find_encoder(encoder).vocabulary
    make_stream = StreamMaker(Tokenizer(vocabulary), scheme)
    packer = _Packer(vocabulary, length, spoken)

    with atomic_output(out, overwrite, MANIFEST) as folder:
        streams = (make_stream(document) for file in files for document in read_documents(file))
        shards = _write_shards(folder, packer.examples(streams))
        require(shards, "holds no text", ", ".join(map(display_name, files)))
        tables = _tables(vocabulary, packer.counts, language, soft_labels, mined)
        write_neighbors(folder, packer.counts, tables)
        vocabulary.save(folder)
        if mined:
            mined.save(folder / CONFUSIONS)
        manifest = RecordsManifest(
            language=language,
            encoder=None if encoder is None else str(encoder),
            vocabulary_sha256=vocabulary.digest(),
            length=length,
            examples=packer.examples_made,
            tokens=int(packer.counts.sum()),
            shards=shards,
            tables=list(tables),
            soft_labels=asdict(soft_labels),
            capu=asdict(make_stream.learned(scheme)) if scheme else None,
        )
        manifest.save(folder)
    unknown = packer.counts[vocabulary.special_id("unknown")] / manifest.tokens
    if unknown > 0.05:
        log.warning(
            "%.0f%% of the tokens are unknown to this vocabulary. Is it for this language?", 100 * unknown
        )
    return manifest


class _Packer:
    """Fills each example with whole words, across lines and sentences, and counts what it packs."""

    def __init__(self, vocabulary: Vocabulary, length: int, spoken: bool) -> None:
        self._room, self._spoken = length - 2, spoken
        self.counts = np.zeros(len(vocabulary), np.int64)
        self.examples_made = 0

    def examples(self, streams: Iterator[TokenStream]) -> Iterator[bytes]:
        with progress("Packing", None) as report:
            for stream in streams:
                self.counts += np.bincount(stream.ids, minlength=len(self.counts))
                yield from self._cut(stream)
                report(self.examples_made, "examples")

    def _cut(self, stream: TokenStream) -> Iterator[bytes]:
        starts_word = stream.labels != NO_LABEL
        boundaries = np.append(np.flatnonzero(starts_word), len(stream.ids))
        start = 0
        while start < len(stream.ids):
            end = boundaries[np.searchsorted(boundaries, start + self._room, "right") - 1]
            if end <= start:  # One word that is longer than an example.
                end = start + self._room
            features = {"token_ids": stream.ids[start:end], "word_starts": starts_word[start:end].astype(int)}
            if self._spoken:
                features["capu_labels"] = stream.labels[start:end][starts_word[start:end]]
            yield serialize(**features)
            start, self.examples_made = end, self.examples_made + 1


def _write_shards(folder: Path, examples: Iterator[bytes]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for first in examples:
        path = folder / f"tokens-{len(sizes):05d}.tfrecord"
        write_records(path, chain([first], islice(examples, EXAMPLES_PER_SHARD - 1)))
        sizes[path.name] = path.stat().st_size
    return sizes


def _tables(
    vocabulary: Vocabulary,
    counts: np.ndarray,
    language: str,
    settings: SoftLabelSettings,
    mined: Confusions | None,
) -> dict[str, NeighborTable]:
    if language not in PHONETICS:
        return {}
    arguments = vocabulary.spellings(), counts, phonetics_of(language), settings
    tables = {"pmlm": neighbor_table(*arguments)}
    return tables | {"ammlm": neighbor_table(*arguments, mined.tables)} if mined else tables
