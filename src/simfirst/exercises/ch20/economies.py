"""The simulated economy of the open analysis. Every draw has laws of its own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from simfirst.checks import Array

RANGES = {
    "age": (20, 60),
    "schooling": (8, 18),
    "past_earnings": (10, 50),
    "months_jobless": (0, 24),
    "local_unemployment": (2, 12),
    "commute": (5, 65),
}
BACKGROUND = list(RANGES)

LUCK = 4.5  # The SD of the part of earnings that no column explains.
PAY_PER_SKILL = 2.0  # The course adds one point of skill, and so this much of its effect.


@dataclass(frozen=True, repr=False)
class Economy:
    """What an analyst sees (`people`, `applicants`), and what only the simulator knows."""

    people: pd.DataFrame
    applicants: pd.DataFrame
    effect: float  # The ATE.
    uplift: Array  # Each applicant's own effect.
    untrained: Array  # Each applicant's expected earnings without the course.
    propensity: Array  # Each applicant's chance of enrolling, if left to choose.
    surprises: tuple[
        Array, Array
    ]  # People's earnings and enrolment, minus their true expectations.


def _standardised(values: Array) -> Array:
    return (values - values.mean()) / values.std()


def _bend(rng: Generator, position: Array) -> Array:
    """A valley or a hill."""
    return rng.choice([-1, 1]) * _standardised((position - rng.uniform(-0.1, 0.1)) ** 2)


def _ramp(rng: Generator, position: Array) -> Array:
    """A rise or a fall that levels off."""
    return rng.choice([-1, 1]) * _standardised(np.tanh(2 * (position - rng.uniform(-0.3, 0.3))))


def draw_economy(
    rng: Generator, n: int = 1500, *, spread: float = 0, effect: float | None = None
) -> Economy:
    """Records of `n` people, and `n` applicants. `spread` is the SD of their effects."""
    effect = float(rng.uniform(0, 5)) if effect is None else effect
    positions = rng.uniform(-1, 1, size=(len(RANGES), 2 * n))
    a, b, c, e, f, _ = rng.permutation(positions)

    prospects = 0.8 * _bend(rng, a) + 0.6 * _ramp(rng, b)
    propensity = 0.1 + 0.8 * expit(-1.6 * prospects)
    # Where effects vary, earnings vary more, so that high earnings don't give away a high effect.
    untrained = 30 + 2.5 * prospects + (1.5 + 0.75 * spread) * _ramp(rng, c)
    uplift = effect + spread * (0.8 * _bend(rng, e) + 0.6 * _ramp(rng, f))

    trained = (rng.random(2 * n) < propensity).astype(int)
    talent = rng.normal(size=2 * n)
    earnings = untrained + uplift * trained + PAY_PER_SKILL * talent + rng.normal(0, LUCK, 2 * n)
    expected = untrained + uplift * propensity

    low, high = np.array(list(RANGES.values())).T
    table = pd.DataFrame(low + (high - low) * (positions.T + 1) / 2, columns=BACKGROUND).round(1)
    records = table.assign(trained=trained, skill_test=5 + trained + talent, earnings=earnings)
    return Economy(
        people=records[:n].round(2),
        applicants=table[n:].reset_index(drop=True),
        effect=effect,
        uplift=uplift[n:],
        untrained=untrained[n:],
        propensity=propensity[n:],
        surprises=((earnings - expected)[:n], (trained - propensity)[:n]),
    )
