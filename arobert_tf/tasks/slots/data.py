"""Turn items, which have no spans, into what a tagger can learn."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from arobert_tf.errors import InputError, require
from arobert_tf.formats.files import display_name
from arobert_tf.formats.ontology import OPEN, Ontology
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.utterances import Item, read_utterances
from arobert_tf.phonetics.sounds import Phonetics
from arobert_tf.phonetics.words import split_words
from arobert_tf.progress import log
from arobert_tf.tasks.data import DataOptions, Labelled
from arobert_tf.tasks.slots.locating import locate

MAX_TYPES = 500
MAX_WHOLE_ITEMS = 1000
# A value that was not said is learned as a label of its own, once that has happened this often.
_TIMES_UNSAID = 2


class Targets(NamedTuple):
    """The (act, slot) of each span `type`, and the `whole_items` that are predicted without a span.

    `tags` has, for each text, its words' ids in a `tag_set` or their chances. `has_item` is [texts, whole].
    """

    types: list[Item]
    whole_items: list[Item]
    tags: list[np.ndarray]
    has_item: np.ndarray


@dataclass
class SlotTexts(Labelled):
    """Utterances with their items, or with a teacher's `targets`."""

    items: list[list[Item]] = field(default_factory=list)
    first_seen: dict[Item, str] = field(default_factory=dict)
    targets: Targets | None = None

    def answered(self) -> list[tuple[Hashable, Hashable]]:
        return [*zip(self.texts, map(frozenset, self.items), strict=False)]

    def every_label(self) -> Iterable[str]:
        return (" ".join(item[:2]) for items in self.items for item in items)


def read_slots(files: list[PathLike], options: DataOptions) -> SlotTexts:
    """Read labelled utterances."""
    data = SlotTexts(", ".join(map(display_name, files)), [])
    for file in files:
        for text, items, place, reference in read_utterances(file, options.columns):
            data.texts.append(text)
            data.references.append(reference)
            data.items.append(items)
            for item in items:
                data.first_seen.setdefault(item[:2], place)
    require(data.texts, "has no utterances", data.source)
    return data


def check_slots(train: SlotTexts, valid: SlotTexts | None, ontology: Ontology | None) -> None:
    """Refuse data that cannot be learned or scored, and count the values that the ontology lacks."""
    require(train.first_seen, "has no items to learn from", train.source)
    cause = f"has {len(train.first_seen):,} pairs of act and slot, and the limit is {MAX_TYPES}"
    require(len(train.first_seen) <= MAX_TYPES, cause, train.source)
    for pair, place in valid.first_seen.items() if valid else ():
        if pair not in train.first_seen:
            raise InputError(f"the act and slot {list(pair)} never appear together in {train.source}", place)
    if ontology is None:
        return
    listed = [set(lexicon) for lexicon in ontology.lexicons]
    valued = [item for items in train.items for item in items if len(item) == 3]
    warn_of_open_slots(valued, ontology)
    missing = [
        value
        for _, slot, value in valued
        if (number := ontology.lexicon_of(slot)) != OPEN and value not in listed[number]
    ]
    if missing:
        cause = "%s: %d values, such as %r, are not in the ontology, so they will never be answered."
        log.warning(cause, train.source, len(missing), missing[0])


def warn_of_open_slots(items: Iterable[Item], ontology: Ontology) -> None:
    """Name the slots that the ontology does not list, in case that is a slip."""
    if open_slots := sorted({item[1] for item in items if ontology.lexicon_of(item[1]) == OPEN}):
        log.warning("The ontology lacks the slots %s, so their values come back as heard.", open_slots[:10])


def find_targets(data: SlotTexts, phonetics: Phonetics | None) -> Targets:
    """Tag each value where it was said. What is left over may become a whole item."""
    found = [locate(text, items, phonetics) for text, items in zip(data.texts, data.items, strict=True)]
    unsaid = [
        set(items) - {span[0] for span in spans} for items, spans in zip(data.items, found, strict=True)
    ]
    counts = Counter(item for items in unsaid for item in sorted(items))
    common = [item for item, times in counts.most_common() if len(item) == 2 or times >= _TIMES_UNSAID]
    whole_items = sorted(sorted(common, key=len)[:MAX_WHOLE_ITEMS])
    types = sorted({item[:2] for spans in found for item, _, _ in spans})
    require(types or whole_items, "has no value that can be found in its utterance", data.source)
    if lost := counts.total() - sum(counts[item] for item in whole_items):
        log.info("%s: %d values sound like nothing in their utterance, and teach nothing.", data.source, lost)

    tags = [np.zeros(len(split_words(text)), np.int32) for text in data.texts]
    for row, spans in zip(tags, found, strict=True):
        for item, start, end in spans:
            row[start:end] = span_ids(types.index(item[:2]), end - start)
    has_item = np.array([[item in items for item in whole_items] for items in unsaid], bool)
    return Targets(types, whole_items, tags, has_item)


def span_ids(kind: int, length: int) -> np.ndarray:
    """The tag ids of a span's words."""
    return 2 * kind + 1 + (np.arange(length) > 0)
