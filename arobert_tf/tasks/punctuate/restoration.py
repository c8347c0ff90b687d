"""From the model's scores to text in which only case and marks have changed."""

from typing import NamedTuple

import tensorflow as tf

from arobert_tf.formats.capu import CASES, LOWER, NO_MARK, TITLE, CapuScheme
from arobert_tf.layers import CRF
from arobert_tf.layers.crf import FORBIDDEN
from arobert_tf.layers.spoken import (
    Transcripts,
    after,
    has_capitals,
    has_small_letters,
    mark_ids,
    script_counts,
)
from arobert_tf.phonetics.words import SPACE
from arobert_tf.tasks.punctuate.spelling import Names, lower, recase

# These keep their case. So does a word with a NUL, where TensorFlow's case mapping would cut it off.
_ADDRESS_OR_TAG = r".*(?:[@#=<\[\\\x00]|://|(?i:^www\.|[\pL\pN]{2}\.\pL{2})).*"
_SPEAKER_CHANGE = r"(?s).*(?:>>|&gt;&gt;).*"
# A new mark goes after closing quotes and signs such as %, and before spaces, tags and opening brackets.
_BEFORE_NEW_MARK = rf"(?s)^([^{SPACE}\p{{Ps}}\p{{Pi}}<>&]*).*"
# Above this share of words in capitals, the case of a text says nothing.
_ALL_CAPITALS_SHARE = 0.8


class Restored(NamedTuple):
    """The new text, and for each word its mark's id and whether its script is unknown."""

    text: Transcripts
    marks: tf.Tensor
    foreign: tf.Tensor


def restore(
    text: Transcripts,
    emissions: tf.Tensor,
    crf: CRF,
    scheme: CapuScheme,
    names: Names,
    settled: tf.Tensor,
    closed: tf.Tensor,
) -> Restored:
    """Decode `emissions` [words, labels] under what the text already says, and write the result.

    Marks that are there stay, and so do capitals unless the whole row is in capitals. `settled`
    words were emitted earlier and cannot change. A `closed` row ends with a sentence's end.
    """
    rows, place = text.rows, tf.range(text.splits[-1])
    is_first, is_last = place == tf.gather(text.splits, rows), place + 1 == tf.gather(text.splits, rows + 1)
    given_marks, has_mark = mark_ids(text, scheme)
    in_known_script, in_any_script = script_counts(text.words, scheme.scripts)
    foreign = (in_known_script == 0) & (in_any_script > 0)
    new_speaker = tf.strings.regex_full_match(text.gaps, _SPEAKER_CHANGE)
    lowered = lower(text.words)
    spelt, name_goes_on = names(lowered, ~(is_last | new_speaker) & (~has_mark | _is_short(text.words)))

    # Marks: which of them each word may take.
    ends_sentence, all_marks = tf.constant(scheme.ends_sentence()), tf.range(len(scheme.marks) + 1)
    is_fixed = has_mark | settled | foreign | name_goes_on
    must_end = (new_speaker | (is_last & tf.gather(closed, rows))) & any(scheme.ends_sentence())
    allowed = tf.where(
        is_fixed[:, None], all_marks == given_marks[:, None], ~must_end[:, None] | ends_sentence
    )
    penalties = tf.repeat(tf.where(allowed, 0.0, FORBIDDEN), len(CASES), axis=1)
    penalties += scheme.label_offsets()
    # Cases: a row starts with a capital, and the transitions carry that on to its other words.
    if scheme.cased:
        is_lower = tf.range(len(scheme.labels)) % len(CASES) == LOWER
        has_case = tf.strings.upper(lowered, "utf-8") != lowered
        penalties += tf.where((is_first & has_case & ~settled)[:, None] & is_lower, FORBIDDEN, 0.0)
    labels = crf.decode_flat(emissions + penalties, text.splits)
    marks, cases = labels // len(CASES), labels % len(CASES)

    # A mark that the model does not know, or an ellipsis, leaves the next word's case to the model.
    trails_off = tf.strings.regex_full_match(text.gaps, r"(?s).*(?:[;…]|\.\.).*")
    follows_end = tf.roll((tf.gather(ends_sentence, marks) & ~trails_off) | new_speaker, 1, 0)
    words = tf.where(_has_deliberate_case(text, ~settled), text.words, recase(lowered, cases))
    words = tf.where(spelt != "", spelt, words)
    words = tf.where((is_first | follows_end) & ~has_capitals(words), recase(words, TITLE), words)
    untouched = settled | foreign | tf.strings.regex_full_match(text.words, _ADDRESS_OR_TAG)

    new_marks = tf.gather(tf.constant(["", *scheme.marks]), tf.where(is_fixed, NO_MARK, marks))
    before = tf.strings.regex_replace(text.gaps, _BEFORE_NEW_MARK, r"\1")
    new_marks = tf.where(before == new_marks, "", new_marks)  # `u.s.` needs no second dot.
    gaps = before + new_marks + after(text.gaps, before)
    return Restored(text._replace(words=tf.where(untouched, text.words, words), gaps=gaps), marks, foreign)


def _is_short(words: tf.Tensor) -> tf.Tensor:
    """Whether a word could be an initial or a title, whose dot does not break a name."""
    return tf.strings.length(words) <= 2


def _has_deliberate_case(text: Transcripts, counted: tf.Tensor) -> tf.Tensor:
    capitals = has_capitals(text.words)
    small = has_small_letters(text.words)
    share = text.count(counted & capitals & ~small) / text.count(counted & (capitals | small))
    return capitals & tf.gather(share < _ALL_CAPITALS_SHARE, text.rows)
