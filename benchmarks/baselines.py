"""The cheap baseline for `recipes/intent_zh.sh`: python benchmarks/baselines.py DATA CONFUSIONS

An SVM on character n-grams, with its settings chosen on `valid`, as ours were.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from arobert_tf import Confusions
from arobert_tf.formats.tables import read_rows
from arobert_tf.phonetics.mishearing import Mishearing


def _read(path: Path) -> tuple[list[str], list[str]]:
    rows = [row.cells for row in read_rows(path, ["text", "label"])]
    return [text for text, _ in rows], [label for _, label in rows]


def main(data: str, confusions_file: str) -> None:
    texts, labels = _read(Path(data, "zh/intent_smp/train.jsonl"))
    valid, answers = _read(Path(data, "zh/intent_smp/valid.jsonl"))
    confusions = Confusions.load(confusions_file)
    # The same rows that `arobert evaluate --noise 0.2` scores.
    misheard = Mishearing(valid, 0.2, "zh", confusions).draw(np.random.default_rng(0))
    mishearing, generator = Mishearing(texts, 0.1, "zh", confusions), np.random.default_rng(1)
    noisy = [text for _ in range(20) for text in mishearing.draw(generator)]
    for name, training in {"clean": (texts, labels), "misheard": (noisy, labels * 20)}.items():
        scores = {}
        for longest, idf, strength in product((2, 3), (True, False), (0.1, 0.3, 1, 3, 10)):
            features = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, longest), use_idf=idf)
            classifier = LinearSVC(C=strength, class_weight="balanced", random_state=0)
            svm = make_pipeline(features, classifier).fit(*training)
            scores[longest, idf, strength] = svm.score(valid, answers), svm.score(misheard, answers)
        best = max(scores, key=scores.__getitem__)
        on_clean, on_misheard = scores[best]
        print(f"{name} training, (n, idf, C) = {best}: clean {on_clean:.2%}, misheard {on_misheard:.2%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
