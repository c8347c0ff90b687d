"""Progress on standard error: a bar on a terminal, an occasional log line elsewhere."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn

log = logging.getLogger("arobert_tf")
SECONDS_BEFORE_A_BAR, SECONDS_BETWEEN_LINES = 2, 30
Report = Callable[[int, str], None]


@contextmanager
def progress(title: str, total: int | None) -> Iterator[Report]:
    """Yield a function that takes the amount done so far and a short status."""
    console = Console(stderr=True)
    visible = console.is_terminal or console.is_jupyter
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TextColumn("{task.fields[status]}"))
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task(title, total=total, status="")
    started = last_line = time.monotonic()

    def report(done: int, status: str) -> None:
        nonlocal last_line
        bar.update(task, completed=done, status=status)
        if visible and time.monotonic() - started > SECONDS_BEFORE_A_BAR:
            bar.start()
        elif not visible and time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            log.info("%s: %s%s %s", title, done, f"/{total}" if total else "", status)

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
