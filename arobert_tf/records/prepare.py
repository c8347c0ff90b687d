"""Pack text into TFRecord shards, and precompute the neighbour tables."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec

from arobert_tf.errors import require
from arobert_tf.formats.capu import CapuScheme, default_marks
from arobert_tf.formats.corpus import read_words
from arobert_tf.formats.files import STANDARD_INPUT, Paths, display_name, find_files, in_encoding
from arobert_tf.formats.outputs import atomic_output, check_free
from arobert_tf.formats.paths import PathLike, as_path
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.phonetics.confusions import choose_confusions
from arobert_tf.phonetics.languages import language_code
from arobert_tf.phonetics.neighbors import SoftLabelSettings
from arobert_tf.pretrained.locate import find_encoder
from arobert_tf.progress import log
from arobert_tf.records import threads
from arobert_tf.records.folder import MANIFEST, RecordsManifest
from arobert_tf.records.packing import Packer, Totals
from arobert_tf.records.tables import write_tables


def prepare(
    text: Paths = STANDARD_INPUT,
    *,
    language: str,
    out: PathLike,
    encoder: PathLike | None = None,
    vocabulary_size: int = 8000,
    confusions: PathLike | None = None,
    lexicon: PathLike | None = None,
    accent: str | None = None,
    spoken: bool = False,
    marks: str | None = None,
    length: int = 128,
    soft_labels: SoftLabelSettings | None = None,
    beam: Sequence[str] | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> RecordsManifest:
    """Write records for `pretrain` from files, folders and globs of text.

    `encoder` supplies the vocabulary; without one, a vocabulary is learned from the text. With
    `spoken`, case and `marks` are taken out of the text and become labels. With `beam`, a list of
    Apache Beam's options such as `--runner=DirectRunner`, the text is packed by a pipeline.
    """
    language, files = language_code(language), find_files(text, encoding)
    soft_labels = soft_labels or SoftLabelSettings()
    require(8 <= length <= 512, f"--length must be from 8 to 512, not {length}")
    require(spoken or marks is None, "--marks needs --spoken")
    scheme = CapuScheme(marks or default_marks(language)) if spoken else None
    check_free(out, overwrite, MANIFEST)
    write_shards = _shard_writer(beam, files)
    mined = choose_confusions(language, None, confusions, in_encoding(lexicon, encoding), accent)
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
        tables = write_tables(folder, vocabulary, totals.counts, language, soft_labels, mined)
        manifest = RecordsManifest(
            language=language,
            encoder=None if encoder is None else str(encoder),
            vocabulary_sha256=vocabulary.digest(),
            length=length,
            examples=totals.examples,
            tokens=int(totals.counts.sum()),
            shards=shards,
            tables=tables,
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
