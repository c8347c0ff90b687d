"""The interface between a language and everything that compares words by ear."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

Sound = tuple[str, ...]
# For each part of a sound, such as "initial": how often the symbol said was heard as another.
PartCounts = Mapping[str, Counter[tuple[str, str]]]
SMOOTHING = 0.001


class Part(NamedTuple):
    """One part of a syllable or phone: its symbols, its share of the whole, and how alike its symbols are."""

    name: str
    symbols: Sequence[str]
    weight: float
    closeness: np.ndarray


class Phonetics(ABC):
    """How the words of one language sound."""

    # Rough sounds, to spell out a word whose own is not known.
    letters: ClassVar[Mapping[str, Sound]] = {}

    @abstractmethod
    def parts(self) -> list[Part]:
        """What a unit consists of. A sound has the symbols of one unit after another."""

    def words(self) -> Iterable[str]:
        """The words whose sounds are known, if they can be listed."""
        return ()

    @abstractmethod
    def sound(self, word: str) -> Sound | None:
        """The commonest pronunciation of a word on its own, if it has one."""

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


def confusion_probabilities(
    symbols: Sequence[str], counts: PartCounts, part: str, as_printed: bool
) -> np.ndarray:
    """Smoothed P(heard | said), [said, heard]. The paper prints it normalised over what was said."""
    mined = counts.get(part, Counter())
    table = np.array([[mined[said, heard] + SMOOTHING for heard in symbols] for said in symbols])
    return table / table.sum(axis=0 if as_printed else 1, keepdims=True)
