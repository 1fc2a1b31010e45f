import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import linalg, optimize, stats

from answers import right, wrong


def fit(X, y):
    return np.linalg.lstsq(X, y, rcond=None)[0]


def rest(v, X):
    return v - X @ fit(X, v)


def join(*columns):
    return np.column_stack(columns)


def gap(v, z):
    return v[z == 1].mean() - v[z == 0].mean()


@right("draw_world")
def world_person_by_person(rng, n, effect, strength):
    rows = []
    for _ in range(n):
        u, z = rng.normal(), rng.random() < 0.3
        d = strength * z + u + rng.normal() > 1
        rows.append((effect * d + 2 * u + rng.normal(), d, z))
    return [list(column) for column in zip(*rows)]


@right("draw_world")
def world_from_spawned_generators(rng, n, effect, strength):
    u, e1, e2 = (child.standard_normal(n) for child in rng.spawn(3))
    z = rng.choice([0, 1], size=n, p=[0.7, 0.3])
    d = strength * z + u + e1 > 1
    return effect * d + 2 * u + e2, d, z


@wrong("draw_world", "same motivation", score=0.5, mistake="no-confounding")
def world_with_two_motivations(rng, n, effect, strength):
    z = rng.binomial(1, 0.3, n)
    d = strength * z + rng.normal(size=n) + rng.normal(size=n) > 1
    return effect * d + 2 * rng.normal(size=n) + rng.normal(size=n), d, z


@wrong("draw_world", "share a noise", score=0.5, mistake="confounding-too-strong")
def world_with_one_noise(rng, n, effect, strength):
    z, (u, e) = rng.binomial(1, 0.3, n), rng.normal(size=(2, n))
    d = strength * z + u + e > 1
    return effect * d + 2 * u + e, d, z


@wrong("draw_world", "not by `z`", score=0.5, mistake="effect-not-of-attending")
def world_where_the_letter_pays(rng, n, effect, strength):
    z, (u, e1, e2) = rng.binomial(1, 0.3, n), rng.normal(size=(3, n))
    return effect * z + 2 * u + e2, strength * z + u + e1 > 1, z


@wrong("draw_world", "probability 0.3", score=0, mistake="fair-coin")
def world_with_a_fair_coin(rng, n, effect, strength):
    z, (u, e1, e2) = rng.integers(2, size=n), rng.normal(size=(3, n))
    d = strength * z + u + e1 > 1
    return effect * d + 2 * u + e2, d, z


@wrong("draw_world", "Draw from the `rng`", score=1.5, mistake="other-generator")
def world_from_the_global_generator(rng, n, effect, strength):
    z, (u, e1, e2) = np.random.binomial(1, 0.3, n), np.random.normal(size=(3, n))
    d = strength * z + u + e1 > 1
    return effect * d + 2 * u + e2, d, z


def lottery(rng, n, effect, strength, share=0.3, attends=lambda s: s > 1, a=1, b=2, c=1):
    """`a`, `b` and `c` weigh the noise in attendance, and the motivation and noise in earnings."""
    z, (u, e1, e2) = rng.binomial(1, share, n), rng.normal(size=(3, n))
    d = attends(strength * z + u + a * e1)
    return effect * d + b * u + c * e2, d, z


@wrong("draw_world", "only 0 and 1", score=0, mistake="not-zeros-and-ones")
def world_without_a_threshold(*args):
    return lottery(*args, attends=lambda total: total)


@wrong("draw_world", "chance of being 1", score=0, mistake="letter-reversed")
def world_with_most_invited(*args):
    return lottery(*args, share=0.7)


@wrong("draw_world", "threshold 1", score=0, mistake="half-attend")
def world_with_a_threshold_of_zero(*args):
    return lottery(*args, attends=lambda total: total > 0)


@wrong("draw_world", "stay away", score=0, mistake="attendance-reversed")
def world_below_the_threshold(*args):
    return lottery(*args, attends=lambda total: total < 1)


@wrong("draw_world", "both u and", score=0, mistake="one-term-in-attendance")
def world_without_the_first_noise(*args):
    return lottery(*args, a=0)


@wrong("draw_world", "does not change", score=0, mistake="letter-does-nothing")
def world_without_the_letter(rng, n, effect, strength):
    return lottery(rng, n, effect, 0)


@wrong("draw_world", "were 1", score=0, mistake="strength-ignored")
def world_without_the_strength(rng, n, effect, strength):
    return lottery(rng, n, effect, 1)


@wrong("draw_world", "count twice", score=0.5, mistake="confounding-halved")
def world_with_motivation_once(*args):
    return lottery(*args, b=1)


@wrong("draw_world", "add e₂", score=0.5, mistake="no-noise-in-earnings")
def world_without_the_second_noise(*args):
    return lottery(*args, c=0)


@right("wald")
def wald_by_covariances(y, d, z):
    return np.cov(y, z)[0, 1] / np.cov(d, z)[0, 1]


@right("wald")
def wald_by_loop(y, d, z):
    totals = {0: [0, 0, 0], 1: [0, 0, 0]}
    for outcome, treatment, group in zip(y, d, z):
        totals[group] = [a + b for a, b in zip(totals[group], (outcome, treatment, 1))]
    (y0, d0, n0), (y1, d1, n1) = totals[0], totals[1]
    return (y1 / n1 - y0 / n0) / (d1 / n1 - d0 / n0)


@right("wald")
def wald_by_groupby(y, d, z):
    means = pd.DataFrame({"y": y, "d": d}).groupby(z).mean()
    return means["y"].diff().iloc[1] / means["d"].diff().iloc[1]


@right("wald")
def wald_by_a_converted_mask(y, d, z):
    z = z.astype(bool)
    return (y[~z].mean() - y[z].mean()) / (d[~z].mean() - d[z].mean())


@right("wald")
def wald_by_bincount(y, d, z):
    return np.divide(*(np.diff(np.bincount(z, v) / np.bincount(z)) for v in (y, d)))


@right("wald")
def wald_by_root_finding(y, d, z):
    return optimize.brentq(lambda b: np.mean((z - z.mean()) * (y - b * d)), -1e3, 1e3)


@right("wald")
def wald_by_two_regressions(y, d, z):
    return np.polyfit(np.polyval(np.polyfit(z, d, 1), z), y, 1)[0]


@right("wald")
def wald_by_library_slopes(y, d, z):
    return stats.linregress(z, y).slope / stats.linregress(z, d).slope


@right("wald")
def wald_to_four_decimals(y, d, z):
    return round(gap(y, z) / gap(d, z), 4)


@wrong("wald", "is rounded", score=0, mistake="rounded")
def wald_to_three_decimals(y, d, z):
    return round(gap(y, z) / gap(d, z), 3)


@wrong("wald", "compare the means", score=0)
def wald_with_a_floor_under_the_first_stage(y, d, z):
    return gap(y, z) / np.copysign(max(abs(gap(d, z)), 0.6), gap(d, z))


@wrong("wald", "That is OLS", score=0, mistake="ols")
def wald_is_ols(y, d, z):
    return np.cov(y, d)[0, 1] / d.var(ddof=1)


@wrong("wald", "That is the reduced form", score=0, mistake="reduced-form")
def wald_is_the_reduced_form(y, d, z):
    return gap(y, z)


@wrong("wald", "That is the first stage", score=0, mistake="first-stage")
def wald_is_the_first_stage(y, d, z):
    return gap(d, z)


@wrong("wald", "upside down", score=0, mistake="upside-down")
def wald_upside_down(y, d, z):
    return gap(d, z) / gap(y, z)


@wrong("wald", "absolute value", score=1, mistake="wrong-sign")
def wald_with_a_positive_first_stage(y, d, z):
    return gap(y, z) / abs(gap(d, z))


@wrong("wald", "equal in size", score=0, mistake="sums-not-means")
def wald_for_equal_groups(y, d, z):
    return np.mean(y * (2 * z - 1)) / np.mean(d * (2 * z - 1))


@wrong("wald", "a difference too", score=0, mistake="one-sided-first-stage")
def wald_for_one_sided_take_up(y, d, z):
    return gap(y, z) / d[z == 1].mean()


@wrong("wald", "row numbers", score=1, mistake="integers-as-mask")
def wald_with_tilde(y, d, z):
    return (y[z].mean() - y[~z].mean()) / (d[z].mean() - d[~z].mean())


@wrong("wald", "row numbers", score=1, mistake="integers-as-mask")
def wald_with_one_minus_z(y, d, z):
    return (y[z].mean() - y[1 - z].mean()) / (d[z].mean() - d[1 - z].mean())


@wrong("wald", "row numbers", score=1, mistake="integers-as-mask")
def wald_with_an_empty_mask(y, d, z):
    return (y[z == 1].mean() - y[~z == 1].mean()) / (d[z == 1].mean() - d[~z == 1].mean())


@wrong("wald", "n − 1", score=1.5, mistake="two-divisors")
def wald_with_mixed_divisors(y, d, z):
    return np.cov(y, z)[0, 1] / np.var(z) / gap(d, z)


@wrong("wald", "compare the means", score=0)
def wald_with_a_guarded_denominator(y, d, z):
    return gap(y, z) / (gap(d, z) + 1e-4)


@wrong("wald", "rules out", score=0)
def wald_by_linearmodels(y, d, z):
    from linearmodels.iv import IV2SLS

    return IV2SLS(y, np.ones(len(y)), d, z).fit().params["endog"]


@wrong("wald", "per-protocol", score=0, mistake="per-protocol")
def wald_is_per_protocol(y, d, z):
    return gap(y[d == z], z[d == z])


@wrong("wald", "`d` is continuous", score=0, mistake="binary-treatment-only")
def wald_for_a_binary_treatment_only(y, d, z):
    return gap(y, z) / gap(d == 1, z)


@wrong("wald", "You multiply", score=0, mistake="times-first-stage")
def wald_as_a_product(y, d, z):
    return gap(y, z) * gap(d, z)


@wrong("wald", "one group", score=0, mistake="one-group")
def wald_among_the_invited(y, d, z):
    return y[z == 1].mean() / d[z == 1].mean()


@wrong("wald", "differences first", score=0, mistake="difference-of-ratios")
def wald_divided_first(y, d, z):
    return y[z == 1].mean() / d[z == 1].mean() - y[z == 0].mean() / d[z == 0].mean()


@wrong("wald", "no units", score=0, mistake="correlations")
def wald_by_correlations(y, d, z):
    return np.corrcoef(y, z)[0, 1] / np.corrcoef(d, z)[0, 1]


@right("valid_controls")
def controls_in_capitals():
    return "B"


@wrong("valid_controls", "collider", score=0, mistake="collider-added")
def controls_for_everything():
    return "d"


@wrong("valid_controls", "back door", score=0, mistake="back-door-open")
def controls_for_nothing():
    return "a"


@wrong("valid_controls", "still open", score=0, mistake="collider-alone")
def controls_for_the_bike():
    return "c"


@wrong("valid_controls", "unseen confounder", score=0, mistake="no-controls-will-do")
def controls_given_up():
    return "e"


def two_stages(y, d, Z, W, first=None, second=None, residual_of=None, divisor=None):
    """2SLS with each of its choices open to a slip."""
    first = join(Z, W) if first is None else first
    second = W if second is None else second
    d_hat = first @ fit(first, d)
    X_hat = join(d_hat, second)
    b = fit(X_hat, y)
    e = y - (X_hat if residual_of == "fitted" else join(d, second)) @ b
    s2 = e @ e / (divisor or len(y) - W.shape[1] - 1)
    return b[0], np.sqrt(s2 * np.linalg.pinv(X_hat.T @ X_hat)[0, 0])


@right("tsls")
def tsls_by_projection_matrix(y, d, Z, W):
    A, X = np.hstack([W, Z]), np.c_[W, d]
    P = A @ np.linalg.inv(A.T @ A) @ A.T
    inverse = np.linalg.inv(X.T @ P @ X)
    b = inverse @ X.T @ P @ y
    return [b[-1], (np.sum((y - X @ b) ** 2) / (len(y) - X.shape[1]) * inverse[-1, -1]) ** 0.5]


@right("tsls")
def tsls_by_partialling_out(y, d, Z, W):
    y, d, Z = rest(y, W), rest(d, W), rest(Z, W)
    d_hat = Z @ fit(Z, d)
    b = d_hat @ y / (d_hat @ d)
    s2 = np.sum((y - b * d) ** 2) / (len(y) - W.shape[1] - 1)
    return np.array([b, np.sqrt(s2 / (d_hat @ d_hat))])


@right("tsls")
def tsls_by_qr_in_columns(y, d, Z, W):
    q = linalg.qr(join(Z, W), mode="economic")[0]
    X = join(d, W)
    pseudo = linalg.pinv(q.T @ X)
    b = pseudo @ q.T @ y[:, None]
    s = linalg.norm(y[:, None] - X @ b) / np.sqrt(len(y) - len(b))
    return b[0], s * linalg.norm(pseudo[0])


@right("tsls")
def tsls_by_control_function(y, d, Z, W):
    v = rest(d, join(Z, W))
    b = fit(join(d, W, v), y)[:-1]
    s2 = np.sum((y - join(d, W) @ b) ** 2) / (len(y) - len(b))
    return pd.Series({"estimate": b[0], "se": np.sqrt(s2 / np.sum(rest(d - v, W) ** 2))})


@right("tsls")
def tsls_by_optimiser(y, d, Z, W):
    def minimised(X, target):
        def loss(b):
            e = target - X @ b
            return e @ e / len(e), -2 * X.T @ e / len(e)

        return optimize.minimize(loss, np.zeros(X.shape[1]), jac=True).x

    X_hat = join(join(Z, W) @ minimised(join(Z, W), d), W)
    b = minimised(X_hat, y)
    s2 = np.sum((y - join(d, W) @ b) ** 2) / (len(y) - len(b))
    return b[0], np.sqrt(s2 * np.linalg.inv(X_hat.T @ X_hat)[0, 0])


@right("tsls")
def tsls_with_a_spare_constant(y, d, Z, W):
    return two_stages(y, d, Z, W, first=join(np.ones(len(y)), Z, W))


@right("tsls")
def tsls_by_library_stages(y, d, Z, W):
    second = sm.OLS(y, join(sm.OLS(d, join(Z, W)).fit().fittedvalues, W)).fit()
    residuals = y - join(d, W) @ second.params
    return second.params[0], second.bse[0] * np.sqrt(residuals @ residuals / second.ssr)


@wrong("tsls", "two-step standard error", score=2.5, mistake="two-step-se")
def tsls_by_library_stages_uncorrected(y, d, Z, W):
    second = sm.OLS(y, join(sm.OLS(d, join(Z, W)).fit().fittedvalues, W)).fit()
    return second.params[0], second.bse[0]


@wrong("tsls", "rules out", score=0)
def tsls_by_statsmodels(y, d, Z, W):
    from statsmodels.sandbox.regression.gmm import IV2SLS

    result = IV2SLS(y, join(d, W), join(Z, W)).fit()
    return result.params[0], result.bse[0]


@wrong("tsls", "That is OLS", score=0, mistake="ols")
def tsls_is_ols(y, d, Z, W):
    return two_stages(y, d, Z, W, first=join(d, Z, W))


@wrong("tsls", "That is the reduced form", score=0, mistake="reduced-form")
def tsls_is_the_reduced_form(y, d, Z, W):
    return fit(join(Z, W), y)[0], 0.1


@wrong("tsls", "That is the first stage", score=0, mistake="first-stage")
def tsls_is_the_first_stage(y, d, Z, W):
    return fit(join(Z, W), d)[0], 0.1


@wrong("tsls", "controls out of the first stage", score=0, mistake="no-controls-in-first-stage")
def tsls_without_controls_first(y, d, Z, W):
    return two_stages(y, d, Z, W, first=join(Z, W[:, 0]))


@wrong("tsls", "controls out of the first stage", score=0, mistake="no-controls-in-first-stage")
def tsls_on_the_instruments_alone(y, d, Z, W):
    return two_stages(y, d, Z, W, first=Z)


@wrong("tsls", "controls out of the second stage", score=0, mistake="no-controls-in-second-stage")
def tsls_without_controls_second(y, d, Z, W):
    return two_stages(y, d, Z, W, second=W[:, :1])


@wrong("tsls", "controls out of both stages", score=0, mistake="no-controls")
def tsls_without_controls(y, d, Z, W):
    return two_stages(y, d, Z, W[:, :1])


@wrong("tsls", "only one column", score=1, mistake="one-instrument")
def tsls_with_the_first_instrument(y, d, Z, W):
    return two_stages(y, d, Z[:, :1], W)


@wrong("tsls", "m = 3", score=1)
def tsls_for_square_systems(y, d, Z, W):
    return np.linalg.solve(join(Z, W).T @ join(d, W), join(Z, W).T @ y)[0], 0.1


@wrong("tsls", "a column of `W`", score=0, mistake="coefficient-of-control")
def tsls_returns_the_intercept(y, d, Z, W):
    return fit(join(W, d - rest(d, join(Z, W))), y)[0], 0.1


@wrong("tsls", "two-step standard error", score=2.5, mistake="two-step-se")
def tsls_with_the_two_step_error(y, d, Z, W):
    return two_stages(y, d, Z, W, residual_of="fitted")


@wrong("tsls", "n − p − 1", score=3.5, mistake="degrees-of-freedom")
def tsls_over_n(y, d, Z, W):
    return two_stages(y, d, Z, W, divisor=len(y))


@wrong("tsls", "n − p − 1", score=3.5, mistake="degrees-of-freedom")
def tsls_over_n_minus_p(y, d, Z, W):
    return two_stages(y, d, Z, W, divisor=len(y) - W.shape[1])


@wrong("tsls", "n − p − 1", score=3.5, mistake="degrees-of-freedom")
def tsls_over_n_minus_two(y, d, Z, W):
    return two_stages(y, d, Z, W, divisor=len(y) - 2)


@wrong("tsls", "n − p − 1", score=3.5, mistake="degrees-of-freedom")
def tsls_counts_the_instruments(y, d, Z, W):
    return two_stages(y, d, Z, W, divisor=len(y) - W.shape[1] - Z.shape[1])


@wrong("tsls", "robust standard error", score=3, mistake="robust-se")
def tsls_robust(y, d, Z, W):
    weights = np.linalg.pinv(join(d - rest(d, join(Z, W)), W))
    e = y - join(d, W) @ weights @ y
    return weights[0] @ y, np.sqrt(np.sum((weights[0] * e) ** 2) * len(y) / (len(y) - len(weights)))


@wrong("tsls", "made from the real `d`", score=2.5, mistake="real-d-in-inverse")
def tsls_inverts_the_wrong_matrix(y, d, Z, W):
    X, b = join(d, W), fit(join(d - rest(d, join(Z, W)), W), y)
    s2 = np.sum((y - X @ b) ** 2) / (len(y) - len(b))
    return b[0], np.sqrt(s2 * np.linalg.inv(X.T @ X)[0, 0])


@wrong("tsls", "That is the variance", score=3.5, mistake="variance")
def tsls_returns_the_variance(y, d, Z, W):
    estimate, se = two_stages(y, d, Z, W)
    return estimate, se**2


@wrong("tsls", "`se` is `None`", score=2.5)
def tsls_half_done(y, d, Z, W):
    return two_stages(y, d, Z, W)[0], None


@wrong("tsls", "did not recognise", score=1)
def tsls_by_liml(y, d, Z, W):
    both = join(y, d)
    inner, outer = rest(both, join(Z, W)), rest(both, W)
    direction = linalg.eigh(outer.T @ outer, inner.T @ inner)[1][:, 0]
    return -direction[1] / direction[0], 0.1


@wrong("tsls", "rules out", score=0)
def tsls_by_linearmodels(y, d, Z, W):
    from linearmodels.iv import IV2SLS

    result = IV2SLS(y, W, d, Z).fit(cov_type="unadjusted", debiased=True)
    return result.params["endog"], result.std_errors["endog"]


@wrong("tsls", "Return it second", score=1, mistake="se-first")
def tsls_in_the_other_order(y, d, Z, W):
    return two_stages(y, d, Z, W)[::-1]


@wrong("tsls", "confounded part", score=0, mistake="confounded-part")
def tsls_on_the_residuals(y, d, Z, W):
    return fit(join(rest(d, join(Z, W)), W), y)[0], 0.1


@wrong("tsls", "separate estimates", score=1, mistake="estimates-averaged")
def tsls_one_instrument_at_a_time(y, d, Z, W):
    return np.mean([two_stages(y, d, z, W) for z in Z.T], axis=0)


def ingredients(y, d, Z, W):
    """The estimate, s², the fitted treatment and the diagonal of the inverse."""
    X_hat = join(d - rest(d, join(Z, W)), W)
    b = fit(X_hat, y)
    s2 = np.sum((y - join(d, W) @ b) ** 2) / (len(y) - len(b))
    return b[0], s2, X_hat[:, 0], np.diag(np.linalg.inv(X_hat.T @ X_hat))


@wrong("tsls", "s and s²", score=3, mistake="s-and-s-squared")
def tsls_with_the_noise_outside_the_root(*args):
    estimate, s2, _, diagonal = ingredients(*args)
    return estimate, s2 * np.sqrt(diagonal[0])


@wrong("tsls", "once too often", score=3, mistake="n-twice")
def tsls_over_root_n(y, d, Z, W):
    estimate, se = two_stages(y, d, Z, W)
    return estimate, se / np.sqrt(len(y))


@wrong("tsls", "a column of `W`", score=3, mistake="se-of-control")
def tsls_with_the_second_entry(*args):
    estimate, s2, _, diagonal = ingredients(*args)
    return estimate, np.sqrt(s2 * diagonal[1])


@wrong("tsls", "error of OLS", score=2.5, mistake="ols-se")
def tsls_with_the_error_of_ols(y, d, Z, W):
    s2 = rest(y, join(d, W)).var(ddof=W.shape[1] + 1)
    return ingredients(y, d, Z, W)[0], np.sqrt(s2 / np.sum(rest(d, W) ** 2))


@wrong("tsls", "controls' part", score=2.5, mistake="residuals-without-controls")
def tsls_with_short_residuals(y, d, Z, W):
    estimate, _, _, diagonal = ingredients(y, d, Z, W)
    s2 = np.sum((y - estimate * d) ** 2) / (len(y) - len(diagonal))
    return estimate, np.sqrt(s2 * diagonal[0])


@wrong("tsls", "lesson's formula", score=2.5, mistake="se-without-controls")
def tsls_with_the_simple_error(*args):
    estimate, s2, d_hat, _ = ingredients(*args)
    return estimate, np.sqrt(s2 / np.sum((d_hat - d_hat.mean()) ** 2))


def f_statistic(v, Z, W):
    """From the coefficients and their covariance, not from two sums of squares."""
    X, m = join(Z, W), Z.shape[1]
    b = fit(X, v)[:m]
    covariance = np.sum(rest(v, X) ** 2) / (len(v) - X.shape[1]) * np.linalg.inv(X.T @ X)
    return b @ np.linalg.solve(covariance[:m, :m], b) / m


@right("first_stage_f")
def f_from_the_coefficients(d, Z, W):
    return f_statistic(d, Z, W)


@right("first_stage_f")
def f_from_library_sums_of_squares(d, Z, W):
    short, long = sm.OLS(d, W).fit(), sm.OLS(d, join(Z, W)).fit()
    return (short.ssr - long.ssr) / Z.shape[1] / long.scale


@wrong("first_stage_f", "rules out", score=0)
def f_by_comparing_library_fits(d, Z, W):
    return sm.OLS(d, join(Z, W)).fit().compare_f_test(sm.OLS(d, W).fit())[0]


@wrong("first_stage_f", "tests the controls too", score=0, mistake="tests-the-controls")
def f_of_the_whole_regression(d, Z, W):
    return f_statistic(d, join(Z, W[:, 1:]), W[:, :1])


@wrong("first_stage_f", "leave the controls out", score=0, mistake="no-controls")
def f_without_controls(d, Z, W):
    return f_statistic(d, Z, W[:, :1])


@wrong("first_stage_f", "their number", score=1, mistake="not-per-instrument")
def f_not_per_instrument(d, Z, W):
    return f_statistic(d, Z, W) * Z.shape[1]


@wrong("first_stage_f", "degrees of freedom", score=1, mistake="degrees-of-freedom")
def f_with_the_freedom_of_tsls(d, Z, W):
    free = len(d) - W.shape[1]
    return f_statistic(d, Z, W) * (free - 1) / (free - Z.shape[1])


def sums(d, Z, W):
    """S₀, S₁, m and n − p − m."""
    short, long = (np.sum(rest(d, X) ** 2) for X in (W, join(Z, W)))
    return short, long, Z.shape[1], len(d) - Z.shape[1] - W.shape[1]


@wrong("first_stage_f", "in brackets", score=1, mistake="brackets")
def f_without_brackets(*args):
    short, long, m, free = sums(*args)
    return (short - long) / m / long / free


@wrong("first_stage_f", "`Z` alone", score=0, mistake="instruments-alone")
def f_on_the_instruments_alone(d, Z, W):
    short, _, m, free = sums(d, Z, W)
    long = np.sum(rest(d, Z) ** 2)
    return (short - long) / m / (long / free)


@wrong("first_stage_f", "S₀ in the bottom", score=0.5, mistake="short-in-bottom")
def f_over_the_short_sum(*args):
    short, long, m, free = sums(*args)
    return (short - long) / m / (short / free)


@wrong("first_stage_f", "negative", score=0.5, mistake="sums-swapped")
def f_with_the_sums_swapped(*args):
    long, short, m, free = sums(*args)
    return (short - long) / m / (long / free)


@wrong("first_stage_f", "roots", score=0, mistake="roots-of-sums")
def f_from_lengths(d, Z, W):
    short, long = (np.linalg.norm(rest(d, X)) for X in (W, join(Z, W)))
    return (short - long) / Z.shape[1] / (long / (len(d) - Z.shape[1] - W.shape[1]))


@wrong("first_stage_f", "jointly", score=0, mistake="squared-t")
def f_of_the_first_instrument(d, Z, W):
    return sm.OLS(d, join(Z, W)).fit().tvalues[0] ** 2


@right("anderson_rubin")
def rubin_by_loop(y, d, Z, W, guesses):
    m, free = Z.shape[1], len(y) - W.shape[1] - Z.shape[1]
    return [1 - stats.f.cdf(f_statistic(y - b * d, Z, W), m, free) for b in guesses]


@right("anderson_rubin")
def rubin_by_projection_matrices(y, d, Z, W, guesses):
    (n, m), p = Z.shape, W.shape[1]
    short, long = (X @ np.linalg.pinv(X) for X in (W, join(Z, W)))
    U = y - np.outer(guesses, d)
    added, left = (np.diag(U @ P @ U.T) for P in (long - short, np.eye(n) - long))
    return stats.beta.sf(added / (added + left), m / 2, (n - p - m) / 2)


@wrong("anderson_rubin", "rules out", score=0)
def rubin_by_the_library_test(y, d, Z, W, guesses):
    X = join(Z, W)
    instruments = np.eye(Z.shape[1], X.shape[1])
    return [sm.OLS(y - b * d, X).fit().f_test(instruments).pvalue for b in guesses]


@wrong("anderson_rubin", "smaller F", score=1.5, mistake="lower-tail")
def rubin_with_the_wrong_tail(y, d, Z, W, guesses):
    m, free = Z.shape[1], len(y) - W.shape[1] - Z.shape[1]
    return [stats.f.cdf(f_statistic(y - b * d, Z, W), m, free) for b in guesses]


@wrong("anderson_rubin", "the usual test", score=0, mistake="usual-test")
def rubin_from_the_standard_error(y, d, Z, W, guesses):
    estimate, se = two_stages(y, d, Z, W)
    return 2 * stats.norm.sf(np.abs(estimate - guesses) / se)


@wrong("anderson_rubin", "chi-squared", score=1.5, mistake="chi-squared")
def rubin_in_large_samples(y, d, Z, W, guesses):
    m = Z.shape[1]
    return [stats.chi2.sf(m * f_statistic(y - b * d, Z, W), m) for b in guesses]


@wrong("anderson_rubin", "leave the controls out", score=0, mistake="no-controls")
def rubin_without_controls(y, d, Z, W, guesses):
    m = Z.shape[1]
    return [stats.f.sf(f_statistic(y - b * d, Z, W[:, :1]), m, len(y) - m - 1) for b in guesses]


@wrong("anderson_rubin", "Don't double", score=1.5, mistake="two-tails")
def rubin_with_two_tails(y, d, Z, W, guesses):
    m, free = Z.shape[1], len(y) - Z.shape[1] - W.shape[1]
    left = y[:, None] - np.outer(d, guesses)
    short, long = (np.sum(rest(left, X) ** 2, axis=0) for X in (W, join(Z, W)))
    return 2 * stats.f.sf((short - long) / m / (long / free), m, free)


def f_tests(y, d, Z, W, guesses):
    """The F statistics and their two degrees of freedom."""
    f = np.array([f_statistic(y - b * d, Z, W) for b in guesses])
    return f, Z.shape[1], len(y) - Z.shape[1] - W.shape[1]


@wrong("anderson_rubin", "not for integers", score=2, mistake="integer-guesses")
def rubin_in_an_array_like_the_guesses(y, d, Z, W, guesses):
    p_values = np.zeros_like(guesses)
    p_values[:] = stats.f.sf(*f_tests(y, d, Z, W, guesses))
    return p_values


@wrong("anderson_rubin", "density", score=1.5, mistake="density")
def rubin_by_the_density(*args):
    return stats.f.pdf(*f_tests(*args))


@wrong("anderson_rubin", "F statistics", score=1.5, mistake="statistic")
def rubin_without_p_values(*args):
    return f_tests(*args)[0]


@wrong("anderson_rubin", "swapped", score=1.5, mistake="freedoms-swapped")
def rubin_with_the_bottom_first(*args):
    f, m, free = f_tests(*args)
    return stats.f.sf(f, free, m)


@wrong("anderson_rubin", "their number", score=1.5, mistake="not-per-instrument")
def rubin_not_per_instrument(*args):
    f, m, free = f_tests(*args)
    return stats.f.sf(f * m, m, free)


@wrong("anderson_rubin", "n − p − m = 9", score=1.5, mistake="degrees-of-freedom")
def rubin_counts_the_constant_twice(*args):
    f, m, free = f_tests(*args)
    return stats.f.sf(f, m, free - 1)


@wrong("anderson_rubin", "Subtract it", score=1, mistake="effect-added")
def rubin_adds_the_effect(y, d, Z, W, guesses):
    return stats.f.sf(*f_tests(y, -d, Z, W, guesses))


@wrong("anderson_rubin", "every time", score=1, mistake="guesses-pile-up")
def rubin_reuses_y(y, d, Z, W, guesses):
    f = []
    for guess in guesses:
        y = y - guess * d
        f.append(f_statistic(y, Z, W))
    return stats.f.sf(f, Z.shape[1], len(y) - Z.shape[1] - W.shape[1])


@wrong("anderson_rubin", "whatever the guess", score=0, mistake="guess-unused")
def rubin_on_y_itself(y, d, Z, W, guesses):
    f = [f_statistic(y, Z, W) for _ in guesses]
    return stats.f.sf(f, Z.shape[1], len(y) - Z.shape[1] - W.shape[1])


def colleges(
    card,
    instruments=("near_4yr_college", "near_2yr_college"),
    regions=None,
    powers=(1, 2),
    f=f_statistic,
):
    if regions is None:
        regions = pd.get_dummies(card["region_1966"], drop_first=True, dtype=float)
    plain = card[["black", "south", "urban", "urban_1966"]]
    W = join(np.ones(len(card)), plain, *(card["experience"] ** k for k in powers), regions)
    y, d, Z = (card[name].to_numpy() for name in ("log_wage", "education", list(instruments)))
    return two_stages(y, d, Z, W)[0], f(d, Z, W)


@right("two_colleges")
def colleges_by_hand(card):
    return colleges(card)


@wrong("two_colleges", "Keep them all", score=0, mistake="dropped-rows")
def colleges_on_complete_rows(card):
    return colleges(card.dropna())


@wrong("two_colleges", "off by one", score=0, mistake="one-degree-off")
def colleges_with_a_dummy_for_every_region(card):
    return colleges(card, regions=pd.get_dummies(card["region_1966"], dtype=float))


@wrong("two_colleges", "is a category", score=0, mistake="region-as-number")
def colleges_with_region_as_a_number(card):
    return colleges(card, regions=card["region_1966"])


@wrong("two_colleges", "two-year college alone", score=0, mistake="two-year-alone")
def colleges_with_the_new_instrument(card):
    return colleges(card, instruments=["near_2yr_college"])


@right("two_colleges")
def colleges_by_the_libraries(card):
    import statsmodels.formula.api as smf
    from linearmodels.iv import IV2SLS

    W = "1 + experience + I(experience**2) + black + south + urban + urban_1966 + C(region_1966)"
    Z = "near_4yr_college + near_2yr_college"
    second = IV2SLS.from_formula(f"log_wage ~ {W} + [education ~ {Z}]", card).fit()
    short, long = (smf.ols(f"education ~ {terms}", card).fit() for terms in (W, f"{W} + {Z}"))
    return second.params["education"], long.compare_f_test(short)[0]


@wrong("two_colleges", "four-year college alone", score=0, mistake="four-year-alone")
def colleges_as_in_the_lesson(card):
    return colleges(card, instruments=["near_4yr_college"])


@wrong("two_colleges", "square of experience", score=0, mistake="no-square")
def colleges_without_the_square(card):
    return colleges(card, powers=[1])


@wrong("two_colleges", "comes first", score=0, mistake="f-first")
def colleges_in_the_other_order(card):
    return colleges(card)[::-1]


@wrong("two_colleges", "controls too", score=0, mistake="tests-the-controls")
def colleges_with_the_overall_f(card):
    return colleges(card, f=lambda d, Z, W: f_statistic(d, join(Z, W[:, 1:]), W[:, :1]))


@wrong("two_colleges", "divided by m", score=0, mistake="not-per-instrument")
def colleges_not_per_instrument(card):
    return colleges(card, f=lambda d, Z, W: 2 * f_statistic(d, Z, W))


@wrong("two_colleges", "has n where", score=0, mistake="degrees-of-freedom")
def colleges_over_n(card):
    def f(d, Z, W):
        short, long, m, _ = sums(d, Z, W)
        return (short - long) / m / (long / len(d))

    return colleges(card, f=f)


@wrong("two_colleges", "robust chi-squared", score=0, mistake="robust-chi-squared")
def colleges_with_a_robust_test(card):
    def f(d, Z, W):
        Z = rest(Z, W)
        scores = Z * rest(d, join(Z, W))[:, None]
        return (d @ Z) @ np.linalg.solve(scores.T @ scores, d @ Z)

    return colleges(card, f=f)


@wrong("two_colleges", "stays the same", score=0, mistake="ignores-the-table")
def colleges_typed_in(card):
    return 0.157059, 7.8931


def third_child(mothers, z):
    return gap(mothers["weeks_worked"], z) / gap(mothers["more_than_two_children"], z)


@right("boys_and_girls")
def pairs_by_leaving_out(mothers):
    boys = mothers["first_child_boy"] + mothers["second_child_boy"]
    return [third_child(rows, rows["same_sex"]) for rows in (mothers[boys > 0], mothers[boys < 2])]


@wrong("boys_and_girls", "all the other mothers", score=0, mistake="against-all-others")
def pairs_against_everyone(mothers):
    boys = mothers["first_child_boy"] + mothers["second_child_boy"]
    return third_child(mothers, boys == 2), third_child(mothers, boys == 0)


@wrong("boys_and_girls", "split by the first child", score=0, mistake="split-by-first-child")
def pairs_by_first_child(mothers):
    halves = (mothers[mothers["first_child_boy"] == boy] for boy in (1, 0))
    return [third_child(rows, rows["same_sex"]) for rows in halves]


def pair_gaps(mothers, column):
    means = mothers[column].groupby(mothers["first_child_boy"] + mothers["second_child_boy"]).mean()
    return np.array([means[2], means[0]]) - means[1]


@wrong("boys_and_girls", "reduced forms", score=0, mistake="reduced-forms")
def pairs_undivided(mothers):
    return pair_gaps(mothers, "weeks_worked")


@wrong("boys_and_girls", "first stages", score=0, mistake="first-stages")
def pairs_of_first_stages(mothers):
    return pair_gaps(mothers, "more_than_two_children")


@wrong("boys_and_girls", "boys comes first", score=0, mistake="girls-first")
def pairs_with_girls_first(mothers):
    return (pair_gaps(mothers, "weeks_worked") / pair_gaps(mothers, "more_than_two_children"))[::-1]


@wrong("tsls", "Invert the whole matrix", score=2.5, mistake="entry-inverted")
def tsls_inverts_one_entry(y, d, Z, W):
    X = join(d - rest(d, join(Z, W)), W)
    b = fit(X, y)
    s2 = np.sum((y - join(d, W) @ b) ** 2) / (len(y) - len(b))
    return b[0], np.sqrt(s2 / (X.T @ X)[0, 0])


@wrong("two_colleges", "into one instrument", score=0, mistake="instruments-added")
def colleges_added_together(card):
    both = card["near_4yr_college"] + card["near_2yr_college"]
    return colleges(card.assign(both=both), instruments=["both"])


@wrong("two_colleges", "F is for `log_wage`", score=0, mistake="f-of-outcome")
def colleges_with_f_of_the_outcome(card):
    return colleges(card, f=lambda d, Z, W: f_statistic(card["log_wage"].to_numpy(), Z, W))


@wrong("boys_and_girls", "its own first stage", score=0, mistake="first-stage-pooled")
def pairs_over_one_first_stage(mothers):
    first_stage = np.polyfit(mothers["same_sex"], mothers["more_than_two_children"], 1)[0]
    return pair_gaps(mothers, "weeks_worked") / first_stage


@wrong("draw_world", score=0, mistake="letter-from-normal")
def world_with_letters_from_a_normal_draw(rng, n, effect, strength):
    z, (u, e1, e2) = rng.normal(size=n) < 0.3, rng.normal(size=(3, n))
    d = strength * z + u + e1 > 1
    return effect * d + 2 * u + e2, d, z


@wrong("wald", score=0, mistake="over-variance")
def wald_over_the_variance(y, d, z):
    return np.cov(y, z)[0, 1] / np.var(d, ddof=1)


@wrong("wald", score=0, mistake="slopes-backwards")
def wald_from_backward_slopes(y, d, z):
    return np.polyfit(y, z, 1)[0] / np.polyfit(d, z, 1)[0]


@wrong("wald", "equals `z`", score=0, mistake="share-as-first-stage")
def wald_over_the_obedient(y, d, z):
    return gap(y, z) / np.mean(d == z)


@wrong("tsls", "residuals of OLS", score=2.5, mistake="other-residuals")
def tsls_with_the_residuals_of_ols(y, d, Z, W):
    estimate, _, _, diagonal = ingredients(y, d, Z, W)
    e = rest(y, join(d, W))
    return estimate, np.sqrt(e @ e / (len(y) - len(diagonal)) * diagonal[0])


@wrong("tsls", "residuals of the first stage", score=2.5, mistake="other-residuals")
def tsls_with_first_stage_residuals(y, d, Z, W):
    estimate, _, d_hat, diagonal = ingredients(y, d, Z, W)
    return estimate, np.sqrt(np.sum((d - d_hat) ** 2) / (len(y) - len(diagonal)) * diagonal[0])


@wrong("tsls", score=2.5, mistake="fitted-without-controls")
def tsls_with_the_instruments_part_alone(y, d, Z, W):
    X = join(Z @ fit(join(Z, W), d)[: Z.shape[1]], W)
    b = fit(X, y)
    e = y - join(d, W) @ b
    return b[0], np.sqrt(e @ e / (len(y) - len(b)) * np.linalg.inv(X.T @ X)[0, 0])


@wrong("first_stage_f", score=0, mistake="fitted-in-turn")
def f_from_one_fit_after_another(d, Z, W):
    short, _, m, free = sums(d, Z, W)
    long = np.sum(rest(rest(d, W), Z) ** 2)
    return (short - long) / m / (long / free)


@wrong("anderson_rubin", score=0, mistake="fitted-treatment")
def rubin_with_the_fitted_treatment(y, d, Z, W, guesses):
    return stats.f.sf(*f_tests(y, d - rest(d, join(Z, W)), Z, W, guesses))


@wrong("two_colleges", score=0, mistake="tests-one-instrument")
def colleges_testing_the_new_one(card):
    return colleges(card, f=lambda d, Z, W: f_statistic(d, Z[:, 1:], join(Z[:, 0], W)))


@wrong("two_colleges", score=0, mistake="no-controls-in-second-stage")
def colleges_with_a_bare_second_stage(card):
    d_hat = colleges(card, f=lambda d, Z, W: d - rest(d, join(Z, W)))[1]
    return np.polyfit(d_hat, card["log_wage"], 1)[0], colleges(card)[1]


@wrong("boys_and_girls", score=0, mistake="one-order")
def pairs_against_a_girl_then_a_boy(mothers):
    kept = mothers[mothers["first_child_boy"] <= mothers["second_child_boy"]]
    return pair_gaps(kept, "weeks_worked") / pair_gaps(kept, "more_than_two_children")


@wrong("boys_and_girls", score=0, mistake="one-sided-first-stage")
def pairs_over_their_own_share(mothers):
    boys = mothers["first_child_boy"] + mothers["second_child_boy"]
    shares = [mothers["more_than_two_children"][boys == k].mean() for k in (2, 0)]
    return pair_gaps(mothers, "weeks_worked") / shares


@wrong("draw_world", score=0.5, mistake="one-draw-for-all")
def world_with_one_noise_for_everybody(rng, n, effect, strength):
    z, (u, e1) = rng.binomial(1, 0.3, n), rng.normal(size=(2, n))
    d = strength * z + u + e1 > 1
    return effect * d + 2 * u + rng.normal(), d, z


@wrong("tsls", score=2.5, mistake="columns-out-of-order")
def tsls_with_d_last_in_the_residuals(y, d, Z, W):
    estimate, _, d_hat, diagonal = ingredients(y, d, Z, W)
    e = y - join(W, d) @ fit(join(d_hat, W), y)
    return estimate, np.sqrt(e @ e / (len(y) - len(diagonal)) * diagonal[0])


@wrong("tsls", score=2.5, mistake="sum-before-square")
def tsls_with_the_squared_sum(y, d, Z, W):
    estimate, _, d_hat, diagonal = ingredients(y, d, Z, W)
    e = y - join(d, W) @ fit(join(d_hat, W), y)
    return estimate, np.sqrt(e.sum() ** 2 / (len(y) - len(diagonal)) * diagonal[0])


@wrong("two_colleges", score=0, mistake="instruments-merged")
def colleges_of_either_kind(card):
    either = card["near_4yr_college"] | card["near_2yr_college"]
    return colleges(card.assign(either=either), instruments=["either"])


@wrong("two_colleges", score=0, mistake="instruments-multiplied")
def colleges_of_both_kinds(card):
    both = card["near_4yr_college"] * card["near_2yr_college"]
    return colleges(card.assign(both=both), instruments=["both"])


@wrong("two_colleges", score=0, mistake="p-value-for-f")
def colleges_with_a_p_value(card):
    return colleges(card, f=lambda *columns: stats.f.sf(f_statistic(*columns), *sums(*columns)[2:]))


@wrong("two_colleges", score=0, mistake="f-without-controls")
def colleges_with_a_bare_f(card):
    return colleges(card, f=lambda d, Z, W: f_statistic(d, Z, W[:, :1]))


@wrong("two_colleges", score=0, mistake="ols")
def colleges_by_ols(card):
    estimate = colleges(card, f=lambda d, Z, W: fit(join(d, W), card["log_wage"])[0])[1]
    return estimate, colleges(card)[1]


@wrong("two_colleges", score=0, mistake="no-regions")
def colleges_without_regions(card):
    return colleges(card, regions=np.empty((len(card), 0)))


@wrong("two_colleges", score=0, mistake="no-urban-1966")
def colleges_without_the_old_home(card):
    regions = pd.get_dummies(card["region_1966"], drop_first=True, dtype=float)
    # The first region takes the place of `urban_1966`, which drops out.
    return colleges(card.assign(urban_1966=regions.iloc[:, 0]), regions=regions.iloc[:, 1:])


@wrong("boys_and_girls", score=0, mistake="by-treatment")
def pairs_by_family_size(mothers):
    boys = mothers["first_child_boy"] + mothers["second_child_boy"]
    groups = mothers[boys > 0], mothers[boys < 2]
    return [gap(rows["weeks_worked"], rows["more_than_two_children"]) for rows in groups]


@wrong("boys_and_girls", score=0, mistake="pooled-twice")
def pairs_from_all_rows(mothers):
    return [third_child(mothers, mothers["same_sex"])] * 2


@wrong("boys_and_girls", score=0, mistake="upside-down")
def pairs_upside_down(mothers):
    return pair_gaps(mothers, "more_than_two_children") / pair_gaps(mothers, "weeks_worked")


@wrong("boys_and_girls", score=0, mistake="one-child-as-instrument")
def pairs_by_the_first_childs_sex(mothers):
    boys = mothers["first_child_boy"] + mothers["second_child_boy"]
    groups = mothers[boys > 0], mothers[boys < 2]
    return [third_child(rows, rows["first_child_boy"]) for rows in groups]


@wrong("tsls", score=0, mistake="instruments-in-second-stage")
def tsls_with_instruments_second(y, d, Z, W):
    return two_stages(y, d, Z, W, second=Z)


@wrong("two_colleges", score=0, mistake="control-missing")
def colleges_with_the_square_alone(card):
    return colleges(card, powers=(2,))


@wrong("two_colleges", score=0, mistake="no-controls")
def colleges_with_only_a_constant(card):
    Z, W = card[["near_4yr_college", "near_2yr_college"]].to_numpy(), np.ones((len(card), 1))
    y, d = card["log_wage"].to_numpy(), card["education"].to_numpy()
    return two_stages(y, d, Z, W)[0], f_statistic(d, Z, W)


@wrong("two_colleges", score=0, mistake="tests-one-instrument")
def colleges_testing_the_first(card):
    return colleges(card, f=lambda d, Z, W: f_statistic(d, Z[:, :1], join(Z[:, 1:], W)))


@wrong("boys_and_girls", score=0, mistake="one-group-twice")
def pairs_of_boys_twice(mothers):
    return (pair_gaps(mothers, "weeks_worked") / pair_gaps(mothers, "more_than_two_children"))[
        [0, 0]
    ]


@wrong("boys_and_girls", score=0, mistake="one-group-twice")
def pairs_of_girls_twice(mothers):
    return (pair_gaps(mothers, "weeks_worked") / pair_gaps(mothers, "more_than_two_children"))[
        [1, 1]
    ]


@wrong("boys_and_girls", score=0, mistake="first-stage-reused")
def pairs_over_the_boys_first_stage(mothers):
    return pair_gaps(mothers, "weeks_worked") / pair_gaps(mothers, "more_than_two_children")[0]
