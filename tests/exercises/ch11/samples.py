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


@wrong("confusion", "transposed", score=0.5)
def confusion_transposed(y_true, y_pred, k):
    return np.eye(k)[y_pred].T @ np.eye(k)[y_true]


@wrong("confusion", "however many repeats", score=0)
def confusion_dropping_repeats(y_true, y_pred, k):
    counts = np.zeros((k, k))
    counts[y_true, y_pred] += 1
    return counts


@wrong("confusion", "never occurs keeps its place", score=1)
def confusion_of_the_classes_seen(y_true, y_pred, k):
    return pd.crosstab(y_true, y_pred).to_numpy()


@wrong("confusion", "never occurs keeps its place", score=1)
def confusion_by_histogram_without_a_range(y_true, y_pred, k):
    return np.histogram2d(y_true, y_pred, bins=k)[0]


@wrong("confusion", "shares", score=0.5)
def confusion_as_shares(y_true, y_pred, k):
    return np.eye(k)[y_true].T @ np.eye(k)[y_pred] / len(y_true)


@wrong("confusion", "sklearn's confusion_matrix", score=0)
def confusion_by_the_library(y_true, y_pred, k):
    return metrics.confusion_matrix(y_true, y_pred, labels=range(k))


@right("standardise")
def standardise_by_pandas(X_train, X_test):
    train, test = pd.DataFrame(X_train), pd.DataFrame(X_test)
    return [(rows - train.mean()) / train.std() for rows in (train, test)]


@right("standardise")
def standardise_in_float32_with_a_guard(X_train, X_test):
    mean, sd = X_train.mean(0), X_train.std(0) + 1e-8
    return tuple(((X - mean) / sd).astype("float32") for X in (X_train, X_test))


@wrong("standardise", "fitted on the test rows", score=0.5)
def standardise_each_set_by_itself(X_train, X_test):
    return [(X - X.mean(0)) / X.std(0) for X in (X_train, X_test)]


@wrong("standardise", "leakage", score=0)
def standardise_before_the_split(X_train, X_test):
    X = np.vstack([X_train, X_test])
    return np.split((X - X.mean(0)) / X.std(0), [len(X_train)])


@wrong("standardise", "Each column needs its own", score=0)
def standardise_without_an_axis(X_train, X_test):
    return [(X - X_train.mean()) / X_train.std() for X in (X_train, X_test)]


@wrong("standardise", "already scaled", score=0.5)
def standardise_after_overwriting(X_train, X_test):
    X_train = (X_train - X_train.mean(0)) / X_train.std(0)
    return X_train, (X_test - X_train.mean(0)) / X_train.std(0)


@wrong("standardise", "does the exercise for you", score=0)
def standardise_by_the_library(X_train, X_test):
    scaler = StandardScaler().fit(X_train)
    return scaler.transform(X_train), scaler.transform(X_test)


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


@wrong("softmax", "overflows", score=1.5)
def softmax_as_written(z):
    return normalised(z)


@wrong("softmax", "vanishes", score=1.5)
def softmax_shifted_only_when_large(z):
    return probabilities(z) if z.max() > 700 else normalised(z)


@wrong("softmax", "clipping", score=1.5)
def softmax_clipped(z):
    return normalised(np.clip(z, -500, 500))


@wrong("softmax", "its own maximum", score=2)
def softmax_with_a_global_maximum(z):
    return normalised(z - z.max())


@wrong("softmax", "Only the row's maximum", score=2)
def softmax_less_the_mean(z):
    return normalised(z - z.mean(axis=1, keepdims=True))


@wrong("softmax", "wrong axis", score=0)
def softmax_down_the_columns(z):
    return probabilities(z.T).T


@wrong("softmax", "silent broadcast", score=0)
def softmax_sum_without_keepdims(z):
    powers = np.exp(z - z.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1)


@wrong("softmax", "silent broadcast", score=0)
def softmax_maximum_without_keepdims(z):
    return normalised(z - z.max(axis=1))


@wrong("softmax", "whole array", score=0)
def softmax_of_everything(z):
    return np.exp(z - z.max()) / np.exp(z - z.max()).sum()


@wrong("softmax", "applied twice", score=0)
def softmax_twice(z):
    return probabilities(probabilities(z))


@wrong("softmax", "must hold floats", score=1)
def softmax_into_integers(z):
    p = np.zeros_like(z)
    p[:] = probabilities(z)
    return p


@wrong("softmax", "changes its argument", score=2.5)
def softmax_in_place(z):
    z -= z.max(axis=1, keepdims=True)
    return normalised(z)


@wrong("softmax", "scipy's softmax", score=0)
def softmax_by_the_library(z):
    return special.softmax(z, axis=1)


@right("cross_entropy")
def entropy_by_logsumexp(z, y):
    return sum(special.logsumexp(row) - row[label] for row, label in zip(z, y)) / len(y)


@right("cross_entropy")
def entropy_by_one_hot_rows_in_float32(z, y):
    z = z.astype("float32")
    logs = z - np.logaddexp.reduce(z, axis=1, keepdims=True)
    return -np.sum(np.eye(z.shape[1])[y] * logs) / len(y)


@wrong("cross_entropy", "rounds to 0", score=1)
def entropy_with_a_small_number(z, y):
    return -np.log(probabilities(z)[range(len(y)), y] + 1e-12).mean()


@wrong("cross_entropy", "rounds to 0", score=1)
def entropy_of_probabilities(z, y):
    return -np.log(probabilities(z)[range(len(y)), y]).mean()


@wrong("cross_entropy", "its own maximum", score=1)
def entropy_unshifted(z, y):
    return np.mean(np.log(np.exp(z).sum(axis=1)) - z[range(len(y)), y])


@wrong("cross_entropy", "silent broadcast", score=0)
def entropy_of_whole_columns(z, y):
    return -np.log(probabilities(z)[:, y]).mean()


@wrong("cross_entropy", "applied twice", score=0)
def entropy_with_softmax_twice(z, y):
    return -np.log(probabilities(probabilities(z))[range(len(y)), y]).mean()


@wrong("cross_entropy", "wrong axis", score=0)
def entropy_down_the_columns(z, y):
    return -(z - special.logsumexp(z, axis=0))[range(len(y)), y].mean()


@wrong("cross_entropy", "never occur", score=0.5)
def entropy_counting_classes_in_y(z, y):
    return -np.sum(np.eye(y.max() + 1)[y] * np.log(probabilities(z))) / len(y)


@wrong("cross_entropy", "sum over the rows", score=0.5)
def entropy_summed(z, y):
    return np.sum(special.logsumexp(z, axis=1) - z[range(len(y)), y])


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


@wrong("forward", "last layer has no ReLU", score=0.5)
def forward_with_a_last_relu(layers, X):
    return relu(run(layers, X))


@wrong("forward", "applied twice", score=0.5)
def forward_to_probabilities(layers, X):
    return probabilities(run(layers, X))


@wrong("forward", "one linear map", score=0)
def forward_without_an_activation(layers, X):
    return run(layers, X, lambda z: z)


@wrong("forward", "however many", score=1)
def forward_for_two_layers(layers, X):
    (W1, b1), (W2, b2) = layers
    return relu(X @ W1 + b1) @ W2 + b2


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


@wrong("backprop", "slope of the ReLU is missing", score=1)
def backprop_without_the_slope(layers, X, y):
    return chain(layers, X, y, slope=np.ones_like)[0]


@wrong("backprop", "n times too large", score=0.5)
def backprop_of_the_sum(layers, X, y):
    return chain(layers, X, y, lambda z, y: mean_blame(z, y) * len(y))[0]


@wrong("backprop", "divide by n twice", score=0.5)
def backprop_averaging_the_biases_again(layers, X, y):
    return [(dW, db / len(y)) for dW, db in chain(layers, X, y)[0]]


@wrong("backprop", "applied twice", score=0)
def backprop_with_softmax_twice(layers, X, y):
    return chain(layers, X, y, lambda z, y: mean_blame(probabilities(z), y))[0]


@wrong("backprop", "silent broadcast", score=0)
def backprop_subtracting_labels(layers, X, y):
    return chain(layers, X, y, lambda z, y: (probabilities(z) - y[:, None]) / len(y))[0]


@wrong("backprop", "wrong axis", score=0)
def backprop_down_the_columns(layers, X, y):
    def start(z, y):
        return (probabilities(z.T).T - np.eye(z.shape[1])[y]) / len(y)

    return chain(layers, X, y, start)[0]


@wrong("backprop", "never occur", score=2)
def backprop_counting_classes_in_y(layers, X, y):
    return chain(layers, X, y, lambda z, y: (probabilities(z) - np.eye(max(y) + 1)[y]) / len(y))[0]


@wrong("backprop", "runs backwards", score=1)
def backprop_last_layer_first(layers, X, y):
    return chain(layers, X, y)[0][::-1]


@wrong("backprop", "chain rule alone", score=1)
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


@wrong("descend", "not the latest ones", score=1)
def descend_to_the_last_weights(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate, momentum, max_steps), val_loss, patience)[1]


@wrong("descend", "plain gradient descent", score=0)
def descend_without_momentum(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate, 0, max_steps), val_loss, patience)[0]


@wrong("descend", "too long", score=2)
def descend_one_step_too_patient(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate, momentum, max_steps), val_loss, patience + 1)[0]


@wrong("descend", "too soon", score=2)
def descend_without_patience(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate, momentum, max_steps), val_loss, 1)[0]


@wrong("descend", "starting weights set the first record", score=2)
def descend_ignoring_the_start(gradient, val_loss, w, rate, momentum, patience, max_steps):
    return best_and_last(walk(gradient, w, rate, momentum, max_steps)[1:], val_loss, patience)[0]


@wrong("descend", "again from zero", score=2)
def descend_never_forgiving(gradient, val_loss, w, rate, momentum, patience, max_steps):
    best = w
    for new in walk(gradient, w, rate, momentum, max_steps)[1:]:
        if val_loss(new) < val_loss(best):
            best = new
        elif (patience := patience - 1) == 0:
            break
    return best


@wrong("descend", "long after `max_steps`", score=0)
def descend_without_a_limit(gradient, val_loss, w, rate, momentum, patience, max_steps):
    while val_loss(w - rate * gradient(w)) < val_loss(w):
        w = w - rate * gradient(w)
    return w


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


@wrong("train_network", "all alike", score=0)
def train_from_zeros(X, y, k, rng):
    layers = [(0 * W, b) for W, b in random_layers(rng, X.shape[1], 16, k)]
    return path_from(layers, X, y, 50)[-1]


@wrong("train_network", "only be straight", score=0.5)
def train_without_a_hidden_layer(X, y, k, rng):
    return path_from(random_layers(rng, X.shape[1], k), X, y, 200)[-1]


@wrong("train_network", "has not learnt")
def train_too_briefly(X, y, k, rng):
    return path_from(random_layers(rng, X.shape[1], 32, k), X, y, 30, rate=0.01)[-1]


@wrong("train_network", "applied twice")
def train_with_softmax_twice(X, y, k, rng):
    layers = random_layers(rng, X.shape[1], 32, k)
    return path_from(layers, X, y, 300, start=lambda z, y: mean_blame(probabilities(z), y))[-1]


@wrong("train_network", "set no seed", score=2.5)
def train_with_a_seed_of_its_own(X, y, k, rng):
    return path_from(random_layers(np.random.default_rng(0), X.shape[1], 32, k), X, y, 300)[-1]


@wrong("train_network", "does the exercise for you", score=0)
def train_by_the_library(X, y, k, rng):
    network = MLPClassifier(max_iter=5).fit(X, y)
    return list(zip(network.coefs_, network.intercepts_))
