"""Checks of the two steps around a penalised fit: scaling the columns, and choosing the price."""

import copy
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import stats

from simfirst.checks import (
    MODEL_SELECTION,
    Answer,
    Array,
    Cause,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_array,
    as_number,
    as_parts,
    case,
    diagnosed,
    expect_close,
    passes,
)
from simfirst.exercises.ch05 import chapter
from simfirst.exercises.ch05.diagnosis import as_line
from simfirst.exercises.ch05.worlds import World, counts, price, raw, signed


def _scaled_line(answer: Answer, world: World, lift: float = 0) -> tuple[float, Array]:
    def fit(X: Array, y: Array, lam: float) -> tuple[float, Array]:
        """Minds the scale of a column and not its origin, as ridge and the lasso do."""
        X, y = np.asarray(X), np.asarray(y)
        if not agrees(y.std(), world.y.std()):
            text = "The second argument that you give `fit` does not have the spread of `y`. Do "
            raise NotYet(f"{text}you rescale `y`? Give it as it is.", name="outcome-scaled")
        centres, variances = X.mean(axis=0), X.var(axis=0)
        b = np.linalg.lstsq(X - centres, y)[0] * variances / (variances + lam)
        return float(y.mean() - centres @ b + lift), b

    return as_line(answer(fit, world.X, world.y, world.lam), len(world.b))


def _scaling_mistakes(world: World) -> Iterator[Mistake]:
    X, b, sd, n = world.X, world.b, world.X.std(axis=0), len(world.y)

    def scaled_to(variances: Array | float) -> Array:
        return b * (1 + world.lam) * variances / (variances + world.lam)

    per_sd = "Those slopes are per standard deviation. Convert them back."
    yield Mistake(b * sd, per_sd, 0.5, name="not-converted")
    times = "You multiply the slopes by the SDs. Check the units."
    yield Mistake(b * sd**2, times, 0.5, name="converted-backwards")
    as_data = "You convert the slopes as if they were data, times the SD plus the mean. A slope is "
    as_data += "per unit of its column, so check the units."
    yield Mistake(b * sd**2 + X.mean(axis=0), as_data, name="converted-as-data")
    unscaled = "`fit` got columns that were not scaled. Do you give it `X` itself? Or are brackets "
    unscaled += "missing, so that only the means are divided by the SDs?"
    for slopes in (scaled_to(sd**2), scaled_to(sd**2) / sd):
        yield Mistake(slopes, unscaled, name="not-scaled")
    divisor = "Your SD divides by n − 1. Divide by n, as `np.std` does."
    yield Mistake(scaled_to((n - 1) / n), divisor, 1, name="divisor")
    whole = "You use one SD for the whole of `X`. Each column needs its own: `axis=0`."
    yield Mistake(scaled_to(sd**2 / X.var()), whole, name="one-sd")
    root = "You divide the columns by their variances. Divide by their SDs."
    yield Mistake(scaled_to(sd**-2), root, 0.5, name="variance-not-sd")


def _intercept_mistakes(world: World) -> Iterator[Mistake]:
    level, shares = world.y.mean(), world.X.mean(axis=0) * world.b
    centred = "That is the intercept for centred columns. Undo the centring."
    yield Mistake(level, centred, name="intercept-not-converted")
    per_sd = "You correct the intercept with the slopes per SD. Use the converted slopes."
    yield Mistake(level - shares @ world.X.std(axis=0), per_sd, name="intercept-from-old-slopes")
    sign = "Your intercept's correction for the means of the columns has the wrong sign."
    yield Mistake(2 * level - world.a, sign, name="intercept-sign")
    twice = "You undo a centring that you never did. Take the means off before you call `fit`."
    yield Mistake(world.a - shares.sum(), twice, name="never-centred")
    averaged = "You average the columns' corrections to the intercept. Add them up."
    yield Mistake(level - shares.mean(), averaged, name="corrections-averaged")
    last = "Your intercept is corrected for the last column alone. Does each turn of your loop "
    last += "overwrite it? The corrections add up."
    yield Mistake(level - shares[-1], last, name="last-correction-only")


@chapter.exercise(points=2)
def check_fit_standardised(answer: Answer, rng: Generator) -> Steps:
    units: list[list[float]] = [[0.1, 10, 100], [0.1, 10, 100, 0.1, 10], [10]]
    tables = [raw(rng, n, len(u), 0.4) * rng.permutation(u) for n, u in zip([7, 30, 8], units)]
    intercepts = []
    for X in [*tables, counts(rng)]:
        a, lam = signed(rng, 2, 4, 1).item(), price(rng, 0.2, 2)
        b = signed(rng, 1, 3, X.shape[1]) / np.ptp(X, axis=0)
        # On standardised columns the check's `fit` divides the slopes by 1 + lam, which leaves `b`.
        world = World(X, a + X @ b + lam * (X - X.mean(axis=0)) @ b, lam, a, b)
        with case(world.setting + (", where `X` holds integers" if X.dtype == int else "")):
            seen_a, seen_b = _scaled_line(answer, world)
            expect_close(
                seen_b,
                b,
                "For `b`",
                mistakes=_scaling_mistakes(world),
                otherwise="Does `fit` get the standardised columns, and `y` and `lam` as they are?",
            )
        intercepts.append((seen_a, world))
    yield Earned(1, "Your slopes are in the units of `X`.")
    for seen_a, world in intercepts:
        expect_close(
            seen_a,
            world.a,
            "For `a`",
            mistakes=_intercept_mistakes(world),
            otherwise="Does `a + X @ b` equal the predictions from the standardised columns?",
            atol=1e-6,
        )
    lift = signed(rng, 1, 2, 1).item()
    ignored = "You take the mean of `y` for the fit's intercept. Use the one that `fit` returns."
    with case("With a `fit` whose line does not pass through the means", credit=0.5):
        expect_close(
            _scaled_line(answer, world, lift)[0],
            world.a + lift,
            "For `a`",
            mistakes=[Mistake(world.a, ignored, name="intercept-ignored")],
            otherwise="Do you start from the intercept that `fit` returns?",
            atol=1e-6,
        )
    yield Earned(1, "With your intercept they make the same predictions.")


# For rising prices: how many standard errors the mean error lies above the lowest. The rule picks
# the 0.96. A standard error that is a little off picks a neighbour, and a search that stops at the
# first price over the limit picks the 0.3.
RISES = np.array([2.5, 0.5, 0, 0.3, 1.2, 0.7, 0.96, 1.04, 1.4, 6])


class _RiggedFit:
    """A `fit` whose error on each held-out fold, at each price, is planted."""

    def __init__(self, rng: Generator, n: int, k: int, rises: Array) -> None:
        self.X, self.b = raw(rng, n, 2, 0.4), signed(rng, 0.5, 1.5, 2)
        tests = np.array_split(rng.permutation(n), k)
        self.folds = [(np.setdiff1d(np.arange(n), test), test) for test in tests]
        # With equal variances, a fit would score the same on its training rows as on its test rows.
        self.variances = rng.permutation(np.linspace(0.3, 1.5, k))
        self.noise = np.zeros(n)
        for test, variance in zip(tests, self.variances):
            self.noise[test] = np.sqrt(variance) * stats.zscore(rng.normal(size=len(test)))
        self.y = 3 + self.X @ self.b + self.noise
        order = rng.permutation(len(rises))
        # The 0.5 goes first and the 0.3 last, so that taking an end of `lams` never passes by luck.
        order = order[np.argsort(1 * (rises[order] == 0.3) - (rises[order] == 0.5), kind="stable")]
        self.lams = (np.geomspace(0.01, 5, len(rises)) * rng.uniform(0.7, 1.4))[order]
        self.rises = rises[order]
        # Only the best price varies much from fold to fold, so no other's standard error will do.
        wobble = stats.zscore(rng.normal(size=(len(rises), k)), axis=1, ddof=1)
        wobble[self.rises != 0] *= 0.2
        self.errors = rng.uniform(4, 6) + self.rises[:, None] / np.sqrt(k) + wobble
        self.saw_training_rows = False

    def fit(self, X: Array, y: Array, lam: float) -> tuple[float, Array]:
        row = np.argmin(np.abs(self.lams - lam))
        for column, (train, _) in enumerate(self.folds):
            if np.array_equal(np.sort(y), np.sort(self.y[train])) and np.array_equal(
                np.asarray(X)[np.argsort(y)], self.X[train][np.argsort(self.y[train])]
            ):
                # The noise has mean 0 in every fold, so an offset adds its square to the variance.
                offset = np.sqrt(self.errors[row, column] - self.variances[column])
                self.saw_training_rows = True
                return 3 + float(offset), self.b.copy()
        return 3.0, self.b.copy()

    def errors_on(self, rows: list[Array]) -> Array:
        """The errors if each fold's fit is scored on these rows, which are whole folds."""
        return self.errors - self.variances + np.array([self.noise[own].var() for own in rows])

    def with_equal_spreads(self) -> "_RiggedFit":
        """The same mean errors, but every price has the standard error of the best."""
        twin, means = copy.copy(self), self.errors.mean(axis=1, keepdims=True)
        twin.errors = means + stats.zscore(self.errors, axis=1, ddof=1)
        return twin

    def with_worse_worst(self) -> "_RiggedFit":
        """The same, but for far larger errors at the worst price."""
        twin = copy.copy(self)
        twin.errors = self.errors + 100 * (self.rises == self.rises.max())[:, None]
        return twin

    def largest_within(self, rise: float) -> float:
        return float(self.lams[self.rises <= rise].max())


def _error_mistakes(world: _RiggedFit, seen: Array) -> Iterator[Mistake]:
    if not world.saw_training_rows:
        yield Mistake(
            seen,
            "You never give `fit` the training rows of a fold. It needs exactly those, and must "
            "never see the rows on which it is scored.",
            name="fitted-to-other-rows",
        )
    trains, tests = zip(*world.folds)
    own = "Those are training errors. Score each fit on its fold's test rows."
    yield Mistake(world.errors_on(list(trains)), own, name="training-errors")
    yield Mistake(
        world.errors_on([np.arange(len(world.y))] * len(tests)),
        "You score each fit on all the rows, most of which it has seen. Use only its test rows.",
        name="scored-on-all-rows",
    )
    summed = "Those are sums of squares. Take the mean."
    yield Mistake(world.errors * [len(test) for test in tests], summed, 0.5, name="sum-not-mean")
    root = "Those are roots. Leave the errors squared."
    yield Mistake(np.sqrt(world.errors), root, 0.5, name="roots")
    ordered = "Your rows go by rising price. Keep the order of `lams`."
    yield Mistake(world.errors[np.argsort(world.lams)], ordered, 1, name="rows-sorted")
    bare = np.broadcast_to(world.variances + 3**2, world.errors.shape)
    yield Mistake(bare, "Your predictions lack the intercept `a`.", name="no-intercept")
    late = "You average the misses before you square them, so they cancel. Square first."
    yield Mistake(world.errors - world.variances, late, name="squared-last")
    yield Mistake(
        np.broadcast_to(seen[0], seen.shape),
        "Your errors are the same at every price. Does `fit` get each row's own price? Are the "
        "rows one list, repeated? Do you take the variance of the misses, not their mean square?",
        name="rows-alike",
    )


def _choice_mistakes(world: _RiggedFit) -> Iterator[Mistake]:
    lams, rises, right = world.lams, world.rises, world.largest_within(1)
    limit = "Is your standard error at the best price: the SD of its folds, with k − 1, over √k?"
    limit += " Do you add it to the lowest average error, and keep only prices at or below that?"
    lowest = f"That price has the lowest error, but a higher one is within the limit. {limit}"
    yield Mistake(lams[rises.argmin()], lowest, name="lowest-error")
    # Where this differs from the right price it is also the smallest, so it has to come first.
    yield Mistake(
        lams[np.argmax(np.where(rises <= 1, rises, -1))],
        "That price has the largest error within the limit. We want the largest price.",
        name="largest-error",
    )
    least = "That is the smallest price within the limit. We want the largest."
    yield Mistake(lams[rises <= 1].min(), least, name="smallest-price")
    low = f"Your limit is a little low. {limit}"
    yield Mistake(world.largest_within(0.9), low, 0.5, name="limit-too-low")
    for rise in (1.1, 2, np.inf):
        high = f"Your price is too high: its error is over the limit. {limit}"
        yield Mistake(world.largest_within(rise), high, 0.5, name="limit-too-high")
    yield Mistake(
        world.largest_within(0.4),
        "Your price is within the limit, but so are higher ones. Do you stop at the first price "
        f"over the limit, though the curve may come back? {limit}",
        name="stops-short",
    )
    position = "That is the position of the right price. Return the price itself."
    yield Mistake(np.argmax(lams == right), position, 1, name="position")


def _expect_choice(lam: object, world: _RiggedFit) -> None:
    expect_close(
        as_number(lam, "`lam`"),
        world.largest_within(1),
        "For `lam`",
        mistakes=_choice_mistakes(world),
        otherwise="Do you return the largest of all the prices in `lams` within the limit?",
    )


def _expect_limit_included(answer: Answer, rng: Generator) -> None:
    """The data are whole numbers, so rounding can't decide the tie."""
    X, b, lams = 1.0 * counts(rng), np.array([1.0, 2.0]), np.array([0.5, 4.0, 2.0, 0.25])
    tests = np.split(np.arange(len(X)), 4)
    folds = [(np.delete(np.arange(len(X)), test), test) for test in tests]

    def fit(X: Array, y: Array, lam: float) -> tuple[float, Array]:
        return (3.0 if 0.4 < lam < 3 else 4.0), b.copy()

    with case(
        "When the prices 0.5 and 2 predict every row exactly, so that the limit is 0",
        otherwise="Does an average that equals the limit count as within it?",
        credit=1,
    ):
        _, lam = as_parts(answer(fit, X, 3 + X @ b, lams, folds), "errors", "lam")
        if not agrees(chosen := as_number(lam, "`lam`"), 2):
            raise NotYet(f"You choose {chosen:g}; expected 2.")


@chapter.exercise(points=3, banned=[MODEL_SELECTION], integers=[1, 2])
def check_choose_lam(answer: Answer, rng: Generator) -> Steps:
    def choose(world: _RiggedFit, lams: Array) -> tuple[object, ...]:
        return as_parts(answer(world.fit, world.X, world.y, lams, world.folds), "errors", "lam")

    def expect_when_sorted(world: _RiggedFit) -> None:
        _expect_choice(choose(world, np.sort(world.lams))[1], world)

    def expect_with_equal_spreads(world: _RiggedFit) -> None:
        _expect_choice(choose(world.with_equal_spreads(), world.lams)[1], world)

    def minds_the_worst() -> bool:
        lam, world = choices[0]
        return not agrees(
            as_number(choose(world.with_worse_worst(), world.lams)[1]), as_number(lam)
        )

    choices = []
    plans = [(23, 4, RISES), (31, 5, RISES), (20, 3, np.array([3, 0.5, 0, 4]))]
    for n, k, rises in [*plans, (20, 3, np.array([3, 0, 0.2, 0.5]))]:
        world, shape = _RiggedFit(rng, n, k, rises), (len(rises), k)
        with case(f"With {len(rises)} prices and {k} folds"):
            errors, lam = choose(world, world.lams)
            hint = "It has a row for each price and a column for each fold."
            turned = Mistake(shape[::-1], "Your table is transposed.", 1, name="transposed")
            seen = as_array(errors, shape, "`errors`", hint, mistakes=[turned])
            expect_close(
                seen,
                world.errors,
                "For `errors`",
                mistakes=_error_mistakes(world, seen),
                otherwise="Is each entry the mean squared error on that fold's test rows, from a "
                "fit to its training rows at that row's price?",
            )
        choices.append((lam, world))
    yield Earned(1.5, "You score every price on rows that its fit has not seen.")
    with (
        diagnosed(
            "Your choice changes when only the worst price gets worse. Do you take the SD across "
            "the prices? The standard error comes from the folds of the best price alone.",
            name="spread-across-prices",
            when=lambda failure: failure.cause is Cause.WRONG and minds_the_worst(),
        ),
        diagnosed(
            "Your choice is right only when all the prices have the same standard error. Does each "
            "price use its own? There is one limit, from the row with the lowest average.",
            name="other-standard-error",
            when=lambda _: all(passes(expect_with_equal_spreads, world) for _, world in choices),
        ),
        diagnosed(
            "Your choice is right when the prices rise, but `lams` is not sorted. The last price "
            "within the limit need not be the largest.",
            name="assumes-sorted",
            when=lambda _: all(passes(expect_when_sorted, world) for _, world in choices),
        ),
    ):
        for lam, world in choices:
            _expect_choice(lam, world)
    _expect_limit_included(answer, rng)
    yield Earned(1.5, "You choose the largest price within one standard error of the best.")
