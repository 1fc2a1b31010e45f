"""The student's own copies, and JupyterLab opened on them."""

import shutil
import subprocess
import sys
from pathlib import Path

from simfirst.errors import CourseError

INDEX = "notebooks/index.ipynb"


def make_copies(root: Path) -> None:
    """Copy each lesson and assignment into `work/`, unless a copy is there already."""
    work, release = root / "work", root / "release"
    copies = {
        lesson: work / lesson.stem / f"{lesson.stem}-lesson.ipynb"
        for lesson in root.glob("notebooks/[0-9]*.ipynb")
    }
    copies |= {
        file: work / file.relative_to(release)
        for file in release.rglob("*")
        if file.is_file() and ".ipynb_checkpoints" not in file.parts
    }
    for original, copy in copies.items():
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            # An interrupted copy must not pass for the student's work, and stay for ever.
            shutil.copyfile(original, partial := copy.with_name(".partial"))
            partial.rename(copy)


def open_course(root: Path, options: list[str]) -> int:
    if not (root / INDEX).is_file():
        raise CourseError(f"There is no {INDEX} here; run this in the course's folder.")
    make_copies(root)
    command = [sys.executable, "-m", "jupyterlab", f"--LabApp.default_url=/lab/tree/{INDEX}"]
    # As root, in a container, there is no other user to be.
    with subprocess.Popen([*command, "--allow-root", *options], cwd=root) as server:
        while True:
            try:
                return server.wait()
            except KeyboardInterrupt:
                continue  # Ctrl-C reaches JupyterLab too, which asks before it stops.
