"""What a task's reader takes and returns."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields

import numpy as np

from arobert_tf.errors import InputError, require
from arobert_tf.formats.ontology import Ontology
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import Columns
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.phonetics.mishearing import Mishearing

# The file and line on which each label first appears.
FirstSeen = dict[str, tuple[str, int]]


@dataclass(frozen=True)
class DataOptions:
    """How to read and vary a task's data. The options after `confusions` are each for some tasks only."""

    language: str | None = None
    columns: Columns = field(default_factory=Columns)
    confusions: Confusions | None = None
    noise: float = 0.0
    marks: str | None = None
    spoken: bool = False
    crf: bool = False
    hypothesis: PathLike | None = None
    ontology: Ontology | None = None
    two_tower: bool = False
    plain: bool = False
    positive: str | None = None
    practice: PathLike | None = None

    def check(self, task: str, accepted: Collection[str]) -> None:
        """Refuse an option that the task would ignore."""
        for option in fields(self)[3:]:
            unused = getattr(self, option.name) == option.default or option.name in accepted
            require(unused, f"--{option.name.replace('_', '-')} is not for the {task} task")

    def hearing(self, texts: Sequence[str]) -> Callable[[np.random.Generator], Sequence[str]]:
        """A function that gives the texts with the share `noise` of their words misheard."""
        if not self.noise:
            return lambda _: texts
        return Mishearing(texts, self.noise, self.language, self.confusions).draw

    def heard(self, texts: Sequence[str]) -> Sequence[str]:
        """The texts to evaluate on: misheard the same way on every run."""
        return self.hearing(texts)(np.random.default_rng(0))


@dataclass
class Labelled:
    """Labelled data: at least its text, and a name for messages."""

    source: str
    texts: list[str]

    def every_text(self) -> list[str]:
        """All that a new vocabulary should cover."""
        return self.texts


def check_labels(
    train: Collection[str], valid: Mapping[str, tuple[str, int]], source: str, limit: int, noun: str = "label"
) -> None:
    """Refuse too many labels, and validation labels that training never shows."""
    cause = f"has {len(train):,} {noun}s, and the limit is {limit:,}; is the label column right?"
    require(len(train) <= limit, cause, source)
    for label, place in valid.items():
        if label not in train:
            raise InputError(f"the {noun} {label!r} never appears in {source}", *place)
