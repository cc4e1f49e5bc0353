"""Several tables, one below another."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from liftscope.errors import InputError
from liftscope.io import limits
from liftscope.io.columns import request_like
from liftscope.io.grid import column_names
from liftscope.io.kinds import Request, as_text, read_column
from liftscope.io.labels import label_key
from liftscope.io.names import match_column, name_key
from liftscope.io.provenance import merged_record, record_of, recorded, spec_of
from liftscope.spec import Stack

MORE_ROWS = "file"  # the new column of a stack whose parts are no arms
_SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ".zip", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet"}
_SUFFIXES |= {".dta", ".sav", ".zsav", ".sas7bdat", ".xpt"}


def arm_name(file_name: str) -> str:
    """A file's name without its folder and suffixes."""
    path = PurePath(file_name)
    while path.suffix.lower() in _SUFFIXES:
        path = path.with_suffix("")
    return path.name


def part_names(files: Sequence[str]) -> list[str]:
    """A different name for each file: its own without folder and suffixes, unless two would be the same."""
    names = list(map(arm_name, files))
    return names if len(set(names)) == len(names) else column_names(files)


def are_alike(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Whether two tables have mostly the same columns, as parts of one table would."""
    mine, theirs = ({name_key(name) for name in table} for table in (one, other))
    return len(mine & theirs) > max(len(mine), len(theirs)) / 2


def stack(tables: Mapping[str, pd.DataFrame], *, column: str = "group") -> pd.DataFrame:
    """The tables one below another, with a first column that gives each row's key in `tables`."""
    if len({label_key(name) for name in tables}) < max(len(tables), 2):
        raise InputError("Stacking needs at least two files or sheets, each with a name of its own.")
    names: list[Any] = []
    parts = []
    for table in tables.values():
        renamed = table.set_axis([match_column(names, name) or name for name in table], axis=1)
        parts.append(renamed if renamed.columns.is_unique else table)
        names += [name for name in parts[-1].columns if name not in names]
    for name, part in list(zip(tables, parts, strict=True))[1:]:
        if not are_alike(part, parts[0]):
            raise InputError(
                f"'{name}' and '{next(iter(tables))}' have mostly different columns, so they cannot be "
                "stacked. If they describe the same people, join them by id."
            )
    limits.check_shape("the stacked table", sum(map(len, parts)), len(names) + 1)
    records = [record_of(table) for table in tables.values()]
    rules = [
        {new: record["columns"].get(old, "") for new, old in zip(part.columns, table.columns, strict=True)}
        for part, table, record in zip(parts, tables.values(), records, strict=True)
    ]
    column = column_names([*map(str, names), column])[-1]
    codes = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    columns = {column: pd.Series(pd.Categorical.from_codes(codes, pd.Index(list(tables))))}
    record = merged_record(records, {column: "label"}, source=[column])
    for name in names:
        pieces = [part[name] if name in part else pd.Series(np.nan, part.index) for part in parts]
        own_rules = [rule.get(name, "") for rule in rules]
        columns[name], record["columns"][name] = _stack_column(name, pieces, own_rules)
    spec = Stack(tables={str(name): spec_of(table) for name, table in tables.items()}, column=column)
    return recorded(pd.DataFrame(columns), record, spec)


def _stack_column(name: Any, pieces: list[pd.Series], rules: list[str]) -> tuple[pd.Series, str]:
    """Concatenate a column's pieces, which may have been read as different kinds. Also returns its rule."""
    # A format, such as number-point, that one file shows can settle another file's unclear column.
    shown = {rule for rule in rules if "-" in rule}
    if "unclear" in rules and len(shown) == 1:
        again = [read_column(name, piece, request_like(next(iter(shown)))) for piece in pieces]
        if not any(column.strays or column.question for column in again):
            pieces, rules = [column.values for column in again], list(shown)
    kinds = {"f" if piece.dtype.kind in "if" else piece.dtype.kind for piece in pieces if piece.count()}
    if kinds <= {"f"} or kinds == {"M"}:
        kind = "date" if kinds == {"M"} else "number"
        if kind == "date":
            pieces = [
                one if one.count() else pd.Series(pd.NaT, one.index, "datetime64[us]") for one in pieces
            ]
        values = pd.concat(pieces, ignore_index=True)
        rule = next(iter(shown)) if len(shown) == 1 else kind
        return (values.astype(float) if values.dtype == object else values), rule
    text = pa.concat_arrays([as_text(piece) for piece in pieces]).to_pandas()
    if "unclear" in rules:
        return text, "unclear"
    stacked = read_column(name, text, Request("id" if "id" in rules else "label" if "label" in rules else ""))
    return stacked.values, stacked.rule
