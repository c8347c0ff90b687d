import re
import shutil
from pathlib import Path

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
    assert names["text"].startswith("Good morning") and names["path"].shape == (1, 7)
