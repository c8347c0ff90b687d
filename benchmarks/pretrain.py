"""One update of a tiny model on 32 x 128 tokens of Chinese, with dropout and Adam, in float32."""

from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import keras
import numpy as np
import tensorflow as tf
from worker import Jobs

import arobert_tf
from arobert_tf.pretrained.source import untrained
from arobert_tf.records.batches import masked_batches
from arobert_tf.records.folder import Records
from arobert_tf.training.pretrain import build_model
from arobert_tf.training.step import TrainingStep

JOB, BATCH, TARGETS_A_ROW = ("pretrain", "32 x 128"), 32, 19
_SCRATCH = TemporaryDirectory()


def _records(data: Path) -> Records:
    confusions, out = Path(_SCRATCH.name, "confusions.json"), Path(_SCRATCH.name, "records")
    arobert_tf.mine(data / "zh/asr_pairs", language="zh", out=confusions)
    encoder = "google-bert/bert-base-chinese"
    arobert_tf.prepare(data / "zh/text", language="zh", encoder=encoder, confusions=confusions, out=out)
    return Records.open(out)


def ours(data: Path) -> Jobs:
    """All three losses. Reading and masking the records is timed too."""
    records, settings = _records(data), arobert_tf.TrainingSettings(learning_rate=1e-4)
    model = build_model(records, untrained(records.vocabulary, "tiny"), {"mlm": 1, "pmlm": 0.5, "ammlm": 0.5})
    update, steps = TrainingStep(model, settings, tf.distribute.get_strategy()), count()
    batches = masked_batches(records, BATCH, seed=0, first_step=0, mask=True)
    return {JOB: lambda: update(next(batches), next(steps), 1000)}


def keras_hub(data: Path, jit_compile: bool = False) -> Jobs:
    """MLM alone, with no metric, on batches that are made beforehand."""
    from keras_hub.models import BertBackbone, BertMaskedLM

    records = _records(data)
    backbone = BertBackbone(len(records.vocabulary), 2, 2, 128, 512)
    model = BertMaskedLM(backbone, preprocessor=None)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(1e-4), loss, weighted_metrics=None, jit_compile=jit_compile)

    def convert(batch: dict[str, tf.Tensor]) -> tuple[dict[str, tf.Tensor], tf.Tensor, tf.Tensor]:
        weights, positions = tf.math.top_k(batch["target_weights"], TARGETS_A_ROW)
        inputs = {name: tf.cast(batch[name], tf.int32) for name in ("token_ids", "padding_mask")}
        inputs |= {"segment_ids": tf.zeros_like(batch["token_ids"]), "mask_positions": positions}
        return inputs, tf.gather(batch["target_ids"], positions, batch_dims=1), np.sign(weights)

    batches = cycle([*map(convert, islice(masked_batches(records, BATCH, 0, 0, mask=True), 20))])
    return {JOB: lambda: model.train_on_batch(*next(batches))}


keras_hub_xla = partial(keras_hub, jit_compile=True)
