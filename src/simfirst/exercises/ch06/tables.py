"""Reads the variables that a simulator returns."""

from collections.abc import Collection, Mapping
from typing import Any

from simfirst.checks import Array, Cause, NotYet, as_array, wrong_form
from simfirst.exercises.ch06.paths import listed

Table = dict[str, Array]


def as_table(result: Any, names: Collection[str], n: int, hint: str) -> Table:
    if not (isinstance(result, Mapping) or hasattr(result, "columns")):
        wanted = "a DataFrame or a dictionary that holds each variable under its name"
        raise wrong_form(result, wanted)
    if missing := [name for name in names if name not in result]:
        text = f"Your result lacks {listed(missing)}. Return every variable, by its name."
        raise NotYet(text, name="variable-missing", cause=Cause.FORM)
    return {name: as_array(result[name], (n,), f"Your `{name}`", hint) for name in names}
