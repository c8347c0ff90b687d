"""1.5 million tokens of Chinese text to TFRecords with both kinds of soft label."""

from functools import cache, partial

import numpy as np
from shared import CHINESE_BERT
from worker import Jobs, Setup

import arobert_tf
from arobert_tf.phonetics.sounds import confusion_probabilities
from arobert_tf.pretrained.locate import find_vocabulary
from arobert_tf.records.folder import serialize, write_records

CASE, SECONDS_TO_WARM_UP = "4.5 MB", 0
LENGTH, TARGETS, NEIGHBORS = 128, 19, 30


def ours(setup: Setup) -> Jobs:
    """The whole of `prepare`, with building the tables."""
    confusions = setup.scratch / "confusions.json"
    arobert_tf.mine(setup.data / "zh/asr_pairs", language="zh", out=confusions)
    options = {"encoder": CHINESE_BERT, "confusions": confusions, "out": setup.scratch / "records"}
    return {
        CASE: lambda: arobert_tf.prepare(setup.data / "zh/text", language="zh", overwrite=True, **options)
    }


def writer(setup: Setup, remembers: bool = False) -> Jobs:
    """One masked copy of the text, in the authors' layout. It has a Rust tokenizer, and scores with NumPy."""
    from tokenizers import BertWordPieceTokenizer

    tokens, confusions = (
        find_vocabulary(CHINESE_BERT).tokens,
        arobert_tf.Confusions.load(setup.scratch / "confusions.json"),
    )
    tokenizer, zh = BertWordPieceTokenizer({token: n for n, token in enumerate(tokens)}), confusions.phonetics
    sounds = {
        number: (zh.initials.index(sound[0]), zh.finals.index(sound[1]), int(sound[2]))
        for number, token in enumerate(tokens)
        if (sound := zh.sound(token))
    }
    spoken, (initials, finals, tones) = np.array(list(sounds)), np.array(list(sounds.values())).T.copy()
    by_initial = confusion_probabilities(zh.initials, confusions.tables, "initial", True)
    by_final = confusion_probabilities(zh.finals, confusions.tables, "final", True)

    def labels(token: int) -> tuple[np.ndarray, np.ndarray]:
        ids, weights = np.full((2, NEIGHBORS + 1), token), np.tile(np.eye(1, NEIGHBORS + 1), (2, 1))
        if token in sounds:
            initial, final, tone = sounds[token]
            same_initial, same_final = initials == initial, finals == final
            pmlm = 0.4 * same_initial + 0.4 * same_final + 0.2 * (tones == tone)
            ammlm = np.maximum(
                by_final[final][finals] * same_initial, by_initial[initial][initials] * same_final
            )
            for row, scores in enumerate((pmlm, ammlm)):
                best = np.argpartition(-scores * (spoken != token), NEIGHBORS)[:NEIGHBORS]
                ids[row, 1:], weights[row] = spoken[best], [0.4, *(0.6 * scores[best] / scores[best].sum())]
        return ids, weights

    def examples():
        generator, build = np.random.default_rng(0), cache(labels) if remembers else labels
        for file in sorted((setup.data / "zh/text").iterdir()):
            encoded = tokenizer.encode_batch(
                file.read_text(encoding="utf-8").split("\n"), add_special_tokens=False
            )
            text = [token for line in encoded for token in line.ids]
            for start in range(0, len(text) - LENGTH + 2, LENGTH - 2):
                ids = np.array([101, *text[start : start + LENGTH - 2], 102])
                positions = np.sort(generator.choice(LENGTH - 2, TARGETS, replace=False)) + 1
                targets, draws = ids[positions], generator.random(TARGETS)
                ids[positions] = np.select(
                    [draws < 0.8, draws < 0.9], [103, generator.integers(len(tokens), size=TARGETS)], targets
                )
                neighbors, weights = (
                    np.hstack(part) for part in zip(*map(build, targets.tolist()), strict=True)
                )
                yield serialize(
                    **{"input_ids": ids, "input_mask": np.ones_like(ids), "segment_ids": 0 * ids},
                    **{
                        "masked_lm_positions": positions,
                        "masked_lm_ids": targets,
                        "masked_lm_weights": np.ones(TARGETS),
                    },
                    **{"sparse_idxs": neighbors[0], "sparse_values": weights[0]},
                    **{"sparse_idxs_supervised": neighbors[1], "sparse_values_supervised": weights[1]},
                )

    return {CASE: lambda: write_records(setup.scratch / "masked.tfrecord", examples())}


writer_with_memory = partial(writer, remembers=True)
