"""Restore files, folders and streams."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, cast

from arobert_tf.errors import require
from arobert_tf.formats.capu import LOOKAHEAD
from arobert_tf.formats.files import STANDARD_INPUT, Paths, in_encoding
from arobert_tf.formats.model_folder import DEFAULT_PUNCTUATOR
from arobert_tf.formats.outputs import atomic_output, check_free
from arobert_tf.formats.paths import PathLike, as_path
from arobert_tf.formats.transcripts import find_transcripts, rewrite_file
from arobert_tf.formats.transcripts.segments import Restore
from arobert_tf.progress import progress
from arobert_tf.tasks import Model, opened_for

if TYPE_CHECKING:
    from arobert_tf.tasks.punctuate.model import Punctuator


def load_punctuator(model: Model | None = None, names: Iterable[str] | None = None) -> "Punctuator":
    """A model that restores text: the bundled English one by default. It spells `names` as given."""
    punctuator = cast(
        "Punctuator", opened_for("punctuate", DEFAULT_PUNCTUATOR if model is None else model, "punctuate")
    )
    if names is not None:
        punctuator.use_names(names)
    return punctuator


def punctuate(
    file: PathLike = STANDARD_INPUT,
    *,
    model: Model | None = None,
    names: Iterable[str] | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> str:
    """A transcript file's content with case and marks restored, in the format that it came in."""
    require(not as_path(file).is_dir(), "is a folder; name another as --out for its restored files", file)
    return rewrite_file(in_encoding(file, encoding), _restorer(model, names), format)


def punctuate_files(
    paths: Paths,
    *,
    out: PathLike,
    model: Model | None = None,
    names: Iterable[str] | None = None,
    format: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Restore files, and the transcripts in folders, into the folder `out` under their own names.

    All are read and checked before any is written.
    """
    sources: dict[Path, PathLike] = {}
    for file, name in find_transcripts(paths, encoding, any_extension=format is not None):
        target = as_path(out) / name
        require(
            target not in sources, f"would be written to the same {target} as {sources.get(target)}", file
        )
        require(target.resolve() != as_path(file).resolve(), "would be replaced; choose another --out", file)
        check_free(target, overwrite)
        rewrite_file(file, list, format)
        sources[target] = file
    restore = _restorer(model, names)
    with progress("Restoring", len(sources)) as report:
        for done, (target, file) in enumerate(sources.items(), 1):
            with atomic_output(target, overwrite) as draft:
                draft.write_bytes(rewrite_file(file, restore, format).encode())
            report(done, "files")
    return list(sources)


def _restorer(model: Model | None, names: Iterable[str] | None) -> Restore:
    """It loads the model on first use, so that a bad file is refused before that."""
    loaded = cache(lambda: load_punctuator(model, names))
    return lambda texts: [answer["text"] for answer in loaded().predict_text(texts)]


def punctuate_stream(
    pieces: Iterable[str],
    *,
    model: Model | None = None,
    names: Iterable[str] | None = None,
    lookahead: int = LOOKAHEAD,
) -> Iterator[str]:
    """Restore plain text that arrives in pieces, cut anywhere. Each line is one transcript.

    A word comes out once `lookahead` more have arrived, or at the end of its line or of the input.
    """
    stream = load_punctuator(model, names).stream(lookahead)
    for piece in pieces:
        for text, ending in re.findall(r"([^\r\n]*)([\r\n]*)", piece):
            if restored := stream.flush(text) + ending if ending else stream.push(text):
                yield restored
    if restored := stream.flush():
        yield restored
