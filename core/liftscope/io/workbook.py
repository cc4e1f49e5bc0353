"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)
from xlsxwriter.utility import xl_cell_to_rowcol

from liftscope.errors import InputError
from liftscope.io import limits
from liftscope.io.carried import CellType
from liftscope.io.cells import matches
from liftscope.io.grid import TOP_ROWS, Block, Grid, find_header
from liftscope.io.kinds import as_text
from liftscope.io.names import match_column, quoted_list
from liftscope.io.quantities import EITHER_MARK
from liftscope.io.source import Source
from liftscope.spec import ReadOptions

_BLOCK_ROWS = 50_000
_TYPES: dict[type, CellType] = {
    type(None): CellType.UNSTATED,
    str: CellType.TEXT,
    bool: CellType.YES_NO,
    **dict.fromkeys((float, int), CellType.NUMBER),
    **dict.fromkeys((date, datetime), CellType.DATE),
    **dict.fromkeys((time, timedelta), CellType.TIME),
}


def sheet_names(source: Source) -> list[str]:
    """The visible sheets of cells, the likely one first."""
    workbook = _load_workbook(source)
    names = _visible_sheets(workbook)
    likely = _default_sheet(source.name, workbook, names).name if len(names) > 1 else None
    return sorted(names, key=lambda name: name != likely)


def open_sheet(source: Source, options: ReadOptions) -> Grid:
    workbook = _load_workbook(source)
    names = _visible_sheets(workbook)
    if options.sheet is None:
        sheet = _default_sheet(source.name, workbook, names)
    elif (name := match_column(workbook.sheet_names, options.sheet)) is not None:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    else:
        raise InputError(
            f"'{source.name}' has no sheet '{options.sheet}'. Its sheets are {quoted_list(names)}."
        )
    if sheet.end is None:
        raise InputError(f"Sheet '{sheet.name}' of '{source.name}' is empty. Choose another sheet.")
    height = sheet.end[0] + 1
    limits.check_shape(source.name, height, sheet.width)
    rows = _rows(sheet)
    top = list(islice(rows, TOP_ROWS + (options.header_row or 0)))
    top_text = [
        [cell or "" for cell in row] for row in zip(*(c.to_pylist() for c in _text_columns(top)), strict=True)
    ]
    header_row, header = find_header(source.name, top_text, options.header_row)

    def blocks() -> Iterator[Block]:
        body, number = islice(chain(top, rows), header_row, options.last_row), header_row
        while batch := list(islice(body, _BLOCK_ROWS)):
            number += len(batch)
            numbers, types = np.arange(number - len(batch), number) + 1, _cell_types(batch)
            yield Block(_text_columns(batch), numbers, number / height, types)

    return Grid(top_text[:header_row], header, len(top[0]), blocks(), {"sheet": sheet.name, "sheets": names})


def _load_workbook(source: Source) -> CalamineWorkbook:
    # Calamine allocates every cell up to the last one used, so check the declared size first.
    for cell in _last_cells(source):
        row, column = xl_cell_to_rowcol(cell.decode())
        if (row + 1) * (column + 1) > limits.MOST_SHEET_CELLS:
            raise InputError(
                f"A sheet of '{source.name}' reaches to cell {cell.decode()}, past the limit of "
                f"{limits.MOST_SHEET_CELLS:,} cells. Clear stray cells beyond the table, or save it as CSV."
            )
    source.stream.seek(0)
    return CalamineWorkbook.from_filelike(source.stream)


def _last_cells(source: Source) -> Iterator[bytes]:
    if zipfile.is_zipfile(source.stream):
        with zipfile.ZipFile(source.stream) as archive:
            for part in archive.namelist():
                if part.startswith("xl/worksheets/"):
                    with archive.open(part) as sheet:
                        yield from re.findall(rb'<dimension ref="\w+:([A-Z]{1,3}\d+)"', sheet.read(4096))


def _visible_sheets(workbook: CalamineWorkbook) -> list[str]:
    return [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]


def _default_sheet(name: str, workbook: CalamineWorkbook, names: Sequence[str]) -> CalamineSheet:
    """The first sheet, unless a later one has over twice its cells."""
    best = None
    for sheet in (workbook.get_sheet_by_name(each, load_merged_cells=True) for each in names):
        if best is None or sheet.height * sheet.width > 2 * best.height * best.width:
            best = sheet
    if best is None:
        raise InputError(f"'{name}' has no sheet of cells. Export the table as CSV, Excel or Parquet.")
    return best


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """Every row from the sheet's first. A cell merged down a column holds for each of its rows."""
    try:
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        merged = []
    left = sheet.start[1] if sheet.start else 0
    repeats: dict[int, list[int]] = {}
    for (top, column), (bottom, right) in merged:
        if column == right and 0 <= column - left < sheet.width:
            for number in range(top + 1, min(bottom, sheet.total_height) + 1):
                repeats.setdefault(number, []).append(column - left)
    previous: list[Any] = []
    for number, row in enumerate(sheet.iter_rows(empty_as_none=True)):
        for place in repeats.get(number, ()):
            row[place] = previous[place]
        yield (previous := row)


def _text_columns(rows: list[list[Any]]) -> list[pa.Array]:
    return [_cells_as_text(cells) for cells in zip(*rows, strict=True)]


def _cell_types(rows: list[list[Any]]) -> list[np.ndarray]:
    columns = zip(*rows, strict=True)
    return [np.fromiter(map(_TYPES.__getitem__, map(type, one)), np.int8, len(rows)) for one in columns]


def _cells_as_text(cells: Sequence[Any]) -> pa.Array:
    numbers = as_text(pd.Series(np.array([cell if type(cell) is float else np.nan for cell in cells])))
    # Write a numeric 1.234 as 1.2340, so that it cannot later be read as 1234.
    doubtful = matches(numbers, EITHER_MARK)
    if doubtful.any():
        numbers = pc.if_else(doubtful, pc.replace_substring_regex(numbers, "^(.*)$", r"\10"), numbers)
    if numbers.null_count:
        others = [None if cell is None or type(cell) is float else _written(cell) for cell in cells]
        numbers = pc.coalesce(numbers, pa.array(others, pa.large_string()))
    return numbers.cast(pa.string())


def _written(cell: Any) -> str:
    if not isinstance(cell, timedelta):
        return str(cell)
    minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
    return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
