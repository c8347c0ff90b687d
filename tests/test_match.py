import math
import random

import numpy as np
import pytest
import tensorflow as tf
from sklearn.metrics import accuracy_score, f1_score

import arobert_tf
from arobert_tf import InputError, TrainingSettings
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers import Tokenizer
from arobert_tf.layers.named_weights import get_weights
from arobert_tf.tasks.match.cross_encoder import read_pairs
from arobert_tf.tasks.match.order import ordered
from arobert_tf.tasks.match.scoring import precision_at_1
from arobert_tf.tasks.match.towers import MARGIN, SCALE, circle_loss

CHARACTERS = "东南西北中安平白青红山湖江河林"
TEXTS = ["我要去心慌", "", "我要去" * 300, "我 要 去 心 慌"]
PAIRS = ["新晃", "", "东山", "新晃"]
CANDIDATES = [["上海", "新晃", "新建"], [], ["西湖"], ["新晃", "东山"]]


def rows(count, seed, labels=("no", "yes")):
    generator = random.Random(seed)
    for _ in range(count):
        names = ["".join(generator.sample(CHARACTERS, 3)) for _ in range(4)]
        for number, name in enumerate(names):
            yield {"text": f"我要去{names[0]}", "text_pair": name, "label": labels[number == 0]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("match")
    for name, count in (("train", 300), ("valid", 50)):
        lines = (",".join(row.values()) for row in rows(count, name))
        (folder / f"{name}.csv").write_text("\n".join(["text,text_pair,label", *lines]), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def train(folder, one_device):
    def train(name, **options):
        options = {"valid": folder / "valid.csv", "epochs": 4, "strategy": one_device, **options}
        return arobert_tf.train("match", folder / "train.csv", out=folder / name, **options)

    return train


@pytest.fixture(scope="module")
def model(train, folder):
    clauses = (row["text"] + row["text_pair"] for row in rows(20, 2))
    (folder / "text.txt").write_text("。".join(clauses), encoding="utf-8")
    return train("cross", practice=folder / "text.txt", noise=0.1)


@pytest.fixture(scope="module")
def towers(train):
    return train("towers", two_tower=True)


def test_names_that_it_never_saw_are_ranked_by_sound(model, folder, write):
    assert arobert_tf.evaluate(model, folder / "valid.csv")["p_at_1"] > 0.95
    request = write("requests.jsonl", [{"text": TEXTS[0], "candidates": CANDIDATES[0]}])
    best, *others = arobert_tf.rank(model, request)[0]["ranking"]
    assert (best["index"], best["text"]) == (1, "新晃") and best["score"] > others[0]["score"] >= others[1][
        "score"
    ]


def test_metrics_equal_scikit_learns(model, write):
    data = [
        {**row, "label": "yes" if number % 5 == 0 else row["label"]} for number, row in enumerate(rows(20, 3))
    ]
    path, true = write("test.jsonl", data), [row["label"] for row in data]
    predicted, metrics = (
        [answer["label"] for answer in arobert_tf.predict(model, path)],
        arobert_tf.evaluate(model, path),
    )
    assert metrics["accuracy"] == pytest.approx(accuracy_score(true, predicted))
    assert 0.5 < metrics["f1"] == pytest.approx(f1_score(true, predicted, pos_label="yes"))


def test_one_side_with_every_row_has_the_whole_sets_metrics(model, folder, write, tmp_path):
    valid = folder / "valid.csv"
    said = write("said.txt", "something else\n" * len(valid.read_bytes().splitlines()[1:]))
    metrics = arobert_tf.evaluate(model, valid, noise=0.9, reference=said, report=tmp_path / "page.html")
    names = ("rows", "accuracy", "f1", "p_at_1")
    assert [metrics["misheard"][name] for name in names] == pytest.approx([metrics[name] for name in names])
    assert metrics["p_at_1"] < 1 and "P@1 against" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_p_at_1_shares_ties_and_skips_texts_with_nothing_to_choose():
    texts, scores, grades = "aabbbcdd", [2, 1, 5, 5, 1, 9, 1, 2], [1, 0, 1, 0, 1, 1, 0, 0]
    assert precision_at_1(texts, scores, grades) == {"queries": 2, "p_at_1": 0.75}


@pytest.mark.parametrize("kind", ["model", "towers"])
def test_alone_in_a_batch_ranked_and_exported_give_one_answer(kind, request, exported, caplog):
    model = request.getfixturevalue(kind)
    together = model.predict_text(TEXTS, PAIRS)
    assert "1 of 4 rows were cut" in caplog.text
    alone = [model.predict_text(text, pair)[0] for text, pair in zip(TEXTS, PAIRS, strict=True)]
    assert together == [pytest.approx(answer, abs=1e-4) for answer in (*alone[:3], alone[0])]
    assert all((answer["label"] == "yes") == (answer["score"] > 0.5) for answer in together)

    grid = [listed + [""] * (3 - len(listed)) for listed in CANDIDATES]
    requests = {
        "serving_default": {"text": TEXTS, "text_pair": PAIRS},
        "rank": {"text": TEXTS, "candidates": grid},
    }
    served, expected = exported(model, requests), np.full((4, 3), -1.0)
    assert served["serving_default"]["score"] == pytest.approx([a["score"] for a in together], abs=1e-4)
    for row, answer in enumerate(model.rank(TEXTS, CANDIDATES)):
        for entry in answer["ranking"]:
            expected[row, entry["index"]] = entry["score"]
    assert np.array(served["rank"]["scores"]) == pytest.approx(expected, abs=1e-4)
    assert served["rank"]["best"] == np.where(expected.max(axis=1) < 0, -1, expected.argmax(axis=1)).tolist()
    assert model.serve(*[tf.constant([], tf.string)] * 2)["score"].shape == [0]


def test_candidates_encoded_ahead_score_as_they_do_fresh(towers, folder, exported):
    assert arobert_tf.evaluate(towers, folder / "valid.csv")["p_at_1"] > 0.9
    names, text = ["白湖林", "东山北", "红江中"], ["我要去东山北"]
    fresh, vectors = [a["score"] for a in towers.predict_text(text * 3, names)], towers.vectors.encode(names)
    given = {"text": text, "vectors": [np.vstack([vectors, 0 * vectors[:1]]).tolist()]}
    requests = {"encode": {"text": names}, "rank_vectors": given, "search": {"text": text}}
    served = exported(folder / "towers", requests, candidates=names)
    assert np.array(served["encode"]["vector"]) == pytest.approx(vectors, abs=1e-5)
    assert served["rank_vectors"] == {
        "scores": [pytest.approx([*fresh, -1], abs=1e-4)],
        "best": [1],
        "too_long": [False],
    }
    assert served["search"]["candidates"][0][0] == "东山北"
    assert served["search"]["scores"] == [pytest.approx(sorted(fresh, reverse=True), abs=1e-4)]


def test_circle_loss_and_its_gradient_by_hand():
    cosines, right = tf.constant([[0.6, 0.3, -0.5, 0.9]]), tf.constant([[True, False, False, False]])
    with tf.GradientTape() as tape:
        tape.watch(cosines)
        loss = circle_loss(cosines, right, tf.constant([[False, True, True, False]]))
    weight = SCALE * (1 + MARGIN - 0.6)
    product = (math.exp(SCALE * (0.3 + MARGIN) * (0.3 - MARGIN)) + 1) * math.exp(-weight * (0.6 - 1 + MARGIN))
    assert float(loss[0]) == pytest.approx(math.log(1 + product))
    gradient = tape.gradient(loss, cosines).numpy()[0]
    assert gradient[[0, 2, 3]] == pytest.approx([-weight * product / (1 + product), 0, 0])


def test_a_pair_is_framed_as_bert_does_and_the_longer_text_is_cut():
    tokenizer = Tokenizer(
        Vocabulary("wordpiece", ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "b"]), max_length=8
    )
    inputs = read_pairs(tokenizer, None, tf.constant(["a", "a " * 9]), tf.constant(["b b", "b"]))
    assert inputs["token_ids"].numpy().tolist() == [[2, 4, 3, 5, 5, 3, 0, 0], [2, 4, 4, 4, 4, 3, 5, 3]]
    assert inputs["segment_ids"].numpy().tolist() == [[0, 0, 0, 1, 1, 1, 0, 0], [0, 0, 0, 0, 0, 0, 1, 1]]
    assert inputs["truncated"].numpy().tolist() == [False, True]


def test_graded_labels_rank_and_two_devices_train_as_one(write, tmp_path, one_device):
    data = [{**row, "label": str(number % 3)} for number, row in enumerate(list(rows(9, 4))[:-1])]
    options = {"plain": True, "epochs": 1, "settings": TrainingSettings(batch_size=4)}
    one, two = (
        arobert_tf.train("match", write("a.jsonl", data), strategy=strategy, out=tmp_path / name, **options)
        for name, strategy in (("one", one_device), ("two", None))
    )
    assert get_weights(one)["head/outputs/kernel"] == pytest.approx(
        get_weights(two)["head/outputs/kernel"], abs=1e-5
    )
    assert len(one.rank(["我要去东山"], [["东山", "西湖"]])[0]["ranking"]) == 2


def test_a_student_ranks_as_its_teacher_does(model, folder, tmp_path, one_device):
    student = arobert_tf.distill(model, folder / "train.csv", epochs=3, strategy=one_device, out=tmp_path)
    assert student.labels == ["no", "yes"]
    assert arobert_tf.evaluate(student, folder / "valid.csv")["p_at_1"] > 0.95


@pytest.mark.parametrize(
    "labels", [["0", "1"], ["-1", "+1"], ["False", "True"], ["mismatch", "match"], ["2", "10"]]
)
def test_the_label_that_means_a_match_comes_last(labels):
    assert ordered(labels, None, "") == ordered(labels[::-1], None, "") == labels
    assert ordered(labels, labels[0], "") == labels[::-1]


def test_mistakes_are_named(model, write):
    for mistake, message in (
        (lambda: ordered(["a", "b"], None, "data.csv"), "data.csv: .*say with --positive"),
        (lambda: model.predict_text(["a"]), "needs a pair for each text"),
        (lambda: model.predict_text(["a"], ["b", "c"]), "1 texts but 2 pairs"),
        (lambda: model.rank(["a"], ["b"]), "a list of candidates for each text"),
        (lambda: model.vectors, "only a --two-tower model"),
        (
            lambda: arobert_tf.predict(model, write("a.txt", "just a line\n")),
            "a.txt, line 1: has no 'text' field",
        ),
        (
            lambda: arobert_tf.rank(model, write("b.jsonl", [{"text": "a", "candidates": "b"}])),
            "line 1: `candidates`",
        ),
    ):
        with pytest.raises(InputError, match=message):
            mistake()
