"""End a command that went wrong with one line and a fitting status."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn

from arobert_tf.cli.printing import printable
from arobert_tf.errors import InputError

MISTAKE, INTERRUPTED, CLOSED_PIPE = 2, 130, 141


def in_one_line(command: Callable[..., None]) -> Callable[..., None]:
    """The command, without tracebacks for what is no fault of ours."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
            sys.stdout.flush()
        except InputError as error:
            _stop(f"Error: {error}", MISTAKE)
        except KeyboardInterrupt as interrupt:
            _stop(f"Interrupted. {interrupt}".strip(), INTERRUPTED)
        except MemoryError:
            _stop("Error: out of memory.", MISTAKE)
        except OSError as error:
            # Python would try again to write what is left, and complain again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                _stop("Stopped: standard output was closed.", CLOSED_PIPE)
            _stop(f"Error: {error.filename or 'the output'}: {error.strerror or error}", MISTAKE)

    return run


def _stop(message: str, status: int) -> NoReturn:
    print(printable(message), file=sys.stderr)
    sys.exit(status)
