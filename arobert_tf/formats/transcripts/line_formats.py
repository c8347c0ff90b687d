"""Formats with one record a line: plain text, Kaldi `text`, CTM and Whisper's TSV."""

import re

from arobert_tf.errors import InputError
from arobert_tf.formats.transcripts.segments import Restore, Span, numbered_lines, restore_spans, splice

_CTM_ROW = re.compile(r"\s*(\S+)\s+(\S+)\s+-?[\d.]+\s+-?[\d.]+\s+(\S+)(?:\s+\S+){0,3}\s*")
_CTM_COMMENT = ";;"
# An id has a digit or an underscore. Alone on a line it must look less like a word than `mp3` does.
_ID_AMONG_OTHERS = re.compile(r"(?![1-9]\d{0,3}$)[\w.:/-]*[\d_][\w.:/-]*", re.ASCII)
_ID_ALONE = re.compile(r"(?!\d{4}-\d\d-\d\d$)(?=.*[^\d.,:])(?=.*(_|\d{3}|^utt))[\w.:/-]+", re.ASCII)


def detect(lines: list[str]) -> str:
    """Which of these formats some non-blank lines are in."""
    rows = [line for line in lines if not line.startswith(_CTM_COMMENT)]
    if not rows:
        return "text"
    if "\t" in rows[0] and "text" in _header(rows[0]):
        return "tsv"
    if all(_CTM_ROW.fullmatch(row) and "." in "".join(row.split()[2:4]) for row in rows[:20]):
        return "ctm"
    ids = [row.split()[0] for row in rows]
    looks_like_id = _ID_AMONG_OTHERS if len(ids) > 1 else _ID_ALONE
    return "kaldi" if len(set(ids)) == len(ids) and all(map(looks_like_id.fullmatch, ids)) else "text"


def rewrite_text(content: str, restore: Restore, source: str) -> str:
    """Each line is one transcript."""
    return _rewrite(
        content, [Span(*line.span(), number) for number, line in numbered_lines(content)], restore
    )


def rewrite_kaldi(content: str, restore: Restore, source: str) -> str:
    """Each line is an utterance id and one transcript."""
    spans = [
        Span(line.end() - len(fields[1]), line.end(), number)
        for number, line in numbered_lines(content)
        if len(fields := line[0].split(maxsplit=1)) == 2
    ]
    return _rewrite(content, spans, restore)


def rewrite_ctm(content: str, restore: Restore, source: str) -> str:
    """Each line is a timed word. A new recording or channel starts a new transcript."""
    spans = []
    for number, line in numbered_lines(content):
        if not line[0].strip() or line[0].startswith(_CTM_COMMENT):
            continue
        if not (row := _CTM_ROW.fullmatch(content, *line.span())):
            raise InputError("is not a CTM row: recording, channel, start, duration, word", source, number)
        spans.append(Span(*row.span(3), row.group(1, 2)))
    return _rewrite(content, spans, restore)


def rewrite_tsv(content: str, restore: Restore, source: str) -> str:
    """A `text` column. Rows with a `start` time are one transcript until their `speaker` changes."""
    (header_number, header_line), *rows = (pair for pair in numbered_lines(content) if pair[1][0].strip())
    header = _header(header_line[0])
    if "text" not in header:
        raise InputError("has no text column; for plain text pass --format text", source, header_number)
    column, spans = header.index("text"), []
    for number, line in rows:
        cells = line[0].split("\t")
        if not column < len(cells) <= len(header):
            raise InputError(f"has {len(cells)} cells where {len(header)} are expected", source, number)
        start = line.start() + sum(len(cell) + 1 for cell in cells[:column])
        is_quoted = len(cells[column]) > 1 and cells[column][0] == cells[column][-1] == '"'
        turn = dict(zip(header, cells, strict=False)).get("speaker") if "start" in header else number
        spans.append(Span(start + is_quoted, start + len(cells[column]) - is_quoted, turn))
    return _rewrite(content, spans, restore)


def _header(line: str) -> list[str]:
    return [cell.strip('" ').lower() for cell in line.split("\t")]


def _rewrite(content: str, spans: list[Span], restore: Restore) -> str:
    return splice(content, zip(spans, restore_spans(content, spans, restore), strict=True))
