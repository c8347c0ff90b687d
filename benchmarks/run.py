"""Time our work beside the peers': python benchmarks/run.py [NAME] --data DATA [--json]"""

import argparse
import json
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from environments import interpreter
from worker import Setup, Worker, seconds_a_run


class Row(NamedTuple):
    """`module` has a function for each contender. The fastest form of each side counts, but none `beside`."""

    module: str
    contenders: str
    size: str = "tiny"
    beside: str = ""


_TRAINERS = "ours keras_hub keras_hub_xla transformers"
ROWS = {
    "pretrain": Row("pretrain", f"{_TRAINERS} transformers_compiled"),
    "finetune": Row("finetune", f"{_TRAINERS} transformers_compiled"),
    "predict": Row("predict", f"{_TRAINERS} transformers_compiled", beside="onnx"),
    "punctuate": Row("punctuate", "ours transformers"),
    "pretrain_base": Row("pretrain", "ours keras_hub transformers", "base"),
    "finetune_base": Row("finetune", "ours keras_hub transformers", "base"),
    "predict_base": Row("predict", "ours keras_hub transformers", "base", beside="onnx"),
    "crf": Row("crf", "ours ours_xla addons pytorch_crf"),
    "crf_decode": Row("crf_decode", "ours ours_xla addons addons_xla pytorch_crf"),
    "prepare": Row("prepare", "ours writer", beside="writer_with_memory"),
    "equal_accuracy": Row("equal_accuracy", "ours onnx_int8"),
}
# By the first word of a contender's name.
_ENVIRONMENTS = {"transformers": "torch", "onnx": "torch", "pytorch": "torch", "addons": "addons"}
_ROUNDS, _FEWEST_ROUNDS, _SECONDS_AN_INPUT = 5, 3, 15


def measure(name: str, data: Path) -> dict[str, Any]:
    row = ROWS[name]
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        setup, names = Setup(data, Path(scratch), row.size), f"{row.contenders} {row.beside}".split()
        pythons = {each: interpreter(_ENVIRONMENTS.get(each.partition("_")[0])) for each in names}

        def start(contender: str) -> Worker:
            print(f"{name}: starting {contender}", file=sys.stderr)
            return stack.enter_context(Worker(pythons[contender], row.module, contender, setup))

        with ThreadPoolExecutor(2) as pool:
            workers = dict(zip(names, [start(names[0]), *pool.map(start, names[1:])], strict=True))
        results = [_compare(case, workers, row) for case in workers["ours"].answers]
        if (notes := Path(scratch, "operations.json")).exists():
            operations, rate = json.loads(notes.read_text()), _product_rate()
            for result in results:
                result |= {
                    "product_rate": rate,
                    "share_of_rate": operations[result["input"]] / result["ours"] / rate,
                }
        memory = {contender: round(worker.peak_bytes / 2**30, 2) for contender, worker in workers.items()}
    return {
        "name": name,
        **min(results, key=lambda result: result["ratio"]),
        "inputs": results,
        "peak_gib": memory,
    }


def _compare(case: str, workers: dict[str, Worker], row: Row) -> dict[str, Any]:
    """The contenders take turns, so that a busy moment hurts them alike."""
    for name, worker in workers.items():
        message = f"{name} does not compute what ours does"
        np.testing.assert_allclose(
            worker.answers[case], workers["ours"].answers[case], 1e-3, 1e-3, err_msg=message
        )
    rounds: list[dict[str, float]] = []
    while len(rounds) < _FEWEST_ROUNDS or (
        len(rounds) < _ROUNDS and sum(sum(times.values()) for times in rounds) < _SECONDS_AN_INPUT
    ):
        rounds.append({name: worker.time(case) for name, worker in workers.items()})
    seconds = {name: statistics.median(times[name] for times in rounds) for name in workers}
    ours, peer = (
        min(seconds[name] for name in row.contenders.split() if name.startswith("ours") == side)
        for side in (True, False)
    )
    return {"input": case, "ours": ours, "peer": peer, "ratio": peer / ours, "seconds": seconds}


def _product_rate() -> float:
    """Floating-point operations a second in a large float32 matrix product."""
    square = np.ones((2048, 2048), np.float32)
    return 2 * 2048**3 / min(seconds_a_run(lambda: square @ square) for _ in range(3))


def _print(row: dict[str, Any]) -> None:
    for result in row["inputs"]:
        times = ", ".join(f"{name} {1000 * seconds:.2f} ms" for name, seconds in result["seconds"].items())
        if "share_of_rate" in result:
            times += f"; {result['share_of_rate']:.0%} of {result['product_rate'] / 1e9:.0f} GFLOP/s"
        print(f"{row['name']:15}{result['input']:24}{result['ratio']:6.2f}x  {times}")
    print(f"{'':15}peak GiB: {row['peak_gib']}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=ROWS, metavar="NAME", help=", ".join(ROWS))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    rows = (measure(name, arguments.data.resolve()) for name in arguments.names or ROWS)
    if arguments.json:
        print(json.dumps(list(rows), indent=1))
    for row in rows:
        _print(row)


if __name__ == "__main__":
    main()
