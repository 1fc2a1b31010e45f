import functools
import itertools
import math

import numpy as np
import pandas as pd
from sklearn import inspection
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression

from answers import right, wrong
from simfirst.exercises.ch16.effects import workers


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


@wrong("what_if", "Those are the ICE curves", score=1, mistake="ice-curves")
def what_if_uncentred(predict, X, column, grid):
    return ice(predict, X, column, grid)


@wrong("what_if", "first value of the grid", score=1, mistake="from-first-value")
def what_if_from_the_left(predict, X, column, grid):
    curves = ice(predict, X, column, grid)
    return curves - curves[:, :1]


@wrong("what_if", "after overwriting", score=0, mistake="from-last-value")
def what_if_without_a_copy(predict, X, column, grid):
    curves = []
    for value in grid:
        X[:, column] = value
        curves.append(predict(X))
    return np.transpose(curves - predict(X))


@wrong("what_if", "new minus old", score=1, mistake="opposite-sign")
def what_if_backwards(predict, X, column, grid):
    return predict(X)[:, None] - ice(predict, X, column, grid)


@wrong("what_if", "a mean prediction", score=0, mistake="from-a-mean")
def what_if_from_the_mean(predict, X, column, grid):
    return ice(predict, X, column, grid) - predict(X).mean()


@wrong("what_if", "add the grid", score=0, mistake="added")
def what_if_added(predict, X, column, grid):
    return ice(predict, X, column, [X[:, column] + value for value in grid]) - predict(X)[:, None]


@wrong("what_if", "no copy", score=0, mistake="no-change")
def what_if_through_an_alias(predict, X, column, grid):
    changed, curves = X, []
    for value in grid:
        changed[:, column] = value
        curves.append(predict(changed) - predict(X))
    return np.transpose(curves)


@wrong("what_if", "transposed", score=1, mistake="transposed")
def what_if_transposed(predict, X, column, grid):
    return [predict(setting(X, column, value)) - predict(X) for value in grid]


@wrong("what_if", "`(n, 1)`", score=1, mistake="broadcast-along-grid")
def what_if_along_the_grid(predict, X, column, grid):
    return ice(predict, X, column, grid) - predict(X)


@wrong("what_if", "overwrite a row", score=0, mistake="row-overwritten")
def what_if_in_a_row(predict, X, column, grid):
    changed, curves = X.copy(), []
    for value in grid:
        changed[column] = value
        curves.append(predict(changed) - predict(X))
    return np.transpose(curves)


@wrong("what_if", score=0, mistake="from-a-mean")
def what_if_from_the_mean_curve(predict, X, column, grid):
    curves = ice(predict, X, column, grid)
    return curves - curves.mean(axis=0)


@wrong("what_if", score=0, mistake="other-level")
def what_if_from_the_average_row(predict, X, column, grid):
    return ice(predict, X, column, grid) - predict(X.mean(axis=0, keepdims=True))


@right("dependence")
def dependence_in_one_call(predict, X, columns, settings):
    rows = setting(np.tile(X, (len(settings), 1)), columns, settings.repeat(len(X), axis=0))
    return predict(rows).reshape(len(settings), -1).mean(axis=1)


@right("dependence")
def dependence_row_by_row(predict, X, columns, settings):
    return sum(predict(setting([row] * len(settings), columns, settings)) for row in X) / len(X)


@wrong("dependence", "typical row", score=0, mistake="typical-row")
def dependence_of_the_mean_row(predict, X, columns, settings):
    return predict(setting([X.mean(axis=0)] * len(settings), columns, settings))


@wrong("dependence", "every row", score=0)
def dependence_over_the_first_rows(predict, X, columns, settings):
    return [predict(setting(X[:100], columns, values)).mean() for values in settings]


@wrong("dependence", "Set them all at once", score=1, mistake="one-column-set")
def dependence_on_the_first_column(predict, X, columns, settings):
    return ice(predict, X, columns[0], settings[:, 0]).mean(axis=0)


@wrong("dependence", "need not be sorted", score=1, mistake="columns-sorted")
def dependence_through_a_mask(predict, X, columns, settings):
    mask = np.isin(range(X.shape[1]), columns)
    return [predict(setting(X, mask, values)).mean() for values in settings]


@wrong("dependence", "rules out", score=0)
def dependence_by_the_library(predict, X, columns, settings):
    return inspection.partial_dependence(LinearRegression().fit(X, predict(X)), X, columns)


def each_setting(predict, X, columns, settings):
    return np.array([predict(setting(X, columns, values)) for values in settings])


@wrong("dependence", "to zero", score=0, mistake="others-zeroed")
def dependence_among_zeros(predict, X, columns, settings):
    return each_setting(predict, np.zeros_like(X), columns, settings).mean(axis=1)


@wrong("dependence", "median", score=0, mistake="median")
def dependence_by_the_median(predict, X, columns, settings):
    return np.median(each_setting(predict, X, columns, settings), axis=1)


@wrong("dependence", "the sum", score=0, mistake="sum")
def dependence_summed(predict, X, columns, settings):
    return each_setting(predict, X, columns, settings).sum(axis=1)


@wrong("dependence", "each setting", score=0, mistake="wrong-axis")
def dependence_over_the_settings(predict, X, columns, settings):
    return each_setting(predict, X, columns, settings).mean(axis=0)


@wrong("dependence", "level itself", score=0, mistake="centred")
def dependence_centred(predict, X, columns, settings):
    return each_setting(predict, X, columns, settings).mean(axis=1) - predict(X).mean()


@wrong("dependence", "first columns", score=0, mistake="first-columns")
def dependence_by_position(predict, X, columns, settings):
    return each_setting(predict, X, range(len(columns)), settings).mean(axis=1)


@wrong("dependence", "changed table", score=0, mistake="nothing-set")
def dependence_set_in_a_copy(predict, X, columns, settings):
    changed, means = X.copy(), []
    for values in settings:
        changed[:, columns][:] = values
        means.append(predict(changed).mean())
    return means


@wrong("dependence", score=1, mistake="columns-set-apart")
def dependence_column_by_column(predict, X, columns, settings):
    out = []
    for s in settings:
        each = []
        for c, v in zip(columns, s):
            Z = X.copy()
            Z[:, c] = v
            each.append(predict(Z).mean())
        out.append(np.mean(each))
    return np.array(out)


def rises(predict, X, y, groups, n_repeats, shuffle, loss=lambda misses: np.mean(misses**2)):
    def error(rows):
        return loss(predict(rows) - y)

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


@wrong("group_importance", "Subtract the error before", score=0.5, mistake="no-baseline")
def importance_without_a_baseline(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, rng.permutation) + np.mean((predict(X) - y) ** 2)


@wrong("group_importance", "apart", score=1.5, mistake="columns-shuffled-apart")
def importance_column_by_column(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, lambda part: rng.permuted(part, axis=0))


@wrong("group_importance", "One shuffle is noisy", score=0, mistake="too-few-shuffles")
def importance_of_one_shuffle(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, 1, rng.permutation)


@wrong("group_importance", "no means", score=0, mistake="not-a-shuffle")
def importance_by_the_mean(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, lambda part: part.mean(axis=0))


@wrong("group_importance", "still shuffled", score=0, mistake="not-restored")
def importance_without_restoring(predict, X, y, groups, rng, n_repeats):
    changed, errors = X.copy(), np.zeros(len(groups))
    for at, group in enumerate(groups):
        for _ in range(n_repeats):
            changed[:, group] = rng.permutation(changed[:, group])
            errors[at] += np.mean((predict(changed) - y) ** 2) / n_repeats
    return errors - np.mean((predict(X) - y) ** 2)


@wrong("group_importance", "`rng` argument", score=2.5, mistake="other-generator")
def importance_from_the_global_generator(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, np.random.permutation)


@wrong("group_importance", "against `y`", score=0, mistake="against-the-predictions")
def importance_against_the_predictions(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, predict(X), groups, n_repeats, rng.permutation)


@wrong("group_importance", "the same shuffle", score=0, mistake="same-shuffle")
def importance_of_one_order_repeated(predict, X, y, groups, rng, n_repeats):
    order = rng.permutation(len(y))
    return rises(predict, X, y, groups, n_repeats, lambda part: part[order])


@wrong("group_importance", "makes a copy", score=0, mistake="nothing-shuffled")
def importance_of_shuffling_a_copy(predict, X, y, groups, rng, n_repeats):
    changed, errors = X.copy(), np.zeros(len(groups))
    for _, (at, group) in itertools.product(range(n_repeats), enumerate(groups)):
        rng.shuffle(changed[:, group])
        errors[at] += np.mean((predict(changed) - y) ** 2) / n_repeats
    return errors - np.mean((predict(X) - y) ** 2)


@wrong("group_importance", "2 time(s)", score=0, mistake="too-few-shuffles")
def importance_one_repeat_short(predict, X, y, groups, rng, n_repeats):
    totals = np.zeros(len(groups))
    for _ in range(1, n_repeats):
        totals += rises(predict, X, y, groups, 1, rng.permutation)
    return totals / n_repeats


@wrong("group_importance", "with its sign", score=0.5, mistake="never-negative")
def importance_never_negative(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, rng.permutation).clip(0)


@wrong("group_importance", "with its sign", score=0.5, mistake="never-negative")
def importance_in_absolute_value(predict, X, y, groups, rng, n_repeats):
    return abs(rises(predict, X, y, groups, n_repeats, rng.permutation))


@right("group_importance")
def importance_with_a_column_put_back(predict, X, y, groups, rng, n_repeats):
    changed, errors = X.copy(), np.zeros(len(groups))
    for at, group in enumerate(groups):
        for _ in range(n_repeats):
            changed[:, group] = rng.permutation(changed[:, group])
            errors[at] += sum((predict([row])[0] - v) ** 2 for row, v in zip(changed, y)) / len(y)
        changed[:, group] = X[:, group]
    return errors / n_repeats - np.mean((predict(X) - y) ** 2)


@wrong("group_importance", "after minus before", score=0.5, mistake="opposite-sign")
def importance_backwards(predict, X, y, groups, rng, n_repeats):
    return -rises(predict, X, y, groups, n_repeats, rng.permutation)


@wrong("group_importance", "ratios", score=0, mistake="ratio")
def importance_as_a_share(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, rng.permutation) / np.mean((predict(X) - y) ** 2)


@wrong("group_importance", "root", score=0, mistake="root")
def importance_by_rmse(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, rng.permutation, lambda e: np.mean(e**2) ** 0.5)


@wrong("group_importance", "Square", score=0, mistake="absolute")
def importance_by_absolute_errors(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, rng.permutation, lambda e: abs(e).mean())


@wrong("group_importance", "a sum", score=0.5, mistake="sum")
def importance_by_sums_of_squares(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, rng.permutation, lambda e: e @ e)


@wrong("group_importance", "last shuffle", score=0, mistake="last-shuffle")
def importance_of_the_last_repeat(predict, X, y, groups, rng, n_repeats):
    for _ in range(n_repeats):
        result = rises(predict, X, y, groups, 1, rng.permutation)
    return result


@wrong("group_importance", "afresh", score=0, mistake="carried-over")
def importance_with_one_running_total(predict, X, y, groups, rng, n_repeats):
    return np.cumsum(rises(predict, X, y, groups, n_repeats, rng.permutation))


@wrong("group_importance", "all at once", score=1.5, mistake="group-never-shuffled")
def importance_of_first_members(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, [group[:1] for group in groups], n_repeats, rng.permutation)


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


@wrong("input_gradients", "standardised units", score=1.5, mistake="standardised-units")
def gradients_left_in_sds(model, X, x_mean, x_sd, y_sd):
    return slopes(model, (X - x_mean) / x_sd)


@wrong("input_gradients", "Differentiate the prediction", score=0, mistake="squared-output")
def gradients_of_a_loss(model, X, x_mean, x_sd, y_sd):
    return slopes(model, (X - x_mean) / x_sd, lambda output: (output**2).mean()) * y_sd / x_sd


@wrong("input_gradients", "n times too small", score=1.5, mistake="mean-of-outputs")
def gradients_of_the_mean(model, X, x_mean, x_sd, y_sd):
    return slopes(model, (X - x_mean) / x_sd, lambda output: output.mean()) * y_sd / x_sd


@wrong("input_gradients", "`X` as it is", score=0, mistake="raw-inputs")
def gradients_at_raw_inputs(model, X, x_mean, x_sd, y_sd):
    return slopes(model, X) * y_sd / x_sd


@wrong("input_gradients", "outcome is still", score=1.5, mistake="outcome-standardised")
def gradients_without_y_sd(model, X, x_mean, x_sd, y_sd):
    return slopes(model, (X - x_mean) / x_sd) / x_sd


@wrong("input_gradients", "features are still", score=1.5, mistake="features-standardised")
def gradients_without_x_sd(model, X, x_mean, x_sd, y_sd):
    return slopes(model, (X - x_mean) / x_sd) * y_sd


@wrong("input_gradients", "wrong side", score=1.5, mistake="factor-upside-down")
def gradients_upside_down(model, X, x_mean, x_sd, y_sd):
    return slopes(model, (X - x_mean) / x_sd) * x_sd / y_sd


@wrong("input_gradients", "twice", score=1.5, mistake="scaled-twice")
def gradients_scaled_twice(model, X, x_mean, x_sd, y_sd):
    import torch

    def scaled(rows):
        return model(((rows - torch.tensor(x_mean)) / torch.tensor(x_sd)).float())

    return slopes(scaled, X) * y_sd / x_sd


@wrong("input_gradients", "signs", score=1.5, mistake="absolute")
def gradients_in_absolute_value(model, X, x_mean, x_sd, y_sd):
    return abs(slopes(model, (X - x_mean) / x_sd)) * y_sd / x_sd


@wrong("input_gradients", "`x_mean`", score=0, mistake="not-centred")
def gradients_uncentred(model, X, x_mean, x_sd, y_sd):
    return slopes(model, X / x_sd) * y_sd / x_sd


@wrong("input_gradients", "its own mean and SD", score=0, mistake="own-mean-and-sd")
def gradients_standardised_afresh(model, X, x_mean, x_sd, y_sd):
    return slopes(model, (X - X.mean(axis=0)) / X.std(axis=0)) * y_sd / x_sd


@wrong("input_gradients", "of its own", score=0, mistake="rows-pooled")
def gradients_averaged(model, X, x_mean, x_sd, y_sd):
    return slopes(model, (X - x_mean) / x_sd).mean(axis=0) * y_sd / x_sd


@wrong("input_gradients", score=0, mistake="mean-added")
def gradients_unstandardised_like_data(model, X, x_mean, x_sd, y_sd):
    return slopes(model, (X - x_mean) / x_sd) * x_sd + x_mean


@wrong("input_gradients", score=0, mistake="one-row")
def gradients_of_the_first_output(model, X, x_mean, x_sd, y_sd):
    import torch

    z = torch.tensor((X - x_mean) / x_sd, dtype=torch.float32, requires_grad=True)
    (g,) = torch.autograd.grad(model(z)[0, 0], z)
    return g.numpy() * y_sd / x_sd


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


@wrong("contributions", "asked about twice", score=0, mistake="overwritten")
def contributions_overwritten(trees, row):
    latest = [totals(dict(steps(tree, row)).items(), len(row)) for tree in trees]
    return mean_root(trees), np.mean(latest, axis=0)


@wrong("contributions", "sum over the trees", score=1.5, mistake="sum-over-trees")
def contributions_summed(trees, row):
    return mean_root(trees), sum(totals(steps(tree, row), len(row)) for tree in trees)


@wrong("contributions", "use `<=`", score=2.5, mistake="strictly-below")
def contributions_strictly_below(trees, row):
    each = [totals(steps(tree, row, np.less), len(row)) for tree in trees]
    return mean_root(trees), np.mean(each, axis=0)


def by_rule(trees, row, rule):
    """`rule` turns a tree's list of (feature, step) into what is credited."""
    return mean_root(trees), np.mean([totals(rule(steps(t, row)), len(row)) for t in trees], axis=0)


def per_tree(trees, row):
    return np.array([totals(steps(tree, row), len(row)) for tree in trees])


def running(pairs, start):
    return [(j, start + sum(s for _, s in pairs[: k + 1])) for k, (j, _) in enumerate(pairs)]


@wrong("contributions", "reversed", score=0, mistake="opposite-sign")
def contributions_backwards(trees, row):
    return by_rule(trees, row, lambda pairs: [(j, -step) for j, step in pairs])


@wrong("contributions", "signs", score=0, mistake="absolute")
def contributions_absolute(trees, row):
    return by_rule(trees, row, lambda pairs: [(j, abs(step)) for j, step in pairs])


@wrong("contributions", "swapped", score=0, mistake="sides-swapped")
def contributions_mirrored(trees, row):
    return mean_root(trees), np.mean(
        [totals(steps(t, row, np.greater), len(row)) for t in trees], 0
    )


@wrong("contributions", "value itself", score=0, mistake="values-not-steps")
def contributions_of_values(trees, row):
    return by_rule(trees, row, lambda pairs: running(pairs, mean_root(trees)))


@wrong("contributions", "from the root", score=0, mistake="steps-from-root")
def contributions_from_the_root(trees, row):
    return by_rule(trees, row, lambda pairs: running(pairs, 0))


@wrong("contributions", "2 of 3", score=0, mistake="stops-early")
def contributions_without_the_leaf(trees, row):
    return by_rule(trees, row, lambda pairs: pairs[:-1])


@wrong("contributions", "child's feature", score=0, mistake="childs-feature")
def contributions_to_the_child(trees, row):
    return by_rule(trees, row, lambda pairs: [(b[0], a[1]) for a, b in itertools.pairwise(pairs)])


@wrong("contributions", "one of the trees", score=1.5, mistake="one-tree")
def contributions_of_the_last_tree(trees, row):
    return mean_root(trees), per_tree(trees, row)[-1] / len(trees)


@wrong("contributions", "give it 0", score=1.5, mistake="users-only")
def contributions_among_users(trees, row):
    each = per_tree(trees, row)
    return mean_root(trees), each.sum(axis=0) / np.maximum((each != 0).sum(axis=0), 1)


@wrong("contributions", "average a feature's steps", score=0, mistake="mean-of-steps")
def contributions_per_question(trees, row):
    pairs = [pair for tree in trees for pair in steps(tree, row)]
    counts = totals([(feature, 1) for feature, _ in pairs], len(row))
    return mean_root(trees), totals(pairs, len(row)) / np.maximum(counts, 1)


@wrong("contributions", "at the root", score=0, mistake="start-at-leaves")
def contributions_starting_at_the_end(trees, row):
    shares = per_tree(trees, row).mean(axis=0)
    return mean_root(trees) + shares.sum(), shares


@wrong("contributions", "not averaged", score=1.5, mistake="one-start")
def contributions_from_the_first_root(trees, row):
    return trees[0]["value"], per_tree(trees, row).mean(axis=0)


@wrong("contributions", "single leaf", score=1.5, mistake="root-must-be-split")
def contributions_asking_first(trees, row):
    shares = np.zeros(len(row))
    for node in trees:
        while True:
            child = node["left" if row[node["feature"]] <= node["threshold"] else "right"]
            shares[node["feature"]] += child["value"] - node["value"]
            if "left" not in (node := child):
                break
    return mean_root(trees), shares / len(trees)


@wrong("contributions", score=0, mistake="children-compared")
def contributions_rightwardsminus_left(trees, row):
    shares = np.zeros((len(trees), len(row)))
    for i, tree in enumerate(trees):
        node = tree
        while "feature" in node:
            j = node["feature"]
            child = node["left"] if row[j] <= node["threshold"] else node["right"]
            shares[i, j] += node["right"]["value"] - node["left"]["value"]
            node = child
    return np.mean([t["value"] for t in trees]), shares.mean(axis=0)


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


@wrong("shapley", "every set equally", score=1, mistake="sets-weighted-equally")
def shapley_unweighted(predict, row, background):
    return over_sets(predict, row, background, lambda k: 0.5 ** (len(row) - 1))


@wrong("shapley", "every order", score=0, mistake="one-order")
def shapley_of_one_order(predict, row, background):
    return over_orders(predict, row, background, [range(len(row))])


@wrong("shapley", "with their means", score=0.5, mistake="mean-row")
def shapley_against_the_mean_row(predict, row, background):
    orders = itertools.permutations(range(len(row)))
    return over_orders(predict, row, background.mean(axis=0)[None], orders)


@wrong("shapley", "when it is last", score=0, mistake="first-or-last-gain")
def shapley_by_leaving_one_out(predict, row, background):
    return over_sets(predict, row, background, lambda k: k == len(row) - 1)


@wrong("shapley", "zeros", score=0, mistake="zeros")
def shapley_against_zeros(predict, row, background):
    return over_orders(
        predict, row, np.zeros_like(background), itertools.permutations(range(len(row)))
    )


@wrong("shapley", "reversed", score=0, mistake="opposite-sign")
def shapley_by_removing(predict, row, background):
    p = len(row)
    return over_sets(predict, row, background, lambda k: -1 / p / math.comb(p - 1, k))


@wrong("shapley", "mean over the orders", score=0, mistake="sum-of-rises")
def shapley_not_divided(predict, row, background):
    return sum(
        over_orders(predict, row, background, [order])
        for order in itertools.permutations(range(len(row)))
    )


@wrong("shapley", "Average them", score=0, mistake="sum-of-rows")
def shapley_summed_over_rows(predict, row, background):
    return over_orders(
        lambda rows: predict(rows).sum(), row, background, itertools.permutations(range(len(row)))
    )


@wrong("shapley", "empty set", score=0, mistake="empty-set-is-zero")
def shapley_from_zero(predict, row, background):
    shares = np.zeros(len(row))
    for order in itertools.permutations(range(len(row))):
        before = 0
        for k, j in enumerate(order):
            after = worth(predict, row, background, order[: k + 1])
            shares[j], before = shares[j] + after - before, after
    return shares / math.factorial(len(row))


@wrong("shapley", score=0, mistake="gap-not-covered")
def shapley_with_sets_of_all_features(predict, row, background):
    p = len(row)

    def v(S):
        Z = background.copy()
        Z[:, list(S)] = row[list(S)]
        return predict(Z).mean()

    phi = np.zeros(p)
    for j in range(p):
        others = [i for i in range(p) if i != j]
        for size in range(p):
            for S in itertools.combinations(others, size):
                phi[j] += (v(S + (j,)) - v(S)) / (p * math.comb(p, size))
    return phi


@wrong("shapley", score=0, mistake="idle-feature-paid")
def shapley_from_the_empty_set(predict, row, background):
    p = len(row)

    def v(S):
        Z = background.copy()
        Z[:, list(S)] = row[list(S)]
        return predict(Z).mean()

    phi = np.zeros(p)
    for j in range(p):
        others = [i for i in range(p) if i != j]
        for size in range(p):
            for S in itertools.combinations(others, size):
                phi[j] += (v(S + (j,)) - v(())) / (p * math.comb(p - 1, size))
    return phi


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


@wrong("course_effect", "a consequence of the course", score=0, mistake="part-of-the-effect")
def effect_given_everything(staff):
    controls = ["degree", "experience", "skill", "car"]
    return effect_given(staff, controls, HistGradientBoostingRegressor(max_iter=40))


@wrong("course_effect", "a consequence of the course", score=0, mistake="part-of-the-effect")
def effect_given_skill(staff):
    return by_a_parabola(staff, ["degree", "skill"])


@wrong("course_effect", "plain gap", score=0, mistake="plain-gap")
def effect_without_controls(staff):
    return effect_given(staff, [], LinearRegression())


@wrong("course_effect", "a model that can bend", score=0, mistake="experience-not-held")
def effect_by_a_straight_line(staff):
    return effect_given(staff, ["degree", "experience"], LinearRegression())


def by_a_parabola(staff, controls):
    curved = staff.assign(square=staff["experience"] ** 2)
    return effect_given(curved, ["experience", "square", *controls], LinearRegression())


@wrong("course_effect", "`degree`", score=0, mistake="degree-not-held")
def effect_without_the_degree(staff):
    return by_a_parabola(staff, [])


@wrong("course_effect", "reversed", score=0, mistake="opposite-sign")
def effect_backwards(staff):
    return -by_a_parabola(staff, ["degree"])


@wrong("course_effect", "argument `staff`", score=0, mistake="ignores-the-table")
def effect_in_the_notebooks_firm(staff):
    return by_a_parabola(workers(np.random.default_rng(2), 6000, 2.0), ["degree"])


@wrong("course_effect", "makes no copy", score=0, mistake="no-difference")
def effect_from_one_table_with_two_names(staff):
    X = staff[["course", "experience", "degree"]].copy()
    model = HistGradientBoostingRegressor(random_state=0).fit(X, staff["pay"])
    X1 = X
    X0 = X
    X1["course"] = 1
    X0["course"] = 0
    return (model.predict(X1) - model.predict(X0)).mean()


@wrong("course_effect", score=0, mistake="effect-shrunk")
def effect_in_the_residuals(staff):
    e = staff["experience"] / 10
    X = np.column_stack([staff["degree"], e, e**2, e**3, e**4, e**5])
    r = staff["pay"] - LinearRegression().fit(X, staff["pay"]).predict(X)
    return r[staff["course"] == 1].mean() - r[staff["course"] == 0].mean()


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


def once_per_table(gaps):
    """Every seed begins with the same 54,000 stones, and one fit to them is enough."""
    results = {}

    @functools.wraps(gaps)
    def remembered(diamonds):
        key = pd.util.hash_pandas_object(diamonds).sum()
        if key not in results:
            results[key] = gaps(diamonds)
        return results[key]

    return remembered


@right("colour_gaps")
@once_per_table
def gaps_by_the_library(diamonds):
    X, y, observed = coded(diamonds)
    curve = inspection.partial_dependence(booster().fit(X, y), X, ["color"], method="brute")
    return observed, curve["average"][0, -1] - curve["average"][0, 0]


@right("colour_gaps")
@once_per_table
def gaps_with_other_codes_and_columns(diamonds):
    X, y, observed = coded(diamonds)
    return [observed, switched(booster(), X.iloc[:, ::-1] + 1, y, "color", 7, 1)]


@wrong("colour_gaps", "Give every stone that colour", score=0, mistake="stones-selected")
@once_per_table
def gaps_among_stones_of_each_colour(diamonds):
    X, y, observed = coded(diamonds)
    fitted = booster().fit(X, y).predict(X)
    return observed, fitted[X["color"] == 6].mean() - fitted[X["color"] == 0].mean()


@wrong("colour_gaps", "one average stone", score=0, mistake="average-stone")
@once_per_table
def gaps_for_the_average_stone(diamonds):
    X, y, observed = coded(diamonds)
    pair = pd.DataFrame([X.mean()] * 2).assign(color=[0, 6])
    return observed, np.diff(booster().fit(X, y).predict(pair))[0]


@wrong("colour_gaps", "brute", score=0, mistake="not-over-all-stones")
@once_per_table
def gaps_by_the_librarys_short_cut(diamonds):
    X, y, observed = coded(diamonds)
    curve = inspection.partial_dependence(booster().fit(X, y), X, ["color"])["average"][0]
    return observed, curve[-1] - curve[0]


@wrong("colour_gaps", "Keep them all", score=0, mistake="rows-dropped")
@once_per_table
def gaps_without_repeated_rows(diamonds):
    X, y, observed = coded(diamonds.drop_duplicates())
    return observed, switched(booster(), X, y, "color", 6, 0)


@wrong("colour_gaps", "J minus D", score=0, mistake="codes-reversed")
@once_per_table
def gaps_with_the_codes_reversed(diamonds):
    X, y, observed = coded(diamonds)
    return observed, switched(booster(), X, y, "color", 0, 6)


@wrong("colour_gaps", "Both signs", score=0, mistake="opposite-sign")
@once_per_table
def gaps_backwards(diamonds):
    X, y, observed = coded(diamonds)
    return -observed, switched(booster(), X, y, "color", 0, 6)


@wrong("colour_gaps", "Which number", score=0, mistake="opposite-sign")
@once_per_table
def gaps_with_d_numbered_lowest(diamonds):
    X, y, _ = coded(diamonds)
    X = X.assign(color=6 - X["color"])
    observed = y[X["color"] == 6].mean() - y[X["color"] == 0].mean()
    return observed, switched(booster(), X, y, "color", 6, 0)


@wrong("colour_gaps", "logs first", score=0, mistake="log-of-means")
@once_per_table
def gaps_with_logs_last(diamonds):
    X, y, _ = coded(diamonds)
    means = np.log(diamonds.groupby("color")["price"].mean())
    return means["D"] - means["J"], switched(booster(), X, y, "color", 6, 0)


@wrong("colour_gaps", "not for other rows", score=0)
def gaps_half_typed_in(diamonds):
    return coded(diamonds)[2], 0.487


@wrong("colour_gaps", "other rows", score=0, mistake="ignores-the-table")
def gaps_typed_in(diamonds):
    return -0.52907, 0.487


@wrong("colour_gaps", score=0, mistake="one-grade-short")
@once_per_table
def gaps_with_codes_counted_from_one(diamonds):
    X, y, observed = coded(diamonds)
    return observed, switched(booster(), X, y, "color", 7, 1)


@wrong("shapley", score=1, mistake="two-orders")
def shapley_there_and_back(predict, row, background):
    return over_orders(predict, row, background, [range(len(row)), range(len(row))[::-1]])


@wrong("shapley", score=1, mistake="first-and-last-gains")
def shapley_from_both_ends(predict, row, background):
    p = len(row)
    return over_sets(predict, row, background, lambda k: ((k == 0) + (k == p - 1)) / 2)


@wrong("shapley", score=0, mistake="credited-to-the-place")
def shapley_by_place(predict, row, background):
    p = len(row)
    paths = [
        [worth(predict, row, background, order[:k]) for k in range(p + 1)]
        for order in itertools.permutations(range(p))
    ]
    return np.diff(paths).mean(axis=0)


@wrong("shapley", "every order", score=0, mistake="other-division")
def shapley_in_equal_parts(predict, row, background):
    return np.full(len(row), (predict(row[None])[0] - predict(background).mean()) / len(row))


@wrong("input_gradients", score=0, mistake="mean-added")
def gradients_unstandardised_on_both_sides(model, X, x_mean, x_sd, y_sd):
    return (slopes(model, (X - x_mean) / x_sd) * x_sd + x_mean) * y_sd


@wrong("colour_gaps", score=0, mistake="modelled-first")
@once_per_table
def gaps_in_the_other_order(diamonds):
    X, y, observed = coded(diamonds)
    return switched(booster(), X, y, "color", 6, 0), observed


@wrong("colour_gaps", score=0, mistake="base-10")
@once_per_table
def gaps_in_common_logs(diamonds):
    X, y, observed = coded(diamonds)
    return np.divide([observed, switched(booster(), X, y, "color", 6, 0)], np.log(10))


@wrong("colour_gaps", "one and the same", score=0, mistake="no-modelled-gap")
@once_per_table
def gaps_from_one_table_under_two_names(diamonds):
    X, y, observed = coded(diamonds)
    model = booster().fit(X, y)
    best = worst = X
    best["color"], worst["color"] = 6, 0
    return observed, np.mean(model.predict(best) - model.predict(worst))


@wrong("group_importance", "variance", score=0, mistake="variance")
def importance_by_the_variance_of_the_errors(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, n_repeats, rng.permutation, np.var)


@wrong("group_importance", "more than 3", score=0, mistake="too-many-shuffles")
def importance_of_ten_shuffles(predict, X, y, groups, rng, n_repeats):
    return rises(predict, X, y, groups, 10, rng.permutation)


@wrong("shapley", "2 times the right ones", score=0, mistake="sum-of-rises")
def shapley_averaged_within_sizes_only(predict, row, background):
    return over_sets(predict, row, background, lambda k: 1 / math.comb(len(row) - 1, k))


@wrong("course_effect", "lowers pay", 1.5, mistake="never-negative")
def effect_without_its_sign(staff):
    powers = staff.assign(square=staff["experience"] ** 2, cube=staff["experience"] ** 3)
    return abs(effect_given(powers, ["degree", "experience", "square", "cube"], LinearRegression()))
