"""Hold Ctrl-C back until the weights are whole, so that they can be saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Yield an event that the first Ctrl-C sets. A second one interrupts at once."""
    asked = threading.Event()
    is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not (is_ours and threading.current_thread() is threading.main_thread()):
        yield asked
        return

    def defer(*_: object) -> None:
        asked.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, defer)
    try:
        yield asked
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
