"""The languages whose sounds we know."""

import pkgutil
import re
from collections.abc import Mapping, Sequence

from arobert_tf.errors import InputError, require
from arobert_tf.formats.files import display_name
from arobert_tf.formats.lexicon import read_lexicon
from arobert_tf.formats.paths import PathLike
from arobert_tf.phonetics.own_symbols import OwnSymbols
from arobert_tf.phonetics.sounds import Phonetics
from arobert_tf.progress import log

# Named, not imported, because each loads a dictionary.
PHONETICS = {
    "de": "arobert_tf.phonetics.german:German",
    "en": "arobert_tf.phonetics.english:English",
    "vi": "arobert_tf.phonetics.vietnamese:Vietnamese",
    "zh": "arobert_tf.phonetics.mandarin:Mandarin",
}


def language_code(language: str) -> str:
    """`zh` for `zh`, `ZH` or `zh-CN`."""
    code = re.split("[-_]", language.lower())[0]
    require(re.fullmatch("[a-z]{2,3}", code), f"{language!r} is not a language code such as zh or en")
    return code


def phonetics_of(
    language: str, lexicon: Mapping[str, str] | None = None, accent: Sequence[Sequence[str]] = ()
) -> Phonetics:
    """The sounds of a language. A `lexicon` in its symbols adds to them, and any other replaces them."""
    typed = {word: tuple(symbols.split()) for word, symbols in (lexicon or {}).items()}
    if language in PHONETICS:
        kind = pkgutil.resolve_name(PHONETICS[language])
        read = kind({}, ()).read_sound
        if all((sounds := {word: read(symbols) for word, symbols in typed.items()}).values()):
            return kind(sounds, accent)
    known = ", ".join(PHONETICS)
    require(typed, f"the sounds of language {language!r} are not known, only of {known}; pass a --lexicon")
    return OwnSymbols(typed, accent)


def checked_lexicon(path: PathLike, language: str) -> dict[str, str]:
    """A lexicon file's entries. Where most are in the language's symbols, any other is a slip."""
    entries = read_lexicon(path)
    if language in PHONETICS:
        read = phonetics_of(language).read_sound
        odd = [entry for entry in entries.values() if not read(entry.symbols)]
        if 0 < 2 * len(odd) <= len(entries):
            cause = (
                f"{' '.join(odd[0].symbols)!r} is not in the symbols of language {language}, as the rest are"
            )
            raise InputError(cause, display_name(path), odd[0].line)
        if odd:
            cause = "%s is not in the symbols of language %s, so only its own %d words will have sounds."
            log.warning(cause, display_name(path), language, len(entries))
    return {word: " ".join(entry.symbols) for word, entry in entries.items()}


def accent_pairs(accent: str, phonetics: Phonetics) -> list[list[str]]:
    """The pairs of symbols that names such as `southern`, and pairs such as `n/l`, stand for."""
    names = [name for name in re.split(r"[,;\s]+", accent) if name]
    pairs = []
    for pair in (pair for name in names for pair in phonetics.accents.get(name.lower(), name).split(",")):
        spellings = (form.split("/") for form in (pair, pair.lower(), pair.upper()))
        found = [
            symbols
            for symbols in spellings
            if len(symbols) == 2 and any({*symbols} <= {*part.symbols} for part in phonetics.parts())
        ]
        choices = "".join(f"{name}, " for name in phonetics.accents)
        require(found, f"--accent takes {choices}pairs of like symbols such as n/l, and {pair!r} is none")
        pairs.append(found[0])
    return pairs
