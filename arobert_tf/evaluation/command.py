"""A model's metrics on labelled data."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from arobert_tf.errors import require
from arobert_tf.evaluation.report import check_report_path, write_report
from arobert_tf.evaluation.robustness import heard_and_misheard, utterances
from arobert_tf.formats.files import Paths, display_name, find_files, in_encoding
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import Columns, read_columns
from arobert_tf.phonetics.confusions import choose_confusions
from arobert_tf.tasks import Model, opened
from arobert_tf.tasks.calibration import coverage_metrics
from arobert_tf.tasks.data import DataOptions, Labelled

if TYPE_CHECKING:
    from arobert_tf.tasks.base import TaskModel
    from arobert_tf.tasks.tag.data import TaggedTexts
    from arobert_tf.tasks.tag.model import Tagger


def evaluate(
    model: Model,
    data: Paths,
    *,
    columns: Columns | None = None,
    reference: Paths | None = None,
    noise: float = 0.0,
    confusions: PathLike | None = None,
    hypothesis: PathLike | None = None,
    ontology: PathLike | None = None,
    report: PathLike | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """A model's metrics on labelled data. `report` names an HTML page to write.

    Where it is known what was said, rows that were `heard_right` and `misheard` are also scored apart.
    That comes from a reference column, or from a `reference` file with the same rows in the same order.

    With `noise`, that share of the words is misheard first, the same way on every run, by
    `confusions` or else by those that the model carries. With `hypothesis`, a file of what a
    recogniser made of the data's speech, a tagger tags that and its tags are carried over.
    """
    files = find_files(data, encoding)
    require(
        not (hypothesis and (noise or reference)), "--hypothesis goes with neither --noise nor --reference"
    )
    if report is not None:
        check_report_path(report, overwrite)
    loaded = opened(model, in_encoding(ontology, encoding))
    language = loaded.manifest.language
    mined = choose_confusions(language, loaded.confusions, confusions)
    options = DataOptions(
        language, columns or Columns(), mined, noise, hypothesis=in_encoding(hypothesis, encoding)
    )
    options.check(loaded.manifest.task, loaded.accepts)
    options = loaded.as_trained(options)
    rows = loaded.read(files, options)
    if reference is not None:
        rows.references = _references(loaded, rows, find_files(reference, encoding), options.columns)
    cause = f"has nothing in a column named {options.columns.reference!r}"
    require(any(rows.references) or options.columns.reference == Columns.reference, cause, rows.source)
    if noise:
        rows = replace(
            rows.misheard(options), references=rows.references if any(rows.references) else rows.texts
        )
    if options.hypothesis is None:
        judged = loaded.judge(rows)
    else:
        judged, heard = cast("Tagger", loaded).judge_hypothesis(cast("TaggedTexts", rows), options.hypothesis)
        rows = replace(rows, texts=heard, references=rows.texts)

    spoken = utterances(judged.cases, rows.texts, rows.references)
    metrics = heard_and_misheard(
        spoken, [name for name in ("accuracy", "f1", "p_at_1") if name in judged.metrics]
    )
    metrics = judged.metrics | {name: value for name, value in metrics.items() if name not in judged.metrics}
    metrics |= coverage_metrics(judged.scores, judged.right) if judged.scores else {}
    if report is not None:
        write_report(report, overwrite, loaded.manifest.task, rows.source, metrics, spoken, noise)
    return metrics


def _references(model: "TaskModel", rows: Labelled, files: list[PathLike], columns: Columns) -> list[str]:
    is_pair, count = len(model.inputs) > 1, len(rows.texts)
    (said,) = read_columns(files, [columns.text]) if is_pair else model.read_unlabelled(files, columns)
    cause = f"has {len(said):,} rows, and {rows.source} has {count:,}; they are matched in order"
    require(len(said) == count, cause, ", ".join(map(display_name, files)))
    return said
