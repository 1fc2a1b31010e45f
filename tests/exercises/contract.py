"""What every check must do, with its model answer, its sample answers and junk."""

import ast
import importlib
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from assignments import cells, exercises, imports, judge, package, read, role, samples, solution
from simfirst.checks import Cause, NotYet, lookup
from simfirst.checks.banned import rule


def checks_of(chapter):
    return importlib.import_module(f"simfirst.exercises.{package(chapter)}")


@pytest.fixture(autouse=True)
def advice_is_only_questions(monkeypatch):
    """What a student is told when no cause was established must not assert one."""
    told = NotYet.told

    def checked(failure, mistake=None):
        prose = re.sub(r"`[^`]*`", "code", failure.otherwise)
        assert not prose or prose.endswith("?") and ". " not in prose, failure.otherwise
        return told(failure, mistake)

    monkeypatch.setattr(NotYet, "told", checked)


def assert_judged_rightly(chapter, sample, seed):
    verdict = judge(chapter, sample.exercise, sample.function, seed)
    context = f"seed {seed}: {verdict.headline} [{verdict.mistake}] {verdict.message}"
    if sample.is_right:
        assert (verdict.state, verdict.score) == ("right", verdict.points), context
        return verdict
    assert verdict.state == "not yet" and verdict.score < verdict.points, context
    assert verdict.cause and verdict.mistake == sample.mistake, context
    assert sample.says in verdict.message, context
    assert sample.score in (None, verdict.score), context
    assert not re.search(
        r",\s*(,|\.(?!\.))|\s[,.]\s|  |\b(nan|inf)\b.*expected", verdict.message
    ), context
    return verdict


def test_model_answer_is_right(chapter, name):
    verdict = judge(chapter, name, solution(chapter, name))
    assert (verdict.state, verdict.score) == ("right", verdict.points), verdict.message


def test_exercise_has_a_second_right_answer_and_two_wrong_ones(chapter, name):
    kinds = Counter(s.is_right for s in samples(chapter).values() if s.exercise == name)
    assert kinds[True] >= 1 and kinds[False] >= 2


def test_sample_answer(chapter, sample):
    verdict = assert_judged_rightly(chapter, sample, seed=0)
    print(f"{verdict.headline} [{verdict.mistake}] {verdict.message}")  # Shown by `-rP`.
    if verdict.picture:
        assert "data:image/png" in verdict._repr_mimebundle_()["text/html"]


def named_mistakes(code):
    """The name at each place where the code names a mistake."""
    for node in ast.walk(ast.parse(code)):
        called = getattr(getattr(node, "func", None), "id", None)
        if called in ("Mistake", "NotYet", "diagnosed"):
            options = {keyword.arg: keyword.value for keyword in node.keywords}
            if called != "NotYet" or {"name", "diagnosis"} & options.keys():
                name = getattr(options.get("name"), "value", None)
                assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", str(name)), ast.unparse(node)
                yield name


def test_every_named_mistake_is_reached_by_a_sample_answer(chapter):
    main = Path(checks_of(chapter).__file__)
    files = main.parent.glob("*.py") if main.stem == "__init__" else [main]
    code = [file.read_text(encoding="utf-8") for file in files if file.stem != "practice"]
    code += [cells(chapter)[f"check_{name}"].source for name in exercises(chapter)]
    named = Counter(name for text in code for name in named_mistakes(text))
    assert named and not named - Counter(s.mistake for s in samples(chapter).values())


def test_the_prompt_names_what_is_ruled_out(chapter, name):
    notebook = read("source", chapter).cells
    at = next(at for at, cell in enumerate(notebook) if role(cell).get("grade_id") == name)
    prompt = notebook[at - 1].source.partition("<details>")[0]
    sentence = rule(checks_of(chapter).chapter.exercises[name].banned)
    assert sentence in prompt
    assert prompt.count("Don't call ") == bool(sentence), "the check and the prompt must agree"


def test_a_right_answer_survives_reused_names(chapter, name, monkeypatch):
    """As after `sum = 0` or `stats = []`. Here it is every import, and some built-ins."""
    monkeypatch.setattr(lookup, "_cells_run", lambda: [imports(chapter)])
    namespace = solution(chapter, name).__globals__
    tools = {}
    exec(imports(chapter), tools)
    exec(f"def {name}(*args, model={name}):\n    return sum([]) or model(*args)", namespace)
    reused = dict.fromkeys([*tools.keys() - {"__builtins__"}, "sum", "len", "range", "max"], 0)
    namespace |= reused
    verdict = judge(chapter, name, None, namespace=namespace)
    assert verdict.state == "right", verdict.message
    assert reused.items() <= namespace.items()


def filled(value, number):
    """A value of the same form, with `number` in place of all that it says."""
    if isinstance(value, dict):
        return {key: filled(item, number) for key, item in value.items()}
    if isinstance(value, tuple | list | set | frozenset):
        return type(value)(filled(item, number) for item in value)
    if isinstance(value, str):
        return "?"
    if hasattr(value, "columns"):
        return value.map(lambda _: number)
    return np.full(np.shape(value), number)


@pytest.mark.parametrize("junk", ["None", "shape", "text", "error", 0.0, 0.5, 1.0, np.nan], ids=str)
def test_junk_earns_nothing(chapter, name, junk):
    model = solution(chapter, name)
    answers = {
        "None": lambda *args: None,
        "shape": lambda *args: np.arange(35.0).reshape(7, 5),
        "text": lambda *args: "no idea",
        "error": lambda *args: 1 / 0,
    }
    verdict = judge(chapter, name, answers.get(junk, lambda *args: filled(model(*args), junk)))
    assert (verdict.state, verdict.score) == ("not yet", 0), verdict.message
    assert verdict.message and verdict.cause
    if junk == "error":
        assert (verdict.cause, verdict.error) == (Cause.RAISED, "ZeroDivisionError")
        assert verdict.mistake is None, verdict.message
    verdict._repr_mimebundle_()


@pytest.mark.slow
def test_model_answer_is_right_in_every_world(chapter, name, pytestconfig):
    model = solution(chapter, name)
    for seed in range(1, 5 * pytestconfig.getoption("--seeds") + 1):
        verdict = judge(chapter, name, model, seed)
        assert verdict.state == "right", f"seed {seed}: {verdict.message}"


@pytest.mark.slow
def test_sample_answer_in_every_world(chapter, sample, pytestconfig):
    for seed in range(1, pytestconfig.getoption("--seeds") + 1):
        assert_judged_rightly(chapter, sample, seed)
