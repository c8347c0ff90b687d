"""Mandarin sounds: an initial, a final and a tone for each Han character."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from pypinyin import Style, lazy_pinyin
from pypinyin.constants import PINYIN_DICT
from pypinyin.contrib.tone_convert import to_tone3

from arobert_tf.phonetics.sounds import PartCounts, Phonetics, Sound

# As pinyin spells them, so that y, w and no initial are three things.
INITIALS = ("zh", "ch", "sh", *"bpmfdtnlgkhjqxrzcsyw", "")
FINALS = (
    *("a", "ai", "an", "ang", "ao", "e", "ei", "en", "eng", "er", "o", "ong", "ou"),
    *("i", "ia", "ian", "iang", "iao", "ie", "in", "ing", "iong", "iu"),
    *("u", "ua", "uai", "uan", "uang", "ui", "un", "uo", "v", "van", "ve", "vn"),
)
SMOOTHING = 0.001
# Hums have no vowel. Recognisers confuse them with these syllables.
_HUMS = {"n": "en", "ng": "en", "m": "mu", "hm": "hen", "hng": "heng", "ê": "ei"}


@cache
def _parse(reading: str) -> Sound | None:
    syllable = to_tone3(reading, neutral_tone_with_five=True)
    letters, tone = _HUMS.get(syllable[:-1], syllable[:-1]), syllable[-1:]
    initial = next(initial for initial in INITIALS if letters.startswith(initial))
    final = letters.removeprefix(initial)
    if initial in ("j", "q", "x", "y") and final.startswith("u"):
        final = "v" + final[1:]  # Pinyin drops the dots of ü after these.
    return (initial, final, tone) if final in FINALS else None


def _probabilities(
    symbols: Sequence[str], counts: Counter[tuple[str, str]], as_printed: bool, of_sounds: list[str]
) -> np.ndarray:
    table = np.array([[counts[said, heard] + SMOOTHING for heard in symbols] for said in symbols])
    table /= table.sum(axis=0 if as_printed else 1, keepdims=True)
    rows = [symbols.index(symbol) for symbol in of_sounds]
    return table[np.ix_(rows, rows)]


class Mandarin(Phonetics):
    """A sound is (initial, final, tone), with ü written `v` and the neutral tone `5`."""

    def sound(self, word: str) -> Sound | None:
        readings = PINYIN_DICT.get(ord(word)) if len(word) == 1 else None
        return _parse(readings.split(",")[0]) if readings else None

    def sounds_in_context(self, words: Sequence[str]) -> list[Sound | None]:
        characters = "".join(word if self.sound(word) else " " for word in words)
        readings = lazy_pinyin(characters, Style.TONE, errors=list)
        return [None if reading == " " else _parse(reading) for reading in readings]

    def similarity(self, said: Sound, heard: Sound) -> float:
        return 0.4 * (said[0] == heard[0]) + 0.4 * (said[1] == heard[1]) + 0.2 * (said[2] == heard[2])

    def substitutions(self, said: Sound, heard: Sound) -> Iterator[tuple[str, str, str]]:
        yield "initial", said[0], heard[0]
        yield "final", said[1], heard[1]

    def confusability(self, sounds: Sequence[Sound], counts: PartCounts, as_printed: bool) -> np.ndarray:
        initials, finals = [sound[0] for sound in sounds], [sound[1] for sound in sounds]
        by_initial = _probabilities(INITIALS, counts.get("initial", Counter()), as_printed, initials)
        by_final = _probabilities(FINALS, counts.get("final", Counter()), as_printed, finals)
        same_initial = np.array(initials)[:, None] == np.array(initials)
        same_final = np.array(finals)[:, None] == np.array(finals)
        return np.maximum(by_final * same_initial, by_initial * same_final)

    def homophone_key(self, sound: Sound) -> Sound:
        return sound[:2]
