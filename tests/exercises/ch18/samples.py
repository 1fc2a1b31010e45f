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


@wrong("two_alphas", "each month's own rate", score=0.5)
def alphas_over_the_mean_safe_rate(fund, market, safe):
    beta, jensen = np.polyfit(market - safe.mean(), fund - safe.mean(), 1)
    return np.mean(fund - market), jensen, beta


@wrong("two_alphas", "raw returns", score=0.5)
def alphas_from_raw_returns(fund, market, safe):
    beta, alpha = np.polyfit(market, fund, 1)
    return np.mean(fund - market), alpha, beta


@wrong("two_alphas", "beta is not volatility", score=0.5)
def alphas_with_volatility_for_beta(fund, market, safe):
    y, x = fund - safe, market - safe
    beta = y.std() / x.std()
    return np.mean(y - x), y.mean() - beta * x.mean(), beta


@wrong("two_alphas", "the same `ddof`", score=0.5)
def alphas_with_mixed_divisors(fund, market, safe):
    y, x = fund - safe, market - safe
    beta = np.cov(x, y)[0, 1] / np.var(x)
    return np.mean(y - x), y.mean() - beta * x.mean(), beta


@wrong("two_alphas", "your alpha from raw ones", score=1)
def alphas_with_raw_means(fund, market, safe):
    beta = np.polyfit(market - safe, fund - safe, 1)[0]
    return np.mean(fund - market), fund.mean() - beta * market.mean(), beta


@wrong("two_alphas", "scipy", score=0)
def alphas_by_linregress(fund, market, safe):
    line = stats.linregress(market - safe, fund - safe)
    return np.mean(fund - market), line.intercept, line.slope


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


@wrong("factor_alpha", "That is a slope", score=0)
def alpha_without_a_constant(y, X):
    b = np.linalg.lstsq(X, y)[0]
    return b[0], np.sqrt(_sandwich(X, y - X @ b)[0, 0])


@wrong("factor_alpha", "absorbed part of alpha", score=0)
def alpha_as_the_mean_residual(y, X):
    e = y - X @ np.linalg.lstsq(X, y)[0]
    return e.mean(), stats.sem(e)


@wrong("factor_alpha", "classical", score=1.5)
def alpha_with_the_classical_error(y, X):
    Z, b, e = _with_constant(y, X)
    return b[0], np.sqrt(e.var(ddof=len(b)) * np.linalg.inv(Z.T @ Z)[0, 0])


@wrong("factor_alpha", "the constant is a coefficient too", score=2)
def alpha_not_counting_the_constant(y, X):
    Z, b, e = _with_constant(y, X)
    return b[0], np.sqrt(_sandwich(Z, e)[0, 0] * len(y) / (len(y) - X.shape[1]))


@wrong("factor_alpha", "standard error of a mean", score=1)
def alpha_with_the_error_of_a_mean(y, X):
    _, b, e = _with_constant(y, X)
    return b[0], stats.sem(e)


@wrong("factor_alpha", "statsmodels", score=0)
def alpha_by_statsmodels(y, X):
    fit = sm.OLS(y, sm.add_constant(X)).fit(cov_type="HC1")
    return fit.params[0], fit.bse[0]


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


@wrong("best_by_luck", "still have their alphas", score=0)
def luck_with_the_skill_left_in(Y, X, fit, rng, n_boot):
    return _ts(Y, X, fit, rng, n_boot).max(axis=1)


@wrong("best_by_luck", "Take off the alpha alone", score=0)
def luck_after_demeaning(Y, X, fit, rng, n_boot):
    return _ts(Y - Y.mean(axis=0), X, fit, rng, n_boot).max(axis=1)


@wrong("best_by_luck", "keep the sign", score=1.5)
def luck_in_both_directions(Y, X, fit, rng, n_boot):
    return np.abs(_ts(Y - fit(Y, X)[0], X, fit, rng, n_boot)).max(axis=1)


@wrong("best_by_luck", "a new winner", score=0)
def luck_of_the_real_winner(Y, X, fit, rng, n_boot):
    alphas, ses = fit(Y, X)
    return _ts(Y - alphas, X, fit, rng, n_boot)[:, np.argmax(alphas / ses)]


@wrong("best_by_luck", "independent tries", score=0)
def luck_with_months_for_each_fund(Y, X, fit, rng, n_boot):
    return np.max([_ts(y, X, fit, rng, n_boot) for y in (Y - fit(Y, X)[0]).T], axis=0)


@wrong("best_by_luck", "must travel with", score=0)
def luck_with_the_factors_left_behind(Y, X, fit, rng, n_boot):
    Y = Y - fit(Y, X)[0]
    return [np.divide(*fit(rng.choice(Y, len(Y)), X)).max() for _ in range(n_boot)]


@wrong("best_by_luck", "with replacement", score=0)
def luck_by_shuffling(Y, X, fit, rng, n_boot):
    Y = Y - fit(Y, X)[0]
    orders = [rng.permutation(len(Y)) for _ in range(n_boot)]
    return [np.divide(*fit(Y[rows], X[rows])).max() for rows in orders]


@wrong("best_by_luck", "ends of your range", score=0)
def luck_without_the_last_month(Y, X, fit, rng, n_boot):
    Y = Y - fit(Y, X)[0]
    resamples = rng.integers(0, len(Y) - 1, size=(n_boot, len(Y)))
    return [np.divide(*fit(Y[rows], X[rows])).max() for rows in resamples]


@wrong("best_by_luck", "set no seed", score=2.5)
def luck_with_its_own_seed(Y, X, fit, rng, n_boot):
    return _ts(Y - fit(Y, X)[0], X, fit, np.random.default_rng(0), n_boot).max(axis=1)


@wrong("best_by_luck", "changes its argument `Y`", score=2.5)
def luck_in_place(Y, X, fit, rng, n_boot):
    Y -= fit(Y, X)[0]
    return _ts(Y, X, fit, rng, n_boot).max(axis=1)


def _schedule(home, away, n_teams):
    X = np.zeros((len(home), n_teams))
    for row, (host, guest) in enumerate(zip(home, away)):
        X[row, host], X[row, guest] = 1, -1
    return X


def _penalised(X, y, lam):
    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)


@right("team_ratings")
def ratings_by_centring(home, away, margin, n_teams, lam):
    X = _schedule(home, away, n_teams)
    ratings = _penalised(X - X.mean(axis=0), margin - margin.mean(), lam)
    return float(np.mean(margin - X @ ratings)), list(ratings)


@right("team_ratings")
def ratings_by_optimiser(home, away, margin, n_teams, lam):
    def loss(b):
        return np.sum((margin - b[-1] - b[home] + b[away]) ** 2) + lam * np.sum(b[:-1] ** 2)

    b = optimize.minimize(loss, np.zeros(n_teams + 1), method="L-BFGS-B").x
    return b[-1], pd.Series(b[:-1])


@wrong("team_ratings", "penalise the home edge", score=1.5)
def ratings_with_a_penalised_edge(home, away, margin, n_teams, lam):
    b = _penalised(np.c_[np.ones(len(home)), _schedule(home, away, n_teams)], margin, lam)
    return b[0], b[1:]


@wrong("team_ratings", "fitted together", score=1)
def ratings_after_the_mean_margin(home, away, margin, n_teams, lam):
    return margin.mean(), _penalised(_schedule(home, away, n_teams), margin - margin.mean(), lam)


@wrong("team_ratings", "signs are reversed", score=1.5)
def ratings_upside_down(home, away, margin, n_teams, lam):
    return ratings_by_centring.function(away, home, margin, n_teams, lam)


@wrong("team_ratings", "even one that has not played", score=0)
def ratings_for_the_teams_seen(home, away, margin, n_teams, lam):
    return ratings_by_centring.function(home, away, margin, max(*home, *away) + 1, lam)


@wrong("team_ratings", "sklearn", score=0)
def ratings_by_sklearn(home, away, margin, n_teams, lam):
    from sklearn.linear_model import Ridge

    model = Ridge(alpha=lam).fit(_schedule(home, away, n_teams), margin)
    return model.intercept_, model.coef_


def _game_by_game(week, home, away, margin, fit, first_week, known):
    forecasts = []
    for game in np.flatnonzero(week >= first_week):
        edge, ratings = fit(*(column[known(game)] for column in (home, away, margin)))
        forecasts.append(edge + ratings[home[game]] - ratings[away[game]])
    return forecasts


@right("walk_forward")
def forward_game_by_game(week, *rest):
    return _game_by_game(week, *rest, lambda game: week < week[game])


@right("walk_forward")
def forward_by_pandas(week, home, away, margin, fit, first_week):
    games = pd.DataFrame({"week": week, "home": home, "away": away, "margin": margin})
    pieces = []
    for number, now in games[games.week >= first_week].groupby("week"):
        past = games[games.week < number]
        edge, ratings = fit(home=past.home, away=past.away, margin=past.margin)
        pieces.append(pd.Series(edge + ratings[now.home] - ratings[now.away], now.index))
    return pd.concat(pieces).sort_index()


@wrong("walk_forward", "That is leakage", score=0)
def forward_with_this_week(week, *rest):
    return _game_by_game(week, *rest, lambda game: week <= week[game])


@wrong("walk_forward", "previous week alone", score=0)
def forward_from_last_week(week, *rest):
    return _game_by_game(week, *rest, lambda game: week == week[game] - 1)


@wrong("walk_forward", "the rows above", score=0)
def forward_by_position(week, *rest):
    return _game_by_game(week, *rest, lambda game: slice(game))


@wrong("walk_forward", "Fit afresh", score=0)
def forward_with_one_fit(week, home, away, margin, fit, first_week):
    past = week < first_week
    edge, ratings = fit(home[past], away[past], margin[past])
    return (edge + ratings[home] - ratings[away])[~past]


@wrong("walk_forward", "sorted by week", score=2)
def forward_in_order_of_week(week, home, away, margin, fit, first_week):
    order = np.argsort(week, kind="stable")
    columns = (column[order] for column in (week, home, away, margin))
    return forward_game_by_game.function(*columns, fit, first_week)


@wrong("walk_forward", "whole numbers", score=2)
def forward_into_integers(week, home, away, margin, fit, first_week):
    forecasts = np.zeros_like(margin[week >= first_week])
    forecasts[:] = forward_game_by_game.function(week, home, away, margin, fit, first_week)
    return forecasts


@right("betting_record")
def record_by_loop(forecast, spread, margin, threshold):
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
def record_by_masks(forecast, spread, margin, threshold):
    home, away = forecast - spread > threshold, spread - forecast > threshold
    wins = np.sum(home & (margin > spread) | away & (margin < spread))
    losses = np.sum(home & (margin < spread) | away & (margin > spread))
    return np.array([wins, losses, 100.0 * wins - 110.0 * losses])


def _settled(won, lost):
    return won.sum(), lost.sum(), 100 * won.sum() - 110 * lost.sum()


@wrong("betting_record", "is a push", score=0.5)
def record_as_in_the_lesson(forecast, spread, margin, threshold):
    won = ((forecast > spread) == (margin > spread))[np.abs(forecast - spread) > threshold]
    return _settled(won, ~won)


@wrong("betting_record", "is a push", score=0.5)
def record_losing_the_pushes(forecast, spread, margin, threshold):
    won = ((forecast - spread) * (margin - spread) > 0)[np.abs(forecast - spread) > threshold]
    return _settled(won, ~won)


@wrong("betting_record", "equals the threshold", score=0.5)
def record_at_the_threshold(forecast, spread, margin, threshold):
    results = ((forecast - spread) * (margin - spread))[np.abs(forecast - spread) >= threshold]
    return _settled(results > 0, results < 0)


@wrong("betting_record", "who won the game", score=0)
def record_by_the_winner(forecast, spread, margin, threshold):
    results = ((forecast - spread) * margin)[np.abs(forecast - spread) > threshold]
    return _settled(results > 0, results < 0)


@wrong("betting_record", "never back the away team", score=0)
def record_at_home_only(forecast, spread, margin, threshold):
    results = (margin - spread)[forecast - spread > threshold]
    return _settled(results > 0, results < 0)


@wrong("betting_record", "the loss that comes to 110", score=1.5)
def record_with_the_odds_reversed(forecast, spread, margin, threshold):
    wins, losses, _ = record_by_loop.function(forecast, spread, margin, threshold)
    return wins, losses, 110 * wins - 100 * losses


@right("record_pvalue")
def pvalue_by_binomtest(wins, losses, stake):
    rate = optimize.brentq(lambda p: 100 * p - stake * (1 - p), 0, 1)
    return rate, stats.binomtest(wins, wins + losses, rate, alternative="greater").pvalue


@right("record_pvalue")
def pvalue_by_summing(wins, losses, stake):
    p, n = 1 / (1 + 100 / stake), wins + losses
    return [p, sum(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(wins, n + 1))]


@wrong("record_pvalue", "against a coin", score=0.5)
def pvalue_against_a_half(wins, losses, stake):
    return stake / (stake + 100), stats.binom.sf(wins - 1, wins + losses, 0.5)


@wrong("record_pvalue", "record itself counts", score=1)
def pvalue_of_more_wins(wins, losses, stake):
    rate = stake / (stake + 100)
    return rate, 1 - stats.binom.cdf(wins, wins + losses, rate)


@wrong("record_pvalue", "two-sided", score=1)
def pvalue_on_both_sides(wins, losses, stake):
    rate = stake / (stake + 100)
    return rate, stats.binomtest(wins, wins + losses, rate).pvalue


@wrong("record_pvalue", "Use `stake`", score=0)
def pvalue_always_at_110(wins, losses, stake):
    return 110 / 210, stats.binom.sf(wins - 1, wins + losses, 110 / 210)


FACTORS = ["mkt_rf", "smb", "hml", "mom"]


def _alphas(months, safe=1):
    Y = months.iloc[:, 6:].to_numpy() - safe * months[["rf"]].to_numpy()
    return 100 * _with_constant(Y, months[FACTORS])[1][0]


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


@wrong("past_winners", "Subtract `rf`", score=0)
def winners_on_raw_returns(french):
    return _followed(_alphas(french[:408], safe=0), _alphas(french[408:], safe=0))


@wrong("past_winners", "a new top five", score=0)
def winners_picked_twice(french):
    return [np.sort(_alphas(months))[-5:].mean() for months in (french[:408], french[408:])]


@wrong("past_winners", "fractions", score=0)
def winners_in_fractions(french):
    return _followed(_alphas(french[:408]) / 100, _alphas(french[408:]) / 100)


@wrong("past_winners", "December 1982", score=0)
def winners_a_month_short(french):
    early = french["month"] <= "1982-12"
    return _followed(_alphas(french[early]), _alphas(french[~early]))
