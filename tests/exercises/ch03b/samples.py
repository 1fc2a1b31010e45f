import math

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import linalg, optimize, stats

from answers import right, wrong


def log_change(b1, b2, start, end):
    return np.polyval([b2, b1, 0], end) - np.polyval([b2, b1, 0], start)


@right("percent_change")
def percent_from_two_wages(b1, b2, start, end):
    before, after = (math.exp(1 + b1 * x + b2 * x * x) for x in (start, end))
    return (after - before) / before * 100


@wrong("percent_change", "small changes", score=0.5, mistake="approximation")
def percent_roughly(*args):
    return 100 * log_change(*args)


@wrong("percent_change", "log wage itself", score=0, mistake="log-change")
def percent_in_logs(*args):
    return log_change(*args)


@wrong("percent_change", "share", score=1, mistake="share")
def percent_as_a_share(*args):
    return np.expm1(log_change(*args))


@wrong("percent_change", "Subtract 1", score=0.5, mistake="ratio")
def percent_without_brackets(*args):
    return 100 * np.exp(log_change(*args)) - 1


@wrong("percent_change", "at `start`", score=0.5, mistake="wrong-base")
def percent_of_the_end(*args):
    return 100 * (1 - np.exp(-log_change(*args)))


@wrong("percent_change", "natural", score=0, mistake="base-ten")
def percent_in_base_ten(*args):
    return 100 * (10 ** log_change(*args) - 1)


@wrong("percent_change", "`b2`", score=0, mistake="no-square")
def percent_of_a_line(b1, b2, start, end):
    return 100 * np.expm1(b1 * (end - start))


@wrong("percent_change", "change in the square", score=0, mistake="square-of-change")
def percent_from_the_step(b1, b2, start, end):
    return 100 * np.expm1(log_change(b1, b2, 0, end - start))


@wrong("percent_change", "slope changes", score=0, mistake="slope-at-start")
def percent_along_the_tangent(b1, b2, start, end):
    return 100 * np.expm1((b1 + 2 * b2 * start) * (end - start))


@wrong("percent_change", "From 30 to 10", score=0, mistake="opposite-sign")
def percent_never_negative(*args):
    return abs(100 * np.expm1(log_change(*args)))


@right("linear_combination")
def combination_by_loops(b, V, r):
    places = range(len(b))
    variance = sum(r[i] * r[j] * V[i][j] for i in places for j in places)
    return [sum(b * r), variance**0.5]


@wrong("linear_combination", "comes first", score=0, mistake="swapped")
def combination_swapped(b, V, r):
    return np.sqrt(r @ V @ r), r @ b


@wrong("linear_combination", "own weight", score=0)
def combination_as_an_average(b, V, r):
    return r @ b / len(r), np.sqrt(r @ V @ r)


@wrong("linear_combination", "diagonal", score=0.5, mistake="no-covariance")
def combination_of_independent_estimates(b, V, r):
    return r @ b, np.sqrt(r**2 @ np.diag(V))


@wrong("linear_combination", "once", score=0.5, mistake="covariance-once")
def combination_from_one_triangle(b, V, r):
    return r @ b, np.sqrt(r @ np.triu(V) @ r)


@wrong("linear_combination", "root", score=1, mistake="variance")
def combination_with_a_variance(b, V, r):
    return r @ b, r @ V @ r


@wrong("linear_combination", "add up", score=0.5, mistake="adds-standard-errors")
def combination_of_errors(b, V, r):
    return r @ b, abs(r) @ np.sqrt(np.diag(V))


@wrong("linear_combination", "signs", score=0.5, mistake="signs-lost")
def combination_without_signs(b, V, r):
    return r @ b, np.sqrt(abs(r) @ V @ abs(r))


def ssr(X, y):
    return np.sum((y - X @ np.linalg.lstsq(X, y)[0]) ** 2)


def wald(X, y, R, freedom=None, V=None):
    b = np.linalg.lstsq(X, y)[0]
    if V is None:
        V = ssr(X, y) / (freedom or len(y) - len(b)) * np.linalg.inv(X.T @ X)
    return R @ b @ np.linalg.inv(R @ V @ R.T) @ R @ b


def with_p(f, X, R):
    return f, stats.f.sf(f, len(R), len(X) - X.shape[1])


def from_rise(restricted, X, y, R):
    return with_p((restricted / ssr(X, y) - 1) * (len(X) - X.shape[1]) / len(R), X, R)


def squared_ts(X, y, R):
    return np.array([wald(X, y, row[None]) for row in R])


@right("f_test")
def f_by_a_restricted_fit(X, y, R):
    return from_rise(ssr(X @ linalg.null_space(R), y), X, y, R)


@right("f_test")
def f_by_an_optimiser(X, y, R):
    restricted = optimize.minimize(
        lambda b: np.mean((y - X @ b) ** 2) / y.var(),
        np.zeros(X.shape[1]),
        constraints={"type": "eq", "fun": lambda b: R @ b},
        tol=1e-10,
    )
    return list(from_rise(restricted.fun * len(y) * y.var(), X, y, R))


@right("f_test")
def f_from_a_library_fit(X, y, R):
    fit = sm.OLS(y, X).fit()
    distance = R @ fit.params[:, None]
    f = distance.T @ np.linalg.pinv(R @ fit.cov_params() @ R.T) @ distance / R.shape[0]
    return f, 1 - stats.f.cdf(f, R.shape[0], fit.df_resid)


@right("f_test")
def f_as_a_series(X, y, R):
    return pd.Series(with_p(wald(X, y, R) / len(R), X, R), index=["f", "p_value"])


@wrong("f_test", "rules out", score=0)
def f_ready_made(X, y, R):
    test = sm.OLS(y, X).fit().f_test(R)
    return test.fvalue, test.pvalue


@wrong("f_test", "comes first", score=1, mistake="swapped")
def f_last(X, y, R):
    return with_p(wald(X, y, R) / len(R), X, R)[::-1]


@wrong("f_test", "Wald", score=1, mistake="not-divided-by-q")
def f_undivided(X, y, R):
    return with_p(wald(X, y, R), X, R)


@wrong("f_test", "rows of `R`", score=0.5, mistake="q-miscounted")
def f_over_the_columns(X, y, R):
    return with_p(wald(X, y, R) / R.shape[1], X, R)


@wrong("f_test", "n − k − 1", score=1, mistake="divisor-of-s2")
def f_with_the_constant_counted_twice(X, y, R):
    return with_p(wald(X, y, R, len(X) - X.shape[1] - 1) / len(R), X, R)


@wrong("f_test", "except for s²", score=0, mistake="s2-misused")
def f_without_s2(X, y, R):
    return with_p(wald(X, y, R, V=np.linalg.inv(X.T @ X)) / len(R), X, R)


@wrong("f_test", "robust", score=1, mistake="robust")
def f_robust(X, y, R):
    return with_p(wald(X, y, R, V=sm.OLS(y, X).fit(cov_type="HC1").cov_params()) / len(R), X, R)


@wrong("f_test", "restricted model", score=0.5, mistake="restricted-s2")
def f_over_the_restricted_ssr(X, y, R):
    restricted = ssr(X @ linalg.null_space(R), y)
    return with_p((1 - ssr(X, y) / restricted) * (len(X) - X.shape[1]) / len(R), X, R)


@wrong("f_test", "entry by entry", score=0, mistake="entrywise-inverse")
def f_with_reciprocals(X, y, R):
    fit = sm.OLS(y, X).fit()
    gaps = R @ fit.params
    return with_p(gaps @ (R @ fit.cov_params() @ R.T) ** -1 @ gaps / len(R), X, R)


@wrong("f_test", "all the slopes", score=0, mistake="overall-f")
def f_of_the_summary(X, y, R):
    return from_rise(ssr(X[:, :1], y), X, y, X.T[1:, : X.shape[1]])


@wrong("f_test", "separate t tests", score=0, mistake="separate-t-tests")
def f_as_a_mean_of_squares(X, y, R):
    return with_p(squared_ts(X, y, R).mean(), X, R)


@wrong("f_test", "only one row", score=0, mistake="one-restriction")
def f_of_the_first_row(X, y, R):
    return with_p(squared_ts(X, y, R)[0], X, R)


@wrong("f_test", "drop columns", score=1.5, mistake="drops-columns")
def f_by_dropping_columns(X, y, R):
    return from_rise(ssr(X[:, ~R.any(axis=0)], y), X, y, R)


@wrong("f_test", "intercept", score=1.5, mistake="constant-ignored")
def f_of_centred_columns(X, y, R):
    return with_p(wald(X, y, R * (np.arange(X.shape[1]) > 0)) / len(R), X, R)


@wrong("f_test", score=1)
def f_with_whole_weights(X, y, R):
    return with_p(wald(X, y, np.sign(R)) / len(R), X, R)


@wrong("f_test", score=0)
def f_in_the_type_of_y(X, y, R):
    residuals = np.zeros_like(y)
    residuals[:] = y - X @ np.linalg.lstsq(X, y)[0]
    V = residuals @ residuals / (len(X) - X.shape[1]) * np.linalg.inv(X.T @ X)
    return with_p(wald(X, y, R, V=V) / len(R), X, R)


def f_with(tail):
    def f_test(X, y, R):
        f = wald(X, y, R) / len(R)
        return f, tail(f, len(R), len(X) - X.shape[1])

    return f_test


def wrong_tail(says, mistake, tail):
    return wrong("f_test", says, score=2, mistake=mistake)(f_with(tail))


p_chi_square = wrong_tail("chi-square", "chi-square", lambda f, q, df: stats.chi2.sf(q * f, q))
p_left = wrong_tail("to the left", "left-tail", stats.f.cdf)
p_density = wrong_tail("height", "density", stats.f.pdf)
p_doubled = wrong_tail("double", "two-tails", lambda *args: 2 * stats.f.sf(*args))
p_exchanged = wrong_tail("9 and 3", "degrees-of-freedom", lambda f, q, df: stats.f.sf(f, df, q))
p_one_fewer = wrong_tail("3 and 8", "degrees-of-freedom", lambda f, q, df: stats.f.sf(f, q, df - 1))
p_smaller_tail = wrong_tail("", "left-tail", lambda *a: min(stats.f.sf(*a), stats.f.cdf(*a)))


def attenuated(y, x, W):
    """The OLS coefficient, and the variance of what the controls leave of x."""
    rest = x - W @ np.linalg.lstsq(W, x)[0]
    return rest @ y / (rest @ rest), rest.var()


@right("corrected_slope")
def slope_from_corrected_moments(y, x, W, error_variance):
    X = np.column_stack([x, W]).astype(float)
    moments = X.T @ X
    moments[0, 0] -= len(y) * error_variance
    return np.linalg.solve(moments, X.T @ y)[0]


@right("corrected_slope")
def slope_with_degrees_of_freedom(y, x, W, error_variance):
    plain = sm.OLS(y, np.column_stack([W, x])).fit().params[-1]
    return plain / (1 - error_variance / sm.OLS(x, W).fit().scale)


def wrong_slope(says, score, mistake, correct):
    def corrected_slope(y, x, W, error_variance):
        return correct(*attenuated(y, x, W), error_variance)

    return wrong("corrected_slope", says, score, mistake=mistake)(corrected_slope)


slope_plain = wrong_slope("no correction", 0, "uncorrected", lambda b, v, e: b)
slope_times = wrong_slope("second time", 0.5, "multiplied", lambda b, v, e: b * (1 - e / v))
slope_over_error = wrong_slope("share that is", 0, "error-share", lambda b, v, e: b / (e / v))
slope_error_twice = wrong_slope("already", 0.5, "error-added", lambda b, v, e: b * (v + e) / v)
slope_from_an_sd = wrong_slope("a variance", 0.5, "as-an-sd", lambda b, v, e: b / (1 - e**2 / v))


@wrong("corrected_slope", "less reliable", score=1, mistake="reliability-without-controls")
def slope_with_the_lessons_reliability(y, x, W, error_variance):
    return attenuated(y, x, W)[0] / (1 - error_variance / x.var(ddof=1))


@wrong("corrected_slope", "a column of `W`", score=0, mistake="another-coefficient")
def slope_of_the_first_control(y, x, W, error_variance):
    second = sm.OLS(y, np.column_stack([W, x])).fit().params[1]
    return second / (1 - error_variance / sm.OLS(x, W).fit().resid.var())


@wrong("corrected_slope", "controls out", score=0, mistake="no-controls")
def slope_without_controls(y, x, W, error_variance):
    return np.cov(x, y)[0, 1] / (x.var(ddof=1) - error_variance)


def words(column):
    return column.str.strip().str.lower()


def mended(raw, **changes):
    """Every row, cleaned rightly but for `changes`."""
    wage = raw["wage"].str.extract(r"(\d+[.,]\d+)")[0].str.replace(",", ".").astype(float)
    columns = {
        "wage": wage,
        "education": raw["education"].where(raw["education"] < 99),
        "tenure": raw["tenure"].where(raw["tenure"] >= 0),
        "female": words(raw["sex"]).str[0].map({"f": 1, "m": 0}),
        "married": words(raw["married"]).map({"yes": 1, "no": 0}),
        "region": words(raw["region"]),
    }
    return raw.assign(**columns | changes).drop(columns="sex")


@right("clean")
def clean_by_groups(raw):
    return mended(raw).groupby("id").first()


@right("clean")
def clean_in_other_types(raw):
    types = {"wage": "float32", "education": "Int64", "female": bool, "region": "category"}
    return mended(raw).drop_duplicates(keep="last").astype(types).sort_values("wage")


@right("clean")
def clean_row_by_row(raw):
    workers = {}
    for row in raw.to_dict("records"):
        digits = row["wage"].split()[0].replace(",", ".")
        workers[row["id"]] = row | {
            "wage": float(digits) if digits[0].isdigit() else None,
            "education": None if row["education"] == 99 else row["education"],
            "tenure": None if row["tenure"] == -9 else row["tenure"],
            "female": int("f" in row["sex"].lower()),
            "married": int("y" in row["married"].lower()),
            "region": row["region"].lower().strip(),
        }
    return pd.DataFrame(list(workers.values()))


def wrong_rows(says, mistake, clean):
    return wrong("clean", says, score=0, mistake=mistake)(clean)


clean_all_rows = wrong_rows("keep the repeated", "repeats-kept", mended)
clean_too_early = wrong_rows("exact", "exact-copies-only", lambda r: mended(r.drop_duplicates()))
clean_no_copy = wrong_rows(
    "Keep one", "every-copy-dropped", lambda raw: mended(raw).drop_duplicates(keep=False)
)
clean_complete_cases = wrong_rows(
    "Keep them", "incomplete-dropped", lambda raw: mended(raw).drop_duplicates().dropna()
)
clean_without_ids = wrong_rows(
    "same answers", "id-ignored", lambda raw: mended(raw).set_index("id").drop_duplicates()
)
clean_every_99 = wrong_rows(
    "only in", "code-replaced-everywhere", lambda r: mended(r).drop_duplicates().replace(99, np.nan)
)
clean_keeps_sex = wrong_rows(
    "`female`", None, lambda raw: mended(raw).drop_duplicates().rename(columns={"female": "sex"})
)


def wrong_column(says, score, mistake, **changes):
    def clean(raw):
        return mended(raw, **{name: f(raw) for name, f in changes.items()}).drop_duplicates("id")

    return wrong("clean", says, score, mistake=mistake)(clean)


def coerced(text):
    return pd.to_numeric(text, errors="coerce")


clean_to_objects = wrong_column(
    "numeric dtype", 1, "not-numeric", tenure=lambda raw: raw["tenure"].replace(-9, pd.NA)
)
clean_one_code = wrong_column("still a number", 1, "code-kept", tenure=lambda raw: raw["tenure"])
clean_by_filling = wrong_column("Leave them", 1, "filled", tenure=lambda r: r["tenure"].clip(0))
clean_positive = wrong_column(
    "real answer", 1, "zero-lost", tenure=lambda raw: raw["tenure"].where(raw["tenure"] > 0)
)
clean_by_coercing = wrong_column("missing", 1, "answers-lost", wage=lambda r: coerced(r["wage"]))
clean_unstripped = wrong_column(
    "missing",
    2,
    "answers-lost",
    married=lambda r: r["married"].str.lower().map({"yes": 1, "no": 0}),
)
clean_thousands = wrong_column(
    "decimal point",
    1,
    "comma-removed",
    wage=lambda raw: coerced(raw["wage"].str.replace(",| USD", "", regex=True)),
)
clean_up_to_the_comma = wrong_column(
    "decimals", 1, "cents-lost", wage=lambda raw: coerced(raw["wage"].str.extract(r"([\d.]+)")[0])
)
clean_four_characters = wrong_column(
    "`wage`", 1, None, wage=lambda raw: coerced(raw["wage"].str[:4].str.replace(",", "."))
)
clean_lower_only = wrong_column(
    "spaces", 2, "spellings-kept", region=lambda raw: raw["region"].str.lower()
)
clean_men_as_one = wrong_column(
    "wrong way round", 2, "reversed", female=lambda raw: words(raw["sex"]).str[0] == "m"
)
clean_male_in_female = wrong_column(
    "inside `female`", 2, "spelling-missed", female=lambda raw: ~words(raw["sex"]).str.contains("m")
)


@wrong("clean", "changes its argument", score=2.5, mistake="changes-argument")
def clean_in_place(raw):
    raw.drop_duplicates("id", inplace=True)
    return mended(raw)


def regressors_of(models):
    return list(pd.unique(np.concatenate(list(models.values()))))


def tabulated(data, outcome, models, cov_type="HC1", first=1, constant=1, **totals):
    labels = [str(x) + end for x in regressors_of(models) for end in ("", " SE")]
    table = pd.DataFrame(np.nan, [*labels, "N", "R-squared"], list(models))
    for model, regressors in models.items():
        X = np.column_stack([np.ones((len(data), constant)), data[regressors]])
        fit = sm.OLS(data[outcome].to_numpy(), X, missing="drop").fit(cov_type=cov_type)
        for at, name in enumerate(regressors, first):
            table.at[name, model], table.at[f"{name} SE", model] = fit.params[at], fit.bse[at]
        table.at["N", model] = totals.get("n", fit.nobs)
        table.at["R-squared", model] = getattr(fit, totals.get("r2", "rsquared"))
    return table


def common(data, outcome, models, **options):
    rows = data.dropna(subset=[outcome, *regressors_of(models)])
    return tabulated(rows, outcome, models, **options)


table_cell_by_cell = right("results_table")(common)


@right("results_table")
def table_of_objects_by_formulas(data, outcome, models):
    names = regressors_of(models)
    rows = data[data[[outcome, *names]].notna().all(axis=1)]
    table = {}
    for model, regressors in models.items():
        fit = smf.ols(f"{outcome} ~ {' + '.join(regressors)}", rows).fit()
        cells = {}
        for name in names:
            cells |= {name: fit.params.get(name), f"{name} SE": fit.HC1_se.get(name, pd.NA)}
        table[model] = pd.Series(cells | {"N": len(rows), "R-squared": fit.rsquared}, dtype=object)
    return pd.concat(table, axis=1)


def wrong_table(says, score, mistake, table=None, **options):
    def results_table(data, outcome, models):
        return (table or common)(data, outcome, models, **options)

    return wrong("results_table", says, score, mistake=mistake)(results_table)


table_own_rows = wrong_table("different people", 0.5, "different-rows", tabulated)
table_bare_dropna = wrong_table(
    "no model uses", 0.5, "dropped-everything", lambda data, *rest: common(data.dropna(), *rest)
)
table_filled = wrong_table("fill", 0, "filled", lambda data, *rest: common(data.fillna(0), *rest))
table_through_zero = wrong_table("no constant", 0, "no-constant", constant=0, first=0)
table_from_the_intercept = wrong_table("shifted", 0, "shifted", first=0)
table_classical = wrong_table("classical", 1, "classical", cov_type="nonrobust")
table_hc0 = wrong_table("not HC1", 1.5, "not-hc1", cov_type="HC0")
table_adjusted = wrong_table("adjusted", 2, "adjusted", r2="rsquared_adj")
table_of_all_rows = wrong_table(
    "dropped too", 2, "all-rows-counted", lambda data, *rest: common(data, *rest, n=len(data))
)
table_on_its_side = wrong_table("row for each", 0, "transposed", lambda *args: common(*args).T)
table_zeros = wrong_table("NaN", 2.5, "absent-not-blank", lambda *args: common(*args).fillna(0))
table_sorted = wrong_table("Your rows", 2.5, "layout", lambda *args: common(*args).sort_index())
table_rounded = wrong_table("rounded", 0, "rounded", lambda *args: common(*args).round(2))
table_as_text = wrong_table("no text", 0, None, lambda *args: common(*args).map("({:.3f})".format))


@wrong("results_table", "`long` alone", score=0.5, mistake="one-models-rows")
def table_on_the_longest_models_rows(data, outcome, models):
    return tabulated(data.dropna(subset=[outcome, *max(models.values(), key=len)]), outcome, models)


def gaps(y, d, x, grid, cov_type="HC1"):
    """The coefficients, their covariance matrix, and the gap and its standard error on the grid."""
    fit = sm.OLS(y, np.column_stack([np.ones(len(y)), d, x, d * x])).fit(cov_type=cov_type)
    b, V = fit.params, fit.cov_params()
    return b, V, b[1] + b[3] * grid, np.sqrt(V[1, 1] + 2 * grid * V[1, 3] + grid**2 * V[3, 3])


def drawn(grid, gap, reach, zero=True, ylabel="gap"):
    ax = plt.subplots()[1]
    ax.errorbar(grid, gap, abs(reach), fmt="o", capsize=3)
    if zero:
        ax.axhline(0)
    ax.set(xlabel="x", ylabel=ylabel)
    return ax


@right("plot_gap")
def plot_with_error_bars(y, d, x, grid):
    *_, gap, se = gaps(y, d, x, grid)
    return drawn(grid, gap, stats.t.ppf(0.975, len(y) - 4) * se).figure


@right("plot_gap")
def plot_with_three_fine_lines(y, d, x, grid):
    fine = np.linspace(grid[0] - 1, grid[-1] + 1, 400)
    *_, gap, se = gaps(y, d, x, fine)
    plt.figure()
    plt.plot(fine, np.column_stack([gap, gap - 1.96 * se, gap + 1.96 * se, 0 * fine]))
    plt.xlabel("x")
    plt.ylabel("gap")
    return plt.gca()


@right("plot_gap")
def plot_with_the_bars_of_pandas(y, d, x, grid):
    *_, gap, se = gaps(y, d, x, grid)
    ax = plt.subplots()[1]
    pd.Series(gap, grid).plot.bar(yerr=stats.norm.ppf(0.975) * se, xlabel="x", ylabel="gap", ax=ax)
    ax.hlines(0, -1, len(grid))
    return ax


@right("plot_gap")
def plot_with_endless_lines(y, d, x, grid):
    b, _, gap, se = gaps(y, d, x, grid)
    ax = plt.subplots()[1]
    ax.vlines(grid, gap - 1.96 * se, gap + 1.96 * se)
    ax.axline((0, b[1]), slope=b[3])
    ax.axline((0, 0), slope=0)
    ax.set(xlabel="x", ylabel="gap")
    return ax


def wrong_plot(says, score, mistake, gap=None, reach=None, cov_type="HC1", **options):
    def plot_gap(y, d, x, grid):
        b, V, estimates, se = gaps(y, d, x, grid, cov_type)
        estimates = gap(b, grid) if gap else estimates
        return drawn(grid, estimates, reach(V, grid, se) if reach else 1.96 * se, **options)

    return wrong("plot_gap", says, score, mistake=mistake)(plot_gap)


plot_flat = wrong_plot("only at x = 0", 0, "main-effect-only", lambda b, x: b[1] + 0 * x)
plot_from_zero = wrong_plot("leave out the main", 0, "no-main-effect", lambda b, x: b[3] * x)
plot_reversed = wrong_plot("group 0 minus", 0, "reversed", lambda b, x: -b[1] - b[3] * x)
plot_of_a_group = wrong_plot(
    "fitted line", 0, "fitted-line", lambda b, x: b[0] + b[1] + (b[2] + b[3]) * x
)
plot_classical = wrong_plot("classical", 1, "classical", cov_type="nonrobust")
plot_hc0 = wrong_plot("not HC1", 1.5, "not-hc1", cov_type="HC0")
plot_one_se = wrong_plot("1.96", 1, "multiplier", reach=lambda V, x, se: se)
plot_independent = wrong_plot(
    "covariance",
    1,
    "no-covariance",
    reach=lambda V, x, se: 1.96 * (V[1, 1] + x**2 * V[3, 3]) ** 0.5,
)
plot_even_band = wrong_plot(
    "every x", 1, "one-standard-error", reach=lambda V, x, se: 1.96 * V[1, 1] ** 0.5 + 0 * x
)
plot_from_conf_int = wrong_plot(
    "adds up",
    1,
    "adds-standard-errors",
    reach=lambda V, x, se: 1.96 * (V[1, 1] ** 0.5 + x * V[3, 3] ** 0.5),
)
plot_no_interval = wrong_plot("both ends", 1, None, reach=lambda V, x, se: 0 * se)
plot_no_zero = wrong_plot("line at zero", 2, "no-zero-line", zero=False)
plot_one_label = wrong_plot("label", 2.5, "no-labels", ylabel="")


@wrong("plot_gap", "no interaction", score=0, mistake="no-interaction")
def plot_of_parallel_lines(y, d, x, grid):
    fit = sm.OLS(y, np.column_stack([np.ones(len(y)), d, x])).fit()
    return drawn(grid, fit.params[1] + 0 * grid, 1.96 * fit.HC1_se[1])


@wrong("plot_gap", "`grid` across", score=0, mistake="against-positions")
def plot_against_positions(y, d, x, grid):
    *_, gap, se = gaps(y, d, x, grid)
    return drawn(np.arange(len(grid)), gap, 1.96 * se)


SQUARES = " + I(experience**2) + I(tenure**2)"


def premiums(wages, more=SQUARES + " + region"):
    formula = "np.log(wage) ~ married * female + education + experience + tenure" + more
    b = smf.ols(formula, wages).fit().params
    return b["married"], b["married:female"], b["female"]


def percent(*changes):
    return 100 * np.expm1(changes)


@right("marriage_premium")
def premium_from_four_groups(wages):
    wages["group"] = 2 * wages["female"] + wages["married"]
    formula = "np.log(wage) ~ 0 + C(group) + education + experience + tenure + region" + SQUARES
    pay = np.exp(smf.ols(formula, wages).fit().params.to_numpy())
    return [100 * pay[1] / pay[0] - 100, 100 * pay[3] / pay[2] - 100]


def wrong_premium(mistake, read=lambda m, i, f: percent(m, m + i), **options):
    def marriage_premium(wages):
        return read(*premiums(wages, **options))

    return wrong("marriage_premium", score=0, mistake=mistake)(marriage_premium)


premium_roughly = wrong_premium("approximation", lambda m, i, f: (100 * m, 100 * (m + i)))
premium_in_shares = wrong_premium("shares", lambda m, i, f: percent(m, m + i) / 100)
premium_in_logs = wrong_premium("log-points", lambda m, i, f: (m, m + i))
premium_as_printed = wrong_premium("interaction-alone", lambda m, i, f: percent(m, i))
premium_over_men = wrong_premium("against-single-men", lambda m, i, f: percent(m, m + i + f))
premium_added_late = wrong_premium("adds-percentages", lambda m, i, f: percent(m, i).cumsum())
premium_without_squares = wrong_premium("no-squares", more=" + region")
premium_without_regions = wrong_premium("no-regions", more=SQUARES)
premium_women_first = wrong_premium("women-first", lambda m, i, f: percent(m + i, m))
premium_to_one_decimal = wrong_premium("rounded", lambda m, i, f: percent(m, m + i).round(1))
premium_to_two_decimals = wrong_premium("rounded", lambda m, i, f: percent(m, m + i).round(2))


@wrong("marriage_premium", "stays the same", score=0, mistake="ignores-the-table")
def premium_typed_in(wages):
    return 24.504, -7.848


@wrong("percent_change", score=0, mistake="terms-converted-apart")
def percent_term_by_term(b1, b2, start, end):
    return 100 * (np.expm1(b1 * (end - start)) + np.expm1(b2 * (end**2 - start**2)))


@wrong("percent_change", score=0, mistake="one-inside-exp")
def percent_with_the_one_inside(*args):
    return 100 * np.exp(log_change(*args) - 1)


@wrong("percent_change", score=0, mistake="difference-of-wages")
def percent_undivided(b1, b2, start, end):
    return 100 * (np.exp(log_change(b1, b2, 0, end)) - np.exp(log_change(b1, b2, 0, start)))


@wrong("percent_change", score=0, mistake="percent-of-logs")
def percent_of_the_log_wage(b1, b2, start, end):
    return 100 * log_change(b1, b2, start, end) / log_change(b1, b2, 0, start)


@wrong("linear_combination", score=0.5, mistake="covariance-doubled")
def combination_with_doubled_covariances(b, V, r):
    return r @ b, np.sqrt(abs(r @ (2 * V - np.diag(np.diag(V))) @ r))


@wrong("linear_combination", score=0.5, mistake="over-root-k")
def combination_over_root_k(b, V, r):
    return r @ b, np.sqrt(r @ V @ r / len(b))


slope_from_the_residual_sd = wrong_slope(
    "SD", 0, "residual-sd", lambda b, v, e: b / (1 - e / v**0.5)
)


@wrong("corrected_slope", score=0, mistake="residuals-of-y")
def slope_from_the_residuals_of_y(y, x, W, error_variance):
    fit = sm.OLS(y, np.column_stack([x, W])).fit()
    return fit.params[0] / (1 - error_variance / fit.resid.var())


clean_whole_cells = wrong_column(
    "turn the comma",
    1,
    "answers-lost",
    wage=lambda raw: coerced(raw["wage"].str.replace(" USD", "").replace(",", ".")),
)
clean_without_initials = wrong_column(
    "initials", 2, "spelling-missed", female=lambda raw: words(raw["sex"]) == "female"
)


@wrong("results_table", score=0, mistake="all-regressors")
def table_of_the_full_model(data, outcome, models):
    return common(data, outcome, dict.fromkeys(models, regressors_of(models)))


def retouched(rows, change):
    def table(data, outcome, models):
        result = common(data, outcome, models)
        used = data.dropna(subset=[outcome, *regressors_of(models)])
        for model, names in models.items():
            fit = sm.OLS(used[outcome], sm.add_constant(used[names])).fit()
            result.loc[rows(names), model] = change(fit)
        return result

    return table


def se_rows(names):
    return [f"{name} SE" for name in names]


table_errors_shifted = wrong_table(
    "shifted", 1, "errors-shifted", retouched(se_rows, lambda fit: np.array(fit.HC1_se)[:-1])
)
table_of_variances = wrong_table(
    "roots", 1, "variances", retouched(se_rows, lambda fit: np.array(fit.HC1_se)[1:] ** 2)
)
table_with_freedoms = wrong_table(
    "freedom", 2, "degrees-of-freedom", retouched(lambda _: "N", lambda fit: fit.df_resid)
)
plot_unweighted = wrong_plot(
    "weight", 0, "interaction-unweighted", lambda b, x: b[1] + b[3] + 0 * x
)
plot_with_the_slope = wrong_plot("share", 0, "shared-term", lambda b, x: b[1] + (b[2] + b[3]) * x)
plot_misplaced = wrong_plot("order", 0, "wrong-coefficients", lambda b, x: b[2] + b[3] * x)
plot_of_variances = wrong_plot("root", 1, "variance", reach=lambda V, x, se: 1.96 * se**2)
plot_one_covariance = wrong_plot(
    "once", 1, "covariance-once", reach=lambda V, x, se: 1.96 * (se**2 - x * V[1, 3]) ** 0.5
)
plot_unsquared = wrong_plot(
    "square",
    1,
    "weight-not-squared",
    reach=lambda V, x, se: 1.96 * abs(V[1, 1] + x * V[3, 3] + 2 * x * V[1, 3]) ** 0.5,
)
plot_interaction_error = wrong_plot(
    "alone", 1, "interaction-error-only", reach=lambda V, x, se: 1.96 * x * V[3, 3] ** 0.5
)

premium_no_tenure_square = wrong_premium("one-square", more=" + I(experience**2) + region")
premium_no_experience_square = wrong_premium("one-square", more=" + I(tenure**2) + region")
premium_only_squares = wrong_premium(
    "only-squares", more=SQUARES + " + region - experience - tenure"
)
premium_no_education = wrong_premium("no-education", more=SQUARES + " + region - education")
premium_men_twice = wrong_premium("men-twice", lambda m, i, f: percent(m, m))
premium_base_ten = wrong_premium(
    "base-ten", lambda m, i, f: percent(m / np.log(10), (m + i) / np.log(10))
)
premium_one_inside = wrong_premium(
    "one-inside-exp", lambda m, i, f: percent(m - 1, m + i - 1) + 100
)
premium_as_ratios = wrong_premium("ratio", lambda m, i, f: percent(m, m + i) + 100)
premium_of_female = wrong_premium("female-coefficient", lambda m, i, f: percent(m, f + i))


def married_alone(rows):
    formula = "np.log(wage) ~ married + female + education + experience + tenure + region" + SQUARES
    return smf.ols(formula, rows).fit().params["married"]


@wrong("marriage_premium", score=0, mistake="no-interaction")
def premium_without_interaction(wages):
    return percent(*[married_alone(wages)] * 2)


@wrong("marriage_premium", score=0, mistake="two-regressions")
def premium_from_two_fits(wages):
    return percent(*(married_alone(rows) for _, rows in wages.groupby("female")))


@wrong("marriage_premium", score=0, mistake="no-log")
def premium_without_the_logarithm(wages):
    m, i, _ = premiums(wages.assign(wage=np.exp(wages["wage"])))
    return percent(m, m + i)


@wrong("marriage_premium", score=0, mistake="interaction-subtracted")
def premium_minus_the_interaction(wages):
    m, i, _ = premiums(wages)
    return percent(m, m - i)


@wrong("marriage_premium", score=0, mistake="no-female")
def premium_without_female_itself(wages):
    terms = "married + married:female + education + experience + tenure + region" + SQUARES
    b = smf.ols(f"np.log(wage) ~ {terms}", wages).fit().params
    return percent(b["married"], b["married"] + b["married:female"])
