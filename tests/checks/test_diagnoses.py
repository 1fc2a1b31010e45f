"""A cause is named only once it is established, and otherwise the message says so."""

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

from simfirst import checks
from simfirst.checks import Cause, Chapter, Earned, Mistake, NotYet, case, diagnosed, passes
from simfirst.checks.edits import Edited
from simfirst.checks.failure import FITS_IN_PART, NOT_RECOGNISED
from simfirst.checks.host import Notebook


def exercise(steps):
    chapter = Chapter()
    chapter.exercise(points=2)(steps)
    return chapter.exercises["total"]


def judge(steps, function):
    return exercise(steps).judge(Notebook({"total": function}))


def check_total(answer, rng):
    x = rng.normal(size=3)
    mistakes = [Mistake(x.max(), "That is the maximum.", 1, name="maximum")]
    with case("With 3 values", otherwise="Do you add all of them?"):
        checks.expect_close(answer.number(x), x.sum(), mistakes=mistakes)
    yield Earned(2, "It adds up.")


def test_a_recognised_mistake_leads_the_message_and_has_its_name():
    verdict = judge(check_total, np.max)
    assert (verdict.mistake, verdict.score, verdict.cause) == ("maximum", 1, Cause.WRONG)
    assert verdict.message.startswith("That is the maximum. With 3 values, you return")


def test_a_mistake_that_fits_one_world_by_coincidence_is_not_named():
    calls = []

    def total(x):
        calls.append(x)
        return x.max() if len(calls) == 1 else 9.0

    verdict = judge(check_total, total)
    assert (verdict.mistake, verdict.score, len(calls)) == (None, 0, 2)
    assert verdict.message.endswith(f"{NOT_RECOGNISED} Do you add all of them?")
    shown = {"np": np, "total": lambda x: np.testing.assert_allclose(x, calls[0], atol=1e-4)}
    assert verdict.call.endswith("total(x)")
    exec(verdict.call, shown)


@pytest.mark.parametrize(
    "function, mistake",
    [
        (lambda x: round(x.sum(), 3), "rounded"),
        (lambda x: -x.sum(), "opposite-sign"),
        (lambda x: x.sum() / 2, "halved"),
        (lambda x: x.sum() + 1, "one-more"),
        (print, "returns-none"),
    ],
)
def test_patterns_that_any_exercise_can_show(function, mistake):
    assert judge(check_total, function).mistake == mistake


@pytest.mark.parametrize(
    "seen, expected, mistake",
    [
        ([2.5, 7.0], [1.25, 3.5], "doubled"),
        ([25.0], [0.25], "times-100"),
        ([9.0], [3.0], "squared"),
        ([3.0], [9.0], "root"),
        ([8.0], [9.0], "one-less"),
        ([3.0, 7.0], [3.6, 7.7], "whole-numbers"),
        ([3.0, 5.0, 9.0], [9.0, 3.0, 5.0], "other-order"),
    ],
)
def test_each_pattern_is_suspected(seen, expected, mistake):
    with pytest.raises(NotYet) as failure:
        checks.expect_close(seen, expected)
    assert [suspect.name for suspect in failure.value.suspects] == [mistake]


def test_the_likeliest_class_is_not_taken_for_lost_decimals():
    with pytest.raises(NotYet) as failure:
        checks.expect_close([0, 1, 0], [0.3, 0.6, 0.1])
    assert not failure.value.suspects


def test_a_message_shows_no_rounding_error_and_says_how_large_a_small_gap_is():
    with pytest.raises(NotYet) as failure:
        checks.expect_close([1.5e-16, 2.84], [0, 2.832], atol=1e-4)
    assert "[0, 2.84]; expected [0, 2.832]. The gap is 0.008, and 0.0001" in failure.value.seen


@pytest.mark.parametrize("total, mistake", [(lambda x: sum(x), "overflow"), (lambda x: 5.5, None)])
def test_a_special_input_is_blamed_only_if_the_ordinary_one_passes(total, mistake):
    def check_total(answer, rng):
        x = rng.integers(200, 256, size=5)

        def trial(dtype):
            checks.expect_close(answer.number(x.astype(dtype)), x.sum())

        with diagnosed("It overflows.", name="overflow", when=lambda _: passes(trial, float)):
            trial("uint8")
        yield Earned(2, "It adds up.")

    assert judge(check_total, total).mistake == mistake


def test_a_failure_inside_a_callback_stands_even_if_the_answer_catches_it():
    def check_total(answer, rng):
        def spy():
            raise NotYet("You call it.")

        answer(spy)
        yield Earned(2, "You don't.")

    def total(spy):
        try:
            spy()
        except RuntimeError:
            return 1

    assert judge(check_total, total).message == "You call it."


def test_the_answer_cannot_replay_the_checks_own_generator():
    def check_total(answer, rng):
        guess = answer.number(rng)
        assert guess != np.random.default_rng(rng.bit_generator.seed_seq).random()
        yield Earned(2, "It is another.")

    def total(rng):
        return np.random.default_rng(rng.bit_generator.seed_seq).random()

    assert judge(check_total, total).state == "right"


@pytest.fixture
def shell():
    yield InteractiveShell.instance()
    InteractiveShell.clear_instance()


@pytest.mark.parametrize(
    "second, says",
    [
        ("def total(x)\n    return 0", "expected ':'"),
        ("import absent\ndef total(x):\n    return 0", "older version is still in memory"),
    ],
)
def test_an_older_version_in_memory_is_not_called_right(shell, second, says):
    shell.run_cell("def total(x):\n    return x.sum()", store_history=True)
    assert exercise(check_total).judge(Notebook(shell.user_ns)).state == "right"
    shell.run_cell(second, store_history=True)
    verdict = exercise(check_total).judge(Notebook(shell.user_ns))
    assert (verdict.score, verdict.cause) == (0, Cause.BROKEN_CELL) and says in verdict.message


def check_spread(answer, rng):
    for x in (rng.normal(size=4), rng.normal(size=9)):
        checks.expect_close(answer.number(x), x.var(ddof=1), otherwise="Is it the variance?")
    yield Earned(2, "It is the variance.")


def wrong_sign(x):
    return ((x + x.mean()) ** 2).sum() / (len(x) - 1)


def no_brackets(x):
    return ((x - x.mean()) ** 2).sum() / len(x) - 1


def default_ddof(x):
    return np.var(x)


def returns_early(x):
    total = 0
    for value in x:
        total += (value - x.mean()) ** 2
        return total / (len(x) - 1)


def skips_the_first(x):
    total, at = 0, 1
    while at < len(x):
        total += (x[at] - x.mean()) ** 2
        at += 1
    return total / (len(x) - 1)


def wrong_variable(x):
    centred = x - x.mean()
    return (centred * 0 + x**2).sum() / (len(x) - 1)


def endless_when_edited(x):
    return np.asarray(np.c_[x]).sum() * 0.3


def fills_a_list(x):
    squares = []
    for value in x:
        square = value**4
        squares.append(square)
        squares.append(square)
    return np.mean(squares)


def squares_the_sum(x):
    return np.sum(x - x.mean()) ** 2 / (len(x) - 1)


def drops_a_result(x):
    gaps = x - x.mean()
    np.square(gaps)
    return gaps.sum() / (len(x) - 1)


def one_list_for_two(x):
    values = squares = []
    for value in x:
        values.append(value)
        squares.append(value * value)
    return (sum(squares) - sum(values) ** 2 / len(x)) / (len(x) - 1)


def stops_at_a_gap(x):
    total = 0
    for value in [x[0], None, *x[1:]]:
        if value is None:
            break
        total += (value - x.mean()) ** 2
    return total / (len(x) - 1)


def takes_the_position(x):
    return sum((at - x.mean()) ** 2 for at in range(len(x))) / (len(x) - 1)


def wrong_function_twice(x):
    return np.dot(np.abs(x - np.median(x)), np.abs(x - np.median(x))) / (len(x) - 1)


def else_of_the_outer_if(x):
    total = 0
    for value in [*x, None]:
        if value is not None:
            if value > x.mean():
                total += (value - x.mean()) ** 2
        else:
            total += (x.mean() - (value or 0)) ** 2
    return total / (len(x) - 1)


def takes_a_word_apart(x):
    return np.var(x, ddof=len(set("one")))


def adds_after_the_loop(x):
    total = 0
    for value in x:
        square = (value - x.mean()) ** 2
    total += square
    return total / (len(x) - 1)


def returns_from_a_branch(x):
    total = 0
    for value in x:
        if value != x.mean():
            total += (value - x.mean()) ** 2
            return total / (len(x) - 1)


def reshapes_for_a_transpose(x):
    pairs = np.stack([x - x.mean(), np.zeros(len(x))])
    return np.trace(pairs @ pairs.reshape(len(x), 2)) / (len(x) - 1)


def inverts_integers(x):
    is_lost = np.zeros(len(x), dtype=int)
    return np.var(x[~is_lost], ddof=1)


def gives_a_size_as_a_mean(x):
    ones = np.ones_like(np.random.default_rng(0).normal(len(x)))
    return np.sum((x - x.mean()) ** 2) / (np.sum(ones) - 1.5 + 0.5 * np.ndim(ones))


def uses_another_array(x):
    return np.var(np.arange(4), ddof=1)


def centres_a_copy(x):
    gaps = x.copy()
    gaps -= gaps.mean()
    return x


def lacks_a_copy(x):
    kept = np.r_[np.ones(len(x)), 0]
    gaps = kept
    gaps[:] = np.r_[x - x.mean(), 5]
    return (kept * gaps**2).sum() / (len(x) - 1)


def reads_the_original(x):
    squares = (x - x.mean()) ** 2
    totals = squares.copy()
    for at in range(1, len(x)):
        totals[at] += squares[at - 1]
    return totals[-1] / (len(x) - 1)


def two_slips(x):
    return np.abs(x + x.mean()).sum() / (len(x) + 5)


@pytest.mark.parametrize(
    "function, says",
    [
        (wrong_sign, "Look at the `+` in `x + x.mean()`"),
        (no_brackets, "Look at the brackets"),
        (default_ddof, "`return np.var(x)`. Look up `ddof`"),
        (returns_early, "Does `return total / (len(x) - 1)` belong inside it?"),
        (skips_the_first, "`total, at = 0, 1`"),
        (wrong_variable, "Look at `x`: is it the variable you mean?"),
        (squares_the_sum, "which of its steps comes first?"),
        (drops_a_result, "Where does the result of `np.square(gaps)` go?"),
        (one_list_for_two, "both names stand for one and the same object"),
        (stops_at_a_gap, "After `if value is None:`, should the loop end or go on?"),
        (takes_the_position, "Look at `at`: is it a value, or the position of one?"),
        (wrong_function_twice, "`median`: is it the function you want? Look at the places like it"),
        (else_of_the_outer_if, "Which `if` does the `else` belong to?"),
        (takes_a_word_apart, "it takes its argument apart"),
        (adds_after_the_loop, "`total += square`. Look at its indentation"),
        (returns_from_a_branch, "Does `return total / (len(x) - 1)` belong inside it?"),
        (reshapes_for_a_transpose, "it keeps the numbers in their order"),
        (inverts_integers, "on integers it does not mean not"),
        (gives_a_size_as_a_mean, "Look up `normal`: which argument is `len(x)`?"),
        (uses_another_array, "Look at `np.arange(4)`: is that what you mean?"),
        (lacks_a_copy, "`gaps = kept`. Look at `kept`: is a copy missing?"),
        (reads_the_original, "`totals[at] += squares[at - 1]`. Look at `squares`"),
        (endless_when_edited, NOT_RECOGNISED),
        (fills_a_list, NOT_RECOGNISED),
        (two_slips, NOT_RECOGNISED),
    ],
)
def test_a_line_is_pointed_at_only_if_one_edit_there_passes(function, says):
    chapter = Chapter()
    chapter.exercise(points=2)(check_spread)
    verdict = chapter.exercises["spread"].judge(Notebook({"spread": function}), search=600)
    assert says in verdict.message
    assert (verdict.score, verdict.mistake) == (0, None)


def test_no_edit_only_switches_a_condition_off():
    def steps_within(steps, low, high):
        for step in steps:
            if step < 1e-8:
                break
        return (steps < low) | (steps > high)

    offered = {(text, advice) for *_, text, advice in iter(Edited(steps_within), None)}
    assert ("if step < 1e-8:", "Look at `step`: is an absolute value missing?") in offered
    assert ("if step < 1e-8:", "Do you need this line?") not in offered
    assert not any("brackets" in advice for _, advice in offered)


def test_an_edit_that_makes_the_answer_change_its_argument_does_not_count():
    def check_centred(answer, rng):
        x = rng.normal(size=4)
        checks.expect_close(answer.array(x, shape=(4,)), x - x.mean(), otherwise="Is it centred?")
        yield Earned(2, "It is centred.")

    chapter = Chapter()
    chapter.exercise(points=2)(check_centred)
    host = Notebook({"centred": centres_a_copy})
    message = chapter.exercises["centred"].judge(host, search=600).message
    assert "`return x`. Look at `x`: is it the variable you mean?" in message


@pytest.mark.parametrize("seed, has_line", [(0, True), (7, False)])
def test_a_named_mistake_gets_its_line_at_home_only(seed, has_line):
    def check_spread(answer, rng):
        x = rng.normal(size=4)
        over_n = checks.Mistake(x.var(), "You divide by n.", name="over-n")
        checks.expect_close(answer.number(x), x.var(ddof=1), mistakes=[over_n])
        yield Earned(2, "It is the variance.")

    chapter = Chapter()
    chapter.exercise(points=2)(check_spread)
    host = Notebook({"spread": default_ddof})
    verdict = chapter.exercises["spread"].judge(host, seed, search=600)
    assert verdict.mistake == "over-n" and verdict.message.startswith("You divide by n.")
    assert ("`return np.var(x)`" in verdict.message) == has_line


def adds_the_first(x):
    return x[0]


def skips_the_last(x):
    return x[:-1].sum()


def never_ends_on_five(x):
    while len(x) == 5:
        pass
    return x[0]


@pytest.mark.parametrize(
    "function, opening",
    [(adds_the_first, ""), (skips_the_last, FITS_IN_PART), (never_ends_on_five, "")],
)
def test_a_mistake_that_fits_only_the_first_case_is_not_asserted(function, opening):
    def check_total(answer, rng):
        for x in (rng.normal(size=2), rng.normal(size=5)):
            first = Mistake(x[0], "That is the first value.", 1, name="first")
            checks.expect_close(answer.number(x), x.sum(), mistakes=[first])
        yield Earned(2, "It is the total.")

    verdict = exercise(check_total).judge(Notebook({"total": function}), 7, search=600)
    assert verdict.message.startswith(f"{opening}That is the first value.")
    assert (verdict.score, verdict.mistake) == (1, "first")


@pytest.mark.parametrize("fault", [lambda: np.nan, lambda: [1, 2], lambda: 1 / 0])
def test_the_call_shown_is_the_one_that_failed_and_not_a_later_control(fault):
    def check_total(answer, rng):
        with diagnosed("Never.", name="never", when=lambda _: not passes(answer.number, 5)):
            for result in answer.each([(1,), (2,), (3,)]):
                checks.as_number(result)
        yield Earned(2, "Numbers.")

    assert judge(check_total, lambda n: fault() if n == 2 else n).call == "n = 2\ntotal(n)"
