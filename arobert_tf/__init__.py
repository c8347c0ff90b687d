"""Understand and punctuate speech-recogniser text on TensorFlow."""

import importlib
from typing import Any

__version__ = "0.1.0"

# Resolved on first use, because most of these import TensorFlow, which takes seconds.
_HOMES = {
    "InputError": "errors",
    "Columns": "formats.tables",
    "Confusions": "phonetics.confusions",
    "mine": "phonetics.mining",
    "SoftLabelSettings": "phonetics.neighbors",
    "prepare": "records.prepare",
    "adapt": "records.tables",
    "neighbors": "records.folder",
    "load_soft_labels": "records.folder",
    "load": "tasks",
    "load_encoder": "pretrained.loading",
    "evaluate": "evaluation.command",
    "predict": "tasks.commands",
    "rank": "tasks.commands",
    "punctuate": "tasks.punctuate.commands",
    "punctuate_files": "tasks.punctuate.commands",
    "punctuate_stream": "tasks.punctuate.commands",
    "load_punctuator": "tasks.punctuate.commands",
    "TrainingSettings": "training.settings",
    "pretrain": "training.pretrain",
    "train": "training.finetune",
    "distill": "training.distill",
    "export": "serving.export",
    "serving_commands": "serving.usage",
    "convert": "pretrained.convert",
    "write_sample": "demonstration.sample",
    "demo": "demonstration",
}
__all__ = [*_HOMES, "layers"]


def __getattr__(name: str) -> Any:
    if name == "layers":
        return importlib.import_module("arobert_tf.layers")
    if name in _HOMES:
        return getattr(importlib.import_module(f"arobert_tf.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'arobert_tf' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
