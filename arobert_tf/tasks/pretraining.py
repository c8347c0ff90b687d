"""The pre-training objectives: MLM, PMLM and AMMLM on one softmax, and capu."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from arobert_tf.formats.capu import CapuScheme
from arobert_tf.formats.model_folder import EncoderConfig, ModelManifest
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers.basic import LayerNorm, Projection, gelu, project
from arobert_tf.layers.capu_head import NO_LABEL, CapuHead
from arobert_tf.layers.soft_labels import log_probabilities
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.phonetics.neighbors import NeighborTable
from arobert_tf.pretrained.source import Pretrained
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.base import EncoderModel

# With this bias a token's probability and gradients are exactly zero, so its logit need not be computed.
_RULED_OUT = -1e4
# oneDNN generates code for each new shape of a product, so the number of targets is rounded up to this.
_TARGETS_MULTIPLE = 16
_SOFT = ("pmlm", "ammlm")


class MaskedLMHead(keras.layers.Layer):
    """BERT's output head. Its last matrix is the encoder's token embeddings."""

    def __init__(self, config: EncoderConfig, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation = config.activation
        self.transform = Projection(config.width, config.width)
        self.norm = LayerNorm(config.width, config.epsilon)
        self.bias = self.add_weight((config.vocabulary_size,), "zeros", name="bias")
        self.built = True

    def logits(
        self, states: tf.Tensor, embeddings: keras.Variable, precision: str, tokens: np.ndarray | None = None
    ) -> tf.Tensor:
        """[targets, width] to [targets, vocabulary], or to the columns of `tokens` alone."""
        states = self.norm(gelu(self.transform(states), self.activation))
        kernel, bias = embeddings, self.bias
        if tokens is not None:
            # The reshape makes the gradient dense, which for this many rows is the cheaper update.
            kernel, bias = (tf.gather(tf.reshape(weight, weight.shape), tokens) for weight in (kernel, bias))
        return project(states, kernel, bias, precision, transposed=True)


class PretrainingModel(EncoderModel):
    """An encoder under the objectives named in `weights`, each with its weight in the loss."""

    def __init__(
        self,
        manifest: ModelManifest,
        vocabulary: Vocabulary,
        confusions: Confusions | None,
        weights: dict[str, float],
        tables: dict[str, NeighborTable],
    ) -> None:
        super().__init__(manifest, vocabulary, confusions)
        self._objective_weights = dict(weights)
        used = {name: table for name, table in tables.items() if name in weights}
        self._tables = lambda: used  # A closure, which Keras does not look into.
        self.masked_lm = MaskedLMHead(manifest.encoder)
        # A new head rules every token out, until `expect` lets in those that the text needs.
        self.masked_lm.bias.assign(np.full(self.masked_lm.bias.shape, _RULED_OUT))
        self._possible = np.zeros(self.masked_lm.bias.shape, bool)
        if "capu" in weights:
            self.capu = CapuHead(manifest.encoder.width, CapuScheme(**manifest.settings))

    def reusable_heads(self, source: Pretrained) -> list[str]:
        same_marks = hasattr(self, "capu") and source.has_capu_head(self.manifest.settings["marks"])
        return ["masked_lm", "capu"] if same_marks else ["masked_lm"]

    def expect(self, counts: np.ndarray) -> None:
        """Let the head predict every token in the labels of a text with these token `counts`.

        One that was ruled out starts at its frequency, which training would otherwise learn first.
        """
        bias, seen = self.masked_lm.bias.numpy(), np.flatnonzero(counts)
        needed = np.unique(
            np.concatenate([seen, *(table.ids[seen].ravel() for table in self._tables().values())])
        )
        admitted = needed[bias[needed] <= _RULED_OUT]
        bias[admitted] = np.log((counts[admitted] + 0.1) / (counts.mean() + 0.1))
        self.masked_lm.bias.assign(bias)
        self._possible = bias > _RULED_OUT

    def loss_terms(self, batch: Batch) -> dict[str, tf.Tensor]:
        targets = tf.where(batch["target_weights"] > 0)
        # The extra ones are the first row's start token, whose weight is zero.
        targets = tf.pad(targets, [[0, -tf.shape(targets)[0] % _TARGETS_MULTIPLE], [0, 0]])
        terms = {}
        if "capu" in self._objective_weights:
            states, packing = self.encoder.encode(batch)
            word_states = tf.gather(states, tf.boolean_mask(packing.token_at, batch["labels"] != NO_LABEL))
            terms["capu"] = tf.reduce_sum(self.capu.loss(word_states, batch["labels"]) * batch["row_weights"])
            states = tf.gather(states, tf.gather_nd(packing.token_at, targets))
        else:
            states, _ = self.encoder.encode(batch, targets)
        if set(self._objective_weights) != {"capu"}:
            weights = tf.gather_nd(batch["target_weights"], targets)
            terms |= {
                name: tf.reduce_sum(weights * loss)
                for name, loss in self._masked_losses(states, batch, targets).items()
            }
        return {name: weight * terms[name] for name, weight in self._objective_weights.items()}

    def _masked_losses(self, states: tf.Tensor, batch: Batch, targets: tf.Tensor) -> dict[str, tf.Tensor]:
        tokens = None if self._possible.all() else np.flatnonzero(self._possible)
        embeddings, precision = self.encoder.token_embeddings, self.encoder.compute_dtype
        logits = self.masked_lm.logits(states, embeddings, precision, tokens)
        own = tf.gather_nd(batch["target_ids"], targets)[:, None]
        labels = {"mlm": (own, tf.ones_like(own, tf.float32))}
        labels |= {
            name: self._soft_label(name, own, batch, targets)
            for name in _SOFT
            if name in self._objective_weights
        }
        ids = [label_ids for label_ids, _ in labels.values()]
        columns = tf.gather((np.cumsum(self._possible, dtype=np.int32) - 1).clip(0), tf.concat(ids, 1))
        surprises = tf.split(-log_probabilities(logits, columns), [tf.shape(part)[1] for part in ids], 1)
        return {
            name: tf.reduce_sum(weights * surprise, axis=1)
            for (name, (_, weights)), surprise in zip(labels.items(), surprises, strict=True)
        }

    def _soft_label(
        self, name: str, own: tf.Tensor, batch: Batch, targets: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Each target's ids and weights, from the records themselves or else from a neighbour table."""
        if "target_slots" in batch:
            slots = tf.stack(
                [targets[:, 0], tf.cast(tf.gather_nd(batch["target_slots"], targets), tf.int64)], 1
            )
            return tf.gather_nd(batch[f"{name}_ids"], slots), tf.gather_nd(batch[f"{name}_weights"], slots)
        ids, weights = self._tables()[name].soft_labels()
        return tf.gather(ids, own[:, 0]), tf.gather(weights, own[:, 0])
