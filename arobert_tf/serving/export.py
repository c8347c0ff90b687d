"""Write a model as a SavedModel that answers raw text."""

from collections.abc import Iterable
from pathlib import Path

import tensorflow as tf

from arobert_tf.errors import require
from arobert_tf.formats.files import PathLike
from arobert_tf.formats.outputs import atomic_output
from arobert_tf.layers.named_weights import named_variables
from arobert_tf.tasks import Model, opened
from arobert_tf.tasks.commands import load_punctuator


def export(model: Model, *, out: PathLike, names: Iterable[str] | None = None) -> Path:
    """Write the next version under `out` (`out/1`, then `out/2`), and return its folder.

    `names` are built into a punctuation model, as for `punctuate`.
    """
    loaded, root = opened(model) if names is None else load_punctuator(model, names), Path(out)
    require(root.is_dir() or not root.exists(), "is a file, not a folder", out)
    versions = [int(path.name) for path in root.glob("*") if path.name.isdecimal()]
    version = root / str(max(versions, default=0) + 1)

    # A plain module, so that the weights are stored once and nothing of Keras is needed to load them.
    servable = tf.Module()
    servable.weights = {name: variable.value for name, variable in named_variables(loaded).items()}
    servable.tables = loaded.tables()
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    with atomic_output(version, marker="saved_model.pb") as folder:
        try:
            tf.saved_model.save(servable, str(folder), loaded.signatures(), options)
        except tf.errors.OpError as error:
            raise OSError(error.message.rpartition("; ")[2]) from None
    return version
