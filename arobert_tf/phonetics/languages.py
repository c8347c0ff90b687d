"""The languages whose sounds we know."""

import pkgutil
import re
from functools import cache

from arobert_tf.errors import require
from arobert_tf.phonetics.sounds import Phonetics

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


@cache
def phonetics_of(language: str) -> Phonetics:
    """The sounds of a language."""
    known = ", ".join(PHONETICS)
    require(language in PHONETICS, f"the sounds of language {language!r} are not known, only of: {known}")
    return pkgutil.resolve_name(PHONETICS[language])()
