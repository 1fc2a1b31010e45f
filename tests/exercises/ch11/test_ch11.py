"""Chapter 11's model answers against the libraries, and its worlds against their description."""

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix

from assignments import judge, samples, solution
from simfirst.exercises.ch11 import spiral
from simfirst.exercises.ch11.training import SPIRAL_ERROR

CHAPTER = "11-networks-from-scratch"


def test_iris_is_sorted_by_species_as_the_notebooks_assume():
    assert load_iris().target.tolist() == [0] * 50 + [1] * 50 + [2] * 50


def test_the_spiral_overlaps_by_three_per_cent_and_defeats_straight_lines():
    X, y = spiral(np.random.default_rng(0), 20_000)
    unwound = np.arctan2(X[:, 1], X[:, 0]) - 1.8 * np.hypot(*X.T)
    true_rule = np.round(unwound / (np.pi / 2)) % 4
    assert np.mean(true_rule != y) == pytest.approx(2 * stats.norm.sf(np.pi / 4 / 0.36), abs=0.005)
    assert round(np.mean(true_rule != y), 2) == 0.03
    assert 1 - LogisticRegression().fit(X, y).score(X, y) > 3 * SPIRAL_ERROR


def test_one_layer_descends_to_logistic_regression_on_iris():
    iris = load_iris()
    X, _ = solution(CHAPTER, "standardise")(iris.data, iris.data)
    backprop, y = solution(CHAPTER, "backprop"), iris.target

    def gradient(w):
        W, b = w[:12].reshape(4, 3), w[12:]
        [(dW, db)] = backprop([(W, b)], X, y)
        return np.r_[(dW + W / len(y)).ravel(), db]  # scikit-learn's default penalty

    def steepness(w):
        return np.abs(gradient(w)).max()

    w = solution(CHAPTER, "descend")(gradient, steepness, np.zeros(15), 0.5, 0.9, 100, 600)
    z = solution(CHAPTER, "forward")([(w[:12].reshape(4, 3), w[12:])], X)
    library = LogisticRegression(tol=1e-8, max_iter=1000).fit(X, y)
    assert solution(CHAPTER, "softmax")(z) == pytest.approx(library.predict_proba(X), abs=1e-4)
    counts = solution(CHAPTER, "confusion")(y, z.argmax(axis=1), 3)
    assert counts.tolist() == confusion_matrix(y, library.predict(X)).tolist()


@pytest.mark.parametrize("factor, says", [(0.05, "too unsure"), (30, "too sure")])
def test_right_classes_with_wrong_confidence_lose_credit(factor, says):
    model = solution(CHAPTER, "train_network")

    def rescaled(X, y, k, rng):
        *hidden, (W, b) = model(X, y, k, rng)
        return [*hidden, (factor * W, factor * b)]

    verdict = judge(CHAPTER, "train_network", rescaled)
    assert verdict.score == 2 and says in verdict.message


def test_a_network_that_fails_on_the_spiral_is_shown_its_mistakes():
    straight = samples(CHAPTER)["train_without_a_hidden_layer"].function
    assert judge(CHAPTER, "train_network", straight).summary["picture"]
