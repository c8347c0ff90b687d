"""Make ranking data from any text, so that a model learns to compare rather than to know names."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import regex

from arobert_tf.errors import require
from arobert_tf.formats.corpus import read_documents
from arobert_tf.formats.files import find_files
from arobert_tf.phonetics.words import join_words, spoken_words
from arobert_tf.tasks.data import DataOptions
from arobert_tf.tasks.labels import LabelledRows

QUERIES = 4000
_WRONG = 7
_NOISE = 0.2
_CLAUSE_WORDS, _SPAN_WORDS = (4, 24), (2, 7)
_CLAUSES_READ = 200_000
_Span = tuple[str, ...]


def with_practice(data: LabelledRows, labels: list[str], options: DataOptions) -> LabelledRows:
    """Add misheard clauses, each with a stretch of it as said, and other stretches that share its words."""
    generator, clauses = np.random.default_rng(0), _clauses(options)
    spans = [_cut(clause, generator) for clause in clauses]
    holders = defaultdict(list)
    for span in dict.fromkeys(spans):
        for word in dict.fromkeys(span):
            holders[word].append(span)
    chosen = generator.permutation(len(clauses))[:QUERIES]
    heard = (
        replace(options, noise=_NOISE).hearing([join_words(clauses[at]) for at in chosen])(generator).texts
    )
    texts, pairs, marks = list(data.texts), list(data.pairs), list(data.labels)
    for at, text in zip(chosen, heard, strict=True):
        sharing = Counter(
            holders[word][pick]
            for word in (*spans[at], *spans[at], *generator.choice(clauses[at], 2))
            if holders[word]
            for pick in generator.integers(len(holders[word]), size=50)
        )
        wrong = (
            span
            for span in sorted(sharing, key=lambda span: -len({*span} & {*spans[at]}))
            if join_words(span) not in join_words(clauses[at])
        )
        for number, span in zip(range(_WRONG + 1), (spans[at], *wrong), strict=False):
            texts.append(text)
            pairs.append(join_words(span))
            marks.append(labels[number == 0])
    return replace(data, texts=texts, pairs=pairs, labels=marks)


def _clauses(options: DataOptions) -> list[_Span]:
    clauses: dict[_Span, None] = {}
    for document in (text for file in find_files(options.practice or ()) for text in read_documents(file)):
        for clause in regex.split(r"[\n.,;:!?。，；：！？]", document):
            words = spoken_words(clause)
            for start in range(0, len(words) - _CLAUSE_WORDS[0] + 1, _CLAUSE_WORDS[1]):
                clauses[tuple(words[start : start + _CLAUSE_WORDS[1]])] = None
        if len(clauses) >= _CLAUSES_READ:
            break
    require(len(clauses) > _WRONG, "has too little text to practise on", options.practice)
    return list(clauses)


def _cut(clause: _Span, generator: np.random.Generator) -> _Span:
    length = generator.integers(_SPAN_WORDS[0], min(_SPAN_WORDS[1], len(clause)) + 1)
    start = generator.integers(len(clause) - length + 1)
    return clause[start : start + length]
