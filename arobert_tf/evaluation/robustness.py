"""Score the rows that a recogniser heard right, and those that it misheard, apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from arobert_tf.phonetics.words import said_and_heard
from arobert_tf.tasks.judged import Case, Metrics

RESAMPLES = 2000


class Utterance(NamedTuple):
    """A case with the words that were `heard`; and, if they are known, those `said` and the `errors`."""

    case: Case
    text: str
    heard: list[str]
    said: list[str] | None
    errors: int

    @property
    def error_rate(self) -> float:
        """Errors for each word said."""
        return self.errors / max(len(self.said or ()), 1)


def utterances(cases: Sequence[Case], texts: Sequence[str], references: Sequence[str]) -> list[Utterance]:
    """Join each case with its text and its reference."""
    joined = []
    for case in cases:
        text, reference = texts[case.rows[0]], references[case.rows[0]] if references else ""
        said, heard = said_and_heard(reference, text)
        known = bool(reference.strip())
        joined.append(
            Utterance(case, text, heard, said if known else None, known * Levenshtein.distance(said, heard))
        )
    return joined


def heard_and_misheard(spoken: Sequence[Utterance], names: Sequence[str]) -> Metrics:
    """The word error rate, and the named metrics on each side. Nothing if no row has a reference."""
    known = [each for each in spoken if each.said is not None]
    if not known:
        return {}
    words = sum(len(each.said or ()) for each in known)
    metrics: Metrics = {"word_error_rate": sum(each.errors for each in known) / max(words, 1)}
    if unknown := sum(len(each.case.rows) for each in spoken if each.said is None):
        metrics["rows_without_reference"] = unknown
    return metrics | {
        "heard_right": with_intervals([each.case for each in known if not each.errors], names),
        "misheard": with_intervals([each.case for each in known if each.errors], names),
    }


def with_intervals(cases: Sequence[Case], names: Sequence[str]) -> Metrics:
    """The number of rows, and each metric with the 95% interval of a bootstrap over the cases."""
    metrics: Metrics = {"rows": sum(len(case.rows) for case in cases)}
    for name in names:
        # Equal shares are drawn together, so that a million cases cost no more than a hundred.
        shares, counts = np.unique(
            np.reshape([case.shares[name] for case in cases], (-1, 2)), axis=0, return_counts=True
        )
        part, whole = counts @ shares
        metrics |= {name: None, f"{name}_interval": None}
        if whole:
            parts, wholes = (
                np.random.default_rng(0).multinomial(len(cases), counts / len(cases), RESAMPLES) @ shares
            ).T
            interval = np.quantile(parts[wholes > 0] / wholes[wholes > 0], [0.025, 0.975])
            metrics |= {name: float(part / whole), f"{name}_interval": interval.tolist()}
    return metrics
