"""Team ratings, and forecasts that use only the past."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import Ridge

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Routine,
    Steps,
    as_array,
    as_number,
    as_parts,
    case,
    expect_close,
)
from simfirst.exercises.ch18 import chapter

PENALISED = Routine(
    "a ridge or other penalised regression from scikit-learn or statsmodels",
    *("sklearn.linear_model._ridge.*", "sklearn.linear_model._coordinate_descent.*"),
    *("sklearn.linear_model._stochastic_gradient.*", "sklearn.kernel_ridge.*"),
    "statsmodels.*.fit_regularized",
)


def _games(rng: Generator, n_teams: int, n_games: int) -> tuple[Array, Array, Array]:
    """A lopsided schedule, in which the stronger teams are more often at home."""
    pairs = rng.random((n_games, n_teams)).argsort(axis=1)[:, :2]
    strength = rng.permutation(np.linspace(-9, 9, n_teams))
    swap = (strength[pairs[:, 0]] < strength[pairs[:, 1]]) & (rng.random(n_games) < 0.6)
    home, away = np.where(swap[:, None], pairs[:, ::-1], pairs).T
    margin = 6 + strength[home] - strength[away] + rng.normal(0, 6, n_games)
    return home, away, margin.round().astype(int)


def _ridge(X: Array, margin: Array, lam: float) -> Array:
    model = Ridge(alpha=lam).fit(X, margin)
    return np.r_[model.intercept_, model.coef_]


def _rating_mistakes(
    hosts: Array, guests: Array, margin: Array, lam: float, seen: Array
) -> Iterator[Mistake]:
    X, n = hosts - guests, len(margin)
    best = _ridge(X, margin, lam)

    def through_zero(columns: Array, y: Array, penalty: Any = lam) -> Array:
        return Ridge(alpha=penalty, fit_intercept=False).fit(columns, y).coef_

    yield Mistake(
        through_zero(np.column_stack([np.ones(n), X]), margin),
        "You penalise the home edge too. It is the intercept, and has no penalty.",
        1.5,
        name="edge-penalised",
    )
    for outcome in (margin - margin.mean(), margin):
        yield Mistake(
            np.r_[margin.mean(), through_zero(X, outcome)],
            "You fix the home edge at the mean margin. Here strong teams are more often at "
            "home, so the edge and the ratings have to be fitted together.",
            1,
            name="edge-fitted-apart",
        )
    yield Mistake(
        np.r_[margin.mean(), best[1:]],
        "The ratings are right, but the mean margin is the home edge only if hosts and guests "
        "are equally strong on average.",
        1.5,
        name="edge-is-mean-margin",
    )
    free = "That is least squares without the penalty. Is `lam` added on the diagonal only?"
    unpenalised = _ridge(X, margin, 1e-8)
    yield Mistake(unpenalised, free, 1, name="no-penalty")
    yield Mistake(
        _ridge(X, margin, lam * n),
        "Your penalty is too large by the number of games. The misses are summed, not averaged.",
        1.5,
        name="mean-of-misses",
    )
    for size in (lam / 2, lam * 2, lam**2, np.floor(lam)):
        yield Mistake(
            _ridge(X, margin, size),
            f"Your penalty is {size:g} times the sum of the squared ratings. It should be `lam` "
            "times that sum.",
            1.5,
            name="size-of-penalty",
        )
    signs = "Your signs are reversed: the host counts +1."
    yield Mistake(np.r_[best[0], -best[1:]], signs, 1.5, name="signs-reversed")
    added = "You add the away team's rating. It should be subtracted."
    yield Mistake(_ridge(hosts + guests, margin, lam), added, name="away-added")
    yield Mistake(_ridge(hosts, margin, lam), "You leave out the opponent.", name="no-opponent")
    yield Mistake(
        np.r_[margin.mean(), 0 * best[1:]],
        "All your ratings are 0. Does each row of your matrix mark only its own game's two teams? "
        "`X[:, home] = 1` fills whole columns, and `X[rows][...] = 1` changes only a copy.",
        name="no-ratings",
    )
    yield Mistake(
        np.r_[np.mean(margin - X @ (apart := through_zero(X, margin))), apart],
        "You fit the ratings without a home edge, and take it from what is left. They have to be "
        "fitted together.",
        name="edge-from-residuals",
    )
    if seen[1:].any():
        yield Mistake(
            np.r_[-seen[1:].sum(), seen[1:]],
            "Your home edge and ratings add up to 0. Do you add `lam` to every entry of X'X? It "
            "belongs on the diagonal only.",
            name="penalty-everywhere",
        )
    if seen[1:].any() and X[:, -1].any():
        yield Mistake(
            np.r_[seen[:-1], 0],
            "The last team has played, but its rating is 0. Does every team have a column of its "
            "own? With the constant in column 0, team t belongs in column t + 1.",
            name="last-team-unrated",
        )
    kept = seen[1:] @ unpenalised[1:] / np.sum(unpenalised[1:] ** 2)
    if 0 < kept < 0.99:
        yield Mistake(
            np.r_[seen[0], kept * unpenalised[1:]],
            "Your ratings are those of plain least squares, all shrunk by one factor. The penalty "
            "belongs inside the fit, where it shrinks a team with few games more.",
            name="shrunk-afterwards",
        )


@chapter.exercise(points=3, banned=[PENALISED])
def check_team_ratings(answer: Answer, rng: Generator) -> Steps:
    # In the last league, the first and the last team have not played yet.
    for playing, idle, n_games in [(4, 0, 20), (9, 0, 70), (5, 1, 20)]:
        home, away, margin = _games(rng, playing, n_games)
        home, away, n_teams = home + idle, away + idle, playing + 2 * idle
        lam = int(rng.integers(2, 7)) + (0 if idle else 0.5)
        with case(f"With {n_teams} teams and `lam` = {lam}"):
            result = answer(home, away, margin, n_teams, lam)
            edge, ratings = as_parts(result, "home_edge", "ratings")
            seen = np.r_[
                as_number(edge, "`home_edge`", "It comes first, before the ratings."),
                as_array(
                    ratings,
                    (n_teams,),
                    "`ratings`",
                    "Return one rating for each of the `n_teams`, even one that has not played.",
                ),
            ]
            hosts, guests = np.eye(n_teams)[[home, away]]
            expect_close(
                seen,
                _ridge(hosts - guests, margin, lam),
                "For the home edge and then the ratings",
                mistakes=_rating_mistakes(hosts, guests, margin, lam, seen),
                otherwise="Is each game one row? Is `lam` added on the diagonal only, for every "
                "team? If you use an optimiser, does it run until it converges?",
                rtol=0,
                atol=0.004,
            )
    yield Earned(3, "Your ratings minimise the penalised loss, on lopsided schedules too.")


N_TEAMS = 6
EDGE_SHARE = 0.013
RATING_SHARE = 0.17


def _forecast_mistakes(
    week: Array, first: int, edge: Array, lead: Array, both: Array, seen: Array
) -> Iterator[Mistake]:
    """`edge[j]` and `lead[i, j]` are what game j adds to the forecast of game i.

    `both[i, j]` is what it adds to the sum of the two teams' ratings.
    """
    ahead, row = week[week >= first, None], np.flatnonzero(week >= first)[:, None]
    past = week < ahead

    def having_seen(games: Array) -> Array:
        return np.sum(games * (edge + lead), axis=1)

    leak = "Your fit has seen the week that it forecasts. That is leakage: stop a week earlier."
    for games in (week <= ahead, week == ahead):
        yield Mistake(having_seen(games), leak, name="sees-this-week")
    whole = "You fit to the whole season, so every forecast has seen its own result."
    yield Mistake(having_seen(week == week), whole, name="sees-whole-season")
    others = "You fit to all the other weeks, later ones too. Nobody has those in time."
    yield Mistake(having_seen(week != ahead), others, name="sees-later-weeks")
    once = "You fit to the weeks before `first_week` alone. Fit afresh for each week."
    yield Mistake(having_seen(week < first), once, name="fits-once")
    last = "You fit to the previous week alone. Use all the earlier weeks."
    yield Mistake(having_seen(week == ahead - 1), last, name="last-week-only")
    early = "You stop a week too early: the previous week's results are known."
    yield Mistake(having_seen(week < ahead - 1), early, name="stops-early")
    yield Mistake(
        having_seen(np.arange(len(week)) < row),
        "You fit to the rows above a game, which may be from its own week or a later one. Choose "
        "the games by `week`.",
        name="rows-above",
    )
    no_edge = "Your forecasts leave out the home edge."
    yield Mistake(np.sum(past * lead, axis=1), no_edge, 1.5, name="no-home-edge")
    turned = "The ratings count the wrong way round: it is the host's minus the visitors'."
    yield Mistake(np.sum(past * (edge - lead), axis=1), turned, 1, name="away-minus-home")
    added = "You add the visitors' rating. It should be subtracted."
    yield Mistake(np.sum(past * (edge + both), axis=1), added, 1, name="away-added")
    cut = "Your forecasts are cut to whole numbers. Is their array made like `margin`, of integers?"
    yield Mistake(np.trunc(having_seen(past)), cut, 2, name="whole-numbers")
    yield Mistake(
        having_seen(past)[np.argsort(ahead[:, 0], kind="stable")],
        "Those are the right forecasts sorted by week. Keep the order of the rows.",
        2,
        name="sorted-by-week",
    )
    for filled, question in [
        (ahead < week.max(), "for the last week are 0. Does your `range` stop before it?"),
        (ahead > first, "for `first_week` are 0. Does your loop start after it?"),
        (ahead == week.max(), "are 0 until the last week. Do you make a new array in every round?"),
        (ahead == first, "are 0 after `first_week`. Do you return inside the loop?"),
    ]:
        unfilled = f"Your forecasts {question}"
        yield Mistake(having_seen(past & filled), unfilled, name="weeks-unfilled")
    for width in (2, 3, 4):
        recent = f"You fit to the last {width} weeks alone. Use all the earlier weeks."
        yield Mistake(having_seen(past & (week >= ahead - width)), recent, name="rolling-window")
    leads = np.sum(past * lead, axis=1)
    fixed = "Your ratings are right, but every week has the same home edge. Use that week's fit."
    yield Mistake(leads + np.mean(seen - leads), fixed, name="one-home-edge")


def _length_mistakes(week: Array, first: int) -> Iterator[Mistake]:
    wanted, firsts, lasts = (week >= first).sum(), (week == first).sum(), (week == week.max()).sum()
    every = "You return an entry for every game. Leave out those before `first_week`."
    yield Mistake(week.shape, every, name="every-game")
    late = "You are short by as many games as `first_week` has. Is that week forecast too?"
    yield Mistake((wanted - firsts,), late, name="first-week-missing")
    short = "You are short by as many games as the last week has. Does your `range` stop before it?"
    yield Mistake((wanted - lasts,), short, name="last-week-missing")
    for games in (firsts, lasts):
        one = (
            "You return only one week's worth of forecasts. Do you collect them all, and return "
            "after the loop?"
        )
        yield Mistake((games,), one, name="one-week-only")


@chapter.exercise(points=3)
def check_walk_forward(answer: Answer, rng: Generator) -> Steps:
    n_fits = 0

    def fit(home: Any, away: Any, margin: Any) -> tuple[float, Array]:
        """Every game adds its own share to a forecast, which so shows the games that were seen."""
        nonlocal n_fits
        n_fits += 1
        teams, margin = np.eye(N_TEAMS), np.asarray(margin, dtype=float)
        signs = teams[np.asarray(home, dtype=int)] - teams[np.asarray(away, dtype=int)]
        return float(EDGE_SHARE * margin.sum()), RATING_SHARE * margin @ signs

    # The games in each week. Every way of losing a week leaves another number of forecasts.
    for games, first, setting in [
        ([2, 2, 4, 3, 2], 3, "From week 3 of 5"),
        ([3, 4, 3, 3, 3, 3, 2], 2, "From week 2 of 7"),
        ([3, 2, 3, 4, 3, 3, 3, 2], 4, "With rows that are not in order of week"),
        ([3, 2, 4, 0, 3, 3, 2], 3, "With no games in week 4"),
    ]:
        week = np.repeat(np.arange(1, len(games) + 1), games)
        week = rng.permutation(week) if first == 4 else week
        home, away, margin = _games(rng, N_TEAMS, len(week))
        margin[margin == 0] = 1  # A tie would leave no trace of having been seen.
        wanted = week >= first
        signs = np.eye(N_TEAMS)[home] - np.eye(N_TEAMS)[away]
        edge, lead = EDGE_SHARE * margin, RATING_SHARE * signs[wanted] @ signs.T * margin
        both = RATING_SHARE * np.abs(signs[wanted]) @ signs.T * margin
        with case(setting):
            seen = as_array(
                answer(week, home, away, margin, fit, first),
                (int(wanted.sum()),),
                hint="Return one forecast for each game from `first_week` on.",
                mistakes=_length_mistakes(week, first),
            )
            if not n_fits:
                raise NotYet("You never call the argument `fit`.", name="fit-not-called")
            expect_close(
                seen,
                np.sum(edge + lead, axis=1, where=week < week[wanted, None]),
                "With a made-up `fit`",
                mistakes=_forecast_mistakes(week, first, edge, lead, both, seen),
                otherwise="Does `fit` get all the games of earlier weeks? Is a forecast the home "
                "edge plus the host's rating minus the visitors', in the order of the rows?",
                rtol=1e-5,
                atol=1e-4,
            )
    yield Earned(3, "Every forecast uses all of the past and nothing else.")
