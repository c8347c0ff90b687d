"""Pack text into TFRecord shards, and precompute the neighbour tables."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec

import numpy as np

from arobert_tf.errors import require
from arobert_tf.formats.capu import CapuScheme, default_marks
from arobert_tf.formats.corpus import read_words
from arobert_tf.formats.files import STANDARD_INPUT, Paths, display_name, find_files
from arobert_tf.formats.outputs import atomic_output, check_free
from arobert_tf.formats.paths import PathLike, as_path
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.phonetics.confusions import FILE_NAME as CONFUSIONS
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.phonetics.languages import PHONETICS, language_code, phonetics_of
from arobert_tf.phonetics.neighbors import NeighborTable, SoftLabelSettings, neighbor_table
from arobert_tf.pretrained.locate import find_encoder
from arobert_tf.progress import log
from arobert_tf.records import threads
from arobert_tf.records.folder import MANIFEST, RecordsManifest, write_neighbors
from arobert_tf.records.packing import Packer, Totals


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
    beam: Sequence[str] | None = None,
    overwrite: bool = False,
) -> RecordsManifest:
    """Write records for `pretrain` from files, folders and globs of text.

    `encoder` supplies the vocabulary; without one, a vocabulary is learned from the text. With
    `spoken`, case and `marks` are taken out of the text and become labels. With `beam`, a list of
    Apache Beam's options such as `--runner=DirectRunner`, the text is packed by a pipeline.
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
    write_shards = _shard_writer(beam, files)
    mined = None if confusions is None else Confusions.load(confusions)
    if mined:
        require(mined.language == language, f"is for language {mined.language}, not {language}", confusions)
    if encoder is None:
        rereadable = all(as_path(file).is_file() for file in files)
        require(rereadable, "learning a vocabulary reads the text twice; name a file, or pass --encoder")
        vocabulary = Vocabulary.learn(read_words(files), vocabulary_size)
    else:
        vocabulary = find_encoder(encoder).vocabulary

    with atomic_output(out, overwrite, MANIFEST) as folder:
        totals = write_shards(files, Packer(vocabulary, scheme, length), folder)
        require(totals.examples, "holds no text", ", ".join(map(display_name, files)))
        shards = {path.name: path.stat().st_size for path in sorted(folder.iterdir(), key=str)}
        tables = _tables(vocabulary, totals.counts, language, soft_labels, mined)
        write_neighbors(folder, totals.counts, tables)
        vocabulary.save(folder)
        if mined:
            mined.save(folder / CONFUSIONS)
        manifest = RecordsManifest(
            language=language,
            encoder=None if encoder is None else str(encoder),
            vocabulary_sha256=vocabulary.digest(),
            length=length,
            examples=totals.examples,
            tokens=int(totals.counts.sum()),
            shards=shards,
            tables=list(tables),
            soft_labels=asdict(soft_labels),
            capu=asdict(totals.habits.learned(scheme)) if scheme else None,
        )
        manifest.save(folder)
    unknown = totals.counts[vocabulary.special_id("unknown")] / manifest.tokens
    if unknown > 0.05:
        log.warning(
            "%.0f%% of the tokens are unknown to this vocabulary. Is it for this language?", 100 * unknown
        )
    return manifest


def _shard_writer(beam: Sequence[str] | None, files: list[PathLike]) -> Callable[..., Totals]:
    if beam is None:
        return threads.write_shards
    require(STANDARD_INPUT not in files, "Beam's workers cannot read standard input; name a file")
    require(find_spec("apache_beam"), "--beam needs Apache Beam: install arobert-tf with its extra `beam`")
    from arobert_tf.records.beam import write_shards

    return partial(write_shards, options=beam)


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
