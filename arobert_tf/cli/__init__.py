"""The `arobert` command. Each subcommand parses, calls one public function and prints.

They reach the library through `arobert_tf`, which imports TensorFlow only on use.
"""

import faulthandler
import logging
import os
import sys

from typer import Typer

from arobert_tf.cli.answering import convert, demo, evaluate, export, predict, punctuate, rank
from arobert_tf.cli.failures import in_one_line
from arobert_tf.cli.preparing import adapt, mine, neighbors, prepare
from arobert_tf.cli.printing import PrintableLines
from arobert_tf.cli.training import distill, pretrain, train
from arobert_tf.progress import log

app = Typer(
    help="Understand and punctuate speech-recogniser text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo,
    mine,
    prepare,
    adapt,
    neighbors,
    pretrain,
    train,
    distill,
    evaluate,
    predict,
    rank,
    punctuate,
    export,
    convert,
):
    app.command()(in_one_line(command))


def main() -> None:
    """Run a command. A user's mistake exits 2 with one line."""
    if "TF_CPP_MIN_LOG_LEVEL" not in os.environ:
        _silence_native_logs()
    # Its retries would print a line each before our one.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    log.addHandler(PrintableLines())
    log.setLevel(logging.INFO)
    log.propagate = False
    # Results are UTF-8 whatever the locale, and keep the line endings that they were read with.
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    app(prog_name="arobert")


def _silence_native_logs() -> None:
    """Give Python its own copy of standard error, and send what C++ writes there to nowhere.

    TensorFlow prints some start-up lines whatever its log level. Its errors still arrive as exceptions.
    """
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, encoding="utf-8", errors="backslashreplace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    faulthandler.enable(sys.stderr)
