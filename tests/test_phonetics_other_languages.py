from collections import Counter
from functools import cache

import numpy as np
import pytest

import arobert_tf
from arobert_tf import Confusions, SoftLabelSettings
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.phonetics.languages import phonetics_of
from arobert_tf.phonetics.neighbors import neighbor_table
from arobert_tf.phonetics.phones import SYMBOLS


@pytest.mark.parametrize(
    ("language", "homophones"),
    [
        ("en", "weather whether, two too, they’re their, nose knows"),
        ("de", "rad rat, meer mehr, seite saite, viel fiel, stadt statt, lärche lerche, wal wahl"),
        ("vi", "quốc cuốc, kỳ kì, hoà hòa, lý lí"),
    ],
)
def test_homophones_have_one_sound_and_other_words_another(language, homophones):
    sounds = [{phonetics_of(language).sound(word) for word in pair.split()} for pair in homophones.split(",")]
    assert all(len(pair) == 1 and None not in pair for pair in sounds)
    assert len(set.union(*sounds)) == len(sounds)


@pytest.mark.parametrize(
    ("language", "word", "sound"),
    [
        ("de", "straße", ("SH", "T", "R", "AA", "S", "AH")),
        ("de", "bitten", ("B", "IH", "T", "AH", "N")),
        ("vi", "nghiêng", ("ng", "iêng", "0")),
        ("vi", "giết", ("gi", "iêt", "2")),
        ("vi", "tay", ("t", "ăj", "0")),
        ("vi", "tài", ("t", "aj", "1")),
        ("vi", "khuya", ("kh", "wiê", "0")),
        ("vi", "pizza", None),
        *((language, word, None) for language in ("en", "de", "vi") for word in ("##an", "42", "", ",")),
    ],
)
def test_sounds(language, word, sound):
    assert phonetics_of(language).sound(word) == sound


def test_english_pmlm_by_hand():
    # Against B AE T: P differs from B in one feature of three, and "at" drops one phone of three.
    table = neighbor_table(["bat", "at", "pat", "##t"], np.zeros(4), phonetics_of("en"), SoftLabelSettings(3))
    assert table.ids[0].tolist() == [2, 1, 0]
    assert table.weights[0] == pytest.approx([0.6 * 8 / 14, 0.6 * 6 / 14, 0])


def test_english_scores_equal_a_search_over_all_alignments():
    english, confusions = phonetics_of("en"), Confusions("en")
    confusions.add(["play", "the", "bat"], ["lay", "the", "pats"])
    counts = confusions.tables["phone"]
    assert Counter({pair: n for pair, n in counts.items() if pair[0] != pair[1]}) == {
        ("P", ""): 1,
        ("B", "P"): 1,
        ("", "S"): 1,
    }

    def surprise(said, heard):
        return -np.log((counts[said, heard] + 0.001) / sum(counts[said, other] + 0.001 for other in SYMBOLS))

    @cache
    def cheapest(said, heard, cost):
        steps = [(i, j) for i, j in ((1, 1), (1, 0), (0, 1)) if i <= len(said) and j <= len(heard)]
        totals = (
            cost("".join(said[:i]), "".join(heard[:j])) + cheapest(said[i:], heard[j:], cost)
            for i, j in steps
        )
        return min(totals, default=0)

    sounds = [english.sound(word) for word in ("bat", "pats", "play", "lay", "a", "stable")]
    pmlm = [
        [
            1
            - cheapest(
                s, h, lambda a, b: 1 - english.parts()[0].closeness[SYMBOLS.index(a), SYMBOLS.index(b)]
            )
            / max(len(s), len(h))
            for h in sounds
        ]
        for s in sounds
    ]
    ammlm = [[np.exp(-cheapest(said, heard, surprise)) for heard in sounds] for said in sounds]
    np.testing.assert_allclose(list(english.pmlm_scores(sounds)), pmlm, atol=1e-6)
    np.testing.assert_allclose(list(english.ammlm_scores(sounds, confusions.tables, False)), ammlm, rtol=1e-5)


def test_only_tokens_that_start_a_word_can_have_a_sound():
    assert Vocabulary("bpe", ["Ġcat", "ing", "ĠfÃ¼r"]).spellings() == ["cat", "##ing", "für"]
    assert Vocabulary("unigram", ["▁cat", "ing", "天"]).spellings() == ["cat", "##ing", "天"]


@pytest.mark.parametrize(
    ("language", "text", "said", "heard"),
    [
        ("en", "The bat, or Pat?", "bat", "pat"),
        ("de", "Die Gasse, oder Kasse?", "gasse", "kasse"),
        ("vi", "Trà xanh, hay chà?", "trà", "chà"),
    ],
)
def test_capu_trains_jointly_with_both_soft_labels(write, tmp_path, one_device, language, text, said, heard):
    confusions, records = tmp_path / "c.json", tmp_path / "records"
    arobert_tf.mine(
        write("p.csv", f"hypothesis,reference\n{heard},{said}"), language=language, out=confusions
    )
    arobert_tf.prepare(
        write("a.txt", text), language=language, confusions=confusions, spoken=True, out=records
    )
    assert arobert_tf.neighbors(records, said)["ammlm"][1][0] == heard
    model = arobert_tf.load(
        arobert_tf.pretrain(records, steps=1, strategy=one_device, out=tmp_path / "model")
    )
    assert list(model.manifest.training["objectives"]) == ["mlm", "pmlm", "ammlm", "capu"]
