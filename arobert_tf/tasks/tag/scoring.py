"""Span F1 and accuracy, on the reference's words or on a recogniser's."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from arobert_tf.errors import require
from arobert_tf.formats.spans import OUTSIDE, find_spans
from arobert_tf.phonetics.words import spoken_words
from arobert_tf.tasks.base import Metrics
from arobert_tf.tasks.metrics import Tally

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


def carry_over(said: list[str], heard: list[str], tags: list[str], source: str) -> tuple[list[str], float]:
    """The tags of the words `heard`, moved to the words `said`; and the word error rate.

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
    return carried, len(edits) / len(said)
