import math

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import optimize, stats

from answers import right, wrong


@right("two_alphas")
def alphas_by_polyfit(fund, market, safe):
    beta, alpha = np.polyfit(market - safe, fund - safe, 1)
    return [fund.mean() - market.mean(), alpha, beta]


@right("two_alphas")
def alphas_by_correlation_in_single_precision(fund, market, safe):
    y, x = (pd.Series(returns - safe, dtype="float32") for returns in (fund, market))
    beta = y.corr(x) * y.std() / x.std()
    return pd.Series({"plain": (y - x).mean(), "jensen": (y - beta * x).mean(), "beta": beta})


@right("two_alphas")
def alphas_by_optimiser(fund, market, safe):
    def loss(line):
        return np.mean((fund - safe - line[0] - line[1] * (market - safe)) ** 2)

    return np.mean(fund - market), *optimize.minimize(loss, [0, 1]).x


@wrong("two_alphas", "each month's own rate", score=0.5, mistake="raw-returns")
def alphas_over_the_mean_safe_rate(fund, market, safe):
    beta, jensen = np.polyfit(market - safe.mean(), fund - safe.mean(), 1)
    return np.mean(fund - market), jensen, beta


@wrong("two_alphas", "raw returns", score=0.5, mistake="raw-returns")
def alphas_from_raw_returns(fund, market, safe):
    beta, alpha = np.polyfit(market, fund, 1)
    return np.mean(fund - market), alpha, beta


@wrong("two_alphas", "beta is not volatility", score=0.5, mistake="volatility")
def alphas_with_volatility_for_beta(fund, market, safe):
    y, x = fund - safe, market - safe
    beta = y.std() / x.std()
    return np.mean(y - x), y.mean() - beta * x.mean(), beta


@wrong("two_alphas", "the same `ddof`", score=0.5, mistake="two-divisors")
def alphas_with_mixed_divisors(fund, market, safe):
    y, x = fund - safe, market - safe
    beta = np.cov(x, y)[0, 1] / np.var(x)
    return np.mean(y - x), y.mean() - beta * x.mean(), beta


@wrong("two_alphas", "your alpha from raw ones", score=1, mistake="raw-means")
def alphas_with_raw_means(fund, market, safe):
    beta = np.polyfit(market - safe, fund - safe, 1)[0]
    return np.mean(fund - market), fund.mean() - beta * market.mean(), beta


@wrong("two_alphas", "scipy", score=0)
def alphas_by_linregress(fund, market, safe):
    line = stats.linregress(market - safe, fund - safe)
    return np.mean(fund - market), line.intercept, line.slope


def _alphas_with(fund, market, safe, beta):
    return np.mean(fund - market), np.mean(fund - safe - beta * (market - safe)), beta


def _line(fund, market, safe):
    return np.polyfit(market - safe, fund - safe, 1)[::-1]


@wrong("two_alphas", "Turn it round", score=0, mistake="market-minus-fund")
def alphas_of_the_market(fund, market, safe):
    return np.mean(market - fund), *_line(fund, market, safe)


@wrong("two_alphas", "the total", score=0, mistake="total")
def alphas_summed(fund, market, safe):
    return np.sum(fund - market), *_line(fund, market, safe)


@wrong("two_alphas", "for a year", score=0, mistake="plain-yearly")
def alphas_for_a_year(fund, market, safe):
    jensen, beta = _line(fund, market, safe)
    return 12 * np.mean(fund - market), 12 * jensen, beta


@wrong("two_alphas", "only one", score=0, mistake="safe-rate-off-one-side")
def alphas_with_one_excess(fund, market, safe):
    return np.mean(fund - safe - market), *_line(fund, market, safe)


@wrong("two_alphas", "over the safe rate", score=0, mistake="lead-over-safe-rate")
def alphas_over_safe_lending(fund, market, safe):
    return np.mean(fund - safe), *_line(fund, market, safe)


@wrong("two_alphas", "comes first", score=0, mistake="jensen-first")
def alphas_with_plain_last(fund, market, safe):
    return *_line(fund, market, safe), np.mean(fund - market)


@wrong("two_alphas", "market's return too", score=0.5, mistake="raw-market")
def alphas_on_the_raw_market(fund, market, safe):
    return _alphas_with(fund, market, safe, np.polyfit(market, fund - safe, 1)[0])


@wrong("two_alphas", "fund's return too", score=0.5, mistake="raw-fund")
def alphas_of_the_raw_fund(fund, market, safe):
    return _alphas_with(fund, market, safe, np.polyfit(market - safe, fund, 1)[0])


@wrong("two_alphas", "correlation", score=0.5, mistake="correlation")
def alphas_with_a_correlation(fund, market, safe):
    return _alphas_with(fund, market, safe, np.corrcoef(fund - safe, market - safe)[0, 1])


@wrong("two_alphas", "market on the fund", score=0.5, mistake="market-on-fund")
def alphas_backwards(fund, market, safe):
    return _alphas_with(fund, market, safe, np.polyfit(fund - safe, market - safe, 1)[0])


@wrong("two_alphas", "its variance", score=0.5, mistake="divided-by-sd")
def alphas_over_the_deviation(fund, market, safe):
    y, x = fund - safe, market - safe
    return _alphas_with(fund, market, safe, np.cov(x, y)[0, 1] / x.std(ddof=1))


@wrong("two_alphas", "through zero", score=0.5, mistake="through-zero")
def alphas_through_zero(fund, market, safe):
    y, x = fund - safe, market - safe
    return _alphas_with(fund, market, safe, x @ y / (x @ x))


@wrong("two_alphas", "The order is", score=0.5, mistake="intercept-for-beta")
def alphas_in_polyfits_order(fund, market, safe):
    return np.mean(fund - market), *np.polyfit(market - safe, fund - safe, 1)


@wrong("two_alphas", "fund's mean", score=1, mistake="raw-fund-mean")
def alphas_with_the_raw_fund_mean(fund, market, safe):
    beta = _line(fund, market, safe)[1]
    return np.mean(fund - market), fund.mean() - beta * np.mean(market - safe), beta


@wrong("two_alphas", "market's mean", score=1, mistake="raw-market-mean")
def alphas_with_the_raw_market_mean(fund, market, safe):
    beta = _line(fund, market, safe)[1]
    return np.mean(fund - market), np.mean(fund - safe) - beta * market.mean(), beta


@wrong("two_alphas", "takes beta as 1", score=1, mistake="plain-for-jensen")
def alphas_without_beta(fund, market, safe):
    beta = _line(fund, market, safe)[1]
    return np.mean(fund - market), np.mean(fund - safe) - np.mean(market - safe), beta


@wrong("two_alphas", "You add", score=1, mistake="reward-added")
def alphas_with_the_reward_added(fund, market, safe):
    beta = _line(fund, market, safe)[1]
    return np.mean(fund - market), np.mean(fund - safe + beta * (market - safe)), beta


@wrong("two_alphas", "residuals", score=1, mistake="mean-residual")
def alphas_from_residuals(fund, market, safe):
    jensen, beta = _line(fund, market, safe)
    return np.mean(fund - market), np.mean(fund - safe - jensen - beta * (market - safe)), beta


def _with_constant(y, X):
    Z = np.column_stack([np.ones(len(y)), X])
    b = np.linalg.lstsq(Z, y)[0]
    return Z, b, y - Z @ b


def _sandwich(Z, e):
    bread = np.linalg.inv(Z.T @ Z)
    return bread @ Z.T @ np.diag(e**2) @ Z @ bread


@right("factor_alpha")
def alpha_with_the_constant_last(y, X):
    Z = sm.add_constant(X, prepend=False)
    b = np.linalg.solve(Z.T @ Z, Z.T @ y)
    return b[-1], math.sqrt(_sandwich(Z, y - Z @ b)[-1, -1] * len(y) / (len(y) - len(b)))


@right("factor_alpha")
def alpha_by_partialling_out(y, X):
    ones, rest = (v - X @ np.linalg.lstsq(X, v)[0] for v in (np.ones(len(y)), y))
    alpha = ones @ rest / (ones @ ones)
    hc0 = np.linalg.norm(ones * (rest - alpha * ones)) / (ones @ ones)
    return np.array([alpha, hc0 * np.sqrt(len(y) / (len(y) - X.shape[1] - 1))])


@wrong("factor_alpha", "That is a slope", score=0, mistake="no-constant")
def alpha_without_a_constant(y, X):
    b = np.linalg.lstsq(X, y)[0]
    return b[0], np.sqrt(_sandwich(X, y - X @ b)[0, 0])


@wrong("factor_alpha", "absorbed part of alpha", score=0, mistake="residual-without-constant")
def alpha_as_the_mean_residual(y, X):
    e = y - X @ np.linalg.lstsq(X, y)[0]
    return e.mean(), stats.sem(e)


@wrong("factor_alpha", "classical", score=1.5, mistake="classical")
def alpha_with_the_classical_error(y, X):
    Z, b, e = _with_constant(y, X)
    return b[0], np.sqrt(e.var(ddof=len(b)) * np.linalg.inv(Z.T @ Z)[0, 0])


@wrong("factor_alpha", "the constant is a coefficient too", score=2, mistake="factor")
def alpha_not_counting_the_constant(y, X):
    Z, b, e = _with_constant(y, X)
    return b[0], np.sqrt(_sandwich(Z, e)[0, 0] * len(y) / (len(y) - X.shape[1]))


@wrong("factor_alpha", "standard error of a mean", score=1, mistake="se-of-a-mean")
def alpha_with_the_error_of_a_mean(y, X):
    _, b, e = _with_constant(y, X)
    return b[0], stats.sem(e)


@wrong("factor_alpha", "statsmodels", score=0)
def alpha_by_statsmodels(y, X):
    fit = sm.OLS(y, sm.add_constant(X)).fit(cov_type="HC1")
    return fit.params[0], fit.bse[0]


def _hc1(Z, e):
    return _sandwich(Z, e) * len(Z) / (len(Z) - Z.shape[1])


@wrong("factor_alpha", "reward still in it", score=0, mistake="mean-return")
def alpha_as_the_mean(y, X):
    return y.mean(), stats.sem(y)


@wrong("factor_alpha", "residuals", score=0, mistake="mean-residual")
def alpha_from_the_residuals(y, X):
    Z, _, e = _with_constant(y, X)
    return e.mean(), np.sqrt(_hc1(Z, e)[0, 0])


@wrong("factor_alpha", "first factor", score=0, mistake="first-factor-only")
def alpha_against_the_market(y, X):
    Z, b, e = _with_constant(y, X[:, 0])
    return b[0], np.sqrt(_hc1(Z, e)[0, 0])


@wrong("factor_alpha", "on its own", score=0, mistake="betas-fitted-apart")
def alpha_factor_by_factor(y, X):
    e = y - X @ [np.polyfit(factor, y, 1)[0] for factor in X.T]
    return e.mean(), stats.sem(e)


@wrong("factor_alpha", "is a beta", score=0, mistake="beta-for-alpha")
def alpha_in_the_wrong_place(y, X):
    Z = np.column_stack([X, np.ones(len(y))])
    b = np.linalg.lstsq(Z, y)[0]
    return b[0], np.sqrt(_hc1(Z, y - Z @ b)[0, 0])


@wrong("factor_alpha", "comes first", score=0, mistake="se-first")
def alpha_last(y, X):
    Z, b, e = _with_constant(y, X)
    return np.sqrt(_hc1(Z, e)[0, 0]), b[0]


@wrong("factor_alpha", "its root", score=1.5, mistake="variance")
def alpha_with_its_variance(y, X):
    Z, b, e = _with_constant(y, X)
    return b[0], _hc1(Z, e)[0, 0]


@wrong("factor_alpha", "belongs to a beta", score=1, mistake="se-of-a-beta")
def alpha_with_a_betas_error(y, X):
    Z, b, e = _with_constant(y, X)
    return b[0], np.sqrt(_hc1(Z, e)[1, 1])


@wrong("factor_alpha", "from Z", score=1, mistake="sandwich-without-constant")
def alpha_with_a_sandwich_of_factors(y, X):
    _, b, e = _with_constant(y, X)
    return b[0], np.sqrt(_sandwich(X, e)[0, 0] * len(y) / (len(y) - len(b)))


@wrong("factor_alpha", "not `*`", score=1, mistake="entrywise-sandwich")
def alpha_entry_by_entry(y, X):
    Z, b, e = _with_constant(y, X)
    bread, meat = np.linalg.inv(Z.T @ Z), Z.T * e**2 @ Z
    return b[0], np.sqrt((bread * meat * bread)[0, 0] * len(y) / (len(y) - len(b)))


@wrong("factor_alpha", "already allows", score=1, mistake="n-twice")
def alpha_over_root_n(y, X):
    Z, b, e = _with_constant(y, X)
    return b[0], np.sqrt(_hc1(Z, e)[0, 0] / len(y))


@wrong("factor_alpha", "alpha included", score=1, mistake="not-the-residuals")
def alpha_left_in_the_residuals(y, X):
    n, k = X.shape
    Z = np.hstack([np.ones((n, 1)), X])
    inv = np.linalg.inv(Z.T @ Z)
    b = inv @ Z.T @ y
    e = y - X @ b[1:]
    V = n / (n - k - 1) * inv @ (Z.T @ np.diag(e**2) @ Z) @ inv
    return b[0], V[0, 0] ** 0.5


@right("best_by_luck")
def luck_by_centring_the_estimates(Y, X, fit, rng, n_boot):
    fits = [fit(Y[rows], X[rows]) for rows in rng.choice(len(Y), size=(n_boot, len(Y)))]
    return [max((alphas - fit(Y, X)[0]) / ses) for alphas, ses in fits]


@right("best_by_luck")
def luck_from_residuals_fund_by_fund(Y, X, fit, rng, n_boot):
    residuals, n = _with_constant(Y, X)[2], len(Y)
    best = []
    for counts in rng.multinomial(n, [1 / n] * n, size=n_boot):
        rows = np.repeat(np.arange(n), counts)
        best.append(max(np.divide(*fit(e[rows], X[rows])) for e in residuals.T))
    return np.sort(best)


@right("best_by_luck")
def luck_by_pandas(Y, X, fit, rng, n_boot):
    table, m = pd.DataFrame(np.hstack([Y - fit(Y, X)[0], X]), dtype="float32"), Y.shape[1]
    samples = (table.sample(frac=1, replace=True, random_state=rng) for _ in range(n_boot))
    return pd.Series([np.divide(*fit(s.iloc[:, :m], s.iloc[:, m:])).max() for s in samples])


def _ts(Y, X, fit, rng, n_boot):
    resamples = rng.integers(len(Y), size=(n_boot, len(Y)))
    return np.array([np.divide(*fit(Y[rows], X[rows])) for rows in resamples])


@wrong("best_by_luck", "still have their alphas", score=0, mistake="skill-left-in")
def luck_with_the_skill_left_in(Y, X, fit, rng, n_boot):
    return _ts(Y, X, fit, rng, n_boot).max(axis=1)


@wrong("best_by_luck", "Take off the alpha alone", score=0, mistake="mean-taken-off")
def luck_after_demeaning(Y, X, fit, rng, n_boot):
    return _ts(Y - Y.mean(axis=0), X, fit, rng, n_boot).max(axis=1)


@wrong("best_by_luck", "keep the sign", score=1.5, mistake="absolute-t")
def luck_in_both_directions(Y, X, fit, rng, n_boot):
    return np.abs(_ts(Y - fit(Y, X)[0], X, fit, rng, n_boot)).max(axis=1)


@wrong("best_by_luck", "a new winner", score=0, mistake="follows-the-winner")
def luck_of_the_real_winner(Y, X, fit, rng, n_boot):
    alphas, ses = fit(Y, X)
    return _ts(Y - alphas, X, fit, rng, n_boot)[:, np.argmax(alphas / ses)]


@wrong("best_by_luck", "independent tries", score=0, mistake="months-for-each-fund")
def luck_with_months_for_each_fund(Y, X, fit, rng, n_boot):
    return np.max([_ts(y, X, fit, rng, n_boot) for y in (Y - fit(Y, X)[0]).T], axis=0)


@wrong("best_by_luck", "must travel with", score=0, mistake="factors-not-resampled")
def luck_with_the_factors_left_behind(Y, X, fit, rng, n_boot):
    Y = Y - fit(Y, X)[0]
    return [np.divide(*fit(rng.choice(Y, len(Y)), X)).max() for _ in range(n_boot)]


@wrong("best_by_luck", "only a reshuffle", score=0, mistake="no-replacement")
def luck_by_shuffling(Y, X, fit, rng, n_boot):
    Y = Y - fit(Y, X)[0]
    orders = [rng.permutation(len(Y)) for _ in range(n_boot)]
    return [np.divide(*fit(Y[rows], X[rows])).max() for rows in orders]


@wrong("best_by_luck", "never draw the last month", score=0, mistake="last-never-drawn")
def luck_without_the_last_month(Y, X, fit, rng, n_boot):
    Y = Y - fit(Y, X)[0]
    resamples = rng.integers(0, len(Y) - 1, size=(n_boot, len(Y)))
    return [np.divide(*fit(Y[rows], X[rows])).max() for rows in resamples]


@wrong("best_by_luck", "set no seed", score=2.5, mistake="ignores-rng")
def luck_with_its_own_seed(Y, X, fit, rng, n_boot):
    return _ts(Y - fit(Y, X)[0], X, fit, np.random.default_rng(0), n_boot).max(axis=1)


@wrong("best_by_luck", "changes its argument `Y`", score=2.5, mistake="changes-argument")
def luck_in_place(Y, X, fit, rng, n_boot):
    Y -= fit(Y, X)[0]
    return _ts(Y, X, fit, rng, n_boot).max(axis=1)


def _unskilled_fits(Y, X, fit, rng, n_boot):
    Y = Y - fit(Y, X)[0]
    return [fit(Y[rows], X[rows]) for rows in rng.integers(len(Y), size=(n_boot, len(Y)))]


@wrong("best_by_luck", "adds the constant itself", score=0, mistake="factors-shape")
def luck_with_a_constant(Y, X, fit, rng, n_boot):
    return _ts(Y - fit(Y, X)[0], sm.add_constant(X), fit, rng, n_boot).max(axis=1)


@wrong("best_by_luck", "its own", score=0, mistake="average-alpha")
def luck_without_the_average_alpha(Y, X, fit, rng, n_boot):
    return _ts(Y - fit(Y, X)[0].mean(), X, fit, rng, n_boot).max(axis=1)


@wrong("best_by_luck", "before the loop", score=0, mistake="alphas-off-again")
def luck_subtracting_in_every_round(Y, X, fit, rng, n_boot):
    alphas, best = fit(Y, X)[0], []
    for _ in range(n_boot):
        Y = Y - alphas
        rows = rng.integers(len(Y), size=len(Y))
        best.append(np.divide(*fit(Y[rows], X[rows])).max())
    return best


@wrong("best_by_luck", "Those are alphas", score=1.5, mistake="alphas-not-t")
def luck_in_alphas(Y, X, fit, rng, n_boot):
    return [alphas.max() for alphas, _ in _unskilled_fits(Y, X, fit, rng, n_boot)]


@wrong("best_by_luck", "steadier", score=1.5, mistake="largest-alpha")
def luck_of_the_largest_alpha(Y, X, fit, rng, n_boot):
    return [a.max() / ses[a.argmax()] for a, ses in _unskilled_fits(Y, X, fit, rng, n_boot)]


@wrong("best_by_luck", "reuse", score=1.5, mistake="stale-standard-errors")
def luck_with_the_first_errors(Y, X, fit, rng, n_boot):
    ses = fit(Y, X)[1]
    return [max(alphas / ses) for alphas, _ in _unskilled_fits(Y, X, fit, rng, n_boot)]


@wrong("best_by_luck", "average fund", score=0, mistake="average-fund")
def luck_on_average(Y, X, fit, rng, n_boot):
    return _ts(Y - fit(Y, X)[0], X, fit, rng, n_boot).mean(axis=1)


@wrong("best_by_luck", "own alphas", score=0, mistake="all-zero")
def luck_subtracting_after_the_draw(Y, X, fit, rng, n_boot):
    best = []
    for _ in range(n_boot):
        rows = rng.integers(len(Y), size=len(Y))
        best.append(np.divide(*fit(Y[rows] - fit(Y[rows], X[rows])[0], X[rows])).max())
    return best


@wrong("best_by_luck", "different months", score=0, mistake="months-torn-apart")
def luck_with_two_draws(Y, X, fit, rng, n_boot):
    Y, best = Y - fit(Y, X)[0], []
    for _ in range(n_boot):
        best.append(np.divide(*fit(rng.choice(Y, len(Y)), rng.choice(X, len(X)))).max())
    return best


@wrong("best_by_luck", "the same", score=0, mistake="same-resample")
def luck_with_one_draw(Y, X, fit, rng, n_boot):
    Y, best = Y - fit(Y, X)[0], []
    rows = rng.integers(len(Y), size=len(Y))
    for _ in range(n_boot):
        best.append(np.divide(*fit(Y[rows], X[rows])).max())
    return best


@wrong("best_by_luck", "the one before it", score=0, mistake="resamples-the-resample")
def luck_overwriting_the_data(Y, X, fit, rng, n_boot):
    Y, best = Y - fit(Y, X)[0], []
    for _ in range(n_boot):
        rows = rng.integers(len(Y), size=len(Y))
        Y, X = Y[rows], X[rows]
        best.append(np.divide(*fit(Y, X)).max())
    return best


@wrong("best_by_luck", "a single month", score=0, mistake="factors-shape")
def luck_of_one_month(Y, X, fit, rng, n_boot):
    Y = Y - fit(Y, X)[0]
    return [np.divide(*fit(Y[row], X[row])).max() for row in rng.integers(len(Y), size=n_boot)]


@wrong("best_by_luck", "rules out", score=0)
def luck_by_scipy(Y, X, fit, rng, n_boot):
    Y = Y - fit(Y, X)[0]

    def best(rows):
        return np.divide(*fit(Y[rows], X[rows])).max()

    result = stats.bootstrap([np.arange(len(Y))], best, n_resamples=n_boot, method="basic", rng=rng)
    return result.bootstrap_distribution


@wrong("best_by_luck", "first 5 months", score=0, mistake="first-months-only")
def luck_among_the_first_months(Y, X, fit, rng, n_boot):
    Y0 = Y - fit(Y, X)[0]
    best = []
    for _ in range(n_boot):
        rows = rng.choice(Y.shape[1], len(Y))
        a, s = fit(Y0[rows], X[rows])
        best.append(max(a / s))
    return np.array(best)


def _schedule(home, away, n_teams):
    X = np.zeros((len(home), n_teams))
    for row, (host, guest) in enumerate(zip(home, away)):
        X[row, host], X[row, guest] = 1, -1
    return X


def _penalised(X, y, lam):
    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)


def _ratings_by_centring(home, away, margin, n_teams, lam):
    X = _schedule(home, away, n_teams)
    ratings = _penalised(X - X.mean(axis=0), margin - margin.mean(), lam)
    return float(np.mean(margin - X @ ratings)), list(ratings)


@right("team_ratings")
def ratings_by_centring(home, away, margin, n_teams, lam):
    return _ratings_by_centring(home, away, margin, n_teams, lam)


@right("team_ratings")
def ratings_by_optimiser(home, away, margin, n_teams, lam):
    def loss(b):
        return np.sum((margin - b[-1] - b[home] + b[away]) ** 2) + lam * np.sum(b[:-1] ** 2)

    b = optimize.minimize(loss, np.zeros(n_teams + 1), method="L-BFGS-B").x
    return b[-1], pd.Series(b[:-1])


@wrong("team_ratings", "penalise the home edge", score=1.5, mistake="edge-penalised")
def ratings_with_a_penalised_edge(home, away, margin, n_teams, lam):
    b = _penalised(np.c_[np.ones(len(home)), _schedule(home, away, n_teams)], margin, lam)
    return b[0], b[1:]


@wrong("team_ratings", "fitted together", score=1, mistake="edge-fitted-apart")
def ratings_after_the_mean_margin(home, away, margin, n_teams, lam):
    return margin.mean(), _penalised(_schedule(home, away, n_teams), margin - margin.mean(), lam)


@wrong("team_ratings", "signs are reversed", score=1.5, mistake="signs-reversed")
def ratings_upside_down(home, away, margin, n_teams, lam):
    return _ratings_by_centring(away, home, margin, n_teams, lam)


@wrong("team_ratings", "even one that has not played", score=0)
def ratings_for_the_teams_seen(home, away, margin, n_teams, lam):
    return _ratings_by_centring(home, away, margin, max(*home, *away) + 1, lam)


@wrong("team_ratings", "sklearn", score=0)
def ratings_by_sklearn(home, away, margin, n_teams, lam):
    from sklearn.linear_model import Ridge

    model = Ridge(alpha=lam).fit(_schedule(home, away, n_teams), margin)
    return model.intercept_, model.coef_


def _with_a_free_edge(X, margin, lam):
    ratings = _penalised(X - X.mean(axis=0), margin, lam)
    return np.mean(margin - X @ ratings), ratings


@right("team_ratings")
def ratings_by_a_plain_regression_on_added_rows(home, away, margin, n_teams, lam):
    games = np.column_stack([np.ones(len(home)), _schedule(home, away, n_teams)])
    rows = np.vstack([games, np.sqrt(lam) * np.eye(n_teams + 1)[1:]])
    b = sm.OLS(np.append(margin, np.zeros(n_teams)), rows).fit().params
    return b[0], b[1:]


@wrong("team_ratings", "equally strong", score=1.5, mistake="edge-is-mean-margin")
def ratings_beside_the_mean_margin(home, away, margin, n_teams, lam):
    return margin.mean(), _with_a_free_edge(_schedule(home, away, n_teams), margin, lam)[1]


@wrong("team_ratings", "without the penalty", score=1, mistake="no-penalty")
def ratings_unpenalised(home, away, margin, n_teams, lam):
    b = _with_constant(margin, _schedule(home, away, n_teams))[1]
    return b[0], b[1:]


@wrong("team_ratings", "not averaged", score=1.5, mistake="mean-of-misses")
def ratings_from_the_mean_loss(home, away, margin, n_teams, lam):
    return _with_a_free_edge(_schedule(home, away, n_teams), margin, lam * len(margin))


@wrong("team_ratings", "should be `lam`", score=1.5, mistake="size-of-penalty")
def ratings_with_lam_squared(home, away, margin, n_teams, lam):
    return _with_a_free_edge(_schedule(home, away, n_teams), margin, lam**2)


@wrong("team_ratings", "subtracted", score=0, mistake="away-added")
def ratings_added_up(home, away, margin, n_teams, lam):
    return _with_a_free_edge(np.eye(n_teams)[home] + np.eye(n_teams)[away], margin, lam)


@wrong("team_ratings", "opponent", score=0, mistake="no-opponent")
def ratings_of_hosts(home, away, margin, n_teams, lam):
    return _with_a_free_edge(np.eye(n_teams)[home], margin, lam)


@wrong("team_ratings", "column t + 1", score=0, mistake="last-team-unrated")
def ratings_a_column_early(home, away, margin, n_teams, lam):
    D = np.zeros((len(home), n_teams + 1))
    for g in range(len(home)):
        D[g, 0] = 1
        D[g, home[g]] = 1
        D[g, away[g]] = -1
    P = lam * np.eye(n_teams + 1)
    P[0, 0] = 0
    b = np.linalg.solve(D.T @ D + P, D.T @ margin)
    return b[0], b[1:]


@wrong("team_ratings", "every entry", score=0, mistake="penalty-everywhere")
def ratings_with_lam_everywhere(home, away, margin, n_teams, lam):
    D = np.zeros((len(home), n_teams + 1))
    for g in range(len(home)):
        D[g, 0] = 1
        D[g, home[g] + 1] = 1
        D[g, away[g] + 1] = -1
    P = lam * np.ones((n_teams + 1, n_teams + 1))
    P[0, 0] = 0
    b = np.linalg.solve(D.T @ D + P, D.T @ margin)
    return b[0], b[1:]


def _game_by_game(week, home, away, margin, fit, first_week, known):
    forecasts = []
    for game in np.flatnonzero(week >= first_week):
        edge, ratings = fit(*(column[known(game)] for column in (home, away, margin)))
        forecasts.append(edge + ratings[home[game]] - ratings[away[game]])
    return forecasts


def _forward_game_by_game(week, *rest):
    return _game_by_game(week, *rest, lambda game: week < week[game])


@right("walk_forward")
def forward_game_by_game(week, *rest):
    return _forward_game_by_game(week, *rest)


@right("walk_forward")
def forward_by_pandas(week, home, away, margin, fit, first_week):
    games = pd.DataFrame({"week": week, "home": home, "away": away, "margin": margin})
    pieces = []
    for number, now in games[games.week >= first_week].groupby("week"):
        past = games[games.week < number]
        edge, ratings = fit(home=past.home, away=past.away, margin=past.margin)
        pieces.append(pd.Series(edge + ratings[now.home] - ratings[now.away], now.index))
    return pd.concat(pieces).sort_index()


@wrong("walk_forward", "That is leakage", score=0, mistake="sees-this-week")
def forward_with_this_week(week, *rest):
    return _game_by_game(week, *rest, lambda game: week <= week[game])


@wrong("walk_forward", "previous week alone", score=0, mistake="last-week-only")
def forward_from_last_week(week, *rest):
    return _game_by_game(week, *rest, lambda game: week == week[game] - 1)


@wrong("walk_forward", "the rows above", score=0, mistake="rows-above")
def forward_by_position(week, *rest):
    return _game_by_game(week, *rest, lambda game: slice(game))


@wrong("walk_forward", "Fit afresh", score=0, mistake="fits-once")
def forward_with_one_fit(week, home, away, margin, fit, first_week):
    past = week < first_week
    edge, ratings = fit(home[past], away[past], margin[past])
    return (edge + ratings[home] - ratings[away])[~past]


@wrong("walk_forward", "sorted by week", score=2, mistake="sorted-by-week")
def forward_in_order_of_week(week, home, away, margin, fit, first_week):
    order = np.argsort(week, kind="stable")
    columns = (column[order] for column in (week, home, away, margin))
    return _forward_game_by_game(*columns, fit, first_week)


@wrong("walk_forward", "whole numbers", score=2, mistake="whole-numbers")
def forward_into_integers(week, home, away, margin, fit, first_week):
    forecasts = np.zeros_like(margin[week >= first_week])
    forecasts[:] = _forward_game_by_game(week, home, away, margin, fit, first_week)
    return forecasts


def _week_by_week(week, home, away, margin, fit, weeks):
    forecasts = np.full(len(week), np.nan)
    for now in weeks:
        edge, ratings = fit(home[week < now], away[week < now], margin[week < now])
        forecasts[week == now] = (edge + ratings[home] - ratings[away])[week == now]
    return forecasts


@wrong("walk_forward", "whole season", score=0, mistake="sees-whole-season")
def forward_from_everything(week, *rest):
    return _game_by_game(week, *rest, lambda game: slice(None))


@wrong("walk_forward", "later ones too", score=0, mistake="sees-later-weeks")
def forward_leaving_one_week_out(week, *rest):
    return _game_by_game(week, *rest, lambda game: week != week[game])


@wrong("walk_forward", "too early", score=0, mistake="stops-early")
def forward_a_week_behind(week, *rest):
    return _game_by_game(week, *rest, lambda game: week < week[game] - 1)


@wrong("walk_forward", "home edge", score=1.5, mistake="no-home-edge")
def forward_without_the_edge(week, home, away, margin, fit, first_week):
    return _game_by_game(
        week,
        home,
        away,
        margin,
        lambda *games: (0, fit(*games)[1]),
        first_week,
        lambda game: week < week[game],
    )


@wrong("walk_forward", "wrong way round", score=1, mistake="away-minus-home")
def forward_with_the_teams_swapped(week, home, away, margin, fit, first_week):
    return _game_by_game(
        week,
        home,
        away,
        margin,
        lambda h, a, m: fit(a, h, m),
        first_week,
        lambda game: week < week[game],
    )


@wrong("walk_forward", "every game", score=0, mistake="every-game")
def forward_uncut(week, home, away, margin, fit, first_week):
    return _week_by_week(week, home, away, margin, fit, range(first_week, week.max() + 1))


@wrong("walk_forward", "forecast too", score=0, mistake="first-week-missing")
def forward_after_the_first_week(week, home, away, margin, fit, first_week):
    forecasts = _week_by_week(week, home, away, margin, fit, np.unique(week[week > first_week]))
    return forecasts[~np.isnan(forecasts)]


@wrong("walk_forward", "last week", score=0, mistake="last-week-missing")
def forward_without_the_last_week(week, home, away, margin, fit, first_week):
    forecasts = _week_by_week(week, home, away, margin, fit, range(first_week, week.max()))
    return forecasts[~np.isnan(forecasts)]


@wrong("walk_forward", "one week's", score=0, mistake="one-week-only")
def forward_overwriting(week, home, away, margin, fit, first_week):
    for now in range(first_week, week.max() + 1):
        edge, ratings = fit(home[week < now], away[week < now], margin[week < now])
        forecasts = (edge + ratings[home] - ratings[away])[week == now]
    return forecasts


@wrong("walk_forward", "never call", score=0, mistake="fit-not-called")
def forward_with_its_own_fit(week, home, away, margin, fit, first_week):
    def own(home, away, margin):
        return _with_a_free_edge(_schedule(home, away, 32), margin, 8)

    return _game_by_game(week, home, away, margin, own, first_week, lambda game: week < week[game])


@wrong("walk_forward", "no games in week 4", score=0, mistake="last-week-missing")
def forward_counting_the_weeks(week, home, away, margin, fit, first_week):
    forecasts = _week_by_week(week, home, away, margin, fit, range(first_week, len(set(week)) + 1))
    return forecasts[~np.isnan(forecasts)]


@wrong("walk_forward", "subtracted", score=1, mistake="away-added")
def forward_adding_the_visitors(week, home, away, margin, fit, first_week):
    models, out = {}, []
    for i in range(len(week)):
        w = week[i]
        if w >= first_week:
            if w not in models:
                past = week < w
                models[w] = fit(home[past], away[past], margin[past])
            h, r = models[w]
            out.append(h + r[home[i]] + r[away[i]])
    return np.array(out)


def _record_by_loop(forecast, spread, margin, threshold):
    payouts = []
    for ours, his, actual in zip(forecast, spread, margin):
        if actual == his:
            continue
        if ours > his + threshold:
            payouts.append(100 if actual > his else -110)
        elif ours < his - threshold:
            payouts.append(100 if actual < his else -110)
    return payouts.count(100), payouts.count(-110), sum(payouts)


@right("betting_record")
def record_by_loop(forecast, spread, margin, threshold):
    return _record_by_loop(forecast, spread, margin, threshold)


@right("betting_record")
def record_by_masks(forecast, spread, margin, threshold):
    home, away = forecast - spread > threshold, spread - forecast > threshold
    wins = np.sum(home & (margin > spread) | away & (margin < spread))
    losses = np.sum(home & (margin < spread) | away & (margin > spread))
    return np.array([wins, losses, 100.0 * wins - 110.0 * losses])


def _settled(won, lost):
    return won.sum(), lost.sum(), 100 * won.sum() - 110 * lost.sum()


@wrong("betting_record", "is a push", score=0.5, mistake="push-counted")
def record_as_in_the_lesson(forecast, spread, margin, threshold):
    won = ((forecast > spread) == (margin > spread))[np.abs(forecast - spread) > threshold]
    return _settled(won, ~won)


@wrong("betting_record", "is a push", score=0.5, mistake="push-counted")
def record_losing_the_pushes(forecast, spread, margin, threshold):
    won = ((forecast - spread) * (margin - spread) > 0)[np.abs(forecast - spread) > threshold]
    return _settled(won, ~won)


@wrong("betting_record", "equals the threshold", score=0.5, mistake="bets-at-threshold")
def record_at_the_threshold(forecast, spread, margin, threshold):
    results = ((forecast - spread) * (margin - spread))[np.abs(forecast - spread) >= threshold]
    return _settled(results > 0, results < 0)


@wrong("betting_record", "who won the game", score=0, mistake="settled-on-winner")
def record_by_the_winner(forecast, spread, margin, threshold):
    results = ((forecast - spread) * margin)[np.abs(forecast - spread) > threshold]
    return _settled(results > 0, results < 0)


@wrong("betting_record", "never back the away team", score=0, mistake="never-away")
def record_at_home_only(forecast, spread, margin, threshold):
    results = (margin - spread)[forecast - spread > threshold]
    return _settled(results > 0, results < 0)


@wrong("betting_record", "the loss that comes to 110", score=1.5, mistake="odds-reversed")
def record_with_the_odds_reversed(forecast, spread, margin, threshold):
    wins, losses, _ = _record_by_loop(forecast, spread, margin, threshold)
    return wins, losses, 110 * wins - 100 * losses


@wrong("betting_record", "every game", score=0, mistake="threshold-ignored")
def record_of_every_game(forecast, spread, margin, threshold):
    results = (forecast - spread) * (margin - spread)
    return _settled(results > 0, results < 0)


@wrong("betting_record", "minus the threshold", score=0, mistake="away-otherwise")
def record_without_the_minus(forecast, spread, margin, threshold):
    results = (np.where(forecast - spread > threshold, 1, -1) * (margin - spread))[
        forecast - spread != threshold
    ]
    return _settled(results > 0, results < 0)


@wrong("betting_record", "wrong way round", score=0, mistake="wins-and-losses-swapped")
def record_of_the_other_side(forecast, spread, margin, threshold):
    results = ((spread - forecast) * (margin - spread))[np.abs(forecast - spread) > threshold]
    return _settled(results > 0, results < 0)


@wrong("betting_record", "on the home team", score=0, mistake="always-home")
def record_settled_for_the_hosts(forecast, spread, margin, threshold):
    results = (margin - spread)[np.abs(forecast - spread) > threshold]
    return _settled(results > 0, results < 0)


@wrong("betting_record", "against your forecast", score=0, mistake="settled-on-forecast")
def record_against_the_forecast(forecast, spread, margin, threshold):
    results = ((forecast - spread) * (margin - forecast))[np.abs(forecast - spread) > threshold]
    return _settled(results > 0, results < 0)


@wrong("betting_record", "result too", score=0, mistake="threshold-on-result")
def record_of_clear_results(forecast, spread, margin, threshold):
    gap, result = forecast - spread, margin - spread
    results = (gap * result)[(abs(gap) > threshold) & (abs(result) > threshold)]
    return _settled(results > 0, results < 0)


@wrong("betting_record", "In one game", score=0)
def record_ignoring_the_spread(forecast, spread, margin, threshold):
    results = (forecast * (margin - spread))[np.abs(forecast) > threshold]
    return _settled(results > 0, results < 0)


@wrong("betting_record", "fair bet", score=1.5, mistake="fair-bet")
def record_at_even_odds(forecast, spread, margin, threshold):
    wins, losses, _ = _record_by_loop(forecast, spread, margin, threshold)
    return wins, losses, 100 * (wins - losses)


@wrong("betting_record", "stake back", score=1.5, mistake="stake-as-profit")
def record_with_the_stake(forecast, spread, margin, threshold):
    wins, losses, _ = _record_by_loop(forecast, spread, margin, threshold)
    return wins, losses, 210 * wins - 110 * losses


@wrong("betting_record", "add the losses", score=1.5, mistake="losses-added")
def record_with_two_minus_signs(forecast, spread, margin, threshold):
    wins, losses, _ = _record_by_loop(forecast, spread, margin, threshold)
    return wins, losses, 100 * wins - losses * -110


@wrong("betting_record", "for a push", score=1.5, mistake="push-charged")
def record_paying_for_pushes(forecast, spread, margin, threshold):
    wins, losses, _ = _record_by_loop(forecast, spread, margin, threshold)
    bets = np.sum(np.abs(forecast - spread) > threshold)
    return wins, losses, 100 * wins - 110 * (bets - wins)


@wrong("betting_record", "your forecast", score=0, mistake="settled-on-forecast")
def record_with_only_pushes_on_the_spread(forecast, spread, margin, threshold):
    wins = losses = 0
    for f, s, m in zip(forecast, spread, margin):
        if m == s:
            continue
        if f - s > threshold:
            won = m > f
        elif s - f > threshold:
            won = m < f
        else:
            continue
        wins += int(won)
        losses += int(not won)
    return wins, losses, 100 * wins - 110 * losses


@wrong("betting_record", "stake back", score=1.5, mistake="stake-never-returned")
def record_paying_for_wins(forecast, spread, margin, threshold):
    wins = losses = 0
    for f, s, m in zip(forecast, spread, margin):
        if m == s:
            continue
        if f - s > threshold:
            won = m > s
        elif s - f > threshold:
            won = m < s
        else:
            continue
        wins += int(won)
        losses += int(not won)
    return wins, losses, 100 * wins - 110 * (wins + losses)


@right("record_pvalue")
def pvalue_by_binomtest(wins, losses, stake):
    rate = optimize.brentq(lambda p: 100 * p - stake * (1 - p), 0, 1)
    return rate, stats.binomtest(wins, wins + losses, rate, alternative="greater").pvalue


@right("record_pvalue")
def pvalue_by_summing(wins, losses, stake):
    p, n = 1 / (1 + 100 / stake), wins + losses
    return [p, sum(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(wins, n + 1))]


@wrong("record_pvalue", "against a coin", score=0.5, mistake="against-a-coin")
def pvalue_against_a_half(wins, losses, stake):
    return stake / (stake + 100), stats.binom.sf(wins - 1, wins + losses, 0.5)


@wrong("record_pvalue", "record itself counts", score=1, mistake="record-left-out")
def pvalue_of_more_wins(wins, losses, stake):
    rate = stake / (stake + 100)
    return rate, 1 - stats.binom.cdf(wins, wins + losses, rate)


@wrong("record_pvalue", "did not recognise", score=0.5)
def pvalue_of_any_record(wins, losses, stake):
    rate = stake / (stake + 100)
    return rate, stats.binom.pmf(range(wins + losses + 1), wins + losses, rate).sum()


@wrong("record_pvalue", "two-sided", score=1, mistake="two-sided")
def pvalue_on_both_sides(wins, losses, stake):
    rate = stake / (stake + 100)
    return rate, stats.binomtest(wins, wins + losses, rate).pvalue


@wrong("record_pvalue", "Use `stake`", score=0, mistake="stake-ignored")
def pvalue_always_at_110(wins, losses, stake):
    return 110 / 210, stats.binom.sf(wins - 1, wins + losses, 110 / 210)


def _tested(wins, losses, rate):
    return rate, stats.binom.sf(wins - 1, wins + losses, rate)


@wrong("record_pvalue", "afford to lose", score=0, mistake="share-of-losses")
def pvalue_at_the_other_rate(wins, losses, stake):
    return _tested(wins, losses, 100 / (stake + 100))


@wrong("record_pvalue", "share of all bets", score=0, mistake="odds-not-share")
def pvalue_with_odds(wins, losses, stake):
    return stake / 100, _tested(wins, losses, 0.5)[1]


@wrong("record_pvalue", "own rate", score=0, mistake="observed-rate")
def pvalue_at_the_observed_rate(wins, losses, stake):
    return _tested(wins, losses, wins / (wins + losses))


@wrong("record_pvalue", "Keep every digit", score=1, mistake="rounded")
def pvalue_with_both_rounded(wins, losses, stake):
    return np.round(_tested(wins, losses, stake / (stake + 100)), 3)


@wrong("record_pvalue", "Keep every digit", score=1, mistake="rounded")
def pvalue_from_a_rounded_rate(wins, losses, stake):
    return _tested(wins, losses, round(stake / (stake + 100), 3))


@wrong("record_pvalue", "rounded", score=1.5, mistake="rounded")
def pvalue_beside_a_rounded_rate(wins, losses, stake):
    rate, pvalue = _tested(wins, losses, stake / (stake + 100))
    return round(rate, 3), pvalue


@wrong("record_pvalue", "ignores `stake`", score=1, mistake="tested-at-110")
def pvalue_tested_at_110(wins, losses, stake):
    return stake / (stake + 100), _tested(wins, losses, 110 / 210)[1]


@wrong("record_pvalue", "own rate", score=0.5, mistake="against-observed-rate")
def pvalue_against_itself(wins, losses, stake):
    return stake / (stake + 100), _tested(wins, losses, wins / (wins + losses))[1]


@wrong("record_pvalue", "exactly this record", score=0.5, mistake="exactly-this-record")
def pvalue_by_pmf(wins, losses, stake):
    rate = stake / (stake + 100)
    return rate, stats.binom.pmf(wins, wins + losses, rate)


@wrong("record_pvalue", "other tail", score=0.5, mistake="lower-tail")
def pvalue_by_cdf(wins, losses, stake):
    rate = stake / (stake + 100)
    return rate, stats.binom.cdf(wins, wins + losses, rate)


@wrong("record_pvalue", "normal approximation", score=1, mistake="normal")
def pvalue_by_z(wins, losses, stake):
    rate, n = stake / (stake + 100), wins + losses
    return rate, stats.norm.sf(wins, n * rate, np.sqrt(n * rate * (1 - rate)))


@wrong("record_pvalue", "every bet", score=1, mistake="perfect-record-left-out")
def pvalue_summed_one_short(wins, losses, stake):
    p = 1 / (1 + 100 / stake)
    n = wins + losses
    return p, sum(stats.binom.pmf(j, n, p) for j in range(wins, n))


FACTORS = ["mkt_rf", "smb", "hml", "mom"]


def _alphas(months, safe=1, factors=FACTORS):
    Y = months.iloc[:, 6:].to_numpy() - safe * months[["rf"]].to_numpy()
    return 100 * _with_constant(Y, months[factors])[1][0]


def _followed(before, after):
    top = np.argsort(before)[-5:]
    return before[top].mean(), after[top].mean()


@right("past_winners")
def winners_by_position(french):
    return list(_followed(_alphas(french[:408]), _alphas(french[408:])))


@right("past_winners")
def winners_as_one_portfolio(french):
    french["year"] = pd.to_datetime(french["month"]).dt.year
    periods = [
        french[rows].drop(columns="year") for rows in (french.year <= 1982, french.year > 1982)
    ]
    top = periods[0].columns[6:][np.argsort(-_alphas(periods[0]))[:5]]
    fits = [sm.OLS(p[top].mean(axis=1) - p.rf, sm.add_constant(p[FACTORS])).fit() for p in periods]
    return pd.Series([100 * fit.params["const"] for fit in fits], ["before", "after"])


@wrong("past_winners", "Subtract `rf`", score=0, mistake="raw-returns")
def winners_on_raw_returns(french):
    return _followed(_alphas(french[:408], safe=0), _alphas(french[408:], safe=0))


@wrong("past_winners", "a new top five", score=0, mistake="picked-twice")
def winners_picked_twice(french):
    return [np.sort(_alphas(months))[-5:].mean() for months in (french[:408], french[408:])]


@wrong("past_winners", "fractions", score=0, mistake="fractions")
def winners_in_fractions(french):
    return _followed(_alphas(french[:408]) / 100, _alphas(french[408:]) / 100)


@wrong("past_winners", "December 1982", score=0, mistake="december-1982")
def winners_a_month_short(french):
    early = french["month"] <= "1982-12"
    return _followed(_alphas(french[early]), _alphas(french[~early]))


def _split(french, at=408, **options):
    return _followed(_alphas(french[:at], **options), _alphas(french[at:], **options))


@wrong("past_winners", "differences already", score=0, mistake="safe-rate-off-factors")
def winners_with_excess_factors(french):
    french[FACTORS] = french[FACTORS].sub(french["rf"], axis=0)
    return _split(french)


@wrong("past_winners", "all the months", score=0, mistake="picked-on-all-months")
def winners_with_hindsight(french):
    top = np.argsort(_alphas(french))[-5:]
    return [_alphas(months)[top].mean() for months in (french[:408], french[408:])]


@wrong("past_winners", "t statistic", score=0, mistake="picked-by-t")
def winners_by_t(french):
    early = french[:408]
    Y = early.iloc[:, 6:].to_numpy() - early[["rf"]].to_numpy()
    top = np.argsort(_alphas(early) / _with_constant(Y, early[FACTORS])[2].std(axis=0))[-5:]
    return _alphas(early)[top].mean(), _alphas(french[408:])[top].mean()


@wrong("past_winners", "lowest", score=0, mistake="five-lowest")
def winners_from_the_wrong_end(french):
    before, after = _alphas(french[:408]), _alphas(french[408:])
    top = np.argsort(before)[:5]
    return before[top].mean(), after[top].mean()


@wrong("past_winners", "market alone", score=0, mistake="market-alone")
def winners_against_the_market(french):
    return _split(french, factors=FACTORS[:1])


@wrong("past_winners", "momentum", score=0, mistake="no-momentum")
def winners_against_three_factors(french):
    return _split(french, factors=FACTORS[:3])


@wrong("past_winners", "January 1983", score=0, mistake="january-1983")
def winners_a_month_long(french):
    return _split(french, 409)


@wrong("past_winners", "All of 1982", score=0, mistake="year-1982")
def winners_a_year_short(french):
    return _split(french, np.sum(french["month"] <= "1982"))


@wrong("past_winners", "comes first", score=0, mistake="after-first")
def winners_in_reverse(french):
    return _split(french)[::-1]


@wrong("past_winners", "old betas", score=0, mistake="betas-kept")
def winners_with_the_old_betas(french):
    Y = 100 * (french.iloc[:, 6:].to_numpy() - french[["rf"]].to_numpy())
    X = french[FACTORS].to_numpy()
    b = _with_constant(Y[:408], X[:408])[1]
    return _followed(b[0], np.mean(Y[408:] - X[408:] @ b[1:], axis=0))


@wrong("past_winners", "stays the same", score=0, mistake="ignores-the-table")
def winners_typed_in(french):
    return 0.30328, 0.16902


@wrong("factor_alpha", mistake="half-a-sandwich")
def one_slice_of_bread(y, X):
    n, k = X.shape
    Z = np.c_[np.ones(n), X]
    b = np.linalg.lstsq(Z, y, rcond=None)[0]
    e = y - Z @ b
    bread = np.linalg.inv(Z.T @ Z)
    meat = Z.T @ np.diag(e**2) @ Z
    V = bread @ meat * n / (n - k - 1)
    return b[0], np.sqrt(V[0, 0])


@wrong("team_ratings", mistake="no-penalty")
def lam_on_every_entry(home, away, margin, n_teams, lam):
    D = np.eye(n_teams)[home] - np.eye(n_teams)[away]
    Dc = D - D.mean(axis=0)
    r = np.linalg.solve(Dc.T @ Dc + lam + 1e-9 * np.eye(n_teams), Dc.T @ (margin - margin.mean()))
    h = np.mean(margin - D @ r)
    return h, r


@wrong("team_ratings", mistake="shrunk-afterwards")
def shrinks_ols_afterwards(home, away, margin, n_teams, lam):
    D = np.eye(n_teams)[home] - np.eye(n_teams)[away]
    Dc = D - D.mean(axis=0)
    r = np.linalg.pinv(Dc) @ margin / (1 + lam)
    h = np.mean(margin - D @ r)
    return h, r


@wrong("walk_forward", mistake="rolling-window")
def rolling_window(week, home, away, margin, fit, first_week):
    out = []
    for i in np.flatnonzero(week >= first_week):
        past = (week < week[i]) & (week > week[i] - first_week)
        h, r = fit(home[past], away[past], margin[past])
        out.append(h + r[home[i]] - r[away[i]])
    return np.array(out)


@wrong("walk_forward", mistake="one-home-edge")
def edge_from_all_games(week, home, away, margin, fit, first_week):
    out = []
    for i in np.flatnonzero(week >= first_week):
        past = week < week[i]
        h, r = fit(home[past], away[past], margin[past])
        out.append(margin.mean() + r[home[i]] - r[away[i]])
    return np.array(out)


@wrong("betting_record", mistake="backs-the-favourite")
def side_by_forecast_sign(forecast, spread, margin, threshold):
    wins = losses = 0
    for f, s, m in zip(forecast, spread, margin):
        if abs(f - s) <= threshold or m == s:
            continue
        if (f > 0) == (m > s):
            wins += 1
        else:
            losses += 1
    return wins, losses, 100 * wins - 110 * losses


@wrong("betting_record", mistake="nearer-forecast-wins")
def win_if_forecast_closer(forecast, spread, margin, threshold):
    wins = losses = 0
    for f, s, m in zip(forecast, spread, margin):
        if abs(f - s) <= threshold or m == s:
            continue
        if abs(f - m) < abs(s - m):
            wins += 1
        else:
            losses += 1
    return wins, losses, 100 * wins - 110 * losses


@wrong("betting_record", mistake="tie-as-push")
def push_is_a_tied_game(forecast, spread, margin, threshold):
    wins = losses = 0
    for f, s, m in zip(forecast, spread, margin):
        if abs(f - s) <= threshold or m == 0:
            continue
        if (f > s) == (m > s):
            wins += 1
        else:
            losses += 1
    return wins, losses, 100 * wins - 110 * losses


@wrong("record_pvalue", mistake="stake-over-200")
def break_even_half_of_odds(wins, losses, stake):
    p = min(stake / 200, 0.99)
    n = wins + losses
    return p, stats.binom.pmf(np.arange(wins, n + 1), n, p).sum()


@wrong("record_pvalue", mistake="one-order")
def power_without_choose(wins, losses, stake):
    p = 1 / (1 + 100 / stake)
    n = wins + losses
    return p, sum(p**k * (1 - p) ** (n - k) for k in range(wins, n + 1))


@wrong("past_winners", mistake="picked-by-size")
def ranks_by_absolute_alpha(french):
    def alphas(t):
        Y = t.loc[:, "nondurables":].sub(t["rf"], axis=0)
        Z = np.c_[np.ones(len(t)), t[["mkt_rf", "smb", "hml", "mom"]]]
        return 100 * np.linalg.lstsq(Z, Y.to_numpy(), rcond=None)[0][0]

    early = pd.to_datetime(french["month"]).dt.year <= 1982
    a, b = alphas(french[early]), alphas(french[~early])
    top = np.argsort(abs(a))[-5:]
    return a[top].mean(), b[top].mean()


@wrong("past_winners", mistake="after-on-all-months")
def after_is_whole_sample(french):
    def alphas(t):
        Y = t.loc[:, "nondurables":].sub(t["rf"], axis=0)
        Z = np.c_[np.ones(len(t)), t[["mkt_rf", "smb", "hml", "mom"]]]
        return 100 * np.linalg.lstsq(Z, Y.to_numpy(), rcond=None)[0][0]

    early = pd.to_datetime(french["month"]).dt.year <= 1982
    a, b = alphas(french[early]), alphas(french)
    top = np.argsort(a)[-5:]
    return a[top].mean(), b[top].mean()


@wrong("past_winners", mistake="picked-by-return")
def ranks_by_mean_return(french):
    def alphas(t):
        Y = t.loc[:, "nondurables":].sub(t["rf"], axis=0)
        Z = np.c_[np.ones(len(t)), t[["mkt_rf", "smb", "hml", "mom"]]]
        return 100 * np.linalg.lstsq(Z, Y.to_numpy(), rcond=None)[0][0]

    early = pd.to_datetime(french["month"]).dt.year <= 1982
    a, b = alphas(french[early]), alphas(french[~early])
    top = np.argsort(french[early].loc[:, "nondurables":].mean().to_numpy())[-5:]
    return a[top].mean(), b[top].mean()


@wrong("two_alphas", score=0.5, mistake="covariance")
def alphas_with_a_covariance(fund, market, safe):
    return _alphas_with(fund, market, safe, np.cov(fund - safe, market - safe)[0, 1])


@wrong("factor_alpha", "fourth power", score=1, mistake="power")
def alpha_with_residuals_squared_twice(y, X):
    Z, b, e = _with_constant(y, X)
    return b[0], np.sqrt(_hc1(Z, e**2)[0, 0])


@wrong("factor_alpha", score=1, mistake="summed-before-squaring")
def alpha_with_one_outer_product(y, X):
    Z, b, e = _with_constant(y, X)
    return b[0], abs(np.linalg.solve(Z.T @ Z, Z.T @ e)[0])


@wrong("best_by_luck", score=0, mistake="alphas-added")
def luck_with_the_alphas_added(Y, X, fit, rng, n_boot):
    return _ts(Y + fit(Y, X)[0], X, fit, rng, n_boot).max(axis=1)


@wrong("best_by_luck", score=0, mistake="maxima-divided")
def luck_with_two_maxima(*args):
    return [alphas.max() / ses.max() for alphas, ses in _unskilled_fits(*args)]


@wrong("best_by_luck", score=0, mistake="positions")
def luck_by_argmax(*args):
    return [np.argmax(alphas / ses) for alphas, ses in _unskilled_fits(*args)]


@wrong("team_ratings", score=0, mistake="no-ratings")
def ratings_from_whole_columns(home, away, margin, n_teams, lam):
    X = np.zeros((len(margin), n_teams + 1))
    X[:, 0], X[:, home + 1], X[:, away + 1] = 1, 1, -1
    b = np.linalg.solve(X.T @ X + np.diag([0] + [lam] * n_teams), X.T @ margin)
    return b[0], b[1:]


@wrong("team_ratings", score=0, mistake="edge-from-residuals")
def ratings_before_the_edge(home, away, margin, n_teams, lam):
    X = np.eye(n_teams)[home] - np.eye(n_teams)[away]
    ratings = np.linalg.solve(X.T @ X + lam * np.eye(n_teams), X.T @ margin)
    return np.mean(margin - X @ ratings), ratings


@wrong("walk_forward", "last week are 0", score=0, mistake="weeks-unfilled")
def forward_with_the_last_week_unfilled(week, home, away, margin, fit, first_week):
    forecasts = np.zeros(len(week))
    for now in range(first_week, week.max()):
        edge, ratings = fit(home[week < now], away[week < now], margin[week < now])
        forecasts[week == now] = (edge + ratings[home] - ratings[away])[week == now]
    return forecasts[week >= first_week]


@wrong("betting_record", score=0, mistake="spread-negated")
def record_with_the_visitors_margin(forecast, spread, margin, threshold):
    lead = (np.sign(forecast - spread) * margin - spread)[np.abs(forecast - spread) > threshold]
    return _settled(lead > 0, lead < 0)


@wrong("betting_record", score=0, mistake="never-home")
def record_on_the_visitors_alone(forecast, spread, margin, threshold):
    lead = (spread - margin)[spread - forecast > threshold]
    return _settled(lead > 0, lead < 0)


@wrong("past_winners", score=0, mistake="safe-rate-off-market")
def winners_with_the_safe_rate_off_twice(french):
    return _split(french.assign(mkt_rf=french["mkt_rf"] - french["rf"]))


@wrong("past_winners", score=0, mistake="safe-rate-in-fractions")
def winners_in_mixed_units(french):
    return _split(french, safe=0.01)


@wrong("past_winners", score=0, mistake="yearly")
def winners_for_a_year(french):
    return np.multiply(_split(french), 12)


@wrong("past_winners", score=0, mistake="summed")
def winners_added_up(french):
    return np.multiply(_split(french), 5)


@wrong("past_winners", score=0, mistake="per-cent-twice")
def winners_in_per_cent_twice(french):
    return np.multiply(_split(french), 100)


@wrong("past_winners", score=0, mistake="same-period-twice")
def winners_never_refitted(french):
    return _followed(_alphas(french[:408]), _alphas(french[:408]))


@wrong("past_winners", score=0, mistake="picked-afterwards")
def winners_of_the_second_period(french):
    return _followed(_alphas(french[408:]), _alphas(french[:408]))[::-1]


def _chosen(french, choose):
    before, after = _alphas(french[:408]), _alphas(french[408:])
    return before[choose(before)].mean(), after[choose(before)].mean()


@wrong("past_winners", score=0, mistake="all-thirty")
def winners_and_losers(french):
    return _chosen(french, np.argsort)


@wrong("past_winners", "best 4", score=0, mistake="not-five")
def winners_one_short(french):
    return _chosen(french, lambda alphas: np.argsort(-alphas)[:4])


def _coefficients(french, at, constant=True):
    def fitted(months):
        Y = months.iloc[:, 6:].to_numpy() - months[["rf"]].to_numpy()
        X = sm.add_constant(months[FACTORS]) if constant else months[FACTORS]
        return np.linalg.lstsq(X, Y)[0][at]

    return np.array(_followed(fitted(french[:408]), fitted(french[408:])))


@wrong("past_winners", score=0, mistake="no-constant")
def winners_without_a_constant(french):
    return 100 * _coefficients(french, 0, constant=False)


@wrong("past_winners", score=0, mistake="beta-for-alpha")
def winners_by_the_last_coefficient(french):
    return 100 * _coefficients(french, -1)


@wrong("past_winners", "best 6", score=0, mistake="not-five")
def winners_one_too_many(french):
    return _chosen(french, lambda alphas: np.argsort(-alphas)[:6])


@wrong("past_winners", "only the best", score=0, mistake="not-five")
def winners_by_argmax(french):
    return _chosen(french, np.argmax)


@wrong("past_winners", score=0, mistake="no-constant")
def winners_in_per_cent_without_a_constant(french):
    return _coefficients(french, 0, constant=False)


@wrong("past_winners", score=0, mistake="beta-for-alpha")
def winners_by_the_second_coefficient(french):
    return 100 * _coefficients(french, 1)


@wrong("past_winners", score=0, mistake="first-period-a-month-out")
def winners_without_december(french):
    month = french["month"]
    return _followed(_alphas(french[month <= "1982-12"]), _alphas(french[month >= "1983-01"]))


@wrong("past_winners", score=0, mistake="december-in-both")
def winners_with_december_twice(french):
    month = french["month"]
    return _followed(_alphas(french[month < "1983"]), _alphas(french[month > "1982-12"]))


@wrong("past_winners", score=0, mistake="january-in-neither")
def winners_without_january(french):
    return _followed(_alphas(french[:408]), _alphas(french[409:]))
