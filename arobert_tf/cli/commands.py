"""The subcommands. They reach the library through `arobert_tf`, which imports TensorFlow only on use."""

import sys
from typing import Annotated, Literal

from typer import Argument, Option, Typer

import arobert_tf
from arobert_tf.cli import options as o
from arobert_tf.cli.printing import print_confusions, print_json, print_metrics, print_soft_labels
from arobert_tf.errors import require, require_choice
from arobert_tf.formats.capu import LOOKAHEAD
from arobert_tf.formats.files import STANDARD_INPUT, find_files, read_entries, read_live
from arobert_tf.formats.tables import Columns
from arobert_tf.phonetics.neighbors import SoftLabelSettings
from arobert_tf.tasks import TASKS
from arobert_tf.training.settings import TrainingSettings

app = Typer(
    help="Understand and punctuate speech-recogniser text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def demo(out: Annotated[str | None, Option(help="Keep the files in this folder.")] = None) -> None:
    """Run the whole path on a small sample, offline, and show answers to misheard sentences."""
    answers = arobert_tf.demo(out)
    print("The exported model, on misheard sentences that it has never seen:")
    for row in answers:
        verdict = "right" if row["label"] == row["expected"] else f"wrong, it is {row['expected']}"
        print(f'  {row["heard"]} (said {row["said"]}, "{row["english"]}")')
        print(f"      {row['label']} {row['score']:.2f}: {verdict}")


@app.command()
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


@app.command()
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
        overwrite=overwrite,
    )
    print(f"{out}: {manifest.tokens:,} tokens in {manifest.examples:,} examples")


@app.command()
def neighbors(records: o.Records, token: str, as_json: o.AsJson = False) -> None:
    """Show a token's soft labels."""
    (print_json if as_json else print_soft_labels)(arobert_tf.neighbors(records, token))


@app.command()
def pretrain(
    records: o.Records,
    *,
    out: o.Out,
    size: Annotated[
        Literal["tiny", "base"] | None, Option(help="Of a new encoder.", show_default="tiny")
    ] = None,
    encoder: o.Encoder = None,
    objectives: Annotated[
        str | None,
        Option(help="Of mlm,pmlm,ammlm,capu; weigh one as in capu=2.", show_default="all possible"),
    ] = None,
    steps: Annotated[int, Option(min=1)] = 2000,
    batch_size: o.BatchSize = None,
    learning_rate: o.LearningRate = None,
    warmup: o.Warmup = TrainingSettings.warmup,
    accumulation: o.Accumulation = TrainingSettings.accumulation,
    precision: o.Precision = TrainingSettings.precision,
    seed: o.Seed = TrainingSettings.seed,
    checkpoint_seconds: o.CheckpointSeconds = TrainingSettings.checkpoint_seconds,
    overwrite: o.Overwrite = False,
) -> None:
    """Pre-train a new encoder, or continue one."""
    settings = TrainingSettings(
        batch_size, learning_rate, warmup, accumulation, precision, seed, checkpoint_seconds
    )
    start = {"size": size, "encoder": encoder, "objectives": objectives}
    print(arobert_tf.pretrain(records, out=out, steps=steps, settings=settings, overwrite=overwrite, **start))


@app.command()
def train(
    task: Annotated[str, Argument(help=" or ".join(TASKS), metavar="TASK")],
    data: Annotated[list[str] | None, Argument(help="Labelled data.", metavar="TRAIN...")] = None,
    *,
    out: o.Out,
    valid: Annotated[str | None, Option(help="Labelled data on which the best epoch is chosen.")] = None,
    encoder: o.Encoder = None,
    language: Annotated[str | None, Option(help="A language code.", show_default="the encoder's")] = None,
    epochs: Annotated[int | None, Option(min=1, show_default="by task")] = None,
    noise: o.Noise = 0.0,
    confusions: o.Confusions = None,
    marks: o.Marks = None,
    compact: Annotated[bool, Option("--compact", help="Round the weights to a sixth of the size.")] = False,
    text_column: o.Column = Columns.text,
    label_column: o.Column = Columns.label,
    batch_size: o.BatchSize = None,
    learning_rate: o.LearningRate = None,
    warmup: o.Warmup = TrainingSettings.warmup,
    accumulation: o.Accumulation = TrainingSettings.accumulation,
    precision: o.Precision = TrainingSettings.precision,
    seed: o.Seed = TrainingSettings.seed,
    checkpoint_seconds: o.CheckpointSeconds = TrainingSettings.checkpoint_seconds,
    overwrite: o.Overwrite = False,
) -> None:
    """Train a model for a task."""
    require_choice("task", task, TASKS)
    settings = TrainingSettings(
        batch_size, learning_rate, warmup, accumulation, precision, seed, checkpoint_seconds
    )
    files, valid_files = find_files(data or STANDARD_INPUT), None if valid is None else find_files(valid)
    arobert_tf.train(
        task,
        files,
        out=out,
        valid=valid_files,
        encoder=encoder,
        language=language,
        epochs=epochs,
        noise=noise,
        confusions=confusions,
        marks=marks,
        columns=Columns(text_column, label_column),
        settings=settings,
        compact=compact,
        overwrite=overwrite,
    )
    print(out)


@app.command()
def evaluate(
    model: o.Model,
    data: Annotated[str, Argument(help="Labelled data.")] = STANDARD_INPUT,
    as_json: o.AsJson = False,
    noise: o.Noise = 0.0,
    confusions: o.Confusions = None,
    text_column: o.Column = Columns.text,
    label_column: o.Column = Columns.label,
) -> None:
    """Score a model."""
    columns = Columns(text_column, label_column)
    metrics = arobert_tf.evaluate(model, data, columns=columns, noise=noise, confusions=confusions)
    (print_json if as_json else print_metrics)(metrics)


@app.command()
def predict(
    model: o.Model,
    data: Annotated[str, Argument(help="A table, or plain text with one row a line.")] = STANDARD_INPUT,
    text_column: o.Column = Columns.text,
) -> None:
    """Print one JSON answer for each row."""
    for answer in arobert_tf.predict(model, data, columns=Columns(text_column)):
        print_json(answer)


@app.command()
def punctuate(
    file: Annotated[
        str, Argument(help="Plain text, Kaldi text, SRT, WebVTT, CTM, TSV or JSON.")
    ] = STANDARD_INPUT,
    model: Annotated[
        str | None, Option(help="A model folder.", show_default="the bundled English one")
    ] = None,
    names: o.Names = None,
    format: Annotated[
        str | None, Option(help="text, kaldi, srt, vtt, ctm, tsv or json.", show_default="detected")
    ] = None,
    stream: Annotated[bool, Option("--stream", help="Print plain text while it is still arriving.")] = False,
    lookahead: Annotated[int, Option(min=1, max=1000, help="Words that --stream holds back.")] = LOOKAHEAD,
) -> None:
    """Restore case and punctuation, and print the same format."""
    listed = None if names is None else read_entries(names)
    if not stream:
        sys.stdout.write(arobert_tf.punctuate(file, model=model, names=listed, format=format))
        return
    require(format in (None, "text"), "--stream reads plain text only")
    for text in arobert_tf.punctuate_stream(read_live(file), model=model, names=listed, lookahead=lookahead):
        print(text, end="", flush=True)


@app.command()
def export(model: o.Model, *, out: o.Out, names: o.Names = None) -> None:
    """Write a SavedModel as the next version under --out."""
    print(arobert_tf.export(model, out=out, names=None if names is None else read_entries(names)))
