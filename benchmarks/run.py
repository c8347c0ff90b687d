"""Time our work beside the peers': python benchmarks/run.py [NAME] --data DATA [--json]"""

import argparse
import json
import statistics
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from environments import interpreter
from worker import Worker

# Each module has one function for each contender, which runs in the environment named here.
# The fastest form of each side counts.
CONTENDERS = {
    "pretrain": {"ours": None, "keras_hub": None, "keras_hub_xla": None},
    "crf": {"ours": None, "ours_xla": None, "addons": "addons", "addons_xla": "addons"},
    "punctuate": {"ours": None, "transformers": "torch"},
}
ROUNDS = 7


def measure(module: str, data: Path) -> list[dict[str, Any]]:
    """The rows of one module. The contenders take turns, so that a busy moment hurts them alike."""
    with ExitStack() as stack:
        workers = {
            name: stack.enter_context(Worker(interpreter(environment), module, name, data))
            for name, environment in CONTENDERS[module].items()
        }
        inputs: dict[str, list[dict[str, Any]]] = {}
        for row, case in workers["ours"].jobs:
            print(f"Timing {row}: {case}", file=sys.stderr)
            rounds = [
                {name: worker.time(row, case) for name, worker in workers.items()} for _ in range(ROUNDS)
            ]
            seconds = {name: statistics.median(times[name] for times in rounds) for name in workers}
            ours = min(seconds[name] for name in seconds if name.startswith("ours"))
            peer = min(seconds[name] for name in seconds if not name.startswith("ours"))
            result = {"input": case, "ours": ours, "peer": peer, "ratio": peer / ours, "seconds": seconds}
            inputs.setdefault(row, []).append(result)
    return [
        {"name": row, **min(results, key=lambda result: result["ratio"]), "inputs": results}
        for row, results in inputs.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", choices=CONTENDERS)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    modules = [arguments.name] if arguments.name else CONTENDERS
    rows = [row for module in modules for row in measure(module, arguments.data)]
    if arguments.json:
        print(json.dumps(rows, indent=1))
        return
    for row in rows:
        for result in row["inputs"]:
            times = ", ".join(
                f"{name} {1000 * seconds:.2f} ms" for name, seconds in result["seconds"].items()
            )
            print(f"{row['name']:11}{result['input']:16}{result['ratio']:6.2f}x  {times}")


if __name__ == "__main__":
    main()
