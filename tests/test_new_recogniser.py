"""Mining from files with utterance ids, and moving records to what was mined."""

import shutil

import pytest

import arobert_tf
from arobert_tf import InputError

REFERENCE = "u1 现在 十点\nu2 你好\nu3 是 吗\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("text", "u3 四 吗\nu2\nu1 现在 四点\n"),
        ("hyp.trn", "现 在 四 点 (u1)\n (u2)\n四 吗 (u3)\n"),
        ("hyp.txt", "u1\t现在四点\r\n\r\nu2\t\r\nu3\t四吗\r\n"),
        ("hyp.csv", "ID,Text\nu1,现在四点\nu2,\nu3,四吗\n"),
    ],
)
def test_files_are_joined_by_id(write, name, content):
    table = write("pairs.csv", "hypothesis,reference\n现在四点,现在十点\n,你好\n四吗,是吗\n")
    joined = arobert_tf.mine(
        hypothesis=write(name, content), reference=write("ref", REFERENCE), language="zh"
    )
    assert joined == arobert_tf.mine(table, language="zh") and (joined.errors, joined.reference_words) == (
        4,
        8,
    )


def test_files_with_ids_are_not_taken_for_tables(write):
    with pytest.raises(InputError, match="pass --hypothesis and --reference"):
        arobert_tf.mine([write("hyp", REFERENCE), write("ref", REFERENCE)], language="zh")


def test_long_numbers_are_not_stored(write, tmp_path):
    pairs = write(
        "pairs.csv", "hypothesis,reference\n打 555-0100 四点 13912345678,打 555-0199 十点 13912345678\n"
    )
    arobert_tf.mine(pairs, language="zh", out=tmp_path / "c.json")
    assert not any(digits in (tmp_path / "c.json").read_text(encoding="utf-8") for digits in ("555", "139"))


def test_utterances_on_one_side_are_counted(write, caplog):
    arobert_tf.mine(
        hypothesis=write("hyp", "u3 四 吗\nu9 好\n"), reference=write("ref", REFERENCE), language="zh"
    )
    assert "1 of 2 utterances, such as 'u9', have no reference" in caplog.text
    assert "2 of 3 utterances, such as 'u1', have no hypothesis" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("u1 好\nu1 四\n", "line 2: the utterance id 'u1' is also on line 1"),
        ("四 吗\n", "no utterance id in common"),
    ],
)
def test_bad_ids_are_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        arobert_tf.mine(hypothesis=write("hyp", content), reference=write("ref", REFERENCE), language="zh")


def test_adapting_equals_preparing_again_and_leaves_the_shards(records, sample, write, tmp_path):
    new, moved, fresh = tmp_path / "new.json", tmp_path / "moved", tmp_path / "fresh"
    arobert_tf.mine(write("pairs.csv", "hypothesis,reference\n年气,天气\n"), language="zh", out=new)
    shutil.copytree(records, moved)
    shard = (moved / "tokens-00000.tfrecord").stat()
    with pytest.raises(InputError, match="--overwrite"):
        arobert_tf.adapt(moved, confusions=new, out=moved)
    arobert_tf.adapt(moved, confusions=new, out=moved, overwrite=True)
    arobert_tf.prepare(sample / "text.txt", language="zh", confusions=new, length=32, out=fresh)
    assert {f.name: f.read_bytes() for f in moved.iterdir()} == {
        f.name: f.read_bytes() for f in fresh.iterdir()
    }
    assert (moved / "tokens-00000.tfrecord").stat().st_ino == shard.st_ino
    assert (moved / "neighbors.tfrecord").read_bytes() != (records / "neighbors.tfrecord").read_bytes()
