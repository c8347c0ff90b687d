"""Vietnamese sounds, read from the spelling: an onset, a rime and a tone for each syllable."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import ClassVar

from arobert_tf.phonetics.sounds import Sound
from arobert_tf.phonetics.syllables import SyllablePhonetics

# Grave, acute, hook, tilde and dot below, as combining marks. A syllable with none has tone 0.
_TONES = "\u0300\u0301\u0309\u0303\u0323"
ONSETS = ("ch", "gi", "kh", "ng", "nh", "ph", "th", "tr", *"bcdđghlmnprstvx", "")
_NUCLEI = ("iê", "uô", "ươ", *"aăâeêioôơuư")
_CODAS = ("", "ch", "ng", "nh", *"cmnptjw")
RIMES = tuple(glide + nucleus + coda for glide in ("", "w") for nucleus in _NUCLEI for coda in _CODAS)
# Applied in order, so that each sound has one spelling.
_RESPELLINGS = {
    r"^(n?g)h": r"\1",
    r"^k(?!h)": "c",
    r"^qu(?=ô)": "cu",
    r"^qu": "cw",
    r"^gi(?=ê|[^aăâeioôơuưy]*$)": "gii",  # In gì and giết, the one i serves twice.
    r"o(?=[aăe])|u(?=[âêơy])": "w",
    r"(?<=a)(?=[yu]$)": "\u0306",  # The vowel of ay and au is the short ă.
    r"(?<!^g)[iy]a$": "iê",
    r"ua$": "uô",
    r"ưa$": "ươ",
    r"(?<=[aâeêioôơuư\u0306])(?<!^gi)[iy]$": "j",
    r"y": "i",
    r"(?<=[aâeêiơư\u0306])(?<!^gi)[ou]$": "w",
}


class Vietnamese(SyllablePhonetics):
    """A sound is (onset, rime, tone), with the glides written `w` and `j`."""

    initials, finals = ONSETS, RIMES
    accents: ClassVar[Mapping[str, str]] = {
        "northern": "d/gi,d/r,gi/r,ch/tr,s/x,l/n",
        "southern": "d/gi,d/v,gi/v,an/ang,at/ac,ăn/ăng,ăt/ăc,3/4",
    }

    def read_sound(self, symbols: Sequence[str]) -> Sound | None:
        return self.pronounce("".join(symbols).lower())

    def pronounce(self, word: str) -> Sound | None:
        letters = unicodedata.normalize("NFD", word)
        tones = [number for number, mark in enumerate(_TONES, 1) if mark in letters]
        letters = unicodedata.normalize("NFC", re.sub(f"[{_TONES}]", "", letters))
        if len(tones) > 1 or re.search("[jw]", letters):
            return None
        for pattern, replacement in _RESPELLINGS.items():
            letters = re.sub(pattern, replacement, letters)
        onset = next(onset for onset in ONSETS if letters.startswith(onset))
        rime = unicodedata.normalize("NFC", letters.removeprefix(onset))
        return (onset, rime, str(sum(tones))) if rime in RIMES else None
