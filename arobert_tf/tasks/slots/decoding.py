"""From a tagger's spans to items with values, in the graph."""

from typing import NamedTuple

import tensorflow as tf

from arobert_tf.formats.ontology import OPEN, Ontology
from arobert_tf.formats.utterances import Item
from arobert_tf.layers.sounds import Runs
from arobert_tf.layers.words import Words
from arobert_tf.phonetics.words import SPACE
from arobert_tf.tasks.scored import log_odds
from arobert_tf.tasks.slots.linking import Link, Linker
from arobert_tf.tasks.tag.head import Tagging

# A value may reach this many words past its span.
_REACH = 3


class Items(NamedTuple):
    """For each item: its row; its act, slot and value, [items, 3]; and the log odds that it is right."""

    rows: tf.Tensor
    parts: tf.Tensor
    log_odds: tf.Tensor


def span_items(
    words: Words, tagging: Tagging, types: list[Item], ontology: Ontology, linker: Linker
) -> Items:
    """An item for each span. Its value is linked, or is the words as heard if its slot is not listed."""
    kinds, firsts, lasts = tagging.spans()
    rows = tf.gather(words.rows, tf.gather(tagging.read, firsts))
    # Each word's chance of being in a span of each type.
    inside = tagging.marginals[:, 1::2] + tagging.marginals[:, 2::2]

    def chances(places: tf.RaggedTensor) -> tf.Tensor:
        owners = tf.cast(tf.gather(kinds, places.value_rowids()), tf.int64)
        return tf.gather_nd(inside, tf.stack([places.values, owners], axis=1))

    within = tf.ragged.range(firsts, lasts + 1)
    tagged = log_odds(tf.math.unsorted_segment_mean(chances(within), within.value_rowids(), tf.size(firsts)))
    units = linker.sounds(words.spoken(tagging.read))
    starts = tf.maximum(firsts - _REACH, tf.gather(tagging.splits, rows))
    ends = tf.minimum(lasts + 1 + _REACH, tf.gather(tagging.splits, rows + 1))
    spans, windows = Runs.of_words(units, firsts, lasts + 1), Runs.of_words(units, starts, ends)
    around = tf.ragged.range(starts, ends)
    sizes = tf.gather(units.row_lengths(), around.values)
    by_unit = tf.repeat(chances(around), sizes)
    lexicons = tf.gather(tf.constant([ontology.lexicon_of(slot) for _, slot in types], tf.int32), kinds)
    by_window = tf.RaggedTensor.from_row_splits(
        by_unit, tf.gather(tf.pad(tf.cumsum(sizes), [[1, 0]]), around.row_splits), validate=False
    )
    link = linker(units.values, spans, windows, by_window, lexicons)

    heard = words.text_between(tf.gather(tagging.read, firsts), tf.gather(tagging.read, lasts))
    for spaced in (rf"(\p{{Han}})[{SPACE}]+", rf"[{SPACE}]+(\p{{Han}})"):
        heard = tf.strings.regex_replace(heard, spaced, r"\1")
    values = tf.where(lexicons == OPEN, heard, link.value)
    parts = tf.concat(
        [tf.gather(tf.constant(types, tf.string, [len(types), 2]), kinds), values[:, None]], axis=1
    )
    return Items(rows, parts, tf.where(lexicons == OPEN, tagged, _linked_log_odds(tagged, link)))


def _linked_log_odds(tagged: tf.Tensor, link: Link) -> tf.Tensor:
    """However sure the tagger is, a value that costs half of its length gets odds below even."""
    return 0.7 + 0.45 * tf.minimum(tagged, 5.0) - 6 * link.cost / tf.maximum(link.length, 1.0)


def whole_items(logits: tf.Tensor, items: list[Item], ontology: Ontology) -> Items:
    """The items without a span, from logits [rows, items], unless the ontology lacks their value."""
    listed = [len(item) == 2 or ontology.allows(*item[1:]) for item in items]
    at = tf.where((logits > 0) & tf.constant(listed, tf.bool))
    parts = tf.constant([(*item, "")[:3] for item in items], tf.string, [len(items), 3])
    return Items(at[:, 0], tf.gather(parts, at[:, 1]), tf.gather_nd(logits, at))


def likely_items(*groups: Items) -> Items:
    """The items that are likelier right than wrong, once each, in order of row."""
    items = Items(*(tf.concat(list(values), 0) for values in zip(*groups, strict=True)))
    likely = tf.where(items.log_odds > 0)[:, 0]
    rows, parts, odds = (tf.gather(values, likely) for values in items)
    names = tf.strings.as_string(rows) + "\0" + tf.strings.reduce_join(parts, axis=1, separator="\0")
    distinct, group = tf.unique(names)
    firsts = tf.math.unsorted_segment_min(tf.range(tf.size(names)), group, tf.size(distinct))
    best = tf.math.unsorted_segment_max(odds, group, tf.size(distinct))
    order = tf.argsort(tf.gather(rows, firsts), stable=True)
    firsts = tf.gather(firsts, order)
    return Items(tf.gather(rows, firsts), tf.gather(parts, firsts), tf.gather(best, order))
