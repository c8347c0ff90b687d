"""Compare words by ear, in the graph."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf

from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers.tokenizer import MAX_WORD_CHARACTERS
from arobert_tf.layers.words import Words, narrow_splits
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.phonetics.units import LETTER, SILENT, SPELLING_COST, Units

# What it costs when a unit that was said is missing from the text, and when the text has one too many.
DELETION, INSERTION = 0.8, 0.8
NEVER = 1e4
MAX_UNITS = 512
# A log-sum-exp this sharp is a minimum to three decimals. TensorFlow has no running minimum.
_SHARPNESS = 1e4


class Runs(NamedTuple):
    """Stretches of a flat list of units."""

    starts: tf.Tensor
    lengths: tf.Tensor

    @classmethod
    def of_words(cls, units: tf.RaggedTensor, starts: tf.Tensor, ends: tf.Tensor) -> Self:
        """The units of the words from each start to each end, or the first `MAX_UNITS` of them."""
        first, last = tf.gather(units.row_splits, starts), tf.gather(units.row_splits, ends)
        return cls(first, tf.minimum(last - first, MAX_UNITS))

    def part(self, chosen: slice) -> Self:
        """Some of them."""
        return self._replace(starts=self.starts[chosen], lengths=self.lengths[chosen])


class Sounds(tf.Module):
    """Turns words into units. A unit is a hash of its spelling, and then the symbols of its sound."""

    def __init__(
        self,
        language: str | None,
        confusions: Confusions | None,
        vocabulary: Vocabulary,
        more_words: Iterable[str] = (),
    ) -> None:
        super().__init__()
        units = Units(language, confusions)
        mined = chain.from_iterable(confusions.tables.get("word", ())) if confusions else ()
        # German and Vietnamese sounds come from rules, so only the words named here get theirs.
        table = units.table(chain(filter(str.islower, vocabulary.spellings()), mined, more_words))
        rows = [[(SILENT,) * units.width], *table.values()]
        self.width = units.width
        with tf.init_scope():
            keys = tf.lookup.KeyValueTensorInitializer(["", *table], tf.range(len(rows)), tf.string, tf.int32)
            self._row_of = tf.lookup.StaticHashTable(keys, default_value=0)
            self._symbols = tf.constant(np.array([*chain.from_iterable(rows)], np.int32))
            self._splits = tf.constant(np.cumsum([0, *map(len, rows)]), tf.int64)
            self._costs = tf.constant(units.costs)

    def __call__(self, words: tf.Tensor) -> tf.RaggedTensor:
        """[words, (units), 1 + width] for words in spoken form. One with no known sound is spelt out."""
        words = tf.strings.substr(words, 0, MAX_WORD_CHARACTERS, unit="UTF8_CHAR")
        is_known = self._row_of.lookup(words) > 0
        letters = tf.strings.unicode_split(tf.where(is_known, "", words), "UTF-8")
        counts = tf.where(is_known, tf.constant(1, tf.int64), letters.row_lengths())
        spelt_out = tf.where(tf.repeat(~is_known, counts))
        keys = tf.tensor_scatter_nd_update(tf.repeat(words, counts), spelt_out, LETTER + letters.values)
        rows = self._row_of.lookup(keys)
        places = tf.ragged.range(tf.gather(self._splits, rows), tf.gather(self._splits, rows + 1))
        spellings = tf.cast(tf.strings.to_hash_bucket_fast(keys, 2**31 - 1), tf.int32)
        spellings = tf.gather(spellings, places.value_rowids())
        units = tf.concat([spellings[:, None], tf.gather(self._symbols, places.values)], axis=1)
        splits = tf.gather(places.row_splits, tf.pad(tf.cumsum(counts), [[1, 0]]))
        return tf.RaggedTensor.from_row_splits(units, splits, validate=False)

    def of_words(self, words: Words) -> tf.RaggedTensor:
        """The units of every word. A mark has none."""
        said = words.said
        units = self(words.spoken(said))
        splits = tf.gather(units.row_splits, narrow_splits(tf.range(words.splits[-1] + 1), said))
        return tf.RaggedTensor.from_row_splits(units.values, splits, validate=False)

    def costs(self, said: tf.Tensor, heard: tf.Tensor) -> tf.Tensor:
        """The cost of hearing each unit as each other, from 0 to 1, [n, said, heard]."""
        said, heard = said[:, :, None], heard[:, None]
        parts = tf.gather(
            tf.reshape(self._costs, [-1]), said[..., 1:] * self._costs.shape[0] + heard[..., 1:]
        )
        is_same = (said[..., 0] == heard[..., 0]) & (said[..., 1] == heard[..., 1])
        return tf.where(is_same, 0.0, SPELLING_COST + tf.reduce_sum(parts, axis=-1))


def alignment_costs(costs: tf.Tensor, said_lengths: tf.Tensor, start_costs: tf.Tensor) -> tf.Tensor:
    """For each place in what was heard, the least cost of having said everything by then: [n, heard + 1].

    `costs` is [n, said, heard], and `start_costs` [n, heard + 1] is the price of starting at each place.
    """
    ramp = INSERTION * tf.range(tf.shape(start_costs)[1], dtype=tf.float32)

    def with_insertions(totals: tf.Tensor) -> tf.Tensor:
        lowest = tf.raw_ops.CumulativeLogsumexp(x=_SHARPNESS * (ramp - totals), axis=1)
        return ramp - lowest / _SHARPNESS

    def say_next(unit: tf.Tensor, totals: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        heard_as = tf.pad(totals[:, :-1] + by_unit[unit], [[0, 0], [1, 0]], constant_values=NEVER)
        reached = with_insertions(tf.minimum(heard_as, totals + DELETION))
        return unit + 1, tf.where(unit < lengths, reached, totals)

    by_unit, lengths = tf.transpose(costs, [1, 0, 2]), tf.cast(said_lengths, tf.int32)[:, None]
    start = (0, with_insertions(start_costs))
    shapes = (tf.TensorShape([]), tf.TensorShape([None, None]))
    return tf.while_loop(lambda unit, _: unit < tf.shape(by_unit)[0], say_next, start, shapes)[1]


def gather_runs(values: tf.Tensor, starts: tf.Tensor, lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The slices `values[start : start + length]` as [n, longest, ...], padded with zeros; and the mask."""
    columns = tf.range(tf.maximum(tf.reduce_max(lengths), 0))
    mask = columns < lengths[:, None]
    places = tf.boolean_mask(starts[:, None] + columns, mask)
    shape = tf.concat([tf.shape(mask, tf.int64), tf.shape(values, tf.int64)[1:]], 0)
    runs = tf.scatter_nd(tf.where(mask), tf.gather(values, places), shape)
    return tf.ensure_shape(runs, [None, None, *values.shape[1:]]), mask
