"""A slot model's own spans, as heard and with fuzzy linking: python benchmarks/slots_baselines.py DATA MODEL

The fuzzy cut-off is chosen on `valid`, as the model's settings were.
"""

import sys
from functools import cache
from pathlib import Path

from pypinyin import lazy_pinyin
from rapidfuzz import fuzz, process

import arobert_tf
from arobert_tf.formats.utterances import read_utterances
from arobert_tf.tasks.metrics import Tally


@cache
def pinyin(text: str) -> str:
    return " ".join(lazy_pinyin(text.lower()))


def main(data: str, name: str) -> None:
    model, rows = (
        arobert_tf.load(name),
        [*read_utterances(Path(data, "zh/catslu_map/valid.json"), arobert_tf.Columns())],
    )
    ontology, true = model.ontology, [set(row.items) for row in rows]
    # Once the index is built the tagger keeps seeing the ontology, and only the linking is switched off.
    model.tables()
    model.manifest.settings["ontology"] = {"lexicons": [], "slots": {}}
    heard = [
        {tuple(item) for item in answer["semantic"]}
        for answer in model.predict_text(row.text for row in rows)
    ]

    @cache
    def nearest(item: tuple[str, ...]) -> tuple[tuple[str, ...], float]:
        if len(item) == 2 or ontology.allows(*item[1:]):
            return item, 100
        values = ontology.lexicons[ontology.lexicon_of(item[1])]
        value, score, _ = process.extractOne(item[2], values, scorer=fuzz.ratio, processor=pinyin)
        return (*item[:2], value), score

    def scores(predicted: list[set[tuple[str, ...]]]) -> tuple[float, float]:
        equal = sum(ours == theirs for ours, theirs in zip(predicted, true, strict=True))
        return 100 * Tally.of_sets(true, predicted).micro()["f1"], 100 * equal / len(true)

    def linked(cut_off: int) -> list[set[tuple[str, ...]]]:
        return [{item for item, score in map(nearest, items) if score >= cut_off} for items in heard]

    print("As heard: F1 {:.2f}, accuracy {:.2f}".format(*scores(heard)))
    best = max((*scores(linked(cut_off)), cut_off) for cut_off in range(50, 101, 2))
    print("Fuzzy pinyin: F1 {:.2f}, accuracy {:.2f}, at a cut-off of {}".format(*best))


if __name__ == "__main__":
    main(*sys.argv[1:])
