import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import arobert_tf
from arobert_tf.tasks.calibration import coverage_metrics, fit_calibration


def sigmoid(values):
    return 1 / (1 + np.exp(-values))


@pytest.mark.parametrize(("slope", "intercept"), [(0.3, -1), (2, 0.5)])
def test_the_fit_equals_scikit_learns(slope, intercept):
    generator = np.random.default_rng(0)
    logits = generator.normal(1, 3, 20_000)
    right = generator.random(len(logits)) < sigmoid(slope * logits + intercept)
    theirs = LogisticRegression().fit(logits[:, None], right)
    expected = [theirs.coef_[0, 0], theirs.intercept_[0]]
    assert fit_calibration(sigmoid(logits), right) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("scores", "right"), [([], []), ([1.0] * 9, [True] * 9), ([0.9, 0.6] * 50, [False, True] * 50)]
)
def test_odd_validation_sets_keep_the_order_and_leave_some_doubt(scores, right):
    slope, intercept = fit_calibration(scores, right)
    assert slope > 0 and 0 < sigmoid(slope * 2 + intercept) < 0.99


def test_coverage_by_hand():
    metrics = coverage_metrics([0.92, 0.92, 0.75, 0.25], [True, False, True, False])
    assert metrics["thresholds"]["0.7"] == {"coverage": 3 / 4, "accuracy": 2 / 3}
    assert metrics["thresholds"]["0.95"] == {"coverage": 0, "accuracy": None}
    assert metrics["calibration_error"] == pytest.approx((0.84 + 0.25 + 0.25) / 4)


def test_training_with_valid_makes_scores_match_accuracy(classifier, sample):
    calibrated, raw = arobert_tf.load(classifier), arobert_tf.load(classifier)
    del raw.manifest.settings["calibration"]
    errors = [arobert_tf.evaluate(m, sample / "valid.jsonl")["calibration_error"] for m in (calibrated, raw)]
    assert errors[0] < errors[1]
