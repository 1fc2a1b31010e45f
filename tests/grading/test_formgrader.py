"""An instructor marks a written answer in nbgrader's formgrader, in real Chromium."""

import pytest
from playwright.sync_api import expect

from browser import PATIENCE, confined_page
from classroom import (
    CHAPTER,
    command,
    grade,
    hand_in,
    make_course,
    rows,
    solved,
    with_code,
    written,
)
from simfirst.course.folder import Course
from simfirst.gradebook import records
from simfirst.grading.marking import take_marks
from simfirst.reports import feedback

pytest_plugins = ["browser"]

SCRIPTS = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"


@pytest.fixture
def served(tmp_path):
    course = make_course(tmp_path / "course")
    notebook = solved(why_robust=f"The variances differ, so a<b. {SCRIPTS}")
    code = (
        f"from IPython.display import *\ndisplay(HTML({SCRIPTS!r}), Javascript('window.ran = 1'))"
    )
    grade(course, {"ann": with_code(code, notebook=notebook)})
    # A total by hand must not disturb the formgrader's page.
    grade(course, {"cy": b"%PDF"})
    typed = written(tmp_path / "marks.csv", "student,question,points\ncy,total,5\n")
    take_marks(course, CHAPTER, [typed])
    hand_in(course.root / "submitted", f"bob/{CHAPTER}", solved(ols="ols = print"))
    return course.root


def test_a_mark_entered_in_the_formgrader_reaches_the_export_and_the_feedback(chromium, jupyterlab):
    course = Course.at(jupyterlab.folder)
    with course.gradebook() as book:
        submission = book.find_submission_notebook(CHAPTER, CHAPTER, "ann").id
    page = confined_page(chromium, jupyterlab.origin, refused=[])
    page.goto(f"{jupyterlab.origin}/lab?token={jupyterlab.token}")  # Logs in.
    page.goto(f"{jupyterlab.origin}/formgrader/submissions/{submission}/")
    expect(page.get_by_text("The variances differ")).to_be_visible()
    expect(page.locator("blockquote", has_text="Rubric.").first).to_be_visible()
    expect(page.locator("#check_ols")).to_have_attribute(
        "placeholder", "3", timeout=PATIENCE * 1000
    )

    # The second essay is blank, but waits for a marker since the long string could be its answer.
    typed = {"#why_robust": "2.5", "#why_robust-comment": "Say which.", "#what_iq_settles": "0"}
    for field, text in typed.items():
        page.fill(field, text)
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator(field).blur()
    assert page.evaluate("window.ran") is None
    with course.gradebook() as book:
        unreadable = book.find_submission_notebook(CHAPTER, CHAPTER, "cy").id
    page.goto(f"{jupyterlab.origin}/formgrader/submissions/{unreadable}/")
    expect(page.get_by_text("is a PDF, not a notebook")).to_be_visible()
    expect(page.locator("#why_robust.needs_manual_grade")).to_be_visible(timeout=PATIENCE * 1000)
    page.fill("#why_robust", "1")
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.locator("#why_robust").blur()

    # This is the request that the formgrader's Autograde button makes.
    button = f"{jupyterlab.origin}/formgrader/api/submission/{CHAPTER}/bob/autograde"
    reply = page.request.post(button, headers={"Authorization": f"token {jupyterlab.token}"})
    assert reply.json()["success"], reply.text()
    assert records.load(course, CHAPTER, "bob").score == 17

    command(course.root, "simfirst", "export", "03")
    totals = [row["total"] for row in rows(course.root / "exports" / f"{CHAPTER}.csv")]
    assert totals == ["22.5", "17", "5"]
    phone = chromium.new_page(viewport={"width": 360, "height": 700})
    phone.set_content(feedback.path(course, CHAPTER, "ann").read_text(encoding="utf-8"))
    for words in ("22.5 of 26 points", "Say which.", SCRIPTS):
        expect(phone.get_by_text(words)).to_be_visible()
    assert "Rubric" not in phone.content() and phone.evaluate("window.ran") is None
    assert phone.evaluate("document.documentElement.scrollWidth") <= 360
