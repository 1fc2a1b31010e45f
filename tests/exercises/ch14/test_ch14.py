"""Chapter 14's model answers, put together, against scikit-learn."""

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from assignments import solution

CHAPTER = "14-trees"


def world(seed, n):
    """Features in 64ths, which scikit-learn's `float32` holds exactly."""
    rng = np.random.default_rng(seed)
    X = rng.integers(-128, 129, size=(n, 3)) / 64
    return X, np.sin(2 * X[:, 0]) + (X[:, 1] > 0) * X[:, 2] + rng.normal(scale=0.5, size=n)


def fitter(max_depth, min_leaf, rng=None):
    """Trees made of the model answers. With `rng`, each split is offered two features."""
    predict, best, grow, random = (
        solution(CHAPTER, name)
        for name in ("predict_tree", "best_split", "grow_tree", "random_split")
    )

    def search(X, y):
        return best(X, y, min_leaf)

    def fit(X, y):
        find_split = search if rng is None else lambda X, y: random(X, y, 2, search, rng)
        tree = grow(X, y, max_depth, find_split)
        return lambda rows: predict(tree, rows)

    return fit


@pytest.mark.parametrize("max_depth, min_leaf", [(1, 1), (3, 1), (4, 7), (30, 3)])
def test_a_tree_agrees_with_scikit_learn(max_depth, min_leaf):
    X, y = world(0, 120)
    library = DecisionTreeRegressor(max_depth=max_depth, min_samples_leaf=min_leaf, random_state=0)
    seen = fitter(max_depth, min_leaf)(X, y)(X)
    np.testing.assert_allclose(seen, library.fit(X, y).predict(X), atol=1e-10)


def test_boosting_agrees_with_scikit_learn_in_every_round():
    X, y = world(1, 80)
    stages = solution(CHAPTER, "boost")(fitter(2, 5), lambda y, f: f - y, X, y, X, 0.3, 15)
    library = GradientBoostingRegressor(
        learning_rate=0.3, n_estimators=15, max_depth=2, min_samples_leaf=5, random_state=0
    )
    np.testing.assert_allclose(stages, list(library.fit(X, y).staged_predict(X)), atol=1e-10)


def test_the_out_of_bag_error_agrees_with_scikit_learn():
    X, y = world(2, 150)
    forest = RandomForestRegressor(40, max_features=2, oob_score=True, random_state=0).fit(X, y)
    predictions = np.array([tree.predict(X) for tree in forest])
    seen = solution(CHAPTER, "oob_error")(predictions, np.array(forest.estimators_samples_), y)
    assert seen == pytest.approx(np.mean((forest.oob_prediction_ - y) ** 2))


def test_a_forest_beats_one_tree_and_scores_like_scikit_learns():
    (X, y), (X_new, y_new) = world(3, 120), world(4, 2000)
    rng = np.random.default_rng(5)
    guesses = [
        fitter(30, 1)(X, y)(X_new),
        solution(CHAPTER, "bag")(fitter(30, 1, rng), X, y, X_new, rng, 40),
        RandomForestRegressor(40, max_features=2, random_state=0).fit(X, y).predict(X_new),
    ]
    tree, forest, library = np.mean((np.array(guesses) - y_new) ** 2, axis=1)
    assert forest < 0.8 * tree
    assert forest == pytest.approx(library, rel=0.1)
