"""Write a model as a SavedModel for TF Serving, and check it before it appears."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

import numpy as np
import tensorflow as tf

from arobert_tf.errors import require
from arobert_tf.formats.files import in_encoding
from arobert_tf.formats.outputs import atomic_output
from arobert_tf.formats.paths import PathLike, as_path, file_fault
from arobert_tf.layers.named_weights import named_variables
from arobert_tf.serving.guards import on_token_ids, with_size_limit
from arobert_tf.serving.requests import in_session, predict_request, sample_inputs, write_warm_up
from arobert_tf.serving.rules import broken_rules
from arobert_tf.tasks import Model, opened, opened_for
from arobert_tf.tasks.base import TaskModel
from arobert_tf.tasks.match.model import Matcher
from arobert_tf.tasks.punctuate.commands import load_punctuator

DEFAULT = "serving_default"
_SAMPLE_ROWS = 3


def export(
    model: Model,
    *,
    out: PathLike,
    names: Iterable[str] | None = None,
    ontology: PathLike | None = None,
    candidates: Iterable[str] | None = None,
    token_ids: bool = False,
    encoding: str | None = None,
) -> Path:
    """Write the next version under `out` (`out/1`, then `out/2`), and return its folder.

    `names` are built into a punctuation model, as for `punctuate`, and an `ontology` into a slot model.
    `candidates` are encoded by a two-tower model, for its `search` signature. With `token_ids`, the
    export takes those instead of text.
    """
    cause = "--names and --candidates are text, so they do not go with --token-ids"
    require(not token_ids or (names is None and candidates is None), cause)
    loaded, root = opened(model, in_encoding(ontology, encoding)), as_path(out)
    if names is not None:
        load_punctuator(loaded, names)
    if candidates is not None:
        cast("Matcher", opened_for("match", loaded, "store --candidates")).vectors.store(candidates)
    require(root.is_dir() or not root.exists(), "is a file, not a folder", out)
    functions = {DEFAULT: on_token_ids(loaded)} if token_ids else loaded.signatures()
    signatures = functions if token_ids else {name: with_size_limit(each) for name, each in functions.items()}
    # Traced now, so that a model that cannot be exported this way leaves no folder behind.
    signatures[DEFAULT].get_concrete_function()

    # A plain module, so that the weights are stored once and nothing of Keras is needed to load them.
    servable = tf.Module()
    servable.weights = {name: variable.value for name, variable in named_variables(loaded).items()}
    servable.tables = [] if token_ids else loaded.tables()
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    versions = [int(path.name) for path in (root.iterdir() if root.exists() else ()) if path.name.isdecimal()]
    version = root / str(max(versions, default=0) + 1)
    with atomic_output(version, marker="saved_model.pb") as folder:
        try:
            tf.saved_model.save(servable, str(folder), signatures, options)
            _check_and_warm(folder, functions, loaded)
        except tf.errors.OpError as error:
            raise OSError(file_fault(error)) from None
    return version


def _check_and_warm(folder: Path, functions: dict[str, Any], model: TaskModel) -> None:
    """Load the draft as the server would, and compare it with the model on its warm-up requests."""
    requests = []
    with in_session(folder) as served:
        faults = list(broken_rules(served.graph))
        for name, function in functions.items():
            inputs = sample_inputs(function.input_signature, model.vocabulary, _SAMPLE_ROWS)
            requests.append(predict_request(name, inputs))
            answer = served.answer(requests[-1])
            for key, expected in function(*inputs.values()).items():
                if len(answer[key]) != _SAMPLE_ROWS or not _agree(answer[key], expected.numpy()):
                    faults.append(f"{key} of {name} is not what the model answers")
    if faults:
        raise RuntimeError(f"The export failed its check, and was not written: {'; '.join(faults)}.")
    write_warm_up(folder, requests)


def _agree(served: np.ndarray, expected: np.ndarray) -> bool:
    if served.dtype == np.float32 and served.shape == expected.shape:
        return np.allclose(served, expected, atol=1e-3)
    return np.array_equal(served, expected)
