from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import optimize, special
from sklearn import metrics
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from answers import right, wrong


@right("confusion")
def confusion_by_loop(y_true, y_pred, k):
    counts = [[0] * k for _ in range(k)]
    for true, predicted in zip(y_true, y_pred):
        counts[true][predicted] += 1
    return counts


@right("confusion")
def confusion_by_bincount(y_true, y_pred, k):
    return np.bincount(k * y_true + y_pred, minlength=k * k).reshape(k, k)


@right("confusion")
def confusion_by_one_hot_rows(y_true, y_pred, k):
    return np.eye(k)[y_true].T @ np.eye(k)[y_pred]


@right("confusion")
def confusion_by_crosstab(y_true, y_pred, k):
    return pd.crosstab(y_true, y_pred).reindex(index=range(k), columns=range(k), fill_value=0)


@wrong("confusion", "transposed", score=0.5, mistake="transposed")
def confusion_transposed(y_true, y_pred, k):
    return np.eye(k)[y_pred].T @ np.eye(k)[y_true]


@wrong("confusion", "however many repeats", score=0, mistake="repeats-lost")
def confusion_dropping_repeats(y_true, y_pred, k):
    counts = np.zeros((k, k))
    counts[y_true, y_pred] += 1
    return counts


@wrong("confusion", "Do you write `= 1`", score=0, mistake="repeats-lost")
def confusion_that_assigns_one(y_true, y_pred, k):
    counts = np.zeros((k, k))
    for true, predicted in zip(y_true, y_pred):
        counts[true, predicted] = +1
    return counts


@wrong("confusion", "never occurs keeps its place", score=1, mistake="absent-class")
def confusion_of_the_classes_seen(y_true, y_pred, k):
    return pd.crosstab(y_true, y_pred).to_numpy()


@wrong("confusion", "never occurs keeps its place", score=1, mistake="absent-class")
def confusion_by_histogram_without_a_range(y_true, y_pred, k):
    return np.histogram2d(y_true, y_pred, bins=k)[0]


@wrong("confusion", "shares", score=0.5, mistake="shares")
def confusion_as_shares(y_true, y_pred, k):
    return np.eye(k)[y_true].T @ np.eye(k)[y_pred] / len(y_true)


@wrong("confusion", "rules out", score=0)
def confusion_by_the_library(y_true, y_pred, k):
    return metrics.confusion_matrix(y_true, y_pred, labels=range(k))


def counted(y_true, y_pred, k):
    return np.eye(k)[y_true].T @ np.eye(k)[y_pred]


@wrong("confusion", score=0, mistake="only-diagonal")
def confusion_of_the_hits(y_true, y_pred, k):
    hit = y_true == y_pred
    return counted(y_true[hit], y_pred[hit], k)


@wrong("confusion", score=0, mistake="no-diagonal")
def confusion_of_the_misses(y_true, y_pred, k):
    hit = y_true == y_pred
    return counted(y_true[~hit], y_pred[~hit], k)


@wrong("confusion", score=0, mistake="numbered-from-one")
def confusion_from_one(y_true, y_pred, k):
    return counted(y_true - 1, y_pred - 1, k)


@wrong("confusion", score=0, mistake="last-class-missing")
def confusion_one_class_short(y_true, y_pred, k):
    counts = np.zeros((k, k))
    for i, j in np.ndindex(k - 1, k - 1):
        counts[i, j] = np.sum((y_true == i) & (y_pred == j))
    return counts


@wrong("confusion", score=0, mistake="rows-shared")
def confusion_with_one_list(y_true, y_pred, k):
    counts = [[0] * k] * k
    for true, predicted in zip(y_true, y_pred):
        counts[true][predicted] += 1
    return counts


@wrong("confusion", score=0, mistake="or-for-and")
def confusion_with_or(y_true, y_pred, k):
    return [[np.sum((y_true == i) | (y_pred == j)) for j in range(k)] for i in range(k)]


@right("standardise")
def standardise_by_pandas(X_train, X_test):
    train, test = pd.DataFrame(X_train), pd.DataFrame(X_test)
    return [(rows - train.mean()) / train.std() for rows in (train, test)]


@right("standardise")
def standardise_in_float32_with_a_guard(X_train, X_test):
    mean, sd = X_train.mean(0), X_train.std(0) + 1e-8
    return tuple(((X - mean) / sd).astype("float32") for X in (X_train, X_test))


@wrong("standardise", "fitted on the test rows", score=0.5, mistake="test-scaled-by-itself")
def standardise_each_set_by_itself(X_train, X_test):
    return [(X - X.mean(0)) / X.std(0) for X in (X_train, X_test)]


@wrong("standardise", "leakage", score=0, mistake="fitted-on-both")
def standardise_before_the_split(X_train, X_test):
    X = np.vstack([X_train, X_test])
    return np.split((X - X.mean(0)) / X.std(0), [len(X_train)])


@wrong("standardise", "Each column needs its own", score=0, mistake="no-axis")
def standardise_without_an_axis(X_train, X_test):
    return [(X - X_train.mean()) / X_train.std() for X in (X_train, X_test)]


@wrong("standardise", "already scaled", score=0.5, mistake="test-unscaled")
def standardise_after_overwriting(X_train, X_test):
    X_train = (X_train - X_train.mean(0)) / X_train.std(0)
    return X_train, (X_test - X_train.mean(0)) / X_train.std(0)


@wrong("standardise", "rules out", score=0)
def standardise_by_the_library(X_train, X_test):
    scaler = StandardScaler().fit(X_train)
    return scaler.transform(X_train), scaler.transform(X_test)


def scaled(X, by, ddof=0):
    return (X - by.mean(0)) / by.std(0, ddof=ddof)


@wrong("standardise", score=0, mistake="only-centred")
def standardise_by_centring(X_train, X_test):
    return [X - X_train.mean(0) for X in (X_train, X_test)]


@wrong("standardise", score=0, mistake="range")
def standardise_by_the_range(X_train, X_test):
    return [(X - X_train.min(0)) / np.ptp(X_train, axis=0) for X in (X_train, X_test)]


@wrong("standardise", score=0, mistake="variance")
def standardise_by_the_variance(X_train, X_test):
    return [(X - X_train.mean(0)) / X_train.var(0) for X in (X_train, X_test)]


@wrong("standardise", score=0, mistake="not-centred")
def standardise_without_centring(X_train, X_test):
    return [X / X_train.std(0) for X in (X_train, X_test)]


@wrong("standardise", score=0, mistake="no-brackets")
def standardise_without_brackets(X_train, X_test):
    return [X - X_train.mean(0) / X_train.std(0) for X in (X_train, X_test)]


@wrong("standardise", score=0, mistake="fitted-on-test")
def standardise_by_the_test_rows(X_train, X_test):
    return [scaled(X, X_test) for X in (X_train, X_test)]


@wrong("standardise", score=0.5, mistake="test-first")
def standardise_test_first(X_train, X_test):
    return scaled(X_test, X_train), scaled(X_train, X_train)


@wrong("standardise", score=0, mistake="wrong-axis")
def standardise_along_the_rows(X_train, X_test):
    return [(X - X_train.mean(1)) / X_train.std(1) for X in (X_train, X_test)]


@wrong("standardise", score=0.5, mistake="test-scaled-by-itself")
def standardise_with_the_test_mean(X_train, X_test):
    return [(X - X.mean(0)) / X_train.std(0) for X in (X_train, X_test)]


@wrong("standardise", score=0.5, mistake="two-ddofs")
def standardise_with_two_ddofs(X_train, X_test):
    return scaled(X_train, X_train, 1), scaled(X_test, X_train)


@wrong("standardise", score=1.5, mistake="integer-arrays")
def standardise_into_copies(X_train, X_test):
    train, test = X_train.copy(), X_test.copy()
    for j, column in enumerate(X_train.T):
        train[:, j], test[:, j] = scaled(column, column), scaled(X_test[:, j], column)
    return train, test


@right("softmax")
def softmax_by_logsumexp(z):
    return np.exp(z - special.logsumexp(z, axis=1, keepdims=True))


@right("softmax")
def softmax_row_by_row(z):
    return [np.exp(row - max(row)) / np.exp(row - max(row)).sum() for row in z]


@right("softmax")
def softmax_by_differences(z):
    return 1 / np.exp(z[:, None, :] - z[:, :, None]).sum(axis=2)


@right("softmax")
def softmax_in_float32(z):
    z = z.astype("float32").T
    return np.exp(z - np.logaddexp.reduce(z)).T


def normalised(shifted):
    return np.exp(shifted) / np.exp(shifted).sum(axis=1, keepdims=True)


def probabilities(z):
    return normalised(z - z.max(axis=1, keepdims=True))


@wrong("softmax", "overflows", score=1.5, mistake="overflow")
def softmax_as_written(z):
    return normalised(z)


@wrong("softmax", "vanishes", score=1.5, mistake="overflow")
def softmax_shifted_only_when_large(z):
    return probabilities(z) if z.max() > 700 else normalised(z)


@wrong("softmax", "clipping", score=1.5, mistake="overflow")
def softmax_clipped(z):
    return normalised(np.clip(z, -500, 500))


@wrong("softmax", "its own maximum", score=2, mistake="one-maximum")
def softmax_with_a_global_maximum(z):
    return normalised(z - z.max())


@wrong("softmax", "Only the row's maximum", score=2, mistake="unsafe-shift")
def softmax_minus_the_mean(z):
    return normalised(z - z.mean(axis=1, keepdims=True))


@wrong("softmax", "wrong axis", score=0, mistake="wrong-axis")
def softmax_down_the_columns(z):
    return probabilities(z.T).T


@wrong("softmax", "silent broadcast", score=0, mistake="silent-broadcast")
def softmax_sum_without_keepdims(z):
    powers = np.exp(z - z.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1)


@wrong("softmax", "silent broadcast", score=0, mistake="silent-broadcast")
def softmax_maximum_without_keepdims(z):
    return normalised(z - z.max(axis=1))


@wrong("softmax", "whole array", score=0, mistake="no-axis")
def softmax_of_everything(z):
    return np.exp(z - z.max()) / np.exp(z - z.max()).sum()


@wrong("softmax", "applied twice", score=0, mistake="softmax-twice")
def softmax_twice(z):
    return probabilities(probabilities(z))


@wrong("softmax", "must hold floats", score=1, mistake="integer-scores")
def softmax_into_integers(z):
    p = np.zeros_like(z)
    p[:] = probabilities(z)
    return p


@wrong("softmax", "changes its argument", score=2.5, mistake="changes-argument")
def softmax_in_place(z):
    z -= z.max(axis=1, keepdims=True)
    return normalised(z)


@wrong("softmax", "rules out", score=0)
def softmax_by_the_library(z):
    return special.softmax(z, axis=1)


@wrong("softmax", score=0, mistake="sigmoid")
def softmax_as_sigmoid(z):
    return np.exp(z) / (1 + np.exp(z))


@wrong("softmax", score=0, mistake="logs")
def softmax_left_in_logs(z):
    return z - special.logsumexp(z, axis=1, keepdims=True)


@wrong("softmax", score=0, mistake="scores-negated")
def softmax_from_the_maximum(z):
    return normalised(z.max(axis=1, keepdims=True) - z)


@wrong("softmax", score=0, mistake="no-exp")
def softmax_without_exp(z):
    shifted = z - z.max(axis=1, keepdims=True)
    return shifted / shifted.sum(axis=1, keepdims=True)


@wrong("softmax", score=0, mistake="not-normalised")
def softmax_shifted_only_on_top(z):
    return np.exp(z - z.max(axis=1, keepdims=True)) / np.exp(z).sum(axis=1, keepdims=True)


@right("cross_entropy")
def entropy_by_logsumexp(z, y):
    return sum(special.logsumexp(row) - row[label] for row, label in zip(z, y)) / len(y)


@right("cross_entropy")
def entropy_by_one_hot_rows_in_float32(z, y):
    z = z.astype("float32")
    logs = z - np.logaddexp.reduce(z, axis=1, keepdims=True)
    return -np.sum(np.eye(z.shape[1])[y] * logs) / len(y)


@wrong("cross_entropy", score=0, mistake="no-axis")
def entropy_with_one_total(z, y):
    return np.mean(special.logsumexp(z) - z[np.arange(len(y)), y])


@wrong("cross_entropy", "rounds to 0", score=1, mistake="probability-underflows")
def entropy_with_a_small_number(z, y):
    return -np.log(probabilities(z)[range(len(y)), y] + 1e-12).mean()


@wrong("cross_entropy", "rounds to 0", score=1, mistake="probability-underflows")
def entropy_of_probabilities(z, y):
    return -np.log(probabilities(z)[range(len(y)), y]).mean()


@wrong("cross_entropy", "its own maximum", score=1, mistake="overflow")
def entropy_unshifted(z, y):
    return np.mean(np.log(np.exp(z).sum(axis=1)) - z[range(len(y)), y])


@wrong("cross_entropy", "silent broadcast", score=0, mistake="whole-columns")
def entropy_of_whole_columns(z, y):
    return -np.log(probabilities(z)[:, y]).mean()


@wrong("cross_entropy", "applied twice", score=0, mistake="softmax-twice")
def entropy_with_softmax_twice(z, y):
    return -np.log(probabilities(probabilities(z))[range(len(y)), y]).mean()


@wrong("cross_entropy", "wrong axis", score=0, mistake="wrong-axis")
def entropy_down_the_columns(z, y):
    return -(z - special.logsumexp(z, axis=0))[range(len(y)), y].mean()


@wrong("cross_entropy", "never occur", score=0.5, mistake="absent-class")
def entropy_counting_classes_in_y(z, y):
    return -np.sum(np.eye(y.max() + 1)[y] * np.log(probabilities(z))) / len(y)


@wrong("cross_entropy", "sum over the rows", score=0.5, mistake="sum")
def entropy_summed(z, y):
    return np.sum(special.logsumexp(z, axis=1) - z[range(len(y)), y])


def picked(table, y):
    return table[np.arange(len(y)), y]


@wrong("cross_entropy", score=0.5, mistake="no-minus")
def entropy_without_the_minus(z, y):
    return np.log(picked(probabilities(z), y)).mean()


@wrong("cross_entropy", score=0.5, mistake="divided-by-entries")
def entropy_over_all_entries(z, y):
    return -np.mean(np.eye(z.shape[1])[y] * np.log(probabilities(z)))


@wrong("cross_entropy", score=0.5, mistake="log-base")
def entropy_in_bits(z, y):
    return -np.log2(picked(probabilities(z), y)).mean()


@wrong("cross_entropy", score=0, mistake="whole-rows")
def entropy_of_whole_rows(z, y):
    return -np.log(probabilities(z)[y]).mean()


@wrong("cross_entropy", score=0, mistake="likeliest-class")
def entropy_of_the_likeliest(z, y):
    return -np.log(probabilities(z).max(axis=1)).mean()


@wrong("cross_entropy", score=0, mistake="label-minus-one")
def entropy_with_labels_from_one(z, y):
    return -np.log(picked(probabilities(z), y - 1)).mean()


@wrong("cross_entropy", score=0, mistake="log-last")
def entropy_with_the_log_last(z, y):
    return -np.log(picked(probabilities(z), y).mean())


@wrong("cross_entropy", score=0, mistake="no-log")
def entropy_without_the_log(z, y):
    return -picked(probabilities(z), y).mean()


@wrong("cross_entropy", score=0, mistake="no-denominator")
def entropy_of_the_score_alone(z, y):
    return -picked(z, y).mean()


@wrong("cross_entropy", score=0, mistake="shifted-once")
def entropy_half_shifted(z, y):
    shifted = z - z.max(axis=1, keepdims=True)
    return np.mean(np.log(np.exp(shifted).sum(axis=1)) - picked(z, y))


@wrong("cross_entropy", score=0, mistake="per-row")
def entropy_of_each_row(z, y):
    return special.logsumexp(z, axis=1) - picked(z, y)


@wrong("cross_entropy", score=0, mistake="scores-as-probabilities")
def entropy_without_softmax(z, y):
    return -np.log(picked(z, y)).mean()


@wrong("cross_entropy", score=0, mistake="rows-for-columns")
def entropy_without_keepdims(z, y):
    return -picked(z - special.logsumexp(z, axis=1), y).mean()


@wrong("cross_entropy", score=0)
def entropy_by_the_library(z, y):
    return -picked(special.log_softmax(z, axis=1), y).mean()


def relu(z):
    return z * (z > 0)


def run(layers, X, activation=relu):
    (W, b), *rest = layers
    return run(rest, activation(X @ W + b), activation) if rest else X @ W + b


@right("forward")
def forward_by_recursion(layers, X):
    return run(layers, X)


@right("forward")
def forward_row_by_row(layers, X):
    return [run(layers, row).tolist() for row in X]


@wrong("forward", "last layer has no ReLU", score=0.5, mistake="last-relu")
def forward_with_a_last_relu(layers, X):
    return relu(run(layers, X))


@wrong("forward", "applied twice", score=0.5, mistake="probabilities")
def forward_to_probabilities(layers, X):
    return probabilities(run(layers, X))


@wrong("forward", "one linear map", score=0, mistake="no-relu")
def forward_without_an_activation(layers, X):
    return run(layers, X, lambda z: z)


@wrong("forward", "At this depth no ReLU", score=0, mistake="no-relu")
def forward_without_the_last_hidden_relu(layers, X):
    for i, (W, b) in enumerate(layers):
        X = X @ W + b
        if i < len(layers) - 2:
            X = relu(X)
    return X


@wrong("forward", "however many", score=1, mistake="fixed-depth")
def forward_for_two_layers(layers, X):
    (W1, b1), (W2, b2) = layers
    return relu(X @ W1 + b1) @ W2 + b2


@wrong("forward", score=0.5, mistake="tanh")
def forward_with_tanh(layers, X):
    return run(layers, X, np.tanh)


@wrong("forward", score=0.5, mistake="sigmoid")
def forward_with_sigmoids(layers, X):
    return run(layers, X, special.expit)


@wrong("forward", score=0, mistake="no-biases")
def forward_without_biases(layers, X):
    return run([(W, 0) for W, _ in layers], X)


@wrong("forward", score=0, mistake="no-last-bias")
def forward_without_the_last_bias(layers, X):
    return relu(run(layers[:-1], X)) @ layers[-1][0]


@wrong("forward", score=0, mistake="relu-on-inputs")
def forward_with_relu_first(layers, X):
    for W, b in layers:
        X = relu(X) @ W + b
    return X


@wrong("forward", score=0, mistake="bias-after-relu")
def forward_with_a_late_bias(layers, X):
    for W, b in layers[:-1]:
        X = relu(X @ W) + b
    return run(layers[-1:], X)


@wrong("forward", score=0, mistake="first-layer")
def forward_without_the_last_layer(layers, X):
    for W, b in layers[:-1]:
        X = relu(X @ W + b)
    return X


@wrong("forward", score=0, mistake="signal-not-passed-on")
def forward_always_from_x(layers, X):
    for W, b in layers:
        z = X @ W + b
    return z


@wrong("forward", score=0, mistake="transposed")
def forward_transposed(layers, X):
    return run([(W.T, b) for W, b in layers], X)


def mean_blame(z, y):
    blame = probabilities(z)
    blame[np.arange(len(y)), y] -= 1
    return blame / len(y)


def chain(layers, X, y, start=mean_blame, slope=lambda z: z >= 0):
    """The gradients, and the blame on X."""
    (W, b), *rest = layers
    z = X @ W + b
    if rest:
        later, blame = chain(rest, relu(z), y, start, slope)
        blame = blame * slope(z)
    else:
        later, blame = [], start(z, y)
    return [(X.T @ blame, blame.sum(axis=0)), *later], blame @ W.T


@right("backprop")
def backprop_by_recursion(layers, X, y):
    return chain(layers, X, y)[0]


@right("backprop")
def backprop_row_by_row_in_float32(layers, X, y):
    layers = [(W.astype("float32"), b.astype("float32")) for W, b in layers]
    rows = [chain(layers, X[[i]].astype("float32"), y[[i]])[0] for i in range(len(y))]
    return tuple([np.mean(part, axis=0) for part in zip(*layer)] for layer in zip(*rows))


@wrong("backprop", "slope of the ReLU is missing", score=1, mistake="no-slope")
def backprop_without_the_slope(layers, X, y):
    return chain(layers, X, y, slope=np.ones_like)[0]


@wrong("backprop", "n times too large", score=0.5, mistake="sum-not-mean")
def backprop_of_the_sum(layers, X, y):
    return chain(layers, X, y, lambda z, y: mean_blame(z, y) * len(y))[0]


@wrong("backprop", "divide by n twice", score=0.5, mistake="divided-twice")
def backprop_averaging_the_biases_again(layers, X, y):
    return [(dW, db / len(y)) for dW, db in chain(layers, X, y)[0]]


@wrong("backprop", "applied twice", score=0, mistake="softmax-twice")
def backprop_with_softmax_twice(layers, X, y):
    return chain(layers, X, y, lambda z, y: mean_blame(probabilities(z), y))[0]


@wrong("backprop", "silent broadcast", score=0, mistake="labels-not-one-hot")
def backprop_subtracting_labels(layers, X, y):
    return chain(layers, X, y, lambda z, y: (probabilities(z) - y[:, None]) / len(y))[0]


@wrong("backprop", "wrong axis", score=0, mistake="wrong-axis")
def backprop_down_the_columns(layers, X, y):
    def start(z, y):
        return (probabilities(z.T).T - np.eye(z.shape[1])[y]) / len(y)

    return chain(layers, X, y, start)[0]


@wrong("backprop", "never occur", score=2, mistake="absent-class")
def backprop_counting_classes_in_y(layers, X, y):
    return chain(layers, X, y, lambda z, y: (probabilities(z) - np.eye(max(y) + 1)[y]) / len(y))[0]


@wrong("backprop", "runs backwards", score=1, mistake="list-reversed")
def backprop_last_layer_first(layers, X, y):
    return chain(layers, X, y)[0][::-1]


@wrong("backprop", "chain rule alone", score=1, mistake="not-chain-rule")
def backprop_by_nudging(layers, X, y):
    layers = [(W.copy(), b.copy()) for W, b in layers]

    def slopes(w):
        result = np.zeros_like(w)
        for at in np.ndindex(w.shape):
            for sign in (1, -1):
                w[at] += sign * 1e-6
                result[at] -= sign * np.log(probabilities(run(layers, X))[range(len(y)), y]).mean()
                w[at] -= sign * 1e-6
        return result / 2e-6

    return [(slopes(W), slopes(b)) for W, b in layers]


@wrong("backprop", score=0.5, mistake="sign")
def backprop_downhill(layers, X, y):
    return chain(layers, X, y, lambda z, y: -mean_blame(z, y))[0]


@wrong("backprop", score=0, mistake="last-relu")
def backprop_with_a_last_relu(layers, X, y):
    return chain(layers, X, y, lambda z, y: mean_blame(relu(z), y))[0]


@wrong("backprop", score=0, mistake="no-softmax")
def backprop_from_the_scores(layers, X, y):
    return chain(layers, X, y, lambda z, y: (z - np.eye(z.shape[1])[y]) / len(y))[0]


@wrong("backprop", score=0, mistake="whole-columns")
def backprop_on_whole_columns(layers, X, y):
    def start(z, y):
        blame = probabilities(z)
        blame[:, y] -= 1
        return blame / len(y)

    return chain(layers, X, y, start)[0]


@wrong("backprop", score=0, mistake="only-equal-sizes")
def backprop_with_flat_labels(layers, X, y):
    return chain(layers, X, y, lambda z, y: (probabilities(z) - y) / len(y))[0]


@wrong("backprop", score=1, mistake="value-for-slope")
def backprop_times_the_output(layers, X, y):
    return chain(layers, X, y, slope=relu)[0]


@wrong("backprop", score=1, mistake="tanh-slope")
def backprop_with_the_slope_of_tanh(layers, X, y):
    return chain(layers, X, y, slope=lambda z: 1 - relu(z) ** 2)[0]


@wrong("backprop", score=0, mistake="transposed")
def backprop_transposed(layers, X, y):
    return [(dW.T, db) for dW, db in chain(layers, X, y)[0]]


@wrong("backprop", score=0, mistake="not-in-pairs")
def backprop_in_two_lists(layers, X, y):
    return list(zip(*chain(layers, X, y)[0]))


@wrong("backprop", score=0, mistake="bias-keeps-axis")
def backprop_keeping_an_axis(layers, X, y):
    return [(dW, db[None]) for dW, db in chain(layers, X, y)[0]]


@wrong("backprop", score=2, mistake="fixed-depth")
def backprop_for_two_layers(layers, X, y):
    (W1, b1), (W2, b2) = layers
    hidden = relu(X @ W1 + b1)
    blame = mean_blame(hidden @ W2 + b2, y)
    back = blame @ W2.T * (hidden > 0)
    return [(X.T @ back, back.sum(axis=0)), (hidden.T @ blame, blame.sum(axis=0))]


@wrong("backprop", score=0, mistake="bias-axis")
def backprop_summing_across(layers, X, y):
    (W1, b1), (W2, b2) = layers
    hidden = relu(X @ W1 + b1)
    blame = mean_blame(hidden @ W2 + b2, y)
    back = blame @ W2.T * (hidden > 0)
    return [(X.T @ back, back.sum(axis=1)), (hidden.T @ blame, blame.sum(axis=1))]


@wrong("backprop", score=0, mistake="tanh")
def backprop_of_the_lesson(layers, X, y):
    (W1, b1), (W2, b2) = layers
    hidden = np.tanh(X @ W1 + b1)
    blame = mean_blame(hidden @ W2 + b2, y)
    back = blame @ W2.T * (1 - hidden**2)
    return [(X.T @ back, back.sum(axis=0)), (hidden.T @ blame, blame.sum(axis=0))]


@wrong("backprop", score=1, mistake="relu-of-blame")
def backprop_with_relu_of_the_blame(layers, X, y):
    (W1, b1), (W2, b2) = layers
    hidden = relu(X @ W1 + b1)
    blame = mean_blame(hidden @ W2 + b2, y)
    back = relu(blame @ W2.T)
    return [(X.T @ back, back.sum(axis=0)), (hidden.T @ blame, blame.sum(axis=0))]


@wrong("backprop", score=1, mistake="slope-of-next-layer")
def backprop_gated_by_the_scores(layers, X, y):
    (W1, b1), (W2, b2) = layers
    hidden = relu(X @ W1 + b1)
    blame = mean_blame(hidden @ W2 + b2, y)
    back = blame @ W2.T * (hidden @ W2 + b2 > 0)
    return [(X.T @ back, back.sum(axis=0)), (hidden.T @ blame, blame.sum(axis=0))]


@wrong("backprop", score=1, mistake="no-transpose")
def backprop_without_a_transpose(layers, X, y):
    (W1, b1), (W2, b2) = layers
    hidden = relu(X @ W1 + b1)
    blame = mean_blame(hidden @ W2 + b2, y)
    back = blame @ W2 * (hidden > 0)
    return [(X.T @ back, back.sum(axis=0)), (hidden.T @ blame, blame.sum(axis=0))]


@wrong("backprop", score=0, mistake="input-before-relu")
def backprop_on_the_sums(layers, X, y):
    (W1, b1), (W2, b2) = layers
    sums = X @ W1 + b1
    hidden = relu(sums)
    blame = mean_blame(hidden @ W2 + b2, y)
    back = blame @ W2.T * (hidden > 0)
    return [(X.T @ back, back.sum(axis=0)), (sums.T @ blame, blame.sum(axis=0))]


def walk(gradient, w, rate, momentum, max_steps):
    """Every step's weights, with the velocity kept as PyTorch keeps it."""
    path, total = [w], 0
    for _ in range(max_steps):
        total = momentum * total + gradient(path[-1])
        path.append(path[-1] - rate * total)
    return path


def best_and_last(path, val_loss, patience):
    losses = []
    for w in path:
        losses.append(val_loss(w))
        if len(losses) - 1 - np.argmin(losses) >= patience:
            break
    return path[np.argmin(losses)], w


@right("descend")
def descend_by_looking_back(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return list(best_and_last(walk(gradient, w, rate, momentum, max_steps), val_loss, patience)[0])


@wrong("descend", "not the latest ones", score=1, mistake="latest-weights")
def descend_to_the_last_weights(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate, momentum, max_steps), val_loss, patience)[1]


@wrong("descend", "plain gradient descent", score=0, mistake="no-momentum")
def descend_without_momentum(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate, 0, max_steps), val_loss, patience)[0]


@wrong("descend", "too long", score=2, mistake="stops-late")
def descend_one_step_too_patient(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate, momentum, max_steps), val_loss, patience + 1)[0]


@wrong("descend", "too soon", score=2, mistake="stops-early")
def descend_without_patience(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate, momentum, max_steps), val_loss, 1)[0]


@wrong("descend", "starting weights set the first record", score=2, mistake="start-not-a-record")
def descend_ignoring_the_start(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate, momentum, max_steps)[1:], val_loss, patience)[0]


@wrong("descend", "again from zero", score=2, mistake="count-not-reset")
def descend_never_forgiving(gradient, val_loss, w, rate, momentum, patience, max_steps):
    best = w
    for new in walk(gradient, w, rate, momentum, max_steps)[1:]:
        if val_loss(new) < val_loss(best):
            best = new
        elif (patience := patience - 1) == 0:
            break
    return best


@wrong("descend", "long after `max_steps`", score=0, mistake="no-step-limit")
def descend_without_a_limit(gradient, val_loss, w, rate, momentum, patience, max_steps):
    while val_loss(w - rate * gradient(w)) < val_loss(w):
        w = w - rate * gradient(w)
    return w


def record_holder(path, beats, patience):
    """`beats` is given the new weights, those of the record, and those of the step before."""
    best, failures = path[0], 0
    for previous, w in pairwise(path):
        best, failures = (w, 0) if beats(w, best, previous) else (best, failures + 1)
        if failures == patience:
            break
    return best


@right("descend")
def descend_in_place_on_a_copy(gradient, val_loss, w, rate, momentum, patience, max_steps):
    w, velocity, waited = w.copy(), np.zeros_like(w), 0
    best = w.copy()
    while max_steps and waited < patience:
        velocity = momentum * velocity - rate * gradient(w)
        w += velocity
        max_steps, waited = max_steps - 1, waited + 1
        if val_loss(w) < val_loss(best):
            best, waited = w.copy(), 0
    return best


@wrong("descend", score=0.5, mistake="gradient-damped")
def descend_damped(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(
        walk(gradient, w, rate * (1 - momentum), momentum, max_steps), val_loss, patience
    )[0]


@wrong("descend", score=0, mistake="momentum-on-gradient")
def descend_with_momentum_on_both(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(
        walk(gradient, w, rate * momentum, momentum, max_steps), val_loss, patience
    )[0]


@wrong("descend", score=0, mistake="rate-twice")
def descend_with_the_rate_twice(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate * rate, momentum, max_steps), val_loss, patience)[0]


@wrong("descend", score=0, mistake="starting-weights")
def descend_uphill(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, -rate, momentum, max_steps), val_loss, patience)[0]


@wrong("descend", score=0, mistake="uphill")
def descend_uphill_to_the_end(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return walk(gradient, w, -rate, momentum, max_steps)[-1]


@wrong("descend", score=0.5, mistake="step-behind")
def descend_one_step_short(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate, momentum, max_steps - 1), val_loss, patience)[0]


@wrong("descend", score=0.5, mistake="step-too-many")
def descend_one_step_more(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate, momentum, max_steps + 1), val_loss, patience)[0]


@wrong("descend", score=0, mistake="single-step")
def descend_once(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate, momentum, 1), val_loss, patience)[0]


@wrong("descend", score=0, mistake="every-step-counted")
def descend_counting_every_step(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(
        walk(gradient, w, rate, momentum, min(patience, max_steps)), val_loss, patience
    )[0]


@wrong("descend", score=0, mistake="returns-loss")
def descend_to_the_loss(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return min(map(val_loss, walk(gradient, w, rate, momentum, max_steps)))


@wrong("descend", score=1, mistake="record-not-updated")
def descend_against_the_start(gradient, val_loss, w, rate, momentum, patience, max_steps):
    path = walk(gradient, w, rate, momentum, max_steps)
    return record_holder(path, lambda new, *_: val_loss(new) < val_loss(w), patience)


@wrong("descend", score=2, mistake="tie")
def descend_with_ties(gradient, val_loss, w, rate, momentum, patience, max_steps):
    path = walk(gradient, w, rate, momentum, max_steps)
    return record_holder(path, lambda new, best, _: val_loss(new) <= val_loss(best), patience)


@wrong("descend", score=2, mistake="margin")
def descend_with_a_margin(gradient, val_loss, w, rate, momentum, patience, max_steps):
    path = walk(gradient, w, rate, momentum, max_steps)
    return record_holder(path, lambda new, best, _: val_loss(new) < val_loss(best) - 1e-4, patience)


@wrong("descend", score=2, mistake="compared-with-previous")
def descend_against_the_step_before(gradient, val_loss, w, rate, momentum, patience, max_steps):
    path = walk(gradient, w, rate, momentum, max_steps)
    return record_holder(path, lambda new, _, last: val_loss(new) < val_loss(last), patience)


@wrong("descend", score=2, mistake="latest-at-the-limit")
def descend_to_the_last_at_the_limit(gradient, val_loss, w, rate, momentum, patience, max_steps):
    path = walk(gradient, w, rate, momentum, max_steps)
    best, last = best_and_last(path, val_loss, patience)
    return last if last is path[-1] else best


def random_layers(rng, *widths):
    return [(rng.normal(size=(a, b)) * (2 / a) ** 0.5, np.zeros(b)) for a, b in pairwise(widths)]


def flat(layers):
    return np.concatenate([part.ravel() for pair in layers for part in pair])


def shaped(w, like):
    parts = [part for pair in like for part in pair]
    pieces = np.split(w, np.cumsum([part.size for part in parts]))
    arrays = [piece.reshape(part.shape) for piece, part in zip(pieces, parts)]
    return list(zip(arrays[::2], arrays[1::2]))


def path_from(layers, X, y, n_steps, rate=0.1, start=mean_blame):
    def gradient(w):
        return flat(chain(shaped(w, layers), X, y, start)[0])

    return [shaped(w, layers) for w in walk(gradient, flat(layers), rate, 0.9, n_steps)[::10]]


@right("train_network")
def train_two_hidden_layers_and_stop_early(X, y, k, rng):
    X, X_val, y, y_val = train_test_split(X, y, test_size=0.2, random_state=rng.integers(2**32))
    path = path_from(random_layers(rng, X.shape[1], 20, 20, k), X, y, 300)
    return min(path, key=lambda layers: entropy_by_hand(run(layers, X_val), y_val))


def entropy_by_hand(z, y):
    return np.mean(np.logaddexp.reduce(z, axis=1) - z[np.arange(len(y)), y])


@right("train_network")
def train_on_small_batches(X, y, k, rng):
    layers = random_layers(rng, X.shape[1], 40, k)
    for step in range(1200):
        rows, rate = rng.integers(len(y), size=32), 0.6 * (1 - step / 1200)
        slopes = chain(layers, X[rows], y[rows])[0]
        layers = [[W - rate * dW, b - rate * db] for (W, b), (dW, db) in zip(layers, slopes)]
    return layers


@right("train_network")
def train_by_an_optimiser_with_a_penalty(X, y, k, rng):
    like = random_layers(rng, X.shape[1], 24, k)

    def loss_and_gradient(w):
        layers = shaped(w, like)
        loss = entropy_by_hand(run(layers, X), y) + 1e-4 * w @ w
        return loss, flat(chain(layers, X, y)[0]) + 2e-4 * w

    options = {"jac": True, "method": "L-BFGS-B", "options": {"maxiter": 100}}
    return shaped(optimize.minimize(loss_and_gradient, flat(like), **options).x, like)


@wrong("train_network", "all alike", score=0, mistake="units-alike")
def train_from_zeros(X, y, k, rng):
    layers = [(0 * W, b) for W, b in random_layers(rng, X.shape[1], 16, k)]
    return path_from(layers, X, y, 50)[-1]


@wrong("train_network", "only be straight", score=0.5, mistake="no-hidden-layer")
def train_without_a_hidden_layer(X, y, k, rng):
    return path_from(random_layers(rng, X.shape[1], k), X, y, 200)[-1]


@wrong("train_network", "has not learnt", mistake="not-learnt")
def train_too_briefly(X, y, k, rng):
    return path_from(random_layers(rng, X.shape[1], 32, k), X, y, 30, rate=0.01)[-1]


@wrong("train_network", mistake="biases-at-zero")
def train_without_storing_the_steps(X, y, k, rng):
    layers = random_layers(rng, X.shape[1], 32, k)
    for _ in range(20):
        for (W, b), (dW, db) in zip(layers, chain(layers, X, y)[0]):
            W, b = W - 0.1 * dW, b - 0.1 * db
    return layers


@wrong("train_network", "applied twice", mistake="too-sure")
def train_with_softmax_twice(X, y, k, rng):
    layers = random_layers(rng, X.shape[1], 32, k)
    return path_from(layers, X, y, 300, start=lambda z, y: mean_blame(probabilities(z), y))[-1]


@wrong("train_network", "set no seed", score=2.5, mistake="ignores-rng")
def train_with_a_seed_of_its_own(X, y, k, rng):
    return path_from(random_layers(np.random.default_rng(0), X.shape[1], 32, k), X, y, 300)[-1]


@wrong("train_network", "rules out", score=0)
def train_by_the_library(X, y, k, rng):
    network = MLPClassifier(max_iter=5).fit(X, y)
    return list(zip(network.coefs_, network.intercepts_))


@wrong("train_network", score=0, mistake="weights-not-finite")
def train_uphill(X, y, k, rng):
    return path_from(random_layers(rng, X.shape[1], 8, k), X, y, 150, rate=-50)[-1]


@wrong("train_network", score=2, mistake="too-unsure")
def train_and_then_shrink_the_scores(X, y, k, rng):
    hidden, (W, b) = path_from(random_layers(rng, X.shape[1], 32, k), X, y, 300)[-1]
    return [hidden, (W / len(W), b / len(W))]


@wrong("train_network", mistake="tanh")
def train_with_tanh(X, y, k, rng):
    (W1, b1), (W2, b2) = random_layers(rng, X.shape[1], 16, k)
    for _ in range(700):
        hidden = np.tanh(X @ W1 + b1)
        blame = 1.5 * mean_blame(hidden @ W2 + b2, y)
        back = blame @ W2.T * (1 - hidden**2)
        W1, b1 = W1 - X.T @ back, b1 - back.sum(axis=0)
        W2, b2 = W2 - hidden.T @ blame, b2 - blame.sum(axis=0)
    return [(W1, b1), (W2, b2)]


@wrong("confusion", mistake="first-class-missing")
def labels_from_one(y_true, y_pred, k):
    return np.array(
        [[np.sum((y_true == i) & (y_pred == j)) for j in range(1, k + 1)] for i in range(1, k + 1)]
    )


@wrong("confusion", mistake="margins-multiplied")
def product_of_margins(y_true, y_pred, k):
    return np.array(
        [[np.sum(y_true == i) * np.sum(y_pred == j) for j in range(k)] for i in range(k)]
    )


@wrong("confusion", mistake="equal-for-and")
def chained_equality(y_true, y_pred, k):
    return np.array([[np.sum((y_true == i) == (y_pred == j)) for j in range(k)] for i in range(k)])


@wrong("standardise", mistake="one-divisor")
def one_sd_for_table(X_train, X_test):
    m = np.mean(X_train, axis=0)
    s = np.std(X_train, ddof=1)
    return tuple((A - m) / s for A in (X_train, X_test))


@wrong("standardise", mistake="other-divisor")
def standard_error(X_train, X_test):
    m = np.mean(X_train, axis=0)
    s = np.std(X_train, axis=0, ddof=1) / np.sqrt(len(X_train))
    return tuple((A - m) / s for A in (X_train, X_test))


@wrong("standardise", mistake="other-divisor")
def range_for_sd(X_train, X_test):
    m = np.mean(X_train, axis=0)
    s = np.ptp(X_train, axis=0)
    return tuple((A - m) / s for A in (X_train, X_test))


@wrong("standardise", mistake="test-unscaled")
def moments_of_scaled_rows(X_train, X_test):
    m = np.mean(X_train, axis=0)
    s = np.std(X_train, axis=0, ddof=1)
    X_train = (X_train - m) / s
    return X_train, (X_test - X_train.mean(axis=0)) / X_train.std(axis=0)


@wrong("softmax", mistake="scores-rescaled")
def divide_by_max(z):
    e = np.exp(z.T / np.abs(z).max(axis=1))
    return (e / e.sum(axis=0)).T


@wrong("cross_entropy", mistake="total-without-log")
def log_forgotten(z, y):
    top = z.max(axis=1)
    lse = top + (np.exp(z - top[:, None]).sum(axis=1))
    return float(np.mean([lse[i] - z[i, c] for i, c in enumerate(y)]))


@wrong("forward", mistake="step-for-relu")
def relu_as_step(layers, X):
    a = X
    for i, (W, b) in enumerate(layers):
        a = a @ W + b
        if i < len(layers) - 1:
            a = np.where(a > 0, 1, 0)
    return a


@wrong("backprop", mistake="forward-without-bias")
def forward_omits_bias(layers, X, y):
    acts = [X]
    for W, _ in layers[:-1]:
        acts.append(np.maximum(acts[-1] @ W, 0))
    z = acts[-1] @ layers[-1][0] + layers[-1][1]
    p = np.exp(z - z.max(axis=1, keepdims=True))
    p /= p.sum(axis=1, keepdims=True)
    d = (p - np.eye(z.shape[1])[y]) / len(y)
    grads = []
    for (W, _), a in zip(layers[::-1], acts[::-1]):
        grads.insert(0, (a.T @ d, d.sum(axis=0)))
        d = (d @ W.T) * (a > 0)
    return grads


@wrong("descend", mistake="first-step-lost")
def step_with_old_velocity(gradient, val_loss, w, rate, momentum, patience, max_steps):
    v = np.zeros(len(w))
    path, losses = [w], [val_loss(w)]
    for _ in range(max_steps):
        w, v = w + v, momentum * v - rate * gradient(w)
        path.append(w)
        losses.append(val_loss(w))
        if len(losses) - 1 - np.argmin(losses) >= patience:
            break
    return path[np.argmin(losses)]


@wrong("descend", mistake="first-step-lost")
def loss_before_step(gradient, val_loss, w, rate, momentum, patience, max_steps):
    v = np.zeros(len(w))
    path, losses = [w], [val_loss(w)]
    for _ in range(max_steps):
        v = momentum * v - rate * gradient(w)
        w = w + v
        path.append(w)
        losses.append(val_loss(w - v))
        if len(losses) - 1 - np.argmin(losses) >= patience:
            break
    return path[np.argmin(losses)]


def counting_from(failures, path, val_loss, patience):
    best = path[0]
    for w in path[1:]:
        best, failures = (w, 0) if val_loss(w) < val_loss(best) else (best, failures + 1)
        if failures >= patience:
            break
    return best


@wrong("descend", "too soon", score=2, mistake="stops-early")
def descend_with_the_start_as_a_failure(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return counting_from(1, walk(gradient, w, rate, momentum, max_steps), val_loss, patience)


@wrong("descend", "too long", score=2, mistake="stops-late")
def descend_with_a_free_first_step(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return counting_from(-1, walk(gradient, w, rate, momentum, max_steps), val_loss, patience)


@wrong("standardise", score=0)
def standardise_into_arrays_that_stay_empty(X_train, X_test):
    return np.zeros(X_train.shape), np.zeros(X_test.shape)
