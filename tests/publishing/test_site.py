"""The web site and the slides, in real Chromium with no network."""

import functools
import http.server
import threading

import pytest
from playwright.sync_api import expect

from assignments import CHAPTERS, read
from browser import confined_page
from classroom import CHAPTER
from simfirst.course import lesson

pytest_plugins = ["browser"]

SLOWLY = {"timeout": 60_000}


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture
def page(edition, chromium):
    """`page.visit("index")`. The test fails on a script's error, or a request that fails."""
    handler = functools.partial(Quiet, directory=edition / "docs")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        site, faults = f"http://127.0.0.1:{server.server_port}", []
        page = confined_page(chromium, site, faults)
        page.on("pageerror", lambda error: faults.append((page.url, error)))
        page.on("response", lambda r: r.status < 400 or "favicon" in r.url or faults.append(r.url))
        page.visit = lambda name, query="": page.goto(f"{site}/{name}.html{query}")
        yield page
        server.shutdown()
    assert not faults


def test_every_page_fits_a_phone_with_its_figures_and_formulas(page):
    page.set_viewport_size({"width": 375, "height": 700})
    names = ["index", "students", "syllabus", "glossary", "data"]
    for name in (*names, *(p for c in CHAPTERS for p in (f"lessons/{c}", f"assignments/{c}/{c}"))):
        page.visit(name)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, name
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)"), name
        drawn = "".join(page.locator("math").all_text_contents())
        assert "\\" not in drawn and "&" not in drawn, f"{name} has LaTeX that was not understood"


@pytest.mark.parametrize(
    "query, first",
    [("p-value", "lessons/02-"), ("collider", "lessons/06-"), ("ols_se", "assignments/03-")],
)
def test_a_search_finds_the_place_that_teaches_it_first(page, query, first):
    page.visit("search", f"?q={query}")
    assert page.locator("#search-results li a").first.get_attribute("href").startswith(first)
    expect(page.locator("#search-results li").first.locator(".context")).to_be_visible(**SLOWLY)


def test_a_root_covers_a_fraction_in_the_sites_own_font(page):
    from simfirst.reports import formulas

    page.visit(f"lessons/{CHAPTER}")
    root = formulas.mathml(r"\sqrt{\frac{a}{n}} \Big(\frac{a}{n}\Big)^2", True)
    page.evaluate("html => document.querySelector('article').innerHTML = html", root)
    page.evaluate("document.fonts.ready")
    session = page.context.new_cdp_session(page)
    session.send("DOM.enable"), session.send("CSS.enable")
    top = session.send("DOM.getDocument")["root"]["nodeId"]
    letter = session.send("DOM.querySelector", {"nodeId": top, "selector": "mi"})
    (font,) = session.send("CSS.getPlatformFontsForNode", letter)["fonts"]
    assert font["isCustomFont"]
    bracket, fraction = (page.locator(tag).last.bounding_box()["height"] for tag in ("mo", "mfrac"))
    assert bracket > 0.85 * fraction


def test_a_lesson_folds_its_answers_styles_its_tables_and_enlarges_its_figures(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.visit(f"lessons/{CHAPTER}")
    predictions = sum(lesson.PREDICTION in cell.source for cell in read("notebooks", CHAPTER).cells)
    expect(page.locator("details.answer")).to_have_count(predictions)
    assert not page.locator("details.answer details.answer, details.answer h2").count()
    output = page.locator("details.answer .cell_output").first
    expect(output).to_be_hidden()
    page.locator("details.answer summary").first.click()
    expect(output).to_be_visible()
    expect(page.locator(".cell_output td").first).to_have_css("text-align", "right")
    page.locator(".cell_output img:visible").first.click()
    assert page.locator("dialog img").bounding_box()["width"] > 500
    page.locator("dialog").click()
    expect(page.locator("dialog")).to_be_hidden()


def test_a_lesson_and_its_assignment_download_under_different_names(page):
    page.visit(f"lessons/{CHAPTER}")
    names = []
    for _ in range(2):
        with page.expect_download() as download:
            page.locator(".links").get_by_text("Download").click()
        names.append(download.value.suggested_filename)
        if len(names) == 1:
            page.locator(".links").get_by_text("Assignment").click()
    assert names == [f"{CHAPTER}-lesson.ipynb", f"{CHAPTER}.ipynb"]
    expect(page.locator("article")).to_contain_text("Exercise 3 (3 points)")


def test_the_chart_is_drawn_beside_sphinxs_scripts(page):
    page.visit("lessons/06-dags", "?highlight=collider")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    expect(page.locator(".chart canvas, .chart svg.marks")).to_be_visible(**SLOWLY)


def test_each_deck_has_the_lessons_parts_in_a_size_that_a_room_can_read(page, edition):
    page.set_viewport_size({"width": 1280, "height": 720})
    small = []
    for chapter in CHAPTERS:
        cells = read("notebooks", chapter).cells
        shown = [cell for cell in cells if "your_turn(" not in cell.source]
        page.visit(f"slides/{chapter}")
        page.wait_for_selector("body[data-fitted]", state="attached")
        figures = sum("image/png" in o.get("data", {}) for c in shown for o in c.get("outputs", ()))
        text = "".join(cell.source for cell in cells if cell.cell_type == "markdown")
        counts = {
            kind: page.locator(f"section.{kind}").count()
            for kind in ("figure", "prediction", "answer", "take-aways")
        }
        assert counts["figure"] >= figures and counts["take-aways"], chapter
        assert counts["prediction"] == counts["answer"] == text.count(lesson.PREDICTION), chapter
        for part, least in [(".body", 22), (".body > pre", 18.7)]:
            sizes = page.locator(part).evaluate_all(
                "all => all.map(b => parseFloat(getComputedStyle(b).fontSize))"
            )
            small += [(chapter, part, at, size) for at, size in enumerate(sizes) if size < least]
    assert not small
    page.keyboard.press("ArrowRight")
    expect(page.locator("section").nth(1)).to_be_visible()
    expect(page.locator("section").first).to_be_hidden()
