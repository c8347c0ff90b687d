"""One contender in a process of its own, which times a job whenever it is asked to."""

import importlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

# By row and input.
Jobs = dict[tuple[str, str], Callable[[], object]]
_SECONDS_A_ROUND = 0.5
# Kernels are generated for each shape on first sight, which a real run pays for once.
_SECONDS_TO_WARM_UP = 10
# Thread pools spin for a while after their work, which would slow whoever comes next.
_SECONDS_TO_SETTLE = 0.25


class Worker(subprocess.Popen):
    """Starts the process and waits until its `jobs` have warmed up."""

    def __init__(self, python: Path, module: str, contender: str, data: Path) -> None:
        command = [python, __file__, module, contender, data]
        environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": ""}
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)
        self.jobs = self._answer()

    def time(self, row: str, case: str) -> float:
        """The seconds that one run of a job takes."""
        print(json.dumps([row, case]), file=self.stdin, flush=True)
        return self._answer()

    def _answer(self) -> Any:
        if not (line := self.stdout.readline()):
            sys.exit(f"{self.args[2]}: {self.args[3]} failed")
        return json.loads(line)


def _seconds_a_run(job: Callable[[], object], at_least: float) -> float:
    runs, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < at_least:
        job()
        runs += 1
    return elapsed / runs


def _serve(module: str, contender: str, data: str) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    jobs: Jobs = getattr(importlib.import_module(module), contender)(Path(data))
    for job in jobs.values():
        job()
        _seconds_a_run(job, _SECONDS_TO_WARM_UP / len(jobs))
    print(json.dumps(list(jobs)), file=answers, flush=True)
    for line in sys.stdin:
        job = jobs[tuple(json.loads(line))]
        time.sleep(_SECONDS_TO_SETTLE)
        print(_seconds_a_run(job, _SECONDS_A_ROUND), file=answers, flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
