"""Tables in which each row has one label: what `classify` and `match` share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from arobert_tf.errors import InputError, require
from arobert_tf.formats.files import display_name
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import read_rows
from arobert_tf.progress import log
from arobert_tf.tasks.batching import Outputs
from arobert_tf.tasks.data import FirstSeen, Labelled, check_labels
from arobert_tf.tasks.judged import Metrics
from arobert_tf.tasks.metrics import Tally

MAX_LABELS = 10_000


@dataclass
class LabelledRows(Labelled):
    """Texts, perhaps each with a second one, and their labels. A teacher adds `chances`, [rows, labels]."""

    pairs: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    first_seen: FirstSeen = field(default_factory=dict)
    chances: np.ndarray | None = None

    def every_text(self) -> list[str]:
        return self.texts + self.pairs

    def answered(self) -> list[tuple[Hashable, Hashable]]:
        questions = zip(self.texts, self.pairs, strict=True) if self.pairs else self.texts
        return [*zip(questions, self.labels, strict=True)] if self.chances is None else []

    def every_label(self) -> list[str]:
        return self.labels

    def label_set(self, valid: Self | None) -> list[str]:
        """The labels to learn, once it is clear that they can be."""
        labels = list(self.first_seen) if self.chances is not None else sorted(self.first_seen)
        require(len(labels) > 1, f"has only one label, {labels[0]!r}; a model needs two", self.source)
        check_labels(self.first_seen, valid.first_seen if valid else {}, self.source, MAX_LABELS)
        return labels

    def targets(self, labels: list[str]) -> Callable[[np.ndarray], np.ndarray]:
        """A function that gives the chance of each label that some rows should get."""
        if self.chances is not None:
            return self.chances.__getitem__
        numbers = {label: number for number, label in enumerate(labels)}
        ids = np.array([numbers[label] for label in self.labels])
        return lambda rows: (ids[rows, None] == np.arange(len(labels))).astype(np.float32)


def read_labelled(files: list[PathLike], names: list[str], reference: str) -> LabelledRows:
    """Read the named columns: one text or two, and then the label. A `reference` column is optional."""
    data = LabelledRows(", ".join(map(display_name, files)), [])
    for file in files:
        for line, (text, *pair, label, said) in read_rows(file, names, optional=reference):
            if not (label := label.strip()):
                raise InputError("the label is empty", display_name(file), line)
            data.texts.append(text)
            data.references.append(said)
            data.pairs += pair
            data.labels.append(label)
            data.first_seen.setdefault(label, (display_name(file), line))
    require(data.texts, "has no rows", data.source)
    return data


def taught(source: str, labels: list[str], chances: list[np.ndarray], *columns: list[str]) -> LabelledRows:
    """Rows with a teacher's chances for labels."""
    array, pairs = np.array(chances), columns[1] if len(columns) > 1 else []
    likeliest = [labels[number] for number in array.argmax(axis=1)]
    return LabelledRows(source, columns[0], pairs, likeliest, dict.fromkeys(labels, (source, 0)), array)


def label_metrics(true: list[str], predicted: list[str]) -> Metrics:
    """Accuracy, and each label's F1 weighted by its rows."""
    tally = Tally.of_labels(true, predicted)
    return {"rows": len(true), "accuracy": tally.accuracy(), "weighted_f1": tally.weighted_f1()}


def warn_of_cut_rows(truncated: list[bool], max_length: int) -> None:
    """Say how many rows were too long, if any."""
    if cut := sum(truncated):
        log.warning("%d of %d rows were cut to the model's %d tokens.", cut, len(truncated), max_length)


def labels_and_scores(outputs: Outputs, max_length: int) -> list[dict[str, Any]]:
    """One object a row."""
    warn_of_cut_rows(outputs["truncated"], max_length)
    return [
        {"label": label, "score": score}
        for label, score in zip(outputs["label"], outputs["score"], strict=True)
    ]
