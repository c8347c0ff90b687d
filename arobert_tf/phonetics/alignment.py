"""Align what was heard with what was said, preferring to pair words that sound alike."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

# Between two matching stretches. Longer gaps are unrelated text, and aligning them is quadratic.
MAX_GAP_WORDS = 200
# A stretch this long is no chance match, so the alignment may be cut there.
_ANCHOR_WORDS = 3


class Outcome(NamedTuple):
    """The places of a word that was said, of the word that it was heard as, and of that with any inserted."""

    said: int
    paired: int | None
    heard: range


def outcomes(
    said: Sequence[str], heard: Sequence[str], similarity: Callable[[int, int], float]
) -> list[Outcome]:
    """Each word's outcome in the cheapest alignment, but for the words in gaps too long to align.

    An insertion or deletion costs 1, and a substitution from 0.5 for a homophone to 1.5 for an
    unrelated word. `similarity` takes two positions and gives a number from 0 to 1.
    """
    partners: dict[int, int | None] = {}
    said_from = heard_from = 0
    for said_at, heard_at, size in Levenshtein.opcodes(said, heard).as_matching_blocks():
        if 0 < size < _ANCHOR_WORDS:
            continue
        rows, columns = range(said_from, said_at), range(heard_from, heard_at)
        if rows and max(len(rows), len(columns)) <= MAX_GAP_WORDS:
            costs = [[0 if said[i] == heard[j] else 1.5 - similarity(i, j) for j in columns] for i in rows]
            partners |= dict.fromkeys(rows) | {rows[i]: columns[j] for i, j in cheapest_pairs(costs)}
        said_from, heard_from = said_at + size, heard_at + size
        partners.update(zip(range(said_at, said_from), range(heard_at, heard_from), strict=True))

    # An inserted word goes with the word after it if that one was misheard, as in "pay list".
    paired = [(i, j) for i, j in partners.items() if j is not None]
    cuts = [0, *(j if said[i] == heard[j] else before + 1 for (_, before), (i, j) in pairwise(paired))]
    owned = {i: range(*bounds) for (i, _), bounds in zip(paired, pairwise([*cuts, len(heard)]), strict=False)}
    return [Outcome(i, j, owned.get(i, range(0))) for i, j in partners.items()]


def cheapest_pairs(costs: list[list[float]]) -> list[tuple[int, int]]:
    """The (row, column) pairs of the cheapest alignment, where leaving one out costs 1."""
    totals: list[list[float]] = [list(range(len(costs[0]) + 1))]
    for row_costs in costs:
        above = totals[-1]
        row = [above[0] + 1]
        for j, cost in enumerate(row_costs):
            row.append(min(above[j] + cost, above[j + 1] + 1, row[j] + 1))
        totals.append(row)
    pairs = []
    i, j = len(costs), len(costs[0])
    while i and j:
        if totals[i][j] == totals[i - 1][j - 1] + costs[i - 1][j - 1]:
            i, j = i - 1, j - 1
            pairs.append((i, j))
        elif totals[i][j] == totals[i - 1][j] + 1:
            i -= 1
        else:
            j -= 1
    return pairs[::-1]
