"""Learning to restore, on made-up languages small enough to learn in seconds."""

import numpy as np
import pytest
import tensorflow as tf
from sklearn.metrics import f1_score

import arobert_tf
from arobert_tf import InputError, TrainingSettings
from arobert_tf.formats.capu import CapuScheme
from arobert_tf.formats.corpus import read_documents
from arobert_tf.formats.model_folder import EncoderConfig
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers import Encoder
from arobert_tf.layers.basic import Projection
from arobert_tf.layers.windows import read_words
from arobert_tf.tasks.punctuate.scoring import capu_metrics

QUICK = TrainingSettings(batch_size=4, learning_rate=3e-3)
ENGLISH = ["Ada sent the PDF from her iPhone.", "Well, who is there?", "We saw McDonald, then left."]


@pytest.fixture
def learn(write, shuffled, tmp_path, one_device):
    def learn(sentences, **options):
        data = write("text.txt", shuffled(sentences))
        options = {"epochs": 6, "settings": QUICK, "strategy": one_device, **options}
        return arobert_tf.train("punctuate", data, out=tmp_path / "model", **options)

    return learn


def test_any_marks_are_learned(learn):
    model = learn(["Red、 green and blue؟", "Is it so؟"], marks="、؟")
    assert model.predict_text("is it so red green and blue") == [{"text": "Is it so؟ Red、 green and blue؟"}]


def test_chinese_spaced_or_timed(learn, write):
    model = learn(["明天有雨，带伞吗？", "打开WiFi设置，然后重启。"])
    plain, spaced = (
        answer["text"] for answer in model.predict_text(["明天有雨带伞吗", "明 天 有 雨 带 伞 吗"])
    )
    assert (plain, spaced) == ("明天有雨，带伞吗？", "明 天 有 雨， 带 伞 吗？")
    rows = "".join(f"call 1 {start}.0 0.5 {{}}\n" for start in range(5))
    timed = write("a.ctm", rows.format("打开", "wifi", "设置", "然后", "重启"))
    assert arobert_tf.punctuate(timed, model=model) == rows.format("打开", "WiFi", "设置，", "然后", "重启。")


def test_a_table_without_case_teaches_marks_and_keeps_the_case_learned_before(
    learn, write, tmp_path, one_device
):
    learn(ENGLISH)
    rows = "well\tCOMMA\nwho\tO\nis\tO\nthere\tPERIOD\nada\tO\nleft\tQUESTION\n"
    table = write("words.tsv", rows * 299 + rows.replace("who", "Who"))
    options = {"encoder": tmp_path / "model", "epochs": 4, "settings": QUICK, "strategy": one_device}
    model = arobert_tf.train("punctuate", table, valid=table, out=tmp_path / "second", **options)
    assert model.predict_text("well who is there ada left") == [{"text": "Well, who is there. Ada left?"}]
    scores = arobert_tf.evaluate(model, table)
    assert (scores["f1"], scores["case_f1"], scores["marks"]["?"]["support"]) == (1, None, 300)


def test_a_model_pretrained_with_capu_restores_as_it_is(write, shuffled, tmp_path, one_device):
    records = tmp_path / "records"
    arobert_tf.prepare(write("a.txt", shuffled(ENGLISH)), language="en", spoken=True, length=32, out=records)
    options = {"steps": 200, "settings": QUICK, "strategy": one_device}
    model = arobert_tf.load(
        arobert_tf.pretrain(records, objectives="mlm,capu", out=tmp_path / "m", **options)
    )
    long = " ".join(ENGLISH * 30)
    spoken = long.upper().translate(str.maketrans("", "", ".,?"))
    assert model.predict_text(spoken) == [{"text": long}]


def test_a_word_table_reads_as_text(write):
    table = write("a.tsv", "word\tlabel\nmr.\tO\nx\tComma\n\ndo\t0\nn't\t?\n")
    assert "".join(read_documents(table)).split() == ["mr", "x,", "do", "n't?"]
    with pytest.raises(InputError, match=r"b.tsv, line 3: 'DOT' is not a mark"):
        list(read_documents(write("b.tsv", "a\tO\nb\tO\nc\tDOT\n")))


@pytest.mark.parametrize("row", ["{0};{1}", "{0},{1},", '"{0}"\t"{1}"', "{1}\t{0}", "{0}\t{1}\tnote"])
def test_a_word_table_saved_another_way(write, row):
    rows = (row.format(*cells) for cells in [("well", "COMMA"), ("who", "O"), ("knows", "QUESTION")])
    table = write("a.csv", "\r\n".join(["My words", "", *rows]))
    assert "".join(read_documents(table)).split() == ["well,", "who", "knows?"]


def test_short_lines_of_prose_are_no_word_table(write):
    assert list(read_documents(write("a.txt", "Well,\nyes,\nno;"))) == ["Well,\nyes,\nno;\n"]


def test_text_without_marks_is_refused(learn):
    with pytest.raises(InputError, match="has none of the marks"):
        learn(["no marks here"])


def test_metrics_equal_scikit_learns():
    generator = np.random.default_rng(0)
    (true_marks, marks), (true_cases, cases) = (generator.integers(n, size=(2, 500)) for n in (5, 3))
    scores = capu_metrics(CapuScheme(".,!?"), true_marks, marks, true_cases, cases)
    merged = [np.where(ids == 3, 1, ids) for ids in (true_marks, marks)]
    assert scores["f1"] == pytest.approx(f1_score(*merged, labels=[1, 2, 4], average="micro"))
    each = [scores["marks"][mark]["f1"] for mark in ".,?"]
    assert each == pytest.approx(f1_score(*merged, labels=[1, 2, 4], average=None))
    assert scores["case_f1"] == pytest.approx(f1_score(true_cases, cases, labels=[1, 2], average="micro"))


def test_each_word_is_read_once_and_away_from_a_windows_edge(monkeypatch):
    encoder = Encoder(EncoderConfig(9, layers=1, width=4, heads=1, feed_forward_width=4, positions=18))

    def where_read(inputs, wanted):
        room = tf.reduce_sum(tf.cast(inputs["padding_mask"], tf.int64), 1) - 2
        found = tf.cast(tf.gather_nd(inputs["token_ids"], wanted), tf.int64)
        before = wanted[:, 1] - 1
        return tf.cast(
            tf.stack([found, before, tf.gather(room, wanted[:, 0]) - before - 1], 1), tf.float32
        ), None

    monkeypatch.setattr(encoder, "encode", where_read)
    unchanged = Projection(3, 3)
    unchanged.kernel.assign(np.eye(3))
    pieces = tf.RaggedTensor.from_row_lengths(tf.range(600), [1, 2, 3] * 100)
    splits = tf.constant([0, 0, 3, 200, 300], tf.int64)
    found, before, after = (
        read_words(encoder, unchanged, Vocabulary.learn(["a"], 9), pieces, splits).numpy().T
    )
    assert found.tolist() == pieces.row_starts().numpy().tolist()
    row_bounds = pieces.row_splits.numpy()[splits]
    row = np.searchsorted(row_bounds, found, "right")
    assert (before >= np.minimum(2, found - row_bounds[row - 1])).all()
    assert (after >= np.minimum(2, row_bounds[row] - found - 1)).all()
