from collections import Counter

import numpy as np
import pytest

import arobert_tf
from arobert_tf import Confusions, InputError, SoftLabelSettings
from arobert_tf.phonetics.languages import phonetics_of
from arobert_tf.phonetics.mandarin import FINALS, INITIALS
from arobert_tf.phonetics.neighbors import neighbor_table

MANDARIN = phonetics_of("zh")


def neighbors(word, words, frequencies=None, confusions=None, **settings):
    frequencies = np.zeros(len(words)) if frequencies is None else np.array(frequencies)
    table = neighbor_table(words, frequencies, MANDARIN, SoftLabelSettings(**settings), confusions)
    row = words.index(word)
    return {
        words[i]: float(weight)
        for i, weight in zip(table.ids[row], table.weights[row], strict=True)
        if weight
    }


def mined(*pairs):
    confusions = Confusions("zh")
    for said, heard in pairs:
        confusions.add(list(said), list(heard))
    return confusions


@pytest.mark.parametrize(
    ("word", "sound"),
    [
        ("烟", ("y", "an", "1")),
        ("弯", ("w", "an", "1")),
        ("安", ("", "an", "1")),
        ("绿", ("l", "v", "4")),
        ("路", ("l", "u", "4")),
        ("句", ("j", "v", "4")),
        ("嗯", ("", "en", "2")),
        ("红", ("h", "ong", "2")),
        ("的", ("d", "e", "5")),
        ("，", None),
        ("a", None),
        ("##是", None),
    ],
)
def test_sounds(word, sound):
    assert MANDARIN.sound(word) == sound


def test_pmlm_by_hand():
    # Against shi4: 市 1.0, 十 0.8, 四 0.6, 山 0.4, 大 0.2, 他 0. The sum is 3.
    found = neighbors("是", ["[PAD]", "他", "大", "山", "四", "十", "市", "是"])
    assert list(found) == ["市", "十", "四", "山", "大"]
    assert list(found.values()) == pytest.approx([0.2, 0.16, 0.12, 0.08, 0.04])


def test_an_obscure_reading_makes_no_homophone():
    assert neighbors("红", ["红", "工", "洪"]) == pytest.approx({"洪": 0.6 / 1.4, "工": 0.6 * 0.4 / 1.4})


def test_ties_go_to_frequency_and_then_to_id():
    words = ["是", "市", "事", "世", "式"]
    assert list(neighbors("是", words, [9, 1, 1, 5, 1], neighbors=3)) == ["世", "市", "事"]


def test_tokens_without_sound_or_neighbours_stay_one_hot():
    assert neighbors("，", ["，", "是", "市"]) == neighbors("他", ["他", "是"]) == {}


@pytest.mark.parametrize("as_printed", [False, True])
def test_ammlm_by_hand(as_printed):
    counts = {
        "initial": Counter({("sh", "s"): 3, ("sh", "sh"): 1, ("z", "s"): 5}),
        "final": Counter({("i", "i"): 9, ("i", "e"): 1}),
    }
    e, initials, finals = 0.001, len(INITIALS), len(FINALS)
    if as_printed:
        sh_s, sh_sh = (3 + e) / (8 + e * initials), (1 + e) / (1 + e * initials)
        i_i, i_e = (9 + e) / (9 + e * finals), (1 + e) / (1 + e * finals)
    else:
        sh_s, sh_sh = (3 + e) / (4 + e * initials), (1 + e) / (4 + e * initials)
        i_i, i_e = (9 + e) / (10 + e * finals), (1 + e) / (10 + e * finals)
    scores = {"十": max(sh_sh, i_i), "四": sh_s, "社": i_e}
    expected = {word: 0.6 * score / sum(scores.values()) for word, score in scores.items()}
    found = neighbors("是", ["是", "十", "四", "社", "色"], confusions=counts, as_printed=as_printed)
    assert found == pytest.approx(expected)


def test_the_syllable_cap_lets_mined_confusions_in():
    words, counts = list("是市事世式十四"), mined(("是", "四"), ("是", "市"), ("是", "事")).tables
    assert list(neighbors("是", words, confusions=counts, neighbors=3, syllable_cap=2)) == ["市", "事", "四"]
    assert list(neighbors("是", words, confusions=counts, neighbors=3, as_printed=True)) == ["市", "事", "世"]


def test_an_insertion_does_not_pair_unrelated_characters():
    assert mined(("我是你", "我啊四哦你")).tables["word"] == {("是", "四"): 1}


def test_mining_reads_in_context():
    assert mined(("银行", "银杭")).tables["initial"] == {("h", "h"): 1}


def test_mine_counts_and_stores(write, tmp_path):
    pairs = write("pairs.tsv", "hypothesis\treference\n我 四 谁\t(side)我是谁？\nnull\t你好\nOK\tok\n")
    confusions = arobert_tf.mine(pairs, language="zh-CN", out=tmp_path / "c.json")
    assert (confusions.pairs, confusions.errors, confusions.reference_words) == (3, 3, 6)
    assert confusions.tables == {
        "word": {("是", "四"): 1},
        "initial": {("sh", "s"): 1},
        "final": {("i", "i"): 1},
    }
    assert Confusions.load(tmp_path / "c.json") == confusions


@pytest.mark.parametrize(
    ("rows", "message"), [("", "has no pairs"), ("好\t好\n", "no errors"), ("cat\that\n", "nothing to mine")]
)
def test_mine_refuses_pairs_that_teach_nothing(write, tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        arobert_tf.mine(
            write("p.tsv", "hypothesis\treference\n" + rows), language="zh", out=tmp_path / "c.json"
        )
    assert not (tmp_path / "c.json").exists()
