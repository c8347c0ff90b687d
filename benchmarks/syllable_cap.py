"""How many unseen errors AMMLM's neighbours cover: python benchmarks/syllable_cap.py DATA RECORDS

RECORDS supplies the vocabulary and its counts. Each recogniser's odd pairs are mined, its even ones scored.
"""

import sys
from pathlib import Path

from arobert_tf import Confusions
from arobert_tf.formats.tables import read_rows
from arobert_tf.phonetics.languages import phonetics_of
from arobert_tf.phonetics.neighbors import SoftLabelSettings, neighbor_table
from arobert_tf.phonetics.words import spoken_words
from arobert_tf.records.folder import Records

SETTINGS = {"as printed": SoftLabelSettings(as_printed=True), "capped": SoftLabelSettings()}


def main(data: str, records_folder: str) -> None:
    records = Records.open(records_folder)
    words, counts = records.vocabulary.spellings(), records.neighbors()[0]
    for file in sorted(Path(data, "zh/asr_pairs").glob("*.tsv")):
        mined, unseen = halves = Confusions("zh"), Confusions("zh")
        for number, row in enumerate(read_rows(file, ["reference", "hypothesis"])):
            halves[number % 2].add(*map(spoken_words, row.cells))
        errors = unseen.tables["word"]
        for name, settings in SETTINGS.items():
            table = neighbor_table(words, counts, phonetics_of("zh"), settings, mined.tables)
            neighbors = {
                (word, words[other])
                for word, ids, weights in zip(words, *table, strict=True)
                for other in ids[weights > 0]
            }
            covered = sum(times for pair, times in errors.items() if pair in neighbors)
            print(f"{file.stem}, {name}: {covered / errors.total():.1%} of {errors.total():,} substitutions")


if __name__ == "__main__":
    main(*sys.argv[1:])
