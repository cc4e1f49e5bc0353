"""A table's record of how it was read and prepared: attrs["reading"], which is plain data."""

import copy
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import TypeAdapter

from liftscope.spec import Frame, TableSpec

Record = Mapping[str, Any]
Made = Literal[
    "source",  # names the file that a row was stacked from
    "mark",  # says who was in another table
    "unmatched",  # blank for those who were not
    "of_one_row",  # of the first of the rows that were added up
    "later",  # measured after treatment
    "window",  # of a log; blank where that does not cover the window
]
_SPEC: TypeAdapter[TableSpec] = TypeAdapter(TableSpec)


def record_of(table: pd.DataFrame) -> dict[str, Any]:
    """A copy of the record, with every part present."""
    empty = {"name": "the table", "options": {}, "columns": {}, "strays": {}, "left_out": {}, "notes": []}
    return {**empty, **copy.deepcopy(table.attrs.get("reading", {}))}


def made_as(table: pd.DataFrame, how: Made) -> list[Any]:
    """The columns that combining tables made in this way."""
    return [name for name in table.attrs.get("reading", {}).get("made", {}).get(how, ()) if name in table]


def merged_record(records: Sequence[Record], rules: dict[Any, str], **made: list[Any]) -> dict[str, Any]:
    """Of a table that is made of these. `made` has its new columns, by how they were made."""
    totals: dict[str, dict[str, int]] = {
        part: dict(sum((Counter(record[part]) for record in records), Counter()))
        for part in ("strays", "left_out")
    }
    merged = {**records[0], **totals, "columns": rules}
    merged["notes"] = [note for record in records for note in record["notes"]]
    merged["name"] = " + ".join(dict.fromkeys(name for one in records for name in one["name"].split(" + ")))
    for how, names in (*(pair for one in records[1:] for pair in one.get("made", {}).items()), *made.items()):
        merged["made"] = merged.get("made", {}) | {how: [*merged.get("made", {}).get(how, ()), *names]}
    return merged


def without_record(table: pd.DataFrame) -> pd.DataFrame:
    """The same rows without attrs, which pandas would copy for each column and at each step."""
    bare = table.copy(deep=False)
    bare.attrs = {}
    return bare


def spec_of(table: pd.DataFrame) -> TableSpec:
    """What makes this table. pandas keeps attrs through a user's own edits, which the checksum reveals."""
    origin, checksum = table.attrs.get("liftscope", {}), _checksum(table)
    spec = _SPEC.validate_json(origin["spec"]) if origin else None
    return spec if spec and origin["checksum"] == checksum else Frame(digest=f"{checksum:08x}", edited=spec)


def recorded(
    table: pd.DataFrame, record: Record, spec: TableSpec, left_out: Mapping[str, int] | None = None
) -> pd.DataFrame:
    """The table with its record, the spec that makes it, and the rows that its last step left out."""
    table, counts = table.copy(deep=False), Counter(record["left_out"]) + Counter(left_out)
    origin = {"spec": spec.model_dump_json(), "checksum": _checksum(table)}
    table.attrs = {"reading": {**record, "left_out": dict(counts)}, "liftscope": origin}
    return table


def _checksum(table: pd.DataFrame) -> int:
    total = zlib.crc32(repr(list(table.columns)).encode())
    for _, column in [(None, table.index.to_flat_index().to_series()), *without_record(table).items()]:
        for buffer in _buffers(column):
            total = zlib.crc32(buffer, total)
    return total


def _buffers(column: pd.Series) -> list[Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return [*_buffers(column.cat.categories.to_flat_index().to_series()), *_buffers(column.cat.codes)]
    if isinstance(column.array, pd.arrays.ArrowExtensionArray):
        chunks = pa.chunked_array(pa.array(column)).chunks
        return [one for chunk in chunks for one in (b"%d" % chunk.offset, *chunk.buffers()) if one]
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_convert(None)
    nullable = column.dtype.kind in "iufb" and not isinstance(column.dtype, np.dtype)
    values = np.ascontiguousarray(column.to_numpy(float, na_value=np.nan) if nullable else column)
    return [repr(values.tolist()).encode() if values.dtype == object else values.view(np.uint8).data]
