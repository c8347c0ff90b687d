"""Split written text into the words that were spoken and everything between them, in the graph."""

from typing import NamedTuple, Self

import tensorflow as tf
import tensorflow_text as tf_text

from arobert_tf.formats.capu import LOWER, NO_MARK, TITLE, UPPER, CapuScheme
from arobert_tf.layers.strings import regex_split
from arobert_tf.phonetics.words import SPACE

# Some corpora split these off (`do n't`). They still belong to the word before.
CLITIC = r"(?i:n['’]t|['’](?:s|m|re|ve|ll|d))"
_UNKNOWN_WORD = r"(?i:<unk>|\[unk\])"
_TAG = r"<[^\s<>][^<>]{0,200}>|\[[^\[\]]{1,80}\]|\{[^{}]{1,80}\}|&(?:amp|lt|gt|nbsp|quot|lrm|rlm);"
_FIRST = r"[^\P{L}\p{Han}]|[^\P{N}\p{Han}]"
_INNER = rf"[^{SPACE}\p{{Han}}<\[{{、。，！？：；《》「」『』（）【】“”،؛؟]"
_WORD = (
    rf"{_UNKNOWN_WORD}|\p{{Han}}\p{{M}}*"
    rf"|(?:[@#]?(?:{_FIRST})|\.[0-9])(?:{_INNER}*(?:{_FIRST}|\p{{M}}))?(?: {CLITIC}\b)?"
)
INITIALISM = r"(?:\p{L}\.)+\p{L}"
_STRAY_SHARE = 0.02


class Transcripts(NamedTuple):
    """A batch of texts as one flat list of words. Row i is `leads[i]`, then its words and gaps in turn.

    A word here starts and ends with a letter or digit. Its gap is all that comes before the next
    word: marks, quotes, spaces, emoji, and tags such as `[music]` or `<i>`.
    """

    words: tf.Tensor
    gaps: tf.Tensor
    leads: tf.Tensor
    splits: tf.Tensor

    @classmethod
    def split(cls, text: tf.Tensor) -> Self:
        """Take `string[batch]` apart."""
        pattern = f"{_WORD}|{_TAG}"
        parts = regex_split(text, pattern, pattern)
        is_word = tf.strings.regex_full_match(parts.values, _WORD)
        words_so_far = tf.cumsum(tf.cast(is_word, tf.int64))
        splits = tf.gather(tf.pad(words_so_far, [[1, 0]]), parts.row_splits)
        # Each row has one slot for its lead and one for each word's gap.
        slots = words_so_far + parts.value_rowids()
        rows = tf.range(parts.nrows())
        between = tf.strings.unsorted_segment_join(
            tf.where(is_word, "", parts.values), slots, splits[-1] + parts.nrows()
        )
        at_words = tf.where(is_word)[:, 0]
        gaps = tf.gather(between, tf.gather(slots, at_words))
        return cls(tf.gather(parts.values, at_words), gaps, tf.gather(between, splits[:-1] + rows), splits)

    @property
    def rows(self) -> tf.Tensor:
        """The row of each word."""
        return tf.ragged.row_splits_to_segment_ids(self.splits)

    def by_row(self, values: tf.Tensor) -> tf.RaggedTensor:
        """One value a word, as [batch, (words)]."""
        return tf.RaggedTensor.from_row_splits(values, self.splits, validate=False)

    def count(self, chosen: tf.Tensor) -> tf.Tensor:
        """How many words of each row are `chosen`."""
        return tf.math.unsorted_segment_sum(tf.cast(chosen, tf.int32), self.rows, tf.size(self.leads))

    def join(self, chosen: tf.Tensor | bool = True) -> tf.Tensor:
        """The `chosen` words of each row with their gaps, without the lead."""
        parts = tf.where(chosen, self.words + self.gaps, "")
        return tf.strings.unsorted_segment_join(parts, self.rows, tf.size(self.leads))


def spoken_form(words: tf.Tensor) -> tf.Tensor:
    """What the model reads for each word."""
    lowered = tf.strings.lower(tf.strings.regex_replace(words, " ", ""), "utf-8")
    return tf_text.normalize_utf8(tf.strings.regex_replace(lowered, "’", "'"), "NFC")


def stems(words: tf.Tensor) -> tf.Tensor:
    """Each word without its clitic: `NASA` for `NASA's`."""
    return tf.strings.regex_replace(words, rf"(.)(?: {CLITIC}|['’](?i:s|m|re|ve|ll|d))$", r"\1")


def after(text: tf.Tensor, prefixes: tf.Tensor) -> tf.Tensor:
    """What is left of each string once as many bytes as its prefix has are taken off."""
    return tf.strings.substr(text, tf.strings.length(prefixes), tf.strings.length(text))


def has_capitals(words: tf.Tensor) -> tf.Tensor:
    """Whether each word has an upper-case letter."""
    return tf.strings.regex_full_match(words, r".*[\p{Lu}\p{Lt}].*")


def has_small_letters(words: tf.Tensor) -> tf.Tensor:
    """Whether each word has a lower-case letter."""
    return tf.strings.regex_full_match(words, r".*\p{Ll}.*")


def shows_case(words: tf.Tensor) -> tf.Tensor:
    """Whether a text was written with case, and not in one case with perhaps a few strays."""
    capitals, small = (
        tf.math.count_nonzero(has(words), dtype=tf.float32) for has in (has_capitals, has_small_letters)
    )
    return tf.minimum(capitals, small) > _STRAY_SHARE * tf.maximum(capitals, small)


def case_ids(words: tf.Tensor) -> tf.Tensor:
    """The case of each word. A single capital, as in `I`, is title case."""
    upper = tf.strings.regex_full_match(stems(words), r"\P{Ll}*\p{Lu}\P{Ll}*\p{Lu}\P{Ll}*")
    title = tf.strings.regex_full_match(words, r"[\p{Lu}\p{Lt}].*")
    return tf.where(upper, UPPER, tf.where(title, TITLE, LOWER))


def mark_ids(transcripts: Transcripts, scheme: CapuScheme) -> tuple[tf.Tensor, tf.Tensor]:
    """The last mark in each word's gap, and whether the gap has a mark at all, even one not in the set."""
    ids = scheme.mark_ids()
    # The last dot of `u.s.` belongs to the word.
    abbreviated = tf.strings.regex_full_match(transcripts.words, INITIALISM)
    gaps = tf.where(abbreviated, tf.strings.regex_replace(transcripts.gaps, r"^\.", ""), transcripts.gaps)
    marks = "".join(rf"\x{{{ord(mark):X}}}" for mark in ids)
    found = tf.strings.regex_replace(gaps, f"{_TAG}|[^{marks}]", "")
    last = tf.strings.regex_replace(found, ".*(.)", r"\1")
    matches = tf.cast(last[:, None] == tf.constant(list(ids)), tf.int32)
    return NO_MARK + tf.reduce_sum(matches * list(ids.values()), axis=1), last != ""


def script_counts(words: tf.Tensor, scripts: list[int]) -> tuple[tf.Tensor, tf.Tensor]:
    """For each word, how many characters are in one of `scripts`, and how many are in any script."""
    characters = tf.strings.unicode_decode(words, "UTF-8")
    codes = tf.strings.unicode_script(characters.values)
    known = tf.reduce_any(codes[:, None] == tf.constant(scripts, tf.int32), axis=1)
    flags = tf.cast(tf.stack([known, codes > 1], axis=1), tf.int32)  # 0 and 1 are shared by all scripts.
    counts = tf.math.unsorted_segment_sum(flags, characters.value_rowids(), tf.size(words))
    return counts[:, 0], counts[:, 1]
