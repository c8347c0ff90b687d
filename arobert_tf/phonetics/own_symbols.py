"""Sounds that come from a user's lexicon alone, in whatever symbols it uses."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
import regex

from arobert_tf.errors import require
from arobert_tf.phonetics.phones import NOTHING, PhonePhonetics
from arobert_tf.phonetics.sounds import Sound, spelling_closeness

MAX_SYMBOLS = 1000


class OwnSymbols(PhonePhonetics):
    """Nothing is known of the symbols but how they are spelt."""

    letters: ClassVar[Mapping[str, Sound]] = {}

    def __init__(self, lexicon: Mapping[str, Sound], accent: Sequence[Sequence[str]]) -> None:
        if all(len(sound) == 1 for sound in lexicon.values()):  # As in IPA without spaces.
            lexicon = {word: tuple(regex.findall(r"\X", sound[0])) for word, sound in lexicon.items()}
        super().__init__(lexicon, accent)
        used = {symbol for sound in lexicon.values() for symbol in sound}
        cause = f"the lexicon has {len(used):,} symbols, and the limit is {MAX_SYMBOLS:,}"
        require(len(used) <= MAX_SYMBOLS, cause)
        self.symbols = (NOTHING, *sorted(used))

    def closeness(self) -> np.ndarray:
        return spelling_closeness(self.symbols)

    def pronounce(self, word: str) -> None:
        return None
