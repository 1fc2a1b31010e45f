"""What a figure plots, in the units of its data. No check looks at pixels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from simfirst.checks.answer import Answer
from simfirst.checks.failure import Cause, NotYet
from simfirst.checks.plain import Handle
from simfirst.checks.values import Array, wrong_form

WANTED = "the matplotlib `Axes` that you drew on"


@dataclass(frozen=True)
class Plot:
    """One panel. Each series is `(n, 2)` points, however matplotlib or pandas was asked for it.

    `lines` are joined points, `markers` loose ones, and `bars` the middle of each bar's far end.
    `ranges` has a row `(x0, y0, x1, y1)` for each error bar, `vlines` segment, two-point line and
    slice of a `fill_between`. `horizontals` and `verticals` are where reference lines stand.
    The ticks map each label to its position, and `labels` are those of the legend.
    """

    title: str
    xlabel: str
    ylabel: str
    xscale: str
    yscale: str
    xticks: dict[str, float]
    yticks: dict[str, float]
    labels: list[str]
    lines: list[Array]
    markers: list[Array]
    bars: list[Array]
    ranges: Array
    horizontals: list[float]
    verticals: list[float]

    @property
    def points(self) -> Array:
        """Those of every line, marker and bar."""
        return np.concatenate([np.empty((0, 2)), *self.lines, *self.markers, *self.bars])

    def shows(self, x: Any, y: Any, within: float = 1e-6) -> bool:
        """Whether each of these points is plotted, as any kind of mark."""
        wanted = np.column_stack(np.broadcast_arrays(x, y)).astype(float)
        near = np.abs(wanted[:, None] - self.points) <= within
        return bool(near.all(axis=2).any(axis=1).all())


def _finite(points: Any) -> Array:
    points = np.ma.filled(np.ma.asarray(points, dtype=float), np.nan).reshape(-1, 2)
    return points[np.isfinite(points).all(axis=1)]


def _slices(outline: Array) -> Iterator[list[float]]:
    for x in np.unique(outline[:, 0]):
        heights = outline[outline[:, 0] == x, 1]
        yield [x, heights.min(), x, heights.max()]


def _bar_ends(bars: Any) -> Array:
    is_flat = bars.orientation == "horizontal"
    ends = [
        (x + width, y + height / 2) if is_flat else (x + width / 2, y + height)
        for bar in bars
        for (x, y), width, height in [(bar.get_xy(), bar.get_width(), bar.get_height())]
    ]
    return _finite(ends)


def _marks(ax: Any) -> dict[str, Any]:
    from matplotlib.collections import LineCollection, PathCollection, PolyCollection
    from matplotlib.container import BarContainer

    found: dict[str, Any] = {name: [] for name in ("lines", "markers", "horizontals", "verticals")}
    ranges: list[Any] = []
    caps = [cap for each in ax.containers if hasattr(each, "has_yerr") for cap in each.lines[1]]
    for line in (line for line in ax.lines if line not in caps and line.get_visible()):
        points, transform = _finite(line.get_xydata()), line.get_transform()
        if transform is ax.get_yaxis_transform():
            found["horizontals"].append(float(points[0, 1]))
        elif transform is ax.get_xaxis_transform():
            found["verticals"].append(float(points[0, 0]))
        elif line.get_linestyle() == "None" or line.get_linewidth() == 0:
            found["markers"].append(points)
        else:
            if transform is not ax.transData:  # An `axline`, from one edge to the other.
                points = (transform - ax.transData).transform(points)
            found["lines"].append(points)
            ranges += [points.ravel()] * (len(points) == 2)
    for marks in ax.collections:
        if isinstance(marks, PathCollection):
            found["markers"].append(_finite(marks.get_offsets()))
        elif isinstance(marks, LineCollection):
            ranges += [ends.ravel() for ends in marks.get_segments() if len(ends) == 2]
        elif isinstance(marks, PolyCollection):
            ranges += [row for path in marks.get_paths() for row in _slices(_finite(path.vertices))]
    found["bars"] = [_bar_ends(bars) for bars in ax.containers if isinstance(bars, BarContainer)]
    return found | {"ranges": np.array(ranges, dtype=float).reshape(-1, 4)}


def _ticks(axis: Any) -> dict[str, float]:
    labels = (label.get_text() for label in axis.get_ticklabels())
    return dict(zip(labels, map(float, axis.get_ticklocs())))


def blank_figure() -> None:
    """A probe, so that an answer which draws on the current axes does not meet its earlier drawing.

    answer.ask(blank_figure)
    """
    import matplotlib.pyplot as plt

    plt.figure()


def contents(drawn: Any) -> dict[str, Any] | None:
    """The fields of a `Plot`, for an `Axes` or a figure with one panel. It runs as a probe."""
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    ax = drawn.axes[0] if isinstance(drawn, Figure) and len(drawn.axes) == 1 else drawn
    if not isinstance(ax, Axes):
        return None
    figure: Any = ax.figure
    titles = [ax.get_title("left"), ax.get_title("center"), ax.get_title("right")]
    legends = filter(None, [ax.get_legend(), *figure.legends])
    return _marks(ax) | {
        "title": next(filter(None, titles), figure.get_suptitle()),
        "xlabel": ax.get_xlabel(),
        "ylabel": ax.get_ylabel(),
        "xscale": ax.get_xscale(),
        "yscale": ax.get_yscale(),
        "xticks": _ticks(ax.xaxis),
        "yticks": _ticks(ax.yaxis),
        "labels": [text.get_text() for legend in legends for text in legend.get_texts()],
    }


def plot_of(drawn: Any) -> Plot:
    """For a lesson's task, where the figure is at hand.

    Task(3, seen=lambda ax: len(plot_of(ax).lines))
    """
    if (fields := contents(drawn)) is None:
        raise NotYet(f"That is not {WANTED}.", cause=Cause.FORM)
    return Plot(**fields)


def as_plot(answer: Answer, result: Any) -> Plot:
    """What an answer drew, given the `Axes` that it returned.

    plot = as_plot(answer, answer(table))
    if not plot.shows(years, means, within=0.001): ...
    """
    fields = answer.ask(contents, result) if isinstance(result, Handle) else None
    if fields is None:
        raise wrong_form(result, WANTED, "Your result")
    return Plot(**fields)
