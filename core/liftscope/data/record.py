"""Adding to a table's record of how it was read and prepared, attrs["reading"]."""

import copy
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def record_of(table: pd.DataFrame) -> dict[str, Any]:
    """A copy of the record, with every part present."""
    empty = {
        "name": "the table",
        "options": {},
        "columns": {},
        "strays": {},
        "left_out": {},
        "notes": [],
        "steps": [],
    }
    return {**empty, **copy.deepcopy(table.attrs.get("reading", {}))}


def without_record(table: pd.DataFrame) -> pd.DataFrame:
    """The same rows without attrs, which pandas would copy for each column and at each step."""
    bare = table.copy(deep=False)
    bare.attrs = {}
    return bare


def recorded(
    table: pd.DataFrame,
    record: Mapping[str, Any],
    call: str,
    arguments: Mapping[str, Any],
    left_out: Mapping[str, int] | None = None,
) -> pd.DataFrame:
    """The table with one more step in its record: the function, its arguments, and the rows left out."""
    step = {
        "call": call,
        "arguments": {name: _plain(value) for name, value in arguments.items() if value is not None},
    }
    counts = Counter(record["left_out"]) + Counter(left_out)
    table = table.copy(deep=False)
    table.attrs = {"reading": {**record, "left_out": _plain(counts), "steps": [*record["steps"], step]}}
    return table


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return value if value is None or isinstance(value, str | int | float) else str(value)
