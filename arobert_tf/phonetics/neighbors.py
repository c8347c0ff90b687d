"""Each token's sound-alike neighbours, and their share of its soft label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arobert_tf.errors import require
from arobert_tf.phonetics.sounds import PartCounts, Phonetics, Sound


@dataclass(frozen=True)
class SoftLabelSettings:
    """The paper's k (`neighbors`) and M (`own_weight`), and how AMMLM departs from the paper.

    One syllable may take at most `syllable_cap` of a token's AMMLM neighbours. `as_printed` lifts
    that cap and normalises the confusions over the symbol said, as the paper's equations do.
    """

    neighbors: int = 30
    own_weight: float = 0.4
    syllable_cap: int = 5
    as_printed: bool = False

    def __post_init__(self) -> None:
        require(1 <= self.neighbors <= 1000, "the number of neighbours must be from 1 to 1000")
        require(0 < self.own_weight <= 1, "a token's own weight must be above 0 and at most 1")
        require(self.syllable_cap >= 1, "the syllable cap must be at least 1")


class NeighborTable(NamedTuple):
    """`ids` and `weights`, both [vocabulary, k]. A token keeps the weight that its row leaves of 1."""

    ids: np.ndarray
    weights: np.ndarray

    def soft_labels(self) -> tuple[np.ndarray, np.ndarray]:
        """The ids and weights with each token itself in front, [vocabulary, k + 1]."""
        own, kept = np.arange(len(self.ids), dtype=np.int32), 1 - self.weights.sum(axis=1)
        return np.column_stack([own, self.ids]), np.column_stack([kept, self.weights])


def neighbor_table(
    words: Sequence[str],
    frequencies: np.ndarray,
    phonetics: Phonetics,
    settings: SoftLabelSettings,
    confusions: PartCounts | None = None,
) -> NeighborTable:
    """The AMMLM table for mined `confusions`, or without them the PMLM table.

    Ties go to the more frequent word, then to the lower id. Unused slots have id 0 and weight 0.
    """
    k = settings.neighbors
    table = NeighborTable(np.zeros((len(words), k), np.int32), np.zeros((len(words), k), np.float32))
    by_frequency = np.argsort(-np.asarray(frequencies), kind="stable")
    spoken = {int(word_id): sound for word_id in by_frequency if (sound := phonetics.sound(words[word_id]))}
    if not spoken:
        return table
    sounds = {sound: number for number, sound in enumerate(dict.fromkeys(spoken.values()))}
    word_ids, sound_of = np.array(list(spoken)), np.array([sounds[sound] for sound in spoken.values()])
    if confusions is None:
        scores = phonetics.pmlm_scores(list(sounds))
    else:
        scores = phonetics.ammlm_scores(list(sounds), confusions, settings.as_printed)
    syllables = [phonetics.homophone_key(sound) for sound in spoken.values()]
    cap = k if confusions is None or settings.as_printed else settings.syllable_cap

    for number, row in enumerate(scores):
        # Words that sound the same share one ranking; each then takes itself out of it.
        score = row.astype(np.float32)[sound_of]  # Rounded, so that equal sums tie.
        candidates = np.flatnonzero(score > 0)
        ranked = candidates[np.argsort(-score[candidates], kind="stable")]
        shortlist = _take(ranked.tolist(), syllables, cap + 1, 2 * k + 2)
        for own in np.flatnonzero(sound_of == number):
            chosen = _take([other for other in shortlist if other != own], syllables, cap, k)
            table.ids[word_ids[own], : len(chosen)] = word_ids[chosen]
            shares = score[chosen] / score[chosen].sum()
            table.weights[word_ids[own], : len(chosen)] = (1 - settings.own_weight) * shares
    return table


def _take(ranked: list[int], syllables: list[Sound], cap: int, count: int) -> list[int]:
    taken: list[int] = []
    uses: dict[Sound, int] = {}
    for candidate in ranked:
        used = uses[syllables[candidate]] = uses.get(syllables[candidate], 0) + 1
        if used <= cap:
            taken.append(candidate)
            if len(taken) == count:
                break
    return taken
