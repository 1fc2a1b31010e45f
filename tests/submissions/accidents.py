"""What happens to a right notebook on its way to the instructor. None of it may cost a point."""

import copy

from nbformat.v4 import new_code_cell, new_markdown_cell

from classroom import blank, cell, position

ESSAY = "The pooled variance follows the large group."


def _insert(notebook, name, new, offset=1):
    notebook.cells.insert(position(notebook, name) + offset, new)


def answer_copied_above_its_stub(notebook):
    _insert(notebook, "ols", cell(blank(), "ols"))


def answer_copied_and_mended(notebook):
    wrong = copy.deepcopy(cell(notebook, "loss"))
    wrong.source = "def loss(b, X, y):\n    return 0"
    _insert(notebook, "loss", wrong, offset=0)


def answer_split_in_the_middle(notebook):
    first = cell(notebook, "ols_se")
    second = copy.deepcopy(first)
    lines = first.source.splitlines()
    first.source, second.source = "\n".join(lines[:3]), "\n".join(lines[3:])
    _insert(notebook, "ols_se", second)


def answer_retyped_at_the_end(notebook):
    answer = cell(notebook, "robust_se")
    notebook.cells.append(new_code_cell(answer.source))
    answer.source = cell(blank(), "robust_se").source


def answer_turned_to_markdown(notebook):
    cell(notebook, "partial_out").cell_type = "markdown"


def helper_defined_further_down(notebook):
    answer = cell(notebook, "gradient_descent")
    answer.source = answer.source.replace("np.zeros(", "origin(")
    notebook.cells.append(new_code_cell("def origin(k):\n    return np.zeros(k)"))


def check_cell_copied(notebook):
    _insert(notebook, "check_loss", copy.deepcopy(cell(notebook, "check_loss")))


def check_cell_edited(notebook):
    cell(notebook, "check_coverage").source = "print('skipped')"


def check_cell_deleted(notebook):
    del notebook.cells[position(notebook, "check_schooling_and_iq")]


def import_added_to_a_locked_cell(notebook):
    cell(notebook, "setup").source += "\nfrom numpy import absolute"
    answer = cell(notebook, "coverage")
    answer.source = answer.source.replace("np.abs", "absolute")


def imports_deleted(notebook):
    del notebook.cells[position(notebook, "imports")]


def essay_retyped_below(notebook):
    essay = cell(notebook, "why_robust")
    _insert(notebook, "why_robust", new_markdown_cell(essay.source))
    essay.source = "YOUR ANSWER HERE"


def cells_reversed(notebook):
    notebook.cells.reverse()


def saved_by_colab(notebook):
    notebook.cells.insert(0, new_markdown_cell('<a href="x"><img src="colab-badge.svg"></a>'))
    notebook.nbformat_minor = 0
    notebook.metadata.update(kernelspec={"name": "colab"}, widgets={"application/json": {}})
    for each in notebook.cells:
        each.metadata.id = each.pop("id", "")


def metadata_lost(notebook):
    for each in notebook.cells:
        each.metadata = {}
        each.pop("id", None)


# In an order in which any of them can be combined.
ACCIDENTS = [
    answer_copied_above_its_stub,
    answer_copied_and_mended,
    answer_split_in_the_middle,
    answer_retyped_at_the_end,
    answer_turned_to_markdown,
    helper_defined_further_down,
    check_cell_copied,
    check_cell_edited,
    check_cell_deleted,
    import_added_to_a_locked_cell,
    imports_deleted,
    essay_retyped_below,
    cells_reversed,
    saved_by_colab,
    metadata_lost,
]
