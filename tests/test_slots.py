import json
import random

import pytest
import tensorflow as tf

import arobert_tf
from arobert_tf import Columns, InputError
from arobert_tf.formats.ontology import Ontology
from arobert_tf.formats.utterances import read_heard, read_utterances

PLACES = [
    first + last
    for first in "东南西北中安平白青红"
    for last in ("山公园", "湖医院", "江大学", "河广场", "林小区")
]
PLACES += [place + "门" for place in PLACES]
TEXTS = ["导航到东山公园", "", "导 航 到 东 山 公 园", "现在堵车吗", "导航到冬衫工员", "谢谢" * 400]
TO_THE_PARK = [["inform", "操作", "导航"], ["inform", "终点", "东山公园"]]


def utterances(count, seed):
    generator = random.Random(seed)
    for _ in range(count):
        place, song = generator.choice(PLACES), generator.choice(["小星星", "茉莉花", "月光"])
        heard = place.replace("山", "衫") if generator.random() < 0.3 else place
        text, semantic = generator.choice(
            [
                (f"导航到{heard}", [["inform", "操作", "导航"], ["inform", "终点", place]]),
                (f"我要去{heard}", [["inform", "终点", place]]),
                (f"不去{heard}了", [["deny", "终点", place]]),
                (f"播放{song}", [["inform", "歌", song]]),
                ("现在堵车吗", [["request", "路况"]]),
                ("算了", [["inform", "操作", "退出"]]),
                ("谢谢", []),
                ("哪条路都行", [["inform", "路线", "dontcare"]]),
            ]
        )
        yield {"asr_1best": text, "semantic": semantic}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slots")
    files = {
        "train.json": [{"dlg_id": "a", "utterances": list(utterances(500, 0))}],
        "valid.json": [list(utterances(100, 1))],
        "ontology.json": {"acts": ["inform"], "slots": {"终点": "./places.txt", "操作": ["导航", "退出"]}},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content), encoding="utf-8")
    (folder / "places.txt").write_text("\n".join(PLACES * 2), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def model(folder, one_device):
    options = {"valid": folder / "valid.json", "ontology": folder / "ontology.json", "strategy": one_device}
    return arobert_tf.train("slots", folder / "train.json", noise=0.2, out=folder / "model", **options)


def items(model, text):
    return model.predict_text(text)[0]["semantic"]


def test_it_learns_every_kind_of_item_without_spans(model, folder):
    assert arobert_tf.evaluate(model, folder / "valid.json")["accuracy"] > 0.97
    assert items(model, "导航到冬衫工员") == TO_THE_PARK
    assert items(model, "现在堵车吗") == [["request", "路况"]]
    assert items(model, "算了") == [["inform", "操作", "退出"]]
    assert items(model, "哪条路都行") == [["inform", "路线", "dontcare"]]
    assert items(model, "播 放 月 光") == [["inform", "歌", "月光"]]  # Not in the ontology, so as heard.


def test_the_ontology_changes_without_retraining(model, folder, write, exported):
    other = write("new.csv", "Slot;Value\n终点;栋山公园\n操作;导航\n")
    changed = arobert_tf.load(folder / "model")
    assert items(changed, "我要去白湖医院") == [["inform", "终点", "白湖医院"]]
    texts = write("texts.txt", "我要去东山公园\n我要去白湖医院\n算了\n")
    answers = arobert_tf.predict(changed, texts, ontology=other)
    assert [answer["semantic"] for answer in answers] == [[["inform", "终点", "栋山公园"]], [], []]
    served = exported(folder / "model", {"serving_default": {"text": ["我要去东山公园"]}}, ontology=other)
    assert served["serving_default"]["value"] == [["栋山公园"]]


def test_alone_in_a_batch_and_exported_give_one_answer(model, exported):
    together = model.predict_text(TEXTS)
    served = exported(model, {"serving_default": {"text": TEXTS}})["serving_default"]
    for row, (text, answer) in enumerate(zip(TEXTS, together, strict=True)):
        scores = pytest.approx(answer["scores"], abs=1e-4)
        assert model.predict_text(text) == [{**answer, "scores": scores}]
        triples = zip(*(served[name][row] for name in ("act", "slot", "value")), strict=True)
        assert [list(filter(None, item)) for item in triples if item[0]] == answer["semantic"]
        assert [score for score in served["score"][row] if score] == scores
    assert together[0]["semantic"] == together[2]["semantic"] == TO_THE_PARK
    assert together[0]["scores"][1] > together[4]["scores"][1]
    assert model.serve(tf.constant([], tf.string))["act"].shape[0] == 0


def test_metrics_by_hand(model, write):
    rows = [
        {"text": "导航到东山公园", "semantic": TO_THE_PARK[::-1]},
        {
            "text": "导航到东山公园",
            "semantic": [TO_THE_PARK[0], ["deny", "终点", "东山公园"], ["request", "路况"]],
        },
        {"text": "谢谢", "semantic": []},
    ]
    metrics = arobert_tf.evaluate(model, write("test.jsonl", rows))
    assert (metrics["accuracy"], metrics["precision"], metrics["recall"]) == (2 / 3, 3 / 4, 3 / 5)
    assert metrics["f1"] == 2 * 3 / (2 * 3 + 1 + 2)


def test_catslus_transcripts_tell_which_rows_were_misheard(model, write):
    pairs = [
        ("导航到东山公园", "(side)导航到东山公园"),
        ("null", "(unknown)"),
        ("导航到冬衫工员", "导航到东山公园"),
    ]
    rows = [
        {"asr_1best": heard, "manual_transcript": said, "semantic": TO_THE_PARK * (heard != "null")}
        for heard, said in pairs
    ]
    metrics = arobert_tf.evaluate(model, write("rows.jsonl", rows))
    assert (metrics["heard_right"]["rows"], metrics["misheard"]["rows"], metrics["misheard"]["f1"]) == (
        2,
        1,
        1,
    )


def test_a_student_keeps_the_ontology_and_the_whole_items(model, folder, tmp_path):
    student = arobert_tf.distill(model, folder / "train.json", out=tmp_path)
    assert arobert_tf.evaluate(student, folder / "valid.json")["accuracy"] > 0.95
    assert student.ontology == model.ontology


def test_without_an_ontology_or_whole_items(write, tmp_path, one_device):
    rows = [{"text": f"call {name}", "semantic": [["inform", "who", name]]} for name in ("Ann", "Bo Li")]
    trained = arobert_tf.train(
        "slots", write("a.jsonl", rows), epochs=40, strategy=one_device, out=tmp_path / "m"
    )
    assert items(trained, "Call Bo Li!") == [["inform", "who", "Bo Li"]]


@pytest.mark.parametrize(
    "shape",
    [lambda u: [{"utterances": [u]}], lambda u: [[u]], lambda u: [u], lambda u: u],
)
def test_the_shapes_that_dialogues_come_in(write, shape):
    utterance = {
        "ASR_1best": "null",
        "semantic": [["inform", "n", 7], ["request", "x", ""], ["request", "x"]],
    }
    path = write("data.txt", json.dumps(shape(utterance)))
    assert [row[:2] for row in read_utterances(path, Columns())] == [
        ("null", [("inform", "n", "7"), ("request", "x")])
    ]
    assert list(read_heard(path, Columns())) == ["null"]


@pytest.mark.parametrize(
    ("valid", "message"),
    [
        ([["ask", "b", "c"]], r"valid.jsonl, utterance 1: the act and slot \['ask', 'b'\] never appear"),
        ([["inform"]], "utterance 1: an item is"),
        ("inform", "utterance 1: `semantic` should be a list"),
    ],
)
def test_bad_data_is_refused_before_training(write, tmp_path, valid, message):
    train = write("train.jsonl", [{"text": "c", "semantic": [["inform", "b", "c"]]}])
    with pytest.raises(InputError, match=message):
        valid = write("valid.jsonl", [{"text": "c", "semantic": valid}])
        arobert_tf.train("slots", train, valid=valid, out=tmp_path / "model")


def test_a_table_and_json_give_one_ontology(write):
    table = Ontology.read(write("a.csv", "slot,value\nseat,007\nCity,Oslo\ncity , Bergen\ncity,Oslo\n"))
    assert table == Ontology.read(write("a.json", '{"city": ["Oslo", "Bergen"], "seat": ["007"]}'))
    assert table.allows("CITY", "Bergen") and table.allows("day", "any") and not table.allows("seat", "7")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"slots": {"a": "gone.txt"}}', "gone.txt: No such file"),
        ('{"a": {"b": 1}}', "the slot 'a' should have a list"),
        ("[]", "should be a JSON object"),
        ("{}", "has no values"),
        (json.dumps({"a": ["x" * 201]}), "has over 200 characters"),
    ],
)
def test_a_bad_ontology_is_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        Ontology.read(write("ontology.json", content))
