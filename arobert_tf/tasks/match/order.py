"""Which label means a match."""

import regex

from arobert_tf.errors import InputError, require

_YES = r"y|yes|t|true|pos|positive|match|matched|same|similar|relevant|right|correct|是|匹配|相关|相似"


def ordered(labels: list[str], positive: str | None, source: str) -> list[str]:
    """Two labels with the one that means a match last, or more in the order given."""
    if len(labels) != 2:
        require(positive is None, f"has {len(labels)} labels, and --positive is for two", source)
        return labels
    if positive is not None:
        require(
            positive in labels, f"has the labels {labels}, so --positive {positive} is none of them", source
        )
        return sorted(labels, key=positive.__eq__)
    values = grades(labels) or [float(bool(regex.fullmatch(_YES, label.lower()))) for label in labels]
    if values[0] == values[1]:
        raise InputError(f"has the labels {labels}; say with --positive which one means a match", source)
    return labels if values[0] < values[1] else labels[::-1]


def grades(labels: list[str]) -> list[float] | None:
    """The labels as numbers, if they all are."""
    is_number = all(regex.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?", label) for label in labels)
    return [float(label) for label in labels] if is_number else None
