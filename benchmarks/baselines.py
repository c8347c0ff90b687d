"""The cheap baseline for the intent recipes: python benchmarks/baselines.py DATA CONFUSIONS

An SVM on n-grams, with its settings chosen on `valid`, as ours were. The confusions say which language.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from arobert_tf import Confusions
from arobert_tf.formats.tables import read_columns
from arobert_tf.phonetics.mishearing import Mishearing
from arobert_tf.tasks.data import DataOptions, Labelled

# The training file, the validation file, the recipe's noise and epochs, and kinds of n-gram.
SETS = {
    "zh": (
        "intent_smp/train.jsonl",
        "intent_smp/valid.jsonl",
        0.1,
        30,
        [("char_wb", (1, 2)), ("char_wb", (1, 3))],
    ),
    "en": ("snips/train.clean.csv", "snips/valid.asr.csv", 0.5, 4, [("word", (1, 2)), ("char_wb", (2, 4))]),
}


def main(data: str, confusions_file: str) -> None:
    confusions = Confusions.load(confusions_file)
    *files, noise, copies, kinds = SETS[confusions.language]
    (texts, labels), (valid, answers) = (
        read_columns([Path(data, confusions.language, file)], ["text", "label"]) for file in files
    )
    # The same rows that `arobert evaluate --noise 0.2` scores.
    simulated = Labelled("", valid).misheard(DataOptions(confusions=confusions, noise=0.2)).texts
    mishearing, generator = Mishearing(texts, noise, None, confusions), np.random.default_rng(1)
    noisy = [text for _ in range(copies) for text in mishearing.draw(generator).texts]
    for name, (rows, wanted) in {"Clean": (texts, labels), "Misheard": (noisy, labels * copies)}.items():
        scores = {}
        for (analyzer, lengths), idf in product(kinds, (True, False)):
            features = TfidfVectorizer(
                analyzer=analyzer, ngram_range=lengths, use_idf=idf, token_pattern=r"\S+"
            )
            matrix = features.fit_transform(rows)
            for strength in (0.1, 0.3, 1, 3):
                svm = LinearSVC(C=strength, class_weight="balanced", random_state=0).fit(matrix, wanted)
                scores[analyzer, lengths, idf, strength] = [
                    svm.score(features.transform(side), answers) for side in (valid, simulated)
                ]
        best = max(scores, key=scores.__getitem__)
        print("{} training, {}: valid {:.2%}, with simulated noise {:.2%}".format(name, best, *scores[best]))


if __name__ == "__main__":
    main(*sys.argv[1:])
