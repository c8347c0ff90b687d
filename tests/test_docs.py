import importlib
import inspect
import math
import pkgutil
import re
import shutil
from pathlib import Path

import pytest

import arobert_tf

ROOT = Path(__file__).parent.parent


def test_the_python_examples_run(sample, tmp_path, monkeypatch):
    for name in ("pairs.tsv", "text.txt", "train.jsonl", "valid.jsonl"):
        shutil.copy(sample / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    pages = "".join(
        (ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("python.md", "serving.md")
    )
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", pages, re.DOTALL)), names)
    assert names["text"].startswith("Good morning")
    assert names["path"].numpy().tolist() == [[0, 1, 2, 0, 0, 0, 0]]
    assert names["losses"].numpy() == pytest.approx(math.log(len(names["ids"])))


def test_public_names_have_docstrings():
    def members(owner):
        named = ((name, value) for name, value in vars(owner).items() if not name.startswith("_"))
        return [
            getattr(owner, name)
            for name, value in named
            if getattr(value, "__module__", "") == owner.__name__
            or (inspect.isclass(owner) and inspect.isfunction(value))
        ]

    names = [found.name for found in pkgutil.walk_packages(arobert_tf.__path__, "arobert_tf.")]
    modules = [importlib.import_module(name) for name in names if "__main__" not in name]
    defined = [member for module in modules for member in members(module) if callable(member)]
    methods = [method for member in defined if inspect.isclass(member) for method in members(member)]
    assert len(methods) > 100
    assert [each for each in (*modules, *defined, *methods) if not inspect.getdoc(each)] == []
