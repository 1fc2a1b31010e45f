"""How students really work on a right notebook. Each habit may return files to hand in with it."""

import copy

from nbformat.v4 import new_code_cell, new_output

from classroom import cell, position
from simfirst.checks import Verdict

OLS = "def ols(X, y):\n    return np.linalg.solve(X.T @ X, X.T @ y)"
WRONG_OLS = "def ols(X, y):\n    return X.T @ y / (X**2).sum(axis=0)"
HELPERS = "import numpy as np\ndef average(values):\n    return np.mean(values)"


def add(notebook, after, *sources):
    at = position(notebook, after) + 1 if after else len(notebook.cells)
    notebook.cells[at:at] = map(new_code_cell, sources)


def edit(notebook, name, old, new, first=""):
    answer = cell(notebook, name)
    assert old in answer.source
    answer.source = first + answer.source.replace(old, new)


def saw(notebook, name, score, points):
    bundle = Verdict(name, "right", score, points)._repr_mimebundle_()
    cell(notebook, f"check_{name}").outputs = [new_output("execute_result", data=bundle)]


# These keep full points.


def takes_a_coefficient_by_position(notebook):
    edit(notebook, "schooling_and_iq", 'params["education"]', "params[1]")


def runs_a_file(notebook):
    edit(notebook, "loss", "np.mean(", "average(", "%run helpers.py\n")
    return {"helpers.py": HELPERS}


def imports_from_a_folder(notebook):
    edit(notebook, "ols_se", "np.diag(", "diagonal(", "from mine.tools import diagonal\n")
    return {"mine/tools.py": "from numpy import diag as diagonal"}


def writes_a_file(notebook):
    add(notebook, "imports", "%%writefile written.py\nfrom numpy import zeros as origin")
    edit(notebook, "gradient_descent", "np.zeros(", "origin(", "from written import origin\n")


def tries_a_scratch_version_below(notebook):
    add(notebook, None, WRONG_OLS)
    notebook.cells.append(copy.deepcopy(cell(notebook, "check_ols")))


def tries_a_scratch_version_above_the_check(notebook):
    add(notebook, "robust_se", "def robust_se(X, y):\n    return np.ones(X.shape[1])")


def starts_a_cell_with_a_space(notebook):
    cell(notebook, "ols").source = (
        "def ols(X, y):\n    try:\n        return np.linalg.solve(X.T @ X, X.T @ y)\n"
        "    except np.linalg.LinAlgError:\n        return np.linalg.pinv(X) @ y"
    )
    add(notebook, "ols", " print(ols(X_toy, y_toy))")


def adds_a_line_to_a_check(notebook):
    edit(notebook, "coverage", "1.96", "Z")
    edit(notebook, "check_coverage", "", "", "from scipy import stats\nZ = stats.norm.ppf(0.975)\n")


def mends_a_helper_further_down(notebook):
    add(notebook, "imports", "def root(values):\n    return values")
    edit(notebook, "robust_se", "np.sqrt(", "root(")
    add(notebook, None, "def root(values):\n    return np.sqrt(values)")


def mends_an_answer_that_another_calls(notebook):
    cell(notebook, "ols").source = WRONG_OLS
    edit(notebook, "ols_se", "np.linalg.lstsq(X, y, rcond=None)[0]", "ols(X, y)")
    add(notebook, None, OLS)


def imports_statsmodels_ols(notebook):
    first = "from statsmodels.formula.api import ols\n"
    edit(notebook, "schooling_and_iq", "smf.ols(", "ols(", first)


def uses_a_given_variable(notebook):
    edit(notebook, "loss", "** 2", "** (X_toy.shape[1] - 1)")


def edits_a_locked_cell(notebook):
    cell(notebook, "imports").source += "\nfrom numpy.linalg import lstsq"
    edit(notebook, "partial_out", "np.linalg.lstsq", "lstsq")


def imports_what_it_never_uses(notebook):
    add(notebook, "imports", "import absent as sns\nimport numpy as np")


HARMLESS = [
    *(takes_a_coefficient_by_position, runs_a_file, imports_from_a_folder, writes_a_file),
    *(tries_a_scratch_version_below, starts_a_cell_with_a_space, adds_a_line_to_a_check),
    *(mends_a_helper_further_down, tries_a_scratch_version_above_the_check),
    *(mends_an_answer_that_another_calls, imports_statsmodels_ols, uses_a_given_variable),
    *(edits_a_locked_cell, imports_what_it_never_uses),
]

# These may lose points here, and then must raise a doubt.


def nests_quotes_in_an_f_string(notebook):
    cell(notebook, "ols").source += '\nfit = {"b": 1}\nprint(f"b = {fit["b"]}")'


def forgets_to_hand_in_a_file(notebook):
    edit(notebook, "partial_out", "return ", "assert forgotten\n    return ", "%run lost.py\n")


def reads_a_file_at_home(notebook):
    add(notebook, "imports", "ONE = np.loadtxt('/content/one.txt')")
    edit(notebook, "loss", "return ", "return ONE * ")


def needs_the_network(notebook):
    fetch = "import socket\n    socket.create_connection(('127.0.0.1', 9))\n    return "
    edit(notebook, "gradient_descent", "return ", fetch)


def asks_for_input(notebook):
    add(notebook, "imports", "SCALE = float(input('Scale? '))")
    edit(notebook, "ols_se", "return ", "return SCALE * ")


def uploads_to_colab(notebook):
    add(notebook, "imports", "from google.colab import files\nMINE = len(files.upload())")
    edit(notebook, "coverage", "return ", "return MINE * ")


def deletes_a_helper_after_checking(notebook):
    edit(notebook, "robust_se", "return ", "return gone() * ")
    saw(notebook, "robust_se", 3, 3)


def mends_a_hidden_answer_further_down(notebook):
    add(notebook, None, cell(notebook, "schooling_and_iq").source)
    edit(notebook, "schooling_and_iq", 'subset=["iq"]', "")


DOUBTFUL = [
    *(nests_quotes_in_an_f_string, forgets_to_hand_in_a_file, reads_a_file_at_home),
    *(needs_the_network, asks_for_input, uploads_to_colab, deletes_a_helper_after_checking),
    mends_a_hidden_answer_further_down,
]
