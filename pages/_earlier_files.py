"""Earlier studies that come as files of their own."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

import liftscope as ls
from _data_files import as_file
from _workspace import Earlier, Upload
from liftscope.data.labels import label_key
from liftscope.data.names import match_column
from liftscope.data.record import record_of
from liftscope.errors import InputError

SAVED = ".liftscope"


def read_earlier(files: dict[str, Upload], target: pd.DataFrame) -> Earlier | None:
    saved = [name for name, upload in files.items() if upload.name.endswith(SAVED)]
    if saved and len(files) > 1:
        raise InputError(f"'{saved[0]}' holds fitted studies. Use it alone, or use the studies' own files.")
    if saved:
        return Earlier(fitted=ls.load_sources(as_file(files[saved[0]])))
    tables = {name: _read_like(record_of(target), upload) for name, upload in files.items()}
    return Earlier(tables) if tables else None


def _read_like(record: Mapping[str, Any], upload: Upload) -> pd.DataFrame:
    """With the target's blanks, kinds of column and changes of arms. Its filters are its own."""
    table = ls.read_table(as_file(upload), like=record)
    for step in record["steps"]:
        call, given = step["call"], step["arguments"]
        column = match_column(table.columns, given["column"]) if call.endswith("_arms") else None
        if column is None:
            continue
        # An earlier study need not have every arm that the target has.
        held = set(map(label_key, table[column].dropna().unique()))
        if call == "cut_arms":
            table = ls.cut_arms(table, **given)
        elif call == "drop_arms":
            if arms := _among(given["arms"], held):
                table = ls.drop_arms(table, column, arms)
        elif merges := {new: arms for new, old in given["merges"].items() if (arms := _among(old, held))}:
            table = ls.merge_arms(table, column, merges)
    return table


def _among(arms: list[Any], held: set[str]) -> list[Any]:
    return [arm for arm in arms if label_key(arm) in held]
