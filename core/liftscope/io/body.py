"""Drop the rows below the header that are not data: blanks, totals, units and notes."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from liftscope.errors import InputError
from liftscope.io.carried import as_cells
from liftscope.io.cells import BLANKS, SPACES, mask, matches
from liftscope.io.grid import FIGURE, Block, Grid, LeftOut, row_text
from liftscope.io.names import quoted_list
from liftscope.io.rows import Rows
from liftscope.io.totals import Outline, totals_mask

_FOOTER_ROWS = 12


class Piece(NamedTuple):
    values: pa.Table  # text is trimmed, and an empty cell is null
    cells: pa.Table  # as the file has them; see carried
    done: float  # the share of the file read so far


def data_blocks(name: str, grid: Grid, names: list[str]) -> Iterator[Piece]:
    """The rows of data."""
    above = enumerate(map(row_text, grid.top[: -1 if grid.top and grid.top[-1] == grid.names else -2]), 1)
    grid.left_out.extend(LeftOut(number, "Above the header", text) for number, text in above if text)
    blocks = (block for block in grid.blocks if len(block.numbers))
    block, first, outline = next(blocks, None), True, Outline(titled=len(grid.top) > 1)
    while block is not None:
        following = next(blocks, None)
        # A footer must not be split between two blocks.
        if following is not None and len(following.numbers) <= 2 * _FOOTER_ROWS:
            block = _joined(block, following)
            continue
        rows = Rows([_trim(column) for column in block.columns], block.numbers)
        reasons = _classify(name, rows, grid.header, first=first, last=following is None)
        keep = np.ones(len(block.numbers), dtype=bool)
        for reason, found in reasons.items():
            for at in np.flatnonzero(found & keep).tolist():
                text = row_text([column[at].as_py() for column in rows.columns]) if rows.filled[at] else ""
                grid.left_out.append(LeftOut(int(rows.numbers[at]), reason, text))
            keep &= ~found
        values, cells = list(rows.columns), list(map(_without_empty, block.columns))
        for place, column in outline.filled_down(rows, keep, reasons["Totals"]).items():
            values[place] = cells[place] = column
        types: Sequence[Any] = block.types or list[Any]([None] * len(cells))
        tables = (pa.table(one, names=names) for one in (values, list(map(as_cells, cells, types))))
        typed, given = (table if keep.all() else table.filter(keep) for table in tables)
        yield Piece(typed, given, block.done)
        block, first = following, False
    if outline.carried:
        filled = quoted_list(names[place] for place in outline.carried)
        grid.notes.append(f"{filled} is given once for each group of rows, and was filled down.")


def _joined(block: Block, more: Block) -> Block:
    columns = [pa.concat_arrays(pair) for pair in zip(block.columns, more.columns, strict=True)]
    types = block.types and more.types and list(map(np.append, block.types, more.types))
    return Block(columns, np.append(block.numbers, more.numbers), more.done, types)


def _classify(name: str, rows: Rows, header: list[str], *, first: bool, last: bool) -> dict[str, np.ndarray]:
    blank = rows.filled == 0
    if blank.all():
        return {"Blank row": blank}
    leading = rows.leading
    dashed = np.flatnonzero(mask(pc.is_in(leading, pa.array(list(BLANKS)))))
    blank[dashed] = ~np.logical_or(*rows.cell_types(dashed)).any(axis=0)
    repeated = _repeated_header_mask(rows, header)
    _check_single_table(name, rows, repeated)
    footer = _footer_mask(rows, leading) if last else np.zeros_like(blank)
    remark = (rows.filled == 1) & matches(leading, r"^#\s") & (len(rows.columns) > 1)
    totals = totals_mask(rows, ~(blank | footer | repeated), first=first, last=last)
    return {
        "Blank row": blank,
        "The header again": repeated,
        "Totals": totals,
        "A note, not a row of data": footer | remark,
        "Units below the header": _units_mask(rows) if first else np.zeros_like(blank),
    }


def _repeated_header_mask(rows: Rows, header: list[str]) -> np.ndarray:
    same = np.full(len(rows.numbers), any(header))
    for column, name in zip(rows.columns, header, strict=True):
        if name and same.any():
            same &= mask(pc.equal(column, name))
    return same


def _check_single_table(name: str, rows: Rows, repeated: np.ndarray) -> None:
    """Refuse a second table: a blank row, then a title and a header, or a new header, above numbers."""
    gap = rows.filled == 0
    after_gap = np.append(False, gap[:-1]) & ~gap
    title = (rows.filled == 1) & (rows.filled.max() > 1)
    after_title = np.append(False, (after_gap & title)[:-1])
    starts = np.flatnonzero(((after_gap & ~repeated) | after_title) & (rows.filled > 1))
    starts = starts[(starts < len(gap) - 1) & (starts > np.argmin(gap))]
    starts = starts[rows.look_like_headers(starts) & rows.cell_types(starts + 1)[0].any(axis=0)]
    starts = starts[
        repeated[starts] | (rows.cell_types(starts)[1][rows.numeric].sum(axis=0) > 1) | after_title[starts]
    ]
    if len(starts):
        number = rows.numbers[starts[0]]
        end = rows.numbers[np.flatnonzero(~gap[: starts[0] - after_title[starts[0]]])[-1]]
        raise InputError(
            f"'{name}' has a second table, with its column names in row {number}. To read the first, set "
            f"the last row to {end}; to read the second, set the header row to {number}."
        )


def _footer_mask(rows: Rows, leading: pa.Array) -> np.ndarray:
    """Closing lines such as "Source: HR system"."""
    found = np.zeros(len(rows.numbers), dtype=bool)
    usual = np.median(rows.filled[rows.filled > 0])
    for at in np.flatnonzero(rows.filled)[: -_FOOTER_ROWS - 1 : -1]:
        text = leading[at : at + 1]
        sparse = rows.filled[at] < usual and rows.filled[at] <= (2 if usual > 4 else 1)
        is_prose = matches(text, r"^[#*(`©-]|:| .* ")[0] or (rows.filled[at] == 1 and matches(text, " ")[0])
        if not (sparse and is_prose) or matches(text, FIGURE)[0]:
            break
        found[at] = True
    return found


def _units_mask(rows: Rows) -> np.ndarray:
    """A survey tool writes two such rows: the questions, and their codes."""
    found = np.zeros(len(rows.numbers), dtype=bool)
    top = np.flatnonzero(rows.filled)[:2]
    figures, words = rows.cell_types(top)
    over_figures = words[rows.numeric].sum(axis=0)
    # In a row with other text, one word in a numeric column may be a stray value, so require two.
    units = ~figures.any(axis=0) & (over_figures >= np.where(over_figures == words.sum(axis=0), 1, 2))
    found[top] = np.logical_and.accumulate(units & (over_figures >= [1, 2][: len(top)]))
    return found


def _trim(column: pa.Array) -> pa.Array:
    return _without_empty(pc.utf8_trim(column, SPACES))


def _without_empty(column: pa.Array) -> pa.Array:
    empty = pc.equal(pc.binary_length(column), 0)
    return pc.if_else(empty, None, column) if pc.any(empty).as_py() else column
