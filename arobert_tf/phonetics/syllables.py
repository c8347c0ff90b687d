"""Languages in which a word is one syllable: an initial, a final and a tone."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from arobert_tf.phonetics.sounds import (
    Part,
    PartCounts,
    Phonetics,
    Sound,
    confusion_probabilities,
    spelling_closeness,
)

TONES = tuple("012345")
# The paper's PMLM weights of the initial, the final and the tone.
_WEIGHTS = (0.4, 0.4, 0.2)


class SyllablePhonetics(Phonetics):
    """The ARoBERT paper's scores. A language supplies `pronounce`, `read_sound` and its symbols."""

    initials: ClassVar[Sequence[str]]
    finals: ClassVar[Sequence[str]]

    def parts(self) -> list[Part]:
        return [
            Part(name, symbols, weight, np.maximum(spelling_closeness(symbols), self.agreements(symbols)))
            for name, symbols, weight in (
                ("initial", self.initials, 0.45),
                ("final", self.finals, 0.45),
                ("tone", TONES, 0.1),
            )
        ]

    def similarity(self, said: Sound, heard: Sound) -> float:
        return sum(map(float.__mul__, _WEIGHTS, map(self.agreement, said, heard)))

    def substitutions(self, said: Sound, heard: Sound) -> Iterator[tuple[str, str, str]]:
        yield "initial", said[0], heard[0]
        yield "final", said[1], heard[1]

    def pmlm_scores(self, sounds: Sequence[Sound]) -> Iterator[np.ndarray]:
        numbers, tables = self._numbered(sounds), self._agreement_tables()
        for said in numbers.T:
            parts = zip(_WEIGHTS, tables, said, numbers, strict=True)
            yield np.sum([weight * table[own, heard] for weight, table, own, heard in parts], axis=0)

    def ammlm_scores(
        self, sounds: Sequence[Sound], counts: PartCounts, as_printed: bool
    ) -> Iterator[np.ndarray]:
        by_initial = confusion_probabilities(self.initials, counts, "initial", as_printed)
        by_final = confusion_probabilities(self.finals, counts, "final", as_printed)
        (initials, finals, _), (same_initial, same_final, _) = (
            self._numbered(sounds),
            self._agreement_tables(),
        )
        for initial, final in zip(initials, finals, strict=True):
            yield np.maximum(
                by_final[final, finals] * same_initial[initial, initials],
                by_initial[initial, initials] * same_final[final, finals],
            )

    def homophone_key(self, sound: Sound) -> Sound:
        return sound[:2]

    def _agreement_tables(self) -> list[np.ndarray]:
        return [self.agreements(symbols) for symbols in (self.initials, self.finals, TONES)]

    def _numbered(self, sounds: Sequence[Sound]) -> np.ndarray:
        """[3, sounds]"""
        return np.array(
            [(self.initials.index(i), self.finals.index(f), int(tone)) for i, f, tone in sounds]
        ).T
