"""The interface between a language and everything that compares words by ear."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

Sound = tuple[str, ...]
# For each part of a sound, such as "initial": how often the symbol said was heard as another.
PartCounts = Mapping[str, Counter[tuple[str, str]]]


class Phonetics(ABC):
    """How the words of one language sound."""

    @abstractmethod
    def sound(self, word: str) -> Sound | None:
        """The commonest pronunciation of a word on its own, if it has one."""

    def sounds_in_context(self, words: Sequence[str]) -> list[Sound | None]:
        """The pronunciations of a sentence's words."""
        return [self.sound(word) for word in words]

    @abstractmethod
    def similarity(self, said: Sound, heard: Sound) -> float:
        """The PMLM score, from 0 to 1."""

    @abstractmethod
    def substitutions(self, said: Sound, heard: Sound) -> Iterator[tuple[str, str, str]]:
        """What one misheard word adds to the confusions: (part, symbol said, symbol heard)."""

    @abstractmethod
    def confusability(self, sounds: Sequence[Sound], counts: PartCounts, as_printed: bool) -> np.ndarray:
        """The AMMLM scores, [said, heard]. `as_printed` normalises as the paper's equations do."""

    def homophone_key(self, sound: Sound) -> Sound:
        """Equal for the sounds that `confusability` cannot tell apart."""
        return sound
