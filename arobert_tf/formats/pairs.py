"""A recogniser's hypotheses with their references: in one table, or in two files with utterance ids."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from arobert_tf.errors import InputError, require
from arobert_tf.formats.files import display_name
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import Columns, Row, Table
from arobert_tf.progress import log

_KALDI_ROW = re.compile(r"(?P<id>[^\s,;]+)[\s,;]*(?P<text>.*)")
_TRN_ROW = re.compile(r"(?P<text>.*)\((?P<id>[^\s()]+)\)")


class Pair(NamedTuple):
    """One utterance, and where its reference stands."""

    hypothesis: str
    reference: str
    source: str
    line: int


def read_pairs(path: PathLike, columns: Columns) -> Iterator[Pair]:
    """The rows of a table."""
    table, names = Table(path), [columns.hypothesis, columns.reference]
    is_table = table.is_json or any(name.isdecimal() or table.has_header([name]) for name in names)
    cause = f"has no {names[0]!r} column; for lines of id and text, pass --hypothesis and --reference"
    require(is_table or not "".join(table.head).strip(), cause, table.source)
    for line, (hypothesis, reference) in table.rows(names):
        yield Pair(hypothesis, reference, table.source, line)


def join_by_id(hypotheses: list[PathLike], references: list[PathLike]) -> Iterator[Pair]:
    """The utterances that both sides have. Those that one side lacks are counted in a warning."""
    heard, said = _by_id(hypotheses), _by_id(references)
    names = [", ".join(map(display_name, files)) for files in (hypotheses, references)]
    cause = f"has no utterance id in common with {names[1]}; each line should start with one"
    require(heard.keys() & said.keys(), cause, names[0])
    for name, own, other, lacking in (
        (names[0], heard, said, "reference"),
        (names[1], said, heard, "hypothesis"),
    ):
        if alone := [key for key in own if key not in other]:
            cause = "%s: %d of %d utterances, such as %r, have no %s, and are left out."
            log.warning(cause, name, len(alone), len(own), alone[0], lacking)
    return (Pair(heard[key][0], *reference) for key, reference in said.items() if key in heard)


def _by_id(files: list[PathLike]) -> dict[str, tuple[str, str, int]]:
    found: dict[str, tuple[str, str, int]] = {}
    for table in map(Table, files):
        for line, (key, text) in _rows(table):
            if key in found:
                cause = f"the utterance id {key[:60]!r} is also on line {found[key][2]} of {found[key][1]}"
                raise InputError(cause, table.source, line)
            found[key] = text, table.source, line
    return found


def _rows(table: Table) -> Iterator[Row]:
    if table.is_json or table.has_header(("id", "text")):
        yield from table.rows(("id", "text"))
        return
    # A Kaldi line may end in a tag such as (noise), but not each in another one.
    ends = [
        row and row["id"] for line in table.head if line.strip() for row in [_TRN_ROW.fullmatch(line.strip())]
    ]
    is_trn = table.kind == ".trn" or (len(ends) > 1 and all(ends) and len(set(ends)) == len(ends))
    for number, line in enumerate(table.lines, 1):
        if line := line.strip(" \t\r\n,;"):
            if not (row := (_TRN_ROW if is_trn else _KALDI_ROW).fullmatch(line)):
                raise InputError("has no utterance id", table.source, number)
            yield Row(number, (row["id"].strip('"'), row["text"]))
