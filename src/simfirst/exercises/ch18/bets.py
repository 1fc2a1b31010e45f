"""Settling bets against a spread."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.random import Generator

from simfirst.checks import (
    Answer,
    Array,
    Earned,
    Mistake,
    NotYet,
    Steps,
    agrees,
    as_numbers,
    expect_close,
)
from simfirst.exercises.ch18 import chapter

NAMES = ("wins", "losses", "profit")
QUESTION = "Does the forecast minus the spread place the bet, and the margin minus it settle it?"


@dataclass(frozen=True)
class Games:
    """Games built backwards from what each bet should come to. Every label is −1, 0 or 1."""

    side: Array  # The forecast leans to the away team or to the home team.
    reach: Array  # It falls short of the threshold, meets it exactly or passes it.
    result: Array  # A bet on that side loses, pushes or wins.
    forecast: Array
    spread: Array
    margin: Array


def _games(rng: Generator, threshold: float) -> Games:
    kinds = np.array(list(product([-1, 1], [-1, 0, 1], [-1, 0, 1])))
    # Unequal counts, so that no two ways of miscounting come to the same record.
    counts = rng.permutation(np.arange(2, 2 + len(kinds))) + 40 * (kinds[:, 2] == 1)
    side, reach, result = rng.permutation(np.repeat(kinds, counts, axis=0)).T
    n = len(side)
    margin = rng.integers(-14, 15, n)
    spread = margin - side * result * rng.integers(1, 20, n) / 2
    gap = np.maximum(threshold + reach * rng.integers(1, 9, n) / 4, 0)
    return Games(side, reach, result, spread + side * gap, spread, margin)


def _tally(results: Array) -> Array:
    return np.array([np.sum(results > 0), np.sum(results < 0)])


def _record_mistakes(games: Games, threshold: float) -> Iterator[Mistake]:
    bet, at_home = games.reach > 0, games.side > 0
    results, sides = games.result[bet], games.side[bet]
    for nudge in (-0.5, 0.5, -sides / 2, sides / 2):
        push = "A game that ends exactly on the spread is a push: neither a win nor a loss."
        yield Mistake(_tally(results + nudge), push, 0.5, name="push-counted")
    equal = "You bet when the gap equals the threshold. It has to be larger."
    yield Mistake(_tally(games.result[games.reach >= 0]), equal, 0.5, name="bets-at-threshold")
    every = "You bet on every game, whatever the threshold."
    yield Mistake(_tally(games.result), every, name="threshold-ignored")
    never = "You never back the away team."
    yield Mistake(_tally(games.result[bet & at_home]), never, name="never-away")
    for others in (True, (games.reach != 0) | ~at_home):
        yield Mistake(
            _tally(np.where(bet & at_home, 1, -1) * games.side * games.result * others),
            "You back the away team whenever you don't back the home team. The gap has to be "
            "below minus the threshold.",
            name="away-otherwise",
        )
    turned = "Your wins and losses are the wrong way round. Do you back the wrong side?"
    yield Mistake(_tally(-results), turned, name="wins-and-losses-swapped")
    home = "You settle every bet as a bet on the home team."
    yield Mistake(_tally(results * sides), home, name="always-home")
    won = "You settle on who won the game. A bet is settled against the spread."
    yield Mistake(_tally(sides * games.margin[bet]), won, name="settled-on-winner")
    own = "You settle against your forecast. A bet is settled against the spread."
    misses = games.margin - games.forecast
    for counted, tie in product((True, results != 0), (0, -0.1)):
        settled = (sides * misses[bet] + tie) * counted
        yield Mistake(_tally(settled), own, name="settled-on-forecast")
    yield Mistake(
        _tally(games.result[bet & (np.abs(games.margin - games.spread) > threshold)]),
        "You apply the threshold to the result too. It decides only whether you bet.",
        name="threshold-on-result",
    )
    for nudge in (-0.5, 0.5, -sides / 2, sides / 2):
        tied = "You take a tied game for a push. A push is a margin that equals the spread."
        yield Mistake(
            _tally((results + nudge) * (games.margin[bet] != 0)), tied, name="tie-as-push"
        )
    for tie in (-0.1, 0, 0.1):
        yield Mistake(
            _tally(results * sides * (games.forecast[bet] + tie)),
            "You back the team that you expect to win. Back the one that you expect to beat the "
            "spread.",
            name="backs-the-favourite",
        )
    margin, spread = games.margin[bet], games.spread[bet]
    for covered, counted, tie in product(
        (sides * margin - spread, sides * (margin + spread)), (True, results != 0), (0, -0.1)
    ):
        yield Mistake(
            _tally((covered + tie) * counted),
            "You settle some bets against minus the spread. It is the bookmaker's figure for the "
            "home team's margin: the hosts cover above it, and the visitors below it.",
            name="spread-negated",
        )
    high = "You bet only on the visitors. Does a forecast above the spread place a bet too?"
    yield Mistake(_tally(games.result[bet & ~at_home]), high, name="never-home")
    nearer = (np.abs(games.margin - games.spread) - np.abs(misses))[bet]
    for counted, tie in product((True, results != 0), (0, -0.1)):
        yield Mistake(
            _tally((nearer + tie) * counted),
            "You count a win when your forecast is nearer to the margin than the spread is. A bet "
            "wins whenever the margin falls on your side of the spread.",
            name="nearer-forecast-wins",
        )


def _expect_single_games(answer: Answer, games: Games, threshold: float) -> None:
    """Finds one game on which a record that no known mistake explains goes wrong."""
    rows = np.unique([games.side, games.reach, games.result], axis=1, return_index=True)[1]
    columns = games.forecast, games.spread, games.margin
    calls = [(*(column[[row]] for column in columns), threshold) for row in rows]
    for row, result in zip(rows, answer.each(calls)):
        seen = as_numbers(result, *NAMES)[:2]
        expected = _tally(games.result[row] * (games.reach[row] > 0))
        if not agrees(seen, expected):
            forecast, spread, margin = (column[row] for column in columns)
            raise NotYet(
                f"In one game with forecast {forecast:g}, spread {spread:g} and margin {margin}, "
                f"at threshold {threshold}, you count {seen[0]:g} won and {seen[1]:g} lost; "
                f"expected {expected[0]} and {expected[1]}.",
                otherwise=QUESTION,
            )


def _profit_mistakes(wins: float, losses: float, pushes: int) -> Iterator[Mistake]:
    yield Mistake(100 * (wins - losses), "That is a fair bet. A loss costs 110.", name="fair-bet")
    turned = "You have the two sums the wrong way round. It is the loss that comes to 110."
    yield Mistake(110 * wins - 100 * losses, turned, name="odds-reversed")
    back = "Getting your stake back is not profit."
    yield Mistake(210 * wins - 110 * losses, back, name="stake-as-profit")
    yield Mistake(100 * wins + 110 * losses, "You add the losses. They cost.", name="losses-added")
    charged = "You charge 110 for a push. It costs nothing."
    yield Mistake(100 * wins - 110 * (losses + pushes), charged, name="push-charged")
    kept = "You charge 110 for the bets that you win too. A winner gets the stake back."
    yield Mistake(100 * wins - 110 * (wins + losses), kept, name="stake-never-returned")


@chapter.exercise(points=2)
def check_betting_record(answer: Answer, rng: Generator) -> Steps:
    profits = []
    for threshold, built_for in [(3, 3), (1.5, 1.5), (0, 0), (50, 3)]:
        games = _games(rng, built_for)
        seen = answer.numbers(games.forecast, games.spread, games.margin, threshold, names=NAMES)
        results = games.result[(games.reach > 0) & (threshold == built_for)]
        if not agrees(seen[:2], _tally(results)):
            mistakes = list(_record_mistakes(games, threshold))
            if threshold == built_for and not any(agrees(seen[:2], m.value) for m in mistakes):
                _expect_single_games(answer, games, threshold)
            setting = f"For wins and losses in {len(games.side)} games, at threshold {threshold}"
            expect_close(seen[:2], _tally(results), setting, mistakes=mistakes, otherwise=QUESTION)
        profits.append((*seen, np.sum(results == 0)))
    yield Earned(1.5, "You place and settle the bets rightly, pushes included.")
    for wins, losses, profit, pushes in profits:
        expect_close(
            profit,
            np.dot([wins, losses], [100, -110]),
            f"For `profit`, after {wins:g} wins and {losses:g} losses",
            mistakes=_profit_mistakes(wins, losses, pushes),
            otherwise="Does a win gain 100, a loss cost 110, and a push change nothing?",
        )
    yield Earned(0.5, "Your profit allows for the bookmaker's cut.")
