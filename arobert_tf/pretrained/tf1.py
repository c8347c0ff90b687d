"""Read a TensorFlow 1 checkpoint of Google's BERT or of EasyTransfer."""

import re
from pathlib import Path

import tensorflow as tf

from arobert_tf.errors import InputError, require
from arobert_tf.formats.paths import as_path
from arobert_tf.formats.weights import Weights

# Applied in order, they give Hugging Face's names.
_RENAMES = {
    r"^bert_pre_trained_model/": "",
    r"/layer_(\d+)/": r"/layer/\1/",
    r"_embeddings$": "_embeddings/weight",
    r"/output_bias$": "/bias",
    r"/(kernel|gamma)$": "/weight",
    r"/beta$": "/bias",
    "/": ".",
}
_OPTIMIZER_STATE = re.compile(r"/(adam_[mv]|Adam\w*|LAMB\w*)$|^global_step$")


def find_checkpoint(path: Path) -> Path | None:
    """The prefix that a path names, or that of a folder's checkpoint with the highest step."""
    if not path.is_dir():
        prefix = as_path(str(path).removesuffix(".index"))
        return prefix if as_path(f"{prefix}.index").is_file() else None
    names = [entry.name.removesuffix(".index") for entry in path.iterdir() if entry.name.endswith(".index")]
    latest = max(names, key=lambda name: (int(re.sub(r".*\D", "", name) or 0), name), default=None)
    return None if latest is None else path / latest


def read_checkpoint(prefix: Path) -> Weights:
    """The arrays, named and turned as Hugging Face stores them."""
    weights = {}
    try:
        reader = tf.train.load_checkpoint(str(prefix))
        for name in reader.get_variable_to_shape_map():
            if "bert/" in name or "cls/predictions/" in name:
                if _OPTIMIZER_STATE.search(name):
                    continue
                array, key = reader.get_tensor(name), name
                for pattern, replacement in _RENAMES.items():
                    key = re.sub(pattern, replacement, key)
                weights[key] = array.T if name.endswith("/kernel") else array
    except (tf.errors.OpError, ValueError, IndexError):
        raise InputError("is a checkpoint that is cut off or damaged", prefix) from None
    require(weights, "has no variables named bert/...", prefix)
    return weights
