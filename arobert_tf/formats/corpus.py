"""Stream running text, from plain files or from tables of one word and its mark a line."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from arobert_tf.formats.files import display_name, extension, read_lines
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import read_rows
from arobert_tf.formats.word_tables import find_layout, read_word_table
from arobert_tf.phonetics.words import split_words

DOCUMENT_CHARACTERS = 100_000
_LINES_THAT_SHOW_THE_FORMAT = 50


def read_documents(path: PathLike) -> Iterator[str]:
    """A file's text in stretches of about 100,000 characters, whatever its lines are like.

    JSON Lines, CSV and other TSV give their `text` column.
    """
    return documents(_read_text(path))


def documents(lines: Iterable[str]) -> Iterator[str]:
    """Lines, with their endings, joined and cut into such stretches."""
    stretch: list[str] = []
    size = 0
    for line in lines:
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
    lines = read_lines(path)
    head = list(islice(lines, _LINES_THAT_SHOW_THE_FORMAT))
    if layout := find_layout([line[:1000] for line in head]):
        return read_word_table(chain(head, lines), layout, display_name(path))
    if extension(path) in (".jsonl", ".ndjson", ".csv", ".tsv"):
        return (row.cells[0] + "\n" for row in read_rows(path, ["text"]))
    return chain(head, lines)
