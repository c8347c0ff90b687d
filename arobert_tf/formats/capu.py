"""Capu labels: a word's case together with the mark that follows it."""

from dataclasses import dataclass, field

import regex

from arobert_tf.errors import require

LOWER, TITLE, UPPER = range(3)
CASES = "LTU"
NO_MARK = 0
WESTERN_MARKS = ".,!?"
CHINESE_MARKS = "。，、！？"
# The words that a stream holds back by default, to see what follows before it commits to a mark.
LOOKAHEAD = 16

# What a mark counts as, in order of preference, when it is not in the chosen set.
_STAND_INS = {
    **dict.fromkeys(",，、،:：", ",，،、"),
    **dict.fromkeys(".。;；؛…।۔", ".。।۔"),
    **dict.fromkeys("!！", "!！.。।۔"),
    **dict.fromkeys("?？؟", "?？؟.。।۔"),
}


def default_marks(language: str | None) -> str:
    """The marks that are learned when the user names none."""
    return CHINESE_MARKS if language == "zh" else WESTERN_MARKS


@dataclass(frozen=True)
class CapuScheme:
    """The labels of one model, and what it learned about spelling from its training text.

    A label's id is `mark * 3 + case`, where mark 0 is no mark and mark 1 is `marks[0]`. `cased` is
    false if the text had no capitals to learn from. `scripts` are ICU script codes. `spellings` are
    words that are nearly always written one way, such as `iPhone` and `PDF`. `offsets` are added
    to the score of a mark before decoding.
    """

    marks: str = WESTERN_MARKS
    cased: bool = False
    scripts: list[int] = field(default_factory=list)
    spellings: list[str] = field(default_factory=list, repr=False)
    offsets: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        are_marks = regex.fullmatch(r"[\p{P}\p{S}]+", self.marks) and len(set(self.marks)) == len(self.marks)
        require(are_marks, f"marks must be distinct punctuation characters, as in '.,?', not {self.marks!r}")

    @property
    def labels(self) -> list[str]:
        """Label names in id order, in the paper's notation: `L$`, `T$`, `U$`, `L.` and so on."""
        return [case + mark for mark in "$" + self.marks for case in CASES]

    def mark_ids(self) -> dict[str, int]:
        """The mark that each punctuation character counts as; `NO_MARK` if the set has none like it."""
        ids = {mark: number for number, mark in enumerate(self.marks, 1)}
        nearest = {
            mark: next((ids[stand_in] for stand_in in stand_ins if stand_in in ids), NO_MARK)
            for mark, stand_ins in _STAND_INS.items()
        }
        return nearest | ids

    def label_offsets(self) -> list[float]:
        """`offsets`, for each label."""
        return [0.0] * len(CASES) + [self.offsets.get(mark, 0.0) for mark in self.marks for _ in CASES]

    def ends_sentence(self) -> list[bool]:
        """For each mark id, whether a new sentence follows it."""
        return [False] + [bool(regex.match(r"[\p{Sentence_Terminal}…]", mark)) for mark in self.marks]
