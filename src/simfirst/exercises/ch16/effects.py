"""The simulated firm, whose course has an effect that we choose."""

import numpy as np
import pandas as pd
from numpy.random import Generator


def workers(rng: Generator, n: int, effect: float) -> pd.DataFrame:
    """The assignment's diagram. Half of the course's `effect` on pay passes through skill."""
    experience, degree = rng.uniform(0, 30, n), rng.integers(2, size=n)
    prime = np.sin(np.pi * experience / 30)
    course = (rng.random(n) < 0.1 + 0.55 * prime + 0.25 * degree).astype(int)
    skill = effect / 2 * course + rng.normal(scale=0.7, size=n)
    pay = 25 + effect / 2 * course + skill + 7 * prime + 3 * degree + rng.normal(scale=0.7, size=n)
    car = pay / 2 + rng.normal(scale=0.3, size=n)
    return pd.DataFrame(
        dict(course=course, experience=experience, degree=degree, skill=skill, car=car, pay=pay)
    )
