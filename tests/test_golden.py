"""What an earlier release stored opens whole."""

import json
from pathlib import Path

import pytest
import tensorflow as tf

import arobert_tf

GOLDEN = Path(__file__).parent / "golden/v1"
RECORDS = Path(__file__).parent.parent / "tfrecords/golden/v1"


def test_confusions():
    confusions = arobert_tf.Confusions.load(GOLDEN / "confusions.json")
    assert confusions.error_rate == 2 / 7
    assert confusions.tables["initial"] == {("sh", "s"): 1, ("s", "sh"): 1}


def test_confusions_with_outcomes_and_sounds():
    confusions = arobert_tf.Confusions.load(GOLDEN.with_name("v2") / "confusions.json")
    assert (confusions.outcomes["天", "天"], confusions.outcomes["啊", ""]) == (2, 1)
    assert confusions.phonetics.sound("啊") == ("", "a", "5") and confusions.accent == [["s", "sh"]]


@pytest.mark.parametrize("task", ["classify", "punctuate", "match", "towers", "tag", "slots"])
def test_models_answer_as_they_did(task):
    stored = (GOLDEN / "answers.json").read_text(encoding="utf-8")
    answers = json.loads(stored, parse_float=lambda text: pytest.approx(float(text), abs=1e-4))[task]
    model = arobert_tf.load(GOLDEN / task)
    pairs = ["晴天"] * len(answers) if model.manifest.task == "match" else None
    assert model.predict_text(list(answers), pairs) == list(answers.values())


def test_records_train_and_an_encoder_continues(tmp_path, one_device):
    assert arobert_tf.neighbors(RECORDS, "是")["pmlm"] == [
        ("是", 0.4),
        ("十", pytest.approx(0.6 * 0.8 / 1.4)),
        ("四", pytest.approx(0.6 * 0.6 / 1.4)),
    ]
    model = arobert_tf.pretrain(
        RECORDS, encoder=GOLDEN / "encoder", steps=1, strategy=one_device, out=tmp_path
    )
    assert list(arobert_tf.load(model).manifest.training["objectives"]) == ["mlm", "pmlm", "ammlm", "capu"]


def test_the_specification_reads_the_shards_without_our_code():
    specification = (RECORDS.parent.parent / "README.md").read_text(encoding="utf-8")
    example, names = specification.split("```python")[1].split("```")[0], {}
    exec(example.replace("tfrecords/golden/v1", str(RECORDS)), names)
    assert "".join(names["pieces"]) == "今天是晴天对吗现在是"
    assert tf.sparse.to_dense(names["example"]["capu_labels"]).numpy().tolist() == [
        0,
        0,
        0,
        0,
        6,
        0,
        15,
        0,
        0,
        0,
    ]
