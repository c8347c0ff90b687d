"""Paths on this machine, and URLs such as `gs://bucket/model`, which go through `tf.io.gfile`."""

import glob
import io
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self, cast

from arobert_tf.errors import InputError

PathLike = str | os.PathLike[str]
# Model hubs have schemes too, but are no file systems.
_URL = re.compile(r"(?!hf:|kaggle:)[a-z][a-z0-9+]+://")


def as_path(path: PathLike) -> Path:
    """A `Path`; or for a URL, an object with those of its methods that this package uses."""
    name = os.fspath(path)
    return cast(Path, _Url(name.rstrip("/"))) if _URL.match(name) else Path(name)


def matching_files(pattern: Path) -> list[str]:
    """The files under a folder, but for hidden ones; or the files that match a glob."""
    if isinstance(pattern, _Url):
        with _gfile() as gfile:
            if not pattern.is_dir():
                return sorted(name for name in gfile.glob(str(pattern)) if not gfile.isdir(name))
            found = (f"{folder}/{name}" for folder, _, names in gfile.walk(str(pattern)) for name in names)
            return sorted(name for name in found if "/." not in name.removeprefix(str(pattern)))
    search = f"{glob.escape(str(pattern))}/**" if pattern.is_dir() else str(pattern)
    # Path.glob takes no absolute pattern, and it lists hidden files.
    return sorted(name for name in glob.glob(search, recursive=True) if Path(name).is_file())  # noqa: PTH207


def remove_folder(folder: Path) -> None:
    """Delete a folder with all in it, if it is there."""
    if not isinstance(folder, _Url):
        shutil.rmtree(folder, ignore_errors=True)
    elif folder.is_dir():
        with _gfile() as gfile:
            gfile.rmtree(str(folder))


def copy_files(source: Path, target: Path) -> None:
    """Copy all that a folder holds into another."""
    target.mkdir(exist_ok=True)
    for path in source.iterdir():
        (copy_files if path.is_dir() else _copy_file)(path, target / path.name)


def share_file(source: Path, target: Path) -> None:
    """Give a file a second name; or copy it, where the two places cannot share it."""
    try:
        os.link(source, target)
    except OSError:
        _copy_file(source, target)


def _copy_file(source: Path, target: Path) -> None:
    with source.open("rb") as original, target.open("wb") as copy:
        shutil.copyfileobj(original, copy)


def file_fault(error: Any) -> str:
    """The system's own words at the end of TensorFlow's error about a file."""
    return error.message.rpartition("; ")[2].splitlines()[0]


@contextmanager
def _gfile() -> Iterator[Any]:
    """`tf.io.gfile`, raising `OSError`. Only a URL pays for importing TensorFlow."""
    import tensorflow as tf

    try:
        yield tf.io.gfile
    except tf.errors.OpError as error:
        raise OSError(error.message) from None


@dataclass(frozen=True)
class _Url:
    url: str

    def __str__(self) -> str:
        return self.url

    __fspath__ = __str__

    def __truediv__(self, name: PathLike) -> Self:
        return type(self)(f"{self.url}/{os.fspath(name).removeprefix('./')}")

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def parent(self) -> Self:
        return type(self)(self.url.rpartition("/")[0])

    def with_name(self, name: str) -> Self:
        return self.parent / name

    def resolve(self) -> Self:
        return self

    def _call(self, function: str, *arguments: Any) -> Any:
        with _gfile() as gfile:
            return getattr(gfile, function)(self.url, *arguments)

    def exists(self) -> bool:
        try:
            return self._call("exists")
        except OSError as error:  # No such file system, or no credentials for it.
            raise InputError(str(error), self) from None

    def is_dir(self) -> bool:
        return self.exists() and self._call("isdir")

    def is_file(self) -> bool:
        return self.exists() and not self._call("isdir")

    def stat(self) -> SimpleNamespace:
        return SimpleNamespace(st_size=self._call("stat").length)

    def iterdir(self) -> Iterator[Self]:
        return (self / name.rstrip("/") for name in self._call("listdir"))

    def mkdir(self, **_: bool) -> None:
        self._call("makedirs")

    def unlink(self, missing_ok: bool = False) -> None:
        if not missing_ok or self.exists():
            self._call("remove")

    def replace(self, target: Self) -> Self:
        self._call("rename", target.url, True)
        return target

    rename = replace

    def open(self, mode: str) -> io.BufferedIOBase:
        raw = _Stream(self._call("GFile", mode), is_read=mode == "rb")
        return io.BufferedReader(raw) if mode == "rb" else io.BufferedWriter(raw)

    def read_bytes(self) -> bytes:
        with self.open("rb") as file:
            return file.read()

    def write_bytes(self, content: bytes) -> None:
        with self.open("wb") as file:
            file.write(content)


class _Stream(io.RawIOBase):
    """A `GFile` as a standard stream, for gzip, zipfile and NumPy."""

    def __init__(self, file: Any, is_read: bool) -> None:
        self._file, self._is_read = file, is_read

    def readable(self) -> bool:
        return self._is_read

    seekable = readable

    def writable(self) -> bool:
        return not self._is_read

    def readinto(self, buffer: Any) -> int:
        with _gfile():
            content = self._file.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def write(self, content: Any) -> int:
        with _gfile():
            self._file.write(bytes(content))
        return len(content)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if not self._is_read:
            raise io.UnsupportedOperation("a file that is being uploaded cannot seek")
        with _gfile():
            self._file.seek(offset, whence)
            return self._file.tell()

    def close(self) -> None:
        super().close()
        with _gfile():
            self._file.close()
