"""The checks library, on exercises made up for the purpose."""

import cProfile
import numbers
import random
import sys
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_output
from nbgrader.utils import get_partial_grade
from scipy import stats

from simfirst import checks
from simfirst.checks import ESTIMATORS, Chapter, Earned, NotYet, Recorded, Verdict, monte_carlo
from simfirst.checks.host import Notebook


def judge(function, steps=None):
    chapter = Chapter()

    def check_total(answer, rng):
        x = rng.normal(size=5)
        checks.expect_close(answer.number(x), x.sum(), "With 5 values")
        yield Earned(2, "It adds up.")

    chapter.exercise(points=2, banned=ESTIMATORS)(steps or check_total)
    (exercise,) = chapter.exercises.values()
    return exercise.judge(Notebook({exercise.name: function}))


def test_the_three_verdicts():
    def total(x):
        raise NotImplementedError()

    verdicts = [judge(function) for function in (total, None, lambda x: 1.0, lambda x: sum(x))]
    assert [v.state for v in verdicts] == ["not attempted", "not attempted", "not yet", "right"]
    assert [repr(v) for v in verdicts] == ["0", "0", "0", "2"]


def test_what_a_library_has_not_implemented_is_no_stub():
    def total(x):
        return numbers.Complex.conjugate(x)

    assert judge(total).state == "not yet" and "NotImplementedError" in judge(total).message


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.floats(0, 10).map(np.float64))
def test_stock_nbgrader_reads_the_score(score):
    bundle = Verdict("total", "not yet", score, 10)._repr_mimebundle_()
    assert get_partial_grade(new_output("execute_result", data=bundle), 10) == score


def test_an_exception_points_to_the_students_own_line():
    def total(x):
        return np.reshape(x, (2, 2)).sum()

    assert "`return np.reshape(x, (2, 2)).sum()`" in judge(total).message
    assert "Is the `def` line" in judge(lambda x, extra: 0).message


def test_what_an_answer_prints_or_warns_stays_out_of_the_cell(capsys):
    def total(x):
        warnings.warn("careful", stacklevel=1)
        print("<b>debug</b>", file=sys.stderr)
        return np.float64(1) / 0

    with warnings.catch_warnings(action="error"):
        verdict = judge(total)
    assert capsys.readouterr() == ("", "")
    assert "infinite" in verdict.message
    assert "&lt;b&gt;debug" in verdict._repr_mimebundle_()["text/html"]


def test_an_array_that_claims_to_equal_everything_is_compared_as_numbers():
    class Agreeable(np.ndarray):
        def __array_ufunc__(self, *args, **kwargs):
            return 0

    assert judge(lambda x: np.ones(1).view(Agreeable)).score == 0


def test_a_changed_argument_costs_half_a_point():
    verdict = judge(lambda x: x.sort() or x.sum())
    assert verdict.score == 1.5 and "changes its argument `x`" in verdict.message


def test_the_finished_thing_is_refused_unless_the_check_handed_it_over():
    def slope(x):
        return stats.linregress(x, x).slope

    def check_apply(answer, rng):
        checks.expect_close(answer.number(slope, rng.normal(size=5)), 1, "Here")
        yield Earned(2, "It applies.")

    assert judge(lambda statistic, x: statistic(x), check_apply).state == "right"
    assert "linregress" in judge(lambda statistic, x: slope(x), check_apply).message


@pytest.mark.parametrize("failures, state", [(1, "right"), (2, "not yet")])
def test_a_chance_failure_counts_only_on_a_second_draw(failures, state):
    draws = []

    def check_luck(answer, rng):
        draws.append(rng.random())
        if len(draws) <= failures:
            raise NotYet("Unlucky.", by_chance=True)
        yield Earned(2, "Lucky.")

    assert judge(print, check_luck).state == state
    assert len(set(draws)) == 2


def test_global_generators_are_seeded_and_put_back():
    def total(x):
        return np.random.random() + random.random()

    np.random.seed(1)
    assert judge(total).message == judge(total).message
    assert np.random.random() == np.random.RandomState(1).random()


def test_a_hidden_test_pays_only_for_the_value_and_never_states_it():
    def check_figure(answer, rng):
        yield Recorded(answer.number())

    verdict = judge(lambda: 3.0, check_figure)
    assert (verdict.state, verdict.score) == ("recorded", 0)
    assert verdict.against(3.05, within=0.1).score == 2
    wrong = verdict.against(7.25, mistakes={3: "That is the median."})
    assert (wrong.score, wrong.message) == (0, "That is the median. You answered 3.")


def test_tolerances_give_the_false_alarm_rate_that_they_promise():
    assert 2 * stats.norm.sf(monte_carlo.STANDARD_ERRORS) <= monte_carlo.FALSE_ALARM

    def fails(count):
        try:
            checks.expect_rate(np.arange(400) < count, 0.95, "Coverage")
        except NotYet:
            return True
        return False

    failing = [count for count in range(401) if fails(count)]
    assert 0 < stats.binom.pmf(failing, 400, 0.95).sum() <= monte_carlo.FALSE_ALARM
    assert 350 in failing and 400 in failing


@pytest.mark.parametrize(
    "run, says",
    [
        (lambda rng: np.random.random(), "reproduce"),
        (lambda rng: np.random.default_rng(1).random(), "set no seed"),
    ],
)
def test_an_answer_must_draw_from_its_generator(run, says):
    checks.expect_uses_rng(lambda rng: rng.spawn(1)[0].random(), np.random.default_rng(0))
    with pytest.raises(NotYet, match=says):
        checks.expect_uses_rng(run, np.random.default_rng(0))


def test_a_check_as_the_first_manual_showed_it_still_works():
    chapter = Chapter()

    @chapter.exercise(points=2, banned=ESTIMATORS)
    def check_sample_range(answer, rng):
        low, width = rng.uniform(1, 5, size=2)
        x = low + width * rng.permutation([0, 1, *rng.random(8)])
        mistakes = [checks.Mistake(low + width, "That is the maximum. Where do the values start?")]
        checks.expect_close(answer.number(x), width, "With 10 values", mistakes=mistakes)
        yield Earned(2, "Your range is right wherever the values start.")

    def cell(function):
        namespace = {"check": chapter.check, "sample_range": function}
        return eval('check("sample_range", points=4)', namespace)

    assert repr(cell(lambda x: x.max() - x.min())) == "4"
    assert cell(lambda x: x.max()).mistake == "that-is-the-maximum-where-do-the-values"
    shown = "as_parts as_number as_array agrees expect_within_error expect_mean expect_rate "
    shown += "expect_distribution expect_uses_rng NotYet histogram curves Recorded Answer Steps"
    assert set(shown.split()) <= set(checks.__all__)


def test_a_student_can_profile_a_check_and_the_profiler_carries_on():
    def later():
        pass

    with cProfile.Profile() as profiler:
        right = judge(lambda x: sum(x))
        ruled_out = judge(lambda x: stats.linregress(x, x).slope)
        later()
    assert right.state == "right"
    assert "linregress" in str(ruled_out.summary)
    assert later.__code__ in [entry.code for entry in profiler.getstats()]
