"""What every model shares, and what a task has to supply."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import keras
import numpy as np
import tensorflow as tf

from arobert_tf.errors import InputError, require
from arobert_tf.formats.model_folder import MANIFEST, WEIGHTS, ModelManifest, write_model
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import Columns, read_columns
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.formats.weights import read_weights
from arobert_tf.layers import Encoder, Tokenizer
from arobert_tf.layers.basic import about_to_load
from arobert_tf.layers.named_weights import get_weights, named_variables, set_weights
from arobert_tf.phonetics.confusions import FILE_NAME as CONFUSIONS
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.pretrained.source import Pretrained
from arobert_tf.progress import log
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.batching import Outputs, run_in_batches
from arobert_tf.tasks.data import DataOptions, Labelled
from arobert_tf.tasks.judged import Judged

TEXT = tf.TensorSpec([None], tf.string, name="text")


def traced(function: Callable[..., Any], *specs: tf.TensorSpec) -> Any:
    """A function of `specs`, or of `TEXT`, as a graph that is traced once whatever the shapes."""
    return tf.function(function, input_signature=specs or [TEXT], autograph=False)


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

    def fingerprint(self) -> str:
        """A hash of the weights."""
        digest = hashlib.sha256()
        for variable in named_variables(self).values():
            digest.update(variable.numpy().tobytes())
        return digest.hexdigest()

    def write(self, folder: Path, compact: bool = False) -> None:
        """Fill an empty folder with the model."""
        write_model(folder, self.manifest, self.vocabulary, get_weights(self), compact)
        if self.confusions:
            self.confusions.save(folder / CONFUSIONS)


class TaskModel(EncoderModel):
    """A model that answers raw text."""

    # The names of `answer`'s arguments, and the `DataOptions` that mean something to the task.
    inputs: ClassVar[tuple[str, ...]] = ("text",)
    accepts: ClassVar[tuple[str, ...]]
    # What `answer_tokens` needs beside the ids and their mask.
    token_inputs: tuple[str, ...] = ()
    compares_sounds: ClassVar[bool] = False
    # By default, training mishears at the recogniser's own rate, up to this.
    most_default_noise: ClassVar[float] = 0.0
    main_metric: str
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
        weights = read_weights(folder / WEIGHTS)
        manifest.encoder.check_weights(weights, folder / WEIGHTS)
        try:
            with about_to_load():
                model = cls(manifest, vocabulary, confusions)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"is damaged ({error!r})", folder / MANIFEST) from None
        set_weights(model, weights, folder / WEIGHTS)
        return model

    @staticmethod
    @abstractmethod
    def read(files: list[PathLike], options: DataOptions) -> Labelled:
        """Read labelled data."""

    @classmethod
    def read_unlabelled(cls, files: list[PathLike], columns: Columns) -> list[list[str]]:
        """The texts of tables or of plain lines: a list for each of `inputs`."""
        return read_columns(files, [getattr(columns, name) for name in cls.inputs])

    def as_trained(self, options: DataOptions) -> DataOptions:
        """The options, completed so that labelled data is read as it was in training."""
        return options

    @classmethod
    @abstractmethod
    def plan(
        cls, train: Any, valid: Any, source: Pretrained, options: DataOptions
    ) -> tuple[dict[str, Any], Examples]:
        """Check the data, and return the manifest's `settings` and the training set."""

    @abstractmethod
    def answer(self, text: tf.Tensor, *more: Any, **named: Any) -> dict[str, tf.Tensor]:
        """The serving function: `string[batch]` in, dense batch-first tensors out."""

    def answer_tokens(self, inputs: Batch) -> dict[str, tf.Tensor]:
        """The serving function for text that was tokenised elsewhere."""
        raise InputError("this model compares words by their sound, so it needs text and not --token-ids")

    @abstractmethod
    def present(self, outputs: Outputs) -> list[dict[str, Any]]:
        """Turn `answer`'s outputs into one object a row, and warn of anything that they flag."""

    @abstractmethod
    def judge(self, data: Any) -> Judged:
        """Answer what `read` returned, and compare."""

    @abstractmethod
    def teach(self, source: str, options: DataOptions, *columns: list[str]) -> tuple[Labelled, DataOptions]:
        """Label what `read_unlabelled` returned, with the options that give a student of this kind."""

    @staticmethod
    def warn_of_unseen(labels: Iterable[str], known: Collection[str], source: str) -> None:
        """Name the labels that the model cannot give."""
        if unseen := [label for label in labels if label not in known]:
            log.warning("%s: the model never learned %s, so those count as wrong.", source, unseen[:10])

    def calibrate(self, valid: Any) -> None:
        """After training, choose on validation data whatever settings the task's decoding has."""

    @cached_property
    def serve(self) -> Callable[..., dict[str, tf.Tensor]]:
        """`answer` as the one `tf.function` that both `predict_text` and the export run."""
        return traced(self.answer, *(tf.TensorSpec([None], tf.string, name) for name in self.inputs))

    def retrace(self) -> None:
        """Forget the traced functions, after a change to what they hold as constants."""
        for name in [name for name in vars(self) if name.startswith("serve")]:
            del self.__dict__[name]

    def signatures(self) -> dict[str, Any]:
        """The functions that an export offers."""
        return {"serving_default": self.serve}

    def tables(self) -> list[tf.Module]:
        """The lookup tables that those functions use, for an export to keep."""
        return [self.tokenizer.splitter]

    def predict_text(
        self, texts: str | Iterable[str], pairs: str | Iterable[str] | None = None
    ) -> list[dict[str, Any]]:
        """One answer for each text, in order: the objects that `arobert predict` prints."""
        columns = [strings(texts, "texts"), *([] if pairs is None else [strings(pairs, "pairs")])]
        wanted = "needs a pair for each text" if pairs is None else "takes no text pairs"
        require(len(columns) == len(self.inputs), f"a {self.manifest.task} model {wanted}")
        counts = [len(column) for column in columns]
        require(counts[0] == counts[-1], f"there are {counts[0]} texts but {counts[-1]} pairs")
        return self.present(run_in_batches(self.serve, *columns))


def strings(texts: str | Iterable[str], name: str) -> list[str]:
    """A caller's text or texts as a list, checked."""
    listed = [texts] if isinstance(texts, str) else list(texts)
    for number, text in enumerate(listed):
        if not isinstance(text, str):
            raise InputError(f"{name}[{number}] is {text!r:.40}, not a string")
    return listed
