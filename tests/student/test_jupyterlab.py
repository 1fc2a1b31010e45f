"""A student works an exercise in JupyterLab, in real Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from assignments import ROOT
from browser import PATIENCE, open_notebook
from classroom import CHAPTER, blank, position

pytest_plugins = ["browser"]

WRONG = "def loss(b, X, y): return np.sum((y - X @ b) ** 2)"
RIGHT = WRONG.replace("sum", "mean")


def luminance(colour):
    shares = [float(part) / 255 for part in re.findall(r"[\d.]+", colour)[:3]]
    return sum(weight * share**2.2 for weight, share in zip((0.2126, 0.7152, 0.0722), shares))


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_a_wrong_answer_is_diagnosed_and_then_mended(lab_page, jupyterlab, theme):
    page = lab_page
    shutil.copy(ROOT / "release" / CHAPTER / f"{CHAPTER}.ipynb", jupyterlab.folder)
    open_notebook(page, jupyterlab, f"{CHAPTER}.ipynb")
    page.evaluate(
        "theme => window.jupyterapp.commands.execute('apputils:change-theme', {theme})",
        f"JupyterLab {theme}",
    )
    page.wait_for_selector(f"body[data-jp-theme-name='JupyterLab {theme}']", state="attached")
    page.wait_for_selector("#jupyterlab-splash", state="detached")
    cells, at = page.locator(".jp-Notebook .jp-Cell"), position(blank(), "loss")
    prompt, answer, verdict = cells.nth(at - 1), cells.nth(at), cells.nth(at + 1).locator("strong")

    def run(cell, code=None):
        cell.locator(".cm-content").click()
        if code:
            page.keyboard.press("ControlOrMeta+a")
            page.keyboard.insert_text(code)
        page.keyboard.press("Shift+Enter")

    run(cells.nth(position(blank(), "imports")))
    run(answer, WRONG)
    page.keyboard.press("Shift+Enter")
    expect(verdict).to_have_text("Not yet: 1 of 2 points.", timeout=PATIENCE * 1000)
    expect(cells.nth(at + 1)).to_contain_text("sum of the squares")

    hint = prompt.locator(".jp-RenderedMarkdown").get_by_text("Subtract, square, average")
    expect(hint).to_be_hidden()
    prompt.locator("summary", has_text="Hint 2").click()
    expect(hint).to_be_visible()
    page.screenshot(path=jupyterlab.folder / "diagnosis.png")

    ink = luminance(verdict.evaluate("node => getComputedStyle(node).color"))
    notebook = page.locator(".jp-Notebook")
    paper = luminance(notebook.evaluate("node => getComputedStyle(node).backgroundColor"))
    assert (ink > paper) == (theme == "Dark")
    assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) > 7

    run(answer, RIGHT)
    page.keyboard.press("Shift+Enter")
    expect(verdict).to_have_text("Right: 2 of 2 points.", timeout=PATIENCE * 1000)
