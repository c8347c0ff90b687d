"""What a word is: a run between white space, except that each Han character is a word."""

import unicodedata
from collections.abc import Iterable

import regex

# The inside of a character class. RE2, which runs in the graph, has an ASCII-only \s.
SPACE = "\\s\\p{Z}\x0b\x85"
WORD = rf"\p{{Han}}|[^{SPACE}\p{{Han}}]+"

_WORD = regex.compile(WORD)
UNKNOWN_WORDS = ("<unk>", "[unk]")
_UNKNOWN = "|".join(map(regex.escape, UNKNOWN_WORDS))
_TAG = regex.compile(rf"(?!{_UNKNOWN})(?:\([a-z_ ]+\)|\[[^\]]{{1,40}}\]|<[^>]{{1,40}}>)")
_SPOKEN_WORD = regex.compile(
    rf"\p{{Han}}|{_UNKNOWN}|" + r"[[\p{L}\p{N}]--\p{Han}](?:['’.-]?[[\p{L}\p{N}\p{M}]--\p{Han}])*",
    flags=regex.V1,
)


def split_words(text: str) -> list[str]:
    """The words of a text, as typed."""
    return _WORD.findall(text)


def join_words(words: Iterable[str]) -> str:
    """Words as a text, with no space beside a Han character."""
    return regex.sub(r"(?<=\p{Han}) | (?=\p{Han})", "", " ".join(words))


def printed_words(transcript: str) -> list[str]:
    """A recogniser's words, `<unk>` among them: lower case, without marks or tags such as `(side)`."""
    return _SPOKEN_WORD.findall(_TAG.sub(" ", unicodedata.normalize("NFC", transcript).lower()))


def spoken_words(transcript: str) -> list[str]:
    """The words that were said, of which `<unk>` is none."""
    return [word for word in printed_words(transcript) if word not in UNKNOWN_WORDS]


def said_and_heard(reference: str, hypothesis: str) -> tuple[list[str], list[str]]:
    """The words to compare. Some recognisers print `null` when they hear nothing."""
    said, heard = spoken_words(reference), printed_words(hypothesis)
    return said, [] if heard == ["null"] != said else heard
