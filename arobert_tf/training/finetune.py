"""Fine-tune an encoder on a task's labelled data."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, cast

import keras
import numpy as np
import tensorflow as tf

from arobert_tf.errors import require
from arobert_tf.formats.files import Paths, find_files, in_encoding
from arobert_tf.formats.model_folder import MANIFEST, ModelManifest
from arobert_tf.formats.ontology import Ontology
from arobert_tf.formats.outputs import check_free
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import Columns
from arobert_tf.formats.vocabulary import Vocabulary
from arobert_tf.phonetics.confusions import choose_confusions
from arobert_tf.phonetics.languages import language_code
from arobert_tf.phonetics.words import split_words
from arobert_tf.pretrained.locate import find_encoder
from arobert_tf.pretrained.source import Pretrained, untrained
from arobert_tf.progress import log
from arobert_tf.records.batches import Batch
from arobert_tf.tasks import load, task_class
from arobert_tf.tasks.base import Examples, TaskModel
from arobert_tf.tasks.data import DataOptions, Labelled
from arobert_tf.training.checks import check_data
from arobert_tf.training.devices import default_strategy, is_chief
from arobert_tf.training.loop import Run, run_training
from arobert_tf.training.settings import TrainingSettings
from arobert_tf.training.workspace import digest

# A small data set gets more epochs by default, since a few dozen updates teach little.
_FEWEST_DEFAULT_STEPS = 200


def train(
    task: str,
    data: Paths,
    *,
    out: PathLike,
    valid: Paths | None = None,
    encoder: PathLike | None = None,
    language: str | None = None,
    epochs: int | None = None,
    noise: float | None = None,
    confusions: PathLike | None = None,
    lexicon: PathLike | None = None,
    accent: str | None = None,
    marks: str | None = None,
    spoken: bool = False,
    crf: bool = False,
    ontology: PathLike | None = None,
    two_tower: bool = False,
    plain: bool = False,
    positive: str | None = None,
    practice: PathLike | None = None,
    columns: Columns | None = None,
    settings: TrainingSettings | None = None,
    strategy: tf.distribute.Strategy | None = None,
    compact: bool = False,
    encoding: str | None = None,
    overwrite: bool = False,
) -> TaskModel:
    """Train a model for a task, save it to `out` and return it.

    With `valid`, the best epoch is kept. Without `encoder`, a tiny one starts from nothing. `noise`
    is the share of words to mishear, by `confusions` or those that the encoder was pre-trained
    with; for classify and slots the default follows their error rate. `lexicon` and `accent` are as
    for `mine`. `compact` rounds the saved weights to about a sixth of the size.

    `marks` is for punctuate; `spoken` and `crf` for tag; `ontology` for slots; and `two_tower`,
    `plain`, `positive` and `practice` for match.
    """
    strategy = strategy or default_strategy()
    check_free(out, overwrite, MANIFEST)
    options = DataOptions(
        language and language_code(language),
        columns or Columns(),
        noise=noise or 0.0,
        marks=marks,
        spoken=spoken,
        crf=crf,
        ontology=None if ontology is None else Ontology.read(in_encoding(ontology, encoding)),
        two_tower=two_tower,
        plain=plain,
        positive=positive,
        practice=in_encoding(practice, encoding),
    )
    model_class = task_class(task)
    options.check(task, model_class.accepts)
    training = model_class.read(find_files(data, encoding), options)
    validation = None if valid is None else model_class.read(find_files(valid, encoding), options)
    source = new_encoder(training.every_text()) if encoder is None else find_encoder(encoder)
    mined = choose_confusions(options.language, source.confusions, confusions)
    language = options.language or (mined.language if mined else source.language)
    sounds = choose_confusions(language, mined, None, in_encoding(lexicon, encoding), accent)
    options = replace(options, language=language, confusions=sounds)
    if noise is None and model_class.most_default_noise and sounds and sounds.errors:
        options = replace(options, noise=min(sounds.error_rate, model_class.most_default_noise))
        log.info("Mishearing %.0f%% of the words in the recogniser's ways; see --noise.", 100 * options.noise)
    run = plan_run(task, training, validation, source, options, epochs, settings, strategy)
    if encoder is None:
        log.info("Training a tiny encoder from nothing. A pre-trained --encoder will be more accurate.")
    return train_and_load(run, out, overwrite, compact)


def train_and_load(run: Run, out: PathLike, overwrite: bool, compact: bool) -> TaskModel:
    """The saved model. A machine that is not the chief may not see it, and gets its own last weights."""
    run_training(run, out, overwrite, compact)
    return load(out) if is_chief(run.strategy) else cast(TaskModel, run.model)


def plan_run(
    task: str,
    training: Labelled,
    validation: Labelled | None,
    source: Pretrained,
    options: DataOptions,
    epochs: int | None,
    settings: TrainingSettings | None,
    strategy: tf.distribute.Strategy,
) -> Run:
    """Check the data, fill in the defaults and build the model."""
    require(epochs is None or epochs >= 1, "--epochs must be at least 1")
    model_class, language = task_class(task), options.language or source.language
    confusions = options.confusions or choose_confusions(language, source.confusions, None)
    if language is None and model_class.compares_sounds and not (options.plain or options.two_tower):
        language = training.evident_language()
        if language is None:
            log.info("Without --language, words are compared by their spelling and not by their sound.")
    options = replace(options, language=language, confusions=confusions)
    task_settings, examples = model_class.plan(training, validation, source, options)

    settings = settings or TrainingSettings()
    batch_size = settings.batch_size or model_class.default_batch_size
    # From 1e-3 for a tiny encoder to 5e-5 for a base one.
    rate = settings.learning_rate or 1e-3 * (128 / max(source.config.width, 128)) ** 1.67
    settings = replace(settings, batch_size=batch_size, learning_rate=rate)
    epoch_steps = math.ceil(len(examples) / batch_size)
    epochs = epochs or max(model_class.default_epochs, math.ceil(_FEWEST_DEFAULT_STEPS / epoch_steps))
    manifest = ModelManifest(task, options.language, source.config, task_settings)
    manifest.training = {"started_from": source.name, "epochs": epochs, "noise": options.noise}
    manifest.training |= {"practice": str(options.practice)} if options.practice else {}
    keras.utils.set_random_seed(settings.seed)
    with strategy.scope():
        model = model_class(manifest, source.vocabulary, options.confusions)
        model.start_from(source)
    check_data(training, validation, model.tokenizer)

    batches = partial(_batches, examples, batch_size, settings.seed)
    identity = digest([training, validation], default=_contents, skipkeys=True)
    run = Run(model, batches, epochs * epoch_steps, settings, strategy, identity, validate_every=epoch_steps)
    if validation:
        run.validate = lambda: model.judge(validation).metrics[model.main_metric]
        run.finish = partial(model.calibrate, validation)
    return run


def _contents(data: Labelled | np.ndarray) -> Any:
    # A teacher's chances follow from the teacher and the texts, and their last digits may vary.
    return data.shape if isinstance(data, np.ndarray) else vars(data)


def new_encoder(texts: Iterable[str]) -> Pretrained:
    """A tiny encoder, with a vocabulary learned from the texts."""
    words = (word for text in texts for word in split_words(text.lower()))
    return untrained(Vocabulary.learn(words, 8000), "tiny")


def _batches(examples: Examples, batch_size: int, seed: int, first_step: int) -> Iterator[Batch]:
    first_epoch, skipped = divmod(first_step, math.ceil(len(examples) / batch_size))
    for epoch in count(first_epoch):
        generator = np.random.default_rng([seed, epoch, 1])
        make_batch, order = examples.epoch(generator), generator.permutation(len(examples))
        for start in range(skipped * batch_size, len(order), batch_size):
            yield make_batch(order[start : start + batch_size])
        skipped = 0
