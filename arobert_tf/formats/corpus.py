"""Stream running text, from plain files or from tables of one word and its mark a line."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import regex

from arobert_tf.errors import InputError
from arobert_tf.formats.files import PathLike, display_name, extension, read_lines
from arobert_tf.formats.tables import read_rows
from arobert_tf.phonetics.words import split_words

DOCUMENT_CHARACTERS = 100_000
_MARK_NAMES = {"o": "", "0": "", "": "", "comma": ",", "period": ".", "question": "?", "exclamation": "!"}
_SENTENCE_MARKS = ".,;:!?"


def read_documents(path: PathLike) -> Iterator[str]:
    """A file's text in stretches of about 100,000 characters, whatever its lines are like.

    JSON Lines and CSV give their `text` column.
    """
    stretch: list[str] = []
    size = 0
    for line in _read_text(path):
        for part in _cut(line):
            stretch.append(part)
            size += len(part)
            if size >= DOCUMENT_CHARACTERS:
                yield "".join(stretch)
                stretch, size = [], 0
    if stretch:
        yield "".join(stretch) + "\n"  # So that its last word does not run into another file's first.


def read_words(files: Iterable[PathLike]) -> Iterator[str]:
    """The lower-case words of all the files, to learn a vocabulary from."""
    return (word for file in files for text in read_documents(file) for word in split_words(text.lower()))


def _cut(line: str) -> Iterator[str]:
    start = 0
    while start < len(line):
        end = start + DOCUMENT_CHARACTERS
        if end < len(line):
            end = max(line.rfind(" ", start, end) + 1, 0) or end
        yield line[start:end]
        start = end


def _read_text(path: PathLike) -> Iterator[str]:
    if extension(path) in (".jsonl", ".ndjson", ".csv"):
        return (row.cells[0] + "\n" for row in read_rows(path, ["text"]))
    lines = read_lines(path)
    head = list(islice(lines, 20))
    marks = [_mark(line.split("\t")[-1]) for line in head if line.count("\t") == 1]
    is_word_table = sum(mark is not None for mark in marks) * 2 > sum(bool(line.strip()) for line in head)
    return _word_table_text(chain(head, lines), display_name(path)) if is_word_table else chain(head, lines)


def _mark(cell: str) -> str | None:
    cell = cell.strip()
    return cell if regex.fullmatch(r"\p{P}", cell) else _MARK_NAMES.get(cell.lower())


def _word_table_text(lines: Iterable[str], source: str) -> Iterator[str]:
    started = False
    for number, line in enumerate(lines, 1):
        word, _, label = line.rstrip().partition("\t")
        mark = _mark(label)
        if mark is None and started:
            names = ", ".join(name.upper() for name in _MARK_NAMES if name.isalpha())
            raise InputError(f"{label!r} is not a mark or one of {names}", source, number)
        if mark is not None and line.strip():  # A first line with another label is a header.
            started = True
            # The label alone says what follows: the dot of `mr.` is no full stop here.
            yield f" {word.strip().strip(_SENTENCE_MARKS)}{mark}"
