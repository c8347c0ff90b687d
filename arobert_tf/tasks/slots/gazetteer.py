"""Tell the tagger where the ontology's values stand in a text, as spelt or as they sound."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from arobert_tf.formats.ontology import Ontology
from arobert_tf.formats.utterances import Item
from arobert_tf.layers.sounds import Sounds
from arobert_tf.layers.words import Words, narrow_splits
from arobert_tf.phonetics.units import SILENT
from arobert_tf.tasks.batching import as_strings

FEATURES = 12
_MOST_WORDS, _LONG = 16, 3
# A phrase's key is a sum of its words' keys, each times the number for its place. The products wrap around.
_PLACES = np.cumprod(np.full(_MOST_WORDS, 6364136223846793005, np.int64))


class Gazetteer(tf.Module):
    """Finds every phrase that is a value that one of the `types` of span can take."""

    def __init__(self, ontology: Ontology, types: list[Item], sounds: Sounds) -> None:
        super().__init__()
        self._sounds, lexicons = sounds, ontology.lexicons
        lexicon_of = [ontology.lexicon_of(slot) for _, slot in types]
        owners = np.repeat(np.arange(len(lexicons)), [len(lexicon) for lexicon in lexicons])
        with tf.init_scope():
            self._serves = tf.constant(np.equal.outer(np.arange(len(lexicons)), lexicon_of), tf.float32)
            words = Words.split(as_strings([value for lexicon in lexicons for value in lexicon]))
            splits = narrow_splits(words.splits, words.said).numpy()
            lengths, rows = np.diff(splits), np.repeat(np.arange(len(owners)), np.diff(splits))
            places = np.minimum(np.arange(splits[-1]) - splits[rows], _MOST_WORDS - 1)
            usable, self._tables = (lengths > 0) & (lengths <= _MOST_WORDS), []
            for keys in self._word_keys(words):
                phrases = tf.math.unsorted_segment_sum(keys * _PLACES[places], rows, len(owners)).numpy()
                entries = np.unique(np.stack([phrases, owners], axis=1)[usable], axis=0)
                self._tables.append((tf.constant(entries[:, 0]), tf.constant(entries[:, 1])))

    def _word_keys(self, words: Words) -> list[tf.Tensor]:
        """For each word that is said: a key of its spelling, and one of its sound but for the tone."""
        spoken = words.spoken(words.said)
        units = self._sounds(spoken)
        values, owners = tf.cast(units.values, tf.int64), units.value_rowids()
        sounds = tf.where(
            values[:, 1] == SILENT, values[:, 0], values[:, 1] * 1009 + values[:, min(self._sounds.width, 2)]
        )
        places = (tf.range(tf.size(owners, tf.int64)) - tf.gather(units.row_splits, owners)) % _MOST_WORDS
        by_sound = tf.math.unsorted_segment_sum(sounds * tf.gather(_PLACES, places), owners, units.nrows())
        return [tf.strings.to_hash_bucket_fast(key, 2**62) for key in (spoken, tf.as_string(by_sound))]

    def __call__(self, words: Words) -> tf.Tensor:
        """[words that are said, types, FEATURES]"""
        splits = narrow_splits(words.splits, words.said)
        count = splits[-1]
        places = tf.range(count)[:, None] + np.arange(_MOST_WORDS)
        starts = tf.where(places < tf.repeat(splits[1:], splits[1:] - splits[:-1])[:, None])
        features = []
        for keys, (known, lexicons) in zip(self._word_keys(words), self._tables, strict=True):
            phrases = tf.gather_nd(
                tf.cumsum(tf.gather(tf.pad(keys, [[0, _MOST_WORDS]]), places) * _PLACES, 1), starts
            )
            found = tf.ragged.range(
                *(tf.searchsorted(known, phrases, side, tf.int64) for side in ("left", "right"))
            )
            first, extra = tf.unstack(tf.gather(starts, found.value_rowids()), 2, axis=1)
            features.append(self._describe(first, extra + 1, tf.gather(lexicons, found.values), count))
        return tf.concat(features, axis=2)

    def _describe(
        self, first: tf.Tensor, length: tf.Tensor, lexicon: tf.Tensor, count: tf.Tensor
    ) -> tf.Tensor:
        """Whether a word begins or continues a match; one that is in no longer match; and a long such."""
        covered = tf.ragged.range(first, first + length)
        word, match = covered.values, covered.value_rowids()
        lengths = tf.gather(length, match)
        longest = tf.gather(tf.math.unsorted_segment_max(lengths, word, count), word)
        is_whole = tf.gather(tf.math.unsorted_segment_min(longest, match, tf.size(first)), match) == lengths
        begins, kinds = word == tf.gather(first, match), (True, is_whole, is_whole & (lengths >= _LONG))
        flags = tf.cast(
            tf.stack([place & kind for kind in kinds for place in (begins, ~begins)], 1), tf.float32
        )
        by_type = tf.gather(self._serves, tf.gather(lexicon, match))[:, :, None] * flags[:, None]
        return tf.minimum(tf.math.unsorted_segment_sum(by_type, word, count), 1.0)


class GazetteerHead(keras.layers.Layer):
    """Turns those features into more logits for `B-` and `I-`, by shared weights and each type's own."""

    def __init__(self, types: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.shared_logits = self.add_weight((FEATURES, 2), "zeros", name="shared_logits")
        self.own_logits = self.add_weight((types, FEATURES, 2), "zeros", name="own_logits")
        self.built = True

    def logits(self, features: tf.Tensor) -> tf.Tensor:
        """[words, types, FEATURES] to [words, tags]."""
        logits = tf.reduce_sum(features[..., None] * (self.own_logits + self.shared_logits), axis=2)
        return tf.pad(
            tf.reshape(logits, [tf.shape(features)[0], 2 * self.own_logits.shape[0]]), [[0, 0], [1, 0]]
        )
