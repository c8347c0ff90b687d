"""Pre-train an encoder on prepared records."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import keras
import tensorflow as tf

from arobert_tf.errors import require, require_choice
from arobert_tf.formats.model_folder import MANIFEST, SIZES, ModelManifest
from arobert_tf.formats.outputs import check_free
from arobert_tf.formats.paths import PathLike, as_path
from arobert_tf.pretrained.source import Pretrained
from arobert_tf.progress import log
from arobert_tf.tasks import ENCODER_ONLY
from arobert_tf.tasks.pretraining import PretrainingModel
from arobert_tf.training.corpora import Corpus, open_corpus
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
    corpus = open_corpus(records)
    weights = _objective_weights(objectives, corpus.objectives, records)
    source = corpus.start(size or "tiny", encoder, vocabulary)
    cause = f"has {source.config.positions} positions, but the records' examples have {corpus.length}"
    require(source.config.positions >= corpus.length, cause, source.name)

    batch_size = settings.batch_size or 32
    # From 2e-3 for a new tiny encoder to 5e-5 for a trained base one.
    rate = 2e-3 * (128 / source.config.width) ** 1.3 / (1 if encoder is None else 4)
    settings = replace(settings, batch_size=batch_size, learning_rate=settings.learning_rate or rate)
    keras.utils.set_random_seed(settings.seed)
    with strategy.scope():
        model = build_model(corpus, source, weights)
    log.info("Pre-training with %s for %d steps.", " + ".join(weights), steps)
    batches = partial(
        corpus.batches, len(source.vocabulary), batch_size, settings.seed, set(weights) != {"capu"}
    )
    run_training(Run(model, batches, steps, settings, strategy, corpus.identity), out, overwrite, compact)
    return as_path(out)


def build_model(corpus: Corpus, source: Pretrained, weights: dict[str, float]) -> PretrainingModel:
    """The model at the start of pre-training."""
    manifest = ModelManifest(ENCODER_ONLY, corpus.language or source.language, source.config)
    manifest.training = {"started_from": source.name, "objectives": weights}
    if "capu" in weights:
        manifest.task, manifest.settings = "punctuate", dict(corpus.capu or {})
    vocabulary = corpus.vocabulary or source.vocabulary
    counts, tables = corpus.neighbors(vocabulary)
    model = PretrainingModel(manifest, vocabulary, corpus.confusions or source.confusions, weights, tables)
    model.start_from(source)
    model.expect(counts)
    return model


def _objective_weights(
    objectives: str | Iterable[str] | None, available: list[str], source: PathLike
) -> dict[str, float]:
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
