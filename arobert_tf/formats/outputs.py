"""Write files and folders so that they appear whole or not at all."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arobert_tf.errors import InputError, require
from arobert_tf.formats.paths import PathLike, as_path, remove_folder


def check_free(path: PathLike, overwrite: bool, marker: str | None = None, option: str = "--out") -> None:
    """Refuse an output that would destroy something. Call it before slow work.

    A folder is replaced only if it holds the file `marker`, which shows that we wrote it.
    """
    path = as_path(path)
    if isinstance(path, Path):
        ancestor = next(parent for parent in path.absolute().parents if parent.exists())
        require(ancestor.is_dir(), f"cannot be written, because {ancestor} is a file", path)
    if not path.exists() or (marker and path.is_dir() and not any(path.iterdir())):
        return
    ours = (path / marker).is_file() if marker else path.is_file()
    require(ours, f"already exists and is not what this command writes; choose another {option}", path)
    require(overwrite, f"already exists; choose another {option}, or pass --overwrite", path)


@contextmanager
def atomic_output(path: PathLike, overwrite: bool = False, marker: str | None = None) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place if the block succeeds.

    With a `marker` (see `check_free`) the draft is an empty folder; without, the name for a file.
    """
    check_free(path, overwrite, marker)
    target = as_path(path).resolve()
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}")
    try:
        (draft if marker else draft.parent).mkdir(parents=True, exist_ok=True)
        yield draft
        check_free(path, overwrite, marker)  # Another run may have finished meanwhile.
        _replace(target, draft)
    except OSError as error:
        raise InputError(f"could not be written: {error.strerror or error}", path) from None
    finally:
        if draft.is_dir():
            remove_folder(draft)
        draft.unlink(missing_ok=True)


def _replace(target: Path, draft: Path) -> None:
    if not target.is_dir():
        draft.replace(target)
        return
    # One rename cannot replace a folder that has files in it.
    previous = target.rename(draft.with_name(f"{draft.name}.previous"))
    try:
        draft.rename(target)
    except BaseException:
        previous.rename(target)
        raise
    remove_folder(previous)
