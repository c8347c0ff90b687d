"""Words as strings of units, which linking and match features compare: syllables, phones or letters."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from arobert_tf.phonetics.confusions import Confusions, phonetics_for
from arobert_tf.phonetics.sounds import Part, Sound

# A homophone costs this much, out of 1 for a unit that has nothing in common.
SPELLING_COST = 0.1
SILENT = 0
# Marks a letter's entry, which a word without a known sound is spelt out by. No word has a space.
LETTER = " "
# The symbols that a recogniser confuses most come this close to being one.
_CLOSEST = 0.8
_EXPECTED_SMOOTHING = 2


class Units:
    """A language's units, each a tuple of symbol numbers, and `costs` [said, heard] between symbols.

    Without a known language, every word is spelt out and its letters are `SILENT`.
    """

    def __init__(self, language: str | None, confusions: Confusions | None) -> None:
        self._phonetics = phonetics_for(language, confusions)
        self._parts = self._phonetics.parts() if self._phonetics else [Part("", (), 1.0, np.zeros((0, 0)))]
        self.width = len(self._parts)
        named = [(part.name, symbol) for part in self._parts for symbol in part.symbols]
        self._numbers = {name: number for number, name in enumerate(named, SILENT + 1)}
        self.costs = np.full((len(named) + 1,) * 2, 1 / self.width, np.float32)
        for part in self._parts:
            mined = confusions.tables.get(part.name) if confusions else None
            closeness = np.maximum(part.closeness, _mined_closeness(part, mined) if mined else 0)
            numbers = [self._numbers[part.name, symbol] for symbol in part.symbols]
            self.costs[np.ix_(numbers, numbers)] = part.weight * (1 - closeness)
        self.costs *= 1 - SPELLING_COST

    def table(self, more_words: Iterable[str]) -> dict[str, list[tuple[int, ...]]]:
        """The units of each letter, each word that the language can list, and each of `more_words`."""
        if (phonetics := self._phonetics) is None:
            return {}
        sounds = {word: phonetics.sound(word) for word in dict.fromkeys([*phonetics.words(), *more_words])}
        sounds |= {LETTER + letter: sound for letter, sound in phonetics.letters.items()}
        units = {sound: self._units(sound) for sound in set(sounds.values()) if sound}
        return {word: units[sound] for word, sound in sounds.items() if sound}

    def _units(self, sound: Sound) -> list[tuple[int, ...]]:
        numbers = [
            self._numbers[self._parts[at % self.width].name, symbol] for at, symbol in enumerate(sound)
        ]
        return [tuple(numbers[at : at + self.width]) for at in range(0, len(numbers), self.width)]


def _mined_closeness(part: Part, mined: Counter[tuple[str, str]]) -> np.ndarray:
    """How much oftener than by chance two symbols were swapped, either way round, on a log scale."""
    counts = np.array([[mined[said, heard] for heard in part.symbols] for said in part.symbols], float)
    np.fill_diagonal(counts, 0)
    counts += counts.T
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    ratio = (counts + _EXPECTED_SMOOTHING) / (expected + _EXPECTED_SMOOTHING)
    return np.clip(np.log(ratio) / np.log(20), 0, 1) * _CLOSEST
