"""Count what is doubtful in labelled data, before any time goes into training on it."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from arobert_tf.layers import Tokenizer
from arobert_tf.phonetics.words import split_words
from arobert_tf.progress import log
from arobert_tf.tasks.batching import as_strings
from arobert_tf.tasks.data import Labelled

RARE = 5
# A few unknown words are usual, and only this share of them is worth a warning.
_MANY_UNKNOWN = 0.01


class Finding(NamedTuple):
    """How many there are of something, out of a total, with some examples."""

    what: str
    times: int
    total: int
    examples: list[Any]


def check_data(train: Labelled, valid: Labelled | None, tokenizer: Tokenizer) -> None:
    """Log each kind of finding that the data has."""
    unknown = _unknown_words(train, tokenizer)
    for finding in (unknown, *_label_findings(train, valid)):
        if finding.times:
            say = (
                log.info
                if finding is unknown and finding.times < _MANY_UNKNOWN * finding.total
                else log.warning
            )
            shown = ", ".join(f"{example!r:.60}" for example in finding.examples[:3])
            say(
                "%s: %d of %d %s, such as %s.",
                train.source,
                finding.times,
                finding.total,
                finding.what,
                shown,
            )


def _unknown_words(data: Labelled, tokenizer: Tokenizer) -> Finding:
    counts = Counter(word for text in data.every_text() for word in split_words(text))
    words = [word for word, _ in counts.most_common()]
    pieces = tokenizer.pieces(as_strings(words))
    is_unknown = pieces.values.numpy() == tokenizer.vocabulary.special_id("unknown")
    unknown = [words[at] for at in np.unique(pieces.value_rowids().numpy()[is_unknown])]
    return Finding(
        "words have unknown tokens", sum(map(counts.__getitem__, unknown)), counts.total(), unknown
    )


def _label_findings(train: Labelled, valid: Labelled | None) -> list[Finding]:
    rows, labels = train.answered(), Counter(train.every_label())
    answers: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
    for question, answer in rows:
        answers[question].add(answer)
    rare = [label for label, times in labels.items() if times < RARE]
    conflicting = [question for question, _ in rows if len(answers[question]) > 1]
    others = valid.answered() if valid else []
    shared = [question for question, _ in others if question in answers]
    return [
        Finding(f"labels have fewer than {RARE} examples", len(rare), len(labels), rare),
        Finding("rows have conflicting labels", len(conflicting), len(rows), [*dict.fromkeys(conflicting)]),
        Finding("validation rows are also trained on", len(shared), len(others), [*dict.fromkeys(shared)]),
    ]
