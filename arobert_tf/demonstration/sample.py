"""Expand the sample's sentence patterns into the files that a team would bring."""

import json
import random
import re
from pathlib import Path
from typing import Any

from arobert_tf.formats.stored import read_json

_SENTENCES_PER_PATTERN = 40


def write_sample(folder: Path) -> list[dict[str, Any]]:
    """Write `pairs.tsv`, `text.txt`, `train.jsonl` and `valid.jsonl`; return the misheard test sentences."""
    sample, chance = read_json(Path(__file__).with_name("sample.json")), random.Random(0)

    def say(pattern: str) -> str:
        filled = pattern.format(**{slot: chance.choice(values) for slot, values in sample["slots"].items()})
        return chance.choice(sample["openings"]) + filled

    def mishear(sentence: str) -> str:
        mistakes = sample["mistakes"]
        return re.sub("|".join(mistakes), lambda word: chance.choice([word[0], *mistakes[word[0]]]), sentence)

    labels = {
        say(pattern): intent
        for intent, patterns in sample["intents"].items()
        for pattern in patterns * _SENTENCES_PER_PATTERN
    }
    sentences = chance.sample(list(labels), len(labels))
    valid, train = sentences[:100], sentences[100:]
    pairs = [(mishear(sentence), sentence) for sentence in train]
    # A real corpus has the characters that the recogniser prints by mistake; a small one must be given them.
    stray_words = [word for words in sample["mistakes"].values() for word in words]
    files = {
        "pairs.tsv": ["hypothesis\treference", *map("\t".join, pairs)],
        "text.txt": [f"{sentence}。" for sentence in train + stray_words],
        "train.jsonl": [_row(sentence, labels[sentence]) for sentence in train],
        "valid.jsonl": [_row(mishear(sentence), labels[sentence]) for sentence in valid],
    }
    folder.mkdir(parents=True)
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return sample["misheard"]


def _row(text: str, label: str) -> str:
    return json.dumps({"text": text, "label": label}, ensure_ascii=False)
