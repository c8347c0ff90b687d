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


class MaskedLMHead(keras.layers.Layer):
    """BERT's output head. Its last matrix is the encoder's token embeddings."""

    def __init__(self, config: EncoderConfig, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation = config.activation
        self.transform = Projection(config.width, config.width)
        self.norm = LayerNorm(config.width, config.epsilon)
        self.bias = self.add_weight((config.vocabulary_size,), "zeros", name="bias")
        self.built = True

    def logits(self, states: tf.Tensor, embeddings: keras.Variable, precision: str) -> tf.Tensor:
        """[targets, width] to [targets, vocabulary]."""
        states = self.norm(gelu(self.transform(states), self.activation))
        return project(states, embeddings, self.bias, precision, transposed=True)

    def expect(self, counts: np.ndarray) -> None:
        """Start the bias at the tokens' frequencies, which training would otherwise learn first."""
        counts = np.pad(counts, (0, self.bias.shape[0] - len(counts))) + 0.1
        self.bias.assign(np.log(counts / counts.mean()))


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
        self._table_names = [name for name in tables if name in weights]
        own_ids = np.arange(len(vocabulary), dtype=np.int32)[:, None]
        self._label_ids = np.hstack([own_ids, *(tables[name].ids for name in self._table_names)])
        self._neighbor_weights = np.array([tables[name].weights for name in self._table_names])
        self.masked_lm = MaskedLMHead(manifest.encoder)
        if "capu" in weights:
            self.capu = CapuHead(manifest.encoder.width, CapuScheme(**manifest.settings))

    def reusable_heads(self, source: Pretrained) -> list[str]:
        same_marks = hasattr(self, "capu") and source.has_capu_head(self.manifest.settings["marks"])
        return ["masked_lm", "capu"] if same_marks else ["masked_lm"]

    def loss_terms(self, batch: Batch) -> dict[str, tf.Tensor]:
        targets = tf.where(batch["target_weights"] > 0)
        terms = {}
        if "capu" in self._objective_weights:
            states, packing = self.encoder.encode(batch)
            word_states = tf.gather(states, tf.boolean_mask(packing.token_at, batch["labels"] != NO_LABEL))
            terms["capu"] = tf.reduce_sum(self.capu.loss(word_states, batch["labels"]) * batch["row_weights"])
            states = tf.gather(states, tf.gather_nd(packing.token_at, targets))
        else:
            states, _ = self.encoder.encode(batch, targets)
        if set(self._objective_weights) != {"capu"}:
            ids, weights = (tf.gather_nd(batch[name], targets) for name in ("target_ids", "target_weights"))
            terms |= {
                name: tf.reduce_sum(weights * loss) for name, loss in self._masked_losses(states, ids).items()
            }
        return {name: weight * terms[name] for name, weight in self._objective_weights.items()}

    def _masked_losses(self, states: tf.Tensor, ids: tf.Tensor) -> dict[str, tf.Tensor]:
        logits = self.masked_lm.logits(states, self.encoder.token_embeddings, self.encoder.compute_dtype)
        surprise = -log_probabilities(logits, tf.gather(self._label_ids, ids))  # [targets, 1 + tables * k]
        own, losses = surprise[:, :1], {"mlm": surprise[:, 0]}
        for number, name in enumerate(self._table_names):
            weights = tf.gather(self._neighbor_weights[number], ids)  # [targets, k]
            others = surprise[:, 1 + number * weights.shape[1] :][:, : weights.shape[1]]
            # The token itself keeps whatever weight its neighbours do not take.
            losses[name] = losses["mlm"] + tf.reduce_sum(weights * (others - own), axis=1)
        return losses
