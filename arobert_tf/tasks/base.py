"""What every model shares, and what a task has to supply."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import keras
import numpy as np
import tensorflow as tf

from arobert_tf.errors import InputError, require
from arobert_tf.formats.files import PathLike
from arobert_tf.formats.model_folder import MANIFEST, WEIGHTS, ModelManifest, write_model
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.formats.weights import read_weights
from arobert_tf.layers import Encoder, Tokenizer
from arobert_tf.layers.named_weights import get_weights, set_weights
from arobert_tf.phonetics.confusions import FILE_NAME as CONFUSIONS
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.pretrained.source import Pretrained
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.data import DataOptions, Labelled

Metrics = dict[str, Any]
TEXT = tf.TensorSpec([None], tf.string, name="text")
# Rows times the longest row's characters: enough to keep the cores busy, few enough to stay in cache.
_CHARACTERS_PER_CALL = 8192


class Examples(Protocol):
    """A training set."""

    def __len__(self) -> int: ...

    def epoch(self, generator: np.random.Generator) -> Callable[[np.ndarray], Batch]:
        """Draw what varies between epochs, and return a function from example numbers to a batch."""


class EncoderModel(keras.layers.Layer, ABC):
    """An encoder with heads: something that the training loop can train and that can be saved."""

    def __init__(
        self, manifest: ModelManifest, vocabulary: Vocabulary, confusions: Confusions | None
    ) -> None:
        super().__init__()
        # A closure, because Keras would wrap the lists inside these for tracking, token by token.
        self._description = lambda: (manifest, vocabulary, confusions)
        self.encoder = Encoder(manifest.encoder)
        self.built = True

    @property
    def manifest(self) -> ModelManifest:
        """What `model.json` holds."""
        return self._description()[0]

    @property
    def vocabulary(self) -> Vocabulary:
        """The tokens that the encoder knows."""
        return self._description()[1]

    @property
    def confusions(self) -> Confusions | None:
        """The recogniser's errors that the model was adapted to, if any."""
        return self._description()[2]

    @abstractmethod
    def loss_terms(self, batch: Batch) -> dict[str, tf.Tensor]:
        """Named scalars that add up to the loss.

        Each is a sum over the rows given, weighted so that the parts of a batch add up to the whole.
        """

    def start_from(self, source: Pretrained) -> None:
        """Take the weights of the source's encoder, and of each head of its that fits."""
        weights = source.read_weights()
        if weights:
            set_weights(self.encoder, weights, source.name, "encoder/")
        for name in self.reusable_heads(source):
            if any(key.startswith(f"{name}/") for key in weights):
                set_weights(getattr(self, name), weights, source.name, f"{name}/")

    def reusable_heads(self, source: Pretrained) -> list[str]:
        """The attributes whose weights mean the same in `source`, should it have them."""
        return []

    def write(self, folder: Path, compact: bool = False) -> None:
        """Fill an empty folder with the model."""
        write_model(folder, self.manifest, self.vocabulary, get_weights(self), compact)
        if self.confusions:
            self.confusions.save(folder / CONFUSIONS)


class TaskModel(EncoderModel):
    """A model that answers raw text."""

    main_metric: ClassVar[str]
    default_epochs: ClassVar[int]
    default_batch_size: ClassVar[int]

    def __init__(
        self, manifest: ModelManifest, vocabulary: Vocabulary, confusions: Confusions | None
    ) -> None:
        super().__init__(manifest, vocabulary, confusions)
        self.tokenizer = Tokenizer(vocabulary, manifest.encoder.positions)

    @classmethod
    def from_folder(cls, folder: Path, manifest: ModelManifest) -> Self:
        """Rebuild a saved model."""
        vocabulary, confusions = Vocabulary.load(folder), Confusions.stored_in(folder)
        require(len(vocabulary) <= manifest.encoder.vocabulary_size, "has another model's vocabulary", folder)
        try:
            model = cls(manifest, vocabulary, confusions)
        except (KeyError, TypeError) as error:
            raise InputError(f"is damaged ({error!r})", folder / MANIFEST) from None
        set_weights(model, read_weights(folder / WEIGHTS), folder / WEIGHTS)
        return model

    @staticmethod
    @abstractmethod
    def read(files: list[PathLike], options: DataOptions) -> Labelled:
        """Read labelled data."""

    @classmethod
    @abstractmethod
    def plan(
        cls, train: Any, valid: Any, source: Pretrained, options: DataOptions
    ) -> tuple[dict[str, Any], Examples]:
        """Check the data, and return the manifest's `settings` and the training set."""

    @abstractmethod
    def answer(self, text: tf.Tensor) -> dict[str, tf.Tensor]:
        """The serving function: `string[batch]` in, dense batch-first tensors out."""

    @abstractmethod
    def present(self, outputs: dict[str, list[Any]]) -> list[dict[str, Any]]:
        """Turn `answer`'s outputs into one object a row, and warn of anything that they flag."""

    @abstractmethod
    def score(self, data: Any, options: DataOptions) -> Metrics:
        """The task's metrics on what `read` returned."""

    def calibrate(self, valid: Any) -> None:
        """After training, choose on validation data whatever settings the task's decoding has."""

    @cached_property
    def serve(self) -> Callable[[tf.Tensor], dict[str, tf.Tensor]]:
        """`answer` as the one `tf.function` that both `predict_text` and the export run."""
        return tf.function(self.answer, input_signature=[TEXT], autograph=False)

    def signatures(self) -> dict[str, Any]:
        """The functions that an export offers."""
        return {"serving_default": self.serve}

    def tables(self) -> list[tf.Module]:
        """The lookup tables that those functions use, for an export to keep."""
        return [self.tokenizer.splitter]

    def predict_text(
        self, texts: str | Iterable[str], pairs: Iterable[str] | None = None
    ) -> list[dict[str, Any]]:
        """One answer for each text, in order: the objects that `arobert predict` prints."""
        require(pairs is None, f"a {self.manifest.task} model takes no text pairs")
        texts = [texts] if isinstance(texts, str) else list(texts)
        for number, text in enumerate(texts):
            require(isinstance(text, str), f"texts[{number}] is {text!r:.40}, not a string")
        return self.present(self.run(texts)) if texts else []

    def run(self, texts: Sequence[str]) -> dict[str, list[Any]]:
        """`answer`'s outputs for any number of texts, computed in batches of similar length."""
        outputs: dict[str, list[Any]] = {}
        for rows in _length_batches(texts):
            batch = tf.constant([texts[row].encode(errors="replace") for row in rows])
            for name, tensor in self.serve(batch).items():
                if name not in outputs:
                    outputs[name] = [None] * len(texts)
                for row, value in zip(rows, tensor.numpy().tolist(), strict=True):
                    outputs[name][row] = value.decode() if isinstance(value, bytes) else value
        return outputs


def _length_batches(texts: Sequence[str]) -> Iterator[list[int]]:
    rows: list[int] = []
    for row in sorted(range(len(texts)), key=lambda row: len(texts[row])):
        if rows and (len(rows) + 1) * (len(texts[row]) + 2) > _CHARACTERS_PER_CALL:
            yield rows
            rows = []
        rows.append(row)
    yield rows


def pad_rows(rows: Sequence[np.ndarray], filler: int) -> tuple[np.ndarray, np.ndarray]:
    """Integer rows as one [rows, longest] array, and its padding mask."""
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    padded = np.full(mask.shape, filler, np.int32)
    padded[mask] = np.concatenate(rows)
    return padded, mask
