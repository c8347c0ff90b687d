"""A model's folder on disk: a manifest, the vocabulary and the weights."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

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
