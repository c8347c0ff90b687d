"""Write golden copies of today's formats into a new folder: python tests/golden/make.py tests/golden/v2

Old copies are never made again. The records then move to `tfrecords/golden/`.
"""

import json
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import arobert_tf
from arobert_tf.formats.model_folder import EncoderConfig, ModelManifest, write_model
from arobert_tf.formats.vocabulary import Vocabulary

FILES = {
    "pairs.tsv": "hypothesis\treference\n今天四晴天\t今天是晴天\n十点\t四点\n",
    "text.txt": "今天是晴天，对吗？现在是四点。十点开WiFi。\n",
    "train.csv": "text,label\n今天是晴天,weather\n现在是四点,time\n",
    "pairs.csv": "text,text_pair,label\n今天是晴天,晴天,1\n今天是晴天,四点,0\n现在是四点,十点,1\n",
    "tags.conll": "今天 B-DAY\n是 O\n晴天 O\n\n现在 O\n是 O\n四点 B-HOUR\n",
    "slots.jsonl": '{"text": "现在是四点", "semantic": [["inform", "hour", "十点"], ["request", "time"]]}\n'
    '{"text": "十点开wifi", "semantic": [["inform", "hour", "十点"], ["inform", "device", "wifi"]]}\n',
    "ontology.json": '{"hour": ["十点", "九点"]}',
}
MODELS = {
    "classify": ("classify", "train.csv", {}),
    "punctuate": ("punctuate", "text.txt", {}),
    "match": ("match", "pairs.csv", {}),
    "towers": ("match", "pairs.csv", {"two_tower": True}),
    "tag": ("tag", "tags.conll", {"spoken": True, "crf": True}),
    "slots": ("slots", "slots.jsonl", {"ontology": "ontology.json"}),
}
QUESTIONS = ["今天是晴天对吗现在是四点", "十点开wifi"]


def main(out, scratch):
    for name, content in FILES.items():
        (scratch / name).write_text(content, encoding="utf-8")
    confusions, records, text = out / "confusions.json", out / "records", scratch / "text.txt"
    arobert_tf.mine(scratch / "pairs.tsv", language="zh", out=confusions)
    options = {"confusions": confusions, "soft_labels": arobert_tf.SoftLabelSettings(neighbors=2)}
    arobert_tf.prepare(text, language="zh", spoken=True, length=12, out=records, **options)
    vocabulary = Vocabulary.load(records)
    config = EncoderConfig(len(vocabulary), layers=1, width=16, heads=2, feed_forward_width=16, positions=32)
    write_model(scratch, ModelManifest("encoder", "zh", config), vocabulary, {})

    settings = arobert_tf.TrainingSettings(learning_rate=0.01)
    start = {"encoder": scratch, "settings": settings}
    encoder = arobert_tf.pretrain(records, objectives="mlm,pmlm,ammlm", steps=5, out=out / "encoder", **start)
    answers = {}
    for name, (task, data, options) in MODELS.items():
        with chdir(scratch):
            model = arobert_tf.train(
                task, data, valid=data, encoder=encoder, settings=settings, out=out / name, **options
            )
        pairs = ["晴天"] * len(QUESTIONS) if task == "match" else None
        answers[name] = dict(zip(QUESTIONS, model.predict_text(QUESTIONS, pairs), strict=True))
    (out / "answers.json").write_text(json.dumps(answers, ensure_ascii=False, indent=1), encoding="utf-8")
    for logs in out.glob("*/logs"):
        shutil.rmtree(logs)
    for manifest in out.glob("*/model.json"):
        manifest.write_text(
            manifest.read_text(encoding="utf-8").replace(str(scratch), "new").replace(f"{out}/", ""),
            encoding="utf-8",
        )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
