"""Heard and misheard rows apart, and the report."""

import os
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy import stats

import arobert_tf
from arobert_tf import Columns, InputError
from arobert_tf.evaluation.robustness import with_intervals
from arobert_tf.tasks.judged import Case

MARKUP = '</td><script>document.title="run"</script><img src=x>'


@pytest.fixture(scope="module")
def model(classifier):
    return arobert_tf.load(classifier)


@pytest.fixture
def rows(model):
    """Two heard right, of which one is answered rightly; three misheard, with one; and one unknown."""
    texts = ["明天天气", "定个闹钟", "明天天七", "定个脑中", MARKUP, "你好"]
    said = ["明天 天气？", "(side)定个闹钟", "明天天气", "定个闹钟", "放首歌", ""]
    labels = [answer["label"] for answer in model.predict_text(texts)]
    labels = [label if row in (0, 2) else MARKUP for row, label in enumerate(labels)]
    return [
        {"text": t, "label": label, "Reference": s} for t, label, s in zip(texts, labels, said, strict=True)
    ]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_each_side_by_hand(model, rows, write):
    metrics = arobert_tf.evaluate(model, write("rows.jsonl", rows))
    assert metrics["heard_right"] == {"rows": 2, "accuracy": 1 / 2, "accuracy_interval": [0, 1]}
    assert (metrics["misheard"]["rows"], metrics["misheard"]["accuracy"]) == (3, 1 / 3)
    assert (metrics["rows_without_reference"], metrics["accuracy"]) == (1, 2 / 6)

    said = write("said.txt", "".join(row.pop("Reference") + "\n" for row in rows))
    assert "misheard" not in arobert_tf.evaluate(model, write("rows.jsonl", rows))
    assert arobert_tf.evaluate(model, write("rows.jsonl", rows), reference=said) == metrics
    with pytest.raises(InputError, match=r"has 6 rows, and .* has 2"):
        arobert_tf.evaluate(model, write("rows.jsonl", rows[:2]), reference=said)
    with pytest.raises(InputError, match="nothing in a column named 'truth'"):
        arobert_tf.evaluate(model, write("rows.jsonl", rows), columns=Columns(reference="truth"))


def test_intervals_equal_scipys():
    generator = np.random.default_rng(0)
    wholes = generator.integers(0, 5, 300)
    parts = generator.binomial(wholes, 0.8)
    cases = [Case([0], "", "", 0, {"f1": share}) for share in zip(parts, wholes, strict=True)]
    expected = stats.bootstrap(
        (parts, wholes), lambda part, whole: part.sum() / whole.sum(), paired=True, method="percentile", rng=0
    )
    assert with_intervals(cases, ["f1"])["f1_interval"] == pytest.approx(
        expected.confidence_interval, abs=0.004
    )
    assert with_intervals([], ["f1"]) == {"rows": 0, "f1": None, "f1_interval": None}


def test_the_report_shows_markup_as_text_and_replaces_nothing(model, rows, write, tmp_path):
    data, report = write("rows.jsonl", rows), tmp_path / "page.html"
    arobert_tf.evaluate(model, data, report=report)
    page = Page(report.read_text(encoding="utf-8"))
    assert "svg" in page.tags and not page.tags & {"script", "img", "link"}
    assert MARKUP in page.text and "脑中" in page.text and "33.3" in page.text
    with pytest.raises(InputError, match="choose another --report"):
        arobert_tf.evaluate(model, data, report=report)
    with pytest.raises(InputError, match=r"names an \.html file"):
        arobert_tf.evaluate(model, data, report=data, overwrite=True)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_runs_nothing_of_the_report(model, rows, write, tmp_path):
    arobert_tf.evaluate(model, write("rows.jsonl", rows), report=tmp_path / "page.html")
    quiet = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
    flags = [
        "--headless",
        f"--user-data-dir={tmp_path}/profile",
        *quiet,
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    shown = subprocess.check_output(
        ["chromium", *flags, "--dump-dom", (tmp_path / "page.html").as_uri()], text=True
    )
    assert "<title>A classify model" in shown and "&lt;script&gt;" in shown and "<circle" in shown
