import numpy as np
import pandas as pd
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from answers import right, wrong
from simfirst import datasets

NOTHING = (None, None, np.inf)


def at_most(row, node):
    return row[node["feature"]] <= node["threshold"]


def walk(tree, X, goes_left=at_most, is_split=lambda node: "left" in node):
    values = []
    for row in X:
        node = tree
        while is_split(node):
            node = node["left" if goes_left(row, node) else "right"]
        values.append(node["value"])
    return values


@right("predict_tree")
def predict_row_by_row(tree, X):
    return walk(tree, X)


@right("predict_tree")
def predict_with_a_stack(tree, X):
    result, waiting = np.empty(len(X)), [(tree, np.arange(len(X)))]
    while waiting:
        node, rows = waiting.pop()
        result[rows] = node["value"]
        if "feature" in node:
            high = X[rows, node["feature"]] > node["threshold"]
            waiting += [(node["left"], rows[~high]), (node["right"], rows[high])]
    return result


@wrong("predict_tree", "use `<=`", score=1.5, mistake="strictly-below")
def predict_strictly_below(tree, X):
    return walk(tree, X, lambda row, node: row[node["feature"]] < node["threshold"])


@wrong("predict_tree", "swapped", score=0, mistake="sides-swapped")
def predict_mirrored(tree, X):
    return walk(tree, X, lambda row, node: row[node["feature"]] > node["threshold"])


@wrong("predict_tree", "column 0", score=0, mistake="always-column-zero")
def predict_by_the_first_column(tree, X):
    return walk(tree, X, lambda row, node: row[0] <= node["threshold"])


@wrong("predict_tree", "another order", score=0, mistake="other-order")
def predict_left_rows_first(tree, X):
    def descend(node, X):
        if "left" not in node:
            return np.full(len(X), node["value"])
        left = X[:, node["feature"]] <= node["threshold"]
        return np.r_[descend(node["left"], X[left]), descend(node["right"], X[~left])]

    return descend(tree, X)


@wrong("predict_tree", "one question", score=0, mistake="one-question")
def predict_after_one_question(tree, X):
    return [tree["left" if at_most(row, tree) else "right"]["value"] for row in X]


@wrong("predict_tree", "value of the root", score=0, mistake="root-value")
def predict_at_the_first_value(tree, X):
    return walk(tree, X, is_split=lambda node: "value" not in node)


@wrong("predict_tree", "counts as false", score=0, mistake="feature-zero")
def predict_while_there_is_a_feature(tree, X):
    return walk(tree, X, is_split=lambda node: node.get("feature"))


@wrong("predict_tree", "start again", score=0, mistake="one-leaf-for-all")
def predict_without_going_back(tree, X):
    values = []
    for row in X:
        while "left" in tree:
            tree = tree["left" if at_most(row, tree) else "right"]
        values.append(tree["value"])
    return values


@wrong("predict_tree", "lost its decimals", score=1.5, mistake="whole-numbers")
def predict_into_a_column_of_x(tree, X):
    values = np.zeros_like(X[:, 0])
    values[:] = walk(tree, X)
    return values


@wrong("predict_tree", "single leaf", score=1.5, mistake="root-must-be-split")
def predict_from_the_children(tree, X):
    return [walk(tree["left" if at_most(row, tree) else "right"], [row])[0] for row in X]


def pooled(low, high):
    return (len(low) * low.var() + len(high) * high.var()) / (len(low) + len(high))


def all_splits(X, y, min_leaf, score=pooled, along=0.5, side=np.less_equal):
    splits = []
    for feature, column in enumerate(X.T):
        values = np.unique(column)
        for threshold in values[:-1] + along * np.diff(values):
            left = side(column, threshold)
            if min_leaf <= left.sum() <= len(y) - min_leaf:
                splits.append((feature, threshold, score(y[left], y[~left])))
    return splits


def lowest(splits):
    return min(splits, key=lambda split: split[2], default=NOTHING)


def by_running_sums(X, y, min_leaf, skip_equal):
    n, splits = len(y), []
    for feature, column in enumerate(X.T):
        order = np.argsort(column, kind="stable")
        x, sums = column[order], np.cumsum(y[order])
        for k in range(min_leaf, n - min_leaf + 1):
            if x[k - 1] < x[k] or not skip_equal:
                explained = sums[k - 1] ** 2 / k + (sums[-1] - sums[k - 1]) ** 2 / (n - k)
                splits.append((feature, (x[k - 1] + x[k]) / 2, (y @ y - explained) / n))
    return splits


@right("best_split")
def split_by_running_sums(X, y, min_leaf):
    return lowest(by_running_sums(X, y, min_leaf, skip_equal=True))


@right("best_split")
def split_on_the_lower_value_and_the_last_tie(X, y, min_leaf):
    return lowest(all_splits(X, y, min_leaf, along=0)[::-1])


@right("best_split")
def split_anywhere_and_any_tie(X, y, min_leaf):
    splits = all_splits(X, y, min_leaf, along=np.random.uniform(0, 0.999))
    np.random.shuffle(splits)
    return list(lowest(splits))


@wrong("best_split", "Weight each side", score=0, mistake="sides-unweighted")
def split_by_unweighted_variances(X, y, min_leaf):
    return lowest(all_splits(X, y, min_leaf, score=lambda low, high: low.var() + high.var()))


@wrong("best_split", "Divide by n", score=1, mistake="sum-not-mean")
def split_with_a_summed_loss(X, y, min_leaf):
    feature, threshold, loss = lowest(all_splits(X, y, min_leaf))
    return feature, threshold, loss * len(y)


@wrong("best_split", "over all the features", score=0, mistake="one-feature")
def split_on_the_first_feature(X, y, min_leaf):
    return lowest(all_splits(X[:, :1], y, min_leaf))


@wrong("best_split", "use `<=`", score=0.5, mistake="strictly-below")
def split_strictly_below(X, y, min_leaf):
    return lowest(all_splits(X, y, min_leaf, along=1, side=np.less))


@wrong("best_split", "share a value", score=1.5, mistake="cuts-between-equals")
def split_between_equal_values(X, y, min_leaf):
    return lowest(by_running_sums(X, y, min_leaf, skip_equal=False))


@wrong("best_split", "`min_leaf` is 5", score=2, mistake="side-too-small")
def split_without_min_leaf(X, y, min_leaf):
    return lowest(all_splits(X, y, 1))


@wrong("best_split", "rules out", score=0)
def split_by_the_library(X, y, min_leaf):
    stump = DecisionTreeRegressor(max_depth=1, min_samples_leaf=min_leaf).fit(X, y)
    return stump.tree_.feature[0], stump.tree_.threshold[0], np.mean((stump.predict(X) - y) ** 2)


@wrong("best_split", "lowers the loss by nothing", score=2.5, mistake="needs-a-gain")
def split_only_for_a_gain(X, y, min_leaf):
    return lowest(split for split in all_splits(X, y, min_leaf) if split[2] < y.var())


@wrong("best_split", "fall in the loss", score=1, mistake="fall-in-loss")
def split_returning_the_gain(X, y, min_leaf):
    feature, threshold, loss = lowest(all_splits(X, y, min_leaf))
    return feature, threshold, y.var() - loss


@wrong("best_split", "minus 1", score=0, mistake="ddof")
def split_by_sample_variances(X, y, min_leaf):
    def score(low, high):
        return (len(low) * low.var(ddof=1) + len(high) * high.var(ddof=1)) / len(y)

    return lowest(split for split in all_splits(X, y, min_leaf, score) if split[2] < np.inf)


@wrong("best_split", "its own mean", score=0, mistake="one-mean")
def split_around_one_mean(X, y, min_leaf):
    return lowest(all_splits(X, y, min_leaf, lambda *sides: np.var(np.concatenate(sides))))


@wrong("best_split", "Square", score=0, mistake="absolute")
def split_by_absolute_errors(X, y, min_leaf):
    def score(*sides):
        return sum(abs(side - side.mean()).sum() for side in sides) / len(y)

    return lowest(all_splits(X, y, min_leaf, score))


@wrong("best_split", "every gap", score=0, mistake="middle-threshold")
def split_at_the_median(X, y, min_leaf):
    cuts = [(j, np.median(x), x <= np.median(x)) for j, x in enumerate(X.T)]
    return lowest((j, threshold, pooled(y[left], y[~left])) for j, threshold, left in cuts)


@wrong("best_split", "exactly `min_leaf`", score=0, mistake="edge-split-missed")
def split_with_more_than_min_leaf(X, y, min_leaf):
    return lowest(all_splits(X, y, min_leaf + 1))


@wrong("best_split", "very end", score=0, mistake="first-or-last-split")
def split_never_compared(X, y, min_leaf):
    return all_splits(X, y, min_leaf)[-1]


@wrong("best_split", "another split", score=0, mistake="loss-of-another-split")
def split_with_the_loops_last_threshold(X, y, min_leaf):
    splits = all_splits(X, y, min_leaf)
    return *splits[-1][:2], lowest(splits)[2]


@wrong("best_split", "start at", score=0, mistake="split-not-reported")
def split_with_a_record_of_zero(X, y, min_leaf):
    return lowest(split for split in all_splits(X, y, min_leaf) if split[2] < 0)


def grown(X, y, depth, find_split, side=np.less_equal, stops=lambda feature: feature is None):
    feature, threshold, _ = find_split(X, y) if depth > 0 else NOTHING
    if stops(feature):
        return {"value": np.mean(y)}
    left = side(X[:, feature], threshold)
    low, high = (grown(X[r], y[r], depth - 1, find_split, side, stops) for r in (left, ~left))
    return dict(value=np.mean(y), feature=feature, threshold=threshold, left=low, right=high)


@right("grow_tree")
def grow_level_by_level(X, y, max_depth, find_split):
    root = {}
    queue = [(root, np.arange(len(y)), 0)]
    for node, rows, depth in queue:
        node["value"] = y[rows].sum() / len(rows)
        feature, threshold, _ = find_split(X[rows], y[rows])
        if depth < max_depth and feature is not None:
            node.update(feature=feature, threshold=threshold, left={}, right={})
            high = X[rows, feature] > threshold
            queue += [
                (node["left"], rows[~high], depth + 1),
                (node["right"], rows[high], depth + 1),
            ]
    return root


@right("grow_tree")
def grow_with_other_ties_and_thresholds(X, y, max_depth, find_split):
    def equally_good(X, y):
        loss = find_split(X, y)[2]
        ties = [s for s in all_splits(X, y, 1, along=0.9) if abs(s[2] - loss) < 1e-10]
        return ties[-1] if ties else NOTHING

    return grown(X, y, max_depth, equally_good)


@wrong("grow_tree", "too deep", score=0, mistake="too-deep")
def grow_one_level_more(X, y, max_depth, find_split):
    return grown(X, y, max_depth + 1, find_split)


@wrong("grow_tree", "is None`", score=0, mistake="feature-zero")
def grow_without_feature_zero(X, y, max_depth, find_split):
    return grown(X, y, max_depth, find_split, stops=lambda feature: not feature)


@wrong("grow_tree", "use `<=`", score=2, mistake="strictly-below")
def grow_strictly_below(X, y, max_depth, find_split):
    return grown(X, y, max_depth, find_split, side=np.less)


@wrong("grow_tree", "Call the argument `find_split`", score=2, mistake="other-split")
def grow_with_a_search_of_ones_own(X, y, max_depth, find_split):
    return grown(X, y, max_depth, lambda X, y: lowest(all_splits(X, y, 1)))


@wrong("grow_tree", "Neither the loss", score=2, mistake="stops-early")
def grow_only_for_a_gain(X, y, max_depth, find_split):
    def helpful(X, y):
        split = find_split(X, y)
        return split if split[2] < y.var() else NOTHING

    return grown(X, y, max_depth, helpful)


def stump(X, y, find_split, value=np.mean, sides=lambda left: (left, ~left), column=None):
    feature, threshold, _ = find_split(X, y)
    left = X[:, feature if column is None else column] <= threshold
    low, high = ({"value": value(y[rows])} for rows in sides(left))
    return dict(value=value(y), feature=feature, threshold=threshold, left=low, right=high)


@wrong("grow_tree", "allows one question", score=0, mistake="stops-early")
def grow_one_level_fewer(X, y, max_depth, find_split):
    return grown(X, y, max_depth - 1, find_split)


@wrong("grow_tree", "median", score=0, mistake="median")
def grow_with_medians(X, y, max_depth, find_split):
    return stump(X, y, find_split, value=np.median)


@wrong("grow_tree", "swapped", score=0, mistake="sides-swapped")
def grow_mirrored(X, y, max_depth, find_split):
    return stump(X, y, find_split, sides=lambda left: (~left, left))


@wrong("grow_tree", "its own rows", score=0, mistake="parents-rows")
def grow_children_on_all_rows(X, y, max_depth, find_split):
    return stump(X, y, find_split, sides=lambda left: (slice(None), slice(None)))


@wrong("grow_tree", "column 0", score=0, mistake="always-column-zero")
def grow_on_the_first_column(X, y, max_depth, find_split):
    return stump(X, y, find_split, column=0)


@wrong("grow_tree", 'has no `"value"`', score=0, mistake="key-missing")
def grow_with_values_in_leaves_only(X, y, max_depth, find_split):
    tree = grown(X, y, max_depth, find_split)
    return {key: entry for key, entry in tree.items() if key != "value" or len(tree) == 1}


@wrong("grow_tree", "is a leaf", score=2, mistake="none-not-handled")
def grow_whatever_is_found(X, y, max_depth, find_split):
    if max_depth == 0:
        return {"value": y.mean()}
    if max_depth == 1:
        return stump(X, y, find_split)
    return grown(X, y, max_depth, find_split)


@right("bag")
def bag_with_a_running_total(fit, X, y, X_new, rng, n_models):
    total = 0
    for _ in range(n_models):
        joined = rng.choice(np.column_stack([X, y]), len(y))
        total += fit(joined[:, :-1], joined[:, -1])(X_new)
    return total / n_models


@right("bag")
def bag_by_counts(fit, X, y, X_new, rng, n_models):
    counts = rng.multinomial(len(y), np.full(len(y), 1 / len(y)), size=n_models)
    models = [fit(X.repeat(c, axis=0), y.repeat(c)) for c in counts]
    return [np.mean([model(row[None]) for model in models]) for row in X_new]


def mean_over(fit, X, y, X_new, samples):
    return np.mean([fit(X[rows], y[rows])(X_new) for rows in samples], axis=0)


@wrong("bag", "drawn twice", score=0.5, mistake="no-replacement")
def bag_of_shuffles(fit, X, y, X_new, rng, n_models):
    return mean_over(fit, X, y, X_new, [rng.permutation(len(y)) for _ in range(n_models)])


@wrong("bag", "are the same", score=0.5, mistake="same-resample")
def bag_of_one_resample(fit, X, y, X_new, rng, n_models):
    return mean_over(fit, X, y, X_new, [rng.integers(len(y), size=len(y))] * n_models)


@wrong("bag", "other partners", score=0.5, mistake="rows-torn-apart")
def bag_with_outcomes_drawn_apart(fit, X, y, X_new, rng, n_models):
    n = len(y)
    return np.mean([fit(rng.choice(X, n), rng.choice(y, n))(X_new) for _ in range(n_models)], 0)


@wrong("bag", "`rng` argument", score=1.5, mistake="other-generator")
def bag_from_the_global_generator(fit, X, y, X_new, rng, n_models):
    return mean_over(fit, X, y, X_new, np.random.randint(len(y), size=(n_models, len(y))))


def votes(fit, X, y, X_new, rng, n_models):
    samples = rng.integers(len(y), size=(n_models, len(y)))
    return np.array([fit(X[rows], y[rows])(X_new) for rows in samples])


@wrong("bag", "from the one before", score=0.5, mistake="resample-of-resample")
def bag_of_resampled_resamples(fit, X, y, X_new, rng, n_models):
    total = 0
    for _ in range(n_models):
        rows = rng.integers(len(y), size=len(y))
        X, y = X[rows], y[rows]
        total += fit(X, y)(X_new)
    return total / n_models


@wrong("bag", "upper end", score=0.5, mistake="last-never-drawn")
def bag_without_the_last_row(fit, X, y, X_new, rng, n_models):
    return mean_over(fit, X, y, X_new, rng.integers(len(y) - 1, size=(n_models, len(y))))


@wrong("bag", "exactly as many", score=0.5, mistake="resample-size")
def bag_of_the_wrong_size(fit, X, y, X_new, rng, n_models):
    return mean_over(fit, X, y, X_new, rng.integers(len(y), size=(n_models, len(X_new))))


@wrong("bag", "sum", score=0, mistake="sum")
def bag_summed(fit, X, y, X_new, rng, n_models):
    return votes(fit, X, y, X_new, rng, n_models).sum(axis=0)


@wrong("bag", "median", score=0, mistake="median")
def bag_by_the_median(fit, X, y, X_new, rng, n_models):
    return np.median(votes(fit, X, y, X_new, rng, n_models), axis=0)


@wrong("bag", "last model", score=0, mistake="last-model")
def bag_overwritten(fit, X, y, X_new, rng, n_models):
    return votes(fit, X, y, X_new, rng, n_models)[-1]


@wrong("bag", "`n_models`", score=0, mistake="divisor")
def bag_divided_by_the_rows(fit, X, y, X_new, rng, n_models):
    return votes(fit, X, y, X_new, rng, n_models).sum(axis=0) / len(y)


@wrong("bag", "call `fit` 3", score=0, mistake="model-count")
def bag_one_model_short(fit, X, y, X_new, rng, n_models):
    return votes(fit, X, y, X_new, rng, n_models - 1).mean(axis=0)


@wrong("bag", "wrong axis", score=0, mistake="wrong-axis")
def bag_along_the_rows(fit, X, y, X_new, rng, n_models):
    return votes(fit, X, y, X_new, rng, n_models).mean(axis=1)


@wrong("bag", "training rows", score=0, mistake="predicts-x")
def bag_for_the_old_rows(fit, X, y, X_new, rng, n_models):
    return votes(fit, X, y, X, rng, n_models).mean(axis=0)


@wrong("bag", "Average", score=0, mistake="not-averaged")
def bag_of_every_vote(fit, X, y, X_new, rng, n_models):
    return votes(fit, X, y, X_new, rng, n_models)


def honest_votes(predictions, samples):
    n = samples.shape[1]
    return [[p[i] for p, rows in zip(predictions, samples) if i not in rows] for i in range(n)]


@right("oob_error")
def oob_by_loops(predictions, samples, y):
    votes = honest_votes(predictions, samples)
    return np.mean([(np.mean(v) - outcome) ** 2 for v, outcome in zip(votes, y) if v])


@right("oob_error")
def oob_by_nan(predictions, samples, y):
    kept = predictions.copy()
    np.put_along_axis(kept, samples, np.nan, axis=1)
    return np.nanmean((np.nanmean(kept, axis=0) - y) ** 2)


@wrong("oob_error", "training error", score=0, mistake="all-trees-vote")
def oob_from_all_trees(predictions, samples, y):
    return np.mean((predictions.mean(axis=0) - y) ** 2)


@wrong("oob_error", "single tree", score=0, mistake="single-trees")
def oob_of_each_tree(predictions, samples, y):
    return np.mean([np.mean(np.delete(p - y, rows) ** 2) for p, rows in zip(predictions, samples)])


@wrong("oob_error", "Leave such rows out", score=1.5, mistake="unjudged-rows-break")
def oob_with_unjudged_rows(predictions, samples, y):
    return np.mean(([np.mean(v) for v in honest_votes(predictions, samples)] - y) ** 2)


def oob_misses(predictions, samples, y):
    return np.array([np.mean(v) - at for v, at in zip(honest_votes(predictions, samples), y) if v])


@wrong("oob_error", "root", score=1, mistake="root")
def oob_with_a_root(predictions, samples, y):
    return np.sqrt(np.mean(oob_misses(predictions, samples, y) ** 2))


@wrong("oob_error", "sum", score=1, mistake="sum")
def oob_summed(predictions, samples, y):
    return np.sum(oob_misses(predictions, samples, y) ** 2)


@wrong("oob_error", "Square", score=0, mistake="absolute")
def oob_absolute(predictions, samples, y):
    return np.mean(abs(oob_misses(predictions, samples, y)))


@wrong("oob_error", "in your count", score=1.5, mistake="unjudged-rows-counted")
def oob_over_all_rows(predictions, samples, y):
    return np.sum(oob_misses(predictions, samples, y) ** 2) / len(y)


@wrong("oob_error", "predict 0", score=1.5, mistake="unjudged-rows-get-zero")
def oob_zero_without_judges(predictions, samples, y):
    return np.mean(([sum(v) / max(len(v), 1) for v in honest_votes(predictions, samples)] - y) ** 2)


@wrong("oob_error", "all trees", score=0, mistake="divides-by-all-trees")
def oob_over_all_trees(predictions, samples, y):
    return np.mean(([sum(v) / len(samples) for v in honest_votes(predictions, samples)] - y) ** 2)


@wrong("oob_error", "did see", score=0, mistake="in-bag")
def oob_by_the_trees_that_saw(predictions, samples, y):
    saw = np.array([np.isin(range(len(y)), rows) for rows in samples])
    return np.nanmean(((predictions * saw).sum(axis=0) / saw.sum(axis=0) - y) ** 2)


@wrong("oob_error", "anywhere", score=0, mistake="looks-in-one-place")
def oob_by_position(predictions, samples, y):
    missed = samples != np.arange(len(y))
    return np.nanmean(((predictions * missed).sum(axis=0) / missed.sum(axis=0) - y) ** 2)


def among(columns, X, y, find_split):
    position, threshold, loss = find_split(X[:, columns], y)
    return NOTHING if position is None else (columns[position], threshold, loss)


@right("random_split")
def random_split_column_by_column(X, y, n_features, find_split, rng):
    return lowest(among([j], X, y, find_split) for j in rng.permutation(X.shape[1])[:n_features])


@right("random_split")
def random_split_by_blanking(X, y, n_features, find_split, rng):
    return find_split(X * (rng.permutation(X.shape[1]) < n_features), y)


@right("random_split")
def random_split_of_reordered_rows(X, y, n_features, find_split, rng):
    rows = rng.permutation(len(y))
    return among(rng.permutation(X.shape[1])[:n_features], X[rows], y[rows], find_split)


@wrong("random_split", "translate its number back", score=0, mistake="feature-not-translated")
def random_split_untranslated(X, y, n_features, find_split, rng):
    return find_split(X[:, rng.choice(X.shape[1], n_features, replace=False)], y)


@wrong("random_split", "in the order", score=0, mistake="feature-not-translated")
def random_split_through_a_mask(X, y, n_features, find_split, rng):
    columns = rng.choice(X.shape[1], n_features, replace=False)
    position, threshold, loss = find_split(X[:, np.isin(range(X.shape[1]), columns)], y)
    return NOTHING if position is None else (columns[position], threshold, loss)


@wrong("random_split", "2 columns each time", score=0.5, mistake="column-count")
def random_split_by_the_root_rule(X, y, n_features, find_split, rng):
    return among(rng.choice(X.shape[1], int(X.shape[1] ** 0.5), replace=False), X, y, find_split)


@wrong("random_split", "without replacement", score=0.5, mistake="with-replacement")
def random_split_with_repeats(X, y, n_features, find_split, rng):
    return among(rng.choice(X.shape[1], n_features), X, y, find_split)


@wrong("random_split", "only the first", score=0, mistake="first-columns")
def random_split_of_the_first_columns(X, y, n_features, find_split, rng):
    return among(np.arange(n_features), X, y, find_split)


@wrong("random_split", "(None, None, np.inf)", score=1.5, mistake="no-split-not-reported")
def random_split_indexed_by_none(X, y, n_features, find_split, rng):
    columns = rng.choice(X.shape[1], n_features, replace=False)
    position, threshold, loss = find_split(X[:, columns], y)
    return columns[position], threshold, loss


@wrong("random_split", "selects rows", score=0, mistake="rows-selected")
def random_split_of_rows(X, y, n_features, find_split, rng):
    return find_split(X[rng.choice(X.shape[1], n_features, replace=False)], y)


@wrong("random_split", "Draw only columns", score=0, mistake="rows-changed")
def random_split_of_a_resample(X, y, n_features, find_split, rng):
    columns = rng.choice(X.shape[1], n_features, replace=False)
    rows = rng.integers(len(y), size=len(y))
    return among(columns, X[rows], y[rows], find_split)


@wrong("random_split", "with its outcome", score=0, mistake="rows-changed")
def random_split_with_shuffled_features(X, y, n_features, find_split, rng):
    return among(rng.permutation(X.shape[1])[:n_features], rng.permutation(X), y, find_split)


@wrong("random_split", "all 5 columns", score=0, mistake="all-columns")
def random_split_of_everything(X, y, n_features, find_split, rng):
    return among(rng.permutation(X.shape[1]), X, y, find_split)


@wrong("random_split", "also true for 0", score=0, mistake="split-not-reported")
def random_split_without_position_zero(X, y, n_features, find_split, rng):
    columns = rng.choice(X.shape[1], n_features, replace=False)
    position, threshold, loss = find_split(X[:, columns], y)
    return (columns[position], threshold, loss) if position else NOTHING


@wrong("random_split", "set no seed", score=0, mistake="ignores-rng")
def random_split_with_its_own_seed(X, y, n_features, find_split, rng):
    return among(np.random.default_rng(0).permutation(X.shape[1])[:n_features], X, y, find_split)


def boosted(fit, downhill, X, X_new, start, rate, n_rounds, own_rate=None):
    fitted, steps = np.full(len(X), start), []
    for _ in range(n_rounds):
        model = fit(X, downhill(fitted))
        fitted = fitted + (rate if own_rate is None else own_rate) * model(X)
        steps.append(model(X_new))
    return start + rate * np.cumsum(steps, axis=0)


@right("boost")
def boost_by_summing_afterwards(fit, gradient, X, y, X_new, rate, n_rounds):
    return boosted(fit, lambda f: -gradient(y, f), X, X_new, y.mean(), rate, n_rounds)


@right("boost")
def boost_by_subtracting_on_stacked_rows(fit, gradient, X, y, X_new, rate, n_rounds):
    rows, n = np.vstack([X, X_new]), len(y)
    path = [np.full(len(rows), y.mean())]
    while len(path) <= n_rounds:
        path.append(path[-1] - rate * fit(X, gradient(y, path[-1][:n]))(rows))
    return [stage[n:] for stage in path[1:]]


@wrong("boost", "uphill", score=0, mistake="uphill")
def boost_uphill(fit, gradient, X, y, X_new, rate, n_rounds):
    return boosted(fit, lambda f: gradient(y, f), X, X_new, y.mean(), rate, n_rounds)


@wrong("boost", "only for squared error", score=2, mistake="residuals")
def boost_on_residuals(fit, gradient, X, y, X_new, rate, n_rounds):
    return boosted(fit, lambda f: y - f, X, X_new, y.mean(), rate, n_rounds)


@wrong("boost", "afresh", score=0, mistake="stale-gradient")
def boost_with_a_stale_gradient(fit, gradient, X, y, X_new, rate, n_rounds):
    return boosted(fit, lambda f: -gradient(y, f), X, X_new, y.mean(), rate, n_rounds, own_rate=0)


@wrong("boost", "by the gradient itself", score=0, mistake="moves-by-the-gradient")
def boost_stepping_by_the_target(fit, gradient, X, y, X_new, rate, n_rounds):
    fitted, steps = np.full(len(y), y.mean()), []
    for _ in range(n_rounds):
        target = -gradient(y, fitted)
        steps.append(rate * fit(X, target)(X_new))
        fitted = fitted + rate * target
    return y.mean() + np.cumsum(steps, axis=0)


@wrong("boost", "start from zero", score=1, mistake="starts-at-zero")
def boost_from_zero(fit, gradient, X, y, X_new, rate, n_rounds):
    return boosted(fit, lambda f: -gradient(y, f), X, X_new, 0.0, rate, n_rounds)


@wrong("boost", "Store a copy", score=1.5, mistake="one-array-many-times")
def boost_in_place(fit, gradient, X, y, X_new, rate, n_rounds):
    fitted, predicted, stages = np.full(len(y), y.mean()), np.full(len(X_new), y.mean()), []
    for _ in range(n_rounds):
        model = fit(X, -gradient(y, fitted))
        fitted += rate * model(X)
        predicted += rate * model(X_new)
        stages.append(predicted)
    return np.array(stages)


def stages_of(fit, gradient, X, y, X_new, rate, n_rounds, own_rate=None):
    return boosted(fit, lambda f: -gradient(y, f), X, X_new, y.mean(), rate, n_rounds, own_rate)


@wrong("boost", "one round", score=0, mistake="one-round")
def boost_to_the_end(fit, gradient, X, y, X_new, rate, n_rounds):
    return stages_of(fit, gradient, X, y, X_new, rate, n_rounds)[-1]


@wrong("boost", "row too many", score=0, mistake="start-included")
def boost_with_the_start(fit, gradient, X, y, X_new, rate, n_rounds):
    return [np.full(len(X_new), y.mean()), *stages_of(fit, gradient, X, y, X_new, rate, n_rounds)]


@wrong("boost", "transposed", score=0, mistake="transposed")
def boost_in_columns(fit, gradient, X, y, X_new, rate, n_rounds):
    return np.column_stack(stages_of(fit, gradient, X, y, X_new, rate, n_rounds))


@wrong("boost", "not `X_new`", score=0, mistake="reports-x")
def boost_for_the_old_rows(fit, gradient, X, y, X_new, rate, n_rounds):
    return stages_of(fit, gradient, X, y, X, rate, n_rounds)


@wrong("boost", "whole steps", score=0, mistake="no-rate")
def boost_without_a_rate(fit, gradient, X, y, X_new, rate, n_rounds):
    return stages_of(fit, gradient, X, y, X_new, 1, n_rounds)


@wrong("boost", "twice", score=0, mistake="rate-twice")
def boost_shrunk_twice(fit, gradient, X, y, X_new, rate, n_rounds):
    return boosted(fit, lambda f: -rate * gradient(y, f), X, X_new, y.mean(), rate, n_rounds)


@wrong("boost", "lack the start", score=1, mistake="start-left-out")
def boost_new_rows_from_zero(fit, gradient, X, y, X_new, rate, n_rounds):
    return stages_of(fit, gradient, X, y, X_new, rate, n_rounds) - y.mean()


@wrong("boost", "`y` itself", score=0, mistake="fits-y")
def boost_on_the_outcome(fit, gradient, X, y, X_new, rate, n_rounds):
    return boosted(fit, lambda f: y, X, X_new, y.mean(), rate, n_rounds)


@wrong("boost", "after each step", score=0, mistake="round-behind")
def boost_recording_first(fit, gradient, X, y, X_new, rate, n_rounds):
    return [
        np.full(len(X_new), y.mean()),
        *stages_of(fit, gradient, X, y, X_new, rate, n_rounds)[:-1],
    ]


@wrong("boost", "same rate", score=1, mistake="no-rate-for-x")
def boost_shrinking_new_rows_only(fit, gradient, X, y, X_new, rate, n_rounds):
    return stages_of(fit, gradient, X, y, X_new, rate, n_rounds, own_rate=1)


@wrong("boost", "Add up", score=1, mistake="steps-not-added")
def boost_forgetting_earlier_steps(fit, gradient, X, y, X_new, rate, n_rounds):
    stages = stages_of(fit, gradient, X, y, X_new, rate, n_rounds)
    return y.mean() + np.diff(stages, axis=0, prepend=y.mean())


@wrong("boost", "outcome comes first", score=2, mistake="arguments-swapped")
def boost_with_swapped_arguments(fit, gradient, X, y, X_new, rate, n_rounds):
    return boosted(fit, lambda f: gradient(f, y), X, X_new, y.mean(), rate, n_rounds)


@wrong("boost", "as floats", score=2, mistake="integer-predictions")
def boost_in_the_type_of_y(fit, gradient, X, y, X_new, rate, n_rounds):
    start = np.full_like(y, y.mean())[0]
    return boosted(fit, lambda f: -gradient(y, f), X, X_new, start, rate, n_rounds)


@wrong("boost", "rules out", score=0)
def boost_by_the_library(fit, gradient, X, y, X_new, rate, n_rounds):
    model = GradientBoostingRegressor(learning_rate=rate, n_estimators=n_rounds, max_depth=2)
    return list(model.fit(X, y).staged_predict(X_new))


def one_hot(train, new):
    both = pd.concat([train.drop(columns="price"), new])
    X = pd.get_dummies(both.assign(carat=np.log(both["carat"])), drop_first=True).to_numpy(float)
    return X[: len(train)], X[len(train) :], np.log(train["price"].to_numpy())


@right("price_stones")
def price_by_a_line_and_a_forest(train, new):
    X, X_new, y = one_hot(train, new)
    line = LinearRegression().fit(X, y)
    forest = RandomForestRegressor(30, max_features=8, min_samples_leaf=2, random_state=0)
    return np.exp(line.predict(X_new) + forest.fit(X, y - line.predict(X)).predict(X_new))


@right("price_stones")
def price_by_trees_inside_and_a_line_outside(train, new):
    X, X_new, y = one_hot(train, new)
    inside = HistGradientBoostingRegressor(max_iter=150).fit(X, y).predict(X_new)
    outside = LinearRegression().fit(X, y).predict(X_new)
    return np.exp(np.where(new["carat"] <= train["carat"].max(), inside, outside))


@wrong("price_stones", "Trees go flat", score=1, mistake="flat-beyond-the-data")
def price_by_boosting_alone(train, new):
    X, X_new, y = one_hot(train, new)
    return np.exp(HistGradientBoostingRegressor(max_iter=150).fit(X, y).predict(X_new))


@wrong("price_stones", "misses bends", score=1, mistake="bends-missed")
def price_by_a_line_alone(train, new):
    X, X_new, y = one_hot(train, new)
    return np.exp(LinearRegression().fit(X, y).predict(X_new))


@wrong("price_stones", "Undo the log", score=0, mistake="log-prices")
def price_left_in_logs(train, new):
    X, X_new, y = one_hot(train, new)
    return LinearRegression().fit(X, y).predict(X_new)


def line(X, X_new, y):
    return LinearRegression().fit(X, y).predict(X_new)


@wrong("price_stones", "argument `train`", score=0, mistake="wrong-level")
def price_from_another_table(train, new):
    sold = datasets.load("diamonds")[train.columns].query("carat <= 0.9")[::10]
    return np.exp(line(*one_hot(sold, new)))


@wrong("price_stones", "colour or clarity", score=0, mistake="grades-unused")
def price_by_weight_alone(train, new):
    return np.exp(line(*one_hot(train[["carat", "price"]], new[["carat"]])))


@wrong("price_stones", "too steeply", score=0, mistake="trend-too-steep")
def price_without_the_log_of_weight(train, new):
    X, X_new, y = one_hot(train, new)
    X[:, 0], X_new[:, 0] = train["carat"], new["carat"]
    return np.exp(line(X, X_new, y))


@wrong("price_stones", "zero or negative", score=0, mistake="prices-not-positive")
def price_without_the_log_of_price(train, new):
    X, X_new, _ = one_hot(train, new)
    return line(X, X_new, train["price"])


@wrong("price_stones", "too slowly", score=0, mistake="trend-too-shallow")
def price_in_dollars_with_a_floor(train, new):
    X, X_new, _ = one_hot(train, new)
    return line(X, X_new, train["price"]).clip(train["price"].min())


@wrong("grow_tree", mistake="earlier-questions-forgotten")
def forgets_ancestors(X, y, max_depth, find_split):
    def grow(rows, depth):
        node = {"value": y[rows].mean()}
        if depth == max_depth:
            return node
        j, t, _ = find_split(X[rows], y[rows])
        if j is None:
            return node
        go = X[:, j] <= t
        node.update(feature=j, threshold=t, left=grow(go, depth + 1), right=grow(~go, depth + 1))
        return node

    return grow(np.ones(len(y), bool), 0)


@wrong("best_split", mistake="sd-for-variance")
def sds_for_variances(X, y, min_leaf):
    best = (None, None, np.inf)
    for j in range(X.shape[1]):
        for t in np.unique(X[:, j]):
            L, R = y[X[:, j] <= t], y[X[:, j] > t]
            if min(len(L), len(R)) < min_leaf:
                continue
            loss = (len(L) * L.std() + len(R) * R.std()) / len(y)
            if loss < best[2]:
                best = (j, t, loss)
    return best


@wrong("best_split", mistake="weights-crossed")
def weights_crossed(X, y, min_leaf):
    best = (None, None, np.inf)
    for j in range(X.shape[1]):
        for t in np.unique(X[:, j]):
            L, R = y[X[:, j] <= t], y[X[:, j] > t]
            if min(len(L), len(R)) < min_leaf:
                continue
            loss = (len(R) * L.var() + len(L) * R.var()) / len(y)
            if loss < best[2]:
                best = (j, t, loss)
    return best


@wrong("best_split", mistake="loss-of-feature")
def splits_feature_values(X, y, min_leaf):
    best = (None, None, np.inf)
    for j in range(X.shape[1]):
        for t in np.unique(X[:, j]):
            L, R = X[X[:, j] <= t, j], X[X[:, j] > t, j]
            if min(len(L), len(R)) < min_leaf:
                continue
            loss = (len(L) * L.var() + len(R) * R.var()) / len(y)
            if loss < best[2]:
                best = (j, t, loss)
    return best


@wrong("best_split", mistake="gives-up-at-small-side")
def break_for_continue(X, y, min_leaf):
    best = (None, None, np.inf)
    for j in range(X.shape[1]):
        for t in np.unique(X[:, j]):
            L, R = y[X[:, j] <= t], y[X[:, j] > t]
            if min(len(L), len(R)) < min_leaf:
                break
            loss = (len(L) * L.var() + len(R) * R.var()) / len(y)
            if loss < best[2]:
                best = (j, t, loss)
    return best


@wrong("oob_error", mistake="one-judge")
def first_judge_only(predictions, samples, y):
    errs = []
    for i in range(len(y)):
        out = ~(samples == i).any(axis=1)
        if out.any():
            errs.append((predictions[out, i][0] - y[i]) ** 2)
    return np.mean(errs)


@wrong("random_split", mistake="drawn-after-search")
def searches_all_then_filters(X, y, n_features, find_split, rng):
    cols = rng.permutation(X.shape[1])[:n_features]
    j, t, loss = find_split(X, y)
    if j not in cols:
        return None, None, np.inf
    return j, t, loss


@wrong("random_split", mistake="pairs-never-drawn")
def contiguous_block(X, y, n_features, find_split, rng):
    cols = rng.integers(X.shape[1] - n_features + 1) + np.arange(n_features)
    j, t, loss = find_split(X[:, cols], y)
    if j is None:
        return None, None, np.inf
    return int(cols[j]), t, loss


@wrong("boost", mistake="blended")
def blends(fit, gradient, X, y, X_new, rate, n_rounds):
    f, g = np.full(len(y), y.mean()), np.full(len(X_new), y.mean())
    out = np.empty((n_rounds, len(X_new)))
    for r in range(n_rounds):
        m = fit(X, -gradient(y, f))
        f = (1 - rate) * f + rate * m(X)
        g = (1 - rate) * g + rate * m(X_new)
        out[r] = g
    return out


@wrong("boost", mistake="restarts-from-mean")
def boost_from_mean_each_round(fit, gradient, X, y, X_new, rate, n_rounds):
    f, g = np.full(len(y), y.mean()), np.full(len(X_new), y.mean())
    out = np.empty((n_rounds, len(X_new)))
    for r in range(n_rounds):
        m = fit(X, -gradient(y, f))
        f = y.mean() + rate * m(X)
        g = y.mean() + rate * m(X_new)
        out[r] = g
    return out


@wrong("price_stones", score=0, mistake="depends-on-order")
def price_with_each_table_factorized(train, new):
    def coded(table):
        grades = [pd.factorize(table[name])[0] for name in ("cut", "color", "clarity")]
        return np.column_stack([np.log(table["carat"]), *(np.eye(8)[codes] for codes in grades)])

    return np.exp(line(coded(train), coded(new), np.log(train["price"])))


@wrong("oob_error", "Leave such rows out", score=1.5, mistake="unjudged-rows-in-bag")
def oob_that_falls_back_on_the_forest(predictions, samples, y):
    missed = np.array([~np.isin(range(len(y)), rows) for rows in samples])
    voters = missed | ~missed.any(axis=0)
    return np.mean((np.average(predictions, axis=0, weights=voters) - y) ** 2)


@wrong("oob_error", "zero or negative", score=1.5, mistake="needs-positive-predictions")
def oob_of_rows_with_a_total(predictions, samples, y):
    votes = honest_votes(predictions, samples)
    return np.mean([(np.mean(v) - outcome) ** 2 for v, outcome in zip(votes, y) if sum(v)])


@wrong("best_split", "counts rows", score=2, mistake="counts-values")
def split_with_min_leaf_values_a_side(X, y, min_leaf):
    def n_values(feature, threshold, _):
        values = np.unique(X[:, feature])
        return min(np.sum(values <= threshold), np.sum(values > threshold))

    return lowest(split for split in all_splits(X, y, 1) if n_values(*split) >= min_leaf)


@wrong("best_split", "too soon", score=2, mistake="even-halves-refused")
def split_only_with_rows_to_spare(X, y, min_leaf):
    return NOTHING if len(y) <= 2 * min_leaf else lowest(all_splits(X, y, min_leaf))


@wrong("grow_tree", "left child's rows", score=0, mistake="left-rows-twice")
def grow_both_children_on_the_left(X, y, max_depth, find_split):
    return stump(X, y, find_split, sides=lambda left: (left, left))


@wrong("grow_tree", 'has no `"left"`', score=0, mistake="key-missing")
def grow_with_other_names_for_the_children(X, y, max_depth, find_split):
    names = {"left": "low", "right": "high"}
    return {names.get(key, key): entry for key, entry in stump(X, y, find_split).items()}
