"""Results as people read them."""

import json
import logging
import re
import sys
from typing import Any

from arobert_tf.phonetics.confusions import Confusions

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that none of a file's can steer the terminal."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class PrintableLines(logging.StreamHandler):
    """Log lines on standard error, each made `printable`."""

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def print_transcript(text: str) -> None:
    """The text exactly; but on a terminal, with only its tabs and line ends as control characters."""
    shown = re.sub(r"[^\t\r\n]+", lambda part: printable(part[0]), text) if sys.stdout.isatty() else text
    print(shown, end="", flush=True)


def print_json(value: Any) -> None:
    """One line of JSON."""
    print(printable(json.dumps(value, ensure_ascii=False)))


def print_confusions(confusions: Confusions) -> None:
    """The error rate and the commonest confusions of each table."""
    size = f"{confusions.pairs:,} pairs, {confusions.reference_words:,} words"
    print(f"{size}, error rate {confusions.error_rate:.2%}")
    print("Commonest confusions (said→heard, count):")
    for table in list(confusions.tables):
        pairs = (
            f"{said or '∅'}→{heard or '∅'} {times}" for said, heard, times in confusions.commonest(table)
        )
        print(printable(f"  {table:8}{', '.join(pairs)}"))


def print_soft_labels(labels: dict[str, list[tuple[str, float]]]) -> None:
    """Each table's tokens and weights."""
    for name, weights in labels.items():
        print(f"{name:6}", "  ".join(f"{token} {weight:.3f}" for token, weight in weights))


def print_metrics(metrics: dict[str, Any], indent: str = "") -> None:
    """One metric a line, with shares as percentages."""
    for name, value in metrics.items():
        if isinstance(value, dict):
            print(indent + printable(name))
            print_metrics(value, indent + "  ")
        elif value is not None and not isinstance(value, list):
            shown = f"{100 * value:.2f}" if isinstance(value, float) else f"{value:,}"
            if interval := metrics.get(f"{name}_interval"):
                shown += f"  (95%: {100 * interval[0]:.1f} to {100 * interval[1]:.1f})"
            print(f"{indent + name:18}", shown)
