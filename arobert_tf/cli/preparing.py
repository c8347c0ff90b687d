"""The commands that make confusions and records."""

import shlex
from typing import Annotated

from typer import Argument, Option

import arobert_tf
from arobert_tf.cli import options as o
from arobert_tf.cli.printing import print_confusions, print_json, print_soft_labels
from arobert_tf.formats.files import STANDARD_INPUT, find_files
from arobert_tf.formats.tables import Columns
from arobert_tf.phonetics.neighbors import SoftLabelSettings


def mine(
    pairs: Annotated[list[str] | None, Argument(help="Tables of hypothesis and reference.")] = None,
    *,
    language: o.Language,
    out: o.Out,
    hypothesis_column: o.Column = Columns.hypothesis,
    reference_column: o.Column = Columns.reference,
    overwrite: o.Overwrite = False,
) -> None:
    """Count a recogniser's errors, and save its confusions."""
    columns = Columns(hypothesis=hypothesis_column, reference=reference_column)
    print_confusions(
        arobert_tf.mine(
            pairs or STANDARD_INPUT, language=language, out=out, columns=columns, overwrite=overwrite
        )
    )


def prepare(
    text: Annotated[list[str] | None, Argument(help="Files, folders or globs; .gz and .xz too.")] = None,
    *,
    language: o.Language,
    out: o.Out,
    encoder: o.Encoder = None,
    vocabulary_size: Annotated[
        int, Option(min=1, help="Of the vocabulary learned without --encoder.")
    ] = 8000,
    confusions: o.Confusions = None,
    spoken: Annotated[bool, Option("--spoken", help="Turn case and marks into capu labels.")] = False,
    marks: o.Marks = None,
    length: Annotated[int, Option(min=8, max=512, help="Tokens in an example.")] = 128,
    neighbors: Annotated[int, Option(help="The paper's k.")] = SoftLabelSettings.neighbors,
    own_weight: Annotated[float, Option(help="The paper's M.")] = SoftLabelSettings.own_weight,
    syllable_cap: Annotated[
        int, Option(help="AMMLM neighbours a syllable.")
    ] = SoftLabelSettings.syllable_cap,
    as_printed: Annotated[bool, Option("--as-printed", help="AMMLM exactly as the paper prints it.")] = False,
    beam: Annotated[
        str | None, Option(help="Pack with Apache Beam, under these options: --beam=--runner=DirectRunner")
    ] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Pack text into TFRecords for `pretrain`."""
    soft_labels = SoftLabelSettings(neighbors, own_weight, syllable_cap, as_printed)
    files = find_files(text or STANDARD_INPUT)
    manifest = arobert_tf.prepare(
        files,
        language=language,
        out=out,
        encoder=encoder,
        vocabulary_size=vocabulary_size,
        confusions=confusions,
        spoken=spoken,
        marks=marks,
        length=length,
        soft_labels=soft_labels,
        beam=None if beam is None else shlex.split(beam),
        overwrite=overwrite,
    )
    print(f"{out}: {manifest.tokens:,} tokens in {manifest.examples:,} examples")


def neighbors(records: o.Records, token: str, as_json: o.AsJson = False) -> None:
    """Show a token's soft labels."""
    (print_json if as_json else print_soft_labels)(arobert_tf.neighbors(records, token))
