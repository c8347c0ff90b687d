"""Fuzzy matching beside a ranking model: python benchmarks/rank_baselines.py DATA MODEL...

The second set has another recogniser and other domains. Each query is a misheard AISHELL-1 sentence.
Its right candidate is three to six characters of the reference around an error, and the nine wrong
ones are such stretches of other sentences that share the most characters with it.
"""

import random
import sys
from collections import Counter, defaultdict
from functools import cache
from itertools import product
from pathlib import Path

from pypinyin import lazy_pinyin
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

import arobert_tf
from arobert_tf.formats.tables import read_rows
from arobert_tf.tasks.match.scoring import precision_at_1

QUERIES = 1000
Rows = list[tuple[str, ...]]


def other_recogniser(pairs: Path) -> Rows:
    generator, queries, holders = random.Random(0), {}, defaultdict(set)
    for _, (heard, said) in read_rows(pairs, ["hypothesis", "reference"]):
        errors = [edit.src_pos for edit in Levenshtein.editops(said, heard) if edit.tag == "replace"]
        length, place = generator.randint(3, 6), generator.choice(errors or range(len(said)))
        start = max(min(place - generator.randrange(length), len(said) - length), 0)
        span = said[start : start + length]
        for character in span:
            holders[character].add(span)
        if errors:
            queries[heard] = said, span
    rows: Rows = []
    for heard, (said, span) in list(queries.items())[:QUERIES]:
        shared = Counter(
            other for character in set(span) for other in holders[character] if other not in said
        )
        wrong = sorted(shared, key=lambda other: (-shared[other], other))[:9]
        rows += [(heard, span, "1"), *((heard, other, "0") for other in wrong)]
    return rows


def p_at_1(rows: Rows, scores: list[float]) -> float:
    return precision_at_1([row[0] for row in rows], scores, [int(row[2]) for row in rows])["p_at_1"]


def fuzzy(rows: Rows, by_sound: bool, separator: str, length_bonus: float) -> list[float]:
    spell = cache(lambda text: separator.join(lazy_pinyin(text.lower()) if by_sound else text.lower()))
    return [fuzz.partial_ratio(spell(text), spell(pair)) + length_bonus * len(pair) for text, pair, _ in rows]


def main(data: str, *models: str) -> None:
    train, valid = (
        [
            row.cells
            for row in read_rows(Path(data, f"zh/rank_poi/{split}.jsonl"), ["text", "text_pair", "label"])
        ]
        for split in ("train", "valid")
    )
    sets = [valid, other_recogniser(Path(data, "zh/asr_pairs/aishell.tsv"))]
    print("P@1 on valid, and on the other recogniser")
    for by_sound in (False, True):
        settings = product([by_sound], ("", " "), (0.01, 0.5, 1, 2, 3, 5))
        best = max(settings, key=lambda setting: p_at_1(train, fuzzy(train, *setting)))
        scores = (f"{p_at_1(rows, fuzzy(rows, *best)):.3f}" for rows in sets)
        print(f"Fuzzy {'pinyin' if by_sound else 'characters'}, length bonus {best[2]}:", *scores)
    for name in models:
        model = arobert_tf.load(name)
        answers = (model.predict_text([row[0] for row in rows], [row[1] for row in rows]) for rows in sets)
        scores = (
            p_at_1(rows, [a["score"] for a in given]) for rows, given in zip(sets, answers, strict=True)
        )
        print(f"{name}:", *(f"{score:.3f}" for score in scores))


if __name__ == "__main__":
    main(*sys.argv[1:])
