"""One update on packed Chinese text, with dropout and Adam, in float32."""

from functools import partial
from itertools import count, cycle, islice

import numpy as np
from shared import (
    CHINESE_BERT,
    SHAPES,
    VOCABULARY_SIZE,
    bert_config,
    forward_operations,
    note_operations,
    torch_trainer,
)
from worker import Jobs, Setup

ROWS, TARGETS_A_ROW, SECONDS_TO_WARM_UP = {"tiny": 32, "base": 8}, 19, 6


def _case(setup: Setup) -> str:
    return f"{ROWS[setup.size]} x 128"


def ours(setup: Setup) -> Jobs:
    """All three losses. Reading and masking the records is timed too."""
    import tensorflow as tf

    import arobert_tf
    from arobert_tf.pretrained.source import untrained
    from arobert_tf.records.folder import Records
    from arobert_tf.training.corpora import Prepared
    from arobert_tf.training.pretrain import build_model
    from arobert_tf.training.step import TrainingStep

    confusions, out, rows = setup.scratch / "confusions.json", setup.scratch / "records", ROWS[setup.size]
    arobert_tf.mine(setup.data / "zh/asr_pairs", language="zh", out=confusions)
    arobert_tf.prepare(
        setup.data / "zh/text", language="zh", encoder=CHINESE_BERT, confusions=confusions, out=out
    )
    corpus, settings = Prepared(Records.open(out)), arobert_tf.TrainingSettings(learning_rate=1e-4)
    model = build_model(
        corpus, untrained(corpus.vocabulary, setup.size), {"mlm": 1, "pmlm": 0.5, "ammlm": 0.5}
    )
    update, steps = TrainingStep(model, settings, tf.distribute.get_strategy()), count()
    batches = corpus.batches(VOCABULARY_SIZE, rows, seed=0, mask=True, first_step=0)
    some = list(islice(batches, 20))
    np.savez(setup.scratch / "batches.npz", **{name: [batch[name] for batch in some] for name in some[0]})
    logits = (
        2 * rows * TARGETS_A_ROW * SHAPES[setup.size][2] * int((model.masked_lm.bias.numpy() > -1e3).sum())
    )
    note_operations(
        setup.scratch, {_case(setup): 3 * (forward_operations(setup.size, [128] * rows) + logits)}
    )
    return {_case(setup): lambda: update(next(batches), next(steps), 1000)}


def _ready_batches(setup: Setup) -> list[dict[str, np.ndarray]]:
    """The peers get the same batches ready-made, with a fixed number of masked positions a row."""
    stored = dict(np.load(setup.scratch / "batches.npz"))
    positions = np.argsort(-stored["target_weights"], axis=2, kind="stable")[:, :, :TARGETS_A_ROW].astype(
        np.int32
    )
    for name in ("target_ids", "target_weights"):
        stored[name] = np.take_along_axis(stored[name], positions, 2)
    return [{"positions": at, **{name: stored[name][n] for name in stored}} for n, at in enumerate(positions)]


def keras_hub(setup: Setup, jit_compile: bool = False) -> Jobs:
    """MLM alone, with no metric."""
    import keras
    from keras_hub.models import BertBackbone, BertMaskedLM

    model = BertMaskedLM(BertBackbone(VOCABULARY_SIZE, *SHAPES[setup.size]), preprocessor=None)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(1e-4), loss, weighted_metrics=None, jit_compile=jit_compile)

    def convert(batch: dict[str, np.ndarray]) -> tuple[object, ...]:
        inputs = {name: batch[name].astype(np.int32) for name in ("token_ids", "padding_mask")}
        inputs |= {"segment_ids": np.zeros_like(batch["token_ids"]), "mask_positions": batch["positions"]}
        return inputs, batch["target_ids"], np.sign(batch["target_weights"])

    batches = cycle([*map(convert, _ready_batches(setup))])
    return {_case(setup): lambda: model.train_on_batch(*next(batches))}


def transformers(setup: Setup, compiled: bool = False) -> Jobs:
    """MLM alone. Its head is run at the masked positions only, which `BertForMaskedLM` does not do itself."""
    import torch
    from transformers import BertForMaskedLM
    from transformers.modeling_outputs import MaskedLMOutput

    class AtTargets(BertForMaskedLM):
        def forward(self, token_ids, padding_mask, positions, target_ids, target_weights, **_):
            states = self.bert(token_ids, padding_mask).last_hidden_state
            logits = self.cls(states[torch.arange(len(states))[:, None], positions]).flatten(0, 1)
            labels = torch.where(target_weights > 0, target_ids, -100).flatten().long()
            return MaskedLMOutput(loss=torch.nn.functional.cross_entropy(logits, labels))

    update = torch_trainer(AtTargets(bert_config(setup.size)), compiled)
    batches = cycle(
        [{name: torch.tensor(part) for name, part in batch.items()} for batch in _ready_batches(setup)]
    )
    return {_case(setup): lambda: update(next(batches))}


keras_hub_xla, transformers_compiled = (
    partial(keras_hub, jit_compile=True),
    partial(transformers, compiled=True),
)
