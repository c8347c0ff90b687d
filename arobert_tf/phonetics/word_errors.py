"""How likely each word is to go wrong, and what it then becomes."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from arobert_tf.phonetics.confusions import Confusions, Counts
from arobert_tf.phonetics.neighbors import SoftLabelSettings, neighbor_table
from arobert_tf.phonetics.sounds import Phonetics
from arobert_tf.phonetics.words import UNKNOWN_WORDS

# What holds for words in general counts as much as this many sightings of the word itself.
_PRIOR = 2
# Words that were mined no oftener than this show what befalls one that was never mined.
_RARE = 5
# Comparing words takes time by the square of their number, so only this many of the commonest are.
_MOST_SOUND_ALIKES = 20_000
# No word has brackets, so these cannot be taken for one.
_SWAPPED, _ADDED, _DROPPED = "(swapped)", "(added)", ""
_UNMINED_FATES = {_SWAPPED: 0.8, _ADDED: 0.1, _DROPPED: 0.1}


class WordErrors:
    """A word goes wrong as often (`risks`) and in the ways that the recogniser really got it wrong.

    The less is known of that, the likelier it is swapped for a sound-alike, dropped, or followed by another.
    """

    def __init__(
        self, frequencies: Counter[str], phonetics: Phonetics, confusions: Confusions | None
    ) -> None:
        # Confusions of format version 1 know substitutions only.
        outcomes = (
            (confusions.outcomes or confusions.tables.get("word", Counts())) if confusions else Counts()
        )
        mined: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for (said, heard), times in outcomes.items():
            mined[said][heard] = times
        fates, usual_risk = _fates_of_rare_words(mined if confusions and confusions.outcomes else {})
        alikes = _sound_alikes(frequencies, phonetics, confusions)
        self._added = _Choice(_added_words(outcomes) or frequencies)
        self._choices, self.risks = dict[str, _Choice](), dict[str, float]()
        for said in frequencies:
            odds = {heard: float(times) for heard, times in mined[said].items() if heard != said}
            self.risks[said] = (sum(odds.values()) + _PRIOR * usual_risk) / (mined[said].total() + _PRIOR)
            for fate, share in fates.items():
                for heard, part in (alikes.get(said, {said: 1}) if fate == _SWAPPED else {fate: 1}).items():
                    odds[heard] = odds.get(heard, 0) + _PRIOR * share * part
            self._choices[said] = _Choice(odds)

    def draw(self, said: str, generator: np.random.Generator) -> str:
        """What a word becomes when it does go wrong: any number of words."""
        heard = self._choices[said](generator)
        return f"{said} {self._added(generator)}" if heard == _ADDED else heard


class _Choice:
    def __init__(self, odds: Mapping[str, float]) -> None:
        self._words, self._bounds = list(odds), np.cumsum(list(odds.values()))

    def __call__(self, generator: np.random.Generator) -> str:
        return self._words[self._bounds.searchsorted(generator.random() * self._bounds[-1])]


def _fates_of_rare_words(mined: Mapping[str, Counter[str]]) -> tuple[dict[str, float], float]:
    """The share of each kind of error, and the chance of an error."""
    fates, seen = Counter[str](), 0
    for said, row in mined.items():
        for heard, times in row.items() if row.total() <= _RARE else ():
            seen += times
            if heard != said:
                is_plain = heard in (_DROPPED, *UNKNOWN_WORDS)
                fates[heard if is_plain else _ADDED if said in heard.split() else _SWAPPED] += times
    if not fates:
        return _UNMINED_FATES, 1.0
    return {fate: times / fates.total() for fate, times in fates.items()}, fates.total() / seen


def _added_words(outcomes: Counts) -> Counter[str]:
    added = Counter[str]()
    for (said, heard), times in outcomes.items():
        if said in (words := heard.split()):
            added.update({word: times for word in words if word != said})
    return added


def _sound_alikes(
    frequencies: Counter[str], phonetics: Phonetics, confusions: Confusions | None
) -> dict[str, dict[str, float]]:
    """Each word's chance of each other, among those of the texts and those that the recogniser printed."""
    tables, known = confusions.tables if confusions else {}, frequencies.copy()
    for (_, heard), times in tables.get("word", {}).items():
        known[heard] += times
    pool = [word for word, _ in known.most_common(_MOST_SOUND_ALIKES)]
    counts = np.array([known[word] for word in pool])
    table = neighbor_table(pool, counts, phonetics, SoftLabelSettings(), tables or None)
    return {
        said: {
            pool[other]: weight / weights.sum() for other, weight in zip(ids, weights, strict=True) if weight
        }
        for said, ids, weights in zip(pool, table.ids, table.weights * counts[table.ids], strict=True)
        if weights.any() and said in frequencies
    }
