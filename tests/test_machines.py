"""Real processes: two of them as a cluster, and one that is killed while it writes a checkpoint."""

import json
import os
import signal
import subprocess
import sys

import pytest
from helpers import assert_same_weights, free_port

import arobert_tf
from arobert_tf import TrainingSettings

# The command, dying halfway through its third checkpoint.
DYING = """
import os, signal
from arobert_tf import cli
from arobert_tf.training import workspace

def write_then_die(path, weights, write=workspace.write_weights):
    write(path, weights)
    if weights["step"] == 3:
        os.truncate(path, path.stat().st_size // 2)
        os.kill(os.getpid(), signal.SIGKILL)

workspace.write_weights = write_then_die
cli.main()
"""


def on_two_machines(folder, *arguments):
    """Each has a working folder of its own, as without a shared disk. Returns what the chief logged."""
    cluster, processes = {"worker": [f"127.0.0.1:{free_port()}" for _ in range(2)]}, []
    for index in range(2):
        (folder / str(index)).mkdir(exist_ok=True)
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        command = [sys.executable, "-m", "arobert_tf", *map(str, arguments)]
        options = {"cwd": folder / str(index), "env": {**os.environ, "TF_CONFIG": config}}
        processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options))
    try:
        logs = [process.communicate(timeout=240)[1] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0], logs
    assert not list((folder / "1").iterdir())
    return logs[0]


def test_killed_in_a_checkpoint_and_resumed_on_two_machines(records, tmp_path, one_device):
    settings = TrainingSettings(batch_size=5)
    arobert_tf.pretrain(records, steps=6, settings=settings, strategy=one_device, out=tmp_path / "unbroken")
    command = ["pretrain", records, "--steps", "6", "--batch-size", "5", "--checkpoint-seconds", "0"]
    killed = subprocess.run([sys.executable, "-c", DYING, *command, "--out", tmp_path / "0/model"])
    assert killed.returncode == -signal.SIGKILL
    assert "Resuming at step 2 of 6" in on_two_machines(tmp_path, *command, "--out", "model")
    assert [path.name for path in (tmp_path / "0").iterdir()] == ["model"]
    assert_same_weights(tmp_path / "unbroken", tmp_path / "0/model", 1e-4)


def test_two_machines_fine_tune_and_validate_as_one(sample, encoder, tmp_path, one_device):
    data, settings = sample / "valid.jsonl", TrainingSettings(batch_size=33)
    options = {"valid": data, "encoder": encoder, "epochs": 2, "settings": settings, "strategy": one_device}
    arobert_tf.train("classify", data, out=tmp_path / "one", **options)
    options = ["--valid", data, "--encoder", encoder, "--epochs", 2, "--batch-size", 33, "--out", "model"]
    on_two_machines(tmp_path, "train", "classify", data, *options)
    assert_same_weights(tmp_path / "one", tmp_path / "0/model", 1e-4)


def test_a_broken_tf_config_is_named(records, tmp_path, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", "{cluster")
    with pytest.raises(arobert_tf.InputError, match="TF_CONFIG: its machines could not be joined"):
        arobert_tf.pretrain(records, out=tmp_path)
