"""Pre-train an encoder on prepared records."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from arobert_tf.errors import require, require_choice
from arobert_tf.formats.model_folder import MANIFEST, SIZES, ModelManifest
from arobert_tf.formats.outputs import check_free
from arobert_tf.formats.paths import PathLike, as_path
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.pretrained.locate import find_encoder, find_vocabulary
from arobert_tf.pretrained.source import Pretrained, untrained
from arobert_tf.progress import log
from arobert_tf.records.batches import masked_batches
from arobert_tf.records.folder import MANIFEST as RECORDS_MANIFEST
from arobert_tf.records.folder import Records
from arobert_tf.records.masked import MaskedRecords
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
    vocabulary: PathLike | None = None,
    objectives: str | Iterable[str] | None = None,
    steps: int = 2000,
    settings: TrainingSettings | None = None,
    strategy: tf.distribute.Strategy | None = None,
    compact: bool = False,
    overwrite: bool = False,
) -> Path:
    """Pre-train a new encoder of a `size` (tiny by default), or continue `encoder`, and save it to `out`.

    `objectives` are names with optional weights, as in `"mlm,pmlm=0.25"`. By default they are all
    that the records allow. `records` may also be TFRecord files of Google BERT's or EasyTransfer's
    kind; a new encoder for those needs their `vocabulary`, a `vocab.txt` or an encoder.
    """
    require(size is None or encoder is None, "pass --size or --encoder, not both")
    require(steps >= 1, "--steps must be at least 1")
    require_choice("size", size or "tiny", SIZES)
    settings, strategy = settings or TrainingSettings(), strategy or default_strategy()
    check_free(out, overwrite, MANIFEST)
    is_ours = (as_path(records) / RECORDS_MANIFEST).is_file()
    opened = Records.open(records) if is_ours else MaskedRecords.open(records)
    weights = _objective_weights(objectives, opened, records)
    source = _starting_point(opened, records, size or "tiny", encoder, vocabulary)

    batch_size = settings.batch_size or 32
    # From 2e-3 for a new tiny encoder to 5e-5 for a trained base one.
    rate = 2e-3 * (128 / source.config.width) ** 1.3 / (1 if encoder is None else 4)
    settings = replace(settings, batch_size=batch_size, learning_rate=settings.learning_rate or rate)
    keras.utils.set_random_seed(settings.seed)
    with strategy.scope():
        model = build_model(opened, source, weights)
    log.info("Pre-training with %s for %d steps.", " + ".join(weights), steps)
    if isinstance(opened, Records):
        batches = partial(masked_batches, opened, batch_size, settings.seed, mask=set(weights) != {"capu"})
    else:
        batches = partial(opened.batches, len(source.vocabulary), batch_size, settings.seed)
    identity = asdict(opened.manifest if isinstance(opened, Records) else opened)
    run_training(Run(model, batches, steps, settings, strategy, identity), out, overwrite, compact)
    return as_path(out)


def _starting_point(
    records: Records | MaskedRecords,
    name: PathLike,
    size: str,
    encoder: PathLike | None,
    vocabulary: PathLike | None,
) -> Pretrained:
    if isinstance(records, MaskedRecords):
        cause = "does not say what its ids mean; pass either --encoder or --vocabulary"
        require((encoder is None) != (vocabulary is None), cause, name)
        source = find_encoder(encoder) if encoder else untrained(find_vocabulary(vocabulary or ""), size)
        length = records.lengths["input_ids"]
    else:
        require(vocabulary is None, "has a vocabulary of its own, so --vocabulary is not needed", name)
        source = untrained(records.vocabulary, size) if encoder is None else find_encoder(encoder)
        same, length = (
            source.vocabulary.digest() == records.manifest.vocabulary_sha256,
            records.manifest.length,
        )
        require(
            same, f"has another vocabulary than {name}; prepare the text with --encoder {encoder}", encoder
        )
    cause = f"has {source.config.positions} positions, but the records' examples have {length}"
    require(source.config.positions >= length, cause, source.name)
    return source


def build_model(
    records: Records | MaskedRecords, source: Pretrained, weights: dict[str, float]
) -> PretrainingModel:
    """The model at the start of pre-training."""
    manifest, confusions = ModelManifest(ENCODER_ONLY, source.language, source.config), source.confusions
    manifest.training = {"started_from": source.name, "objectives": weights}
    if isinstance(records, Records):
        manifest.language, confusions = (
            records.manifest.language,
            Confusions.stored_in(records.folder) or confusions,
        )
        if "capu" in weights:
            manifest.task, manifest.settings = "punctuate", dict(records.manifest.capu or {})
        vocabulary, (counts, tables) = records.vocabulary, records.neighbors()
    else:
        vocabulary, counts, tables = source.vocabulary, np.ones(len(source.vocabulary)), {}
    model = PretrainingModel(manifest, vocabulary, confusions, weights, tables)
    model.start_from(source)
    model.expect(counts)
    return model


def _objective_weights(
    objectives: str | Iterable[str] | None, records: Records | MaskedRecords, source: PathLike
) -> dict[str, float]:
    if isinstance(records, Records):
        available = ["mlm", *records.manifest.tables, *(["capu"] if records.scheme else [])]
    else:
        available = ["mlm", *records.tables]
    objectives = objectives.split(",") if isinstance(objectives, str) else objectives
    weights = {}
    for objective in available if objectives is None else objectives:
        name, _, weight = objective.strip().lower().partition("=")
        require_choice("objective", name, DEFAULT_WEIGHTS)
        require(name in available, f"{name} needs records prepared with {_NEEDS.get(name)}", source)
        require(not weight or weight.replace(".", "", 1).isdecimal(), f"{objective!r} has no valid weight")
        weights[name] = float(weight) if weight else DEFAULT_WEIGHTS[name]
    require(any(weights.values()), "name at least one objective with a weight above 0")
    return weights
