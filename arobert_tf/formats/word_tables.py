"""Tables of one word and the mark after it a line, as IWSLT has them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from arobert_tf.errors import InputError
from arobert_tf.formats.tables import split_cells
from arobert_tf.progress import log

_MARK_NAMES = {"o": "", "0": "", "": "", "comma": ",", "period": ".", "question": "?", "exclamation": "!"}
_SENTENCE_MARKS = ".,;:!?"


class Layout(NamedTuple):
    """Where the marks are. The words are in the first other column."""

    separator: str
    mark_column: int
    # Whether "no mark" is written O, so that a row with no label at the top is a title.
    labels_every_word: bool = False

    def word_and_label(self, cells: list[str]) -> tuple[str, str | None]:
        """A row's two cells. A row that is too short has no label."""
        if len(cells) <= max(self.mark_column, 1):
            return cells[0].strip(), None
        return cells[self.mark_column == 0].strip(), cells[self.mark_column].strip()


def find_layout(head: list[str]) -> Layout | None:
    """The layout that most of a file's first lines fit, if there is one."""
    fits, labelling = Counter[Layout](), set()
    for separator in "\t,;":
        for _, cells in split_cells(head, separator, "", strict=False):
            for layout in (Layout(separator, column) for column in range(len(cells))):
                word, label = layout.word_and_label(cells)
                # Prose has commas too, so there only a label's name counts.
                is_label = label is not None and (label.isalpha() or (separator == "\t" and len(cells) == 2))
                fits[layout] += bool(is_label and _mark(label) is not None and len(word.split()) == 1)
                labelling |= {layout} if label in ("O", "o", "0") else set()
    best = next((layout for layout, rows in fits.most_common(1) if 2 * rows > _filled(head)), None)
    return best and best._replace(labels_every_word=best in labelling)


def read_word_table(lines: Iterable[str], layout: Layout, source: str) -> Iterator[str]:
    """Each word with its mark, and a space before it. Rows above the first with a label are the header."""
    started, skipped = False, 0
    for number, cells in split_cells(lines, layout.separator, source):
        if not "".join(cells).strip():
            continue
        word, label = layout.word_and_label(cells)
        if not label and (started or layout.labels_every_word):
            label = "" if started else None
        if (mark := _mark(label)) is not None:
            if skipped > 1 and not started:
                log.warning("%s: the words start on line %d; what is above it is not read.", source, number)
            started = True
            # The label alone says what follows: the dot of `mr.` is no full stop here.
            yield f" {word.strip(_SENTENCE_MARKS)}{mark}"
        elif started:
            names = ", ".join(name.upper() for name in _MARK_NAMES if name.isalpha())
            raise InputError(f"{label!r} is not a mark or one of {names}", source, number)
        else:
            skipped += 1


def _mark(label: str | None) -> str | None:
    if label is None or regex.fullmatch(r"\p{P}", label):
        return label
    return _MARK_NAMES.get(label.lower())


def _filled(lines: list[str]) -> int:
    return sum(bool(line.strip("\t,; \r\n")) for line in lines)
