"""Read tagged sentences from CoNLL and CoNLL-U files."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby
from typing import NamedTuple

from arobert_tf.errors import InputError, require
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.spans import OUTSIDE, SPAN_TAG
from arobert_tf.formats.tables import Columns, Row, Table, split_cells, warn_of_title

_CONLLU_COLUMNS = {Columns.text: 1, Columns.label: 3, "pos": 3, "upos": 3, "xpos": 4}
_CONLLU_WIDTH = 10
_EXTENSIONS = (".conll", ".conllu", ".iob", ".iob2", ".bio")
_TAGGED_LINE = re.compile(r"(?:\S+[ \t]+){1,4}(?:O|[BIES]-\S+)\s*|[\d.-]+(?:\t[^\t]+){9}")
_COMMENT = re.compile(r"# ?(?:\w[\w:. -]*=|new(?:doc|par)\b)")
# In CoNLL-U, contractions (1-2) and elided words (1.1) have no tag of their own.
_NO_WORD = re.compile(r"\d+[-.]\d+")
_HEADINGS = {Columns.text: "words?|tokens?|text|form", Columns.label: r"\w*tags?|labels?|ner|u?pos"}


class Sentence(NamedTuple):
    """A sentence's tokens, with the tag and the line of each."""

    tokens: list[str]
    tags: list[str]
    lines: list[int]


def read_sentences(path: PathLike, columns: Columns) -> list[Sentence]:
    """One token a line, with an empty line between sentences.

    `columns.label` is a number from 1, a name in the header, or one such as `pos`.
    """
    grid = _Grid(Table(path))
    cause = "needs a word and a tag on each line, with a tab or a space between them"
    require(grid.width > 1, cause, grid.source)
    token_at, tag_at = grid.position(columns.text), grid.position(columns.label)
    require(token_at != tag_at, f"has no {columns.label} column", grid.source)
    for line, cells in chain.from_iterable(grid.sentences):
        if cells[tag_at] in ("", "_"):
            raise InputError(f"{cells[token_at]!r} has no tag in column {tag_at + 1}", grid.source, line)
    lines = [[row.line for row in rows] for rows in grid.sentences]
    return [*map(Sentence, grid.column(token_at), grid.column(tag_at), lines)]


def read_texts(path: PathLike, columns: Columns) -> list[str]:
    """The sentences of a CoNLL file without their tags, or the texts of a table or of plain lines."""
    table = Table(path)
    filled = [line for line in table.head if line.strip() and not line.startswith("#")]
    if table.kind not in _EXTENSIONS and not (len(filled) > 1 and all(map(_TAGGED_LINE.fullmatch, filled))):
        return [row.cells[0] for row in table.rows([columns.text], plain_text=True)]
    grid = _Grid(table)
    return [" ".join(tokens) for tokens in grid.column(grid.position(columns.text))]


class _Grid:
    """The rows of each sentence, all of one width, and the names of the columns."""

    def __init__(self, table: Table) -> None:
        self.source = table.source
        header, rows = _take_header(list(_rows(list(table.lines), table.source)), table.source)
        self.sentences = [
            list(group) for filled, group in groupby(rows, lambda row: bool(row.cells)) if filled
        ]
        require(self.sentences, "has no sentences", self.source)
        self.width = width = Counter(len(row.cells) for row in rows if row.cells).most_common(1)[0][0]
        for line, cells in chain.from_iterable(self.sentences):
            if len(cells) != width:
                raise InputError(f"has {len(cells)} columns where most lines have {width}", self.source, line)
        is_counted = width > 2 and all(rows[0].cells[0][:1].isdecimal() for rows in self.sentences)
        if is_counted and width == _CONLLU_WIDTH:
            self.sentences = [
                [row for row in rows if not _NO_WORD.fullmatch(row.cells[0])] for rows in self.sentences
            ]
            self._names = _CONLLU_COLUMNS
            return
        marking = (at for at in reversed(range(width)) if self._marks_spans(at))
        last = next(marking, width - 1)
        # CoNLL-2003's are counted from the right, since some files have a lemma and some do not.
        self._names = {Columns.text: int(width > 1 and (is_counted or last == 0)), Columns.label: last}
        self._names |= {"ner": last, "chunk": max(last - 1, 0), "pos": max(last - 2, 0)}
        if len(header) == width:
            self._names |= {name.lower(): at for at, name in enumerate(header)} | _headed(header)

    def _marks_spans(self, at: int) -> bool:
        cells = [cell for cells in self.column(at) for cell in cells]
        return 2 * sum(cell == OUTSIDE or bool(SPAN_TAG.fullmatch(cell)) for cell in cells) > len(cells)

    def column(self, at: int) -> list[list[str]]:
        return [[row.cells[at] for row in rows] for rows in self.sentences]

    def position(self, name: str) -> int:
        if name.isdecimal():
            require(
                1 <= int(name) <= self.width,
                f"has {self.width} columns, so none is number {name}",
                self.source,
            )
            return int(name) - 1
        known = ", ".join(["a number from 1", *self._names])
        require(name.lower() in self._names, f"has no column {name!r}; use {known}", self.source)
        return self._names[name.lower()]


def _rows(lines: list[str], source: str) -> Iterator[Row]:
    """Each line's cells, with none for a line between sentences."""
    filled = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    separator = next(
        (mark for mark in "\t ;," if 2 * sum(mark in line for line in filled) > len(filled)), " "
    )
    for number, line in enumerate(lines, 1):
        line = line.strip(" \r\n").rstrip("\t")
        # A token may be `#` or a hashtag, so among spaces a comment has to look like CoNLL-U's.
        if _COMMENT.match(line) or (line.startswith("#") and separator not in line):
            continue
        if separator == " " or (separator not in line and _TAGGED_LINE.fullmatch(line)):
            cells = re.findall("[^ \t]+", line)
        else:
            cells = next(split_cells([re.sub("\t+", "\t", line)], separator, source, strict=False))[1]
        is_break = not "".join(cells).strip() or "-DOCSTART-" in cells[:2]
        yield Row(number, () if is_break else tuple(cell.strip(" ") for cell in cells))


def _headed(cells: tuple[str, ...]) -> dict[str, int]:
    """The last column that is headed as the tokens, and the last that is headed as the tags."""
    return {
        name: at
        for name, pattern in _HEADINGS.items()
        for at, cell in enumerate(cells)
        if re.fullmatch(pattern, cell.replace(" ", "_"), re.IGNORECASE)
    }


def _take_header(rows: list[Row], source: str) -> tuple[tuple[str, ...], list[Row]]:
    filled = [row for row in rows[:30] if row.cells]
    header = next((row for row in filled[:3] if len(_headed(row.cells)) == len(_HEADINGS)), None)
    if header is None:
        return (), rows
    if header is not filled[0]:
        warn_of_title(source, header.line)
    return header.cells, [row for row in rows if row.line > header.line and row.cells != header.cells]
