"""Languages in which a word is one syllable: an initial, a final and a tone."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from arobert_tf.phonetics.sounds import Part, PartCounts, Phonetics, Sound, confusion_probabilities


class SyllablePhonetics(Phonetics):
    """The ARoBERT paper's scores. A language supplies `sound` and its symbols."""

    initials: ClassVar[Sequence[str]]
    finals: ClassVar[Sequence[str]]

    def parts(self) -> list[Part]:
        # Spelling shows which are close: z and zh, an and ang.
        return [
            Part(name, symbols, weight, cdist(symbols, symbols, scorer=Levenshtein.normalized_similarity))
            for name, symbols, weight in (
                ("initial", self.initials, 0.45),
                ("final", self.finals, 0.45),
                ("tone", list("012345"), 0.1),
            )
        ]

    def similarity(self, said: Any, heard: Any) -> Any:
        return 0.4 * (said[0] == heard[0]) + 0.4 * (said[1] == heard[1]) + 0.2 * (said[2] == heard[2])

    def substitutions(self, said: Sound, heard: Sound) -> Iterator[tuple[str, str, str]]:
        yield "initial", said[0], heard[0]
        yield "final", said[1], heard[1]

    def pmlm_scores(self, sounds: Sequence[Sound]) -> Iterator[np.ndarray]:
        parts = self._numbered(sounds)
        return (self.similarity(said, parts) for said in parts.T)

    def ammlm_scores(
        self, sounds: Sequence[Sound], counts: PartCounts, as_printed: bool
    ) -> Iterator[np.ndarray]:
        by_initial = confusion_probabilities(self.initials, counts, "initial", as_printed)
        by_final = confusion_probabilities(self.finals, counts, "final", as_printed)
        initials, finals, _ = self._numbered(sounds)
        for initial, final in zip(initials, finals, strict=True):
            same_initial, same_final = initials == initial, finals == final
            yield np.maximum(
                by_final[final, finals] * same_initial, by_initial[initial, initials] * same_final
            )

    def homophone_key(self, sound: Sound) -> Sound:
        return sound[:2]

    def _numbered(self, sounds: Sequence[Sound]) -> np.ndarray:
        """[3, sounds]"""
        return np.array(
            [(self.initials.index(i), self.finals.index(f), int(tone)) for i, f, tone in sounds]
        ).T
