import random

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score

import arobert_tf
from arobert_tf import Columns, InputError
from arobert_tf.layers.words import Words
from arobert_tf.phonetics.words import split_words

PEOPLE, PLACES = ["Ada Lovelace", "Ben", "Chloé Marsh", "Dev"], ["Oslo", "New York", "U.S.", "北京"]
FRAMES = ["we met {P} in {L} .", "{P} , of {L} , called .", "is {P} here ?", "they flew to {L} today ."]
TEXTS = ["We met Ada Lovelace in New York.", "", " ", "?", "they flew to 北 京 today", "is Ben here " * 300]


def conll(count, seed=0):
    """The columns are the word, a made-up part of speech, and IOB1 names."""
    generator, lines = random.Random(seed), []
    for frame in generator.choices(FRAMES, k=count):
        for slot in frame.split():
            names, tag = {"{P}": (PEOPLE, "I-PER"), "{L}": (PLACES, "I-LOC")}.get(slot, ([slot], "O"))
            part = "NAME" if tag != "O" else "WORD" if slot.isalpha() else "MARK"
            lines += [f"{word} {part} {tag}" for word in generator.choice(names).split()]
        lines.append("")
    return "\n".join(lines)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("tag") / "data.conll"
    path.write_text(conll(400), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def model(data, one_device):
    options = {"valid": data, "spoken": True, "epochs": 10, "strategy": one_device}
    return arobert_tf.train("tag", data, out=data.with_name("model"), **options)


def test_words_tags_and_spans(model):
    answer = model.predict_text('We met "Ada - Lovelace," in U.S., today.')[0]
    assert answer["words"] == ["We", "met", '"Ada', "-", 'Lovelace,"', "in", "U.S.,", "today."]
    assert answer["tags"] == ["O", "O", "B-PER", "I-PER", "I-PER", "O", "B-LOC", "O"]
    assert answer["spans"] == [
        {"type": "PER", "text": "Ada - Lovelace", "start": 8, "end": 22},
        {"type": "LOC", "text": "U.S.", "start": 28, "end": 32},
    ]
    assert len(answer["scores"]) == 2 and all(0.5 < score < 1 for score in answer["scores"])


@pytest.mark.parametrize("before", ["❤️", "❤️ ", "\u200b", "👩‍👩‍👧\u3000", "("])
@pytest.mark.parametrize("name", ["Ada Lovelace", "Chloe\u0301 Marsh"])
def test_a_span_slices_the_name_out_of_the_input(model, before, name):
    text = f"we met {before}{name} in oslo"
    spans = model.predict_text(text)[0]["spans"]
    assert [text[span["start"] : span["end"]] for span in spans] == [name, "oslo"]
    assert spans[0]["text"] == name


@given(st.lists(st.text(' a.北\u3000\u200b"é\n\0😀', max_size=12), min_size=1, max_size=3))
def test_words_are_where_they_say_they_are(texts):
    words = Words.split(tf.constant(texts))
    assert [word.decode() for word in words.whole.numpy()] == [w for t in texts for w in split_words(t)]
    places = zip(words.rows.numpy(), words.starts.numpy(), words.ends.numpy(), strict=True)
    assert [texts[row][start:end] for row, start, end in places] == [c.decode() for c in words.cores.numpy()]


def test_alone_in_a_batch_and_exported_give_one_answer(model, exported):
    together = model.predict_text(TEXTS)
    served = exported(model, {"serving_default": {"text": TEXTS}})["serving_default"]
    for row, (text, answer) in enumerate(zip(TEXTS, together, strict=True)):
        assert model.predict_text(text) == [{**answer, "scores": pytest.approx(answer["scores"], abs=1e-4)}]
        assert [tag for tag in served["tags"][row] if tag] == answer["tags"]
        assert [at for at in served["span_end"][row] if at >= 0] == [span["end"] for span in answer["spans"]]
    assert together[4]["spans"][0]["text"] == "北 京"
    assert [span["text"] for span in together[5]["spans"]] == ["Ben"] * 300
    assert model.serve(tf.constant([], tf.string))["tags"].shape[0] == 0


def test_evaluate_equals_seqeval_on_what_predict_gives(model, write):
    sentences = {"we met ben in oslo": "O O B-PER O B-ORG", "is ada lovelace here": "O B-PER O O"}
    lines = ("\n".join(map(" ".join, zip(s.split(), t.split(), strict=True))) for s, t in sentences.items())
    path = write("test.conll", "\n\n".join(lines))
    predicted = [answer["tags"] for answer in arobert_tf.predict(model, path)]
    metrics = arobert_tf.evaluate(model, path)
    assert metrics["f1"] == pytest.approx(f1_score([tags.split() for tags in sentences.values()], predicted))
    assert metrics["f1"] == metrics["thresholds"]["0.5"]["accuracy"] == pytest.approx(1 / 3)


HEARD = "we met dev in oslo is dev here"
CTM = "".join(f"call A {second}.0 0.5 {word}\n" for second, word in enumerate(HEARD.split()))


@pytest.mark.parametrize(("name", "content"), [("heard.txt", HEARD), ("heard.ctm", CTM)])
def test_a_misheard_name_counts_as_missed(model, write, name, content):
    reference = write(
        "said.conll", "We O\nmet O\nBen I-PER\nin O\nOslo I-LOC\n. O\n\nIs O\nDev I-PER\nhere O\n"
    )
    metrics = arobert_tf.evaluate(model, reference, hypothesis=write(name, content))
    assert (metrics["word_error_rate"], metrics["precision"], metrics["recall"]) == (1 / 8, 1, 2 / 3)


def test_sentences_that_were_misheard_are_scored_apart(model, write):
    gold = write("gold.conll", "is O\nBen B-PER\nhere O\n\nthey O\nflew O\nto O\nOslo B-LOC\ntoday O\n")
    heard = write("heard.txt", "is ben here they flew to also today")
    metrics = arobert_tf.evaluate(model, gold, hypothesis=heard, report=heard.with_suffix(".html"))
    assert [(metrics[side]["rows"], metrics[side]["f1"]) for side in ("heard_right", "misheard")] == [
        (1, 1),
        (1, 0),
    ]
    assert "LOC: oslo" in heard.with_suffix(".html").read_text(encoding="utf-8")


def test_tags_follow_noise_in_training_and_in_scoring(data, tmp_path, one_device):
    options = {"spoken": True, "language": "en", "noise": 0.3, "epochs": 6, "strategy": one_device}
    metrics = arobert_tf.evaluate(arobert_tf.train("tag", data, out=tmp_path, **options), data, noise=0.2)
    assert metrics["heard_right"]["f1"] > 0.95 and metrics["misheard"]["f1"] > 0.5


def test_parts_of_speech_with_a_crf_on_two_devices(data, tmp_path):
    tagger = arobert_tf.train("tag", data, columns=Columns(label="2"), crf=True, epochs=3, out=tmp_path)
    assert np.abs(tagger.head.crf.transitions).max() > 0.01
    assert arobert_tf.evaluate(tagger, data)["accuracy"] > 0.97  # It reads the column that it was trained on.
    answer = tagger.predict_text("is (Ben) here ?")[0]
    assert (answer["tags"], answer["spans"]) == (["WORD", "NAME", "WORD", "MARK"], [])
    with pytest.raises(InputError, match="has spans, unlike the model"):
        arobert_tf.evaluate(tagger, data, columns=Columns(label="3"))


def test_a_student_with_another_vocabulary_learns_from_plain_text(model, data, write, tmp_path, one_device):
    text = write("text.txt", "\n".join(" ".join(a["words"]) + " ✓" for a in arobert_tf.predict(model, data)))
    student = arobert_tf.distill(model, text, epochs=4, strategy=one_device, out=tmp_path / "student")
    assert student.vocabulary.tokens != model.vocabulary.tokens
    assert arobert_tf.evaluate(student, data)["f1"] > 0.95


@pytest.mark.parametrize(
    ("train", "valid", "message"),
    [
        ("a B-X\n", "a O\nb I-Y\n", "valid.conll, line 2: the type 'Y' never appears"),
        ("a O\n", "a O\n", "train.conll: has only one tag"),
    ],
)
def test_bad_data_is_refused_before_training(write, tmp_path, train, valid, message):
    with pytest.raises(InputError, match=message):
        arobert_tf.train(
            "tag", write("train.conll", train), valid=write("valid.conll", valid), out=tmp_path / "m"
        )
