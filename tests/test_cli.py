import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import arobert_tf
from arobert_tf.cli import app


def test_the_whole_path(arobert, sample, tmp_path):
    confusions, records, encoder, model = (
        tmp_path / name for name in ("c.json", "records", "encoder", "model")
    )

    def output(*arguments, stdin=""):
        result = CliRunner().invoke(app, [*map(str, arguments)], input=stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    pairs = "hypothesis,reference\n四点,十点\n四点半,十点半\n"
    mined = output("mine", "--language", "zh", "--out", confusions, stdin=pairs)
    assert "error rate 40.00%" in mined and "十→四 2" in mined
    output("prepare", sample / "text.*", "--language", "zh", "--confusions", confusions, "--out", records)
    assert json.loads(output("neighbors", records, "十", "--json"))["ammlm"][0] == ["十", 0.4]
    output("adapt", records, "--accent", "southern", "--own-weight", 0.5, "--out", records, "--overwrite")
    assert json.loads(output("neighbors", records, "十", "--json"))["ammlm"][0] == ["十", 0.5]
    output("pretrain", records, "--size", "tiny", "--objectives", "mlm,ammlm", "--steps", 2, "--out", encoder)
    output("train", "classify", sample / "train.jsonl", "--encoder", encoder, "--epochs", 1, "--out", model)
    scores = json.loads(output("evaluate", model, sample / "valid.jsonl", "--json"))
    assert scores == arobert_tf.evaluate(model, sample / "valid.jsonl")
    assert "(95%: " in output("evaluate", model, sample / "valid.jsonl", "--noise", 0.2)
    answers = map(json.loads, output("predict", model, stdin="天气\n\n闹钟").splitlines())
    assert list(answers) == arobert_tf.load(model).predict_text(["天气", "", "闹钟"])
    exported = arobert("export", model, "--out", tmp_path / "export")
    assert exported.stdout.strip() == str(tmp_path / "export/1")
    assert exported.stderr.startswith("Start TF Serving with:\n  docker run")


def test_punctuate_is_quiet_and_takes_names(arobert, write):
    names = write("names.txt", "van der Zwaan\n")
    result = arobert("punctuate", "--stream", "--names", names, stdin="i met van der zwaan\r\n\nthank you")
    assert (result.stdout, result.stderr) == ("I met van der Zwaan.\n\nThank you.", "")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("mine {bad} --language zh --out {out}", "bad.tsv, line 3: has 1 cells where 2 are expected"),
        ("mine {bad} --language xx --out {out}", "the sounds of language 'xx' are not known"),
        ("mine {bad} --language zh --out {bad}", "bad.tsv: already exists"),
        ("prepare missing*.txt --language zh --out {out}", "missing*.txt: no such file"),
        ("pretrain {bad} --out {out}", "bad.tsv: is no TFRecord file"),
        ("train classify {bad} --out {out}", "bad.tsv, line 1: has no 'text' field"),
        ("train paint {bad} --out {out}", "unknown task 'paint'"),
        ("train tag {bad} --out {out}", "bad.tsv, line 3: has 1 columns where most lines have 2"),
        ("train tag {bad} --two-tower --out {out}", "--two-tower is not for the tag task"),
        ("predict {out} {bad}", "is not a model folder"),
    ],
)
def test_a_mistake_exits_2_with_one_line_and_no_output(arobert, write, tmp_path, command, message):
    bad = write("bad.tsv", "hypothesis\treference\n四\t十\n四\n")
    result = arobert(*(part.format(bad=bad, out=tmp_path / "out") for part in command.split()))
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr and result.stderr.count("\n") == 1
    assert list(tmp_path.iterdir()) == [bad]


@pytest.mark.parametrize("command", ["--help", "train --help", "pretrain", "mine --language zh --out unused"])
def test_what_needs_no_model_imports_no_tensorflow(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "arobert_tf", *command.split()]
    # With a log level set, the command leaves the native standard error alone.
    result = subprocess.run(
        arguments, input="", capture_output=True, text=True, env={"TF_CPP_MIN_LOG_LEVEL": "3"}
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported and "tensorflow" not in imported
