"""What else a user waits for, at a usual size and ten times it: python benchmarks/waiting.py DATA"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import chdir
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from shared import headlines

import arobert_tf


def command(title: str, line: str) -> None:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "arobert_tf", *line.split()], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"arobert {line} failed")
    print(
        f"Command | {title} | {time.perf_counter() - start:.1f} s | {usage.ru_maxrss / 2**20:.2f} GiB",
        flush=True,
    )


def timed(title: str, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    start = time.perf_counter()
    result = function(*arguments, **options)
    print(f"{title} | {time.perf_counter() - start:.2f} s", flush=True)
    return result


def write(name: str, lines: list[str], count: int, header: str = "") -> str:
    Path(name).write_text(
        header + "".join(f"{line}\n" for line in islice(cycle(lines), count)), encoding="utf-8"
    )
    return name


def commands(data: Path, titles: list[str], words: list[str]) -> None:
    command("--help", "--help")
    header, *pairs = (data / "zh/asr_pairs/aishell.tsv").read_text(encoding="utf-8").splitlines()
    for count in (100_000, 1_000_000):
        file = write("pairs.tsv", pairs, count, header + "\n")
        command(f"mine, {count:,} pairs", f"mine {file} --language zh --out {count}.json")
    Path("smp").symlink_to(data / "zh/intent_smp")
    command("train classify, 2,299 rows", "train classify smp/train.jsonl --encoder arobert_zh --out model")
    for count in (1000, 10_000):
        command(f"predict, {count:,} headlines", f"predict model {write('rows.txt', titles, count)}")
    command("export", "export model --out export")
    for count in (10, 10_000):
        command(f"punctuate, {count:,} words", f"punctuate {write('talk.txt', [' '.join(words[:count])], 1)}")


def calls(titles: list[str], words: list[str]) -> None:
    tf = timed("Python | import TensorFlow", __import__, "tensorflow")
    model = timed("Python | load a tiny classifier", arobert_tf.load, "model")
    saved = timed("SavedModel | load it", tf.saved_model.load, "export/1")

    def served(texts: list[str]) -> None:
        for start in range(0, len(texts), 100):
            saved.signatures["serving_default"](text=tf.constant(texts[start : start + 100]))

    for name, answer in (("Python", model.predict_text), ("SavedModel", served)):
        timed(f"{name} | first answer", answer, titles[-1:])
        for count in (1000, 10_000):
            timed(f"{name} | {count:,} headlines", answer, titles[:count])
    punctuator = timed("Python | load the bundled punctuator", arobert_tf.load_punctuator)
    timed("Python | its first streamed answer", punctuator.stream().flush, "hello")
    for count in (200, 2000):
        pieces = [" ".join(words[start : start + 10]) + " " for start in range(0, count, 10)]
        timed(
            f"Python | stream {count:,} words, ten at a time",
            list,
            arobert_tf.punctuate_stream(pieces, model=punctuator),
        )
    arobert_tf.prepare("rows.txt", language="zh", encoder="arobert_zh", out="records")
    timed(
        "Python | adapt: both tables for 21,128 tokens",
        arobert_tf.adapt,
        "records",
        confusions="100000.json",
        out="new",
    )


def main(data: Path) -> None:
    rows = (data / "en/iwslt/dev2012.tsv").read_text(encoding="utf-8").splitlines()
    titles, words = headlines(data), [row.partition("\t")[0] for row in rows]
    with TemporaryDirectory() as scratch, chdir(scratch):
        commands(data, titles, words)
        calls(titles, words)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
