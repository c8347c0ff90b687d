"""What a word is: a run between white space, except that each Han character is a word."""

import unicodedata

import regex

# The inside of a character class. RE2, which runs in the graph, has an ASCII-only \s.
SPACE = "\\s\\p{Z}\x0b\x85"
WORD = rf"\p{{Han}}|[^{SPACE}\p{{Han}}]+"

_WORD = regex.compile(WORD)
_TAG = regex.compile(r"\([a-z_ ]+\)|\[[^\]]{1,40}\]|<[^>]{1,40}>")
_SPOKEN_WORD = regex.compile(
    r"\p{Han}|[[\p{L}\p{N}]--\p{Han}](?:['’.-]?[[\p{L}\p{N}\p{M}]--\p{Han}])*", flags=regex.V1
)


def split_words(text: str) -> list[str]:
    """The words of a text, as typed."""
    return _WORD.findall(text)


def spoken_words(transcript: str) -> list[str]:
    """The words that were said: lower case, without marks or tags such as `(side)` and `<unk>`."""
    return _SPOKEN_WORD.findall(_TAG.sub(" ", unicodedata.normalize("NFC", transcript).lower()))


def replace_words(text: str, replacements: list[str]) -> str:
    """Put new words in the places of `split_words(text)`, keeping the spacing."""
    words = iter(replacements)
    return _WORD.sub(lambda _: next(words), text)
