"""Which parts of a lesson get a slide, and what goes with each."""

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from simfirst.publishing.slides import slides_of


def printing(text, **metadata):
    return new_code_cell(outputs=[new_output("stream", text=text)], metadata=metadata)


def deck(*cells):
    """The slides after the title, as kind, heading and text."""
    cells = [new_markdown_cell(c) if isinstance(c, str) else c for c in ("# Title", *cells)]
    _, *slides = slides_of(new_notebook(cells=cells))
    return [(slide.kind, slide.heading, slide.body.striptags()) for slide in slides]


def test_a_result_has_its_reading_and_a_formula_does_not_repeat_it():
    assert deck(printing("a 1\ndtype: int64"), "It is one. In general:\n\n$$1$$") == [
        ("result", "Title", "a 1It is one."),
        ("formula", "Title", "In general: 1"),
    ]


def test_a_skipped_cell_has_no_slide():
    assert deck(printing("loaded", slideshow={"slide_type": "skip"}), "We go on.") == []


def test_code_has_a_slide_only_if_its_author_asks():
    asked = new_code_cell("a < b", metadata={"slideshow": {"slide_type": "slide"}})
    assert deck(new_code_cell("c = 1"), asked) == [("code", "Title", "a < b")]


def test_a_definition_has_one_slide_and_other_prose_has_none():
    assert deck("We begin.\n\nIt is a **cell**.\n\nThis is a **sum**:\n\n$$1$$") == [
        ("terms", "Title", "It is a cell."),
        ("formula", "Title", "This is a sum: 1"),
    ]


def test_a_list_and_a_quoted_rule_have_their_lead_and_the_nearest_heading():
    assert deck("## Part\n\nWe need:\n\n- luck\n\n### Rule\n\n> Be fair.") == [
        ("terms", "Part", "We need: luck"),
        ("terms", "Rule", "Be fair."),
    ]


def test_the_sentence_after_a_formula_is_shown_once_and_a_power_is_not_bold():
    assert deck("$$1$$\n\nHere $x$ is **one**. We use `x**2` and `y**2`.") == [
        ("formula", "Title", "1 Here x is one.")
    ]


def test_a_closing_remark_about_the_next_cell_is_left_out():
    assert deck("It is a **graph**. The next cell draws it.") == [
        ("terms", "Title", "It is a graph.")
    ]


def test_what_is_printed_before_a_report_is_a_result_and_the_reports_title_is_left_out():
    report = printing("OLS: 7\n\n  First Stage Results \n" + "=" * 30 + "\na\nb\nc\nd\n")
    assert deck(report, "It is high.") == [
        ("figure", "Title", "a b c d"),
        ("result", "Title", "OLS: 7It is high."),
    ]
