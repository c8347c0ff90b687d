"""Write a model as a SavedModel that answers raw text."""

from collections.abc import Iterable
from pathlib import Path
from typing import cast

import tensorflow as tf

from arobert_tf.errors import require
from arobert_tf.formats.files import PathLike
from arobert_tf.formats.outputs import atomic_output
from arobert_tf.layers.named_weights import named_variables
from arobert_tf.tasks import Model, opened, opened_for
from arobert_tf.tasks.commands import load_punctuator
from arobert_tf.tasks.match.model import Matcher


def export(
    model: Model,
    *,
    out: PathLike,
    names: Iterable[str] | None = None,
    ontology: PathLike | None = None,
    candidates: Iterable[str] | None = None,
) -> Path:
    """Write the next version under `out` (`out/1`, then `out/2`), and return its folder.

    `names` are built into a punctuation model, as for `punctuate`, and an `ontology` into a slot model.
    `candidates` are encoded by a two-tower model, for its `search` signature.
    """
    loaded, root = opened(model, ontology), Path(out)
    if names is not None:
        load_punctuator(loaded, names)
    if candidates is not None:
        cast("Matcher", opened_for("match", loaded, "store --candidates")).vectors.store(candidates)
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
