"""The folder `OUT.partial`, where an unfinished run keeps its checkpoint and its logs."""

import hashlib
import json
from typing import Any

import numpy as np

from arobert_tf.errors import require
from arobert_tf.formats.outputs import atomic_output
from arobert_tf.formats.paths import PathLike, as_path, remove_folder
from arobert_tf.formats.weights import Weights, read_weights, write_weights

_CHECKPOINT, _LOGS = "checkpoint.npz", "logs"


def digest(identity: Any, **options: Any) -> str:
    """A hash of whatever must be the same for a run to resume. `options` go to `json.dumps`."""
    return hashlib.sha256(json.dumps(identity, **options).encode()).hexdigest()


class Workspace:
    """Holds one run's checkpoint. `identity` is the run's `digest`."""

    def __init__(self, out: PathLike, identity: str, overwrite: bool) -> None:
        target = as_path(out).resolve()
        self.folder = target.with_name(f"{target.name}.partial")
        self.logs, self._checkpoint = self.folder / _LOGS, self.folder / _CHECKPOINT
        self._identity = identity
        self._overwrite = overwrite
        if self.folder.exists():
            ours = self.folder.is_dir() and all(
                path.name == _LOGS or _CHECKPOINT in path.name for path in self.folder.iterdir()
            )
            require(
                ours, "is in the way of this run's checkpoints; move it, or choose another --out", self.folder
            )

    def restore(self) -> Weights:
        """The last checkpoint of this same run, or nothing."""
        if self._checkpoint.exists():
            saved = read_weights(self._checkpoint)
            if saved.pop("identity") == self._identity:
                return saved
            cause = "holds an unfinished run with other data or settings; repeat it, or pass --overwrite"
            require(self._overwrite, cause, self.folder)
        self.remove()
        return {}

    def save(self, state: Weights) -> None:
        """Replace the checkpoint, atomically."""
        with atomic_output(self._checkpoint, overwrite=True) as draft:
            write_weights(draft, {**state, "identity": np.array(self._identity)})

    def remove(self) -> None:
        """Delete the folder."""
        remove_folder(self.folder)

    def remove_unless_resumable(self) -> None:
        """Leave nothing behind after a failure that came before the first checkpoint."""
        if not self._checkpoint.exists():
            self.remove()
