"""Read utterances labelled with (act, slot, value) items, as CATSLU has them."""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from arobert_tf.errors import InputError, require
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import Columns, Table, json_cell, json_fields, optional_field

# (act, slot, value), or (act, slot).
Item = tuple[str, ...]


class Utterance(NamedTuple):
    """What was heard, its items, where in which file it stands, and what was said if that is given."""

    text: str
    items: list[Item]
    place: str
    reference: str


def read_utterances(path: PathLike, columns: Columns) -> Iterator[Utterance]:
    """A JSON array or JSON Lines of dialogues or of utterances.

    A dialogue is a list, or an object with `utterances`. The text is `asr_1best` or else `text`.
    """
    table, name = Table(path), "semantic" if columns.label == Columns.label else columns.label
    require(
        table.is_json, "should be JSON: utterances, each with its text and a `semantic` list", table.source
    )
    for fields, place in _entries(table):
        (semantic,) = json_fields(fields, [name], place, None)
        if not isinstance(semantic, list | None):
            raise InputError(f"`{name}` should be a list of items, not {str(semantic)[:60]}", place)
        items = dict.fromkeys(_item(item, place) for item in semantic or ())
        reference = optional_field(fields, columns.reference) or optional_field(fields, "manual_transcript")
        yield Utterance(_text(fields, columns, place), list(items), place, reference)


def read_heard(path: PathLike, columns: Columns) -> Iterator[str]:
    """The texts of such a file without its labels, or those of a table or of plain lines."""
    table = Table(path)
    if table.is_json:
        return (_text(fields, columns, place) for fields, place in _entries(table))
    return (row.cells[0] for row in table.rows([columns.text], plain_text=True))


def _entries(table: Table) -> Iterator[tuple[Any, str]]:
    numbers = count(1)
    for _, entry in table.json_items():
        dialogue = entry.get("utterances", entry) if isinstance(entry, dict) else entry
        for fields in dialogue if isinstance(dialogue, list) else [dialogue]:
            yield fields, f"{table.source}, utterance {next(numbers)}"


def _text(fields: Any, columns: Columns, place: str) -> str:
    is_catslu = isinstance(fields, dict) and "asr_1best" in map(str.lower, fields)
    name = "asr_1best" if is_catslu and columns.text == Columns.text else columns.text
    return json_cell(json_fields(fields, [name], place, None)[0], place, None)


def _item(parts: Any, place: str) -> Item:
    item = [json_cell(part, place, None).strip() for part in parts] if isinstance(parts, list) else []
    if len(item) not in (2, 3) or not all(item[:2]):
        raise InputError(f"an item is [act, slot, value] or [act, slot], not {str(parts)[:60]}", place)
    return tuple(filter(None, item))
