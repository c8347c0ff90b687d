"""Distilling `classify` and `punctuate`. The other tasks' students are tested beside their teachers."""

import json

import pytest

import arobert_tf
from arobert_tf import InputError


def test_the_command_teaches_a_classifier_from_text_alone(arobert, classifier, sample, write, tmp_path):
    rows = (sample / "train.jsonl").read_text(encoding="utf-8").splitlines()
    text = "\n".join(json.loads(row)["text"] for row in rows)
    result = arobert("distill", classifier, "--epochs", 3, "--out", tmp_path, stdin=text)
    assert result.returncode == 0, result.stderr
    assert arobert_tf.evaluate(tmp_path, sample / "valid.jsonl")["accuracy"] > 0.85


def test_a_punctuator_teaches_case_and_marks_from_spoken_text(english, write, tmp_path, one_device):
    text = write("spoken.txt", "hello how are you\nthank you very much\n" * 100)
    student = arobert_tf.distill(english, text, epochs=60, strategy=one_device, out=tmp_path / "student")
    assert student.predict_text("hello how are you") == [{"text": "Hello, how are you?"}]


def test_text_without_words_is_refused(classifier, write, tmp_path):
    with pytest.raises(InputError, match=r"empty.txt: holds no words"):
        arobert_tf.distill(classifier, write("empty.txt", "\n...\n"), out=tmp_path / "student")
