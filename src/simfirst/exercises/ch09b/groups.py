"""The library's comparison of two groups of rows, which several checks take their values from."""

from collections.abc import Iterator

from statsmodels.stats.weightstats import CompareMeans

from simfirst.checks import Array, Mistake

NEVER = -1


def difference(table: Array, treated: Array, controls: Array) -> Array:
    return table[treated].mean(axis=0) - table[controls].mean(axis=0)


def standard_errors(table: Array, treated: Array, controls: Array) -> dict[str, Array]:
    """Welch's standard error of the difference, and its usual rivals."""
    means = CompareMeans.from_data(table[treated], table[controls])
    one, other = means.d1, means.d2
    return {
        "welch": means.std_meandiff_separatevar,
        "pooled": means.std_meandiff_pooledvar,
        "ddof 0": (one.var / one.nobs + other.var / other.nobs) ** 0.5,
    }


def error_mistakes(table: Array, treated: Array, controls: Array) -> Iterator[Mistake]:
    """Slips in putting the two groups' spreads together."""
    means = CompareMeans.from_data(table[treated], table[controls])
    one, other, ses = means.d1, means.d2, standard_errors(table, treated, controls)
    pooled = "You pool the two groups' variances. Each group needs its own."
    yield Mistake(ses["pooled"], pooled, name="pooled-variance")
    added = "You add two standard errors. Add their squares, and then take the root."
    yield Mistake(one.std_mean + other.std_mean, added, name="ses-added")
    exact = "You leave out the variance of the controls, whose mean is an estimate too."
    yield Mistake(one.std_mean, exact, name="controls-as-exact")
    yield Mistake(ses["welch"] ** 2, "You leave out the square root.", name="no-root")
    spread = (one.var_ddof(1) + other.var_ddof(1)) ** 0.5
    undivided = "You do not divide each group's variance by its size."
    yield Mistake(spread, undivided, name="sizes-left-out")
    whole = (
        "You divide both variances by one total. Each needs the size of its own group. Do you take "
        "`len` of a mask, which counts every unit?"
    )
    for total in (len(table), one.nobs + other.nobs):
        yield Mistake(spread / total**0.5, whole, name="whole-sample-size")
    unsquared = "You have standard deviations under the root, where variances belong."
    value = (one.std_ddof(1) / one.nobs + other.std_ddof(1) / other.nobs) ** 0.5
    yield Mistake(value, unsquared, name="sd-for-variance")
