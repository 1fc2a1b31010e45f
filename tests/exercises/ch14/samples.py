import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from answers import right, wrong

NOTHING = (None, None, np.inf)


def walk(tree, X, goes_left):
    values = []
    for row in X:
        node = tree
        while "left" in node:
            node = node["left" if goes_left(row, node) else "right"]
        values.append(node["value"])
    return values


@right("predict_tree")
def predict_row_by_row(tree, X):
    return walk(tree, X, lambda row, node: row[node["feature"]] <= node["threshold"])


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


@wrong("predict_tree", "use `<=`", score=1.5)
def predict_strictly_below(tree, X):
    return walk(tree, X, lambda row, node: row[node["feature"]] < node["threshold"])


@wrong("predict_tree", "swapped", score=0)
def predict_mirrored(tree, X):
    return walk(tree, X, lambda row, node: row[node["feature"]] > node["threshold"])


@wrong("predict_tree", "column 0", score=0)
def predict_by_the_first_column(tree, X):
    return walk(tree, X, lambda row, node: row[0] <= node["threshold"])


@wrong("predict_tree", "another order", score=0)
def predict_left_rows_first(tree, X):
    def descend(node, X):
        if "left" not in node:
            return np.full(len(X), node["value"])
        left = X[:, node["feature"]] <= node["threshold"]
        return np.r_[descend(node["left"], X[left]), descend(node["right"], X[~left])]

    return descend(tree, X)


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


@wrong("best_split", "Weight each side", score=0)
def split_by_unweighted_variances(X, y, min_leaf):
    return lowest(all_splits(X, y, min_leaf, score=lambda low, high: low.var() + high.var()))


@wrong("best_split", "Divide by n", score=1)
def split_with_a_summed_loss(X, y, min_leaf):
    feature, threshold, loss = lowest(all_splits(X, y, min_leaf))
    return feature, threshold, loss * len(y)


@wrong("best_split", "over all the features", score=0)
def split_on_the_first_feature(X, y, min_leaf):
    return lowest(all_splits(X[:, :1], y, min_leaf))


@wrong("best_split", "use `<=`", score=0.5)
def split_strictly_below(X, y, min_leaf):
    return lowest(all_splits(X, y, min_leaf, along=1, side=np.less))


@wrong("best_split", "share a value", score=1.5)
def split_between_equal_values(X, y, min_leaf):
    return lowest(by_running_sums(X, y, min_leaf, skip_equal=False))


@wrong("best_split", "`min_leaf` is 5", score=2)
def split_without_min_leaf(X, y, min_leaf):
    return lowest(all_splits(X, y, 1))


@wrong("best_split", "does the exercise for you", score=0)
def split_by_the_library(X, y, min_leaf):
    stump = DecisionTreeRegressor(max_depth=1, min_samples_leaf=min_leaf).fit(X, y)
    return stump.tree_.feature[0], stump.tree_.threshold[0], np.mean((stump.predict(X) - y) ** 2)


@wrong("best_split", "lowers the loss by nothing", score=2.5)
def split_only_for_a_gain(X, y, min_leaf):
    return lowest(split for split in all_splits(X, y, min_leaf) if split[2] < y.var())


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


@wrong("grow_tree", "too deep", score=0)
def grow_one_level_more(X, y, max_depth, find_split):
    return grown(X, y, max_depth + 1, find_split)


@wrong("grow_tree", "`is None`", score=0)
def grow_without_feature_zero(X, y, max_depth, find_split):
    return grown(X, y, max_depth, find_split, stops=lambda feature: not feature)


@wrong("grow_tree", "use `<=`", score=2)
def grow_strictly_below(X, y, max_depth, find_split):
    return grown(X, y, max_depth, find_split, side=np.less)


@wrong("grow_tree", "Call the argument `find_split`", score=2)
def grow_with_a_search_of_ones_own(X, y, max_depth, find_split):
    return grown(X, y, max_depth, lambda X, y: lowest(all_splits(X, y, 1)))


@wrong("grow_tree", "Neither the loss", score=2)
def grow_only_for_a_gain(X, y, max_depth, find_split):
    def helpful(X, y):
        split = find_split(X, y)
        return split if split[2] < y.var() else NOTHING

    return grown(X, y, max_depth, helpful)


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


@wrong("bag", "with replacement", score=0.5)
def bag_of_shuffles(fit, X, y, X_new, rng, n_models):
    return mean_over(fit, X, y, X_new, [rng.permutation(len(y)) for _ in range(n_models)])


@wrong("bag", "same resample", score=0.5)
def bag_of_one_resample(fit, X, y, X_new, rng, n_models):
    return mean_over(fit, X, y, X_new, [rng.integers(len(y), size=len(y))] * n_models)


@wrong("bag", "from their outcomes", score=0.5)
def bag_with_outcomes_drawn_apart(fit, X, y, X_new, rng, n_models):
    n = len(y)
    return np.mean([fit(rng.choice(X, n), rng.choice(y, n))(X_new) for _ in range(n_models)], 0)


@wrong("bag", "`rng` argument", score=1.5)
def bag_from_the_global_generator(fit, X, y, X_new, rng, n_models):
    return mean_over(fit, X, y, X_new, np.random.randint(len(y), size=(n_models, len(y))))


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


@wrong("oob_error", "training error", score=0)
def oob_from_all_trees(predictions, samples, y):
    return np.mean((predictions.mean(axis=0) - y) ** 2)


@wrong("oob_error", "single tree", score=0)
def oob_of_each_tree(predictions, samples, y):
    return np.mean([np.mean(np.delete(p - y, rows) ** 2) for p, rows in zip(predictions, samples)])


@wrong("oob_error", "Leave such rows out", score=1.5)
def oob_with_unjudged_rows(predictions, samples, y):
    return np.mean(([np.mean(v) for v in honest_votes(predictions, samples)] - y) ** 2)


def among(columns, X, y, find_split):
    position, threshold, loss = find_split(X[:, columns], y)
    return NOTHING if position is None else (columns[position], threshold, loss)


@right("random_split")
def random_split_column_by_column(X, y, n_features, find_split, rng):
    return lowest(among([j], X, y, find_split) for j in rng.permutation(X.shape[1])[:n_features])


@right("random_split")
def random_split_by_blanking(X, y, n_features, find_split, rng):
    return find_split(X * (rng.permutation(X.shape[1]) < n_features), y)


@wrong("random_split", "translate its number back", score=0)
def random_split_untranslated(X, y, n_features, find_split, rng):
    return find_split(X[:, rng.choice(X.shape[1], n_features, replace=False)], y)


@wrong("random_split", "without replacement", score=0.5)
def random_split_with_repeats(X, y, n_features, find_split, rng):
    return among(rng.choice(X.shape[1], n_features), X, y, find_split)


@wrong("random_split", "same whatever generator", score=0)
def random_split_of_the_first_columns(X, y, n_features, find_split, rng):
    return among(np.arange(n_features), X, y, find_split)


@wrong("random_split", "(None, None, np.inf)", score=1.5)
def random_split_indexed_by_none(X, y, n_features, find_split, rng):
    columns = rng.choice(X.shape[1], n_features, replace=False)
    position, threshold, loss = find_split(X[:, columns], y)
    return columns[position], threshold, loss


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


@wrong("boost", "uphill", score=0)
def boost_uphill(fit, gradient, X, y, X_new, rate, n_rounds):
    return boosted(fit, lambda f: gradient(y, f), X, X_new, y.mean(), rate, n_rounds)


@wrong("boost", "only for squared error", score=2)
def boost_on_residuals(fit, gradient, X, y, X_new, rate, n_rounds):
    return boosted(fit, lambda f: y - f, X, X_new, y.mean(), rate, n_rounds)


@wrong("boost", "afresh", score=0)
def boost_with_a_stale_gradient(fit, gradient, X, y, X_new, rate, n_rounds):
    return boosted(fit, lambda f: -gradient(y, f), X, X_new, y.mean(), rate, n_rounds, own_rate=0)


@wrong("boost", "start from zero", score=1)
def boost_from_zero(fit, gradient, X, y, X_new, rate, n_rounds):
    return boosted(fit, lambda f: -gradient(y, f), X, X_new, 0.0, rate, n_rounds)


@wrong("boost", "Store a copy", score=1.5)
def boost_in_place(fit, gradient, X, y, X_new, rate, n_rounds):
    fitted, predicted, stages = np.full(len(y), y.mean()), np.full(len(X_new), y.mean()), []
    for _ in range(n_rounds):
        model = fit(X, -gradient(y, fitted))
        fitted += rate * model(X)
        predicted += rate * model(X_new)
        stages.append(predicted)
    return np.array(stages)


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


@wrong("price_stones", "Trees go flat", score=1)
def price_by_boosting_alone(train, new):
    X, X_new, y = one_hot(train, new)
    return np.exp(HistGradientBoostingRegressor(max_iter=150).fit(X, y).predict(X_new))


@wrong("price_stones", "misses bends", score=1)
def price_by_a_line_alone(train, new):
    X, X_new, y = one_hot(train, new)
    return np.exp(LinearRegression().fit(X, y).predict(X_new))


@wrong("price_stones", "Undo the log", score=0)
def price_left_in_logs(train, new):
    X, X_new, y = one_hot(train, new)
    return LinearRegression().fit(X, y).predict(X_new)
