"""Simulate a recogniser, which swaps, drops and adds words."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arobert_tf.errors import InputError, require
from arobert_tf.phonetics.confusions import Confusions, phonetics_for
from arobert_tf.phonetics.word_errors import WordErrors
from arobert_tf.phonetics.words import join_words, split_words, spoken_words


class Heard(NamedTuple):
    """Texts, and for each word of the originals in turn, how many words it became. `None` if all one."""

    texts: Sequence[str]
    counts: np.ndarray | None = None


class Mishearing:
    """Mishears a fixed list of texts: a share `rate` of the words, more in some texts and less in others."""

    def __init__(
        self, texts: Sequence[str], rate: float, language: str | None, confusions: Confusions | None
    ) -> None:
        require(0 <= rate <= 1, f"--noise is a share of the words, from 0 to 1, not {rate}")
        if (phonetics := phonetics_for(language, confusions)) is None:
            raise InputError("--noise needs a --language whose sounds are known, --confusions or a --lexicon")
        rows = [split_words(text) for text in texts]
        self._texts, self._words = texts, [word for row in rows for word in row]
        self._splits = np.cumsum([0, *map(len, rows)])
        self._spoken = {word: found[0] for word in set(self._words) if len(found := spoken_words(word)) == 1}
        spoken = [self._spoken.get(word, "") for word in self._words]
        self._errors = WordErrors(Counter(filter(None, spoken)), phonetics, confusions)
        self._risks = _scaled(np.array([self._errors.risks.get(word, 0.0) for word in spoken]), rate)

    def draw(self, generator: np.random.Generator) -> Heard:
        """The texts, misheard afresh. None loses all its words."""
        # Errors come in bursts, and some utterances have none.
        severity = np.repeat(generator.uniform(0, 2, len(self._texts)), np.diff(self._splits))
        risks = self._risks + (severity - 1) * np.minimum(self._risks, 1 - self._risks)
        words, counts = list(self._words), np.ones(len(self._words), int)
        for at in np.flatnonzero(generator.random(len(words)) < risks).tolist():
            said = self._spoken[words[at]]
            heard = self._errors.draw(said, generator)
            words[at] = heard and words[at].lower().replace(said, heard, 1)  # The marks around it stay.
            counts[at] = len(heard.split())
        texts = []
        for text, (start, end) in zip(self._texts, pairwise(self._splits.tolist()), strict=True):
            is_changed = words[start:end] != self._words[start:end] and any(words[start:end])
            texts.append(join_words(filter(None, words[start:end])) if is_changed else text)
            if not is_changed:
                counts[start:end] = 1
        return Heard(texts, counts)


def _scaled(risks: np.ndarray, rate: float) -> np.ndarray:
    """The risks in proportion, as far as they stay below 1, with `rate` as the mean of those above 0."""
    wanted = rate * np.count_nonzero(risks)
    for _ in range(20):
        risks = np.minimum(risks * wanted / max(risks.sum(), 1e-9), 1)
    return risks
