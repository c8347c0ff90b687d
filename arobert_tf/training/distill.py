"""Teach a small model what a large one has learned."""

import tensorflow as tf

from arobert_tf.errors import require
from arobert_tf.formats.files import Paths, display_name, find_files
from arobert_tf.formats.model_folder import MANIFEST
from arobert_tf.formats.outputs import check_free
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import Columns
from arobert_tf.pretrained.locate import find_encoder
from arobert_tf.progress import log
from arobert_tf.tasks import Model, opened
from arobert_tf.tasks.base import TaskModel
from arobert_tf.tasks.data import DataOptions
from arobert_tf.training.devices import default_strategy
from arobert_tf.training.finetune import new_encoder, plan_run, train_and_load
from arobert_tf.training.settings import TrainingSettings


def distill(
    teacher: Model,
    text: Paths,
    *,
    out: PathLike,
    encoder: PathLike | None = None,
    valid: Paths | None = None,
    epochs: int | None = None,
    noise: float = 0.0,
    columns: Columns | None = None,
    settings: TrainingSettings | None = None,
    strategy: tf.distribute.Strategy | None = None,
    compact: bool = False,
    encoding: str | None = None,
    overwrite: bool = False,
) -> TaskModel:
    """Train `encoder` to answer unlabelled `text` as the teacher does, save it to `out` and return it.

    The text is anything that `predict` reads. The two models need not share a vocabulary. The other
    options are those of `train`.
    """
    strategy = strategy or default_strategy()
    check_free(out, overwrite, MANIFEST)
    files, loaded = find_files(text, encoding), opened(teacher)
    task, names = loaded.manifest.task, ", ".join(map(display_name, files))
    options = DataOptions(loaded.manifest.language, columns or Columns(), loaded.confusions, noise)
    options.check(task, loaded.accepts)
    options = loaded.as_trained(options)
    texts = loaded.read_unlabelled(files, options.columns)
    require(any(character.isalnum() for row in texts[0] for character in row), "holds no words", names)
    validation = None if valid is None else loaded.read(find_files(valid, encoding), options)
    source = (
        new_encoder(row for column in texts for row in column) if encoder is None else find_encoder(encoder)
    )

    log.info("The teacher is answering %d rows.", len(texts[0]))
    lessons, options = loaded.teach(names, options, *texts)
    run = plan_run(task, lessons, validation, source, options, epochs, settings, strategy)
    run.model.manifest.training["teacher"] = loaded.fingerprint()
    return train_and_load(run, out, overwrite, compact)
