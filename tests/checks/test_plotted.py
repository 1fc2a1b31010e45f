"""What a check reads from a student's figure."""

import pytest
from matplotlib.figure import Figure

from simfirst.checks.plotted import plot_of


@pytest.mark.parametrize(
    ("style", "n_lines"), [({"linestyle": ""}, 0), ({"linewidth": 0}, 0), ({"linewidth": 1}, 1)]
)
def test_markers_count_as_a_line_only_if_one_is_seen(style, n_lines):
    ax = Figure().subplots()
    ax.plot([1, 2, 3], [4, 6, 5], marker="o", **style)
    plot = plot_of(ax)
    assert (len(plot.lines), len(plot.markers)) == (n_lines, 1 - n_lines)
