"""Find where in an utterance each labelled value was said, though it may have been misheard."""

from collections.abc import Sequence
from itertools import chain

from rapidfuzz.distance import Levenshtein

from arobert_tf.formats.utterances import Item
from arobert_tf.phonetics.sounds import Phonetics
from arobert_tf.phonetics.words import split_words, spoken_words

_LEAST_SIMILARITY = 0.5
_EXTRA_WORDS = 2


def locate(text: str, items: Sequence[Item], phonetics: Phonetics | None) -> list[tuple[Item, int, int]]:
    """Each item that can be found, with the words from a start to an end that say its value.

    Longer values choose first, and no word serves twice. A value that is repeated exactly is found each time.
    """
    heard = _forms(text)
    sounds, free = [_symbols(word, phonetics) for word in heard], [True] * len(heard)
    found: list[tuple[Item, int, int]] = []
    values = {item: [word for word in _forms(item[2]) if word] for item in items if len(item) == 3}
    for item, said in sorted(values.items(), key=lambda entry: -len(entry[1])):
        wanted = [*chain.from_iterable(_symbols(word, phonetics) for word in said)]
        ranked = sorted(
            (
                heard[start:end] != said,
                -Levenshtein.normalized_similarity(wanted, [*chain.from_iterable(sounds[start:end])]),
                abs(end - start - len(said)),
                start,
                end,
            )
            for start in range(len(heard))
            for end in range(start + 1, min(start + len(said) + _EXTRA_WORDS, len(heard)) + 1)
            if heard[start] and heard[end - 1] and all(free[start:end])
        )
        for rank, (differs, similarity, _, start, end) in enumerate(ranked):
            if -similarity < _LEAST_SIMILARITY or (rank and (differs or len(wanted) <= 2)):
                break
            if all(free[start:end]):
                free[start:end] = [False] * (end - start)
                found.append((item, start, end))
    return found


def _forms(text: str) -> list[str]:
    return ["".join(spoken_words(word)) for word in split_words(text)]


def _symbols(word: str, phonetics: Phonetics | None) -> Sequence[str]:
    if phonetics is None:
        return word
    if sound := phonetics.sound(word):
        return phonetics.homophone_key(sound)
    return [symbol for letter in word for symbol in phonetics.letters.get(letter, letter)]
