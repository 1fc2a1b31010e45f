"""Across the wire, in a confined kernel, an answer gets the verdict that it gets at home."""

import contextlib
import random
import subprocess
import sys

import pytest

from assignments import CHAPTERS, ROOT, cells, imports, judge, samples, solution
from classroom import part
from simfirst.course.folder import Course
from simfirst.grading.demo import model_answers, sample_answers
from simfirst.judge.tests import verdict_of
from simfirst.kernels import preload, sandbox
from simfirst.kernels.launcher import Launcher

SEED = 7


def test_each_sample_answer_is_a_whole_cell(tmp_path):
    """One that calls another sample runs in its module, but not in a kernel."""
    for chapter in CHAPTERS:
        for name, sample in sample_answers(ROOT, chapter).items():
            code = f"{imports(chapter)}\n{sample.code}"
            (tmp_path / f"{chapter}-{name}.py").write_text(code, encoding="utf-8")
    undefined = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F821"]
    found = subprocess.run([*undefined, tmp_path], capture_output=True, text=True, check=False)
    assert found.returncode == 0, found.stdout + found.stderr


@pytest.mark.parametrize("most", [6, pytest.param(None, marks=pytest.mark.slow)])
@pytest.mark.parametrize("chapter", CHAPTERS)
def test_the_judge_agrees_with_the_check_at_home(chapter, most):
    prepared, written = part(chapter), sample_answers(ROOT, chapter)
    chosen = random.Random(0).sample(sorted(written), most or len(written))
    cases = [
        (n, written[n].exercise, written[n].code, samples(chapter)[n].function) for n in chosen
    ]
    models = model_answers(Course.at(ROOT), chapter)
    cases += [("model", name, code, solution(chapter, name)) for name, code in models.items()]
    private = [ROOT] if sandbox.available() else None
    with contextlib.closing(Launcher(preload.for_part(prepared), private)) as launcher:
        for label, name, code, function in cases:
            with launcher.kernel(modules=preload.for_code([code])) as kernel:
                assert not kernel.execute(cells(chapter)["imports"].source).failures
                assert not kernel.execute(code).failures, label
                there = verdict_of(prepared, name, kernel, SEED)
            here = judge(chapter, name, function, SEED)
            assert (there.state, there.score, there.mistake, there.error) == (
                (here.state, here.score, here.mistake, here.error)
            ), f"{name}, {label}: {there.message}"
            assert label != "model" or there.state == "right"
