"""Find the ontology value that a span sounds like, in the graph."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from arobert_tf.layers.chunks import in_chunks, longest
from arobert_tf.layers.sounds import NEVER, Runs, Sounds, alignment_costs, gather_runs
from arobert_tf.layers.words import Words
from arobert_tf.phonetics.units import SILENT
from arobert_tf.tasks.batching import as_strings

# A tagger's span may be a little off. Leaving out a unit that is surely in it costs the first of
# these, and taking in one that is surely not costs the second.
LEAVING_OUT, TAKING_IN = 0.45, 0.25
# Of two values that fit, the longer explains more.
LENGTH_BONUS = 0.1
_SHORTLIST = 32
_BUCKETS = 2**16
_SCORES_AT_ONCE, _UNITS_AT_ONCE = 2**21, 1024


class Link(NamedTuple):
    """For each span: the best value, its cost and its length in units."""

    value: tf.Tensor
    cost: tf.Tensor
    length: tf.Tensor


class Linker(tf.Module):
    """An index of sound pairs picks a shortlist from a span's lexicon, and an alignment picks from that."""

    def __init__(self, lexicons: list[list[str]], sounds: Sounds) -> None:
        super().__init__()
        self.sounds = sounds
        # A last value with no sound and no lexicon keeps every table from being empty.
        values = [*(value for lexicon in lexicons for value in lexicon), ""]
        self._count = len(values)
        with tf.init_scope():
            self._values = as_strings(values)
            self._lexicon_of = tf.constant(
                np.repeat(np.r_[: len(lexicons), -2], [*map(len, lexicons), 1]), tf.int32
            )
            words = Words.split(self._values)
            units = sounds.of_words(words)
            self._units, self._runs = units.values, Runs.of_words(units, words.splits[:-1], words.splits[1:])
            owners, keys = self._keys(self._units, self._runs)
            self._sizes = tf.math.bincount(owners, minlength=len(values), dtype=tf.float32)
            self._holders = tf.gather(owners, np.argsort(keys.numpy(), kind="stable"))
            self._offsets = tf.pad(tf.cumsum(tf.math.bincount(keys, minlength=_BUCKETS)), [[1, 0]])

    def __call__(
        self, units: tf.Tensor, spans: Runs, windows: Runs, inside: tf.RaggedTensor, lexicons: tf.Tensor
    ) -> Link:
        """Link `spans` of `units`, each within a window for whose units `inside` has the tagger's chances."""

        def link_some(chosen: slice) -> Link:
            shortlist = self._shortlist(units, spans.part(chosen), lexicons[chosen])
            chances = gather_runs(inside.values, inside.row_starts()[chosen], windows.lengths[chosen])[0]
            return self._choose(
                shortlist, *gather_runs(units, *windows.part(chosen)), chances, lexicons[chosen]
            )

        at_once = tf.minimum(_UNITS_AT_ONCE // longest(windows.lengths), _SCORES_AT_ONCE // self._count)
        specs = Link(tf.TensorSpec([None], tf.string), *[tf.TensorSpec([None])] * 2)
        return in_chunks(link_some, tf.size(lexicons), at_once, specs)

    def _keys(self, units: tf.Tensor, runs: Runs) -> tuple[tf.Tensor, tf.Tensor]:
        """The distinct (run, key): a key for each spelling, and for each two symbols in a row but tones."""
        places = tf.ragged.range(runs.starts, runs.starts + runs.lengths)
        units, owners = tf.cast(tf.gather(units, places.values), tf.int64), places.value_rowids()
        width = min(self.sounds.width, 2)
        symbols = tf.where(units[:, 1:2] == SILENT, units[:, :1], units[:, 1 : 1 + width])
        symbols, holders = tf.reshape(symbols, [-1]), tf.repeat(owners, width)
        before = tf.pad(holders, [[1, 0]], constant_values=-1)[:-1] == holders
        pairs = tf.where(before, tf.roll(symbols, 1, 0), 0) * 1009 + symbols
        keys = tf.concat(
            [owners * _BUCKETS + units[:, 0] % _BUCKETS, holders * _BUCKETS + pairs % _BUCKETS], 0
        )
        distinct = tf.unique(keys).y
        return tf.cast(distinct // _BUCKETS, tf.int32), tf.cast(distinct % _BUCKETS, tf.int32)

    def _shortlist(self, units: tf.Tensor, spans: Runs, lexicons: tf.Tensor) -> tf.Tensor:
        """The values with the largest share of keys in common, [spans, shortlist]."""
        owners, keys = self._keys(units, spans)
        places = tf.ragged.range(tf.gather(self._offsets, keys), tf.gather(self._offsets, keys + 1))
        cells = tf.gather(owners, places.value_rowids()) * self._count + tf.gather(
            self._holders, places.values
        )
        count = tf.size(lexicons)
        shared = tf.math.unsorted_segment_sum(tf.ones_like(cells, tf.float32), cells, count * self._count)
        sizes = tf.math.unsorted_segment_sum(tf.ones_like(owners, tf.float32), owners, count)
        shares = tf.reshape(shared, [count, self._count]) / (self._sizes + sizes[:, None] + 1)
        in_lexicon = self._lexicon_of == lexicons[:, None]
        return tf.math.top_k(tf.where(in_lexicon, shares, -1.0), min(_SHORTLIST, self._count)).indices

    def _choose(
        self,
        shortlist: tf.Tensor,
        heard: tf.Tensor,
        is_real: tf.Tensor,
        inside: tf.Tensor,
        lexicons: tf.Tensor,
    ) -> Link:
        size, flat = min(_SHORTLIST, self._count), tf.reshape(shortlist, [-1])
        lengths = tf.gather(self._runs.lengths, flat)
        said = gather_runs(self._units, tf.gather(self._runs.starts, flat), lengths)[0]
        left = tf.pad(tf.cumsum(LEAVING_OUT * inside, axis=1), [[0, 0], [1, 0]])
        taken = tf.pad(tf.cumsum(TAKING_IN * (1 - inside), axis=1), [[0, 0], [1, 0]])
        may_end = tf.pad(is_real, [[0, 0], [1, 0]], constant_values=True)
        ending = tf.where(may_end, left[:, -1:] - left + taken, NEVER)
        heard, starting, ending = (
            tf.repeat(values, size, axis=0) for values in (heard, left - taken, ending)
        )
        costs = tf.reduce_min(
            alignment_costs(self.sounds.costs(said, heard), lengths, starting) + ending, axis=1
        )

        costs, lengths = (tf.reshape(tf.cast(values, tf.float32), [-1, size]) for values in (costs, lengths))
        usable = (tf.gather(self._lexicon_of, shortlist) == lexicons[:, None]) & (lengths > 0)
        costs = tf.where(usable, costs, NEVER)
        best = tf.argmax(LENGTH_BONUS * lengths - costs, axis=1)
        value, cost, length = (
            tf.gather(values, best, batch_dims=1) for values in (shortlist, costs, lengths)
        )
        return Link(tf.gather(self._values, value), cost, length)
