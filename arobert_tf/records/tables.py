"""The part of a records folder that depends on the recogniser, and swapping it for another's."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from arobert_tf.errors import require
from arobert_tf.formats.files import in_encoding
from arobert_tf.formats.outputs import atomic_output, check_free
from arobert_tf.formats.paths import PathLike, share_file
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.phonetics.confusions import FILE_NAME as CONFUSIONS
from arobert_tf.phonetics.confusions import Confusions, choose_confusions, phonetics_for
from arobert_tf.phonetics.neighbors import SoftLabelSettings, neighbor_table
from arobert_tf.records.folder import MANIFEST, Records, RecordsManifest, write_neighbors


def write_tables(
    folder: Path,
    vocabulary: Vocabulary,
    counts: np.ndarray,
    language: str,
    settings: SoftLabelSettings,
    confusions: Confusions | None,
) -> list[str]:
    """Write the neighbours with the vocabulary and confusions that they are of, and name the tables."""
    tables = {}
    if phonetics := phonetics_for(language, confusions):
        arguments = vocabulary.spellings(), counts, phonetics, settings
        tables["pmlm"] = neighbor_table(*arguments)
        if confusions and confusions.tables:
            tables["ammlm"] = neighbor_table(*arguments, confusions.tables)
    write_neighbors(folder, counts, tables)
    vocabulary.save(folder)
    if confusions:
        confusions.save(folder / CONFUSIONS)
    return list(tables)


def adapt(
    records: PathLike,
    *,
    out: PathLike,
    confusions: PathLike | None = None,
    lexicon: PathLike | None = None,
    accent: str | None = None,
    soft_labels: SoftLabelSettings | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> RecordsManifest:
    """Move records to another recogniser's `confusions`, or to other sounds or soft labels.

    `out` may be `records` itself. The token shards are shared, not written again.
    """
    cause = "pass the new --confusions, or a --lexicon or an --accent"
    require(confusions or lexicon or accent or soft_labels, cause)
    old = Records.open(records)
    check_free(out, overwrite, MANIFEST)
    language, settings = old.manifest.language, soft_labels or SoftLabelSettings(**old.manifest.soft_labels)
    inherited = Confusions.stored_in(old.folder)
    chosen = choose_confusions(language, inherited, confusions, in_encoding(lexicon, encoding), accent)
    with atomic_output(out, overwrite, MANIFEST) as folder:
        for shard in old.shards:
            share_file(shard, folder / shard.name)
        tables = write_tables(folder, old.vocabulary, old.neighbors()[0], language, settings, chosen)
        manifest = replace(old.manifest, tables=tables, soft_labels=asdict(settings))
        manifest.save(folder)
    return manifest
