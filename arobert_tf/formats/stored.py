"""The JSON files that we store, each stamped with its kind and a format version."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arobert_tf.errors import InputError, require
from arobert_tf.formats.files import read_lines
from arobert_tf.formats.paths import PathLike

# Options for reading users' JSON: numbers stay as typed, so the labels 1.0 and 1.00 are two labels.
AS_TYPED: dict[str, Any] = {"parse_int": str, "parse_float": str, "parse_constant": str}


@contextmanager
def json_errors(source: object, first_line: int = 1) -> Iterator[None]:
    """Turn a failure to parse JSON into an error that names the file and line."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise InputError(f"is not valid JSON ({error.msg})", source, first_line + error.lineno - 1) from None
    except RecursionError:
        raise InputError("is nested too deeply", source, first_line) from None


def parse_json(text: str, source: object, first_line: int = 1, **options: Any) -> Any:
    """`json.loads` under `json_errors`."""
    with json_errors(source, first_line):
        return json.loads(text, **options)


def read_json(path: PathLike, **options: Any) -> Any:
    """The content of a JSON file."""
    return parse_json("".join(read_lines(path)), path, **options)


@dataclass(frozen=True)
class StoredFormat:
    """A kind of stored file, and the version of it that this release writes."""

    kind: str
    version: int

    def write(self, path: Path, content: dict[str, Any], indent: int | None = 1) -> None:
        """Write `content` with the stamp."""
        stamped = {"format": f"arobert-{self.kind}", "format_version": self.version, **content}
        path.write_bytes((json.dumps(stamped, ensure_ascii=False, indent=indent) + "\n").encode())

    @contextmanager
    def read(self, path: PathLike) -> Iterator[dict[str, Any]]:
        """Yield the content without the stamp. A missing or mistyped field is reported as damage."""
        content = read_json(path)
        is_ours = isinstance(content, dict) and content.pop("format", None) == f"arobert-{self.kind}"
        require(is_ours, f"is not an arobert {self.kind} file", path)
        try:
            version = content.pop("format_version")
            cause = f"has format version {version}, from a later release; upgrade arobert-tf"
            require(version <= self.version, cause, path)
            yield content
        except InputError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"is damaged ({type(error).__name__}: {error})", path) from None
