"""A user's lexicon and accent reach everything that compares words by ear."""

import numpy as np
import pytest
import tensorflow as tf

import arobert_tf
from arobert_tf import Confusions, InputError, SoftLabelSettings
from arobert_tf.formats.lexicon import read_lexicon
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers.sounds import Sounds
from arobert_tf.phonetics.neighbors import neighbor_table

FRENCH = "vert v ɛ ʁ\nverre v ɛ ʁ\nfer f ɛ ʁ\nchat ʃ a\n"


def cost(confusions, said, heard):
    sounds = Sounds(confusions.language, confusions, Vocabulary("wordpiece", []))
    units = [sounds(tf.constant([word])).values[None] for word in (said, heard)]
    return float(tf.reduce_mean(tf.linalg.diag_part(sounds.costs(*units))))


@pytest.mark.parametrize(
    "content",
    [
        "tomato T AH0 M EY1\nTOMATO(2)  T AH0 M AA1\n",
        ";;; A comment\r\n\r\n<unk> SPN\r\nTomato\t0.9\tT AH0 M EY1 # and another\r\n",
        'Our words\nPronunciation;Word\n"T AH0 M EY1";tomato\n',
        "tomato,T AH0 M EY1\n",
    ],
)
def test_the_ways_that_lexicons_are_written(write, content):
    entries = read_lexicon(write("lexicon.txt", content))
    assert {word: entry.symbols for word, entry in entries.items()} == {"tomato": ["T", "AH0", "M", "EY1"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cat K AE T\ndog\n", "line 2: 'dog' should be followed"),
        ("a AH\nb B IY\nc S II\n", "line 3: 'S II' is not"),
    ],
)
def test_a_slip_in_a_lexicon_is_named(write, content, message):
    with pytest.raises(InputError, match=message):
        Confusions("en").with_sounds(write("lexicon.txt", content), None)


def test_a_lexicon_adds_to_a_known_language(write):
    english = Confusions("en").with_sounds(write("en.txt", "lyft L IH1 F T\n"), None)
    assert english.phonetics.sound("lyft") == english.phonetics.sound("lift") == ("L", "IH", "F", "T")
    assert cost(english, "lyft", "lift") == pytest.approx(0.1)
    mandarin = Confusions("zh").with_sounds(write("zh.txt", "重 chong2\n行 háng\n"), None).phonetics
    assert mandarin.sounds_in_context([*"重行走"]) == [
        ("ch", "ong", "2"),
        ("h", "ang", "2"),
        ("z", "ou", "3"),
    ]


def test_ipa_without_spaces_is_read_letter_by_letter(write):
    phonetics = Confusions("de").with_sounds(write("de.txt", "haus\t/ˈhaʊs/, /haus/\n"), None).phonetics
    assert phonetics.sound("haus") == ("h", "a", "ʊ", "s")


def test_a_new_language_goes_from_mining_to_a_model(write, tmp_path, one_device):
    pairs, mined = write("pairs.csv", "hypothesis,reference\nle fer,le vert\n"), tmp_path / "confusions.json"
    confusions = arobert_tf.mine(pairs, language="fr", lexicon=write("fr.txt", FRENCH), out=mined)
    assert confusions.tables["phone"]["v", "f"] == 1 and Confusions.load(mined) == confusions
    text = write("text.txt", "vert verre fer chat " * 20)
    arobert_tf.prepare(text, language="fr", confusions=mined, out=tmp_path / "records")
    labels = arobert_tf.neighbors(tmp_path / "records", "vert")
    # A homophone scores 1, and one phone in three that differs 2/3.
    assert dict(labels["pmlm"]) == pytest.approx({"vert": 0.4, "verre": 0.36, "fer": 0.24})
    assert labels["ammlm"][1][0] == "fer"

    rows = write("rows.csv", "text,text_pair,label\nvert,verre,1\nvert,chat,0\n")
    options = {"language": "fr", "lexicon": tmp_path / "fr.txt", "epochs": 1, "strategy": one_device}
    model = arobert_tf.train("match", rows, out=tmp_path / "model", **options)
    assert cost(model.confusions, "vert", "verre") == pytest.approx(0.1)


def test_an_accent_softens_the_scores_and_the_costs():
    plain, southern = (Confusions("zh").with_sounds(None, accent) for accent in (None, "Southern"))
    table = neighbor_table([*"那辣大"], np.zeros(3), southern.phonetics, SoftLabelSettings(2))
    scores = np.array([0.4 * 0.8 + 0.6, 0.6])
    assert table.ids[0].tolist() == [1, 2] and table.weights[0] == pytest.approx(0.6 * scores / scores.sum())
    assert cost(southern, "那", "辣") < cost(plain, "那", "辣") == cost(southern, "那", "大")
    assert cost(Confusions("en").with_sounds(None, "th/t"), "thin", "tin") < cost(
        Confusions("en"), "thin", "tin"
    )


def test_mistakes_are_named(write):
    with pytest.raises(InputError, match=r"southern, pairs of like symbols such as n/l, and 'n/ang'"):
        Confusions("zh").with_sounds(None, "n/l,n/ang")
    english = Confusions("en")
    english.add(["bat"], ["pat"])
    with pytest.raises(InputError, match="other symbols than the confusions were mined with"):
        english.with_sounds(write("ipa.txt", FRENCH), None)
