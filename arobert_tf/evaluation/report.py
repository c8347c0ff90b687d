"""One self-contained HTML page about an evaluation."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Levenshtein

from arobert_tf.errors import require
from arobert_tf.evaluation.robustness import Utterance, with_intervals
from arobert_tf.formats.outputs import atomic_output, check_free
from arobert_tf.formats.paths import PathLike
from arobert_tf.phonetics.words import join_words
from arobert_tf.tasks.judged import Metrics

_LISTED, _MISTAKES = 15, 30
# The upper ends of the ranges of word error rate, and their names.
_RANGES = {0: "0", 0.15: "to 15%", 0.3: "to 30%", 0.5: "to 50%", 0.75: "to 75%", float("inf"): "over 75%"}
_TITLES = {
    "p_at_1": "P@1",
    "f1": "F1",
    "accuracy": "Accuracy",
    "weighted_f1": "Weighted F1",
    "case_f1": "Case F1",
}


def check_report_path(path: PathLike, overwrite: bool) -> None:
    """Refuse a name that could be a slip for a data file's."""
    require(str(path).lower().endswith((".html", ".htm")), "--report names an .html file", path)
    check_free(path, overwrite, option="--report")


def write_report(
    path: PathLike,
    overwrite: bool,
    task: str,
    source: str,
    metrics: Metrics,
    spoken: Sequence[Utterance],
    noise: float,
) -> None:
    """Write the page. It runs no script and loads nothing."""
    import jinja2

    main = next(
        name
        for name in (("p_at_1", "accuracy") if task == "match" else ("f1", "accuracy"))
        if name in metrics
    )
    wrong = [each for each in spoken if _is_wrong(each, main)]
    worst = sorted(wrong, key=lambda each: -each.case.score)[:_MISTAKES]
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters["percent"] = lambda share: "–" if share is None else f"{100 * share:.1f}"
    page = environment.from_string(template).render(
        task=task,
        source=source,
        noise=noise,
        metrics=metrics,
        main=main,
        titles=_TITLES,
        ranges=_by_error_rate(spoken, main),
        word_confusions=_word_confusions(spoken, main),
        answer_confusions=Counter((each.case.expected, each.case.given) for each in wrong).most_common(
            _LISTED
        ),
        mistake_count=len(wrong),
        mistakes=[(each, _differences(each)) for each in worst],
    )
    with atomic_output(path, overwrite) as draft:
        draft.write_bytes(page.encode(errors="replace"))


def _is_wrong(utterance: Utterance, metric: str) -> bool:
    part, whole = utterance.case.shares[metric]
    return part < whole


def _by_error_rate(spoken: Sequence[Utterance], metric: str) -> dict[str, Metrics]:
    groups, ends = defaultdict(list), list(_RANGES)
    for each in spoken:
        if each.said is not None:
            groups[ends[bisect_left(ends, each.error_rate)]].append(each.case)
    return {name: with_intervals(groups[end], [metric]) for end, name in _RANGES.items()} if groups else {}


def _differences(utterance: Utterance) -> list[tuple[str, str]]:
    """Stretches of what was said and of what was heard, which are equal and differ by turns."""
    said, heard, parts = utterance.said or [], utterance.heard, []
    said_from = heard_from = 0
    for said_at, heard_at, size in Levenshtein.opcodes(said, heard).as_matching_blocks():
        parts += [
            (said[said_from:said_at], heard[heard_from:heard_at]),
            (said[said_at : said_at + size],) * 2,
        ]
        said_from, heard_from = said_at + size, heard_at + size
    return [(join_words(one), join_words(other)) for one, other in parts if one or other]


def _word_confusions(spoken: Sequence[Utterance], metric: str) -> list[tuple[Any, ...]]:
    """(said, heard, utterances, wrong answers), with those in the most wrong answers first."""
    seen, harmful = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for each in spoken:
        pairs = {pair for pair in _differences(each) if pair[0] != pair[1]} if each.errors else set()
        seen.update(pairs)
        harmful.update(pairs if _is_wrong(each, metric) else ())
    ranked = sorted(seen, key=lambda pair: (-harmful[pair], -seen[pair], pair))
    return [(*pair, seen[pair], harmful[pair]) for pair in ranked[:_LISTED]]
