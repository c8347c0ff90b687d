"""The one exception for mistakes that a user can put right."""

from collections.abc import Collection


class InputError(ValueError):
    """Bad input. The message names the file, the line and the cause, as far as they apply."""

    def __init__(self, cause: str, source: object = None, line: int | None = None) -> None:
        place = f"{source}, line {line}" if line else source
        super().__init__(cause if source is None else f"{place}: {cause}")


def require(condition: object, cause: str, source: object = None) -> None:
    """Raise `InputError` unless the condition holds."""
    if not condition:
        raise InputError(cause, source)


def require_choice(what: str, value: str, choices: Collection[str]) -> None:
    """Raise `InputError`, listing the choices, unless `value` is one of them."""
    require(value in choices, f"unknown {what} {value!r}; choose from {', '.join(choices)}")
