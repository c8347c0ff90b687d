"""A user's pronunciation lexicon, as Kaldi and CMUdict write one, or as a table."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from arobert_tf.errors import InputError, require
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import Table
from arobert_tf.phonetics.words import spoken_words
from arobert_tf.progress import log

MAX_WORDS, MAX_SYMBOLS_A_WORD = 1_000_000, 100
_COLUMNS = ("word", "pronunciation")
_COMMENT = re.compile(r";;;.*|(^|\s)#\s.*")
# Kaldi's lexiconp.txt has probabilities before the phones. IPA may have slashes and stress marks.
_NO_SYMBOL = re.compile(r"^(\s*\d(\.\d+)?\s)+|[/\[\]ˈˌ\"]")


class Entry(NamedTuple):
    """A word's symbols, and the line that gives them."""

    symbols: list[str]
    line: int


def read_lexicon(path: PathLike) -> dict[str, Entry]:
    """Each lower-case word's first pronunciation."""
    table, entries, unusable = Table(path), dict[str, Entry](), []
    rows = table.rows(_COLUMNS) if table.is_json or table.has_header(_COLUMNS) else _lines(table)
    for line, (word, pronunciation) in rows:
        word = unicodedata.normalize("NFC", re.sub(r"\(\d+\)$", "", word.strip())).lower()
        symbols = _NO_SYMBOL.sub("", unicodedata.normalize("NFC", pronunciation)).split()
        if not 0 < len(symbols) <= MAX_SYMBOLS_A_WORD:
            cause = f"{word[:40]!r} should be followed by 1 to {MAX_SYMBOLS_A_WORD} symbols"
            raise InputError(cause, table.source, line)
        if spoken_words(word) != [word]:
            unusable.append(word)
        elif word not in entries:
            entries[word] = Entry(symbols, line)
            require(len(entries) <= MAX_WORDS, f"has over {MAX_WORDS:,} words", table.source)
    require(entries, "has no entry for a single word, or a single Han character", table.source)
    if unusable:
        cause = "%s: %d entries, such as %r, are not one spoken word, and are not used."
        log.warning(cause, table.source, len(unusable), unusable[0])
    return entries


def _lines(table: Table) -> Iterator[tuple[int, tuple[str, str]]]:
    for number, line in enumerate(table.lines, 1):
        if entry := _COMMENT.sub("", line).strip(" \t\r\n,;"):
            word, pronunciation, *_ = (
                *re.split(r"\t+" if "\t" in entry else r"[\s,;|]+", entry, maxsplit=1),
                "",
            )
            yield number, (word.strip('"'), pronunciation.partition(",")[0])
