"""One contender in a process of its own, which times a job whenever it is asked to."""

import importlib
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

# By the name of the input.
Jobs = dict[str, Callable[[], Any]]
_SECONDS_A_ROUND = 0.5
# Kernels are generated for each shape on first sight, which a real run pays for once.
_SECONDS_TO_WARM_UP = 1.5
# Thread pools spin for a while after their work, which would slow whoever comes next.
_SECONDS_TO_SETTLE = 0.2
_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "CUDA_VISIBLE_DEVICES": "",
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "PYTHONWARNINGS": "ignore",
    "HF_HUB_ETAG_TIMEOUT": "3600",
}


class Setup(NamedTuple):
    """`ours` starts first, and leaves in `scratch` whatever the peers must share with it."""

    data: Path
    scratch: Path
    size: str


class Worker(subprocess.Popen):
    """Starts the process and waits until its jobs have warmed up. `answers` has what each computed."""

    def __init__(self, python: Path, module: str, contender: str, setup: Setup) -> None:
        command, environment = [python, __file__, module, contender, *setup], os.environ | _ENVIRONMENT
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)
        self.answers, self.peak_bytes = self._reply(), 0

    def time(self, case: str) -> float:
        """The seconds that one run of a job takes."""
        print(case, file=self.stdin, flush=True)
        seconds, self.peak_bytes = self._reply()
        return seconds

    def _reply(self) -> Any:
        if not (line := self.stdout.readline()):
            sys.exit(f"{self.args[2]}: {self.args[3]} failed")
        return json.loads(line)


def seconds_a_run(job: Callable[[], object], at_least: float = _SECONDS_A_ROUND) -> float:
    runs, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < at_least:
        job()
        runs += 1
    return elapsed / max(runs, 1)


def _serve(name: str, contender: str, data: str, scratch: str, size: str) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    module, answers = importlib.import_module(name), {}
    jobs: Jobs = getattr(module, contender)(Setup(Path(data), Path(scratch), size))
    for case, job in jobs.items():
        result = job()
        answers[case] = module.comparable(result) if hasattr(module, "comparable") else []
        seconds_a_run(job, getattr(module, "SECONDS_TO_WARM_UP", _SECONDS_TO_WARM_UP) * (size == "tiny"))
    print(json.dumps(answers), file=replies, flush=True)
    for line in sys.stdin:
        time.sleep(_SECONDS_TO_SETTLE)
        seconds, peak = seconds_a_run(jobs[line.strip()]), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(json.dumps([seconds, peak * 1024]), file=replies, flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
