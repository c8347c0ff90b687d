"""The commands that train."""

from typing import Annotated, Literal

from typer import Argument, Option

import arobert_tf
from arobert_tf.cli import options as o
from arobert_tf.errors import require_choice
from arobert_tf.formats.files import STANDARD_INPUT, find_files
from arobert_tf.formats.tables import Columns
from arobert_tf.tasks import TASKS
from arobert_tf.training.settings import TrainingSettings

_with_settings = o.grouped("settings", TrainingSettings, "Training")


@_with_settings
def pretrain(
    records: Annotated[
        str, Argument(help="A folder from `prepare`, or BERT's TFRecords.", metavar="RECORDS")
    ],
    *,
    out: o.Out,
    size: Annotated[
        Literal["tiny", "base"] | None, Option(help="Of a new encoder.", show_default="tiny")
    ] = None,
    encoder: o.Encoder = None,
    vocabulary: Annotated[
        str | None, Option(help="For BERT's own records: a vocab.txt or an encoder.")
    ] = None,
    objectives: Annotated[
        str | None,
        Option(help="Of mlm,pmlm,ammlm,capu; weigh one as in capu=2.", show_default="all possible"),
    ] = None,
    steps: Annotated[int, Option(min=1)] = 2000,
    compact: o.Compact = False,
    settings: TrainingSettings | None = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Pre-train a new encoder, or continue one."""
    start = {"size": size, "encoder": encoder, "vocabulary": vocabulary, "objectives": objectives}
    print(
        arobert_tf.pretrain(
            records, out=out, steps=steps, settings=settings, compact=compact, overwrite=overwrite, **start
        )
    )


@_with_settings
def train(
    task: Annotated[str, Argument(help=" or ".join(TASKS), metavar="TASK")],
    data: Annotated[list[str] | None, Argument(help="Labelled data.", metavar="TRAIN...")] = None,
    *,
    out: o.Out,
    valid: o.Valid = None,
    encoder: o.Encoder = None,
    language: Annotated[str | None, Option(help="A language code.", show_default="the encoder's")] = None,
    epochs: o.Epochs = None,
    noise: Annotated[
        float | None,
        Option(help="Mishear this share of the words.", show_default="by task and recogniser"),
    ] = None,
    confusions: o.Confusions = None,
    lexicon: o.Lexicon = None,
    accent: o.Accent = None,
    marks: o.Marks = None,
    spoken: Annotated[bool, Option("--spoken", help="tag: strip case and marks from the data.")] = False,
    crf: Annotated[bool, Option("--crf", help="tag: also learn which tag follows which.")] = False,
    ontology: o.Ontology = None,
    two_tower: Annotated[bool, Option("--two-tower", help="match: encode each text on its own.")] = False,
    plain: Annotated[
        bool, Option("--plain", help="match: the paper's model, without match features.")
    ] = False,
    positive: Annotated[str | None, Option(help="match: the label that means a match.")] = None,
    practice: Annotated[str | None, Option(help="match: plain text to make more pairs from.")] = None,
    compact: o.Compact = False,
    encoding: o.Encoding = None,
    text_column: o.Column = Columns.text,
    pair_column: o.Column = Columns.text_pair,
    label_column: o.Column = Columns.label,
    settings: TrainingSettings | None = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Train a model for a task."""
    require_choice("task", task, TASKS)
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
        lexicon=lexicon,
        accent=accent,
        marks=marks,
        spoken=spoken,
        crf=crf,
        ontology=ontology,
        two_tower=two_tower,
        plain=plain,
        positive=positive,
        practice=practice,
        columns=Columns(text_column, label_column, text_pair=pair_column),
        settings=settings,
        compact=compact,
        encoding=encoding,
        overwrite=overwrite,
    )
    print(out)


@_with_settings
def distill(
    teacher: Annotated[str, Argument(help="A task model.", metavar="TEACHER")],
    text: Annotated[list[str] | None, Argument(help="Anything that `predict` reads.")] = None,
    *,
    out: o.Out,
    encoder: o.Encoder = None,
    valid: o.Valid = None,
    epochs: o.Epochs = None,
    noise: o.Noise = 0.0,
    compact: o.Compact = False,
    encoding: o.Encoding = None,
    text_column: o.Column = Columns.text,
    pair_column: o.Column = Columns.text_pair,
    label_column: o.Column = Columns.label,
    settings: TrainingSettings | None = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Train a small --encoder to answer as a teacher does. The text needs no labels."""
    files, valid_files = find_files(text or STANDARD_INPUT), None if valid is None else find_files(valid)
    arobert_tf.distill(
        teacher,
        files,
        out=out,
        encoder=encoder,
        valid=valid_files,
        epochs=epochs,
        noise=noise,
        columns=Columns(text_column, label_column, text_pair=pair_column),
        settings=settings,
        compact=compact,
        encoding=encoding,
        overwrite=overwrite,
    )
    print(out)
