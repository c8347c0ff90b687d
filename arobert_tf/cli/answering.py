"""The commands that use a trained model."""

import sys
from typing import Annotated, Literal

from typer import Argument, Option

import arobert_tf
from arobert_tf.cli import options as o
from arobert_tf.cli.printing import print_json, print_metrics, print_transcript, printable
from arobert_tf.errors import require
from arobert_tf.formats.capu import LOOKAHEAD
from arobert_tf.formats.files import STANDARD_INPUT, in_encoding, read_entries, read_live
from arobert_tf.formats.tables import Columns


def demo(out: Annotated[str | None, Option(help="Keep the files in this folder.")] = None) -> None:
    """Run the whole path on a small sample, offline, and show answers to misheard sentences."""
    answers = arobert_tf.demo(out)
    print("The exported model, on misheard sentences that it has never seen:")
    for row in answers:
        verdict = "right" if row["label"] == row["expected"] else f"wrong, it is {row['expected']}"
        print(f'  {row["heard"]} (said {row["said"]}, "{row["english"]}")')
        print(f"      {row['label']} {row['score']:.2f}: {verdict}")


def evaluate(
    model: o.Model,
    data: Annotated[str, Argument(help="Labelled data.")] = STANDARD_INPUT,
    as_json: o.AsJson = False,
    report: Annotated[str | None, Option(help="Also write this HTML page.")] = None,
    reference: Annotated[
        str | None, Option(help="The same rows in the same order, as they were said.")
    ] = None,
    noise: o.Noise = 0.0,
    confusions: o.Confusions = None,
    hypothesis: Annotated[
        str | None, Option(help="tag: a recogniser's output for the data, to score on instead.")
    ] = None,
    ontology: o.Ontology = None,
    text_column: o.Column = Columns.text,
    pair_column: o.Column = Columns.text_pair,
    label_column: o.Column = Columns.label,
    reference_column: o.Column = Columns.reference,
    encoding: o.Encoding = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the page at --report.")] = False,
) -> None:
    """Score a model, and misheard rows apart if it is known what was said."""
    columns = Columns(text_column, label_column, reference=reference_column, text_pair=pair_column)
    metrics = arobert_tf.evaluate(
        model,
        data,
        columns=columns,
        noise=noise,
        confusions=confusions,
        hypothesis=hypothesis,
        ontology=ontology,
        reference=reference,
        report=report,
        encoding=encoding,
        overwrite=overwrite,
    )
    (print_json if as_json else print_metrics)(metrics)


def predict(
    model: o.Model,
    data: Annotated[str, Argument(help="A table, or plain text with one row a line.")] = STANDARD_INPUT,
    ontology: o.Ontology = None,
    text_column: o.Column = Columns.text,
    pair_column: o.Column = Columns.text_pair,
    encoding: o.Encoding = None,
) -> None:
    """Print one JSON answer for each row."""
    columns = Columns(text_column, text_pair=pair_column)
    for answer in arobert_tf.predict(model, data, columns=columns, ontology=ontology, encoding=encoding):
        print_json(answer)


def rank(
    model: o.Model,
    data: Annotated[str, Argument(help="JSON Lines, each with a text and its candidates.")] = STANDARD_INPUT,
    encoding: o.Encoding = None,
) -> None:
    """Print each text's candidates, best first."""
    for answer in arobert_tf.rank(model, data, encoding=encoding):
        print_json(answer)


def punctuate(
    files: Annotated[
        list[str] | None,
        Argument(help="Plain text, Kaldi text, SRT, WebVTT, CTM, TSV or JSON.", metavar="FILE..."),
    ] = None,
    out: Annotated[
        str | None, Option(help="A folder to write to, for several files or a folder of them.")
    ] = None,
    model: Annotated[
        str | None, Option(help="A model folder.", show_default="the bundled English one")
    ] = None,
    names: o.Names = None,
    format: Annotated[
        str | None, Option(help="text, kaldi, srt, vtt, ctm, tsv or json.", show_default="detected")
    ] = None,
    stream: Annotated[bool, Option("--stream", help="Print plain text while it is still arriving.")] = False,
    lookahead: Annotated[int, Option(min=1, max=1000, help="Words that --stream holds back.")] = LOOKAHEAD,
    encoding: o.Encoding = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files under --out.")] = False,
) -> None:
    """Restore case and punctuation, and print the same format."""
    options = {"model": model, "names": None if names is None else read_entries(in_encoding(names, encoding))}
    file, *more = files or [STANDARD_INPUT]
    require(not stream or (format in (None, "text") and not out), "--stream reads and prints plain text only")
    require(out or not more, "several files need a folder as --out")
    if out:
        written = arobert_tf.punctuate_files(
            [file, *more], out=out, format=format, encoding=encoding, overwrite=overwrite, **options
        )
        print(*(printable(str(path)) for path in written), sep="\n")
    elif stream:
        for text in arobert_tf.punctuate_stream(
            read_live(in_encoding(file, encoding)), lookahead=lookahead, **options
        ):
            print_transcript(text)
    else:
        print_transcript(arobert_tf.punctuate(file, format=format, encoding=encoding, **options))


def export(
    model: o.Model,
    *,
    out: o.Out,
    names: o.Names = None,
    ontology: o.Ontology = None,
    candidates: Annotated[
        str | None, Option(help="Two towers: a file of candidates, one a line, to encode now and search.")
    ] = None,
    token_ids: Annotated[bool, Option("--token-ids", help="Take token ids instead of text.")] = False,
    encoding: o.Encoding = None,
) -> None:
    """Write a SavedModel as the next version under --out."""
    listed, stored = (
        None if file is None else read_entries(in_encoding(file, encoding)) for file in (names, candidates)
    )
    version = arobert_tf.export(
        model,
        out=out,
        names=listed,
        ontology=ontology,
        candidates=stored,
        token_ids=token_ids,
        encoding=encoding,
    )
    print(version)
    print(arobert_tf.serving_commands(version), file=sys.stderr)


def convert(
    model: Annotated[str, Argument(help="Anything that --encoder takes.", metavar="MODEL")],
    *,
    to: Annotated[Literal["huggingface", "keras-hub"], Option(help="The library to write for.")],
    out: o.Out,
    overwrite: o.Overwrite = False,
) -> None:
    """Write a model's encoder for another library."""
    print(arobert_tf.convert(model, to=to, out=out, overwrite=overwrite))
