"""Whole trees, as dictionaries of dictionaries: following one, and growing one."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.tree import DecisionTreeRegressor

from simfirst.checks import (
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_number,
    case,
    diagnosed,
    expect_close,
    wrong_form,
)
from simfirst.exercises.ch14 import chapter
from simfirst.exercises.ch14.reading import (
    AT_MOST,
    NO_SPLIT,
    SWAPPED,
    TREES,
    Split,
    as_feature,
    chequerboard,
    distinct_values,
    library_split,
    loss_of,
)

Tree = dict[str, Any]
Search = Callable[[Array, Array], Split]

COLUMN_ZERO = 'You always ask about column 0. Each node names its own `"feature"`.'


def as_dictionary(nodes: Any, thresholds: Array, at: int = 0) -> Tree:
    """A scikit-learn `tree_` in the assignment's form."""
    node: Tree = {"value": float(nodes.value[at].item())}
    if nodes.children_left[at] >= 0:
        node["feature"], node["threshold"] = int(nodes.feature[at]), float(thresholds[at])
        node["left"] = as_dictionary(nodes, thresholds, nodes.children_left[at])
        node["right"] = as_dictionary(nodes, thresholds, nodes.children_right[at])
    return node


def _walking_mistakes(model: Any, tree: Tree, rows: Array) -> Iterator[Mistake]:
    high = rows[:, tree["feature"]] > tree["threshold"]
    sides = tree["left"]["value"], tree["right"]["value"]
    yield Mistake(np.where(high, *sides), SWAPPED, name="sides-swapped")
    early = "You stop after one question. Go on until you reach a leaf."
    yield Mistake(np.where(~high, *sides), early, name="one-question")
    if tree["feature"]:
        root = 'You return the value of the root. Every node has a `"value"`; a leaf is one with '
        yield Mistake(tree["value"], f"{root}no children.", name="root-value")
    else:
        zero = "You take a node that asks about column 0 for a leaf. In an `if`, 0 counts as false."
        yield Mistake(tree["value"], zero, name="feature-zero")
    yield Mistake(model.predict(rows[:, [0, 0, 0]]), COLUMN_ZERO, name="always-column-zero")
    for row in (rows[:1], rows[-1:]):
        same = (
            "All your rows end in the same leaf. Does each row start again from the root, and do "
            "you compare its feature with the node's threshold, not the node's value?"
        )
        yield Mistake(model.predict(row)[0], same, name="one-leaf-for-all")


@chapter.exercise(points=2)
def check_predict_tree(answer: Answer, rng: Generator) -> Steps:
    def predicted(tree: Tree, rows: Array) -> Array:
        hint = "Return one prediction for each row of `X`."
        return answer.array(tree, rows, shape=(len(rows),), hint=hint)

    X = rng.integers(-4, 4, size=(80, 3))
    for depth, column, n in [(1, 2, 14), (1, 0, 14), (3, 1, 30), (9, 2, 60)]:
        y = 12 * (X[:, column] >= 0) + X.sum(axis=1) / 2 + rng.normal(size=80)
        model = DecisionTreeRegressor(max_depth=depth, random_state=0).fit(X, y)
        # Whole numbers never meet a threshold that ends in a half.
        tree = as_dictionary(model.tree_, np.floor(model.tree_.threshold) + 0.5)
        rows = rng.integers(-4, 4, size=(n, 3)).astype(float)
        expect_close(
            predicted(tree, rows),
            expected := model.predict(rows),
            f"For a tree of depth {model.get_depth()}",
            mistakes=_walking_mistakes(model, tree, rows),
            otherwise="Does each row, in order, meet each node's own feature and threshold?",
        )
    yield Earned(1.5, "Every row finds its leaf.")
    expect_close(predicted(tree, rows.astype(int)), expected, "With integers in `X`")
    tree = as_dictionary(model.tree_, np.floor(model.tree_.threshold))
    strict = [Mistake(model.predict(rows + 1), AT_MOST, name="strictly-below")]
    expect_close(predicted(tree, rows), expected, "With rows on thresholds", mistakes=strict)
    with case("For a single row"):
        expect_close(predicted(tree, rows[:1]), expected[:1])
    with diagnosed(
        "Your code takes for granted that the root is split. A tree may be a single leaf.",
        name="root-must-be-split",
        when=lambda failure: failure.error == "KeyError",
    ):
        seen = predicted({"value": float(y[0])}, rows[:4])
        expect_close(seen, np.full(4, y[0]), "For a tree that is a single leaf")
    yield Earned(0.5, "So does a row on a threshold, a lone row, and a row in a tree of one leaf.")


def _entry(node: Any, key: str, place: str) -> Any:
    if not isinstance(node, dict):
        raise wrong_form(node, "a dictionary, like every node", f"`{place}`")
    if key not in node:
        raise NotYet(
            f'`{place}` has no `"{key}"`. Every node has a `"value"`, and one that is split also '
            'has a `"feature"`, a `"threshold"`, a `"left"` and a `"right"`.',
            name="key-missing",
            cause=Cause.FORM,
        )
    return node[key]


def _expect_node(
    node: Any,
    X: Array,
    y: Array,
    depth: int,
    search: Search,
    place: str,
    slips: list[Mistake],
    data: tuple[Array, Array],
) -> None:
    """Follow the student's own splits down, so that a different tie-break costs nothing."""
    median = Mistake(np.median(y), "That is the median. A node predicts its mean.", name="median")
    expect_close(
        as_number(_entry(node, "value", place), f"The value of `{place}`"),
        y.mean(),
        f"For the value of `{place}`, which holds {len(y)} row(s)",
        mistakes=[*slips, median],
        otherwise="Is a node's value the mean outcome of the rows that reach it?",
    )
    feature, _, loss = search(X, y) if depth else NO_SPLIT
    if node.get("left") is None:
        if feature is not None:
            if node.get("feature") is not None:  # It asks a question, so it is not meant as a leaf.
                _entry(node, "left", place)
            raise NotYet(
                f"`{place}` is a leaf, though it may go {depth} level(s) deeper and `find_split` "
                "finds a split. A `max_depth` of 1 allows one question. Neither the loss nor the "
                "number of rows is a reason to stop.",
                name="stops-early",
            )
        return
    if not depth:
        raise NotYet(
            f"Your tree is too deep: `{place}` is split. Each child may ask one question fewer "
            "than its parent, and a depth of 0 is one leaf.",
            name="too-deep",
        )
    j = as_feature(_entry(node, "feature", place), X.shape[1], f"`{place}`'s feature")
    column = X[:, j]
    threshold = as_number(_entry(node, "threshold", place), f"The threshold of `{place}`")
    low = ~(column > threshold)
    if feature is None or not agrees(loss_of(y, low), loss):
        raise NotYet(
            f"The split at `{place}` is not the one that `find_split` gives for its {len(y)} "
            "row(s). Call the argument `find_split` at every node, on that node's own rows.",
            name="other-split",
        )
    for side, is_low in [("left", True), ("right", False)]:
        rows, parent = low == is_low, "That is its parent's mean. Hand each child its own rows."
        strict, zero = (column < threshold) == is_low, (X[:, 0] <= threshold) == is_low
        anywhere = data[1][(data[0][:, j] <= threshold) == is_low].mean()
        forgot = "You apply the last question to all the data. Split only the parent's rows."
        twice = "That is the mean of the left child's rows. The right child gets the other ones."
        slips = [
            Mistake(y.mean(), parent, name="parents-rows"),
            # The right child is reached only if the left one holds its own rows.
            Mistake(y[~rows].mean(), SWAPPED, name="sides-swapped")
            if is_low
            else Mistake(y[~rows].mean(), twice, name="left-rows-twice"),
            Mistake(y[strict].mean(), AT_MOST, name="strictly-below"),
            Mistake(y[zero].mean(), COLUMN_ZERO, name="always-column-zero"),
            Mistake(anywhere, forgot, name="earlier-questions-forgotten"),
        ]
        child, name = _entry(node, side, place), f'{place}["{side}"]'
        _expect_node(child, X[rows], y[rows], depth - 1, search, name, slips, data)


def _fussy(X: Array, y: Array) -> Split:
    """Wants four rows a side, and puts the threshold on the last value that goes left."""
    feature, threshold, loss = library_split(X, y, min_leaf=4)
    if feature is not None and threshold is not None:
        column = np.asarray(X)[:, feature]
        threshold = float(column[column <= threshold].max())
    return feature, threshold, loss


@chapter.exercise(points=3, banned=TREES, integers=[0, 1])
def check_grow_tree(answer: Answer, rng: Generator) -> Steps:
    def world(n: int) -> tuple[Array, Array]:
        X = distinct_values(rng, n, 3)
        y = 5 + 20 * (X[:, 2] > np.median(X[:, 2])) + 4 * X[:, 1] / n + rng.normal(size=n)
        return X, y.round(3)

    def expect_tree(X: Array, y: Array, depth: int, search: Search = library_split) -> None:
        with case(f"With `max_depth={depth}`"):
            _expect_node(answer(X, y, depth, search), X, y, depth, search, "tree", [], (X, y))

    X, y = world(20)
    expect_tree(X, y, 1)
    with diagnosed(
        "Your tree goes wrong when the split is on column 0, and is right when the same column "
        "comes last. Do you test `feature is None`? `not feature` is also true for 0.",
        name="feature-zero",
        when=lambda _: True,  # The call above was the control.
    ):
        expect_tree(X[:, ::-1], y, 1)
    for n, depth in [(20, 0), (30, 2), (50, 3)]:
        expect_tree(*world(n), depth)
    yield Earned(2, "Each node holds its rows' mean and their best split, down to `max_depth`.")
    # Any other search would put the outlier on a side of its own.
    expect_tree(X, y + 200 * (X[:, 1] == X[:, 1].max()), 1, _fussy)
    with diagnosed(
        "Your code raises an error when `find_split` returns a feature of `None`. Do you stop "
        "there? That node is a leaf.",
        name="none-not-handled",
        when=lambda failure: failure.cause is Cause.RAISED,
    ):
        expect_tree(X, y, 1, lambda X, y: NO_SPLIT)
    X, y = world(40)
    expect_tree(X - 20, y.astype(int), 8, _fussy)
    expect_tree(*world(8), 20)
    expect_tree(*chequerboard(), 2)
    yield Earned(1, "You follow `find_split`, and stop where it finds nothing.")
