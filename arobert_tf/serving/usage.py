"""The commands that start TF Serving on an export, and call it."""

import json
import re
import shlex
from pathlib import Path

import tensorflow as tf

from arobert_tf.formats.paths import PathLike, as_path
from arobert_tf.serving.requests import read_warm_up


def serving_commands(version: PathLike) -> str:
    """Shell commands for a version folder that `export` wrote."""
    folder = as_path(version)
    root, inputs = folder.parent.resolve(), read_warm_up(folder)[0].inputs
    name = re.sub(r"[^A-Za-z0-9_-]", "_", root.name) or "model"
    row = {key: "your text" if inputs[key].dtype == tf.string else [1, 1, 1] for key in sorted(inputs)}
    ports = ["-p", "127.0.0.1:8500:8500", "-p", "127.0.0.1:8501:8501"]
    docker = ["docker", "run", *ports, "-v", f"{root}:/models/{name}:ro", "-e", f"MODEL_NAME={name}"]
    binary = ["tensorflow_model_server", "--rest_api_port=8501", f"--model_name={name}"]
    curl = ["curl", "-d", json.dumps({"instances": [row]}), f"http://localhost:8501/v1/models/{name}:predict"]
    starts = [[*docker, "tensorflow/serving"]] if isinstance(root, Path) else []
    starts.append([*binary, f"--model_base_path={root}"])
    listed = "\nor:\n  ".join(map(shlex.join, starts))
    return f"Start TF Serving with:\n  {listed}\nThen call it:\n  {shlex.join(curl)}"
