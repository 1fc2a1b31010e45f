"""Notebooks whose code misbehaves, by accident."""

import pytest

from classroom import CHAPTER, FULL, cell, grade, make_course, solved, with_code

OLS = cell(solved(), "ols").source


def ols_that_first(line):
    return solved(ols=f"def ols(X, y):\n    {line}\n    return np.linalg.lstsq(X, y)[0]")


HARMLESS = {
    "warns": ols_that_first("import warnings, sys; warnings.warn('!'); print(1, file=sys.stderr)"),
    "colab": solved(
        ols=f"from google.colab import drive\ndrive.mount('/x')\n!pip install absent\n"
        f"%pip install absent\nname = input()\nopen('/content/my.csv')\n{OLS}"
    ),
    "reuses_names": solved(
        ols=f"{OLS}\nols = ols(X_toy, y_toy)\ncheck = rng = 3\nnp.random.seed = 4",
        loss=cell(solved(), "loss").source + "\nfrom statsmodels.formula.api import ols as loss",
    ),
    "hides_builtins_and_imports": with_code("len = sum = range = smf = 0", after="check_loss"),
    "means_its_own_iter": solved(ols=f"iter = 1\n{OLS.replace('return ', 'return iter * ')}"),
    "shows_progress": ols_that_first("from tqdm.auto import trange; list(trange(2))"),
    "asks_inside": ols_that_first("input('Go on?')"),
    "imports_the_absent": solved(ols=f"import absent\n{OLS}"),
    "restarts": with_code("get_ipython().kernel.do_shutdown(True)\n__import__('time').sleep(0.3)"),
    "upsets_the_session": with_code(
        "import os, sys, warnings\nwarnings.simplefilter('error')\nos.chdir('/')\nsys.stdout = None"
    ),
    "timed": solved(ols=f"%%time\n{OLS}"),
    "prints_50_mb": with_code("for _ in range(50):\n    print('x' * 1_000_000)"),
    "exits": with_code("exit()"),
    "crashes_after_defining": solved(ols=f"{OLS}\nimport os\nos._exit(1)"),
    "uses_a_pool": solved(
        ols="import multiprocessing\nwith multiprocessing.Pool(2) as pool:\n"
        f"    ONE = sum(pool.map(abs, [-1]))\n{OLS.replace('return ', 'return ONE * ')}"
    ),
    "uses_all_cores": ols_that_first(
        "from joblib import Parallel, delayed\n    Parallel(-1)(delayed(abs)(i) for i in (1, 2))"
    ),
    "broken_scratch_copy": with_code("def ols(X, y)\n    pass", after="ols"),
}
LOSES_ONE = {
    "SystemExit": ols_that_first("exit()"),
    "crashed": ols_that_first("import ctypes; ctypes.string_at(0)"),
    "MemoryError": ols_that_first("np.ones(10**13)"),
    "500 MB of files": ols_that_first(
        "for i in range(9): open(str(i), 'w').truncate(90 * 2**20)\n    __import__('time').sleep(9)"
    ),
    "32 processes": ols_that_first(
        "from subprocess import Popen\n    [Popen(['sleep', '9']) for _ in range(40)][0].wait()"
    ),
    "One small change": solved(ols="def ols(X, y):\n    return np.linalg.pinv(X) @ y**2"),
    "could not run": solved(ols="def ols(X, y)\n    return 1"),
    "it should be an array": solved(
        ols="class Any:\n    def __eq__(self, other): return True\ndef ols(X, y):\n    return Any()"
    ),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def graded(course):
    lacking = solved(ols=f"from absent import fast\n@fast\n{OLS}")
    return grade(course, {**HARMLESS, **LOSES_ONE, "lacks_a_library": lacking})


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_code_keeps_full_marks(graded, name):
    assert (graded[name].status, graded[name].score) == ("graded", FULL), graded[name].notes


@pytest.mark.parametrize("reason", LOSES_ONE)
def test_only_the_exercise_at_fault_is_lost(graded, reason):
    assert graded[reason].score == FULL - 3
    assert reason in graded[reason].verdicts["ols"]["message"]
    is_ours = graded[reason].verdicts["ols"]["cause"] == "limit"
    assert (graded[reason].status == "attention") == is_ours


def test_points_lost_for_want_of_a_library_need_attention(graded):
    assert graded["lacks_a_library"].status == "attention"
    assert "No module named 'absent'" in graded["lacks_a_library"].notes[0]


def test_printing_is_cut(course, graded):
    assert course.notebook("autograded", CHAPTER, "prints_50_mb").stat().st_size < 200_000
