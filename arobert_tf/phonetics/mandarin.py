"""Mandarin sounds: an initial, a final and a tone for each Han character."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import ClassVar

from pypinyin import Style, lazy_pinyin
from pypinyin.constants import PINYIN_DICT
from pypinyin.contrib.tone_convert import to_tone3
from pypinyin.core import Pinyin

from arobert_tf.phonetics.sounds import Sound
from arobert_tf.phonetics.syllables import TONES, SyllablePhonetics

# As pinyin spells them, so that y, w and no initial are three things.
INITIALS = ("zh", "ch", "sh", *"bpmfdtnlgkhjqxrzcsyw", "")
FINALS = (
    *("a", "ai", "an", "ang", "ao", "e", "ei", "en", "eng", "er", "o", "ong", "ou"),
    *("i", "ia", "ian", "iang", "iao", "ie", "in", "ing", "iong", "iu"),
    *("u", "ua", "uai", "uan", "uang", "ui", "un", "uo", "v", "van", "ve", "vn"),
)
# Hums have no vowel. Recognisers confuse them with these syllables.
_HUMS = {"n": "en", "ng": "en", "m": "mu", "hm": "hen", "hng": "heng", "ê": "ei"}
_PHRASES = Pinyin()


@cache
def _parse(reading: str) -> Sound | None:
    syllable = reading.replace("ü", "v") if reading[-1].isdecimal() else to_tone3(reading, False, True)
    letters, tone = _HUMS.get(syllable[:-1], syllable[:-1]), syllable[-1:]
    initial = next(initial for initial in INITIALS if letters.startswith(initial))
    final = letters.removeprefix(initial)
    if initial in ("j", "q", "x", "y") and final.startswith("u"):
        final = "v" + final[1:]  # Pinyin drops the dots of ü after these.
    return (initial, final, tone) if final in FINALS and tone in TONES else None


@lru_cache(maxsize=100_000)
def _readings(phrase: str) -> list[str]:
    return lazy_pinyin([phrase], Style.TONE, errors=list)


class Mandarin(SyllablePhonetics):
    """A sound is (initial, final, tone), with ü written `v` and the neutral tone `5`."""

    initials, finals = INITIALS, FINALS
    accents: ClassVar[Mapping[str, str]] = {
        "flat-tongue": "z/zh,c/ch,s/sh",
        "front-nasal": "an/ang,en/eng,in/ing",
        "southern": "z/zh,c/ch,s/sh,n/l,f/h,an/ang,en/eng,in/ing",
    }

    def words(self) -> Iterable[str]:
        # Recognisers print nothing from the extension blocks, which would double the table.
        return [*map(chr, [ord("〇"), *range(0x4E00, 0xA000)]), *super().words()]

    def read_sound(self, symbols: Sequence[str]) -> Sound | None:
        return _parse("".join(symbols).lower())

    def pronounce(self, word: str) -> Sound | None:
        readings = PINYIN_DICT.get(ord(word)) if len(word) == 1 else None
        return _parse(readings.split(",")[0]) if readings else None

    def sounds_in_context(self, words: Sequence[str]) -> list[Sound | None]:
        characters = "".join(word if self.pronounce(word) else " " for word in words)
        readings = [reading for phrase in _PHRASES.seg(characters) for reading in _readings(phrase)]
        return [
            self._lexicon.get(word) or (None if reading == " " else _parse(reading))
            for word, reading in zip(words, readings, strict=True)
        ]
