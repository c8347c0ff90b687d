"""Use a model on files: `predict`, `rank` and `punctuate`."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, cast

from arobert_tf.formats.capu import LOOKAHEAD
from arobert_tf.formats.files import STANDARD_INPUT, Paths, find_files, in_encoding
from arobert_tf.formats.model_folder import DEFAULT_PUNCTUATOR
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import Columns, read_requests
from arobert_tf.formats.transcripts import rewrite_file
from arobert_tf.tasks import Model, opened, opened_for

if TYPE_CHECKING:
    from arobert_tf.tasks.match.model import Matcher
    from arobert_tf.tasks.punctuate.model import Punctuator


def predict(
    model: Model,
    data: Paths = STANDARD_INPUT,
    *,
    columns: Columns | None = None,
    ontology: PathLike | None = None,
    encoding: str | None = None,
) -> list[dict[str, Any]]:
    """One answer for each row of a table, or for each line of plain text, in order."""
    files, loaded = find_files(data, encoding), opened(model, in_encoding(ontology, encoding))
    return loaded.predict_text(*loaded.read_unlabelled(files, columns or Columns()))


def rank(model: Model, data: Paths = STANDARD_INPUT, *, encoding: str | None = None) -> list[dict[str, Any]]:
    """Rank the `candidates` of each `text` in JSON Lines, with a match model."""
    requests = [request for file in find_files(data, encoding) for request in read_requests(file)]
    matcher = cast("Matcher", opened_for("match", model, "rank"))
    return matcher.rank([text for text, _ in requests], [candidates for _, candidates in requests])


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

    def restore(texts: list[str]) -> list[str]:
        return [answer["text"] for answer in load_punctuator(model, names).predict_text(texts)]

    return rewrite_file(in_encoding(file, encoding), restore, format)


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
