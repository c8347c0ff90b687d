"""Spans, and the tags that mark them."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

OUTSIDE = "O"
SPAN_TAG = re.compile(r"([BIESLUM])-(.+)")


class Span(NamedTuple):
    """The words from `start` up to, but not including, `end`."""

    type: str
    start: int
    end: int


def find_spans(tags: Sequence[str]) -> list[Span]:
    """The spans of IOB1, IOB2, IOBES or BILOU tags, as conlleval reads them."""
    spans: list[Span] = []
    open_type = None
    for place, tag in enumerate(tags):
        prefix, kind = (OUTSIDE, "") if tag == OUTSIDE else (tag[0], tag[2:])
        if prefix in "IMEL" and kind == open_type:
            spans[-1] = spans[-1]._replace(end=place + 1)
        elif prefix != OUTSIDE:
            spans.append(Span(kind, place, place + 1))
        open_type = kind if prefix in "BIM" else None
    return spans


def write_tags(spans: Iterable[Span], length: int) -> list[str]:
    """The IOB2 tags of `length` words."""
    tags = [OUTSIDE] * length
    for kind, start, end in spans:
        tags[start:end] = [f"{'I' if place > start else 'B'}-{kind}" for place in range(start, end)]
    return tags


def stretch(tags: Sequence[str], counts: Sequence[int], has_spans: bool) -> list[str]:
    """The tags once each token has become `counts` tokens, perhaps none. Spans stay apart."""
    if not has_spans:
        return [tag for tag, count in zip(tags, counts, strict=True) for _ in range(count)]
    places = [0, *accumulate(counts)]
    moved = (Span(kind, places[start], places[end]) for kind, start, end in find_spans(tags))
    return write_tags(moved, places[-1])


def tag_set(types: Iterable[str]) -> list[str]:
    """`O`, then `B-` and `I-` for each type: a span begins at an odd id and goes on with the next id."""
    return [OUTSIDE, *(f"{prefix}-{kind}" for kind in types for prefix in "BI")]
