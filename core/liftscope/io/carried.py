"""Cells as the file held them. An export gives these back in place of the typed values.

A Parquet column keeps its Arrow type. One from a text file or a sheet is a struct: each cell's `text`, and
its `type`. A text file states no types, so there a cell is a number or a date only if it is written as one.
"""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from liftscope.io.cells import mask, matches


class CellType(IntEnum):
    UNSTATED = 0
    TEXT = 1
    NUMBER = 2
    DATE = 3
    YES_NO = 4
    TIME = 5  # of day, or a duration


CELLS = pa.struct({"text": pa.large_string(), "type": pa.int8()})
# With more digits, a float would round it.
_NUMBER = r"^-?(?:0|[1-9]\d{0,14}|(?:0|[1-9]\d{0,14})\.\d{1,20})$"
_DATE = r"^\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?$"


def as_cells(text: pa.Array, types: np.ndarray | None = None) -> pa.Array:
    types = np.zeros(len(text), np.int8) if types is None else types
    return pa.StructArray.from_arrays([text.cast(pa.large_string()), pa.array(types)], fields=list(CELLS))


def text_of(column: Any) -> Any:
    """Of cells; any other column is returned as it is."""
    return pc.struct_field(column, "text") if column.type == CELLS else column


def types_of(cells: Any) -> np.ndarray:
    """Each cell's CellType, with the unstated ones settled. A blank is UNSTATED."""
    text = text_of(cells)
    types = np.asarray(pc.fill_null(pc.struct_field(cells, "type"), 0)) * mask(pc.is_valid(text))
    if (unstated := (types == CellType.UNSTATED) & mask(pc.is_valid(text))).any():
        # One code with a leading zero shows that its column's other digits are codes too.
        numbers = matches(text, _NUMBER) & ~(matches(text, r"^(?:0\d+|\d{16,})$") & unstated).any()
        found = np.select([numbers, matches(text, _DATE)], [CellType.NUMBER, CellType.DATE], CellType.TEXT)
        types = np.where(unstated, found, types)
    return types


def values_of(text: Any, kind: CellType) -> Any:
    """Text that is all of one type, as that type."""
    whole = kind == CellType.NUMBER and not matches(text, "[.eE]").any()
    numbers = pa.int64() if whole else pa.float64()
    wanted = {CellType.NUMBER: numbers, CellType.DATE: pa.timestamp("us"), CellType.YES_NO: pa.bool_()}
    try:
        return text.cast(wanted.get(kind, text.type))
    except pa.ArrowInvalid:  # the 30th of February
        return text


def types_needed(cells: Any) -> set[pa.DataType]:
    kinds = set(np.unique(types_of(cells)).tolist()) - {CellType.UNSTATED}
    return {values_of(text_of(cells), kind).type if len(kinds) == 1 else pa.large_string() for kind in kinds}


def common_type(needed: set[pa.DataType]) -> pa.DataType:
    if needed == {pa.int64(), pa.float64()}:
        return pa.float64()
    return next(iter(needed)) if len(needed) == 1 else pa.large_string()


def times_as_text(column: Any) -> Any:
    """Without a time of midnight."""
    return pc.replace_substring_regex(column.cast(pa.string()), r"( 00:00:00)?(\.0+)?$", "")


def is_opaque(kind: pa.DataType) -> bool:
    """Lists, bytes and the like, which no study can use."""
    binary = pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary
    other = pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType)
    return kind != CELLS and (other or any(test(kind) for test in binary))


def frame_of(columns: Mapping[str, Any]) -> pd.DataFrame:
    arrays = {name: pd.arrays.ArrowExtensionArray(column) for name, column in columns.items()}
    return pd.DataFrame(arrays, copy=False)


def as_given(table: pd.DataFrame, cells: pd.DataFrame | None) -> pd.DataFrame:
    """The table with these cells in place of its own. Rows are matched by their index."""
    if cells is None or not cells.shape[1]:
        return table
    table, cells = (
        table.copy(deep=False),
        cells if cells.index.equals(table.index) else cells.loc[table.index],
    )
    for name, column in cells.items():
        table[name] = column.array
    return table


def one_type_each(table: pd.DataFrame, types: Mapping[str, pa.DataType] | None = None) -> pd.DataFrame:
    """For Parquet or a screen: each column of cells in its `types`, or in the one type that holds them."""
    table = table.copy(deep=False)
    for name, column in table.items():
        if getattr(column.dtype, "pyarrow_dtype", None) == CELLS:
            cells = pa.array(column)
            kind = types[name] if types else common_type(types_needed(cells))
            table[name] = pd.arrays.ArrowExtensionArray(text_of(cells).cast(kind))
    return table
