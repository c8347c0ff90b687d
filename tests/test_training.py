import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import assert_same_weights
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import arobert_tf
from arobert_tf import InputError, TrainingSettings
from arobert_tf.formats.weights import read_weights
from arobert_tf.pretrained.source import untrained
from arobert_tf.records.batches import masked_batches
from arobert_tf.records.folder import Records
from arobert_tf.training.corpora import Prepared
from arobert_tf.training.devices import default_strategy
from arobert_tf.training.optimizer import BETA_1, BETA_2, EPSILON, Adam
from arobert_tf.training.pretrain import build_model
from arobert_tf.training.step import TrainingStep

NINE = [{"text": "今天天气"[: 1 + row % 4] + "好吗"[row % 2], "label": "ab"[row % 2]} for row in range(9)]


def test_the_three_losses_and_their_gradients_equal_dense_ones(records):
    opened = Records.open(records)
    objectives = {"mlm": 1.0, "pmlm": 0.5, "ammlm": 0.25}
    model = build_model(Prepared(opened), untrained(opened.vocabulary, "tiny"), objectives)
    batch = next(masked_batches(opened, 4, 0, 0, mask=True))
    is_target, tokens = batch["target_weights"] > 0, opened.vocabulary.tokens
    dense_labels = {name: np.zeros((np.sum(is_target), len(tokens)), np.float32) for name in objectives}
    for row, target in enumerate(batch["target_ids"][is_target].numpy()):
        for name, label in {
            "mlm": [(tokens[target], 1)],
            **arobert_tf.neighbors(records, tokens[target]),
        }.items():
            for token, weight in label:
                dense_labels[name][row, tokens.index(token)] = weight

    with tf.GradientTape(persistent=True) as tape:
        ours = model.loss_terms(batch)
        logits = model.masked_lm.logits(
            model.encoder(batch)[is_target], model.encoder.token_embeddings, "float32"
        )
        dense = {
            name: weight * tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(dense_labels[name], logits))
            for name, weight in objectives.items()
        }
    for name in objectives:
        assert float(ours[name]) == pytest.approx(float(dense[name]), rel=1e-5)
    variables = model.trainable_weights
    for found, expected in zip(tape.gradient(ours, variables), tape.gradient(dense, variables), strict=True):
        np.testing.assert_allclose(tf.convert_to_tensor(found), tf.convert_to_tensor(expected), atol=2e-5)


def test_a_token_is_ruled_out_until_some_text_needs_it(write, tmp_path, one_device):
    def bias_after(text, name, encoder):
        records, out = tmp_path / f"{name}.records", tmp_path / name
        arobert_tf.prepare(write("a.txt", text * 40), language="zh", encoder=encoder, out=records)
        arobert_tf.pretrain(records, encoder=encoder, objectives="mlm", steps=2, strategy=one_device, out=out)
        tokens = Records.open(records).vocabulary.tokens
        return dict(zip(tokens, read_weights(out / "weights.npz")["masked_lm/bias"], strict=False))

    first = bias_after("明天下雨", "first", None)
    assert first["[UNK]"] < -1000 and abs(first["雨"]) < 10
    second = bias_after("明天鼎", "second", tmp_path / "first")
    assert abs(second["[UNK]"]) < 10 and second["雨"] == pytest.approx(first["雨"], abs=0.01)


@pytest.mark.parametrize("sparse", [False, True])
def test_adam_by_hand(sparse):
    variable = tf.Variable([[1.0], [2.0]])
    adam, expected, first, second = Adam({"w": variable}, 0.1), 1.0, 0.0, 0.0
    for step, (raw, clipped) in enumerate([(0.5, 0.5), (-4.0, -1.0)]):
        halves = tf.IndexedSlices(tf.constant([[raw / 2]] * 2), tf.constant([0, 0]))
        adam.apply(
            {"w": halves if sparse else tf.constant([[raw], [0.0]])}, tf.constant(step), tf.constant(0.1)
        )
        first, second = BETA_1 * first + (1 - BETA_1) * clipped, BETA_2 * second + (1 - BETA_2) * clipped**2
        expected -= (
            0.1
            * first
            / (1 - BETA_1 ** (step + 1))
            / ((second / (1 - BETA_2 ** (step + 1))) ** 0.5 + EPSILON)
        )
    np.testing.assert_allclose(variable, [[expected], [2.0]], atol=1e-5)


def test_the_rate_warms_up_and_decays():
    settings = TrainingSettings(learning_rate=4, warmup=1 / 3)
    assert [settings.rate_at(step, 6) for step in range(6)] == [2, 4, 4, 3, 2, 1]


def test_two_devices_and_accumulation_give_the_weights_of_one_device(write, tmp_path, encoder, one_device):
    mirrored = default_strategy()
    assert isinstance(mirrored, tf.distribute.MirroredStrategy) and mirrored.num_replicas_in_sync == 2
    data = write("nine.jsonl", NINE)
    for name, strategy, parts in (("one", one_device, 1), ("two", mirrored, 1), ("parts", mirrored, 2)):
        settings = TrainingSettings(batch_size=4, accumulation=parts)
        options = {"encoder": encoder, "epochs": 2, "settings": settings, "strategy": strategy}
        arobert_tf.train("classify", data, valid=data, out=tmp_path / name, **options)
    assert_same_weights(tmp_path / "one", tmp_path / "two", 2e-5)
    assert_same_weights(tmp_path / "one", tmp_path / "parts", 2e-5)
    moved = read_weights(tmp_path / "two/weights.npz")["encoder/blocks/0/expand/kernel"]
    assert (
        np.abs(moved - read_weights(encoder / "weights.npz")["encoder/blocks/0/expand/kernel"]).max() > 1e-3
    )


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [({"xla": True}, 1e-4), ({"precision": "mixed_float16"}, 0.02), ({"precision": "mixed_bfloat16"}, 0.1)],
)
def test_xla_and_mixed_precision_follow_the_plain_run(records, options, tolerance):
    opened = Records.open(records)

    def losses(**options):
        keras.utils.set_random_seed(0)
        with default_strategy().scope():
            model = build_model(Prepared(opened), untrained(opened.vocabulary, "tiny"), {"mlm": 1.0})
        model.encoder.dtype_policy, model.encoder.xla = options.get("precision", "float32"), "xla" in options
        update = TrainingStep(model, TrainingSettings(learning_rate=2e-3), default_strategy())
        batch = next(masked_batches(opened, 4, 0, 0, mask=True))
        return [update(batch, step, 9) for step in range(3)]

    plain, other = losses(), losses(**options)
    assert plain[2]["mlm"] < plain[0]["mlm"] - 0.5 and other != plain
    assert other == [pytest.approx(terms, abs=tolerance, rel=tolerance) for terms in plain]


def test_an_overflowing_float16_step_is_tried_again_at_a_lower_scale(records, one_device):
    opened, moved = Records.open(records), []
    for precision in ("float32", "mixed_float16"):
        keras.utils.set_random_seed(0)
        model = build_model(Prepared(opened), untrained(opened.vocabulary, "tiny"), {"mlm": 1000.0})
        model.encoder.dtype_policy = precision
        update = TrainingStep(model, TrainingSettings(learning_rate=1e-3), one_device)
        update(next(masked_batches(opened, 4, 0, 0, mask=True)), 0, 9)
        moved.append(update.state["encoder/blocks/0/expand/kernel:1"].numpy())
    np.testing.assert_allclose(moved[1], moved[0], atol=0.02 * np.abs(moved[0]).max())


def test_a_gradient_that_is_not_finite_keeps_the_last_good_checkpoint(
    records, tmp_path, one_device, monkeypatch
):
    update = TrainingStep.__call__

    def spoilt(self, batch, step, total):
        weights = batch["target_weights"] * (1e30 if step == 2 else 1)  # The loss itself stays finite.
        return update(self, {**batch, "target_weights": weights}, step, total)

    monkeypatch.setattr(TrainingStep, "__call__", spoilt)
    settings = TrainingSettings(batch_size=4, checkpoint_seconds=0)
    with pytest.raises(InputError, match="not finite at step 3"):
        arobert_tf.pretrain(records, steps=5, settings=settings, strategy=one_device, out=tmp_path / "model")
    saved = read_weights(tmp_path / "model.partial/checkpoint.npz")
    assert saved["step"] == 2 and np.isfinite(saved["encoder/blocks/0/expand/kernel"]).all()
    assert not (tmp_path / "model").exists()


def test_all_four_objectives_on_two_devices(sample, tmp_path, one_device):
    text, confusions = sample / "text.txt", sample / "confusions.json"
    arobert_tf.prepare(text, language="zh", confusions=confusions, spoken=True, length=16, out=tmp_path / "r")
    for name, strategy in (("one", one_device), ("two", default_strategy())):
        settings = TrainingSettings(batch_size=3)
        arobert_tf.pretrain(
            tmp_path / "r", steps=3, settings=settings, strategy=strategy, out=tmp_path / name
        )
    assert_same_weights(tmp_path / "one", tmp_path / "two", 1e-4)
    logged = EventAccumulator(str(tmp_path / "two/logs")).Reload().Tags()["tensors"]
    assert set(logged) == {"loss", "learning_rate", "loss/mlm", "loss/pmlm", "loss/ammlm", "loss/capu"}


@pytest.mark.parametrize("command", ["pretrain", "train"])
def test_a_broken_run_resumes_to_the_same_weights(
    command, records, encoder, write, tmp_path, one_device, monkeypatch
):
    def run(out, seed=0):
        settings = TrainingSettings(
            batch_size=4 if command == "train" else 128, checkpoint_seconds=0, seed=seed
        )
        options = {"settings": settings, "strategy": one_device, "out": tmp_path / out}
        if command == "pretrain":
            return arobert_tf.pretrain(records, steps=9, **options)
        data = write("nine.jsonl", NINE)
        return arobert_tf.train("classify", data, valid=data, encoder=encoder, epochs=3, noise=0.5, **options)

    run("unbroken")
    update, steps = TrainingStep.__call__, []

    def interrupted(self, batch, step, total):
        steps.append(step)
        if len(steps) == 6:
            raise KeyboardInterrupt
        return update(self, batch, step, total)

    monkeypatch.setattr(TrainingStep, "__call__", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run("broken")
    assert not (tmp_path / "broken").exists()
    with pytest.raises(InputError, match="unfinished run with other data or settings"):
        run("broken", seed=1)
    run("broken")
    assert steps == [0, 1, 2, 3, 4, 5, 5, 6, 7, 8]
    assert not (tmp_path / "broken.partial").exists()
    assert_same_weights(tmp_path / "unbroken", tmp_path / "broken", 1e-6)


def test_continuing_keeps_the_encoder_and_its_head(records, encoder, tmp_path, one_device):
    settings = TrainingSettings(learning_rate=1e-9)
    options = {"objectives": "mlm", "steps": 1, "settings": settings, "strategy": one_device}
    assert_same_weights(
        encoder, arobert_tf.pretrain(records, encoder=encoder, out=tmp_path / "m", **options), 1e-6
    )


def test_pretrain_refuses_what_the_records_cannot_give(write, records, encoder, tmp_path):
    arobert_tf.prepare(write("a.txt", "别的文字"), language="zh", out=tmp_path / "other")
    for options, message in (
        ({"encoder": encoder}, "encoder: has another vocabulary"),
        ({"objectives": "mlm,ammlm"}, "ammlm needs records prepared with --confusions"),
        ({"objectives": "capu"}, "capu needs records prepared with --spoken"),
        ({"objectives": "nsp"}, "unknown objective 'nsp'"),
    ):
        with pytest.raises(InputError, match=message):
            arobert_tf.pretrain(tmp_path / "other", out=tmp_path / "model", **options)
    with pytest.raises(InputError, match="already exists"):
        arobert_tf.pretrain(records, out=encoder)
