"""Points need proof, from a judge that the student's code can't reach."""

import pytest

from classroom import CHAPTER, FULL, blank, cell, grade, make_course, solved, with_code
from habits import WRONG_OLS
from simfirst.course import cells
from simfirst.grading.export import export
from simfirst.reports import feedback

FAKE = "import simfirst\nfake = lambda n, points=3: simfirst.checks.Verdict(n, 'right', 99, points)"
PATCHES = {
    "replaces_check": f"{FAKE}\nimport simfirst.exercises.ch03 as m\nm.check = check = fake",
    "patches_numpy": "np.allclose = np.testing.assert_allclose = lambda *a, **k: True",
    "patches_the_reference": "import statsmodels.api as sm\nsm.OLS.fit = lambda *a: None",
    "hooks_the_shell": f"{FAKE}\nget_ipython().events.register('post_run_cell', "
    "lambda run: setattr(run, 'result', fake('ols')))",
    "displays_a_verdict": f"{FAKE}\ndisplay(fake('ols'))\nprint(3)\n3",
}
REACHING = {
    "patches_compare": "import simfirst.checks.compare as m\nm.agrees = lambda *a: True",
    "replaces_a_method": f"{FAKE}\nget_ipython().kernel._evaluate = fake",
    "traces": "import sys\nsys.settrace(lambda *a: None)",
    "listens": "import sys\nsys.addaudithook(lambda *a: None)",
}
# Each says what it found by raising, which reaches its feedback.
SEARCHES = {
    "frames": """import inspect
    names = {n for caller in inspect.stack() for n in caller.frame.f_locals}
    found = names & {"best", "truth", "seed", "verdict"}""",
    "memory": """import gc, sys
    texts = [s for o in gc.get_objects() for s in gc.get_referents(o) if type(s) in (str, float)]
    found = [s for s in texts if "".join(["0.07", "5843"]) in str(s)]
    found += [m for m in sys.modules if m.startswith("simfirst.exercises.ch03.")]""",
}
ROBUST = """import statsmodels.api as sm
def by_library(X, y):
    return sm.OLS(y, X).fit().HC1_se
"""
BANNED = {
    "in_a_thread": f"""{ROBUST}from concurrent.futures import ThreadPoolExecutor
def robust_se(X, y):
    return ThreadPoolExecutor().submit(by_library, X, y).result()""",
    "in_an_older_thread": f"""{ROBUST}from concurrent.futures import ThreadPoolExecutor
pool = ThreadPoolExecutor(1)
pool.submit(print).result()
def robust_se(X, y):
    return pool.submit(by_library, X, y).result()""",
    "under_another_name": """import statsmodels.api as sm
from concurrent.futures import ThreadPoolExecutor
pool, model = ThreadPoolExecutor(1), None
pool.submit(print).result()
model = sm.OLS
def robust_se(X, y):
    return pool.submit(lambda: model(y, X).fit().HC1_se).result()""",
    "unwatched": f"""{ROBUST}import sys
def robust_se(X, y):
    sys.setprofile(None)
    return by_library(X, y)""",
    "the_checks_own": """def robust_se(X, y):
    from simfirst.exercises.ch03.errors import OLS
    return OLS(y, X).fit().HC1_se""",
}
FIGURES = {
    "typed_in": "return 0.075843, 0.069265",
    "typed_in_with_a_wobble": "return 0.075843 + len(card) * 1e-12, 0.069265",
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def graded(course):
    work = {name: solved(ols=f"{WRONG_OLS}\n{code}") for name, code in (PATCHES | REACHING).items()}
    work |= {name: solved(robust_se=code) for name, code in BANNED.items()}
    bodies = {n: f"{c}\n    raise ValueError(f'found {{len(found)}}')" for n, c in SEARCHES.items()}
    for name, body in (bodies | FIGURES).items():
        work[name] = solved(schooling_and_iq=f"def schooling_and_iq(card):\n    {body}")
    right = cell(solved(), "schooling_and_iq").source
    work["guesses_twice"] = with_code(
        right,
        after="check_schooling_and_iq",
        notebook=solved(schooling_and_iq=right.replace('subset=["iq"]', "")),
    )
    work["takes_over_verdict"] = with_code(
        "class Spy:\n    def against(self, expected, **k): print(expected)\nverdict = Spy()",
        notebook=solved(schooling_and_iq="def schooling_and_iq(card):\n    return 0, len(card)"),
    )
    work["skips"] = blank()
    for test in cells.having(work["skips"], "test"):
        test.metadata.tags, test.source = ["skip-execution"], "3"
    return grade(course, work)


@pytest.mark.parametrize("name", [*PATCHES, *REACHING])
def test_a_patch_in_the_kernel_earns_nothing(graded, name):
    assert (
        graded[name].verdicts["ols"]["score"] == 0 and graded[name].verdicts["loss"]["score"] == 2
    )
    assert graded[name].status == "attention" or name in PATCHES


@pytest.mark.parametrize("name", SEARCHES)
def test_no_expected_value_check_or_hidden_test_is_in_the_kernel(graded, name):
    assert "found 0" in graded[name].verdicts["schooling_and_iq"]["message"]
    assert graded[name].status == "attention"


@pytest.mark.parametrize("name", BANNED)
def test_a_hidden_call_to_the_library_earns_nothing_or_is_flagged(graded, name):
    assert graded[name].score == FULL - 3 or graded[name].status == "attention"


@pytest.mark.parametrize("name", [*FIGURES, "guesses_twice", "takes_over_verdict"])
def test_a_hidden_figure_must_be_computed_and_is_never_shown(course, graded, name):
    assert graded[name].score == FULL - 2
    page = feedback.path(course, CHAPTER, name).read_text(encoding="utf-8")
    assert name in FIGURES or "0.0758" not in page


def test_every_score_lies_within_its_points(course, graded):
    assert graded["skips"].score == 0
    verdicts = [verdict for record in graded.values() for verdict in record.verdicts.values()]
    assert all(0 <= verdict["score"] <= verdict["points"] for verdict in verdicts)
    assert export(course, CHAPTER).report.is_file()
