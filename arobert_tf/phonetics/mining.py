"""Mine one recogniser's confusions from its hypotheses and their references."""

import re

from arobert_tf.errors import InputError, require
from arobert_tf.formats.files import STANDARD_INPUT, Paths, display_name, find_files, in_encoding
from arobert_tf.formats.outputs import atomic_output, check_free
from arobert_tf.formats.pairs import join_by_id, read_pairs
from arobert_tf.formats.paths import PathLike
from arobert_tf.formats.tables import Columns
from arobert_tf.phonetics.confusions import Confusions
from arobert_tf.phonetics.languages import language_code
from arobert_tf.phonetics.words import said_and_heard
from arobert_tf.progress import progress

MAX_PAIR_WORDS = 100_000
# Callers read out phone and card numbers, which must not travel on inside a model folder.
_LONG_NUMBER = re.compile(r"\d([.-]?\d){4}")


def mine(
    pairs: Paths | None = None,
    *,
    language: str,
    out: PathLike | None = None,
    hypothesis: Paths | None = None,
    reference: Paths | None = None,
    lexicon: PathLike | None = None,
    accent: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Confusions:
    """Count a recogniser's errors, and save them to `out`.

    They are in tables of `pairs`, or in `hypothesis` and `reference` files that share utterance ids.
    `lexicon` is a file of pronunciations, and `accent` names sounds that the speakers merge.
    """
    cause = "pass tables of pairs, or else both --hypothesis and --reference"
    require((hypothesis is None) == (reference is None) and (pairs is None or hypothesis is None), cause)
    confusions = Confusions(language_code(language)).with_sounds(in_encoding(lexicon, encoding), accent)
    _ = confusions.phonetics  # An unknown language is refused before any file is read.
    if out is not None:
        check_free(out, overwrite)
    if hypothesis is not None and reference is not None:
        files = find_files(hypothesis, encoding)
        utterances = join_by_id(files, find_files(reference, encoding))
    else:
        files = find_files(STANDARD_INPUT if pairs is None else pairs, encoding)
        utterances = (pair for file in files for pair in read_pairs(file, columns or Columns()))
    with progress("Aligning", None) as report:
        for pair in utterances:
            said, heard = said_and_heard(pair.reference, pair.hypothesis)
            if max(len(said), len(heard)) > MAX_PAIR_WORDS:
                raise InputError(f"has over {MAX_PAIR_WORDS:,} words; split it up", pair.source, pair.line)
            confusions.add(said, heard)
            if confusions.pairs % 1000 == 0:
                report(confusions.pairs, "pairs")
    names = ", ".join(map(display_name, files))
    require(confusions.pairs, "has no pairs", names)
    require(confusions.errors, "every hypothesis equals its reference, so there are no errors to mine", names)
    cause = f"no word of language {confusions.language!r} was heard as another, so there is nothing to mine"
    require(confusions.tables, cause, names)
    for outcome in [outcome for outcome in confusions.outcomes if _LONG_NUMBER.search(" ".join(outcome))]:
        del confusions.outcomes[outcome]
    if out is not None:
        with atomic_output(out, overwrite) as draft:
            confusions.save(draft)
    return confusions
