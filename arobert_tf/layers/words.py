"""The words of a text, where each stands in it, and what a tagger reads of them, in the graph."""

from typing import NamedTuple, Self

import tensorflow as tf

from arobert_tf.layers.spoken import INITIALISM, after, spoken_form
from arobert_tf.layers.strings import regex_split
from arobert_tf.layers.tokenizer import WORD_BREAK, Tokenizer
from arobert_tf.phonetics.words import SPACE

# What may cling to a word without being part of a name: marks, quotes, emoji and invisible characters.
_CLINGING = r"(?:[^\P{P}%#@&]|[\p{So}\p{Sk}\p{Cf}\p{Cc}\p{Me}\x{FE0E}\x{FE0F}])"


class Words(NamedTuple):
    """A batch of texts as one flat list of words, which `splits` divides into rows.

    A word is `lead + core + trail`, as in `("Ada),`, and is followed by its gap. Its core runs from
    `starts` to `ends`, in code points of its text.
    """

    leads: tf.Tensor
    cores: tf.Tensor
    trails: tf.Tensor
    gaps: tf.Tensor
    starts: tf.Tensor
    ends: tf.Tensor
    splits: tf.Tensor

    @classmethod
    def split(cls, text: tf.Tensor) -> Self:
        """Take `string[batch]` apart."""
        parts = regex_split(text, WORD_BREAK, WORD_BREAK)
        is_word = ~tf.strings.regex_full_match(parts.values, f"[{SPACE}]+")
        at = tf.where(is_word)[:, 0]
        splits = narrow_splits(parts.row_splits, at)
        offsets = tf.pad(tf.cumsum(_length(parts.values)), [[1, 0]])
        row_of_part = parts.value_rowids()
        row_offsets = tf.gather(offsets, tf.gather(parts.row_splits, tf.gather(row_of_part, at)))

        words = tf.gather(parts.values, at)
        rest = tf.strings.regex_replace(words, f"^{_CLINGING}+", "")
        cores = tf.strings.regex_replace(rest, f"{_CLINGING}+$", "")
        abbreviated = tf.strings.regex_full_match(rest, rf"{INITIALISM}\.{_CLINGING}*")
        cores = tf.where(abbreviated, cores + ".", cores)
        cores, rest = tf.where(rest == "", words, cores), tf.where(rest == "", words, rest)
        leads = tf.strings.substr(words, tf.zeros_like(at, tf.int32), _bytes(words) - _bytes(rest))
        starts = tf.gather(offsets, at) - row_offsets + _length(leads)
        gaps = tf.gather(tf.concat([tf.where(is_word, "", parts.values), [""]], 0), at + 1)
        return cls(leads, cores, after(rest, cores), gaps, starts, starts + _length(cores), splits)

    @property
    def whole(self) -> tf.Tensor:
        """The words as they were typed."""
        return self.leads + self.cores + self.trails

    @property
    def rows(self) -> tf.Tensor:
        """The row of each word."""
        return tf.ragged.row_splits_to_segment_ids(self.splits)

    @property
    def said(self) -> tf.Tensor:
        """The numbers of the words that have a letter or a digit, and so are more than a mark."""
        return tf.where(tf.strings.regex_full_match(self.cores, r".*[\pL\pN].*"))[:, 0]

    def spoken(self, chosen: tf.Tensor) -> tf.Tensor:
        """The words with these numbers, in lower case and without marks."""
        return spoken_form(tf.gather(self.cores, chosen))

    def text_between(self, firsts: tf.Tensor, lasts: tf.Tensor) -> tf.Tensor:
        """The text from the core of each word in `firsts` to that of the word in `lasts`."""
        inner = tf.ragged.range(firsts, lasts)
        links = self.cores + self.trails + self.gaps + tf.roll(self.leads, -1, 0)
        before_last = tf.strings.unsorted_segment_join(
            tf.gather(links, inner.values), inner.value_rowids(), tf.size(firsts)
        )
        return before_last + tf.gather(self.cores, lasts)


class Reading(NamedTuple):
    """What the encoder is given: the `pieces` of each part, and the word that each part is of.

    Each word numbered in `read` gets a tag, from the part numbered in `cores`.
    """

    pieces: tf.RaggedTensor
    owners: tf.Tensor
    read: tf.Tensor
    cores: tf.Tensor

    @classmethod
    def of(cls, words: Words, tokenizer: Tokenizer, spoken: bool) -> Self:
        """Marks stand apart, as in CoNLL files; or in `spoken` form they are left out."""
        if spoken:
            read = words.said
            pieces = tokenizer.pieces(words.spoken(read), at_least_one=True)
            return cls(pieces, read, read, tf.range(tf.size(read, tf.int64)))
        parts = tf.stack([words.leads, words.cores, words.trails], axis=1)
        at = tf.where(parts != "")
        pieces = tokenizer.pieces(tf.gather_nd(parts, at), at_least_one=True)
        return cls(pieces, at[:, 0], tf.range(words.splits[-1]), tf.where(at[:, 1] == 1)[:, 0])


def narrow_splits(splits: tf.Tensor, kept: tf.Tensor) -> tf.Tensor:
    """The row splits of the values that `kept` numbers, in rising order."""
    return tf.searchsorted(kept, splits, out_type=tf.int64)


def _length(text: tf.Tensor) -> tf.Tensor:
    return tf.strings.length(text, "UTF8_CHAR")


def _bytes(text: tf.Tensor) -> tf.Tensor:
    return tf.strings.length(text)
