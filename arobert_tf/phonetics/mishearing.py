"""Simulate a recogniser by swapping words for ones that it might print instead."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from arobert_tf.errors import require
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.phonetics.languages import phonetics_of
from arobert_tf.phonetics.neighbors import SoftLabelSettings, neighbor_table
from arobert_tf.phonetics.words import replace_words, split_words

# All of a word's sound-alikes together are as likely as this many mined substitutions.
_WEIGHT_OF_SOUND_ALIKES = 2


class Mishearing:
    """Mishears a fixed list of texts, replacing a share `rate` of the words that have a sound.

    A word is replaced as the recogniser really replaced it, or by a sound-alike among the words of
    the texts and the confusions, the common ones more often.
    """

    def __init__(
        self, texts: Sequence[str], rate: float, language: str | None, confusions: Confusions | None
    ) -> None:
        require(0 <= rate <= 1, f"--noise is a share of the words, from 0 to 1, not {rate}")
        language = confusions.language if confusions else language
        require(language, "--noise needs --language, --confusions or an encoder that was pre-trained here")
        self._texts, self._rate = texts, rate
        self._words = [split_words(text) for text in texts]
        frequencies = Counter(word.lower() for words in self._words for word in words)
        odds: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for (said, heard), times in confusions.tables["word"].items() if confusions else ():
            odds[said][heard] = times
            frequencies[heard] += times
        pool, counts = list(frequencies), np.array(list(frequencies.values()))
        mined = confusions.tables if confusions else None
        table = neighbor_table(pool, counts, phonetics_of(str(language)), SoftLabelSettings(), mined)
        for said, ids, weights in zip(pool, table.ids, table.weights * counts[table.ids], strict=True):
            for heard, weight in zip(ids[weights > 0], weights[weights > 0] / weights.sum(), strict=True):
                odds[said][pool[heard]] = odds[said].get(pool[heard], 0) + _WEIGHT_OF_SOUND_ALIKES * weight
        self._choices = {said: (list(row), np.cumsum(list(row.values()))) for said, row in odds.items()}

    def draw(self, generator: np.random.Generator) -> list[str]:
        """The texts, misheard afresh."""
        return [
            replace_words(text, [self._hear(word, generator) for word in words])
            for text, words in zip(self._texts, self._words, strict=True)
        ]

    def _hear(self, word: str, generator: np.random.Generator) -> str:
        if word.lower() not in self._choices or generator.random() >= self._rate:
            return word
        heard, cumulative_odds = self._choices[word.lower()]
        return heard[np.searchsorted(cumulative_odds, generator.random() * cumulative_odds[-1])]
