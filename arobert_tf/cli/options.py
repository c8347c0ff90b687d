"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, cast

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

Lexicon = Annotated[str | None, Option(help="A file of pronunciations: a word and its symbols on each line.")]
Accent = Annotated[str | None, Option(help="Sounds that the speakers merge, such as southern or n/l,f/h.")]
Encoding = Annotated[str | None, Option(help="Of your text files, such as gb18030.", show_default="UTF-8")]

_COLUMN = "The column's name, or its number from 1 in a file without a header."
Column = Annotated[str, Option(help=_COLUMN, rich_help_panel="Columns")]
_HELP = {
    "batch_size": "Examples in one update, over all devices.",
    "learning_rate": "The peak rate. The default suits the encoder's width.",
    "warmup": "The share of the steps over which the rate rises.",
    "accumulation": "Run each update in this many parts, to save memory.",
    "precision": "auto, float32, mixed_bfloat16 or mixed_float16.",
    "seed": "Fixes the start, the order, the masks and dropout.",
    "checkpoint_seconds": "Time between checkpoints. Repeat a command to resume it.",
    "xla": "Compile the dense layers.",
    "neighbors": "The paper's k.",
    "own_weight": "The paper's M.",
    "syllable_cap": "AMMLM neighbours a syllable.",
    "as_printed": "AMMLM exactly as the paper prints it.",
}


def grouped(keyword: str, group: Any, panel: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command an option for each field of the dataclass `group`, in place of its `keyword`.

    The command gets `None` there if none of them is given.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**arguments: Any) -> None:
            values = {each.name: arguments.pop(each.name) for each in fields(group)}
            given = {name: value for name, value in values.items() if value is not None}
            command(**arguments, **{keyword: group(**given) if given else None})

        parameters = [each for each in signature(command).parameters.values() if each.name != keyword]
        for each in fields(group):
            flag, shown = f"--{each.name.replace('_', '-')}", each.default and str(each.default)
            option = Option(flag, help=_HELP[each.name], rich_help_panel=panel, show_default=shown or False)
            kind: Any = each.type
            annotation = Annotated[kind | None, option]
            parameters.append(
                Parameter(each.name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            )
        cast(Any, run).__signature__ = Signature(parameters)
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate
