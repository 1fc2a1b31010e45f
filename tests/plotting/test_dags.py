"""Causal diagrams say what was described, stay legible, and explain a bad description."""

import subprocess
import sys
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from simfirst.exercises.ch06 import graphs, paths
from simfirst.plotting import draw_dag
from simfirst.plotting.dags import ACCENT, SHADE, parse_dag

TRIANGLE = "ability -> school -> wage; ability -> wage"
DIAGRAMS = [
    "alone",
    "x <- z -> y",
    "talent -> hired <- looks",
    TRIANGLE,
    "quarter of birth -> school -> wage; school <- ability -> wage",
    "grandparents -> parents -> children; grandparents -> children; parents <- area -> children",
    "x -> y; x <- a -> m <- b -> y",
    "a -> b -> c -> d; a -> c; a -> d; b -> d",
    "z -> x -> m -> y; x <- a -> b -> y; m -> d; x -> c <- y; p -> y",
]


def drawn(description, size=(5, 3), **options):
    figure = Figure(figsize=size, layout="constrained")
    ax = figure.subplots()
    draw_dag(description, ax=ax, **options)
    figure.draw_without_rendering()
    return ax


def frames(ax):
    return {label.get_gid(): label.get_bbox_patch() for label in ax.texts}


def arrows(ax):
    return [patch for patch in ax.patches if isinstance(patch, FancyArrowPatch)]


def assert_legible(ax, description):
    boxes = {name: frame.get_window_extent() for name, frame in frames(ax).items()}
    for box in boxes.values():
        assert ax.bbox.count_contains(box.corners()) == 4
    assert not any(a.overlaps(b) for a, b in combinations(boxes.values(), 2))
    for (cause, effect), arrow in zip(parse_dag(description)[1], arrows(ax), strict=True):
        outline = arrow.get_transform().transform_path(arrow.get_path())
        shaft, head = outline.to_polygons(closed_only=False)
        assert not frames(ax)[effect].contains_point(head[1], radius=0), "the tip is hidden"
        assert boxes[effect].padded(8).contains(*head[1]), "the tip is far from its effect"
        for name in boxes.keys() - {cause, effect}:
            assert not type(outline)(shaft).intersects_bbox(boxes[name], filled=False), name


def test_chains_run_both_ways_and_names_hold_spaces():
    assert parse_dag(" birth  quarter->school <- well-off\n\nwage; birth quarter -> school;") == (
        ["birth quarter", "school", "well-off", "wage"],
        [("birth quarter", "school"), ("well-off", "school")],
    )


@pytest.mark.parametrize("size", [(7, 3.8), (2.8, 2)])
@pytest.mark.parametrize("description", DIAGRAMS)
def test_the_automatic_layout_is_legible(description, size):
    assert_legible(drawn(description, size), description)


def test_the_random_graphs_that_a_failed_check_draws_are_legible():
    for problem in graphs.problems(np.random.default_rng(0), with_unseen=True)[-8:]:
        description = paths.written(problem.edges)
        assert_legible(drawn(description, (6, 2.6), unseen=problem.unseen), description)


def test_an_arrow_bends_round_a_node_placed_in_its_way():
    ax = drawn(TRIANGLE, positions={"ability": (0, 0), "school": (1, 0), "wage": (2, 0)})
    assert_legible(ax, TRIANGLE)
    assert len({label.get_position()[1] for label in ax.texts}) == 1


def test_unseen_controlled_and_highlighted_parts_stand_out():
    ax = drawn(TRIANGLE, unseen=["ability"], controlled="school", highlight="wage <- ability")
    assert [f.get_linestyle() == "--" for f in frames(ax).values()] == [True, False, False]
    assert [to_hex(f.get_facecolor()) == SHADE for f in frames(ax).values()] == [False, True, False]
    assert [to_hex(a.get_edgecolor()) == ACCENT.lower() for a in arrows(ax)] == [False, False, True]


def test_without_axes_it_makes_one_titled_figure():
    plt.switch_backend("agg")
    plt.close("all")
    assert draw_dag(TRIANGLE, title="Ability opens a back door") is None
    assert len(plt.get_fignums()) == 1
    assert "Ability opens a back door" in {plt.gca().get_title(side) for side in ("left", "center")}
    plt.close("all")


@pytest.mark.parametrize(
    ("description", "options", "message"),
    [
        ("a -> b -> c -> a", {}, "no cycles, and this has one: a -> b -> c -> a"),
        ("a -> a", {}, "a -> a"),
        (" ; ", {}, "empty"),
        *[(bad, {}, "Cannot read") for bad in ("a ->", "a => b", "a --> b", "a <-> b", "a → b")],
        ("a -> b", {"unseen": ["c"]}, "unseen names 'c', but the DAG has only: a, b"),
        ("a -> b", {"controlled": ["B"]}, "controlled names 'B'"),
        ("a -> b", {"highlight": "b -> a"}, '"b -> a", which is not in the DAG'),
        ("a -> b", {"positions": {"a": (0, 0)}}, "add: b"),
        ("a -> b", {"positions": {"a": (0, 0), "b": (0, 0)}}, "same place"),
    ],
)
def test_a_bad_description_is_explained(description, options, message):
    with pytest.raises(ValueError, match=message):
        draw_dag(description, **options)


def test_importing_the_package_loads_neither_pyplot_nor_networkx():
    code = (
        "import sys, simfirst.plotting; print({'networkx', 'matplotlib.pyplot'} & {*sys.modules})"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout.strip() == "set()", result.stderr
