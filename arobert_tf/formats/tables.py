"""Read rows from JSON Lines, CSV, TSV and plain text, as people really save them."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

from arobert_tf.errors import InputError, require
from arobert_tf.formats.files import display_name, extension, read_lines
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.stored import AS_TYPED, parse_json
from arobert_tf.progress import log

LINES_SEARCHED_FOR_HEADER = 30
MAX_CELL_CHARACTERS = 10_000_000
_JSON_EXTENSIONS = (".jsonl", ".ndjson", ".json")
_TABLE_EXTENSIONS = (".csv", ".tsv")
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_Cells = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class Columns:
    """Where a table keeps each field: a column's name, or its number from 1 if there is no header."""

    text: str = "text"
    label: str = "label"
    hypothesis: str = "hypothesis"
    reference: str = "reference"
    text_pair: str = "text_pair"


class Row(NamedTuple):
    """The wanted cells of one row, and the line on which it starts."""

    line: int
    cells: tuple[str, ...]


def read_rows(
    path: PathLike, names: Sequence[str], plain_text: bool = False, optional: str | None = None
) -> Iterator[Row]:
    """Stream the named columns of a table. Rows whose cells are all empty are no rows.

    With `plain_text`, a file that is not a table gives each of its lines as a row. An `optional`
    column comes last, and is empty where there is none.
    """
    return Table(path).rows(names, plain_text, optional)


def read_columns(files: Iterable[PathLike], names: Sequence[str]) -> list[list[str]]:
    """Each named column of some tables, or the lines of plain text."""
    rows = [row.cells for file in files for row in read_rows(file, names, plain_text=True)]
    return [[cells[at] for cells in rows] for at in range(len(names))]


class Table:
    """A file whose first lines have been looked at. Its content can be read once."""

    def __init__(self, path: PathLike) -> None:
        self.source, self.kind = display_name(path), extension(path)
        lines = read_lines(path)
        self.head = list(islice(lines, LINES_SEARCHED_FOR_HEADER))
        self.lines = chain(self.head, lines)
        self._first = next((line.strip() for line in self.head if line.strip()), "")
        looks_like_json = re.match(r'(\[\s*)*\{\s*"', "".join(line[:100] for line in self.head).lstrip())
        self.is_json = self.kind in _JSON_EXTENSIONS or bool(
            self.kind not in _TABLE_EXTENSIONS and looks_like_json
        )

    def json_items(self) -> Iterator[tuple[int, Any]]:
        """The values of JSON Lines by line, or of one array by their number."""
        if self._first.startswith("["):
            return enumerate(parse_json("".join(self.lines), self.source, **AS_TYPED), 1)
        numbered = ((number, line.strip()) for number, line in enumerate(self.lines, 1))
        return (
            (number, parse_json(line, self.source, number, **AS_TYPED)) for number, line in numbered if line
        )

    def has_header(self, names: Sequence[str]) -> bool:
        """Whether one of the first lines has a cell for each of these names."""
        return any({*map(_key, names)} <= {*_header_keys(line)} for line in self.head)

    def rows(
        self, names: Sequence[str], plain_text: bool = False, optional: str | None = None
    ) -> Iterator[Row]:
        """As `read_rows` describes."""
        if self.is_json:
            items = self.json_items()
            return (_json_row(item, names, optional, self.source, number) for number, item in items)
        may_be_plain = plain_text and len(names) == 1 and self.kind not in _TABLE_EXTENSIONS
        if may_be_plain and not _starts_with_header(self._first, names):
            return (Row(number, (line.rstrip("\r\n"),)) for number, line in enumerate(self.lines, 1))
        return _table_rows(self, names, optional) if self._first else iter(())


def read_requests(path: PathLike) -> Iterator[tuple[str, list[str]]]:
    """Each JSON object's `text`, and its list of `candidates`."""
    source = display_name(path)
    for number, item in Table(path).json_items():
        text, candidates = json_fields(item, ["text", "candidates"], source, number)
        if not isinstance(candidates, list):
            raise InputError("`candidates` should be a list of texts", source, number)
        yield json_cell(text, source, number), [json_cell(value, source, number) for value in candidates]


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _header_keys(line: str) -> list[str]:
    return [_key(cell.strip().strip('"')) for cell in re.split(r"[\t,;|]", line[:10_000])]


def _starts_with_header(line: str, names: Sequence[str]) -> bool:
    cells = _header_keys(line)
    # "text, please" is a sentence; "text,label" is a header.
    is_table = len(cells) > 1 and not re.search(r"[,;] ", line) and _key(names[0]) in cells
    return is_table or names[0].isdecimal()


def _positions(header: Iterable[str], names: Sequence[str], source: str, line: int | None) -> list[int]:
    header = list(header)
    if all(header.count(name) == 1 for name in names):
        return [header.index(name) for name in names]
    keys = [_key(cell) for cell in header]
    for name in names:
        if keys.count(_key(name)) != 1:
            count = "no" if _key(name) not in keys else "more than one"
            raise InputError(f"has {count} {name!r} field; it has {str(header)[:200]}", source, line)
    return [keys.index(_key(name)) for name in names]


def json_fields(item: Any, names: Sequence[str], source: str, line: int | None) -> list[Any]:
    """The named fields of a JSON object, whatever their letter case."""
    if not isinstance(item, dict):
        raise InputError("is not a JSON object", source, line)
    values = list(item.values())
    return [values[at] for at in _positions(item, names, source, line)]


def optional_field(item: dict[str, Any], name: str) -> str:
    """A JSON object's text of that name, whatever its letter case; or else an empty string."""
    return next((value for key, value in item.items() if _key(key) == _key(name) and type(value) is str), "")


def _json_row(item: Any, names: Sequence[str], optional: str | None, source: str, line: int) -> Row:
    values = json_fields(item, names, source, line) + ([optional_field(item, optional)] if optional else [])
    return Row(line, tuple(json_cell(value, source, line) for value in values))


def json_cell(value: Any, source: str, line: int | None) -> str:
    """A JSON value as the text of a cell."""
    if isinstance(value, list | dict):
        raise InputError(f"expected text or a number, not {str(value)[:60]}", source, line)
    return check_characters(json.dumps(value) if isinstance(value, bool) else value or "", source, line)


def check_characters(text: str, source: str, line: int | None) -> str:
    """The text, unless an escape in JSON made of it something that cannot be written out again."""
    if re.search("[\ud800-\udfff]", text):
        raise InputError("holds half of a surrogate pair, which is no character", source, line)
    return text


def split_cells(lines: Iterable[str], separator: str, source: str, strict: bool = True) -> _Cells:
    """Each row's line number and cells."""
    if separator == "\t":
        # Most programs write TSV without quoting, so a stray quote must not swallow the next rows.
        for number, line in enumerate(lines, 1):
            cells = line.rstrip("\r\n").split("\t")
            yield number, [_unquote(cell) for cell in cells] if '"' in line else cells
        return
    csv.field_size_limit(max(MAX_CELL_CHARACTERS, csv.field_size_limit()))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"is not valid CSV ({error}); check the quotes", source, number) from None


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED_CELL.fullmatch(cell) else cell


def warn_of_title(source: str, header_line: int) -> None:
    """Say that there is text above a table's header."""
    log.warning("%s: the header is on line %d; what is above it is not read.", source, header_line)


def _table_rows(table: Table, names: Sequence[str], optional: str | None) -> Iterator[Row]:
    head, source = table.head, table.source
    separators = ",;\t|" if table.kind == ".csv" else "\t,;|"
    samples = [
        (separator, number, cells)
        for separator in separators
        for number, cells in split_cells(head, separator, source, strict=False)
        if "".join(cells).strip()
    ]
    if not samples:
        return
    if all(name.isdecimal() for name in names):
        positions, header, header_line = [int(name) - 1 for name in names], None, 0
        wide_enough = [sample for sample in samples if len(sample[2]) > max(positions) >= min(positions) >= 0]
        require(wide_enough, f"has no columns numbered {' and '.join(names)}", source)
        separator, _, first_row = wide_enough[0]
        width = len(first_row)
    else:
        wanted = {_key(name) for name in names}
        separator, header_line, header = max(samples, key=lambda s: len(wanted & set(map(_key, s[2]))))
        positions, width = _positions(header, names, source, header_line), len(header)
        if any(line.strip(f"{separators} \r\n") for line in head[: header_line - 1]):
            warn_of_title(source, header_line)
    keys = [_key(cell) for cell in header] if header else [str(number + 1) for number in range(width)]
    extra = keys.index(_key(optional)) if optional and _key(optional) in keys else width
    for number, cells in split_cells(table.lines, separator, source):
        if number <= header_line or cells == header or not "".join(cells).strip():
            continue
        if len(cells) <= max(positions) or "".join(cells[width:]).strip():
            cause = f"has {len(cells)} cells where {width} are expected, separated by {separator!r}"
            raise InputError(cause, source, number)
        wanted_cells = tuple(cells[position] for position in positions)
        yield Row(number, (*wanted_cells, "".join(cells[extra : extra + 1])) if optional else wanted_cells)
