"""The package as a stranger gets it: installed, and run far from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PIP = [sys.executable, "-m", "pip", "-q"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_the_bundled_model_runs_offline(kind, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "arobert_tf", source / "arobert_tf")
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    if kind == "wheel":
        subprocess.check_call([*PIP, "wheel", *OFFLINE, "-w", tmp_path, source])
        (package,) = tmp_path.glob("*.whl")
    else:
        for command in (
            "init -q",
            "add .",
            "-c user.name=test -c user.email=test@example.org commit -qm test",
        ):
            subprocess.check_call(["git", "-C", source, *command.split()])
        package = f"git+{source.as_uri()}"
    subprocess.check_call([*PIP, "install", *OFFLINE, "--target", site, package])
    shutil.rmtree(source)

    def run(*command, stdin=""):
        environment = {**os.environ, "PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"}
        return subprocess.check_output(command, input=stdin, encoding="utf-8", cwd=tmp_path, env=environment)

    assert run(sys.executable, "-c", "import arobert_tf; print(arobert_tf.__file__)").startswith(str(site))
    assert (site / "arobert_tf/demonstration/sample.json").is_file()
    assert (site / "arobert_tf/evaluation/report.html").is_file()
    assert 0 < sum(file.stat().st_size for file in (site / "arobert_tf/presets/arobert_zh").iterdir()) < 10**7
    assert (site / "arobert_tf/presets/punctuate_en/weights.npz").is_file()
    if kind == "wheel":  # Both kinds install the same files.
        assert run(site / "bin/arobert", "punctuate", stdin="hello how are you\n") == "Hello, how are you?\n"
