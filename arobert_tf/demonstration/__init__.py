"""The whole ARoBERT path on a small sample, with no download."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import arobert_tf
from arobert_tf.demonstration.sample import write_sample
from arobert_tf.errors import require
from arobert_tf.formats.outputs import atomic_output
from arobert_tf.formats.paths import PathLike
from arobert_tf.progress import log


def demo(out: PathLike | None = None) -> list[dict[str, Any]]:
    """Mine, prepare, pre-train, fine-tune and export; return the export's answers to misheard sentences.

    The files are kept in `out`, if it is given.
    """
    if out is None:
        with TemporaryDirectory() as scratch:
            return _run(Path(scratch))
    require(not any(Path(out).glob("*")), "already has files in it; choose another --out", out)
    with atomic_output(out, marker="confusions.json") as folder:
        return _run(folder)


def _run(folder: Path) -> list[dict[str, Any]]:
    data, confusions, records = folder / "data", folder / "confusions.json", folder / "records"
    misheard = write_sample(data)
    mined = arobert_tf.mine(data / "pairs.tsv", language="zh", out=confusions)
    log.info("1/5 mine: %d pairs, with %.0f%% of the characters wrong", mined.pairs, 100 * mined.error_rate)
    log.info("2/5 prepare: text to TFRecords, with each token's sound-alike neighbours")
    arobert_tf.prepare(data / "text.txt", language="zh", confusions=confusions, length=32, out=records)
    log.info("3/5 pretrain")
    encoder = arobert_tf.pretrain(records, steps=400, out=folder / "encoder")
    log.info("4/5 train classify: six intents, from clean text")
    model = arobert_tf.train(
        "classify",
        data / "train.jsonl",
        valid=data / "valid.jsonl",
        encoder=encoder,
        noise=0.2,
        epochs=6,
        out=folder / "model",
    )
    log.info("5/5 export")
    version = arobert_tf.export(model, out=folder / "export")

    import tensorflow as tf

    served = tf.saved_model.load(str(version))
    answers = served.signatures["serving_default"](text=tf.constant([row["heard"] for row in misheard]))
    return [
        {**row, "label": label.decode(), "score": float(score)}
        for row, label, score in zip(
            misheard, answers["label"].numpy(), answers["score"].numpy(), strict=True
        )
    ]
