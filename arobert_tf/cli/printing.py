"""Results as people read them."""

import json
from typing import Any

from arobert_tf.phonetics.confusions import Confusions


def print_json(value: Any) -> None:
    """One line of JSON."""
    print(json.dumps(value, ensure_ascii=False))


def print_confusions(confusions: Confusions) -> None:
    """The error rate and the commonest confusions of each table."""
    size = f"{confusions.pairs:,} pairs, {confusions.reference_words:,} words"
    print(f"{size}, error rate {confusions.error_rate:.2%}")
    print("Commonest confusions (said→heard, count):")
    for table in list(confusions.tables):
        pairs = (
            f"{said or '∅'}→{heard or '∅'} {times}" for said, heard, times in confusions.commonest(table)
        )
        print(f"  {table:8}{', '.join(pairs)}")


def print_soft_labels(labels: dict[str, list[tuple[str, float]]]) -> None:
    """Each table's tokens and weights."""
    for name, weights in labels.items():
        print(f"{name:6}", "  ".join(f"{token} {weight:.3f}" for token, weight in weights))


def print_metrics(metrics: dict[str, Any], indent: str = "") -> None:
    """One metric a line, with shares as percentages."""
    for name, value in metrics.items():
        if isinstance(value, dict):
            print(f"{indent}{name}")
            print_metrics(value, indent + "  ")
        elif value is not None:
            print(f"{indent + name:14}", f"{100 * value:.2f}" if isinstance(value, float) else f"{value:,}")
