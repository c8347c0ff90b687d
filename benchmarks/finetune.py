"""Updates of a ten-way classifier on batches of 32 tokenised rows, with dropout and Adam, in float32.

Every side gets the same batches, each padded to its longest row.
"""

import json
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from shared import (
    CHINESE_BERT,
    SHAPES,
    VOCABULARY_SIZE,
    bert_config,
    forward_operations,
    headlines,
    note_operations,
    torch_trainer,
    utterances,
)
from worker import Jobs, Setup

BATCHES, LABELS = {"tiny": 8, "base": 1}, np.arange(32) % 10


def _jobs(setup: Setup, convert: Callable[[np.ndarray], Any], update: Callable[[Any], Any]) -> Jobs:
    stored = json.loads((setup.scratch / "batches.json").read_text())
    ready = {case: [convert(np.array(ids, np.int32)) for ids in batches] for case, batches in stored.items()}
    return {case: lambda batches=batches: [*map(update, batches)] for case, batches in ready.items()}


def ours(setup: Setup) -> Jobs:
    import tensorflow as tf

    from arobert_tf import TrainingSettings
    from arobert_tf.formats.model_folder import ModelManifest, sized_config
    from arobert_tf.pretrained.locate import find_vocabulary
    from arobert_tf.tasks.classify import Classifier
    from arobert_tf.training.step import TrainingStep

    manifest = ModelManifest(
        "classify",
        "zh",
        sized_config(setup.size, VOCABULARY_SIZE),
        {"labels": [*"0123456789"], "pooling": "first"},
    )
    model, batches, operations = Classifier(manifest, find_vocabulary(CHINESE_BERT), None), {}, {}
    for read in (utterances, headlines):
        case = f"{BATCHES[setup.size]} x 32 {read.__name__}"
        chosen = np.random.default_rng(0).choice(read(setup.data), (BATCHES[setup.size], 32), replace=False)
        batches[case] = [model.tokenizer(texts.tolist())["token_ids"].numpy().tolist() for texts in chosen]
        lengths = [int(np.count_nonzero(row)) for batch in batches[case] for row in batch]
        operations[case] = 3 * forward_operations(setup.size, lengths, first_only=True)
    (setup.scratch / "batches.json").write_text(json.dumps(batches))
    note_operations(setup.scratch, operations)

    update, steps = (
        TrainingStep(model, TrainingSettings(learning_rate=1e-4), tf.distribute.get_strategy()),
        count(),
    )
    fixed = {"targets": np.eye(10, dtype=np.float32)[LABELS], "row_weights": np.full(32, 1 / 32, np.float32)}
    return _jobs(
        setup,
        lambda ids: {"token_ids": ids, "padding_mask": ids > 0, **fixed},
        lambda batch: update(batch, next(steps), 10**6),
    )


def keras_hub(setup: Setup, jit_compile: bool = False) -> Jobs:
    import keras
    import tensorflow as tf
    from keras_hub.models import BertBackbone, BertTextClassifier

    model = BertTextClassifier(BertBackbone(VOCABULARY_SIZE, *SHAPES[setup.size]), 10, preprocessor=None)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(1e-4), loss, metrics=None, jit_compile=jit_compile)
    # The step that `fit` runs, without the Python around `train_on_batch`.
    step = tf.function(model.train_step, jit_compile=jit_compile, reduce_retracing=not jit_compile)

    def convert(ids: np.ndarray) -> Any:
        inputs = {"token_ids": ids, "padding_mask": np.sign(ids), "segment_ids": 0 * ids}
        return tf.nest.map_structure(tf.constant, (inputs, LABELS))

    return _jobs(setup, convert, step)


def transformers(setup: Setup, compiled: bool = False) -> Jobs:
    import torch
    from transformers import BertForSequenceClassification

    def convert(ids: np.ndarray) -> Any:
        batch = {"input_ids": ids, "attention_mask": np.sign(ids), "labels": LABELS}
        return {name: torch.tensor(values).long() for name, values in batch.items()}

    model = BertForSequenceClassification(bert_config(setup.size, num_labels=10))
    return _jobs(setup, convert, torch_trainer(model, compiled))


keras_hub_xla, transformers_compiled = (
    partial(keras_hub, jit_compile=True),
    partial(transformers, compiled=True),
)
