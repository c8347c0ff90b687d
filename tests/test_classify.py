import json
import shutil

import pytest
import tensorflow as tf
from sklearn.metrics import accuracy_score, f1_score

import arobert_tf
from arobert_tf import InputError
from arobert_tf.tasks.classify import Classifier
from arobert_tf.tasks.judged import Judged

TEXTS = ["帮我查北京的天气", "", "打电话给妈妈" * 200, "明 天 七 点 的 闹 钟", "明天七点的闹钟", "😀 ok"]


@pytest.fixture(scope="module")
def model(classifier):
    return arobert_tf.load(classifier)


def test_it_learns_and_its_metrics_equal_scikit_learns(model, sample, write):
    assert arobert_tf.evaluate(model, sample / "valid.jsonl")["accuracy"] > 0.85
    rows = [json.loads(line) for line in (sample / "valid.jsonl").read_text(encoding="utf-8").splitlines()]
    rows = [{**row, "text": row["text"][:4]} for row in rows]  # So that some are wrong.
    data, true = write("cut.jsonl", rows), [row["label"] for row in rows]
    predicted = [answer["label"] for answer in arobert_tf.predict(model, data)]
    assert true != predicted
    metrics = arobert_tf.evaluate(model, data)
    assert metrics["accuracy"] == pytest.approx(accuracy_score(true, predicted))
    assert metrics["weighted_f1"] == pytest.approx(f1_score(true, predicted, average="weighted"))


def test_alone_in_a_batch_and_exported_give_one_answer(model, exported, tmp_path, caplog):
    together = model.predict_text(TEXTS)
    assert "1 of 6 rows were cut" in caplog.text
    assert together == [pytest.approx(model.predict_text([text])[0], abs=1e-5) for text in TEXTS]
    assert together[3] == pytest.approx(together[4], abs=1e-5)

    assert [arobert_tf.export(model, out=tmp_path).name for _ in range(2)] == ["1", "2"]
    served = exported(model, {"serving_default": {"text": TEXTS}})["serving_default"]
    assert served["label"] == [answer["label"] for answer in together]
    assert served["score"] == pytest.approx([answer["score"] for answer in together], abs=1e-5)
    stored = sum(path.stat().st_size for path in (tmp_path / "2/variables").iterdir())
    assert stored < 1.1 * 4 * model.count_params()


def test_it_is_traced_once_whatever_the_shapes(classifier):
    model = arobert_tf.load(classifier)
    for texts in (["天"], ["明天天气" * 50, ""], ["闹钟"] * 3000):
        model.predict_text(texts)
        model.serve(tf.constant(texts[:7]))
    assert model.serve.experimental_get_tracing_count() == 1


def test_invalid_bytes_and_empty_batches_are_served(model):
    assert model.serve(tf.constant([b"\xff\xfe", TEXTS[0].encode()]))["label"][1] == b"weather"
    assert model.serve(tf.constant([], tf.string))["label"].shape == [0]


def test_the_best_epoch_is_kept(sample, encoder, tmp_path, one_device, monkeypatch):
    scores, seen = iter([0.5, 0.9, 0.7]), []

    def scripted(self, data):
        seen.append(self.head.kernel.numpy().tolist())
        return Judged({"accuracy": next(scores, 0)})

    monkeypatch.setattr(Classifier, "judge", scripted)
    data = sample / "valid.jsonl"
    kept = arobert_tf.train(
        "classify", data, valid=data, encoder=encoder, epochs=3, strategy=one_device, out=tmp_path
    )
    assert kept.head.kernel.numpy().tolist() == seen[1] != seen[2]


@pytest.mark.parametrize(
    ("train", "valid", "message"),
    [
        ("a,x\nb,y\n", "a,x\nb,z\n", r"valid.csv, line 3: the label 'z' never appears in .*train.csv"),
        ("a,x\nb,x\n", "a,x\n", "train.csv: has only one label"),
        ("", "a,x\n", "train.csv: has no rows"),
        ("a,x\nb,y\n", ",\n", "valid.csv: has no rows"),
        ("a,x\nb,\n", "a,x\n", "train.csv, line 3: the label is empty"),
    ],
)
def test_bad_data_is_refused_before_training(write, tmp_path, train, valid, message):
    train, valid = write("train.csv", "text,label\n" + train), write("valid.csv", "text,label\n" + valid)
    with pytest.raises(InputError, match=message):
        arobert_tf.train("classify", train, valid=valid, out=tmp_path / "model")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["train.csv", "valid.csv"]


def test_doubtful_data_is_counted_and_labels_stay_as_typed(encoder, write, tmp_path, one_device, caplog):
    rows = "明天天气,007\n" * 5 + "明天天气,7\n" + "定个闹钟,NA\n" * 5 + "定个 ₪₪,NA\n"
    train = write("train.csv", ("text,label\n" + rows).encode("gb18030"))
    valid = write("valid.csv", "text,label\n定个闹钟,NA\n天气,007\n".encode("gb18030"))
    options = {
        "valid": valid,
        "encoder": encoder,
        "epochs": 1,
        "strategy": one_device,
        "out": tmp_path / "model",
    }
    with pytest.raises(
        InputError, match=r"train.csv, line 2: is not UTF-8 text; name its encoding with --encoding"
    ):
        arobert_tf.train("classify", train, **options)
    model = arobert_tf.train("classify", train, encoding="gb18030", **options)
    assert model.labels == ["007", "7", "NA"]
    assert model.manifest.training["noise"] == model.confusions.error_rate > 0
    assert [record.getMessage().removeprefix(f"{train}: ") for record in caplog.records] == [
        "1 of 47 words have unknown tokens, such as '₪₪'.",
        "1 of 3 labels have fewer than 5 examples, such as '7'.",
        "6 of 12 rows have conflicting labels, such as '明天天气'.",
        "1 of 2 validation rows are also trained on, such as '定个闹钟'.",
    ]


def test_what_is_not_a_whole_task_model_is_refused(classifier, encoder, tmp_path):
    with pytest.raises(InputError, match="no task yet"):
        arobert_tf.load(encoder)
    with pytest.raises(InputError, match="not a model folder"):
        arobert_tf.load(tmp_path)
    copy = shutil.copytree(classifier, tmp_path / "copy")
    (copy / "weights.npz").write_bytes((copy / "weights.npz").read_bytes()[:-100])
    with pytest.raises(InputError, match=r"weights.npz: is cut off"):
        arobert_tf.load(copy)
