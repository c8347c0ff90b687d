"""What a task's reader takes and returns."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np
import regex

from arobert_tf.errors import InputError, require
from arobert_tf.formats.ontology import Ontology
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import Columns
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.phonetics.mishearing import Heard, Mishearing

# The file and line on which each label first appears.
FirstSeen = dict[str, tuple[str, int]]
# The options that mean something to every task.
_GENERAL = ("language", "columns", "confusions")


@dataclass(frozen=True)
class DataOptions:
    """How to read and vary a task's data."""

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
        for option in fields(self):
            unused = option.name in (*_GENERAL, *accepted) or getattr(self, option.name) == option.default
            require(unused, f"--{option.name.replace('_', '-')} is not for the {task} task")

    def hearing(self, texts: Sequence[str]) -> Callable[[np.random.Generator], Heard]:
        """A function that gives the texts with the share `noise` of their words misheard."""
        if not self.noise:
            return lambda _: Heard(texts)
        return Mishearing(texts, self.noise, self.language, self.confusions).draw


@dataclass
class Labelled:
    """Labelled data: at least its text, and a name for messages.

    `references` has what was really said in each row, or an empty string where that is not known.
    """

    source: str
    texts: list[str]
    references: list[str] = field(default_factory=list, kw_only=True)

    def every_text(self) -> list[str]:
        """All that a new vocabulary should cover."""
        return self.texts

    def answered(self) -> list[tuple[Hashable, Hashable]]:
        """Each row's input and its right answer, where the data has rows and people gave the answers."""
        return []

    def every_label(self) -> Iterable[Hashable]:
        """Each label as often as it is given."""
        return ()

    def evident_language(self) -> str | None:
        """Only Chinese shows in its script."""
        text = "".join(text[:1000] for text in self.texts[:1000])
        han, kana = (len(regex.findall(script, text)) for script in (r"\p{Han}", r"\p{Hiragana}"))
        return "zh" if 2 * han > sum(map(str.isalpha, text)) and han > 10 * kana else None

    def misheard(self, options: DataOptions) -> Self:
        """The data under the options' noise, the same on every run. Equal texts stay equal."""
        distinct = list(dict.fromkeys(self.texts))
        heard = dict(zip(distinct, options.hearing(distinct)(np.random.default_rng(0)).texts, strict=True))
        return replace(self, texts=[heard[text] for text in self.texts])


def check_labels(
    train: Collection[str], valid: Mapping[str, tuple[str, int]], source: str, limit: int, noun: str = "label"
) -> None:
    """Refuse too many labels, and validation labels that training never shows."""
    cause = f"has {len(train):,} {noun}s, and the limit is {limit:,}; is the label column right?"
    require(len(train) <= limit, cause, source)
    if unseen := [label for label in valid if label not in train]:
        more = f", nor do {len(unseen) - 1} more, such as {unseen[1]!r}" if len(unseen) > 1 else ""
        raise InputError(f"the {noun} {unseen[0]!r} never appears in {source}{more}", *valid[unseen[0]])
