"""Restore pieces of a transcript together, so that context crosses cues and timed words."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

# Takes transcripts and returns them with case and marks. It never adds or removes a space.
Restore = Callable[[list[str]], list[str]]


class Span(NamedTuple):
    """Where some words are in a file. Neighbouring spans with equal `turn` are one transcript."""

    start: int
    end: int
    turn: Hashable


def numbered_lines(content: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each line without its ending, as a match that knows its place, and its number."""
    return enumerate(re.finditer(r"(?<![^\r\n])(?!(?<=\r)\n)[^\r\n]*", content), 1)


def restore_segments(segments: Sequence[tuple[str, Hashable]], restore: Restore) -> list[str]:
    """Restore (text, turn) pairs, joining neighbours of the same turn."""
    transcripts = [" ".join(text for text, _ in turn) for _, turn in groupby(segments, lambda pair: pair[1])]
    parts = (part for transcript in restore(transcripts) for part in transcript.split(" "))
    return [" ".join(islice(parts, text.count(" ") + 1)) for text, _ in segments]


def restore_spans(content: str, spans: Sequence[Span], restore: Restore) -> list[str]:
    """The restored text of each span."""
    return restore_segments([(content[span.start : span.end], span.turn) for span in spans], restore)


def splice(content: str, replacements: Iterable[tuple[Span, str]]) -> str:
    """The content with each span replaced."""
    parts, position = [], 0
    for span, text in sorted(replacements, key=lambda replacement: replacement[0].start):
        parts += [content[position : span.start], text]
        position = span.end
    return "".join(parts) + content[position:]
