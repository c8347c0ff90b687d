"""Pre-train an encoder on prepared records."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import keras
import tensorflow as tf

from arobert_tf.errors import require, require_choice
from arobert_tf.formats.files import PathLike
from arobert_tf.formats.model_folder import MANIFEST, SIZES, ModelManifest
from arobert_tf.formats.outputs import check_free
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.pretrained.locate import find_encoder
from arobert_tf.pretrained.source import Pretrained, untrained
from arobert_tf.progress import log
from arobert_tf.records.batches import masked_batches
from arobert_tf.records.folder import Records
from arobert_tf.tasks import ENCODER_ONLY
from arobert_tf.tasks.pretraining import PretrainingModel
from arobert_tf.training.devices import default_strategy
from arobert_tf.training.loop import Run, run_training
from arobert_tf.training.settings import TrainingSettings

# The paper sums capu over every word, and MLM over the 15% that are masked.
DEFAULT_WEIGHTS = {"mlm": 1.0, "pmlm": 0.5, "ammlm": 0.5, "capu": 6.7}
_NEEDS = {"pmlm": "a --language whose sounds are known", "ammlm": "--confusions", "capu": "--spoken"}


def pretrain(
    records: PathLike,
    *,
    out: PathLike,
    size: str | None = None,
    encoder: PathLike | None = None,
    objectives: str | Iterable[str] | None = None,
    steps: int = 2000,
    settings: TrainingSettings | None = None,
    strategy: tf.distribute.Strategy | None = None,
    overwrite: bool = False,
) -> Path:
    """Pre-train a new encoder of a `size` (tiny by default), or continue `encoder`, and save it to `out`.

    `objectives` are names with optional weights, as in `"mlm,pmlm=0.25"`. By default they are all
    that the records allow.
    """
    require(size is None or encoder is None, "pass --size or --encoder, not both")
    require(steps >= 1, "--steps must be at least 1")
    require_choice("size", size or "tiny", SIZES)
    check_free(out, overwrite, MANIFEST)
    opened = Records.open(records)
    weights = _objective_weights(objectives, opened)
    source = untrained(opened.vocabulary, size or "tiny") if encoder is None else find_encoder(encoder)
    same = source.vocabulary.digest() == opened.manifest.vocabulary_sha256
    require(
        same, f"has another vocabulary than {records}; prepare the text with --encoder {encoder}", encoder
    )
    cause = (
        f"has {source.config.positions} positions, but the records' examples have {opened.manifest.length}"
    )
    require(source.config.positions >= opened.manifest.length, cause, encoder)

    settings, strategy = settings or TrainingSettings(), strategy or default_strategy()
    batch_size = settings.batch_size or 32
    # From 2e-3 for a new tiny encoder to 5e-5 for a trained base one.
    rate = 2e-3 * (128 / source.config.width) ** 1.3 / (1 if encoder is None else 4)
    settings = replace(settings, batch_size=batch_size, learning_rate=settings.learning_rate or rate)
    keras.utils.set_random_seed(settings.seed)
    with strategy.scope():
        model = build_model(opened, source, weights)
    log.info("Pre-training with %s for %d steps.", " + ".join(weights), steps)
    batches = partial(masked_batches, opened, batch_size, settings.seed, mask=set(weights) != {"capu"})
    run_training(Run(model, batches, steps, settings, strategy, asdict(opened.manifest)), out, overwrite)
    return Path(out)


def build_model(records: Records, source: Pretrained, weights: dict[str, float]) -> PretrainingModel:
    """The model at the start of pre-training."""
    manifest = ModelManifest(ENCODER_ONLY, records.manifest.language, source.config)
    manifest.training = {"started_from": source.name, "objectives": weights}
    if "capu" in weights:
        manifest.task, manifest.settings = "punctuate", dict(records.manifest.capu or {})
    counts, tables = records.neighbors()
    confusions = Confusions.stored_in(records.folder) or source.confusions
    model = PretrainingModel(manifest, records.vocabulary, confusions, weights, tables)
    model.start_from(source)
    model.expect(counts)
    return model


def _objective_weights(objectives: str | Iterable[str] | None, records: Records) -> dict[str, float]:
    available = ["mlm", *records.manifest.tables, *(["capu"] if records.scheme else [])]
    objectives = objectives.split(",") if isinstance(objectives, str) else objectives
    weights = {}
    for objective in available if objectives is None else objectives:
        name, _, weight = objective.strip().lower().partition("=")
        require_choice("objective", name, DEFAULT_WEIGHTS)
        require(name in available, f"{name} needs records prepared with {_NEEDS.get(name)}", records.folder)
        require(not weight or weight.replace(".", "", 1).isdecimal(), f"{objective!r} has no valid weight")
        weights[name] = float(weight) if weight else DEFAULT_WEIGHTS[name]
    require(any(weights.values()), "name at least one objective with a weight above 0")
    return weights
