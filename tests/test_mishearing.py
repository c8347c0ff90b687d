from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arobert_tf import Confusions
from arobert_tf.phonetics.mishearing import Mishearing
from arobert_tf.phonetics.words import split_words
from arobert_tf.tasks.tag.data import follow

TAGS = ["O", "B-X", "I-X"]


def mined(language, *pairs):
    confusions = Confusions(language)
    for said, heard in pairs:
        confusions.add(split_words(said), split_words(heard))
    return confusions


def draw(texts, rate, confusions, language=None):
    return Mishearing(texts, rate, language, confusions).draw(np.random.default_rng(0))


def test_each_word_has_its_outcome():
    confusions = mined("en", ("add it to my playlist", "add to my pay list"), ("play adele", "play <unk>"))
    errors = {pair for pair in confusions.outcomes if pair[0] != pair[1]}
    assert errors == {("it", ""), ("playlist", "pay list"), ("adele", "<unk>")}
    assert confusions.outcomes.total() == confusions.reference_words == 7


def test_words_go_wrong_as_often_and_as_they_were_mined():
    pairs = [("open my playlist", heard) for heard in ("open my pay list",) * 3 + ("open my",)]
    heard = Counter(draw(["open my playlist."] * 3000, 0.2, mined("en", *pairs * 200)).texts)
    # All the errors fall on one word in three, so it has a rate of 0.6.
    assert heard["open my pay list."] == pytest.approx(3000 * 0.6 * 0.75, rel=0.08)
    assert heard["open my"] == pytest.approx(3000 * 0.6 * 0.25, rel=0.15)


def test_without_confusions_words_are_swapped_dropped_and_added():
    heard = draw(["是四"] * 5000, 0.3, None, "zh")
    assert np.bincount(heard.counts)[[0, 2]] / 10_000 == pytest.approx([0.03, 0.03], abs=0.006)
    assert heard.texts.count("四四") > 400 and all(heard.texts)


@given(st.lists(st.text("是四 ab，.", max_size=12), max_size=5))
def test_the_counts_tell_how_many_words_came_of_each(texts):
    heard = draw(texts, 0.5, mined("zh", ("是四", "a是是"), ("四ab", "四")))
    ends = np.cumsum([0, *(len(split_words(text)) for text in texts)])
    assert np.diff(np.r_[0, heard.counts.cumsum()][ends]).tolist() == [
        len(split_words(t)) for t in heard.texts
    ]


def test_labels_follow_their_words():
    ids, counts = np.array([1, 2, 0, 1, 1]), np.array([0, 1, 2, 2, 1])
    assert follow(ids, counts, TAGS, has_spans=True).tolist() == [1, 0, 0, 1, 2, 1]
    assert follow(ids, counts, TAGS, has_spans=False).tolist() == [2, 0, 0, 1, 1, 1]
    chances = follow(0.7 * np.eye(3)[ids] + 0.1, counts, TAGS, has_spans=True)
    assert chances.argmax(axis=1).tolist() == [1, 0, 0, 1, 2, 1] and chances[1, 0] == pytest.approx(0.8)
