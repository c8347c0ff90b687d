"""What goes wrong around a command gives one line, and loses nothing."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import free_port

import arobert_tf
from arobert_tf import InputError

AROBERT = [sys.executable, "-m", "arobert_tf"]
GOLDEN = Path(__file__).parent / "golden/v1"
PAIRS = "hypothesis,reference\n四点,十点\n"


def run(*arguments, **options):
    return subprocess.run([*AROBERT, *arguments], stderr=subprocess.PIPE, text=True, timeout=200, **options)


def test_ctrl_c_saves_the_step_that_training_was_at(records, tmp_path):
    command = [*AROBERT, "pretrain", records, "--steps", "1000000", "--out", tmp_path / "model"]
    allow = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}  # Background jobs ignore it.
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **allow) as process:
        while process.poll() is None and not any(log.stat().st_size for log in tmp_path.glob("*/logs/*")):
            time.sleep(0.1)
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        lines = process.communicate(timeout=100)[1].splitlines()
    assert process.returncode == 130 and lines[0].startswith("Pre-training with")
    assert lines[-1].startswith("Interrupted. Step ") and "Traceback" not in "".join(lines)
    assert (tmp_path / "model.partial/checkpoint.npz").is_file() and not (tmp_path / "model").exists()


def test_a_closed_pipe(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    result = run("mine", "--language", "zh", "--out", tmp_path / "c.json", input=PAIRS, stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, "Stopped: standard output was closed.\n")
    assert arobert_tf.Confusions.load(tmp_path / "c.json").errors == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_no_room_for_standard_output(tmp_path):
    with Path("/dev/full").open("w") as full:
        result = run("mine", "--language", "zh", "--out", tmp_path / "c.json", input=PAIRS, stdout=full)
    assert (result.returncode, result.stderr) == (2, "Error: the output: No space left on device\n")


def test_a_full_disk_leaves_the_old_model(classifier, sample, tmp_path):
    out = shutil.copytree(classifier, tmp_path / "model")
    command = [
        *AROBERT,
        "train",
        "classify",
        sample / "valid.jsonl",
        "--epochs",
        "1",
        "--out",
        out,
        "--overwrite",
    ]
    result = subprocess.run(
        ["bash", "-c", 'ulimit -f 500; exec "$@"', "-", *command], capture_output=True, text=True
    )
    assert result.returncode == 2 and f"{out}: could not be written" in result.stderr
    assert list(tmp_path.iterdir()) == [out]
    assert (out / "weights.npz").read_bytes() == (classifier / "weights.npz").read_bytes()


def test_no_network(sample, tmp_path):
    environment = {
        **os.environ,
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "HF_HOME": str(tmp_path / "hub"),
    }
    arguments = [
        sample / "text.txt",
        "--language",
        "zh",
        "--encoder",
        "some/model",
        "--out",
        tmp_path / "records",
    ]
    result = run("prepare", *arguments, env=environment)
    assert result.returncode == 2 and result.stderr.count("\n") == 1 and not (tmp_path / "records").exists()
    assert "some/model: no such folder, and Hugging Face could not be reached" in result.stderr


def test_a_files_control_characters_do_not_reach_the_terminal(write, tmp_path):
    result = run("mine", write("\x1b[2J[red].csv", "a,b\n"), "--language", "zh", "--out", tmp_path / "c.json")
    assert "\\u001b[2J[red].csv: has no" in result.stderr and "\x1b" not in result.stderr


def changed(*keys, to):
    def change(path):
        content = inner = json.loads(path.read_bytes())
        for key in keys[:-1]:
            inner = inner[key]
        inner[keys[-1]] = to
        path.write_text(json.dumps(content))

    return change


DAMAGE = [
    *((name, Path.unlink, "") for name in ("model.json", "vocabulary.json", "weights.npz")),
    *(
        (name, lambda path: path.write_bytes(path.read_bytes()[:200]), "")
        for name in ("model.json", "vocabulary.json", "weights.npz", "confusions.json")
    ),
    *(
        (name, changed("format_version", to=99), "from a later release")
        for name in ("model.json", "vocabulary.json", "confusions.json")
    ),
    ("model.json", changed("task", to="summarize"), "needs a later release"),
    ("model.json", changed("encoder", "layers", to=10**9), "does not have the blocks"),
    ("model.json", changed("encoder", "vocabulary_size", to=10**12), "does not have the token_embeddings"),
    ("model.json", changed("encoder", "heads", to=0), "is damaged"),
    ("model.json", changed("encoder", "activation", to="relu"), "is damaged"),
    ("model.json", changed("settings", to=[]), "is damaged"),
    ("model.json", changed("settings", "labels", to=["only"]), "has shape"),
    ("vocabulary.json", changed("tokens", to=[1, 2]), "is damaged"),
]


@pytest.mark.parametrize(("name", "damage", "message"), DAMAGE)
def test_a_damaged_or_later_model_folder_is_named(tmp_path, name, damage, message):
    folder = shutil.copytree(GOLDEN / "classify", tmp_path / "folder")
    damage(folder / name)
    with pytest.raises(InputError, match=f"folder.*{message}"):
        arobert_tf.load(folder)
