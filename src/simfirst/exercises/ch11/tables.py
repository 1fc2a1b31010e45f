"""What comes before and after a network: scaling its inputs and counting its mistakes."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    Routine,
    Steps,
    agrees,
    as_array,
    as_parts,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch11 import chapter

COUNTERS = (
    Routine("`sklearn.metrics`", "sklearn.metrics.*"),
    Routine("SciPy's `crosstab`", "scipy.stats.*.crosstab"),
    Routine("`tf.math.confusion_matrix`", "tensorflow.*.confusion_matrix"),
)
SCALERS = (
    Routine("`sklearn.preprocessing`", "sklearn.preprocessing.*"),
    Routine("Keras's `Normalization`", "keras.*.preprocessing.normalization.*"),
)


def _count_mistakes(table: Array) -> Iterator[Mistake]:
    turned = "Your matrix is transposed: the true class picks the row."
    yield Mistake(table.T, turned, 0.5, name="transposed")
    repeats = (
        "No count of yours is above 1. Do you write `= 1` or `=+ 1` where you mean `+= 1`? Or are "
        "your indices arrays? Then `+= 1` adds once to each cell, however many repeats it has: use "
        "a loop, or look up `np.add.at`."
    )
    yield Mistake(table > 0, repeats, name="repeats-lost")
    right = np.diag(np.diag(table))
    yield Mistake(right, "You count only the right predictions.", name="only-diagonal")
    yield Mistake(table - right, "The right predictions count too.", name="no-diagonal")
    from_one = "Every count is one row up and one column left. The classes are numbered from 0."
    yield Mistake(np.roll(table, -1, (0, 1)), from_one, name="numbered-from-one")
    short = "The last class is left out. The classes run from 0 to `k - 1`, both included."
    yield Mistake(np.pad(table[:-1, :-1], (0, 1)), short, name="last-class-missing")
    shared = "Every row holds the totals of the columns. Is each the same list, as in `[row] * k`?"
    yield Mistake(0 * table + table.sum(axis=0), shared, name="rows-shared")
    either = "You count where the true class is i or the predicted one is j. Both must hold."
    yield Mistake(np.add.outer(table.sum(1), table.sum(0)) - table, either, name="or-for-and")
    for axis in (0, 1, None):
        shares = table / table.sum(axis, keepdims=True)
        yield Mistake(shares, "Those are shares. Return the counts.", 0.5, name="shares")
    lost = "Class 0 is left out, and the others move up and left. The classes are numbered from 0."
    yield Mistake(np.pad(table[1:, 1:], (0, 1)), lost, name="first-class-missing")
    true, predicted = table.sum(1)[:, None], table.sum(0)
    apart = "You multiply two separate counts. Count the observations for which both tests hold."
    yield Mistake(true * predicted, apart, name="margins-multiplied")
    neither = "You also count where both tests fail. Do you join them with `==`, in place of `&`?"
    yield Mistake(table.sum() - true - predicted + 2 * table, neither, name="equal-for-and")


def _expect_counts(answer: Answer, rng: Generator, table: Array) -> None:
    k, hint = len(table), "Give each class a row and a column."
    y_true, y_pred = np.divmod(rng.permutation(np.repeat(np.arange(k * k), table.ravel())), k)
    with case(f"With {len(y_true)} row(s) and `k={k}`"):
        expect_close(
            answer.array(y_true, y_pred, k, shape=(k, k), hint=hint),
            table,
            mistakes=_count_mistakes(table),
            otherwise="Does each observation add 1 to one cell, so that the table adds up to n?",
        )


@chapter.exercise(points=2, banned=COUNTERS)
def check_confusion(answer: Answer, rng: Generator) -> Steps:
    def full(k: int, least: int = 1) -> Array:
        """All the counts differ, so that no rearrangement of the table equals it."""
        return least + rng.permutation(k * k).reshape(k, k)

    for table in full(3), full(2, 300), full(4), full(12):
        _expect_counts(answer, rng, table)
    yield Earned(1, "Your counts are right, with the true class in the rows.")
    with diagnosed(
        "Your code is right only if every class is both true and predicted somewhere. A class "
        "that never occurs keeps its place, with zeros. Do you take the classes from `k`?",
        name="absent-class",
        when=lambda _: passes(_expect_counts, answer, rng, full(5)),
    ):
        for absent, never_true, never_predicted in [
            ("class 4 never occurs", [4], [4]),
            ("class 2 never occurs", [2], [2]),
            ("class 0 never occurs", [0], [0]),
            ("class 1 is never predicted", [], [1]),
            ("classes 3 and 4 are predicted but never true", [3, 4], []),
            ("only class 3 occurs", [0, 1, 2, 4], [0, 1, 2, 4]),
        ]:
            table = full(5, 2)
            table[never_true] = table[:, never_predicted] = 0
            with case(f"When {absent}"):
                _expect_counts(answer, rng, table)
    _expect_counts(answer, rng, np.eye(3, k=2, dtype=int))
    yield Earned(1, "A class that never occurs keeps its row and its column.")


def _scaled(X: Array, by: Array, ddof: int, **parts: bool) -> Array:
    return StandardScaler(**parts).fit(by).transform(X) * np.sqrt(1 - ddof / len(by))


def _training_mistakes(train: Array, test: Array, seen: Array) -> Iterator[Mistake]:
    centred = _scaled(train, train, 0, with_std=False)
    yield Mistake(centred, "You centre, but don't divide by the spread.", name="only-centred")
    by_range = MinMaxScaler().fit_transform(train)
    yield Mistake(by_range, "That scales by the range, not the SD.", name="range")
    for d in (0, 1):
        squared = centred / train.var(axis=0, ddof=d)
        yield Mistake(squared, "You divide by the variance, not the SD.", name="variance")
        uncentred = _scaled(train, train, d, with_mean=False)
        yield Mistake(uncentred, "You divide by the SD, but don't centre.", name="not-centred")
        brackets = "You divide only the mean by the SD. Are the brackets missing?"
        yield Mistake(train - uncentred.mean(axis=0), brackets, name="no-brackets")
        pooled = (
            "Your scaling is fitted on the training and test rows together. That is leakage: the "
            "test rows must have no say."
        )
        yield Mistake(_scaled(train, np.vstack([train, test]), d), pooled, name="fitted-on-both")
        backwards = "You scale the training rows by the means and SDs of the test rows."
        yield Mistake(_scaled(train, test, d), backwards, name="fitted-on-test")
        order = "You return the test rows first. `train_scaled` comes first."
        yield Mistake(_scaled(test, train, d), order, 0.5, name="test-first")
        flat = train.reshape(-1, 1)
        whole = "You use one mean and one SD for the whole table. Each column needs its own."
        yield Mistake(_scaled(flat, flat, d).reshape(train.shape), whole, name="no-axis")
        across = "You take the means and SDs of the rows. Each column needs its own."
        lined_up = [_scaled(train, train.T, d)] if len(train) == train.shape[1] else []
        for wrong in [_scaled(train.T, train.T, d).T, *lined_up]:
            yield Mistake(wrong, across, name="wrong-axis")
    if not seen.std(axis=0).all():  # No divisor makes a column constant.
        return
    divisors = train.std(axis=0) / seen.std(axis=0)
    shared = "You divide all the columns by one number. Each column needs its own SD."
    if len(divisors) > 1:
        yield Mistake(centred / divisors[0], shared, name="one-divisor")
    other = (
        "You centre each column, but divide it by something other than its SD. Is that its range, "
        "or the standard error of its mean?"
    )
    yield Mistake(centred / divisors, other, name="other-divisor")


def _test_mistakes(train: Array, test: Array, ddof: int) -> Iterator[Mistake]:
    truth = _scaled(test, train, ddof)
    own = (
        "Your scaling of the test rows is fitted on the test rows, in whole or in part. The same "
        "flower would then get different inputs in different company. Use the training rows' "
        "mean and SD."
    )
    for d in (0, 1):
        own_sd = truth / truth.std(axis=0, ddof=d)
        for wrong in _scaled(test, test, d), own_sd, truth - truth.mean(axis=0):
            yield Mistake(wrong, own, 0.5, name="test-scaled-by-itself")
    unscaled = (
        "The test rows come back unscaled. Did you take the mean and SD from training rows that "
        "you had already scaled?"
    )
    for power in (0, 0.5, -0.5):  # Scaled rows have an SD of 1 only by the same `ddof`.
        yield Mistake(test * (1 - 1 / len(train)) ** power, unscaled, 0.5, name="test-unscaled")
    mixed = "You use one `ddof` for the training rows and the other for the test rows."
    yield Mistake(_scaled(test, train, 1 - ddof), mixed, 0.5, name="two-ddofs")


def _expect_scaled(answer: Answer, train: Array, test: Array) -> None:
    def expect(
        seen: Array, truth: Array, name: str, mistakes: Iterator[Mistake], otherwise: str
    ) -> None:
        setting = f"For `{name}`, of shape `{truth.shape}`"
        expect_close(
            seen, truth, setting, mistakes=mistakes, otherwise=otherwise, rtol=1e-4, atol=1e-4
        )

    first, second = as_parts(answer(train, test), "train_scaled", "test_scaled")
    seen = as_array(first, train.shape, "`train_scaled`")
    ddof = int(agrees(seen, _scaled(train, train, 1), 1e-4, 1e-4))
    question = "Does each of its columns have mean 0 and SD 1?"
    mistakes = _training_mistakes(train, test, seen)
    expect(seen, _scaled(train, train, ddof), "train_scaled", mistakes, question)
    seen = as_array(second, test.shape, "`test_scaled`")
    question = "Are both the mean and the SD those that scaled the training rows?"
    mistakes = _test_mistakes(train, test, ddof)
    expect(seen, _scaled(test, train, ddof), "test_scaled", mistakes, question)


@chapter.exercise(points=2, banned=SCALERS, integers=[0, 1])
def check_standardise(answer: Answer, rng: Generator) -> Steps:
    def draw(n_train: int, n_test: int, p: int) -> tuple[Array, Array]:
        centre, unit = rng.uniform(1, 4, p), rng.uniform(5, 40, p)
        train = unit * rng.normal(centre, size=(n_train, p))
        return train.round(1), (unit * rng.normal(centre + 2, 2, size=(n_test, p))).round(1)

    # A square comes first: there a slip of axis raises no error, and can be named.
    for sizes in [(4, 4, 4), (30, 12, 3), (20, 1, 5), (15, 25, 1)]:
        _expect_scaled(answer, *draw(*sizes))
    yield Earned(2, "Both sets are scaled by the training rows alone.")
