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
BYTE_ORDER_MARK = "\ufeff"
_CHUNK_BYTES = 65_536
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}


class _Encoded(str):
    """The name of a user's file, which carries its encoding to whichever reader opens it."""

    encoding: str


def in_encoding[Name: PathLike | None](path: Name, encoding: str | None) -> Name | str:
    """The path, to be read in this encoding instead of UTF-8."""
    if path is None or encoding is None:
        return path
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"--encoding {encoding} is unknown; try gb18030, big5, cp1252 or utf-16") from None
    named = _Encoded(path)
    named.encoding = encoding
    return named


def encoding_of(path: PathLike) -> str | None:
    """What `in_encoding` gave this path, if anything."""
    return path.encoding if isinstance(path, _Encoded) else None


def display_name(path: PathLike) -> str:
    """What messages call this file."""
    return "standard input" if path == STANDARD_INPUT else str(path)


def extension(path: PathLike) -> str:
    """The lower-case extension that tells the format: `.tsv` for `Pairs.TSV.gz`."""
    name = Path(str(path).lower())
    return name.with_suffix("").suffix if name.suffix in _DECOMPRESSORS else name.suffix


def listed(paths: Paths) -> list[PathLike]:
    """One path or several, as a list."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def find_files(patterns: Paths, encoding: str | None = None) -> list[PathLike]:
    """Expand files, folders and globs, in a stable order. Folders contribute no hidden files."""
    found: list[PathLike] = []
    for pattern in listed(patterns):
        path = as_path(pattern)
        if pattern == STANDARD_INPUT or (path.exists() and not path.is_dir()):
            found.append(in_encoding(pattern, encoding))
            continue
        files = matching_files(path)
        require(files, "the folder holds no files" if path.is_dir() else "no such file", pattern)
        found += [in_encoding(file, encoding or encoding_of(pattern)) for file in files]
    require(found, "no input file was named")
    return list(dict.fromkeys(found))


def read_live(path: PathLike, keep_byte_order_mark: bool = False) -> Iterator[str]:
    """Stream a file's text as it arrives. `.gz` and `.xz` are unpacked; `-` is standard input."""
    unpack, source = _DECOMPRESSORS.get(Path(path).suffix.lower()), display_name(path)
    encoding, line, is_first = encoding_of(path) or "UTF-8", 1, not keep_byte_order_mark
    cause = f"is not {encoding} text; name its encoding with --encoding, such as gb18030, cp1252 or utf-16"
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
                    raise InputError(f"holds a NUL byte, so it {cause}", source, line)
                line += text.count("\n")
                yield text.removeprefix(BYTE_ORDER_MARK) if is_first else text
                is_first = False
    except UnicodeDecodeError as error:
        raise InputError(cause, source, line + error.object.count(b"\n", 0, error.start)) from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(getattr(error, "strerror", None) or f"is damaged ({error})", source) from None


def read_lines(path: PathLike, keep_byte_order_mark: bool = False) -> Iterator[str]:
    """Stream a file's lines with their endings, which are LF, CRLF or CR and nothing else."""
    unfinished: list[str] = []
    for text in read_live(path, keep_byte_order_mark):
        unfinished.append(text)
        if "\n" in text or "\r" in text:
            *lines, last = io.StringIO("".join(unfinished), newline="")
            unfinished = [last]
            yield from lines
    yield from io.StringIO("".join(unfinished), newline="")


def read_entries(path: PathLike) -> list[str]:
    """The non-blank lines of a list, such as a list of names."""
    return [line.strip() for line in read_lines(path) if line.strip()]
