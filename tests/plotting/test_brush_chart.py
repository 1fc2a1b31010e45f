"""The collider chart of 06-dags answers to a real mouse, in a JupyterLab with no network."""

import re

import nbformat
import numpy as np
import pandas as pd
import pytest

from assignments import read
from browser import open_notebook, run_all_cells

pytest_plugins = ["browser"]

VEGA_LITE = "application/vnd.vegalite.v5+json"


@pytest.fixture
def chart_cells():
    cells = read("notebooks", "06-dags").cells
    return [cell for cell in cells if "brush-chart" in cell.metadata.get("tags", [])]


@pytest.fixture
def actors(chart_cells):
    (rows,) = chart_cells[-1].outputs[0].data[VEGA_LITE]["datasets"].values()
    return pd.DataFrame(rows)


def fitted(rows):
    return np.polyfit(rows["looks"], rows["talent"], 1)[0]


class Chart:
    """The chart as a reader sees it, measured from the drawn SVG."""

    def __init__(self, page):
        self.page = page
        self.svg = page.locator(".jp-OutputArea svg.marks")
        self.label = self.svg.locator(".mark-text.role-mark text")
        self.line = self.svg.locator(".mark-line path")
        self.label.wait_for()
        self.svg.evaluate("svg => svg.scrollIntoView({block: 'center'})")

    def slope_of_line(self):
        x0, y0, x1, y1 = map(float, re.findall(r"-?[\d.]+", self.line.get_attribute("d")))
        # Both axes run from -4 to 4, over 300 and 280 pixels, and SVG counts downwards.
        return -((y1 - y0) / 280) / ((x1 - x0) / 300)

    def slope_in_label(self):
        return float(self.label.text_content().removeprefix("slope ").replace("−", "-"))

    def point(self, fame):
        """Where this value of fame lies on the screen, read from the histogram's bars."""
        bar = self.svg.locator('.mark-rect path[aria-label*="fame (score): 0 – 0.25"]')
        box = bar.bounding_box()
        next_bar = self.svg.locator('.mark-rect path[aria-label*="fame (score): 1 – 1.25"]')
        unit = next_bar.bounding_box()["x"] - box["x"]
        return box["x"] + fame * unit, box["y"] + box["height"] / 2

    def drag(self, start, end):
        self.page.mouse.move(*self.point(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(end), steps=5)
        self.page.mouse.up()

    def expect_slope(self, slope, within):
        for _ in range(100):
            if abs(self.slope_of_line() - slope) <= within:
                break
            self.page.wait_for_timeout(100)
        assert self.slope_of_line() == pytest.approx(slope, abs=within)
        assert self.slope_in_label() == pytest.approx(self.slope_of_line(), abs=0.01)


def test_the_saved_chart_carries_its_own_data_and_follows_a_static_picture(chart_cells, actors):
    assert actors.shape == (1000, 3) and actors.equals(actors.round(2))
    code = [cell for cell in read("notebooks", "06-dags").cells if cell.cell_type == "code"]
    before = code[code.index(chart_cells[-2]) - 1]
    assert "fame" in before.source and "image/png" in before.outputs[0].data


def test_dragging_the_brush_refits_the_line(chart_cells, actors, jupyterlab, lab_page):
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(cell.source) for cell in chart_cells],
        metadata={"kernelspec": read("notebooks", "06-dags").metadata.kernelspec},
    )
    nbformat.write(notebook, jupyterlab.folder / "chart.ipynb")
    open_notebook(lab_page, jupyterlab, "chart.ipynb")
    run_all_cells(lab_page)

    chart = Chart(lab_page)
    assert abs(fitted(actors)) < 0.1
    chart.expect_slope(fitted(actors), within=0.005)

    chart.drag(-0.5, 0.5)
    middle = actors[actors["fame"].between(-0.5, 0.5)]
    assert fitted(middle) < -0.6
    chart.expect_slope(fitted(middle), within=0.03)

    line_before = chart.line.get_attribute("d")
    chart.drag(0, 1.5)  # from inside the band, which slides it
    chart.expect_slope(fitted(actors[actors["fame"].between(1, 2)]), within=0.03)
    assert chart.line.get_attribute("d") != line_before

    lab_page.mouse.dblclick(*chart.point(-2))
    chart.expect_slope(fitted(actors), within=0.005)
