"""Both papers' ablations: python benchmarks/ablations/run.py DATA OUT [TASK...]

It keeps each encoder and each score in OUT, and goes on from those when it is run again.
"""

import json
import os
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from encoders import BEYOND, PAPER, SEEDS, STUDIES, encoder, prepare
from tasks import TASKS

import arobert_tf


class Row(NamedTuple):
    encoder: str
    noise: float = 0.0
    restored: bool = False

    def __str__(self) -> str:
        return self.encoder + f"+noise_{self.noise}" * bool(self.noise) + "+restored" * self.restored


ROWS = {
    "rank_poi": [*map(Row, PAPER), Row("all", 0.1), *map(Row, BEYOND)],
    "snips": [*map(Row, PAPER), Row("mlm", 0.5), Row("all", 0.5)],
    "ner": [*map(Row, STUDIES["capu"]), Row("cased", restored=True)],
    "catslu": [*map(Row, PAPER), *(Row("all", noise) for noise in (0.1, 0.2, 0.3))],
}


def score(data: Path, out: Path, task: str, run: tuple[Row, int]) -> dict[str, Any]:
    (row, seed), study = run, TASKS[task].study
    if (kept := out / "scores" / f"{task}-{row}-{seed}.json").exists():
        return json.loads(kept.read_text())

    def train(*arguments: Any, batch_size: Any = None, learning_rate: Any = None, **options: Any) -> Any:
        settings = arobert_tf.TrainingSettings(batch_size, learning_rate, seed=seed)
        options |= {"encoder": encoder(out, study, row.encoder, seed), "noise": row.noise}
        return arobert_tf.train(*arguments, settings=settings, out=Path(scratch, "model"), **options)

    with TemporaryDirectory() as scratch:
        more = {"restorer": encoder(out, study, "capu", seed)} if row.restored else {}
        metrics = TASKS[task].run(data, Path(scratch), train, **more)
    kept.parent.mkdir(exist_ok=True)
    kept.write_text(json.dumps(metrics))
    return metrics


def summary(runs: list[dict[str, Any]], metric: str) -> str:
    sides = [[run[side] for run in runs] for side in ("heard_right", "misheard") if side in runs[0]]
    columns = ([100 * run[metric] for run in side] for side in (runs, *sides))
    return " | ".join(f"{statistics.mean(column):.1f} ± {statistics.stdev(column):.1f}" for column in columns)


def main(data: Path, out: Path, *tasks: str) -> None:
    for task in tasks or TASKS:
        prepare(data, out, TASKS[task].study)
        # Tiny models train faster side by side than with several threads each.
        os.environ |= dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"), "1")
        with ProcessPoolExecutor(max_tasks_per_child=15) as pool:
            names, seeds = zip(*product(dict.fromkeys(row.encoder for row in ROWS[task]), SEEDS), strict=True)
            list(pool.map(partial(encoder, out, TASKS[task].study), names, seeds))
            results = pool.map(partial(score, data, out, task), product(ROWS[task], SEEDS))
            print(f"| {task} | All | Heard right | Misheard |")
            for row in ROWS[task]:
                print(
                    f"| {row} | {summary([next(results) for _ in SEEDS], TASKS[task].metric)} |", flush=True
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
