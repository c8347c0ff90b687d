"""The interface between a language and everything that compares words by ear."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

Sound = tuple[str, ...]
# For each part of a sound, such as "initial": how often the symbol said was heard as another.
PartCounts = Mapping[str, Counter[tuple[str, str]]]
SMOOTHING = 0.001
# How nearly an accent makes two symbols one.
ACCENT_CLOSENESS = 0.8


class Part(NamedTuple):
    """One part of a syllable or phone: its symbols, its share of the whole, and how alike its symbols are."""

    name: str
    symbols: Sequence[str]
    weight: float
    closeness: np.ndarray


class Phonetics(ABC):
    """How the words of one language sound.

    `lexicon` has a user's own sounds, which come first. `accent` has pairs of symbols that speakers merge.
    """

    # Rough sounds, to spell out a word whose own is not known.
    letters: ClassVar[Mapping[str, Sound]] = {}
    # Names for sets of pairs.
    accents: ClassVar[Mapping[str, str]] = {}

    def __init__(self, lexicon: Mapping[str, Sound], accent: Sequence[Sequence[str]]) -> None:
        self._lexicon = lexicon
        self._merged = {pair for one, other in accent for pair in ((one, other), (other, one))}

    def agreement(self, said: str, heard: str) -> float:
        """1 for the same symbol, a little less for two that the accent merges, and 0 for others."""
        return 1.0 if said == heard else ACCENT_CLOSENESS * ((said, heard) in self._merged)

    def agreements(self, symbols: Sequence[str]) -> np.ndarray:
        """`agreement` as [said, heard]."""
        return np.array([[self.agreement(said, heard) for heard in symbols] for said in symbols])

    @abstractmethod
    def parts(self) -> list[Part]:
        """What a unit consists of. A sound has the symbols of one unit after another."""

    def words(self) -> Iterable[str]:
        """The words whose sounds are known, if they can be listed."""
        return self._lexicon

    @abstractmethod
    def pronounce(self, word: str) -> Sound | None:
        """The language's commonest pronunciation of a word on its own, if it has one."""

    @abstractmethod
    def read_sound(self, symbols: Sequence[str]) -> Sound | None:
        """The sound that a lexicon's entry stands for, if it is written in this language's symbols."""

    def sound(self, word: str) -> Sound | None:
        """A word's sound: the lexicon's, or else the language's."""
        return self._lexicon.get(word) or self.pronounce(word)

    def sounds_in_context(self, words: Sequence[str]) -> list[Sound | None]:
        """The pronunciations of a sentence's words."""
        return [self.sound(word) for word in words]

    @abstractmethod
    def similarity(self, said: Sound, heard: Sound) -> float:
        """How alike two sounds are, from 0 to 1, for aligning a hypothesis with its reference."""

    @abstractmethod
    def substitutions(self, said: Sound, heard: Sound) -> Iterator[tuple[str, str, str]]:
        """What one misheard word adds to the confusions: (part, symbol said, symbol heard)."""

    @abstractmethod
    def pmlm_scores(self, sounds: Sequence[Sound]) -> Iterable[np.ndarray]:
        """For each sound as said, a score for each sound as heard."""

    @abstractmethod
    def ammlm_scores(
        self, sounds: Sequence[Sound], counts: PartCounts, as_printed: bool
    ) -> Iterable[np.ndarray]:
        """The same, from a recogniser's confusions."""

    def homophone_key(self, sound: Sound) -> Sound:
        """Equal for the sounds that `ammlm_scores` cannot tell apart."""
        return sound


def spelling_closeness(symbols: Sequence[str]) -> np.ndarray:
    """Spelling shows which symbols are close: z and zh, an and ang, a and aː."""
    return cdist(symbols, symbols, scorer=Levenshtein.normalized_similarity)


def confusion_probabilities(
    symbols: Sequence[str], counts: PartCounts, part: str, as_printed: bool
) -> np.ndarray:
    """Smoothed P(heard | said), [said, heard]. The paper prints it normalised over what was said."""
    mined = counts.get(part, Counter())
    table = np.array([[mined[said, heard] + SMOOTHING for heard in symbols] for said in symbols])
    return table / table.sum(axis=0 if as_printed else 1, keepdims=True)
