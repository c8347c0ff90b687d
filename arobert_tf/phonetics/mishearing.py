"""Simulate a recogniser, which swaps, drops and adds words."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arobert_tf.errors import InputError, require
from arobert_tf.phonetics.confusions import Confusions, Counts, phonetics_for
from arobert_tf.phonetics.neighbors import SoftLabelSettings, neighbor_table
from arobert_tf.phonetics.sounds import Phonetics
from arobert_tf.phonetics.words import UNKNOWN_WORDS, join_words, split_words, spoken_words

# What holds for words in general counts as much as this many sightings of the word itself.
_PRIOR = 2
# Words that were mined no oftener than this show what befalls one that was never mined.
_RARE = 5
# No word has brackets, so these cannot be taken for one.
_SWAPPED, _ADDED, _DROPPED = "(swapped)", "(added)", ""
_UNMINED_FATES = {_SWAPPED: 0.8, _ADDED: 0.1, _DROPPED: 0.1}


class Heard(NamedTuple):
    """Texts, and for each word of the originals in turn, how many words it became. `None` if all one."""

    texts: Sequence[str]
    counts: np.ndarray | None = None


class Mishearing:
    """Mishears a fixed list of texts: a share `rate` of the words, more in some texts and less in others.

    A word goes wrong as often and in the ways that the recogniser really got it wrong. The less is known
    of that, the likelier it is swapped for a sound-alike, dropped, or followed by another word.
    """

    def __init__(
        self, texts: Sequence[str], rate: float, language: str | None, confusions: Confusions | None
    ) -> None:
        require(0 <= rate <= 1, f"--noise is a share of the words, from 0 to 1, not {rate}")
        if (phonetics := phonetics_for(language, confusions)) is None:
            raise InputError("--noise needs a --language whose sounds are known, --confusions or a --lexicon")
        rows = [split_words(text) for text in texts]
        self._texts, self._words = texts, [word for row in rows for word in row]
        self._splits = np.cumsum([0, *map(len, rows)])
        self._spoken = {word: said[0] for word in set(self._words) if len(said := spoken_words(word)) == 1}
        frequencies = Counter(self._spoken[word] for word in self._words if word in self._spoken)
        outcomes = (
            (confusions.outcomes or confusions.tables.get("word", Counter())) if confusions else Counter()
        )
        mined: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for (said, heard), times in outcomes.items():
            mined[said][heard] = times

        fates, usual_risk = _fates_of_rare_words(
            mined, has_insertions=bool(confusions and confusions.outcomes)
        )
        self._added = _Choice(_added_words(outcomes) or frequencies)
        alikes, self._choices, risks = _sound_alikes(frequencies, phonetics, confusions), {}, {}
        for said in frequencies:
            odds = Counter({heard: float(times) for heard, times in mined[said].items() if heard != said})
            risks[said] = (odds.total() + _PRIOR * usual_risk) / (mined[said].total() + _PRIOR)
            for fate, share in fates.items():
                for heard, part in (alikes.get(said, {said: 1}) if fate == _SWAPPED else {fate: 1}).items():
                    odds[heard] += _PRIOR * share * part
            self._choices[said] = _Choice(odds)
        self._risks = _scaled(
            np.array([risks.get(self._spoken.get(word, ""), 0.0) for word in self._words]), rate
        )

    def draw(self, generator: np.random.Generator) -> Heard:
        """The texts, misheard afresh. None loses all its words."""
        # Errors come in bursts, and some utterances have none.
        severity = np.repeat(generator.uniform(0, 2, len(self._texts)), np.diff(self._splits))
        risks = self._risks + (severity - 1) * np.minimum(self._risks, 1 - self._risks)
        words, counts = list(self._words), np.ones(len(self._words), int)
        for at in np.flatnonzero(generator.random(len(words)) < risks).tolist():
            said = self._spoken[words[at]]
            heard = self._choices[said](generator)
            heard = f"{said} {self._added(generator)}" if heard == _ADDED else heard
            # The marks around a word stay.
            words[at], counts[at] = (
                heard and words[at].lower().replace(said, heard, 1),
                heard.count(" ") + bool(heard),
            )
        texts = []
        for text, (start, end) in zip(self._texts, pairwise(self._splits.tolist()), strict=True):
            is_changed = words[start:end] != self._words[start:end] and any(words[start:end])
            texts.append(join_words(filter(None, words[start:end])) if is_changed else text)
            if not is_changed:
                counts[start:end] = 1
        return Heard(texts, counts)


class _Choice:
    def __init__(self, odds: Mapping[str, float]) -> None:
        self._words, self._bounds = list(odds), np.cumsum(list(odds.values()))

    def __call__(self, generator: np.random.Generator) -> str:
        return self._words[self._bounds.searchsorted(generator.random() * self._bounds[-1])]


def _fates_of_rare_words(
    mined: Mapping[str, Counter[str]], has_insertions: bool
) -> tuple[dict[str, float], float]:
    """The share of each kind of error, and the chance of an error."""
    fates, seen = Counter[str](), 0
    for said, row in mined.items():
        for heard, times in row.items() if row.total() <= _RARE else ():
            seen += times
            if heard != said:
                is_plain = heard in (_DROPPED, *UNKNOWN_WORDS)
                fates[heard if is_plain else _ADDED if said in heard.split() else _SWAPPED] += times
    if not (fates and has_insertions):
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
    pool, counts = list(known), np.array(list(known.values()))
    table = neighbor_table(pool, counts, phonetics, SoftLabelSettings(), tables or None)
    return {
        said: {
            pool[other]: weight / weights.sum() for other, weight in zip(ids, weights, strict=True) if weight
        }
        for said, ids, weights in zip(pool, table.ids, table.weights * counts[table.ids], strict=True)
        if weights.any() and said in frequencies
    }


def _scaled(risks: np.ndarray, rate: float) -> np.ndarray:
    """The risks in proportion, as far as they stay below 1, with `rate` as the mean of those above 0."""
    wanted = rate * np.count_nonzero(risks)
    for _ in range(20):
        risks = np.minimum(risks * wanted / max(risks.sum(), 1e-9), 1)
    return risks
