import itertools
import math

import numpy as np
import pandas as pd
from sklearn import inspection
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression

from answers import right, wrong


def setting(X, columns, values):
    changed = np.array(X)
    changed[:, columns] = values
    return changed


def ice(predict, X, column, grid):
    return np.transpose([predict(setting(X, column, value)) for value in grid])


@right("what_if")
def what_if_row_by_row(predict, X, column, grid):
    return [predict(setting([r] * len(grid), column, grid)) - predict([r]) for r in X]


@right("what_if")
def what_if_in_one_call(predict, X, column, grid):
    rows = setting(X.repeat(len(grid), axis=0), column, np.tile(grid, len(X)))
    return predict(rows).reshape(len(X), -1) - predict(X)[:, None]


@wrong("what_if", "Those are the ICE curves", score=1)
def what_if_uncentred(predict, X, column, grid):
    return ice(predict, X, column, grid)


@wrong("what_if", "first value of the grid", score=1)
def what_if_from_the_left(predict, X, column, grid):
    curves = ice(predict, X, column, grid)
    return curves - curves[:, :1]


@wrong("what_if", "after overwriting", score=0)
def what_if_without_a_copy(predict, X, column, grid):
    curves = []
    for value in grid:
        X[:, column] = value
        curves.append(predict(X))
    return np.transpose(curves - predict(X))


@right("dependence")
def dependence_in_one_call(predict, X, columns, settings):
    rows = setting(np.tile(X, (len(settings), 1)), columns, settings.repeat(len(X), axis=0))
    return predict(rows).reshape(len(settings), -1).mean(axis=1)


@right("dependence")
def dependence_row_by_row(predict, X, columns, settings):
    return sum(predict(setting([row] * len(settings), columns, settings)) for row in X) / len(X)


@wrong("dependence", "the mean row", score=0)
def dependence_of_the_mean_row(predict, X, columns, settings):
    return predict(setting([X.mean(axis=0)] * len(settings), columns, settings))


@wrong("dependence", "every row", score=0)
def dependence_over_the_first_rows(predict, X, columns, settings):
    return [predict(setting(X[:100], columns, values)).mean() for values in settings]


@wrong("dependence", "Set them all at once", score=1)
def dependence_on_the_first_column(predict, X, columns, settings):
    return ice(predict, X, columns[0], settings[:, 0]).mean(axis=0)


@wrong("dependence", "need not be sorted", score=1)
def dependence_through_a_mask(predict, X, columns, settings):
    mask = np.isin(range(X.shape[1]), columns)
    return [predict(setting(X, mask, values)).mean() for values in settings]


@wrong("dependence", "does the exercise for you", score=0)
def dependence_by_the_library(predict, X, columns, settings):
    return inspection.partial_dependence(LinearRegression().fit(X, predict(X)), X, columns)


def rises(predict, X, y, groups, n_repeats, shuffle):
    def error(rows):
        return np.mean((predict(rows) - y) ** 2)

    after = [[error(setting(X, g, shuffle(X[:, g]))) for _ in range(n_repeats)] for g in groups]
    return np.mean(after, axis=1) - error(X)


@right("group_importance")
def importance_with_shared_orders(predict, X, y, groups, rng, n_repeats):
    orders = rng.random((n_repeats, len(y))).argsort(axis=1)
    tall, outcomes = np.tile(X, (n_repeats, 1)), np.tile(y, n_repeats)
    after = [predict(setting(tall, g, X[orders.ravel()][:, g])) for g in groups]
    return np.mean((after - outcomes) ** 2, axis=1) - np.mean((predict(X) - y) ** 2)


@right("group_importance")
def importance_by_shuffling_the_rest(predict, X, y, groups, rng, n_repeats):
    totals = np.zeros(len(groups))
    for _, (at, group) in itertools.product(range(n_repeats), enumerate(groups)):
        order = rng.permutation(len(y))
        after = predict(setting(X[order], group, X[:, group])) - y[order]
        totals[at] += np.mean(after**2) - np.mean((predict(X) - y) ** 2)
    return totals / n_repeats


@wrong("group_importance", "Take off the error before", score=0.5)
def importance_without_a_baseline(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, rng.permutation) + np.mean((predict(X) - y) ** 2)


@wrong("group_importance", "apart", score=1.5)
def importance_column_by_column(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, lambda part: rng.permuted(part, axis=0))


@wrong("group_importance", "One shuffle is noisy", score=0)
def importance_of_one_shuffle(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, 1, rng.permutation)


@wrong("group_importance", "no means", score=0)
def importance_by_the_mean(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, lambda part: part.mean(axis=0))


@wrong("group_importance", "still shuffled", score=0)
def importance_without_restoring(predict, X, y, groups, rng, n_repeats):
    changed, errors = X.copy(), np.zeros(len(groups))
    for at, group in enumerate(groups):
        for _ in range(n_repeats):
            changed[:, group] = rng.permutation(changed[:, group])
            errors[at] += np.mean((predict(changed) - y) ** 2) / n_repeats
    return errors - np.mean((predict(X) - y) ** 2)


@wrong("group_importance", "`rng` argument", score=2.5)
def importance_from_the_global_generator(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, np.random.permutation)


@wrong("group_importance", "against `y`")
def importance_against_the_predictions(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, predict(X), groups, n_repeats, rng.permutation)


@wrong("group_importance", "the same shuffle", score=0)
def importance_of_one_order_repeated(predict, X, y, groups, rng, n_repeats):
    order = rng.permutation(len(y))
    return rises(predict, X, y, groups, n_repeats, lambda part: part[order])


@wrong("group_importance", "makes a copy", score=0)
def importance_of_shuffling_a_copy(predict, X, y, groups, rng, n_repeats):
    changed, errors = X.copy(), np.zeros(len(groups))
    for _, (at, group) in itertools.product(range(n_repeats), enumerate(groups)):
        rng.shuffle(changed[:, group])
        errors[at] += np.mean((predict(changed) - y) ** 2) / n_repeats
    return errors - np.mean((predict(X) - y) ** 2)


@wrong("group_importance", "fewer than 3 shuffles", score=0)
def importance_one_repeat_short(predict, X, y, groups, rng, n_repeats):
    totals = np.zeros(len(groups))
    for _ in range(1, n_repeats):
        totals += rises(predict, X, y, groups, 1, rng.permutation)
    return totals / n_repeats


@wrong("group_importance", "with its sign", score=0.5)
def importance_never_negative(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, rng.permutation).clip(0)


@wrong("group_importance", "with its sign", score=0.5)
def importance_in_absolute_value(predict, X, y, groups, rng, n_repeats):
    return abs(rises(predict, X, y, groups, n_repeats, rng.permutation))


def slopes(model, Z, quantity=lambda output: output.sum()):
    import torch

    Z = torch.tensor(Z, dtype=torch.float32, requires_grad=True)
    quantity(model(Z)).backward()
    return Z.grad.numpy()


@right("input_gradients")
def gradients_through_the_scaling(model, X, x_mean, x_sd, y_sd):
    import torch

    def prediction(row):
        return y_sd * model(((row - torch.tensor(x_mean)) / torch.tensor(x_sd)).float()[None])[0, 0]

    return [torch.autograd.functional.jacobian(prediction, row) for row in torch.tensor(X)]


@right("input_gradients")
def gradients_by_differences(model, X, x_mean, x_sd, y_sd):
    import torch

    def prediction(rows):
        return y_sd * model(torch.tensor((rows - x_mean) / x_sd).float()).detach().numpy()

    nudges = np.diag(0.01 * x_sd)
    return np.hstack([(prediction(X + h) - prediction(X - h)) / (2 * h.sum()) for h in nudges])


@wrong("input_gradients", "standardised units", score=1.5)
def gradients_left_in_sds(model, X, x_mean, x_sd, y_sd):
    return slopes(model, (X - x_mean) / x_sd)


@wrong("input_gradients", "Differentiate the prediction", score=0)
def gradients_of_a_loss(model, X, x_mean, x_sd, y_sd):
    return slopes(model, (X - x_mean) / x_sd, lambda output: (output**2).mean()) * y_sd / x_sd


@wrong("input_gradients", "n times too small", score=1.5)
def gradients_of_the_mean(model, X, x_mean, x_sd, y_sd):
    return slopes(model, (X - x_mean) / x_sd, lambda output: output.mean()) * y_sd / x_sd


@wrong("input_gradients", "`X` as it is", score=0)
def gradients_at_raw_inputs(model, X, x_mean, x_sd, y_sd):
    return slopes(model, X) * y_sd / x_sd


def steps(node, row, goes_left=np.less_equal):
    if "feature" not in node:
        return []
    child = node["left"] if goes_left(row[node["feature"]], node["threshold"]) else node["right"]
    return [(node["feature"], child["value"] - node["value"]), *steps(child, row, goes_left)]


def totals(pairs, p):
    return np.array([sum(step for feature, step in pairs if feature == j) for j in range(p)])


def mean_root(trees):
    return sum(tree["value"] for tree in trees) / len(trees)


@right("contributions")
def contributions_by_recursion(trees, row):
    return mean_root(trees), np.mean([totals(steps(t, row), len(row)) for t in trees], axis=0)


@right("contributions")
def contributions_of_all_trees_in_step(trees, row):
    shares, nodes = [0.0] * len(row), trees
    while nodes := [node for node in nodes if "left" in node]:
        children = [n["right"] if row[n["feature"]] > n["threshold"] else n["left"] for n in nodes]
        for node, child in zip(nodes, children):
            shares[node["feature"]] += (child["value"] - node["value"]) / len(trees)
        nodes = children
    return [mean_root(trees), shares]


@wrong("contributions", "asked about twice", score=0)
def contributions_overwritten(trees, row):
    latest = [totals(dict(steps(tree, row)).items(), len(row)) for tree in trees]
    return mean_root(trees), np.mean(latest, axis=0)


@wrong("contributions", "sum over the trees", score=1.5)
def contributions_summed(trees, row):
    return mean_root(trees), sum(totals(steps(tree, row), len(row)) for tree in trees)


@wrong("contributions", "use `<=`", score=2.5)
def contributions_strictly_below(trees, row):
    each = [totals(steps(tree, row, np.less), len(row)) for tree in trees]
    return mean_root(trees), np.mean(each, axis=0)


def worth(predict, row, background, known):
    return predict(setting(background, list(known), row[list(known)])).mean()


def over_orders(predict, row, background, orders):
    gains = [
        np.diff([worth(predict, row, background, order[:k]) for k in range(len(row) + 1)])[
            np.argsort(order)
        ]
        for order in orders
    ]
    return np.mean(gains, axis=0)


def subsets(features):
    return [s for k in range(len(features) + 1) for s in itertools.combinations(features, k)]


def over_sets(predict, row, background, weight):
    def gain(j, known):
        return worth(predict, row, background, (*known, j)) - worth(predict, row, background, known)

    p = len(row)
    return [sum(weight(len(s)) * gain(j, s) for s in subsets({*range(p)} - {j})) for j in range(p)]


@right("shapley")
def shapley_by_orders(predict, row, background):
    return over_orders(predict, row, background, itertools.permutations(range(len(row))))


@right("shapley")
def shapley_by_dividends(predict, row, background):
    shares, dividends = np.zeros(len(row)), {}
    for known in subsets(range(len(row))):
        paid = sum(dividends[smaller] for smaller in subsets(known)[:-1])
        dividends[known] = worth(predict, row, background, known) - paid
        shares[list(known)] += dividends[known] / max(len(known), 1)
    return shares


@right("shapley")
def shapley_by_the_formula(predict, row, background):
    p, f = len(row), math.factorial
    return over_sets(predict, row, background, lambda k: f(k) * f(p - k - 1) / f(p))


@wrong("shapley", "every set equally", score=1)
def shapley_unweighted(predict, row, background):
    return over_sets(predict, row, background, lambda k: 0.5 ** (len(row) - 1))


@wrong("shapley", "single order", score=0)
def shapley_of_one_order(predict, row, background):
    return over_orders(predict, row, background, [range(len(row))])


@wrong("shapley", "with their means", score=0.5)
def shapley_against_the_mean_row(predict, row, background):
    orders = itertools.permutations(range(len(row)))
    return over_orders(predict, row, background.mean(axis=0)[None], orders)


@wrong("shapley", "when it is last", score=0)
def shapley_by_leaving_one_out(predict, row, background):
    return over_sets(predict, row, background, lambda k: k == len(row) - 1)


def switched(model, X, y, name, high, low):
    model.fit(X, y)
    return np.mean(model.predict(X.assign(**{name: high})) - model.predict(X.assign(**{name: low})))


def effect_given(staff, controls, model):
    return switched(model, staff[["course", *controls]], staff["pay"], "course", 1, 0)


@right("course_effect")
def effect_by_a_cubic(staff):
    powers = staff.assign(square=staff["experience"] ** 2, cube=staff["experience"] ** 3)
    return effect_given(powers, ["degree", "experience", "square", "cube"], LinearRegression())


@right("course_effect")
def effect_by_a_forest(staff):
    forest = RandomForestRegressor(20, min_samples_leaf=5)
    return effect_given(staff, ["degree", "experience"], forest)


@right("course_effect")
def effect_within_bands(staff):
    bands = staff.assign(band=staff["experience"] // 2).groupby(["band", "degree", "course"])
    means = bands["pay"].mean().unstack()
    return (means[1] - means[0]).mean()


@wrong("course_effect", "a consequence of the course", score=0)
def effect_given_everything(staff):
    controls = ["degree", "experience", "skill", "car"]
    return effect_given(staff, controls, HistGradientBoostingRegressor(max_iter=40))


@wrong("course_effect", "a consequence of the course", score=0)
def effect_given_skill(staff):
    controls = ["degree", "experience", "skill"]
    return effect_given(staff, controls, HistGradientBoostingRegressor(max_iter=40))


@wrong("course_effect", "plain gap", score=0)
def effect_without_controls(staff):
    return effect_given(staff, [], LinearRegression())


@wrong("course_effect", "a model that can bend", score=0)
def effect_by_a_straight_line(staff):
    return effect_given(staff, ["degree", "experience"], LinearRegression())


def coded(diamonds):
    orders = {
        "cut": ["Fair", "Good", "Very Good", "Premium", "Ideal"],
        "color": sorted("DEFGHIJ", reverse=True),
        "clarity": ["I1", "SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF"],
    }
    ranks = {name: pd.Categorical(diamonds[name], order).codes for name, order in orders.items()}
    X, y = diamonds[["carat"]].assign(**ranks).astype(float), np.log(diamonds["price"])
    return X, y, y[X["color"] == 6].mean() - y[X["color"] == 0].mean()


def booster():
    return HistGradientBoostingRegressor(random_state=0)


@right("colour_gaps")
def gaps_by_the_library(diamonds):
    X, y, observed = coded(diamonds)
    curve = inspection.partial_dependence(booster().fit(X, y), X, ["color"], method="brute")
    return observed, curve["average"][0, -1] - curve["average"][0, 0]


@right("colour_gaps")
def gaps_with_other_codes_and_columns(diamonds):
    X, y, observed = coded(diamonds)
    return [observed, switched(booster(), X.iloc[:, ::-1] + 1, y, "color", 7, 1)]


@wrong("colour_gaps", "Give every stone that colour", score=0)
def gaps_among_stones_of_each_colour(diamonds):
    X, y, observed = coded(diamonds)
    fitted = booster().fit(X, y).predict(X)
    return observed, fitted[X["color"] == 6].mean() - fitted[X["color"] == 0].mean()


@wrong("colour_gaps", "not for one average stone", score=0)
def gaps_for_the_average_stone(diamonds):
    X, y, observed = coded(diamonds)
    pair = pd.DataFrame([X.mean()] * 2).assign(color=[0, 6])
    return observed, np.diff(booster().fit(X, y).predict(pair))[0]


@wrong("colour_gaps", "brute", score=0)
def gaps_by_the_librarys_short_cut(diamonds):
    X, y, observed = coded(diamonds)
    curve = inspection.partial_dependence(booster().fit(X, y), X, ["color"])["average"][0]
    return observed, curve[-1] - curve[0]


@wrong("colour_gaps", "Keep them all", score=0)
def gaps_without_repeated_rows(diamonds):
    X, y, observed = coded(diamonds.drop_duplicates())
    return observed, switched(booster(), X, y, "color", 6, 0)


@wrong("colour_gaps", "J less D", score=0)
def gaps_with_the_codes_reversed(diamonds):
    X, y, observed = coded(diamonds)
    return observed, switched(booster(), X, y, "color", 0, 6)
