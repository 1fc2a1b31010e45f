"""Chapter 16's model answers: shares add up, and the rest agrees with scikit-learn."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn import inspection
from sklearn.ensemble import RandomForestRegressor

from assignments import cells, exercises, solution
from simfirst import datasets
from simfirst.exercises.ch14.trees import as_dictionary

CHAPTER = "16-interpretation"


@pytest.fixture(scope="module")
def fitted():
    """A forest of diamond prices, and 200 held-out stones as the forest rounds them."""
    stones = datasets.load("diamonds").sample(1700, random_state=16)
    stones["color"] = stones["color"].map("JIHGFED".index)
    X = stones[["carat", "y", "color", "depth", "table"]].to_numpy("float32").astype(float)
    y = np.log(stones["price"].to_numpy())
    forest = RandomForestRegressor(10, max_features=2, min_samples_leaf=3, random_state=0)
    return forest.fit(X[200:], y[200:]), X[:200], y[:200]


def test_shapley_values_add_up_to_the_forests_prediction(fitted):
    forest, X, _ = fitted
    shares = np.array([solution(CHAPTER, "shapley")(forest.predict, row, X) for row in X[:10]])
    np.testing.assert_allclose(
        forest.predict(X).mean() + shares.sum(axis=1), forest.predict(X[:10])
    )


def test_shapley_values_of_a_linear_model_are_its_centred_terms(fitted):
    _, X, _ = fitted
    weights = np.array([2, -1, 0, 0.5, 3])
    shares = solution(CHAPTER, "shapley")(lambda rows: rows @ weights, X[0], X)
    np.testing.assert_allclose(shares, weights * (X[0] - X.mean(axis=0)), atol=1e-10)


def test_tree_contributions_add_up_to_the_forests_prediction(fitted):
    forest, X, _ = fitted
    trees = [as_dictionary(tree.tree_, tree.tree_.threshold) for tree in forest]
    contributions = solution(CHAPTER, "contributions")
    totals = [start + shares.sum() for start, shares in (contributions(trees, row) for row in X)]
    np.testing.assert_allclose(totals, forest.predict(X))


def test_permutation_importance_agrees_with_scikit_learn(fitted):
    forest, X, y = fitted
    groups, rng = [[j] for j in range(5)], np.random.default_rng(0)
    seen = solution(CHAPTER, "group_importance")(forest.predict, X, y, groups, rng, 100)
    library = inspection.permutation_importance(
        forest, X, y, scoring="neg_mean_squared_error", n_repeats=100, random_state=0
    )
    # The two draw different shuffles, so they can agree only to within their Monte Carlo error.
    tolerance = 4 * library.importances_std * np.sqrt(2 / 100)
    assert np.all(np.abs(seen - library.importances_mean) < tolerance)
    assert np.all(tolerance[:2] < 0.06 * seen[:2])


@pytest.mark.parametrize("columns", [[0], [2], [1, 0], [0, 2]])
def test_partial_dependence_agrees_with_scikit_learn(fitted, columns):
    forest, X, _ = fitted
    library = inspection.partial_dependence(forest, X, columns, grid_resolution=8, method="brute")
    grids = np.meshgrid(*library["grid_values"], indexing="ij")
    settings = np.column_stack([grid.ravel() for grid in grids])
    seen = solution(CHAPTER, "dependence")(forest.predict, X, columns, settings)
    np.testing.assert_allclose(seen, library["average"].ravel())


def test_ice_curves_agree_with_scikit_learn(fitted):
    forest, X, _ = fitted
    library = inspection.partial_dependence(forest, X, [0], grid_resolution=8, kind="individual")
    seen = solution(CHAPTER, "what_if")(forest.predict, X, 0, library["grid_values"][0])
    np.testing.assert_allclose(seen + forest.predict(X)[:, None], library["individual"][0])


def test_only_the_networks_exercise_needs_pytorch():
    names = ["imports", *exercises(CHAPTER)]
    assert [name for name in names if "torch" in cells(CHAPTER)[name].source] == ["input_gradients"]
    load = "from simfirst.exercises.ch16 import chapter; chapter.exercises"
    code = f"import sys; {load}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
