"""Paths with a scheme go through `tf.io.gfile`. `file://` stands in for a bucket."""

import gzip
import shutil

import pytest

import arobert_tf
from arobert_tf import InputError, TrainingSettings


def test_the_whole_path_on_urls(sample, tmp_path, one_device, monkeypatch):
    bucket, here = tmp_path / "bucket", tmp_path / "here"
    (bucket / "text/deep").mkdir(parents=True)
    (bucket / "text/deep/a.txt.gz").write_bytes(gzip.compress((sample / "text.txt").read_bytes()))
    (bucket / "text/.hidden").write_bytes(b"\xff")
    for name in ("pairs.tsv", "valid.jsonl"):
        shutil.copy(sample / name, bucket)
    here.mkdir()
    monkeypatch.chdir(here)
    url = f"file://{bucket}"
    options = {"settings": TrainingSettings(checkpoint_seconds=0), "strategy": one_device}

    arobert_tf.mine(f"{url}/pairs.*", language="zh", out=f"{url}/c.json")
    arobert_tf.prepare(
        f"{url}/text/", language="zh", confusions=f"{url}/c.json", length=16, out=f"{url}/records"
    )
    encoder = arobert_tf.pretrain(f"{url}/records", steps=2, out=f"{url}/encoder", **options)
    with pytest.raises(InputError, match="already exists"):
        arobert_tf.train("classify", f"{url}/valid.jsonl", out=encoder)
    data = f"{url}/valid.jsonl"
    arobert_tf.train("classify", data, encoder=encoder, epochs=1, out=encoder, overwrite=True, **options)
    assert arobert_tf.predict(encoder, data) == arobert_tf.predict(bucket / "encoder", bucket / "valid.jsonl")
    assert str(arobert_tf.export(encoder, out=f"{url}/serving")) == f"{url}/serving/1"
    arobert_tf.load_encoder(arobert_tf.convert(encoder, to="huggingface", out=f"{url}/bert"))

    written = {"c.json", "records", "encoder", "serving", "bert"}
    assert {path.name for path in bucket.iterdir()} == {"text", "pairs.tsv", "valid.jsonl", *written}
    assert (bucket / "serving/1/saved_model.pb").is_file() and not list(here.iterdir())


@pytest.mark.parametrize(
    ("name", "message"), [("file:///no/such.tsv", "no such file"), ("zz://a/b", "'zz' not")]
)
def test_a_bad_url_is_named(name, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        arobert_tf.mine(name, language="zh")
