"""One resample, and the standard error from many."""

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    BOOTSTRAP,
    Answer,
    Array,
    Earned,
    NotYet,
    Routine,
    Steps,
    as_floats,
    case,
    diagnosed,
    expect_fair_resamples,
    expect_uses_rng,
    row_counts,
)
from simfirst.exercises.ch02 import chapter
from simfirst.exercises.ch02.resamples import (
    Statistic,
    expect_equal_rows_apart,
    expect_spread,
    handed_over,
    observe,
    on_a_table,
    spy_on,
    without_spare_axis,
)
from simfirst.exercises.ch02.worlds import covariance, skewed, table, whole_numbers

RESAMPLE = Routine("`sklearn.utils.resample`", "sklearn.utils.*.resample")


@chapter.exercise(points=2, banned=(BOOTSTRAP, RESAMPLE))
def check_resample_rows(answer: Answer, rng: Generator) -> Steps:
    def resamples(x: Array, count: int, generator: Generator = rng) -> list[Array]:
        results = answer.each([(x, generator)] * count)
        return [without_spare_axis(as_floats(rows), x) for rows in results]

    def judge(x: Array, count: int) -> None:
        counts = np.array([row_counts(rows, x) for rows in resamples(x, count)])
        if (counts == counts[0]).all() and counts.max() > 1:  # A seed of its own explains that.
            expect_uses_rng(lambda generator: resamples(x, 1, generator), rng)
        if (counts.max(axis=1) == len(x)).all():
            one = "Each of your resamples repeats a single row. Draw afresh for every place in it."
            raise NotYet(one, name="one-row-repeated")
        cells = "You draw as many rows as the table has cells. Do you use `x.size` for `len(x)`?"
        is_by_cell = x.ndim > 1 and (counts.sum(axis=1) == x.size).all()
        with diagnosed(cells, name="row-for-each-cell", when=lambda _: is_by_cell):
            expect_fair_resamples(counts)

    judge(skewed(rng, 12), 300)
    judge(whole_numbers(rng, 40), 60)
    expect_equal_rows_apart(lambda coins: resamples(coins, 20), rng)
    yield Earned(1, "You draw n values with replacement, each with the same chance.")
    with (
        on_a_table(),
        diagnosed(
            "Your code is right for one-dimensional data, but loses the shape of a table. Do you "
            "flatten it, as `np.take` and `np.repeat` do without an `axis`?",
            name="table-flattened",
            when=lambda failure: any(m.name == "resample-shape" for m in failure.suspects),
        ),
    ):
        judge(table(rng, 13, 2), 60)
    judge(table(rng, 10, 14), 60)
    with case("With a table of one column"):
        judge(skewed(rng, 11)[:, None], 50)
    yield Earned(0.5, "The rows of a table stay whole.")
    x = skewed(rng, 30)
    expect_uses_rng(lambda generator: resamples(x, 1, generator), rng)
    yield Earned(0.5, "A seed fixes your resample.")


@chapter.exercise(points=3, banned=(BOOTSTRAP,))
def check_bootstrap_se(answer: Answer, rng: Generator) -> Steps:
    def judge(x: Array, formula: Statistic, name: str, n_boot: int) -> None:
        seen = observe(lambda spy: answer(x, spy, rng, n_boot), x, formula, n_boot)
        with case(f"With the {name} of {len(x)} rows"):
            expect_spread(seen, [len(x)], credit=float(x.ndim == 1))

    judge(skewed(rng, 27), np.mean, "mean", 50)
    judge(whole_numbers(rng, 41), np.std, "SD", 60)
    judge(skewed(rng, 131), np.median, "median", 55)
    judge(skewed(rng, 25), np.var, "variance", 300)
    expect_equal_rows_apart(lambda x: handed_over(lambda spy: answer(x, spy, rng, 40), x), rng)
    yield Earned(1.5, "Your resamples are fair, and you return the spread of their statistics.")
    with on_a_table():
        judge(table(rng, 33, 2), covariance, "covariance", 60)
    judge(table(rng, 26, 30), covariance, "covariance", 50)
    yield Earned(1, "The rows of a table stay whole.")
    x = skewed(rng, 30)
    expect_uses_rng(lambda generator: answer.number(x, spy_on(np.mean, x, []), generator, 5), rng)
    yield Earned(0.5, "A seed fixes your result.")
