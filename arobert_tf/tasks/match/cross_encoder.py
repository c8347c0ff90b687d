"""The model that reads both texts together."""

from typing import Any

import keras
import tensorflow as tf

from arobert_tf.layers import Encoder, Tokenizer
from arobert_tf.layers.basic import Projection
from arobert_tf.layers.sounds import NEVER, Sounds, gather_runs
from arobert_tf.layers.tokenizer import frame
from arobert_tf.layers.words import Words
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.match.features import PAIR_FEATURES, WORD_FEATURES, match_features
from arobert_tf.tasks.match.groups import candidate_rows

_HIDDEN = 32
PER_PAIR = ("pair_features",)


def read_pairs(tokenizer: Tokenizer, sounds: Sounds | None, text: tf.Tensor, text_pair: tf.Tensor) -> Batch:
    """The encoder's inputs, with match features if there are `sounds`. The longer text is cut first."""
    words = Words.split(tf.reshape(tf.stack([text, text_pair], axis=1), [-1]))
    pieces = tokenizer.pieces(words.whole)
    splits, room = tf.gather(pieces.row_splits, words.splits), tokenizer.max_length - 3
    starts, full = (tf.reshape(values, [-1, 2]) for values in (splits[:-1], splits[1:] - splits[:-1]))
    first = tf.minimum(full[:, 0], tf.maximum(room - full[:, 1], room // 2))
    second = tf.minimum(full[:, 1], room - first)
    # The separator is one more piece, at the end of the list.
    separator = tf.fill(tf.shape(first), splits[-1])
    begins = tf.stack([starts[:, 0], separator, starts[:, 1]], axis=1)
    ends = begins + tf.stack([first, tf.ones_like(first), second], axis=1)
    places = tf.ragged.range(tf.reshape(begins, [-1]), tf.reshape(ends, [-1]))
    rows = places.row_splits[:-1:3], first + 1 + second

    ids = tf.concat([pieces.values, [tokenizer.vocabulary.special_id("end")]], 0)
    inputs = frame(tokenizer.vocabulary, tf.gather(ids, places.values), *rows)
    columns = tf.range(tf.shape(inputs["token_ids"], tf.int64)[1])
    inputs["segment_ids"] = tf.cast((columns > first[:, None] + 1) & inputs["padding_mask"], tf.int32)
    inputs["truncated"] = tf.reduce_sum(full, axis=1) > room
    if sounds is not None:
        by_word, inputs["pair_features"] = match_features(sounds, words)
        by_piece = tf.gather(
            tf.pad(tf.gather(by_word, pieces.value_rowids()), [[0, 1], [0, 0]]), places.values
        )
        inputs["token_features"] = tf.pad(gather_runs(by_piece, *rows)[0], [[0, 0], [1, 1], [0, 0]])
    return inputs


class CrossEncoder(keras.layers.Layer):
    """A dense layer on the first token's state, which is the paper's model; and optionally match features.

    Each token's features join its embedding. The pair's go straight to the logits, so that what the
    model learns about sound holds for names that it has never seen.
    """

    def __init__(self, width: int, labels: int, features: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.outputs = Projection(width, labels)
        if features:
            self.token_features = Projection(WORD_FEATURES, width)
            self.token_features.kernel.assign(0.1 * self.token_features.kernel)
            self.pair_features = Projection(PAIR_FEATURES, _HIDDEN)
            self.pair_outputs = Projection(PAIR_FEATURES + _HIDDEN, labels)
        self.built = True

    def logits(self, encoder: Encoder, inputs: Batch) -> tf.Tensor:
        """[pairs, labels]"""
        if "pair_features" not in inputs:
            return self.outputs(encoder.first_state(inputs))
        extra = tf.einsum("blf,fw->blw", inputs["token_features"], self.token_features.kernel)
        states = encoder.first_state({**inputs, "extra_embeddings": extra})
        whole = tf.ensure_shape(inputs["pair_features"], [None, PAIR_FEATURES])
        return self.outputs(states) + self.pair_outputs(
            tf.concat([whole, tf.tanh(self.pair_features(whole))], 1)
        )

    def loss_terms(self, encoder: Encoder, batch: Batch) -> dict[str, tf.Tensor]:
        """Each pair's cross-entropy; and with two labels, that of choosing among a text's candidates."""
        inputs, at = candidate_rows(batch)
        logits, weights = self.logits(encoder, inputs), tf.gather(batch["row_weights"], at[:, 0])
        sizes = tf.gather(tf.reduce_sum(tf.cast(batch["is_candidate"], tf.float32), axis=1), at[:, 0])
        losses = -tf.reduce_sum(inputs["targets"] * tf.nn.log_softmax(logits), axis=1)
        terms = {"pairs": tf.reduce_sum(losses * weights / sizes)}
        if logits.shape[1] == 2:
            scores = tf.tensor_scatter_nd_update(
                tf.fill(tf.shape(batch["is_candidate"]), -NEVER), at, logits[:, 1] - logits[:, 0]
            )
            right = batch["targets"][:, :, 1]
            shares = right / tf.maximum(tf.reduce_sum(right, axis=1, keepdims=True), 1.0)
            terms["ranking"] = -tf.reduce_sum(
                shares * tf.nn.log_softmax(scores) * batch["row_weights"][:, None]
            )
        return terms
