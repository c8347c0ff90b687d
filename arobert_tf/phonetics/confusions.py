"""What is known of how one recogniser hears its speakers."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from rapidfuzz.distance import Levenshtein

from arobert_tf.errors import require
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.stored import StoredFormat
from arobert_tf.phonetics.alignment import outcomes
from arobert_tf.phonetics.languages import PHONETICS, accent_pairs, checked_lexicon, phonetics_of
from arobert_tf.phonetics.sounds import Phonetics

FILE_NAME = "confusions.json"
# Version 1 had no lexicon, accent or outcomes, and opens with none.
FORMAT = StoredFormat("confusions", 2)
# More words than this in the place of one are other speech, not a mishearing of it.
_LONGEST_OUTCOME = 4
Counts = Counter[tuple[str, str]]


@dataclass
class Confusions:
    """Counts of (said, heard), with the `lexicon` and the `accent` that give the words their sounds.

    `tables` count substitutions: one for `word`, and one for each part of a sound. `outcomes` count
    what each word came out as: itself, nothing, or other words.
    """

    language: str
    pairs: int = 0
    reference_words: int = 0
    errors: int = 0
    tables: defaultdict[str, Counts] = field(default_factory=lambda: defaultdict(Counter))
    outcomes: Counts = field(default_factory=Counter)
    lexicon: dict[str, str] = field(default_factory=dict)
    accent: list[list[str]] = field(default_factory=list)

    @cached_property
    def phonetics(self) -> Phonetics:
        """The language's sounds, under the lexicon and the accent."""
        return phonetics_of(self.language, self.lexicon, self.accent)

    @property
    def error_rate(self) -> float:
        """The edit distance over the reference's length, in words."""
        return self.errors / max(self.reference_words, 1)

    def commonest(self, table: str, count: int = 10) -> list[tuple[str, str, int]]:
        """The most frequent (said, heard, times) of a table, leaving out what was heard right."""
        ranked = self.tables[table].most_common()
        return [(said, heard, times) for (said, heard), times in ranked if said != heard][:count]

    def add(self, said: list[str], heard: list[str]) -> None:
        """Count the errors in one utterance."""
        self.pairs += 1
        self.reference_words += len(said)
        if said == heard:
            self.outcomes.update(zip(said, said, strict=True))
            return
        self.errors += Levenshtein.distance(said, heard)
        phonetics = self.phonetics
        said_sounds, heard_sounds = phonetics.sounds_in_context(said), phonetics.sounds_in_context(heard)

        def similarity(i: int, j: int) -> float:
            said_sound, heard_sound = said_sounds[i], heard_sounds[j]
            return phonetics.similarity(said_sound, heard_sound) if said_sound and heard_sound else 0

        for i, j, places in outcomes(said, heard, similarity):
            if len(places) <= _LONGEST_OUTCOME:
                self.outcomes[said[i], " ".join(heard[places.start : places.stop])] += 1
            if j is None or said[i] == heard[j]:
                continue
            if (said_sound := said_sounds[i]) and (heard_sound := heard_sounds[j]):
                self.tables["word"][said[i], heard[j]] += 1
                for part, said_symbol, heard_symbol in phonetics.substitutions(said_sound, heard_sound):
                    self.tables[part][said_symbol, heard_symbol] += 1

    def with_sounds(self, lexicon: PathLike | None, accent: str | None) -> Self:
        """The same counts under another lexicon file or accent, where one is given."""
        changed = self
        if lexicon is not None:
            changed = replace(self, lexicon=checked_lexicon(lexicon, self.language))
            cause = "has other symbols than the confusions were mined with; pass it to `arobert mine` too"
            require(not self.tables or _symbols(self) <= _symbols(changed), cause, lexicon)
        return replace(changed, accent=accent_pairs(accent, changed.phonetics)) if accent else changed

    def stored(self) -> dict[str, Any]:
        """It all, in JSON's types."""
        content = {each.name: getattr(self, each.name) for each in fields(self)}
        tables = {name: _rows(table) for name, table in self.tables.items()}
        return {**content, "tables": tables, "outcomes": _rows(self.outcomes)}

    def save(self, path: Path) -> None:
        """Write a confusions file."""
        FORMAT.write(path, self.stored(), indent=None)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what `save` wrote."""
        with FORMAT.read(path) as content:
            tables = {name: _counts(rows) for name, rows in dict(content["tables"]).items()}
            content |= {
                "tables": defaultdict(Counter, tables),
                "outcomes": _counts(content.get("outcomes", [])),
            }
            return cls(**content)

    @classmethod
    def stored_in(cls, folder: Path) -> Self | None:
        """The confusions that a records folder or a model folder carries, if any."""
        return cls.load(folder / FILE_NAME) if (folder / FILE_NAME).exists() else None


def choose_confusions(
    language: str | None,
    inherited: Confusions | None,
    path: PathLike | None,
    lexicon: PathLike | None = None,
    accent: str | None = None,
) -> Confusions | None:
    """What `--confusions`, `--lexicon` and `--accent` make of those that an encoder or records carry."""
    chosen = inherited if inherited and language in (None, inherited.language) else None
    if path is not None:
        chosen = Confusions.load(path)
        require(
            language in (None, chosen.language), f"is for language {chosen.language}, not {language}", path
        )
    if lexicon is None and not accent:
        return chosen
    require(chosen or language, "--lexicon and --accent need a --language")
    return (chosen or Confusions(str(language))).with_sounds(lexicon, accent)


def phonetics_for(language: str | None, confusions: Confusions | None) -> Phonetics | None:
    """The sounds that go with a model's or some records' language and confusions, if any are known."""
    if confusions and language in (None, confusions.language):
        return confusions.phonetics
    return phonetics_of(language) if language and language in PHONETICS else None


def _symbols(confusions: Confusions) -> set[tuple[str, str]]:
    return {(part.name, symbol) for part in confusions.phonetics.parts() for symbol in part.symbols}


def _rows(counts: Counts) -> list[list[str | int]]:
    return [[*pair, times] for pair, times in counts.most_common()]


def _counts(rows: list[list[str]]) -> Counts:
    return Counter({(said, heard): int(times) for said, heard, times in rows})
