"""Restoration, with the bundled model."""

import json
import re
import subprocess
import sys
import unicodedata

import pytest
import tensorflow as tf
from hypothesis import example, given
from hypothesis import strategies as st

import arobert_tf
from arobert_tf.formats.model_folder import DEFAULT_PUNCTUATOR, PRESETS
from arobert_tf.tasks.punctuate import streaming

TALK = (
    "good morning everyone and thank you for coming last year we opened a new office in london and it has "
    "done very well why did it work i think there are three reasons first we hired good people second we "
    "listened to our customers and finally we were lucky"
)
PARTS = [
    "the",
    "Anna",
    "IT'S",
    "straße",
    "2.5",
    "u.s.",
    "a@b.org",
    "明天",
    "İ",
    "ǆ",
    "é",
    "e\u0301",
    "Σ",
    "ΟΔΟΣ",
]
PARTS += [" "] * 8 + [
    "\t",
    "\n",
    "\u3000",
    "\u200b",
    "❤️",
    ",",
    ".",
    "?",
    '"',
    "(",
    "<i>",
    "[music]",
    ">>",
    "-",
]
TEXTS = st.lists(st.sampled_from(PARTS) | st.characters(codec="utf-8"), max_size=25).map("".join)


def restored(model, text):
    return model.predict_text([text])[0]["text"]


def assert_only_case_and_marks_changed(text, result):
    any_case = (
        f"(?:{re.escape(c)}|{re.escape(c.lower())}|{re.escape(c.upper())}|(?i:{re.escape(c)}))" for c in text
    )
    assert re.fullmatch("".join(f"(?>{letter})[.,!?]?" for letter in any_case), result, re.DOTALL)


def bare(text):
    return re.sub("[.,!?]", "", text.lower())


@given(TEXTS)
@example("one\0two \0 \1\2 three\0")
def test_only_case_and_marks_ever_change(english, text):
    assert_only_case_and_marks_changed(text, restored(english, text))


def test_a_talk_gets_its_sentences_and_names(english):
    result = restored(english, TALK)
    assert result.startswith("Good morning") and result.endswith("we were lucky.")
    assert all(part in result for part in ("coming. Last", "London", "work? I think", "First,"))


@pytest.mark.parametrize("text", ["pachycephalosaurus " * 400, "a" * 5000], ids=["many", "long"])
def test_odd_words_all_come_back(english, text):
    assert bare(restored(english, text)) == text


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("it weighs 2.5 kilos and goes to gate 17.", r"It weighs 2\.5 kilos,? and goes to [gG]ate 17\."),
        (
            "write to ana@example.org or see www.example.org/a?b=1",
            r"Write to ana@example\.org,? or see www\.example\.org/a\?b=1\.",
        ),
        ("we'll wait here they're late", r"We'll wait here[.,]? [tT]hey're late\."),
        ("we’ll wait here they’re late", r"We’ll wait here[.,]? [tT]hey’re late\."),
        ("die straße ist groß", r"Die,? [sS]traße,? [iI]st,? [gG]roß."),
        ("well, i met Zoltan there! was it fun", r"Well, I met Zoltan,? there! Was it fun\?"),
        ("i went to the >> yes you did", r"I went to the[.?] >> Yes,? you did\."),
        ("[music] thank you [applause]", r"\[music\] Thank you\. \[applause\]"),
    ],
)
def test_awkward_text(english, text, pattern):
    assert re.fullmatch(pattern, restored(english, text))


def test_accents_stay_as_given(english):
    text = "the crème brûlée was unphotographable"
    composed, decomposed = (restored(english, unicodedata.normalize(form, text)) for form in ("NFC", "NFD"))
    assert decomposed == unicodedata.normalize("NFD", composed) != composed
    assert [word.rstrip(".,").lower() for word in composed.split()] == text.split()


def test_capitals_throughout_say_nothing(english):
    text = "she sent the pdf from her iphone"
    assert restored(english, text.upper()) == restored(english, text) == "She sent the PDF from her iPhone."


def test_blank_rows_are_unchanged(english):
    answers = english.predict_text(["", " ", "\u3000", "thank you"])
    assert [answer["text"] for answer in answers] == ["", " ", "\u3000", "Thank you."]


def test_an_unknown_script_passes_through_with_a_warning(english, caplog):
    assert restored(english, "привет как дела 明天") == "привет как дела 明天"
    assert "5 words are in a script that this model does not know" in caplog.text


def test_context_crosses_cues(english, write):
    cues = "1\n00:00:01,000 --> 00:00:02,000\n{}\n\n2\n00:00:02,000 --> 00:00:03,000\nleaves at\n\n"
    cues += "3\n00:00:03,000 --> 00:00:04,000\n{}\n"
    result = arobert_tf.punctuate(write("a.srt", cues.format("the ferry", "noon today")), model=english)
    assert result == cues.format("The ferry", "noon today.")


def test_names_need_no_training_and_are_exported(tmp_path):
    model = arobert_tf.load_punctuator(names=["van der Zwaan", "eBPF"])
    text, expected = "ebpf is van der zwaan's idea", "eBPF is van der Zwaan's idea."
    assert restored(model, text) == expected
    served = tf.saved_model.load(str(arobert_tf.export(model, out=tmp_path)))
    assert served.signatures["serving_default"](text=tf.constant([text]))["text"] == expected.encode()


@given(TEXTS, st.integers(1, 9), st.integers(1, 3))
def test_a_stream_cut_anywhere_loses_and_repeats_nothing(english, text, size, lookahead):
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    result = "".join(arobert_tf.punctuate_stream(pieces, model=english, lookahead=lookahead))
    assert_only_case_and_marks_changed(text, result)


def test_a_text_of_many_parts_comes_back_whole(monkeypatch):
    monkeypatch.setattr(streaming, "PART_CHARACTERS", 201)
    model, text = arobert_tf.load_punctuator(), f" {TALK} 明天 [café crème] ❤️" * 5
    long, short = (row.decode() for row in model.serve(tf.constant([text, "thank you"]))["text"].numpy())
    assert (bare(long), short) == (text, "Thank you.")
    assert long.count("coming. Last") == long.count("[café crème]") == 5


def test_a_stream_holds_back_its_look_ahead_and_no_more(english):
    stream, emitted = english.stream(lookahead=4), ""
    for count, word in enumerate(TALK.split(), 1):
        emitted += stream.push(word + " ")
        assert len(emitted.split()) == max(count - 4, 0)
    emitted += stream.flush()
    assert bare(emitted) == TALK + " " and "coming. Last" in emitted and emitted.endswith("lucky. ")
    assert stream.flush("thank you") == "Thank you."


WITHOUT_OUR_PACKAGE = """
import json, sys
sys.modules["arobert_tf"] = None
import tensorflow as tf, tensorflow_text
model, texts = tf.saved_model.load(sys.argv[1]), json.load(sys.stdin)
whole = model.signatures["serving_default"](text=tf.constant(texts))["text"]
blank, ahead = tf.constant([""] * len(texts)), tf.constant([8] * len(texts))
first = model.signatures["stream"](context=blank, text=tf.constant(texts), lookahead=ahead)
last = model.signatures["stream"](context=first["context"], text=first["pending"], lookahead=0 * ahead)
print(json.dumps([[row.decode() for row in rows.numpy()] for rows in (whole, first["text"] + last["text"])]))
"""


def test_alone_in_a_batch_and_exported_give_one_answer(english, tmp_path):
    texts = ["how are you", "", f"{TALK} " * 8, TALK]
    alone = [restored(english, text) for text in texts]
    assert [answer["text"] for answer in english.predict_text(texts)] == alone
    command = [sys.executable, "-c", WITHOUT_OUR_PACKAGE, arobert_tf.export(english, out=tmp_path)]
    whole, streamed = json.loads(subprocess.check_output(command, input=json.dumps(texts), text=True))
    assert whole == alone
    stream = english.stream(lookahead=8)
    assert streamed == [stream.push(text) + stream.flush() for text in texts]


def test_the_bundled_model_is_at_most_25_megabytes():
    assert sum(path.stat().st_size for path in (PRESETS / DEFAULT_PUNCTUATOR).iterdir()) <= 25_000_000
