"""Read tagged sentences from CoNLL and CoNLL-U files."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby
from typing import NamedTuple

from arobert_tf.errors import InputError, require
from arobert_tf.formats.files import PathLike
from arobert_tf.formats.tables import Columns, Row, Table
from arobert_tf.progress import log

# CoNLL-2003's are counted from the right, since some files have a lemma and some do not.
_CONLL_COLUMNS = {Columns.label: -1, "ner": -1, "chunk": -2, "pos": -3}
_CONLLU_COLUMNS = {Columns.label: 3, "pos": 3, "upos": 3, "xpos": 4}
_CONLLU_WIDTH = 10
_EXTENSIONS = (".conll", ".conllu", ".iob", ".iob2", ".bio")
_TAGGED_LINE = re.compile(r"(?:\S+[ \t]+){1,4}(?:O|[BIES]-\S+)\s*|[\d.-]+(?:\t[^\t]+){9}")
_COMMENT = re.compile(r"# ?(?:\w[\w:. -]*=|new(?:doc|par)\b)")
_NO_WORD = re.compile(r"\d+[-.]\d+")
_HEADER = re.compile(r"(?i)(.* )?(words?|tokens?|text|form) (.* )?(\w*tags?|labels?|ner|u?pos)( .*)?")


class Sentence(NamedTuple):
    """A sentence's tokens, with the tag and the line of each."""

    tokens: list[str]
    tags: list[str]
    lines: list[int]


def read_sentences(path: PathLike, columns: Columns) -> list[Sentence]:
    """One token a line, with an empty line between sentences.

    `columns.label` is a number from 1, or a name such as `pos`. A first column that only counts the
    tokens is passed over.
    """
    sentences, token_at, names = _grid(table := Table(path), columns)
    width, source = len(sentences[0][0].cells), table.source
    require(width > 1, "needs a word and a tag on each line, with a tab or a space between them", source)
    tag_at = _position(columns.label, names, width, source)
    require(token_at < tag_at or columns.label.isdecimal(), f"has no {columns.label} column", source)
    for line, cells in chain.from_iterable(sentences):
        if cells[tag_at] in ("", "_"):
            raise InputError(f"{cells[token_at]!r} has no tag in column {tag_at + 1}", source, line)
    return [
        Sentence(
            [row.cells[token_at] for row in rows],
            [row.cells[tag_at] for row in rows],
            [row.line for row in rows],
        )
        for rows in sentences
    ]


def read_texts(path: PathLike, columns: Columns) -> list[str]:
    """The sentences of a CoNLL file without their tags, or the texts of a table or of plain lines."""
    table = Table(path)
    filled = [line for line in table.head if line.strip() and not line.startswith("#")]
    if table.kind not in _EXTENSIONS and not (len(filled) > 1 and all(map(_TAGGED_LINE.fullmatch, filled))):
        return [row.cells[0] for row in table.rows([columns.text], plain_text=True)]
    sentences, token_at, _ = _grid(table, columns)
    return [" ".join(row.cells[token_at] for row in rows) for rows in sentences]


def _grid(table: Table, columns: Columns) -> tuple[list[list[Row]], int, dict[str, int]]:
    """The rows of each sentence, all of one width; the column of the tokens; and the names of the others."""
    rows, source = _without_header(list(_rows(list(table.lines))), table.source), table.source
    sentences = [list(group) for filled, group in groupby(rows, lambda row: bool(row.cells)) if filled]
    require(sentences, "has no sentences", source)
    width = Counter(len(row.cells) for row in rows if row.cells).most_common(1)[0][0]
    counted = width > 2 and all(sentence[0].cells[0][:1].isdecimal() for sentence in sentences)
    if is_conllu := counted and width == _CONLLU_WIDTH:
        # Contractions (1-2) and elided words (1.1) have no tag of their own.
        sentences = [[row for row in rows if not _NO_WORD.fullmatch(row.cells[0])] for rows in sentences]
    for line, cells in chain.from_iterable(sentences):
        if len(cells) != width:
            raise InputError(f"has {len(cells)} columns where most lines have {width}", source, line)
    token_at = _position(columns.text, {Columns.text: int(counted)}, width, source)
    return sentences, token_at, _CONLLU_COLUMNS if is_conllu else _CONLL_COLUMNS


def _rows(lines: list[str]) -> Iterator[Row]:
    """Each line's cells, with none for a line between sentences."""
    has_tabs = 4 * sum("\t" in line.strip() for line in lines) > len(lines)
    for number, line in enumerate(lines, 1):
        line = line.rstrip(" \t\r\n")
        # A token may be `#` or a hashtag, so among spaces a comment has to look like CoNLL-U's.
        if _COMMENT.match(line) or (has_tabs and line.startswith("#") and "\t" not in line):
            continue
        parts = re.split("\t+", line) if has_tabs and "\t" in line else re.findall("[^ \t]+", line)
        cells = tuple(part.strip(" ") for part in parts)
        yield Row(number, () if not line.strip() or "-DOCSTART-" in cells[:2] else cells)


def _without_header(rows: list[Row], source: str) -> list[Row]:
    filled = [row for row in rows[:30] if row.cells]
    header = next((row for row in filled[:3] if _HEADER.fullmatch(" ".join(row.cells))), None)
    if header is None:
        return rows
    if header is not filled[0]:
        log.warning("%s: the header is on line %d; what is above it is not read.", source, header.line)
    return [row for row in rows if row.line > header.line and row.cells != header.cells]


def _position(column: str, names: dict[str, int], width: int, source: str) -> int:
    if column.isdecimal():
        require(1 <= int(column) <= width, f"has {width} columns, so none is number {column}", source)
        return int(column) - 1
    known = ", ".join(["a number from 1", *names])
    require(column.lower() in names, f"has no column {column!r}; use {known}", source)
    return max(names[column.lower()] + width, 0) if names[column.lower()] < 0 else names[column.lower()]
