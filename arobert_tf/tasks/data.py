"""What a task's reader takes and returns."""

from dataclasses import dataclass, field

from arobert_tf.formats.tables import Columns
from arobert_tf.phonetics.confusions import Confusions


@dataclass(frozen=True)
class DataOptions:
    """How to read and vary a task's data. A task refuses the options that mean nothing to it."""

    language: str | None = None
    columns: Columns = field(default_factory=Columns)
    noise: float = 0.0
    confusions: Confusions | None = None
    marks: str | None = None


@dataclass
class Labelled:
    """Labelled data: at least its text, and a name for messages."""

    source: str
    texts: list[str]
