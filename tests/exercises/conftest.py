"""Runs the tests of `contract.py` once for each chapter's `samples.py`."""

import importlib

import pytest

from assignments import CHAPTERS, exercises, package, samples

pytest.register_assert_rewrite("exercises.contract")


class Contract(pytest.Module):
    def _getobj(self):
        return importlib.import_module("exercises.contract")


def pytest_collect_file(file_path, parent):
    return Contract.from_parent(parent, path=file_path) if file_path.name == "samples.py" else None


def pytest_generate_tests(metafunc):
    if not isinstance(file := metafunc.definition.parent, Contract):
        return
    (chapter,) = (c for c in CHAPTERS if package(c) == file.path.parent.name)
    if "sample" in metafunc.fixturenames:
        cases = {f"{chapter}:{s.exercise}:{name}": s for name, s in samples(chapter).items()}
        metafunc.parametrize("chapter, sample", [(chapter, s) for s in cases.values()], ids=cases)
    elif "name" in metafunc.fixturenames:
        cases = [pytest.param(chapter, n, id=f"{chapter}:{n}") for n in exercises(chapter)]
        metafunc.parametrize("chapter, name", cases)
    else:
        metafunc.parametrize("chapter", [chapter])
