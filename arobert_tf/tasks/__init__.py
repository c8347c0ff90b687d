"""One module for each task: its head, loss, decoding and metrics."""

import os
import pkgutil
from typing import TYPE_CHECKING, Union, cast

from arobert_tf.errors import InputError, require, require_choice
from arobert_tf.formats.model_folder import MANIFEST, ModelManifest, find_model_folder
from arobert_tf.formats.paths import PathLike

if TYPE_CHECKING:
    from arobert_tf.tasks.base import TaskModel
    from arobert_tf.tasks.slots.model import SlotFiller

# Named, not imported, so that a wrong argument is refused before TensorFlow loads.
TASKS = {
    "classify": "arobert_tf.tasks.classify:Classifier",
    "match": "arobert_tf.tasks.match.model:Matcher",
    "tag": "arobert_tf.tasks.tag.model:Tagger",
    "slots": "arobert_tf.tasks.slots.model:SlotFiller",
    "punctuate": "arobert_tf.tasks.punctuate.model:Punctuator",
}
ENCODER_ONLY = "encoder"
Model = Union[PathLike, "TaskModel"]


def task_class(task: str) -> "type[TaskModel]":
    """The model class of a task."""
    require_choice("task", task, TASKS)
    return pkgutil.resolve_name(TASKS[task])


def load(model: PathLike) -> "TaskModel":
    """Open a model folder or a bundled preset. No code from the folder is run."""
    folder = find_model_folder(model)
    if folder is None:
        raise InputError(f"is not a model folder: it has no {MANIFEST}", model)
    manifest = ModelManifest.load(folder)
    cause = "is a pre-trained encoder with no task yet; pass it to `arobert train` as --encoder"
    require(manifest.task != ENCODER_ONLY, cause, model)
    require(str(manifest.task) in TASKS, f"is a {manifest.task} model, which needs a later release", model)
    return task_class(manifest.task).from_folder(folder, manifest)


def opened(model: Model, ontology: PathLike | None = None) -> "TaskModel":
    """The model itself, loading it first if it is a path. An `ontology` replaces a slot model's own."""
    loaded = load(model) if isinstance(model, str | os.PathLike) else model
    if ontology is not None:
        cast("SlotFiller", opened_for("slots", loaded, "use --ontology")).use_ontology(ontology)
    return loaded


def opened_for(task: str, model: Model, action: str) -> "TaskModel":
    """`opened`, for an action that only one task's models can take."""
    loaded, path = opened(model), model if isinstance(model, str | os.PathLike) else "the model"
    require(loaded.manifest.task == task, f"is a {loaded.manifest.task} model, which cannot {action}", path)
    return loaded
