"""Mine one recogniser's confusions from its hypotheses and their references."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from rapidfuzz.distance import Levenshtein

from arobert_tf.errors import InputError, require
from arobert_tf.formats.files import STANDARD_INPUT, Paths, display_name, find_files
from arobert_tf.formats.outputs import atomic_output, check_free
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.stored import StoredFormat
from arobert_tf.formats.tables import Columns, read_rows
from arobert_tf.phonetics.alignment import substituted_pairs
from arobert_tf.phonetics.languages import language_code, phonetics_of
from arobert_tf.phonetics.words import spoken_words
from arobert_tf.progress import Report, log, progress

FILE_NAME = "confusions.json"
FORMAT = StoredFormat("confusions", 1)
MAX_PAIR_WORDS = 100_000


@dataclass
class Confusions:
    """Counts of (said, heard) in `tables`: one for `word` and one for each part of a sound."""

    language: str
    pairs: int = 0
    reference_words: int = 0
    errors: int = 0
    tables: defaultdict[str, Counter[tuple[str, str]]] = field(default_factory=lambda: defaultdict(Counter))

    @property
    def error_rate(self) -> float:
        """The edit distance over the reference's length, in words."""
        return self.errors / self.reference_words

    def commonest(self, table: str, count: int = 10) -> list[tuple[str, str, int]]:
        """The most frequent (said, heard, times) of a table, leaving out what was heard right."""
        ranked = self.tables[table].most_common()
        return [(said, heard, times) for (said, heard), times in ranked if said != heard][:count]

    def add(self, said: list[str], heard: list[str]) -> None:
        """Count the errors in one utterance."""
        self.pairs += 1
        self.reference_words += len(said)
        if said == heard:
            return
        self.errors += Levenshtein.distance(said, heard)
        phonetics = phonetics_of(self.language)
        said_sounds, heard_sounds = phonetics.sounds_in_context(said), phonetics.sounds_in_context(heard)

        def similarity(i: int, j: int) -> float:
            said_sound, heard_sound = said_sounds[i], heard_sounds[j]
            return phonetics.similarity(said_sound, heard_sound) if said_sound and heard_sound else 0

        for i, j in substituted_pairs(said, heard, similarity):
            if (said_sound := said_sounds[i]) and (heard_sound := heard_sounds[j]):
                self.tables["word"][said[i], heard[j]] += 1
                for part, said_symbol, heard_symbol in phonetics.substitutions(said_sound, heard_sound):
                    self.tables[part][said_symbol, heard_symbol] += 1

    def save(self, path: Path) -> None:
        """Write the counts as JSON."""
        tables = {
            name: [[*pair, times] for pair, times in table.most_common()]
            for name, table in self.tables.items()
        }
        FORMAT.write(path, {**vars(self), "tables": tables}, indent=None)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what `save` wrote."""
        with FORMAT.read(path) as content:
            tables = content.pop("tables")
            confusions = cls(**content)
            for name, rows in dict(tables).items():
                confusions.tables[name].update({(said, heard): int(times) for said, heard, times in rows})
            return confusions

    @classmethod
    def stored_in(cls, folder: Path) -> Self | None:
        """The confusions that a records folder or a model folder carries, if any."""
        return cls.load(folder / FILE_NAME) if (folder / FILE_NAME).exists() else None


def mine(
    pairs: Paths = STANDARD_INPUT,
    *,
    language: str,
    out: PathLike | None = None,
    columns: Columns | None = None,
    overwrite: bool = False,
) -> Confusions:
    """Count a recogniser's errors in tables of `hypothesis` and `reference`, and save them to `out`."""
    confusions = Confusions(language_code(language))
    phonetics_of(confusions.language)
    columns, files = columns or Columns(), find_files(pairs)
    if out is not None:
        check_free(out, overwrite)
    with progress("Aligning", None) as report:
        for file in files:
            _add_file(confusions, file, columns, report)
    names = ", ".join(map(display_name, files))
    require(confusions.pairs, "has no pairs", names)
    require(confusions.errors, "every hypothesis equals its reference, so there are no errors to mine", names)
    cause = f"no word of language {confusions.language!r} was heard as another, so there is nothing to mine"
    require(confusions.tables, cause, names)
    if out is not None:
        with atomic_output(out, overwrite) as draft:
            confusions.save(draft)
    return confusions


def _add_file(confusions: Confusions, file: PathLike, columns: Columns, report: Report) -> None:
    nulls = 0
    for line, (hypothesis, reference) in read_rows(file, [columns.hypothesis, columns.reference]):
        said, heard = spoken_words(reference), spoken_words(hypothesis)
        if max(len(said), len(heard)) > MAX_PAIR_WORDS:
            raise InputError(f"has over {MAX_PAIR_WORDS:,} words; split it up", display_name(file), line)
        if heard == ["null"] != said:
            nulls, heard = nulls + 1, []
        confusions.add(said, heard)
        if confusions.pairs % 1000 == 0:
            report(confusions.pairs, "pairs")
    if nulls:
        log.info("%s: %d hypotheses are the word null, and count as empty.", display_name(file), nulls)
