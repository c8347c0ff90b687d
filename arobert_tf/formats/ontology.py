"""The values that each slot can take."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from arobert_tf.errors import InputError, require
from arobert_tf.formats.files import encoding_of, extension, in_encoding, read_entries
from arobert_tf.formats.paths import PathLike, as_path
from arobert_tf.formats.stored import AS_TYPED, read_json
from arobert_tf.formats.tables import json_cell, read_rows

OPEN = -1
MAX_VALUES = 1_000_000
MAX_VALUE_CHARACTERS = 200


@dataclass(frozen=True)
class Ontology:
    """Lists of values, and for each slot the number of its list. Slots may share one.

    A slot's name counts without its letter case.
    """

    lexicons: list[list[str]]
    slots: dict[str, int]

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """CATSLU's JSON, in which a slot has a list or names a file; or a table of `slot` and `value`."""
        lists: dict[str, list[str]] = defaultdict(list)
        for slot, values in _from_json(path) if extension(path) == ".json" else _from_table(path):
            lists[_key(slot)] += values
        numbers: dict[tuple[str, ...], int] = {}
        slots = {
            slot: numbers.setdefault(tuple(dict.fromkeys(filter(None, values))), len(numbers))
            for slot, values in sorted(lists.items())
        }
        count = sum(map(len, numbers))
        require(count, "has no values", path)
        require(count <= MAX_VALUES, f"has {count:,} values, and the limit is {MAX_VALUES:,}", path)
        longest = max((value for values in numbers for value in values), key=len, default="")
        cause = f"the value {longest[:40]!r}… has over {MAX_VALUE_CHARACTERS} characters"
        require(len(longest) <= MAX_VALUE_CHARACTERS, cause, path)
        return cls([list(values) for values in numbers], slots)

    def lexicon_of(self, slot: str) -> int:
        """The number of a slot's list, or `OPEN`."""
        return self.slots.get(_key(slot), OPEN)

    def allows(self, slot: str, value: str) -> bool:
        """Whether a slot can take a value. One that is not listed can take any."""
        return (number := self.lexicon_of(slot)) == OPEN or value in self.lexicons[number]


def _key(slot: str) -> str:
    return unicodedata.normalize("NFKC", slot).strip().casefold()


def _from_json(path: PathLike) -> Iterator[tuple[str, list[str]]]:
    slots: Any = read_json(path, **AS_TYPED)
    for key in ("slots", "informable"):
        slots = slots[key] if isinstance(slots, dict) and isinstance(slots.get(key), dict) else slots
    require(isinstance(slots, dict), "should be a JSON object that gives each slot its values", path)
    lexicon = cache(lambda name: read_entries(in_encoding(as_path(path).parent / name, encoding_of(path))))
    for slot, values in slots.items():
        if not isinstance(values, str | list):
            raise InputError(f"the slot {slot!r} should have a list of values, or name a file of them", path)
        require(
            isinstance(values, list) or not re.search("[\0\ud800-\udfff]", values),
            f"the slot {slot!r} names no file",
            path,
        )
        listed = lexicon(values) if isinstance(values, str) else values
        yield slot, [json_cell(value, str(path), None).strip() for value in listed]


def _from_table(path: PathLike) -> Iterator[tuple[str, list[str]]]:
    for line, (slot, value) in read_rows(path, ["slot", "value"]):
        if not slot.strip():
            raise InputError("the slot is empty", path, line)
        yield slot, [value.strip()]
