"""A model's folder on disk: a manifest, the vocabulary and the weights."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from arobert_tf.errors import require
from arobert_tf.formats.paths import PathLike, as_path
from arobert_tf.formats.stored import StoredFormat
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.formats.weights import Weights, write_weights

MANIFEST = "model.json"
WEIGHTS = "weights.npz"
FORMAT = StoredFormat("model", 1)
PRESETS = Path(__file__).parent.parent / "presets"
DEFAULT_PUNCTUATOR = "punctuate_en"


@dataclass(frozen=True)
class EncoderConfig:
    """The shape of a transformer encoder. `activation` is `gelu` or `gelu_tanh`."""

    vocabulary_size: int
    layers: int
    width: int
    heads: int
    feed_forward_width: int
    positions: int = 512
    segments: int = 2
    activation: str = "gelu"
    epsilon: float = 1e-12

    def __post_init__(self) -> None:
        *sizes, activation, epsilon = vars(self).values()
        if not all(type(size) is int and size > 0 for size in sizes) or self.width % self.heads:
            raise ValueError(f"{sizes} are not the sizes of an encoder")
        if activation not in ("gelu", "gelu_tanh") or not 0 < epsilon < 1:
            raise ValueError(f"no encoder has the activation {activation!r} with epsilon {epsilon!r}")

    def check_weights(self, weights: Weights, source: object) -> None:
        """Refuse weights of another shape, before any memory is taken for this one."""
        last = f"blocks/{self.layers - 1}/contract/kernel"
        rows = {"token_embeddings": self.vocabulary_size, "position_embeddings": self.positions}
        for name, count in (
            rows | {"segment_embeddings": self.segments, last: self.feed_forward_width}
        ).items():
            fits = np.shape(weights.get(f"encoder/{name}", 0)) == (count, self.width)
            require(fits, f"does not have the {name} that {MANIFEST} describes", source)
        require(
            f"encoder/blocks/{self.layers}/contract/kernel" not in weights,
            f"has more layers than {MANIFEST} says",
            source,
        )


SIZES = {"tiny": (2, 128, 2, 512), "base": (12, 768, 12, 3072)}


def sized_config(size: str, vocabulary_size: int) -> EncoderConfig:
    """The configuration of one of the `SIZES`."""
    return EncoderConfig(vocabulary_size, *SIZES[size])


def find_model_folder(name: PathLike) -> Path | None:
    """The folder of ours that a path or a bundled preset's name stands for, if any."""
    return next((path for path in (as_path(name), PRESETS / name) if (path / MANIFEST).is_file()), None)


@dataclass
class ModelManifest:
    """What a model is. `settings` belong to its task; `training` only tells how it was made."""

    task: str
    language: str | None
    encoder: EncoderConfig
    settings: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a folder's `model.json`."""
        with FORMAT.read(folder / MANIFEST) as content:
            return cls(**{**content, "encoder": EncoderConfig(**content["encoder"])})


def write_model(
    folder: Path, manifest: ModelManifest, vocabulary: Vocabulary, weights: Weights, compact: bool = False
) -> None:
    """Fill an empty folder."""
    vocabulary.save(folder)
    write_weights(folder / WEIGHTS, weights, compact)
    FORMAT.write(folder / MANIFEST, asdict(manifest))
