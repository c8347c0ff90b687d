"""Comparing by ear in the graph: costs, alignment, match features and linking."""

import random
from collections import Counter
from functools import cache

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from arobert_tf import Confusions
from arobert_tf.formats.ontology import Ontology
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers.sounds import DELETION, INSERTION, Runs, Sounds, alignment_costs
from arobert_tf.layers.words import Words
from arobert_tf.phonetics.confusions import phonetics_for
from arobert_tf.tasks.match.features import match_features
from arobert_tf.tasks.slots.gazetteer import Gazetteer
from arobert_tf.tasks.slots.linking import Linker
from arobert_tf.tasks.slots.locating import locate

NO_TOKENS = Vocabulary("wordpiece", [])


@cache
def sounds_of(language, *words):
    return Sounds(language, None, NO_TOKENS, words)


def cost(sounds, said, heard):
    units = sounds(tf.constant([said, heard]))
    return float(sounds.costs(units[0][None], units[1][None])[0, 0, 0])


def link(lexicons, spans, language="zh", lexicon=0):
    words = Words.split(tf.constant(spans))
    units = sounds_of(language).of_words(words)
    runs = Runs.of_words(units, words.splits[:-1], words.splits[1:])
    inside = tf.RaggedTensor.from_row_lengths(tf.ones(len(units.values)), runs.lengths)
    found = Linker(lexicons, sounds_of(language))(
        units.values, runs, runs, inside, tf.fill([len(spans)], lexicon)
    )
    return [value.decode() for value in found.value.numpy()], found.cost.numpy()


def test_costs_rise_from_the_same_word_to_an_unrelated_one():
    costs = [cost(sounds_of("zh"), "是", heard) for heard in "是市十四路"]
    assert costs == pytest.approx([0, 0.1, 0.19, 0.1 + 0.9 * 0.45 * 0.5, 0.1 + 0.9 * 0.9])
    assert [cost(sounds_of("zh"), "q", heard) for heard in "qp是"] == pytest.approx([0, 1, 1])
    assert cost(sounds_of("vi", "kính", "cính"), "kính", "cính") == pytest.approx(0.1)


def test_mined_confusions_make_sounds_closer():
    confusions = Confusions("zh")
    confusions.tables["initial"] = Counter({("n", "l"): 50, ("b", "p"): 50, ("g", "k"): 50})
    adapted = Sounds("zh", confusions, NO_TOKENS)
    assert cost(adapted, "南", "兰") < cost(sounds_of("zh"), "南", "兰") == cost(adapted, "南", "盘")


@given(st.integers(0, 999), st.integers(0, 4), st.integers(0, 6))
def test_alignment_equals_the_textbook_recursion(seed, said, heard):
    generator = np.random.default_rng(seed)
    costs, starts = generator.random((1, 4, heard), np.float32), generator.random((1, heard + 1), np.float32)

    @cache
    def least(i, j):
        ways = [least(i - 1, j) + DELETION if i else starts[0, j]]
        ways += [least(i, j - 1) + INSERTION] if j else []
        return min(ways + ([least(i - 1, j - 1) + costs[0, i - 1, j - 1]] if i and j else []))

    totals = alignment_costs(tf.constant(costs), tf.constant([said]), tf.constant(starts))
    assert totals[0].numpy() == pytest.approx([least(said, j) for j in range(heard + 1)], abs=2e-3)


def test_match_features_by_hand():
    words = Words.split(tf.constant(["去，新晃县", "心晃", "", "好"]))
    by_word, by_pair = (values.numpy() for values in match_features(sounds_of("zh"), words))
    same, syllable, with_next = by_word[:, 0], by_word[:, 1], by_word[:, 7]
    assert same.tolist() == [0, 0, 0, 1, 0, 0, 1, 0]
    assert syllable.tolist() == [0, 0, 1, 1, 0, 1, 1, 0]
    assert with_next.tolist() == [0, 0, 1, 0, 0, 1, 0, 0]
    assert np.expm1(by_pair[:, 1]) == pytest.approx([0.1, DELETION], abs=1e-3)


def test_a_misheard_value_is_found_among_many():
    generator, characters = random.Random(0), [chr(code) for code in range(0x5000, 0x5800)]
    values = ["".join(generator.choices(characters, k=generator.randint(2, 8))) for _ in range(20_000)]
    wanted = ["镇远", "西域时代", "中海广场a一座", "新晃", "心慌"]
    assert link([values + wanted], ["正源", "西与时代", "中海广场 A 一座", "新晃", "心慌"])[0] == wanted


def test_the_gazetteer_by_hand():
    ontology = Ontology([["导航", "开始导航"], ["导航", "北京"]], {"verb": 0, "thing": 1})
    gazetteer = Gazetteer(ontology, [("inform", slot) for slot in ("verb", "thing", "open")], sounds_of("zh"))
    features = gazetteer(Words.split(tf.constant(["开始，导航背景", "", "导", "航"]))).numpy()
    begins, continues, begins_whole, begins_long, sounds_like = (
        features[:, :, at].T for at in (0, 1, 2, 4, 6)
    )
    assert begins.tolist() == [[1, 0, 1, 0, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0, 0, 0], [0] * 8]
    assert continues[0].tolist() == [0, 1, 1, 1, 0, 0, 0, 0]
    assert begins_whole.tolist() == begins_long.tolist() == [[1, 0, 0, 0, 0, 0, 0, 0], [0] * 8, [0] * 8]
    assert sounds_like[1].tolist() == [0, 0, 1, 0, 1, 0, 0, 0]


def test_only_the_slots_own_lexicon_is_searched():
    values, costs = link([["北京"], ["背景", "上海"], []], ["北京"], lexicon=1)
    assert values == ["背景"] and costs[0] == pytest.approx(2 * 0.19, abs=1e-3)  # Two other tones.
    assert link([["北京"], []], ["北京"], lexicon=1)[1][0] > 100


def test_english_links_across_word_breaks_and_unknown_spellings():
    values = ["Newcastle", "New Haven", "Reading", "Zakopane", "Leeds", "Lens"]
    assert link([values], ["new castle", "leads", "sakopanne"], "en")[0] == ["Newcastle", "Leeds", "Zakopane"]


@pytest.mark.parametrize(
    ("text", "values", "language", "expected"),
    [
        ("给我导航到心慌", ["导航", "新晃"], "zh", {"导航": [(2, 4)], "新晃": [(5, 7)]}),
        ("一中第一个", ["一", "第一个"], "zh", {"第一个": [(2, 5)], "一": [(0, 1)]}),
        ("退出退出", ["退出"], "zh", {"退出": [(0, 2), (2, 4)]}),
        ("我要去", ["延安"], "zh", {}),
        ("fly to new castle, please", ["Newcastle"], "en", {"Newcastle": [(2, 4)]}),
        ("fly to pariss", ["Paris"], None, {"Paris": [(2, 3)]}),
    ],
)
def test_values_are_located_without_spans(text, values, language, expected):
    found = {}
    for item, *span in locate(
        text, [("inform", "slot", value) for value in values], phonetics_for(language, None)
    ):
        found.setdefault(item[2], []).append(tuple(span))
    assert found == expected
