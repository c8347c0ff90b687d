"""The encoders that the ablations compare, and the records that they are pre-trained on."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import arobert_tf
from arobert_tf import SoftLabelSettings
from arobert_tf.formats.corpus import read_documents

SEEDS = (0, 1, 2)
# Small enough for some seventy encoders to train within an hour on two cores.
STEPS, LENGTH = 800, 32
ALL = "mlm,pmlm,ammlm"
SOFT_LABELS = {
    "as_printed": SoftLabelSettings(as_printed=True),
    "m_0.1": SoftLabelSettings(own_weight=0.1),
    "k_10": SoftLabelSettings(neighbors=10),
}


class Variant(NamedTuple):
    records: str
    objectives: str
    steps: int = STEPS


PAPER = {
    "mlm": Variant("own", "mlm"),
    "no_mlm": Variant("own", "pmlm,ammlm"),
    "no_pmlm": Variant("own", "mlm,ammlm"),
    "no_ammlm": Variant("own", "mlm,pmlm"),
    "all": Variant("own", ALL),
    "as_printed": Variant("as_printed", ALL),
    "other": Variant("other", ALL),
}
BEYOND = {
    "m_0.1": Variant("m_0.1", ALL),
    "k_10": Variant("k_10", ALL),
    **{f"{name}_long": PAPER[name]._replace(steps=4 * STEPS) for name in ("mlm", "no_pmlm", "all")},
}
STUDIES = {
    "zh": PAPER | BEYOND,
    "en": PAPER,
    "capu": {
        "cased": Variant("cased", "mlm"),
        "lower": Variant("lower", "mlm"),
        "spoken": Variant("spoken", "mlm"),
        "capu": Variant("spoken", "mlm,capu"),
    },
}


def encoder(out: Path, study: str, name: str, seed: int) -> Path:
    """Pre-trained on first use."""
    records, objectives, steps = STUDIES[study][name]
    if not (path := out / study / "encoders" / f"{name}-{seed}").exists():
        settings = arobert_tf.TrainingSettings(seed=seed)
        arobert_tf.pretrain(
            out / study / records, objectives=objectives, steps=steps, settings=settings, out=path
        )
    return path


def prepare(data: Path, out: Path, study: str) -> None:
    """Write the study's records under OUT/STUDY, unless they are there."""
    folder, pack = out / study, partial(arobert_tf.prepare, length=LENGTH)
    folder.mkdir(parents=True, exist_ok=True)
    for name in dict.fromkeys(variant.records for variant in STUDIES[study].values()):
        if (folder / name).exists():
            continue
        if study == "capu":
            text = _lower_cased(data, folder) if name == "lower" else data / "en/text"
            options = {"encoder": "google-bert/bert-base-cased", "spoken": name == "spoken"}
            pack(text, language="en", out=folder / name, **options)
        elif name in SOFT_LABELS:
            arobert_tf.adapt(folder / "own", soft_labels=SOFT_LABELS[name], out=folder / name)
        else:
            confusions = folder / f"{name}.json"
            arobert_tf.mine(_pairs(data, folder, study, name), language=study, out=confusions, overwrite=True)
            if name == "own":
                pack(data / study / "text", language=study, confusions=confusions, out=folder / name)
            else:
                arobert_tf.adapt(folder / "own", confusions=confusions, out=folder / name)


def _pairs(data: Path, folder: Path, language: str, whose: str) -> Path:
    if language == "zh":
        return data / "zh/asr_pairs" / ("catslu.tsv" if whose == "own" else "aishell.tsv")
    if whose == "own":
        return data / "en/asr_pairs"
    rows = ["hypothesis\treference"]
    for reference in sorted((data / "en/earnings21/reference").iterdir()):
        call = (data / "en/earnings21/kaldi" / reference.name, reference)
        lines = (file.read_text(encoding="utf-8").splitlines()[1:] for file in call)
        rows.append("\t".join(" ".join(line.partition("|")[0] for line in side) for side in lines))
    (folder / "earnings.tsv").write_text("\n".join(rows), encoding="utf-8")
    return folder / "earnings.tsv"


def _lower_cased(data: Path, folder: Path) -> Path:
    texts = (text for file in sorted((data / "en/text").iterdir()) for text in read_documents(file))
    (folder / "lower.txt").write_text("".join(texts).lower(), encoding="utf-8")
    return folder / "lower.txt"
