"""One label for a text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from arobert_tf.errors import InputError, require
from arobert_tf.formats.files import PathLike, display_name
from arobert_tf.formats.model_folder import ModelManifest
from arobert_tf.formats.tables import read_rows
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.layers import Tokenizer
from arobert_tf.layers.basic import Projection
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.phonetics.mishearing import Mishearing
from arobert_tf.pretrained.source import Pretrained
from arobert_tf.progress import log
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.base import TEXT, Examples, Metrics, TaskModel, pad_rows
from arobert_tf.tasks.data import DataOptions, Labelled
from arobert_tf.tasks.metrics import Tally

MAX_LABELS = 10_000
_ROWS_TOKENIZED_AT_ONCE = 4096
LABEL_SMOOTHING = 0.1


@dataclass
class LabelledTexts(Labelled):
    """Texts with their labels, and the file and line on which each label first appears."""

    labels: list[str]
    first_seen: dict[str, tuple[str, int]]


class Classifier(TaskModel):
    """A dense layer on the mean of the tokens' states."""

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
    def read(files: list[PathLike], options: DataOptions) -> LabelledTexts:
        require(options.marks is None, "--marks is for the punctuate task")
        data = LabelledTexts(", ".join(map(display_name, files)), [], [], {})
        for file in files:
            for line, (text, label) in read_rows(file, [options.columns.text, options.columns.label]):
                if not (label := label.strip()):
                    raise InputError("the label is empty", display_name(file), line)
                data.texts.append(text)
                data.labels.append(label)
                data.first_seen.setdefault(label, (display_name(file), line))
        require(data.texts, "has no rows", data.source)
        return data

    @classmethod
    def plan(
        cls, train: LabelledTexts, valid: LabelledTexts | None, source: Pretrained, options: DataOptions
    ) -> tuple[dict[str, Any], Examples]:
        labels = sorted(train.first_seen)
        require(len(labels) > 1, f"has only one label, {labels[0]!r}; a classifier needs two", train.source)
        cause = f"has {len(labels):,} labels, and the limit is {MAX_LABELS:,}; is the label column right?"
        require(len(labels) <= MAX_LABELS, cause, train.source)
        for label, place in valid.first_seen.items() if valid else ():
            if label not in train.first_seen:
                raise InputError(f"the label {label!r} never appears in {train.source}", *place)
        tokenizer = Tokenizer(source.vocabulary, source.config.positions)
        return {"labels": labels}, _Utterances(train, labels, tokenizer, _mishearing(train, options))

    def _logits(self, inputs: Batch) -> tf.Tensor:
        states, packing = self.encoder.encode(inputs)
        return self.head(tf.math.unsorted_segment_mean(states, packing.rows, tf.shape(packing.mask)[0]))

    def loss_terms(self, batch: Batch) -> dict[str, tf.Tensor]:
        count = len(self.labels)
        targets = tf.one_hot(batch["labels"], count) * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / count
        losses = tf.nn.softmax_cross_entropy_with_logits(targets, self._logits(batch))
        return {"classify": tf.reduce_sum(losses * batch["row_weights"])}

    def answer(self, text: tf.Tensor) -> dict[str, tf.Tensor]:
        inputs = self.tokenizer(text)
        probabilities = tf.nn.softmax(self._logits(inputs))
        return {
            "label": tf.gather(tf.constant(self.labels), tf.argmax(probabilities, axis=1)),
            "score": tf.reduce_max(probabilities, axis=1),
            "truncated": inputs["truncated"],
        }

    def present(self, outputs: dict[str, list[Any]]) -> list[dict[str, Any]]:
        _warn_of_cut_rows(outputs["truncated"], self.tokenizer)
        return [
            {"label": label, "score": score}
            for label, score in zip(outputs["label"], outputs["score"], strict=True)
        ]

    def score(self, data: LabelledTexts, options: DataOptions) -> Metrics:
        if unseen := [label for label in data.first_seen if label not in self.labels]:
            log.warning(
                "%s: the model never learned %s, so those rows count as wrong.", data.source, unseen[:10]
            )
        mishearing = _mishearing(data, options)
        texts = mishearing.draw(np.random.default_rng(0)) if mishearing else data.texts
        tally = Tally(data.labels, [answer["label"] for answer in self.predict_text(texts)])
        return {"rows": len(texts), "accuracy": tally.accuracy(), "weighted_f1": tally.weighted_f1()}


def _mishearing(data: LabelledTexts, options: DataOptions) -> Mishearing | None:
    return (
        Mishearing(data.texts, options.noise, options.language, options.confusions) if options.noise else None
    )


def _warn_of_cut_rows(truncated: list[bool], tokenizer: Tokenizer) -> None:
    if cut := sum(truncated):
        log.warning(
            "%d of %d rows were cut to the model's %d tokens.", cut, len(truncated), tokenizer.max_length
        )


class _Utterances:
    """The training rows, tokenised once, or afresh each epoch if they are misheard."""

    def __init__(
        self, data: LabelledTexts, labels: list[str], tokenizer: Tokenizer, mishearing: Mishearing | None
    ) -> None:
        numbers = {label: number for number, label in enumerate(labels)}
        self._labels = np.array([numbers[label] for label in data.labels], np.int32)
        self._tokenize = tf.function(tokenizer, input_signature=[TEXT], autograph=False)
        self._mishearing = mishearing
        self._clean, truncated = self._ids(data.texts)
        _warn_of_cut_rows(truncated, tokenizer)

    def __len__(self) -> int:
        return len(self._labels)

    def _ids(self, texts: list[str]) -> tuple[list[np.ndarray], list[bool]]:
        rows, truncated = [], []
        for start in range(0, len(texts), _ROWS_TOKENIZED_AT_ONCE):
            inputs = self._tokenize(tf.constant(texts[start : start + _ROWS_TOKENIZED_AT_ONCE]))
            rows += [
                ids[mask]
                for ids, mask in zip(inputs["token_ids"].numpy(), inputs["padding_mask"].numpy(), strict=True)
            ]
            truncated += inputs["truncated"].numpy().tolist()
        return rows, truncated

    def epoch(self, generator: np.random.Generator) -> Callable[[np.ndarray], Batch]:
        rows = self._ids(self._mishearing.draw(generator))[0] if self._mishearing else self._clean

        def batch(chosen: np.ndarray) -> Batch:
            token_ids, padding_mask = pad_rows([rows[row] for row in chosen], 0)
            return {
                "token_ids": token_ids,
                "padding_mask": padding_mask,
                "labels": self._labels[chosen],
                "row_weights": np.full(len(chosen), 1 / len(chosen), np.float32),
            }

        return batch
