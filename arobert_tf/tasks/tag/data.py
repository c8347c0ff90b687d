"""Tagged sentences, as tokens and as words."""

from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from arobert_tf.errors import InputError, require
from arobert_tf.formats.conll import Sentence, read_sentences
from arobert_tf.formats.files import display_name
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.spans import OUTSIDE, SPAN_TAG, Span, find_spans, write_tags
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

    def word_counts(self) -> list[list[int]]:
        """The number of words in each token."""
        return [[len(split_words(token)) for token in tokens] for tokens in self.tokens]

    def word_tags(self) -> list[str]:
        """The tag of every word."""
        rows = zip(self.tags, self.word_counts(), strict=True)
        return [tag for tags, counts in rows for tag in _stretch(tags, counts, self.has_spans)]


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
            data.tags.append(_stretch(sentence.tags, kept, data.has_spans))
    require(data.texts, "has no words", data.source)
    return data


def _note_labels(data: TaggedTexts, sentence: Sentence, kept: list[int], source: str) -> None:
    for tag, line, keep in zip(sentence.tags, sentence.lines, kept, strict=True):
        if data.has_spans and tag != OUTSIDE and not SPAN_TAG.fullmatch(tag):
            raise InputError(f"the tag {tag!r} is not O, and has no prefix such as B- or I-", source, line)
        if keep and not (data.has_spans and tag == OUTSIDE):
            data.first_seen.setdefault(tag[2:] if data.has_spans else tag, (source, line))


def _stretch(tags: list[str], counts: list[int], has_spans: bool) -> list[str]:
    """The tags once each token has become `counts` tokens, perhaps none. Spans stay apart."""
    if not has_spans:
        return [tag for tag, count in zip(tags, counts, strict=True) for _ in range(count)]
    places = [0, *accumulate(counts)]
    moved = (Span(kind, places[start], places[end]) for kind, start, end in find_spans(tags))
    return write_tags(moved, places[-1])
