"""Fine-tune one encoder on one task, and score it. No epoch is chosen on the validation set."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import arobert_tf
from arobert_tf.formats.conll import read_sentences
from arobert_tf.formats.tables import read_rows
from arobert_tf.formats.utterances import read_utterances

Train = Callable[..., Any]


def rank_poi(data: Path, scratch: Path, train: Train) -> dict[str, Any]:
    """The queries are CATSLU's, which has their transcripts."""
    utterances = read_utterances(data / "zh/catslu_map/valid.json", arobert_tf.Columns())
    said, valid = {row.text: row.reference for row in utterances}, data / "zh/rank_poi/valid.jsonl"
    rows = [{"text": said[row.cells[0]]} for row in read_rows(valid, ["text"])]
    (scratch / "said.json").write_text(json.dumps(rows), encoding="utf-8")
    model = train("match", data / "zh/rank_poi/train.jsonl", plain=True, epochs=4)
    return arobert_tf.evaluate(model, valid, reference=scratch / "said.json")


def catslu(data: Path, scratch: Path, train: Train) -> dict[str, Any]:
    folder = data / "zh/catslu_map"
    model = train("slots", folder / "train.json", ontology=folder / "ontology.json", epochs=4)
    return arobert_tf.evaluate(model, folder / "valid.json")


def snips(data: Path, scratch: Path, train: Train) -> dict[str, Any]:
    folder = data / "en/snips"
    model = train("classify", folder / "train.clean.csv", epochs=3)
    return arobert_tf.evaluate(model, folder / "valid.asr.csv", reference=folder / "valid.clean.csv")


def ner(data: Path, scratch: Path, train: Train, restorer: Path | None = None) -> dict[str, Any]:
    """In spoken form; or as a `restorer` writes that, sentence by sentence."""
    files = [data / f"en/conll2003/{split}.conll" for split in ("train", "valid")]
    if restorer:
        files = [_restored(file, scratch / file.name, arobert_tf.load(restorer)) for file in files]
    settings = {"batch_size": 32, "learning_rate": 2e-3}
    return arobert_tf.evaluate(train("tag", files[0], spoken=not restorer, epochs=3, **settings), files[1])


def _restored(file: Path, out: Path, restorer: Any) -> Path:
    sentences = [
        [
            (token.lower(), tag)
            for token, tag in zip(tokens, tags, strict=True)
            if any(map(str.isalnum, token))
        ]
        for tokens, tags, _ in read_sentences(file, arobert_tf.Columns())
    ]
    answers = restorer.predict_text(" ".join(token for token, _ in pairs) for pairs in sentences)
    blocks = (
        "".join(f"{word}\t{tag}\n" for word, (_, tag) in zip(answer["text"].split(), pairs, strict=True))
        for answer, pairs in zip(answers, sentences, strict=True)
    )
    out.write_text("\n".join(blocks), encoding="utf-8")
    return out


class Task(NamedTuple):
    run: Callable[..., dict[str, Any]]
    study: str
    metric: str


TASKS = {
    "rank_poi": Task(rank_poi, "zh", "p_at_1"),
    "snips": Task(snips, "en", "accuracy"),
    "ner": Task(ner, "capu", "f1"),
    "catslu": Task(catslu, "zh", "f1"),
}
