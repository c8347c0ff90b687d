import gzip
import json
import os
import shutil
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import tensorflow as tf

import arobert_tf
from arobert_tf import InputError
from arobert_tf.records.batches import masked_batches
from arobert_tf.records.folder import Records, read_records

# The direct runner's own engine. Under the name DirectRunner, Beam first tries to download another.
IN_PROCESS = "--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner"


def examples(folder):
    for record in read_records([str(shard) for shard in Records.open(folder).shards]):
        features = tf.train.Example.FromString(record.numpy()).features.feature
        yield {name: list(feature.int64_list.value) for name, feature in sorted(features.items())}


def test_every_word_is_packed_once_in_order_and_whole(write, tmp_path):
    text = "unhappiest 明天 happy\nsnappiest nap " * 20
    write("text/a.txt.gz", gzip.compress(text.encode()))
    manifest = arobert_tf.prepare(
        tmp_path / "text", language="zh", vocabulary_size=30, length=12, out=tmp_path / "r"
    )
    tokens, rows = Records.open(tmp_path / "r").vocabulary.tokens, list(examples(tmp_path / "r"))
    pieces = [tokens[number] for row in rows for number in row["token_ids"]]
    assert "".join(piece.removeprefix("##") for piece in pieces) == "".join(text.split())
    assert [start for row in rows for start in row["word_starts"]] == [piece[0] != "#" for piece in pieces]
    assert all(row["word_starts"][0] and len(row["token_ids"]) <= 10 for row in rows)
    assert (manifest.examples, manifest.tokens) == (len(rows), len(pieces))


@pytest.mark.parametrize(
    ("language", "text", "labels"),
    [
        ("en", "Ada Lovelace never saw the USA.", "T$ T$ L$ L$ L$ U."),
        ("en", "\"Wait: NASA's iPhone; I do n't know?!\" (2.5 U.S. miles)", "T, U$ L. T$ L$ L! L$ U$ L$"),
        ("de", "„Groß?“, fragte sie … Ja", "T, L$ L. T$"),
        ("vi", "Tôi ở Hà Nội, còn bạn?", "T$ L$ T$ T, L$ L?"),
        ("zh", "开Wifi、灯：好,吗？", "L$ T、 L， L， L？"),
    ],
)
def test_capu_labels_by_hand(write, tmp_path, language, text, labels):
    arobert_tf.prepare(write("a.txt", text), language=language, spoken=True, out=tmp_path / "r")
    (row,) = examples(tmp_path / "r")
    assert [
        Records.open(tmp_path / "r").scheme.labels[label] for label in row["capu_labels"]
    ] == labels.split()


def test_habitual_spellings_are_learned(write, tmp_path):
    text = "My iPhone has a PDF. The iPhone is US made; tell us, McDonald. CHAPTER one."
    arobert_tf.prepare(write("a.txt", text), language="en", spoken=True, out=tmp_path / "r")
    assert Records.open(tmp_path / "r").scheme.spellings == ["McDonald", "PDF", "iPhone"]


def test_neighbors_start_with_the_token_and_sum_to_one(records):
    labels = arobert_tf.neighbors(records, "十")
    for table in labels.values():
        assert table[0] == ("十", 0.4)
        assert sum(weight for _, weight in table) == pytest.approx(1)
    assert "四" in dict(labels["ammlm"])
    assert arobert_tf.neighbors(records, "。") == {"pmlm": [("。", 1.0)], "ammlm": [("。", 1.0)]}
    with pytest.raises(InputError, match="not one token"):
        arobert_tf.neighbors(records, "天气")


def test_masking_takes_15_percent_of_whole_words_80_10_10(write, tmp_path):
    arobert_tf.prepare(
        write("a.txt", "abc de f " * 8000), language="en", vocabulary_size=1, out=tmp_path / "r"
    )
    records = Records.open(tmp_path / "r")
    first, second = islice(masked_batches(records, 512, 0, 0, mask=True), 2)
    batch = {name: tensor.numpy() for name, tensor in first.items()}
    is_target, inside_word = batch["target_weights"] > 0, (batch["labels"] < 0) & (batch["target_ids"] > 4)
    assert batch["target_weights"].sum() == pytest.approx(1, rel=1e-3)
    assert is_target[batch["labels"] >= 0].mean() == pytest.approx(0.15, abs=0.01)
    assert (is_target[:, 1:] == is_target[:, :-1])[inside_word[:, 1:]].all()
    assert not is_target[batch["target_ids"] <= 4].any()
    assert (batch["token_ids"] == batch["target_ids"])[~is_target].all()
    swap_hits = 0.1 / len(records.vocabulary)
    assert (batch["token_ids"][is_target] == 4).mean() == pytest.approx(0.8 + swap_hits, abs=0.02)
    assert (batch["token_ids"] == batch["target_ids"])[is_target].mean() == pytest.approx(
        0.1 + swap_hits, abs=0.02
    )
    assert not np.array_equal(is_target, second["target_weights"] > 0)


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("tokens-00000.tfrecord", lambda content: content[:-5], "tokens-00000.tfrecord: is cut off"),
        (
            "tokens-00000.tfrecord",
            lambda content: content[:50] + b"xx" + content[52:],
            "00000.tfrecord: is damaged",
        ),
        ("neighbors.tfrecord", lambda content: content[:-5], "neighbors.tfrecord: is missing, cut off"),
        (
            "vocabulary.json",
            lambda content: content.replace("天".encode(), b"x"),
            "vocabulary.json: is not the",
        ),
        ("records.json", lambda content: content.replace(b'version": 1', b'version": 9'), "later release"),
        ("records.json", lambda content: content.replace(b'"length"', b'"size"'), "records.json: is damaged"),
    ],
)
def test_damaged_records_name_the_file(records, tmp_path, one_device, file, damage, message):
    copy = shutil.copytree(records, tmp_path / "records")
    (copy / file).write_bytes(damage((copy / file).read_bytes()))
    with pytest.raises(InputError, match=message):
        arobert_tf.pretrain(copy, steps=2, strategy=one_device, out=tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["records"]


def test_a_bad_file_midway_leaves_the_old_records(records, encoder, write, tmp_path):
    out = shutil.copytree(records, tmp_path / "out/records")
    files = [write("good.txt", "今天" * 200), write("bad.txt", b"ok\n\xff")]
    with pytest.raises(InputError, match=r"bad.txt, line 2"):
        arobert_tf.prepare(files, language="zh", encoder=encoder, out=out, overwrite=True)
    assert list(out.parent.iterdir()) == [out]
    assert json.loads((out / "records.json").read_text()) == json.loads(
        (records / "records.json").read_text()
    )


def test_threads_and_beam_write_the_same_examples(write, tmp_path, shuffled, monkeypatch):
    sentences = ["My iPhone rang.", "Who is it, Ada?", "The PDF came today!"]
    files = [write(f"{number}.txt", shuffled(sentences, 100 + number)) for number in range(7)]
    options = {"language": "en", "spoken": True, "length": 16}
    manifest = arobert_tf.prepare(files, out=tmp_path / "threads", **options)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 1)
    assert arobert_tf.prepare(files, out=tmp_path / "one", **options) == manifest
    assert list(examples(tmp_path / "one")) == list(examples(tmp_path / "threads"))

    piped = arobert_tf.prepare(files, beam=[IN_PROCESS], out=tmp_path / "beam", **options)
    assert replace(piped, shards=manifest.shards) == manifest and manifest.capu["spellings"] == [
        "PDF",
        "iPhone",
    ]
    assert sorted(map(repr, examples(tmp_path / "beam"))) == sorted(map(repr, examples(tmp_path / "one")))
    neighbors = [(tmp_path / name / "neighbors.tfrecord").read_bytes() for name in ("beam", "one")]
    assert neighbors[0] == neighbors[1]
