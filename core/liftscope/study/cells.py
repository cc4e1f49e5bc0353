"""The cells of a table's files, followed through stacking, joining and filtering."""

from typing import Any

import pandas as pd
import pyarrow as pa

from liftscope.io.carried import CELLS, as_cells, frame_of
from liftscope.io.kinds import as_text
from liftscope.io.names import match_column
from liftscope.spec import Events, File, Join, Stack, TableSpec
from liftscope.study.inputs import Inputs
from liftscope.study.study import Study


def cells_of(spec: TableSpec, inputs: Inputs) -> pd.DataFrame:
    """On the table's index, for the columns that are a file's own and that typing may have changed."""
    if (held := inputs.made.get(("cells", spec))) is not None:
        return held
    table = inputs.table(spec)
    if not inputs.has(spec) and not (spec.steps and ("table", spec.before_last_step) in inputs.made):
        return table[[]]
    if spec.steps:
        cells, step = cells_of(spec.before_last_step, inputs), spec.steps[-1]
        changed = [match_column(table.columns, step.arguments["column"])] * (
            step.call in ("cut_arms", "merge_arms")
        )
        changed += list(table.select_dtypes("number")) * (step.arguments.get("repeated") == "sum")
        return cells.drop(columns=changed, errors="ignore").loc[table.index]
    if isinstance(spec, File):
        return inputs.reading(spec).cells
    if isinstance(spec, Events):
        return cells_of(spec.first, inputs)
    parts = [cells_of(part, inputs) for part in spec.parts]
    if isinstance(spec, Join):
        found = inputs.joined(spec)
        taken = {new: (side, old) for new, (side, old) in found.carried.items() if old in parts[side]}
        rows = [pa.array(at, mask=at < 0) for at in found.rows]
        return frame_of(
            {new: pa.array(parts[side][old]).take(rows[side]) for new, (side, old) in taken.items()}
        ).reindex(table.index)
    assert isinstance(spec, Stack)
    own = [
        name
        for name in table.columns[1:]
        if any(match_column(one.columns, name) is not None for one in parts)
    ]
    tables = list(map(inputs.table, spec.parts))
    return frame_of({name: _stacked(name, parts, tables) for name in own}).reindex(table.index)


def _stacked(name: Any, parts: list[pd.DataFrame], tables: list[pd.DataFrame]) -> pa.ChunkedArray:
    """Pieces of different types become cells."""
    pieces = []
    for cells, table in zip(parts, tables, strict=True):
        held = (one[own] for one in (cells, table) if (own := match_column(one.columns, name)) is not None)
        pieces.append(next(held, pd.Series(None, table.index, "str")))
    arrays = [
        pa.chunked_array(pa.array(one)) if isinstance(one.dtype, pd.ArrowDtype) else None for one in pieces
    ]
    if len({array is not None and array.type for array in arrays}) > 1:
        arrays = [
            array if array is not None and array.type == CELLS else pa.chunked_array([as_cells(as_text(one))])
            for array, one in zip(arrays, pieces, strict=True)
        ]
    return pa.chunked_array([chunk for array in arrays if array is not None for chunk in array.chunks])


def before_filtering(spec: TableSpec, inputs: Inputs) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """The table before its steps, and its cells, if they left rows out and did not split it."""
    filtered, whole = (
        any(step.call in ("filter_rows", "drop_arms") for step in spec.steps),
        spec.replace(steps=()),
    )
    return (inputs.table(whole), cells_of(whole, inputs)) if filtered and not spec.split else None


def studied_cells(spec: TableSpec, inputs: Inputs, study: Study) -> pd.DataFrame:
    """For a table of units, without the outcome and the arm of one period. A start date is the unit's own."""
    cells, roles = cells_of(spec, inputs), study.design.roles
    if study.panel is None:
        return cells
    dated = inputs.table(spec)[roles.treatment].dtype.kind == "M"
    return cells.drop(columns=[roles.outcome, *[roles.treatment] * (not dated)], errors="ignore").loc[
        study.table.index
    ]
