"""Pictures of what a failed check saw, beside what it expected."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from simfirst.checks.failure import Picture
from simfirst.checks.values import Array
from simfirst.plotting import TRUTH


def histogram(
    yours: Array,
    xlabel: str,
    *,
    expected: Array | None = None,
    truth: float | None = None,
    landmarks: Mapping[str, float] | None = None,
) -> Picture:
    """The student's draws, with a right answer's in outline, and the truth and its rivals as lines.

    histogram(estimates, "estimate", truth=effect, landmarks={"OLS": naive})
    """

    def draw(ax: Any) -> None:
        ranges = [np.quantile(d, [0.002, 0.998]) for d in (yours, expected) if d is not None]
        edges = np.histogram_bin_edges(np.concatenate(ranges), bins=50)
        ax.hist(yours, edges, weights=np.full(len(yours), 1 / len(yours)), label="yours")
        if expected is not None:
            weights = np.full(len(expected), 1 / len(expected))
            ax.hist(expected, edges, weights=weights, histtype="step", lw=1.8, label="expected")
        if truth is not None:
            ax.axvline(truth, **TRUTH, label="truth")
        for number, (name, value) in enumerate((landmarks or {}).items(), start=2):
            ax.axvline(value, color=f"C{number}", linewidth=1.2, label=name)
        ax.set(xlabel=xlabel, ylabel="share of draws")
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))

    return draw


def curves(x: Array, lines: Mapping[str, Array], xlabel: str, ylabel: str) -> Picture:
    """One line for each label, such as "yours" and "expected"."""

    def draw(ax: Any) -> None:
        for label, y in lines.items():
            ax.plot(x, y, marker="o" if len(x) <= 20 else None, label=label)
        ax.set(xlabel=xlabel, ylabel=ylabel)
        ax.legend()

    return draw
