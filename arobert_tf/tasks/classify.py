"""One label for a text."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from arobert_tf.formats.model_folder import ModelManifest
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers import Tokenizer
from arobert_tf.layers.basic import Projection
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.pretrained.source import Pretrained
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.base import Examples, traced
from arobert_tf.tasks.batching import Outputs, TokenizedRows, run_in_batches
from arobert_tf.tasks.data import DataOptions
from arobert_tf.tasks.judged import Case, Judged
from arobert_tf.tasks.labels import (
    LabelledRows,
    label_metrics,
    labels_and_scores,
    read_labelled,
    taught,
    warn_of_cut_rows,
)
from arobert_tf.tasks.scored import ScoredModel

LABEL_SMOOTHING = 0.1


class Classifier(ScoredModel):
    """A dense layer on the first token's state; or, in a model that names no `pooling`, on the mean state."""

    accepts = ("noise",)
    most_default_noise = 0.5
    main_metric = "accuracy"
    default_epochs = 10
    default_batch_size = 32

    def __init__(
        self, manifest: ModelManifest, vocabulary: Vocabulary, confusions: Confusions | None
    ) -> None:
        super().__init__(manifest, vocabulary, confusions)
        self.head = Projection(manifest.encoder.width, len(self.labels))

    @property
    def labels(self) -> list[str]:
        """The labels, in the order of the head's outputs."""
        return self.manifest.settings["labels"]

    @staticmethod
    def read(files: list[PathLike], options: DataOptions) -> LabelledRows:
        return read_labelled(files, [options.columns.text, options.columns.label], options.columns.reference)

    @classmethod
    def plan(
        cls, train: LabelledRows, valid: LabelledRows | None, source: Pretrained, options: DataOptions
    ) -> tuple[dict[str, Any], Examples]:
        labels, tokenizer = train.label_set(valid), Tokenizer(source.vocabulary, source.config.positions)
        return {"labels": labels, "pooling": "first"}, _Utterances(train, labels, tokenizer, options)

    def _logits(self, inputs: Batch) -> tf.Tensor:
        by_first = self.manifest.settings.get("pooling") == "first"
        return self.head((self.encoder.first_state if by_first else self.encoder.mean_state)(inputs))

    def loss_terms(self, batch: Batch) -> dict[str, tf.Tensor]:
        losses = tf.nn.softmax_cross_entropy_with_logits(batch["targets"], self._logits(batch))
        return {"classify": tf.reduce_sum(losses * batch["row_weights"])}

    def answer(self, text: tf.Tensor) -> dict[str, tf.Tensor]:
        inputs = self.tokenizer(text)
        return {**self.answer_tokens(inputs), "truncated": inputs["truncated"]}

    def answer_tokens(self, inputs: Batch) -> dict[str, tf.Tensor]:
        return self.likeliest(self.labels, tf.nn.softmax(self._logits(inputs)))

    def present(self, outputs: Outputs) -> list[dict[str, Any]]:
        return labels_and_scores(outputs, self.tokenizer.max_length)

    def judge(self, data: LabelledRows) -> Judged:
        self.warn_of_unseen(data.first_seen, self.labels, data.source)
        answers = self.predict_text(data.texts)
        predicted, scores = ([answer[key] for answer in answers] for key in ("label", "score"))
        right = [label == guess for label, guess in zip(data.labels, predicted, strict=True)]
        cases = [
            Case([row], data.labels[row], predicted[row], scores[row], {"accuracy": (is_right, 1)})
            for row, is_right in enumerate(right)
        ]
        return Judged(label_metrics(data.labels, predicted), scores, right, cases)

    def teach(
        self, source: str, options: DataOptions, *columns: list[str]
    ) -> tuple[LabelledRows, DataOptions]:
        chances = traced(lambda text: {"chances": tf.nn.softmax(self._logits(self.tokenizer(text)))})
        return taught(source, self.labels, run_in_batches(chances, *columns)["chances"], *columns), options


class _Utterances:
    """The training rows, tokenised once, or afresh each epoch if they are misheard."""

    def __init__(
        self, data: LabelledRows, labels: list[str], tokenizer: Tokenizer, options: DataOptions
    ) -> None:
        self._data, self._labels, self._hear = data, labels, options.hearing(data.texts)
        self._targets = data.targets(labels)
        self._rows = TokenizedRows(traced(tokenizer))
        warn_of_cut_rows(self._rows.fill(data.texts), tokenizer.max_length)
        # A teacher's chances are soft already.
        self._smoothing = LABEL_SMOOTHING if data.chances is None else 0

    def __len__(self) -> int:
        return len(self._data.texts)

    def epoch(self, generator: np.random.Generator) -> Callable[[np.ndarray], Batch]:
        self._rows.fill(self._hear(generator).texts)

        def batch(chosen: np.ndarray) -> Batch:
            targets = self._targets(chosen)
            return {
                **self._rows.batch(chosen),
                "targets": targets * (1 - self._smoothing) + self._smoothing / len(self._labels),
                "row_weights": np.full(len(chosen), 1 / len(chosen), np.float32),
            }

        return batch
