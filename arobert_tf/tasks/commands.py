"""Use a model on files: `predict` and `rank`."""

from typing import TYPE_CHECKING, Any, cast

from arobert_tf.formats.files import STANDARD_INPUT, Paths, find_files, in_encoding
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import Columns, read_requests
from arobert_tf.tasks import Model, opened, opened_for

if TYPE_CHECKING:
    from arobert_tf.tasks.match.model import Matcher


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
