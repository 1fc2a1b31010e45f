"""The course's data sets, read offline. `data/README.md` gives their origin and terms."""

import functools
import hashlib
import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# A wheel carries the data inside the package; a checkout keeps it at the top level.
_PACKAGED = Path(__file__).parent / "data"
FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "data"


def _catalogue() -> dict[str, tuple[str, str]]:
    lines = (FOLDER / "SHA256SUMS").read_text(encoding="utf-8").splitlines()
    return {file.split(".")[0]: (file, digest) for digest, file in map(str.split, lines)}


def names() -> list[str]:
    """The names that `load` or `load_arrays` accepts."""
    return sorted(_catalogue())


def _verified(name: str) -> tuple[str, bytes]:
    if name not in names():
        raise ValueError(f"There is no data set {name!r}. Choose from: {', '.join(names())}.")
    file, digest = _catalogue()[name]
    path = FOLDER / file
    if not path.is_file():
        raise FileNotFoundError(f"{path} is missing. Restore it from a fresh copy of the course.")
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != digest:
        raise ValueError(
            f"{path} has been changed, so results would differ from the lessons. "
            "Restore it from a fresh copy of the course."
        )
    return file, content


@functools.lru_cache(maxsize=8)
def _table(file: str, content: bytes) -> pd.DataFrame:
    """Grading loads a table again for each student."""
    return pd.read_csv(io.BytesIO(content), compression="gzip" if file.endswith(".gz") else None)


def load(name: str) -> pd.DataFrame:
    """A fresh copy of the table called `name`, such as "card"."""
    file, content = _verified(name)
    if file.endswith(".npz"):
        raise ValueError(f"{name!r} is not a table. Use `datasets.load_arrays({name!r})`.")
    return _table(file, content).copy()


def load_arrays(name: str) -> dict[str, NDArray[Any]]:
    """A fresh copy of the arrays called `name`: "mnist" or "glove_100d"."""
    file, content = _verified(name)
    if not file.endswith(".npz"):
        raise ValueError(f"{name!r} is a table. Use `datasets.load({name!r})`.")
    return dict(np.load(io.BytesIO(content)))
