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

_with_soft_labels = o.grouped("soft_labels", SoftLabelSettings, "Soft labels")


def mine(
    pairs: Annotated[list[str] | None, Argument(help="Tables of hypothesis and reference.")] = None,
    *,
    language: o.Language,
    out: o.Out,
    hypothesis: Annotated[
        str | None, Option(help="Instead of tables: the recogniser's lines of id and text.")
    ] = None,
    reference: Annotated[str | None, Option(help="What was said, under the same ids.")] = None,
    lexicon: o.Lexicon = None,
    accent: o.Accent = None,
    hypothesis_column: o.Column = Columns.hypothesis,
    reference_column: o.Column = Columns.reference,
    encoding: o.Encoding = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Count a recogniser's errors, and save its confusions."""
    confusions = arobert_tf.mine(
        pairs or None,
        language=language,
        out=out,
        hypothesis=hypothesis,
        reference=reference,
        lexicon=lexicon,
        accent=accent,
        columns=Columns(hypothesis=hypothesis_column, reference=reference_column),
        encoding=encoding,
        overwrite=overwrite,
    )
    print_confusions(confusions)


@_with_soft_labels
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
    lexicon: o.Lexicon = None,
    accent: o.Accent = None,
    spoken: Annotated[bool, Option("--spoken", help="Turn case and marks into capu labels.")] = False,
    marks: o.Marks = None,
    length: Annotated[int, Option(min=8, max=512, help="Tokens in an example.")] = 128,
    soft_labels: SoftLabelSettings | None = None,
    beam: Annotated[
        str | None, Option(help="Pack with Apache Beam, under these options: --beam=--runner=DirectRunner")
    ] = None,
    encoding: o.Encoding = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Pack text into TFRecords for `pretrain`."""
    files = find_files(text or STANDARD_INPUT)
    manifest = arobert_tf.prepare(
        files,
        language=language,
        out=out,
        encoder=encoder,
        vocabulary_size=vocabulary_size,
        confusions=confusions,
        lexicon=lexicon,
        accent=accent,
        spoken=spoken,
        marks=marks,
        length=length,
        soft_labels=soft_labels,
        beam=None if beam is None else shlex.split(beam),
        encoding=encoding,
        overwrite=overwrite,
    )
    print(f"{out}: {manifest.tokens:,} tokens in {manifest.examples:,} examples")


@_with_soft_labels
def adapt(
    records: o.Records,
    *,
    out: o.Out,
    confusions: o.Confusions = None,
    lexicon: o.Lexicon = None,
    accent: o.Accent = None,
    soft_labels: SoftLabelSettings | None = None,
    encoding: o.Encoding = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Move records to another recogniser. The token shards are not written again."""
    sounds = {"confusions": confusions, "lexicon": lexicon, "accent": accent, "soft_labels": soft_labels}
    arobert_tf.adapt(records, out=out, encoding=encoding, overwrite=overwrite, **sounds)
    print(out)


def neighbors(records: o.Records, token: str, as_json: o.AsJson = False) -> None:
    """Show a token's soft labels."""
    (print_json if as_json else print_soft_labels)(arobert_tf.neighbors(records, token))
