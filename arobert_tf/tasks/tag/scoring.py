"""Span F1 and accuracy, on the reference's words or on a recogniser's."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from arobert_tf.errors import require
from arobert_tf.formats.spans import OUTSIDE, Span, find_spans
from arobert_tf.phonetics.words import join_words, spoken_words
from arobert_tf.tasks.judged import Case, Metrics, Share, f1_share
from arobert_tf.tasks.metrics import Tally
from arobert_tf.tasks.tag.data import TaggedTexts

# Aligning takes time in proportion to the square of this.
MAX_ALIGNED_WORDS = 500_000
Rows = Sequence[Sequence[str]]


def tag_metrics(true: Rows, predicted: Rows, has_spans: bool) -> Metrics:
    """Accuracy over tokens; and for spans, conlleval's precision, recall and F1, in all and by type."""
    tokens = Tally.of_labels(*([tag for tags in rows for tag in tags] for rows in (true, predicted)))
    metrics = {"sentences": len(true), "tokens": sum(map(len, true)), "accuracy": tokens.accuracy()}
    if not has_spans:
        return metrics
    spans = Tally.of_sets(*([set(find_spans(tags)) for tags in rows] for rows in (true, predicted)))
    return {**metrics, **spans.micro(), "types": spans.by_label()}


def tag_cases(data: TaggedTexts, predicted: Rows, scores: Sequence[float]) -> list[Case]:
    """A case for each sentence, which shows only where the two answers differ."""
    cases = []
    for row, (tokens, true, given) in enumerate(zip(data.tokens, data.tags, predicted, strict=True)):
        wanted, found = (
            set(
                find_spans(tags) if data.has_spans else (Span(tag, at, at + 1) for at, tag in enumerate(tags))
            )
            for tags in (true, given)
        )
        missed, mistaken = (
            "; ".join(f"{kind}: {join_words(tokens[start:end])}" for kind, start, end in sorted(spans))
            for spans in (wanted - found, found - wanted)
        )
        shares: dict[str, Share] = {"accuracy": (sum(map(str.__eq__, true, given)), len(true))}
        cases.append(Case([row], missed, mistaken, scores[row], shares | {"f1": f1_share(wanted, found)}))
    return cases


def carry_over(
    said: list[str], heard: list[str], tags: list[str], source: str
) -> tuple[list[str], float, np.ndarray]:
    """The tags of the words `heard`, moved to the words `said`; the word error rate; and where in what
    was heard each word that was said begins, followed by the end.

    A word that was heard right keeps its predicted tag, and any other gets `O`. Case and marks do not count.
    """
    cause = f"has over {MAX_ALIGNED_WORDS:,} words to align; score it in parts"
    require(max(len(said), len(heard)) <= MAX_ALIGNED_WORDS, cause, source)
    said_forms, heard_forms = (
        ["".join(spoken_words(word)) or word for word in words] for words in (said, heard)
    )
    edits, carried = Levenshtein.editops(said_forms, heard_forms), [OUTSIDE] * len(said)
    for said_at, heard_at, size in edits.as_matching_blocks():
        carried[said_at : said_at + size] = tags[heard_at : heard_at + size]
    blocks = edits.as_opcodes()
    places = [min(b.dest_start + step, b.dest_end) for b in blocks for step in range(b.src_end - b.src_start)]
    return carried, len(edits) / len(said), np.array([0, *places[1:], len(heard)])
