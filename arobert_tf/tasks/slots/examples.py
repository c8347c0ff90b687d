"""A slot filler's training examples, in which values are swapped for others from the ontology."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from arobert_tf.formats.spans import find_spans, tag_set
from arobert_tf.layers import Tokenizer
from arobert_tf.layers.words import Words
from arobert_tf.phonetics.words import split_words
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.base import traced
from arobert_tf.tasks.batching import as_strings, padded
from arobert_tf.tasks.data import DataOptions
from arobert_tf.tasks.labels import warn_of_cut_rows
from arobert_tf.tasks.slots.data import Targets, span_ids
from arobert_tf.tasks.slots.gazetteer import Gazetteer
from arobert_tf.tasks.tag.data import follow
from arobert_tf.tasks.tag.stream import WordStream

_SWAPPED_SHARE = 0.5
# Without these, a tagger that has seen only a few names takes no other word for one.
_MISSPELT_SHARE = 0.3
# A shorter list is likely one of verbs or settings, which do not fit into each other's sentences.
_SHORTEST_SWAPPED_LIST = 100
_MOST_VALUES_A_LIST = 20_000


class Utterances:
    """Each utterance once an epoch. Swapping shows where names stand, and many more of them."""

    def __init__(
        self,
        texts: list[str],
        targets: Targets,
        tokenizer: Tokenizer,
        gazetteer: Gazetteer,
        options: DataOptions,
    ) -> None:
        self._targets, self._count = targets, len(texts)
        self._tags = tag_set(map(str, range(len(targets.types))))
        pool, lists = list(texts), {}
        ontology, generator = options.ontology, np.random.default_rng(0)
        for number, values in enumerate(ontology.lexicons if ontology else ()):
            if len(values) >= _SHORTEST_SWAPPED_LIST:
                chosen = generator.permutation(len(values))[:_MOST_VALUES_A_LIST]
                lists[number] = range(len(pool), len(pool) + len(chosen))
                pool += [values[at] for at in chosen]
        # For each type of span, where in the pool its other values are.
        self._others = [
            lists.get(ontology.lexicon_of(slot)) if ontology else None for _, slot in targets.types
        ]
        self._hear = options.hearing(pool)

        def matches(text: tf.Tensor) -> tf.Tensor:
            words = Words.split(text)
            return padded(gazetteer(words), tf.gather(words.rows, words.said), tf.size(text), 0.0)

        self._matches = traced(matches)
        self._stream = WordStream(tokenizer, spoken=True)
        self._stream.fill(texts)
        lengths = np.diff(self._stream.first_pieces[self._stream.row_splits])
        warn_of_cut_rows((lengths > tokenizer.max_length - 2).tolist(), tokenizer.max_length)

    def __len__(self) -> int:
        return self._count

    def epoch(self, generator: np.random.Generator) -> Callable[[np.ndarray], Batch]:
        """Swap and mishear afresh."""
        pool, counts = self._hear(generator)
        said = np.concatenate(self._targets.tags)
        followed = follow(said, None if counts is None else counts[: len(said)], self._tags, has_spans=True)
        rows = [split_words(text) for text in pool[: self._count]]
        row_tags = np.split(followed, np.cumsum([len(words) for words in rows[:-1]], dtype=int))
        varied = (self._vary(*row, pool, generator) for row in zip(rows, row_tags, strict=True))
        texts, tags = zip(*varied, strict=True)
        self._stream.fill(texts)
        splits, targets = self._stream.row_splits, np.concatenate(tags)

        def batch(chosen: np.ndarray) -> Batch:
            words = self._stream.batch(splits[chosen], splits[chosen + 1], targets, len(self._tags))
            matches = self._matches(as_strings([texts[row] for row in chosen])).numpy()
            return {
                **words,
                "matches": matches,
                "has_item": self._targets.has_item[chosen].astype(np.float32),
            }

        return batch

    def _vary(
        self, words: list[str], tags: np.ndarray, pool: Sequence[str], generator: np.random.Generator
    ) -> tuple[str, np.ndarray]:
        is_soft = tags.ndim == 2
        spans = find_spans([self._tags[at] for at in (tags.argmax(1) if is_soft else tags)])
        for kind, start, end in reversed(spans):
            if (others := self._others[int(kind)]) and generator.random() < _SWAPPED_SHARE:
                value = words[start:end] = split_words(pool[others[generator.integers(len(others))]])
                ids = span_ids(int(kind), len(value))
                new = ids[:, None] == np.arange(len(self._tags)) if is_soft else ids
                tags = np.concatenate([tags[:start], new, tags[end:]])
            elif len(word := words[start]) > 2 and generator.random() < _MISSPELT_SHARE:
                place = generator.integers(len(word))
                words[start] = word[:place] + word[generator.integers(len(word))] + word[place + 1 :]
        return " ".join(words), tags
