"""Tagged sentences, as tokens and as words."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Self

import numpy as np

from arobert_tf.errors import InputError, require
from arobert_tf.formats.conll import Sentence, read_sentences
from arobert_tf.formats.files import display_name
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.spans import OUTSIDE, SPAN_TAG, find_spans, stretch
from arobert_tf.phonetics.words import split_words
from arobert_tf.tasks.data import DataOptions, FirstSeen, Labelled


@dataclass
class TaggedTexts(Labelled):
    """Each text's `tokens` and their `tags`, in IOB2 if they mark spans. A token may be several words.

    `first_seen` has the span types, or else the tags. A teacher gives `targets`, [words, tags] for
    all texts together, and no tokens.
    """

    has_spans: bool
    first_seen: FirstSeen = field(default_factory=dict)
    tokens: list[list[str]] = field(default_factory=list)
    tags: list[list[str]] = field(default_factory=list)
    targets: np.ndarray | None = None

    def answered(self) -> list[tuple[Hashable, Hashable]]:
        return [*zip(self.texts, map(tuple, self.tags), strict=False)]

    def every_label(self) -> Iterator[str]:
        for tags in self.tags:
            yield from (span.type for span in find_spans(tags)) if self.has_spans else tags

    def word_counts(self) -> list[list[int]]:
        """The number of words in each token."""
        return [[len(split_words(token)) for token in tokens] for tokens in self.tokens]

    def word_tags(self) -> list[str]:
        """The tag of every word."""
        rows = zip(self.tags, self.word_counts(), strict=True)
        return [tag for tags, counts in rows for tag in stretch(tags, counts, self.has_spans)]

    def misheard(self, options: DataOptions) -> Self:
        heard = options.hearing(self.texts)(np.random.default_rng(0))
        counts, word_tags, tags = (
            iter(() if heard.counts is None else heard.counts.tolist()),
            iter(self.word_tags()),
            [],
        )
        for length in map(sum, self.word_counts()):
            tags.append(stretch([*islice(word_tags, length)], [*islice(counts, length)], self.has_spans))
        return replace(self, texts=[*heard.texts], tokens=[*map(split_words, heard.texts)], tags=tags)


def read_tagged(files: list[PathLike], options: DataOptions) -> TaggedTexts:
    """Read CoNLL files. In `spoken` form, tokens are in lower case and those that are marks are gone."""
    sentences = [(display_name(file), row) for file in files for row in read_sentences(file, options.columns)]
    marking = [bool(SPAN_TAG.fullmatch(tag)) for _, row in sentences for tag in row.tags if tag != OUTSIDE]
    data = TaggedTexts(", ".join(map(display_name, files)), [], has_spans=2 * sum(marking) >= len(marking))
    for source, sentence in sentences:
        kept = [
            int(any(map(str.isalnum, token)) if options.spoken else bool(split_words(token)))
            for token in sentence.tokens
        ]
        _note_labels(data, sentence, kept, source)
        if tokens := [token for token, keep in zip(sentence.tokens, kept, strict=True) if keep]:
            data.tokens.append([token.lower() for token in tokens] if options.spoken else tokens)
            data.texts.append(" ".join(data.tokens[-1]))
            data.tags.append(stretch(sentence.tags, kept, data.has_spans))
    require(data.texts, "has no words", data.source)
    return data


def _note_labels(data: TaggedTexts, sentence: Sentence, kept: list[int], source: str) -> None:
    for tag, line, keep in zip(sentence.tags, sentence.lines, kept, strict=True):
        if data.has_spans and tag != OUTSIDE and not SPAN_TAG.fullmatch(tag):
            raise InputError(f"the tag {tag!r} is not O, and has no prefix such as B- or I-", source, line)
        if keep and not (data.has_spans and tag == OUTSIDE):
            data.first_seen.setdefault(tag[2:] if data.has_spans else tag, (source, line))


def follow(targets: np.ndarray, counts: np.ndarray | None, tags: list[str], has_spans: bool) -> np.ndarray:
    """Words' ids among `tags`, or their chances of each, once each word has become `counts` words."""
    if counts is None:
        return targets
    ids, numbers = (
        targets if targets.ndim == 1 else targets.argmax(axis=1),
        {tag: n for n, tag in enumerate(tags)},
    )
    new = np.array([numbers[tag] for tag in stretch([tags[n] for n in ids], counts.tolist(), has_spans)], int)
    if targets.ndim == 1:
        return new
    moved, changed = np.repeat(targets, counts, axis=0), new != np.repeat(ids, counts)
    moved[changed] = new[changed, None] == np.arange(len(tags))
    return moved
