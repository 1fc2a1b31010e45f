"""The closed set of values that pass between a check and the code that it judges.

They are numbers, text, arrays, pandas objects, generators of random numbers, and lists, tuples,
sets and dictionaries of those. Anything else stays where it was made, behind a `Handle`.
"""

import datetime
import itertools
from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, ValuesView
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

MOST_ITEMS = 1_000_000  # Of an iterator, which may never end.

_ATOMS: tuple[type, ...] = (bool, int, float, complex, str, bytes)
_AS_THEY_ARE = (
    *(type(None), np.generic, np.random.Generator, type(pd.NA), type(pd.NaT)),
    *(datetime.date, datetime.timedelta),
)


@dataclass(frozen=True)
class Handle:
    """An object beside the answer, such as a network. `kinds` names its class and their bases."""

    number: int
    kinds: tuple[str, ...]


def plain(value: Any, other: Callable[[Any], Any]) -> Any:
    """A copy of `value` in plain types, with `other(item)` in place of each item that has none."""
    if type(value) in _ATOMS or isinstance(value, _AS_THEY_ARE):
        return value
    if isinstance(value, np.ndarray):
        array = np.array(value)
        if array.dtype == object:
            for at, item in np.ndenumerate(array):
                array[at] = plain(item, other)
        return array
    if isinstance(value, pd.DataFrame | pd.Series | pd.Index):
        return value.copy(deep=True)
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return pd.Series(value, copy=True)
    if isinstance(value, Mapping):
        return {plain(key, other): plain(item, other) for key, item in value.items()}
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            return kind(plain(item, other) for item in value)
    if isinstance(value, Iterator | KeysView | ValuesView | ItemsView | range):
        return [plain(item, other) for item in itertools.islice(value, MOST_ITEMS)]
    for atom in _ATOMS:
        if isinstance(value, atom):
            return atom(value)
    if not isinstance(value, type):
        # A tensor of PyTorch's may track gradients or live on a GPU. TensorFlow's has `numpy` too.
        tensor = value.detach().cpu() if hasattr(value, "detach") else value
        if hasattr(tensor, "numpy") and hasattr(tensor, "dtype"):
            return np.array(tensor.numpy())
        if hasattr(value, "as_integer_ratio"):  # A `Fraction` or a `Decimal`.
            return float(value)
    return other(value)


def is_unchanged(before: Any, after: Any) -> bool:
    """Whether `after`, which began as a plain copy of `before`, still equals it."""
    if isinstance(before, np.ndarray):
        if before.dtype == object:
            return is_unchanged(before.tolist(), after.tolist())
        return before.shape == after.shape and before.tobytes() == after.tobytes()
    if isinstance(before, pd.DataFrame | pd.Series):
        return bool(before.equals(after))
    if isinstance(before, dict | list | tuple):
        if not isinstance(after, dict | list | tuple) or len(before) != len(after):
            return False
        if isinstance(before, dict):
            return is_unchanged(list(before.items()), list(dict(after).items()))
        return all(map(is_unchanged, before, after))
    if isinstance(before, set | str | int | float):
        return before is after or type(before) is type(after) and bool(before == after)
    return True
