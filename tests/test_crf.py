import itertools
import json
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from arobert_tf.layers import CRF


def random_case(lengths, tags=3, scale=2.0, dtype=None):
    generator = np.random.default_rng(0)
    crf = CRF(tags, dtype=dtype)
    crf.transitions.assign(generator.normal(size=(tags, tags)) * scale)
    emissions = (generator.normal(size=(len(lengths), max(lengths), tags)) * scale).astype(np.float32)
    gold = generator.integers(tags, size=emissions.shape[:2])
    padding = np.arange(max(lengths)) >= np.array(lengths)[:, None]
    emissions[padding], gold[padding] = np.nan, 99
    return crf, emissions, np.array(lengths), gold


def loss_and_gradients(crf, emissions, lengths, tags):
    emissions = tf.constant(emissions)
    with tf.GradientTape() as tape:
        tape.watch(emissions)
        likelihood = crf.log_likelihood(emissions, lengths, tags)
    return likelihood.numpy(), *(g.numpy() for g in tape.gradient(likelihood, [emissions, crf.transitions]))


@pytest.mark.parametrize("scale", [2.0, 60.0])
def test_against_every_path(scale):
    crf, emissions, lengths, gold = random_case([5, 0, 1, 3], scale=scale)
    likelihood, emission_gradient, transition_gradient = loss_and_gradients(crf, emissions, lengths, gold)
    marginals, decoded = crf.marginals(emissions, lengths).numpy(), crf.decode(emissions, lengths).numpy()
    expected_transition_gradient = np.zeros((3, 3))
    for row, length in enumerate(lengths):
        paths = list(itertools.product(range(3), repeat=length))
        chosen = np.eye(3)[np.array(paths, int).reshape(len(paths), length)]  # [paths, length, tags]
        steps = np.einsum("pli,plj->pij", chosen[:, :-1], chosen[:, 1:])
        scores = (chosen * emissions[row, :length]).sum((1, 2)) + (steps * crf.transitions.numpy()).sum(
            (1, 2)
        )
        log_probabilities, right = (
            scores - np.logaddexp.reduce(scores),
            paths.index(tuple(gold[row, :length])),
        )
        expected = np.tensordot(np.exp(log_probabilities), chosen, 1)
        assert likelihood[row] == pytest.approx(log_probabilities[right], rel=1e-5, abs=1e-4)
        assert tuple(decoded[row, :length]) == paths[scores.argmax()]
        np.testing.assert_allclose(marginals[row, :length], expected, atol=1e-4)
        np.testing.assert_allclose(emission_gradient[row, :length], chosen[right] - expected, atol=1e-4)
        assert not (
            decoded[row, length:].any()
            or marginals[row, length:].any()
            or emission_gradient[row, length:].any()
        )
        expected_transition_gradient += steps[right] - np.tensordot(np.exp(log_probabilities), steps, 1)
    np.testing.assert_allclose(transition_gradient, expected_transition_gradient, atol=1e-4)


def test_against_tensorflow_addons():
    case = json.loads((Path(__file__).parent / "oracles/crf_addons.json").read_text())
    crf = CRF(len(case["transitions"]))
    crf.transitions.assign(np.array(case["transitions"]))
    emissions, lengths = np.array(case["emissions"], np.float32), np.array(case["lengths"])
    ours = loss_and_gradients(crf, emissions, lengths, np.array(case["tags"]))
    for found, name in zip(ours, ("log_likelihood", "emission_gradient", "transition_gradient"), strict=True):
        np.testing.assert_allclose(found, case[name], atol=2e-4)
    decoded = crf.decode(emissions, lengths).numpy()
    assert [path[:length].tolist() for path, length in zip(decoded, lengths, strict=True)] == case["decoded"]


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_each_row_is_as_it_is_alone(dtype):
    policy = "mixed_float16" if dtype == "float16" else None
    crf, emissions, lengths, gold = random_case([0, 1, 300], tags=15, dtype=policy)
    emissions = emissions.astype(dtype)
    likelihood, *gradients = loss_and_gradients(crf, emissions, lengths, gold)
    assert all(np.isfinite(values).all() for values in (likelihood, *gradients))
    decoded = crf(emissions, lengths).numpy()
    for row, length in enumerate(lengths):
        alone = emissions[row : row + 1, :length], lengths[row : row + 1]
        assert crf.log_likelihood(*alone, gold[row : row + 1, :length]).numpy()[0] == pytest.approx(
            likelihood[row], rel=1e-5
        )
        assert crf(*alone).numpy()[0].tolist() == decoded[row, :length].tolist()


def test_in_a_saved_model(tmp_path):
    crf, emissions, lengths, gold = random_case([4, 2])

    def everything(emissions, lengths, tags):
        return (
            crf.decode(emissions, lengths),
            crf.marginals(emissions, lengths),
            crf.log_likelihood(emissions, lengths, tags),
        )

    module = tf.Module()
    module.crf = crf
    specs = [
        tf.TensorSpec([None, None, 3]),
        tf.TensorSpec([None], tf.int64),
        tf.TensorSpec([None, None], tf.int64),
    ]
    module.run = tf.function(everything, input_signature=specs)
    tf.saved_model.save(module, str(tmp_path))
    loaded = tf.saved_model.load(str(tmp_path))
    for found, expected in zip(
        loaded.run(emissions, lengths, gold), everything(emissions, lengths, gold), strict=True
    ):
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_fit_learns_transitions_that_survive_saving(tmp_path):
    emissions, lengths, tags = (
        keras.Input((6, 2)),
        keras.Input((), dtype="int32"),
        keras.Input((6,), dtype="int32"),
    )
    crf = CRF(2)
    model = keras.Model([emissions, lengths, tags], crf(emissions, lengths, tags))
    model.compile(keras.optimizers.Adam(0.1))
    first_is_one = np.zeros((4, 6, 2), np.float32)
    first_is_one[:, 0, 1] = 5
    alternating = np.tile([1, 0], (4, 3))
    model.fit([first_is_one, np.full(4, 6), alternating], epochs=10, verbose=0)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded([first_is_one, np.full(4, 6), 0 * alternating]).numpy().tolist() == alternating.tolist()


def test_forbidden_transitions_are_in_no_path():
    crf = CRF.from_config(CRF(2, allowed=[[True, False], [True, True]]).get_config())
    emissions, lengths = tf.math.log([[[3.0, 1.0], [1.0, 2.0]]]), tf.constant([2])
    # The paths 00, 10 and 11 weigh 3, 1 and 2. The forbidden 01 would weigh 6.
    assert crf.decode(emissions, lengths).numpy().tolist() == [[0, 0]]
    assert crf.marginals(emissions, lengths)[0, :, 0].numpy() == pytest.approx([3 / 6, 4 / 6])
    assert float(tf.exp(crf.log_likelihood(emissions, lengths, [[1, 1]]))[0]) == pytest.approx(2 / 6)
