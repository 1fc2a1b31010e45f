"""The table on which `stones_needed` is tried a second time."""

import numpy as np

from simfirst import datasets
from simfirst.exercises.ch01.surveys import PLANTED_SDS, repriced


def test_both_divisors_give_the_same_size_for_every_planted_sd():
    rows = repriced(datasets.load("diamonds"), np.random.default_rng(0))
    prices = rows.groupby("cut")["price"]
    assert set(prices.std().round()) <= set(PLANTED_SDS) and prices.size().min() > 1000
    sizes = (1.96 * np.array(PLANTED_SDS) / 400) ** 2
    assert np.array_equal(np.ceil(sizes * (1 - 1 / 1000) - 0.02), np.ceil(sizes + 0.02))
