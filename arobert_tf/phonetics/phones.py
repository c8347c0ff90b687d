"""Languages in which a word is a string of phones, compared by edit distance."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from string import ascii_lowercase
from typing import ClassVar

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from arobert_tf.phonetics.alignment import cheapest_pairs
from arobert_tf.phonetics.sounds import Part, PartCounts, Phonetics, Sound, confusion_probabilities

# ARPAbet, with six phones more for German. The features are place, manner and voicing for a
# consonant; height, backness and the kind of glide or rounding for a vowel.
_CONSONANTS = """
    P lips stop -    B lips stop +    F lips hiss -    V lips hiss +    M lips nose +    W lips glide +
    T ridge stop -   D ridge stop +   S ridge hiss -   Z ridge hiss +   N ridge nose +   L ridge side +
    R ridge glide +  TS ridge burst - TH teeth hiss -  DH teeth hiss +  Y palate glide +
    CH palate burst -  JH palate burst +  SH palate hiss -  ZH palate hiss +
    K back stop -    G back stop +    X back hiss -    NG back nose +   HH throat hiss -
"""
_VOWELS = """
    IY high front long   IH high front short   UW high back long   UH high back short
    UEW high mid long    UE high mid short     OEW mid mid round   OE low mid round
    EY mid front long    EH mid front short    OW mid back long    AO mid back short
    AH mid mid short     ER mid mid long       AE low front short  AA low back long
    AY low front glide   AW low back glide     OY mid back glide
"""
_FEATURES = {
    phone: (kind, *features)
    for kind, table in (("consonant", _CONSONANTS), ("vowel", _VOWELS))
    for phone, *features in np.reshape(table.split(), (-1, 4)).tolist()
}
_LETTER_PHONES = "AE B K D EH F G HH IH JH K L M N AO P K R S T AH V W S IY Z"
NOTHING = ""
SYMBOLS = (NOTHING, *_FEATURES)
# Only this many nearest sounds by plain edit distance get a score, which keeps a table to seconds.
_SHORTLIST = 150
_SOUNDS_AT_ONCE = 256


def _shared_features(said: str, heard: str) -> float:
    if NOTHING in (said, heard) or _FEATURES[said][0] != _FEATURES[heard][0]:
        return float(said == heard)
    return sum(map(str.__eq__, _FEATURES[said][1:], _FEATURES[heard][1:])) / 3


class PhonePhonetics(Phonetics):
    """A language supplies `pronounce`, as a tuple of `symbols`.

    The PMLM score is 1 less the edit distance over the longer length, where swapping two phones
    costs the share of their features that differ. The AMMLM score is the product of the mined
    probabilities along the likeliest alignment.
    """

    letters: ClassVar[Mapping[str, Sound]] = {
        letter: (phone,) for letter, phone in zip(ascii_lowercase, _LETTER_PHONES.split(), strict=True)
    }
    symbols: Sequence[str] = SYMBOLS

    def closeness(self) -> np.ndarray:
        """How alike the symbols are, whatever the accent, [said, heard]."""
        return np.array([[_shared_features(said, heard) for heard in SYMBOLS] for said in SYMBOLS])

    @cached_property
    def _costs(self) -> np.ndarray:
        return 1 - np.maximum(self.closeness(), self.agreements(self.symbols))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {symbol: number for number, symbol in enumerate(self.symbols)}

    def parts(self) -> list[Part]:
        return [Part("phone", self.symbols, 1.0, 1 - self._costs)]

    def read_sound(self, symbols: Sequence[str]) -> Sound | None:
        phones = tuple(symbol.rstrip("012").upper() for symbol in symbols)
        return phones if phones and all(map(_FEATURES.__contains__, phones)) else None

    def similarity(self, said: Sound, heard: Sound) -> float:
        return Levenshtein.normalized_similarity(said, heard)

    def substitutions(self, said: Sound, heard: Sound) -> Iterator[tuple[str, str, str]]:
        rows, columns = ([self._numbers[phone] for phone in sound] for sound in (said, heard))
        pairs = dict(cheapest_pairs(self._costs[rows][:, columns].tolist()))
        yield from (
            ("phone", phone, heard[pairs[i]] if i in pairs else NOTHING) for i, phone in enumerate(said)
        )
        yield from (("phone", NOTHING, phone) for j, phone in enumerate(heard) if j not in pairs.values())
        # Each place where nothing was inserted counts too, or an insertion would seem certain.
        yield from [("phone", NOTHING, NOTHING)] * len(said)

    def pmlm_scores(self, sounds: Sequence[Sound]) -> Iterator[np.ndarray]:
        return self._scores(sounds, self._costs, lambda distance, length: 1 - distance / length)

    def ammlm_scores(
        self, sounds: Sequence[Sound], counts: PartCounts, as_printed: bool
    ) -> Iterator[np.ndarray]:
        costs = -np.log(confusion_probabilities(self.symbols, counts, "phone", as_printed))
        return self._scores(sounds, costs, lambda distance, _: np.exp(-distance))

    def _scores(
        self,
        sounds: Sequence[Sound],
        costs: np.ndarray,
        score: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ) -> Iterator[np.ndarray]:
        lengths = np.array([len(sound) for sound in sounds])
        phones = np.zeros((len(sounds), lengths.max()), np.intp)
        phones[np.arange(lengths.max()) < lengths[:, None]] = [
            self._numbers[phone] for sound in sounds for phone in sound
        ]
        strings = ["".join(map(chr, row[:length])) for row, length in zip(phones, lengths, strict=True)]
        for start in range(0, len(sounds), _SOUNDS_AT_ONCE):
            some = strings[start : start + _SOUNDS_AT_ONCE]
            rough = cdist(some, strings, scorer=Levenshtein.distance, dtype=np.uint8)
            for said, heard in enumerate(np.argsort(rough, axis=1, kind="stable")[:, :_SHORTLIST], start):
                totals = _edit_costs(
                    phones[said, : lengths[said]], phones[heard, : lengths[heard].max()], costs
                )
                row = np.zeros(len(sounds), np.float32)
                distances = totals[lengths[heard], np.arange(len(heard))]
                row[heard] = score(distances, np.maximum(lengths[heard], lengths[said]))
                yield row


def _edit_costs(said: np.ndarray, heard: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The cost of turning `said` into each prefix of each row of `heard`, as [prefix length, rows]."""
    inserting = np.vstack([np.zeros(len(heard)), costs[0, heard.T].cumsum(axis=0)])
    totals = inserting
    for phone in said:
        arriving = totals + costs[phone, 0]
        arriving[1:] = np.minimum(arriving[1:], totals[:-1] + costs[phone][heard.T])
        totals = np.minimum.accumulate(arriving - inserting) + inserting
    return totals
