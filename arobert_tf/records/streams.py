"""Turn a document into one stream of token ids, with a capu label for each word if it is spoken."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf

from arobert_tf.formats.capu import CASES, CapuScheme
from arobert_tf.layers.capu_head import NO_LABEL
from arobert_tf.layers.spoken import Transcripts, case_ids, mark_ids, shows_case, spoken_form, stems
from arobert_tf.layers.tokenizer import Tokenizer, split_words

_MAX_COUNTED_SPELLINGS = 500_000


class TokenStream(NamedTuple):
    """`ids` and `labels`, one of each a piece. Only a word's first piece has a label; 0 if not spoken."""

    ids: np.ndarray
    labels: np.ndarray


@dataclass
class Habits:
    """How often each spelling of a word and each script has been seen."""

    spellings: Counter[str] = field(default_factory=Counter)
    scripts: Counter[int] = field(default_factory=Counter)

    def add(self, other: Self) -> None:
        """Take in the other's counts. Rare spellings are forgotten when there are too many."""
        self.scripts.update(other.scripts)
        self.spellings.update(other.spellings)
        if len(self.spellings) > _MAX_COUNTED_SPELLINGS:
            self.spellings = Counter(dict(self.spellings.most_common(_MAX_COUNTED_SPELLINGS // 2)))

    def learned(self, scheme: CapuScheme) -> CapuScheme:
        """`scheme`, with what these counts show about case, scripts and spellings added."""
        letters = {code: count for code, count in self.scripts.items() if code > 1}
        scripts = [code for code, count in letters.items() if count > 0.002 * sum(letters.values())]
        totals: Counter[str] = Counter()
        for spelling, count in self.spellings.items():
            totals[spelling.lower()] += count
        spellings = [
            spelling
            for spelling, count in self.spellings.items()
            if _is_habit(spelling, count, totals[spelling.lower()])
        ]
        return CapuScheme(
            scheme.marks,
            cased=scheme.cased or bool(totals),
            scripts=sorted({*scheme.scripts, *scripts}),
            spellings=list(dict.fromkeys([*scheme.spellings, *sorted(spellings)])),
        )


class StreamMaker:
    """Tokenises documents. Given a `scheme` it makes spoken form, and notes how words are spelt."""

    def __init__(self, tokenizer: Tokenizer, scheme: CapuScheme | None = None) -> None:
        self._tokenizer, self._scheme = tokenizer, scheme
        self._tokenize = tf.function(
            self._graph, input_signature=[tf.TensorSpec([], tf.string)], autograph=False
        )

    def __call__(self, document: str) -> tuple[TokenStream, Habits]:
        ids, labels, *seen = (tensor.numpy() for tensor in self._tokenize(document))
        if not seen:
            return TokenStream(ids, labels), Habits()
        spellings, counts, scripts = (array.tolist() for array in seen)
        spelt = Counter(dict(zip(map(bytes.decode, spellings), counts, strict=True)))
        return TokenStream(ids, labels), Habits(spelt, Counter(dict(enumerate(scripts))))

    def _graph(self, document: tf.Tensor) -> tuple[tf.Tensor, ...]:
        if self._scheme is None:
            words = split_words(document[None]).values
            return self._stream(words, tf.zeros_like(words, tf.int32))
        text = Transcripts.split(document[None])
        labels = mark_ids(text, self._scheme)[0] * len(CASES)
        cased = shows_case(text.words)
        labels += tf.where(cased, case_ids(text.words), len(self._scheme.labels))
        spellings, _, counts = tf.unique_with_counts(
            stems(text.words)[: tf.where(cased, tf.size(text.words), 0)]
        )
        characters = tf.strings.unicode_decode(text.words, "UTF-8").values
        scripts = tf.math.bincount(tf.strings.unicode_script(characters))
        return *self._stream(spoken_form(text.words), labels), spellings, counts, scripts

    def _stream(self, words: tf.Tensor, labels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        pieces = self._tokenizer.pieces(words)
        word_of = pieces.value_rowids()
        is_first = tf.range(pieces.row_splits[-1]) == tf.gather(pieces.row_splits, word_of)
        return pieces.values, tf.where(is_first, tf.gather(labels, word_of), NO_LABEL)


def _is_habit(spelling: str, count: int, total: int) -> bool:
    """Whether a word with a capital inside is nearly always written so."""
    if not any(character.isupper() for character in spelling[1:]):
        return False
    # The model can produce upper case where the context asks for it, but never mixed case. One
    # long word in capitals is more likely a heading than an acronym.
    if spelling.isupper():
        return count >= 0.8 * total and (count > 1 or len(spelling) <= 4)
    is_slip_of_shift_key = count == 1 and spelling[:2].isupper()
    return count > 0.5 * total and not is_slip_of_shift_key
