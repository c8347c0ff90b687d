"""Small data and small models, made once for all tests."""

import json
import os
import random
import subprocess
import sys

import pytest
import tensorflow as tf
from hypothesis import HealthCheck, settings

import arobert_tf
from arobert_tf.demonstration.sample import write_sample

# Workers side by side gain nothing from threads of their own. Their subprocesses inherit this.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["TF_NUM_INTRAOP_THREADS"] = "1"
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[*HealthCheck],
)
settings.load_profile("quick")
WITHOUT_OUR_PACKAGE = """
import json, sys
sys.modules["arobert_tf"] = None
import tensorflow as tf, tensorflow_text
model, answers = tf.saved_model.load(sys.argv[1]), {}
for signature, inputs in json.load(sys.stdin).items():
    outputs = model.signatures[signature](**{name: tf.constant(value) for name, value in inputs.items()})
    answers[signature] = {name: tensor.numpy().tolist() for name, tensor in outputs.items()}
print(json.dumps(answers, default=bytes.decode))
"""


@pytest.fixture(scope="session")
def one_device():
    return tf.distribute.get_strategy()


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample") / "data"
    write_sample(folder)
    arobert_tf.mine(folder / "pairs.tsv", language="zh", out=folder / "confusions.json")
    return folder


@pytest.fixture(scope="session")
def records(sample):
    out = sample / "records"
    arobert_tf.prepare(
        sample / "text.txt", language="zh", confusions=sample / "confusions.json", length=32, out=out
    )
    return out


@pytest.fixture(scope="session")
def encoder(records, one_device):
    return arobert_tf.pretrain(records, steps=30, strategy=one_device, out=records.with_name("encoder"))


@pytest.fixture(scope="session")
def classifier(sample, encoder, one_device):
    out = sample / "classifier"
    arobert_tf.train(
        "classify",
        sample / "train.jsonl",
        valid=sample / "valid.jsonl",
        encoder=encoder,
        epochs=3,
        noise=0.2,
        strategy=one_device,
        out=out,
    )
    return out


@pytest.fixture(scope="session")
def english():
    """The bundled model."""
    return arobert_tf.load_punctuator()


@pytest.fixture
def write(tmp_path):
    """Write text, bytes or a list of JSON rows to a file, and return its path."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def shuffled():
    """Text made of the given sentences, many times over in random order."""
    return lambda sentences, count=600: " ".join(random.Random(0).choices(sentences, k=count))


@pytest.fixture(scope="session")
def arobert():
    """Run the command in a process of its own."""

    def run(*arguments, stdin=""):
        command = [sys.executable, "-m", "arobert_tf", *map(str, arguments)]
        return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=300)

    return run


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Export a model, and call its signatures in a process that cannot import this package."""

    def call(model, requests, **options):
        folder = arobert_tf.export(model, out=tmp_path_factory.mktemp("export"), **options)
        command = [sys.executable, "-c", WITHOUT_OUR_PACKAGE, str(folder)]
        return json.loads(subprocess.check_output(command, input=json.dumps(requests), text=True))

    return call
