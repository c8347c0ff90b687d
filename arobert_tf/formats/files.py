"""Find and read text files."""

import codecs
import gzip
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from arobert_tf.errors import InputError, require
from arobert_tf.formats.paths import PathLike, as_path, matching_files

Paths = PathLike | Iterable[PathLike]
STANDARD_INPUT = "-"
_CHUNK_BYTES = 65_536
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}


def display_name(path: PathLike) -> str:
    """What messages call this file."""
    return "standard input" if path == STANDARD_INPUT else str(path)


def extension(path: PathLike) -> str:
    """The lower-case extension that tells the format: `.tsv` for `Pairs.TSV.gz`."""
    name = Path(str(path).lower())
    return name.with_suffix("").suffix if name.suffix in _DECOMPRESSORS else name.suffix


def find_files(patterns: Paths) -> list[PathLike]:
    """Expand files, folders and globs, in a stable order. Folders contribute no hidden files."""
    found: list[PathLike] = []
    for pattern in [patterns] if isinstance(patterns, str | os.PathLike) else patterns:
        path = as_path(pattern)
        if pattern == STANDARD_INPUT or (path.exists() and not path.is_dir()):
            found.append(pattern)
            continue
        files = matching_files(path)
        require(files, "the folder holds no files" if path.is_dir() else "no such file", pattern)
        found += files
    require(found, "no input file was named")
    return list(dict.fromkeys(found))


def read_live(path: PathLike, encoding: str = "utf-8-sig") -> Iterator[str]:
    """Stream a file's text as it arrives. `.gz` and `.xz` are unpacked; `-` is standard input."""
    unpack, source = _DECOMPRESSORS.get(Path(path).suffix.lower()), display_name(path)
    line = 1
    stream: Any
    try:
        with ExitStack() as stack:
            stream = (
                sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(as_path(path).open("rb"))
            )
            stream = stack.enter_context(unpack(stream)) if unpack else stream
            for text in codecs.iterdecode(iter(partial(stream.read1, _CHUNK_BYTES), b""), encoding):
                if "\0" in text:
                    line += text.count("\n", 0, text.index("\0"))
                    raise InputError(
                        "holds a NUL byte, so it is not UTF-8 text; save it as UTF-8", source, line
                    )
                line += text.count("\n")
                yield text
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise InputError("is not UTF-8 text; save it as UTF-8", source, line) from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(getattr(error, "strerror", None) or f"is damaged ({error})", source) from None


def read_lines(path: PathLike, encoding: str = "utf-8-sig") -> Iterator[str]:
    """Stream a file's lines with their endings, which are LF, CRLF or CR and nothing else."""
    unfinished: list[str] = []
    for text in read_live(path, encoding):
        unfinished.append(text)
        if "\n" in text or "\r" in text:
            *lines, last = io.StringIO("".join(unfinished), newline="")
            unfinished = [last]
            yield from lines
    yield from io.StringIO("".join(unfinished), newline="")


def read_entries(path: PathLike) -> list[str]:
    """The non-blank lines of a list, such as a list of names."""
    return [line.strip() for line in read_lines(path) if line.strip()]
