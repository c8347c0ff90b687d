"""Options that several commands share."""

from typing import Annotated

from typer import Argument, Option

Model = Annotated[str, Argument(help="A model folder, or a bundled preset.", metavar="MODEL")]
Records = Annotated[str, Argument(help="A folder that `prepare` wrote.", metavar="RECORDS")]
Out = Annotated[str, Option(help="Where to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what this command wrote at --out before.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Language = Annotated[str, Option(help="A language code, such as zh or en.")]
Encoder = Annotated[
    str | None,
    Option(help="A model folder, a bundled preset, a Hugging Face or keras-hub model, or a TF1 checkpoint."),
]
Confusions = Annotated[str | None, Option(help="A file that `mine` wrote.")]
Noise = Annotated[float, Option(help="Mishear this share of the words, such as 0.1.")]
Marks = Annotated[str | None, Option(help="The marks to learn.", show_default=".,!? or 。，、！？ for zh")]
Ontology = Annotated[str | None, Option(help="slots: a file of the values that each slot can take.")]
Valid = Annotated[str | None, Option(help="Labelled data, to choose the best epoch and calibrate scores.")]
Epochs = Annotated[int | None, Option(min=1, show_default="by task")]
Compact = Annotated[bool, Option("--compact", help="Round the weights to a sixth of the size.")]
Names = Annotated[str | None, Option(help="A file of names, one a line, to be spelt exactly so.")]

_COLUMN = "The column's name, or its number from 1 in a file without a header."
Column = Annotated[str, Option(help=_COLUMN, rich_help_panel="Columns")]


def _training(help: str) -> object:
    return Option(help=help, rich_help_panel="Training")


BatchSize = Annotated[int | None, _training("Examples in one update, over all devices.")]
LearningRate = Annotated[float | None, _training("The peak rate. The default suits the encoder's width.")]
Warmup = Annotated[float, _training("The share of the steps over which the rate rises.")]
Accumulation = Annotated[int, _training("Run each update in this many parts, to save memory.")]
Precision = Annotated[str, _training("auto, float32, mixed_bfloat16 or mixed_float16.")]
Xla = Annotated[bool, Option("--xla", help="Compile the dense layers.", rich_help_panel="Training")]
Seed = Annotated[int, _training("Fixes the start, the order, the masks and dropout.")]
CheckpointSeconds = Annotated[float, _training("Time between checkpoints. Repeat a command to resume it.")]
