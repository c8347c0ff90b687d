"""Match features: how well each word, and each text as a whole, is found by ear in the other text."""

import tensorflow as tf

from arobert_tf.layers.chunks import in_chunks, longest
from arobert_tf.layers.sounds import NEVER, Runs, Sounds, alignment_costs, gather_runs
from arobert_tf.layers.words import Words

WORD_FEATURES, PAIR_FEATURES = 12, 12
# A homophone in another tone costs just under this.
_SAME_SYLLABLE = 0.2
_CELLS_AT_ONCE = 2**18


def match_features(sounds: Sounds, words: Words) -> tuple[tf.Tensor, tf.Tensor]:
    """[words, WORD_FEATURES] and [pairs, PAIR_FEATURES], for rows that are a text, its pair, and so on."""
    units = sounds.of_words(words)
    texts, pairs = (
        Runs.of_words(units, words.splits[side:-1:2], words.splits[side + 1 :: 2]) for side in (0, 1)
    )

    def compare(chosen: slice) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        text, pair = texts.part(chosen), pairs.part(chosen)
        heard, is_heard = gather_runs(units.values, *text)
        said, is_said = gather_runs(units.values, *pair)
        costs = tf.where(is_said[:, :, None] & is_heard[:, None], sounds.costs(said, heard), 1.0)
        is_same = tf.cast(tf.stack([costs == 0, costs < _SAME_SYLLABLE], -1), tf.float32)
        matches = _in_context(tf.concat([is_same, 1 - costs[..., None]], -1))
        best = [
            tf.boolean_mask(tf.reduce_max(matches, axis), mask)
            for axis, mask in ((1, is_heard), (2, is_said))
        ]
        places = [tf.ragged.range(runs.starts, runs.starts + runs.lengths).values for runs in (text, pair)]
        whole = [_found(costs, pair, text), _found(tf.transpose(costs, [0, 2, 1]), text, pair)]
        return tf.maximum(tf.concat(best, 0), 0.0), tf.concat(places, 0), tf.concat(whole, 1)

    specs = (
        tf.TensorSpec([None, WORD_FEATURES]),
        tf.TensorSpec([None], tf.int64),
        tf.TensorSpec([None, PAIR_FEATURES]),
    )
    at_once = _CELLS_AT_ONCE // (longest(texts.lengths) * longest(pairs.lengths))
    by_unit, places, by_pair = in_chunks(compare, tf.size(texts.starts), at_once, specs)
    owners = tf.gather(units.value_rowids(), places)
    return tf.math.unsorted_segment_mean(by_unit, owners, units.nrows()), by_pair


def _in_context(matches: tf.Tensor) -> tf.Tensor:
    """Each match of two units alone, and together with the two before, the two after, and both."""
    framed = tf.pad(matches, [[0, 0], [1, 1], [1, 1], [0, 0]])
    before, after = matches * framed[:, :-2, :-2], framed[:, 2:, 2:]
    return tf.concat([matches, before, matches * after, before * after], axis=-1)


def _found(costs: tf.Tensor, said: Runs, heard: Runs) -> tf.Tensor:
    """Views of the cost of the best alignment of what was said with any stretch of what was heard."""
    places = tf.shape(costs)[2] + 1
    totals = alignment_costs(costs, said.lengths, tf.zeros([tf.shape(costs)[0], places]))
    cost = tf.reduce_min(tf.where(tf.sequence_mask(heard.lengths + 1, places), totals, NEVER), axis=1)
    cost, length = tf.maximum(cost, 0.0), tf.cast(said.lengths, tf.float32)
    share = (cost + 0.5) / tf.maximum(length, 1.0)
    views = [2 - 6 * share, tf.math.log1p(cost), tf.math.log1p(length) - 2, tf.exp(-10 * cost)]
    return tf.stack([*views, tf.math.asinh(length - 2 * cost), tf.math.asinh(length - 5 * cost)], axis=1)
