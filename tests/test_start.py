"""start.py, with the install replaced by a stand-in that can be made to fail."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from assignments import ROOT


@pytest.fixture
def start(tmp_path, monkeypatch):
    for name in ("start.py", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))

    def run(failure=None):
        """What start.py did."""
        steps = []

        def pip(command, **options):
            steps.append("install")
            if failure:
                raise failure
            Path(command[0]).parent.mkdir(parents=True, exist_ok=True)
            Path(command[0]).touch()

        monkeypatch.setattr(venv, "create", lambda *args, **options: None)
        monkeypatch.setattr(subprocess, "run", pip)
        monkeypatch.setattr(os, "execv", lambda python, command: steps.append(command[2:]))
        monkeypatch.setattr(sys, "argv", ["start.py"])
        runpy.run_path(str(tmp_path / "start.py"))
        return steps

    return run


@pytest.mark.skipif(os.name == "nt", reason="the stand-in replaces exec")
@pytest.mark.parametrize(
    "failure, says",
    [(KeyboardInterrupt(), "interrupted"), (subprocess.CalledProcessError(1, "pip"), "failed")],
)
def test_it_installs_until_an_install_is_whole_and_current(start, tmp_path, failure, says):
    with pytest.raises(SystemExit, match=says):
        start(failure)
    assert start() == ["install", ["simfirst", "open"]]
    assert start() == [["simfirst", "open"]]
    (tmp_path / "constraints.txt").write_text("numpy==2.1.3")
    assert start() == ["install", ["simfirst", "open"]]


@pytest.mark.parametrize("version", [(3, 10, 0), (3, 14, 0)])
def test_an_unsupported_python_is_told_which_to_use(start, monkeypatch, version):
    monkeypatch.setattr(sys, "version_info", version)
    with pytest.raises(SystemExit, match="needs Python 3.11, 3.12 or 3.13"):
        start()


@pytest.mark.parametrize("file", ["constraints.txt", "environment.yml"])
def test_an_answer_meets_colabs_versions_at_home_and_in_grading(file):
    def pins(name):
        return dict(re.findall(r"([\w-]+?)(?:-base)?==?([\d.]+)$", (ROOT / name).read_text(), re.M))

    called = {"keras", "matplotlib", "numpy", "pandas", "scikit-learn", "scipy", "statsmodels"}
    called |= {"altair", "tensorflow"} if file == "constraints.txt" else {"altair"}
    ours, colabs = pins(file), pins("colab-versions.txt")
    assert {name: ours[name] for name in called} == {name: colabs[name] for name in called}
