"""The work on one document, which `prepare` runs on threads or as a Beam pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from arobert_tf.formats.capu import CapuScheme
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers.capu_head import NO_LABEL
from arobert_tf.layers.tokenizer import Tokenizer
from arobert_tf.records.folder import serialize
from arobert_tf.records.streams import Habits, StreamMaker, TokenStream


@dataclass
class Totals:
    """What some documents held: each token's count, the number of examples, and habits of spelling."""

    counts: Any = 0
    examples: int = 0
    habits: Habits = field(default_factory=Habits)

    def add(self, other: Self) -> Self:
        """Take in the other's, and return the sum."""
        self.counts, self.examples = self.counts + other.counts, self.examples + other.examples
        self.habits.add(other.habits)
        return self


@dataclass
class Packer:
    """Fills each example with whole words, across lines and sentences."""

    vocabulary: Vocabulary
    scheme: CapuScheme | None
    length: int

    @cached_property
    def make_stream(self) -> StreamMaker:
        """Built on first use, so that a packer can be sent to a worker before that."""
        return StreamMaker(Tokenizer(self.vocabulary), self.scheme)

    def __call__(self, document: str) -> tuple[list[bytes], Totals]:
        """A document's serialised examples, and its totals."""
        stream, habits = self.make_stream(document)
        examples = list(self._cut(stream))
        return examples, Totals(
            np.bincount(stream.ids, minlength=len(self.vocabulary)), len(examples), habits
        )

    def _cut(self, stream: TokenStream) -> Iterator[bytes]:
        starts_word, room = stream.labels != NO_LABEL, self.length - 2
        boundaries = np.append(np.flatnonzero(starts_word), len(stream.ids))
        start = 0
        while start < len(stream.ids):
            end = boundaries[np.searchsorted(boundaries, start + room, "right") - 1]
            if end <= start:  # One word that is longer than an example.
                end = start + room
            features = {"token_ids": stream.ids[start:end], "word_starts": starts_word[start:end].astype(int)}
            if self.scheme:
                features["capu_labels"] = stream.labels[start:end][starts_word[start:end]]
            yield serialize(**features)
            start = end
