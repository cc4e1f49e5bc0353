"""Drop the rows below the header that are not data: blanks, totals, units and notes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from liftscope.errors import InputError
from liftscope.io.cells import ANY_BLANK, BLANKS, SPACES, mask, matches
from liftscope.io.grid import FIGURE, TOP_ROWS, Block, Grid, LeftOut, row_text
from liftscope.io.kinds import Request, read_column

_FOOTER_ROWS = 12
_TOTAL = (
    r"(?i)^(?:(?:.* |sub-?)?totals?(?: .*)?|sum|average|mean|overall|gesamt"
    r"|(?:gesamt|zwischen)?(?:summe|ergebnis)|totale"
    r"|totaal|totalt|suma|soma|somme|razem|итого|合計|合计|总计) ?:?$"
)


def data_blocks(name: str, grid: Grid, names: list[str]) -> Iterator[tuple[pa.Table, float]]:
    """Tables of trimmed data rows (an empty cell is null), each with the share of the file read."""
    above = enumerate(map(row_text, grid.top[:-1]), start=1)
    grid.left_out.extend(LeftOut(number, "Above the header", text) for number, text in above if text)
    blocks = (block for block in grid.blocks if len(block.numbers))
    block, first = next(blocks, None), True
    while block is not None:
        following = next(blocks, None)
        # A footer must not be split between two blocks.
        if following is not None and len(following.numbers) <= 2 * _FOOTER_ROWS:
            columns = [pa.concat_arrays(pair) for pair in zip(block.columns, following.columns, strict=True)]
            block = Block(columns, np.append(block.numbers, following.numbers), following.done)
            continue
        rows = _Rows([_trim(column) for column in block.columns], block.numbers)
        reasons = _classify(name, rows, grid.header, first=first, last=following is None)
        keep = np.ones(len(block.numbers), dtype=bool)
        for reason, found in reasons.items():
            for at in np.flatnonzero(found & keep).tolist():
                text = row_text([column[at].as_py() for column in rows.columns]) if rows.filled[at] else ""
                grid.left_out.append(LeftOut(int(rows.numbers[at]), reason, text))
            keep &= ~found
        table = pa.table(rows.columns, names=names)
        yield table if keep.all() else table.filter(keep), block.done
        block, first = following, False


@dataclass(frozen=True)
class _Rows:
    columns: list[pa.Array]
    numbers: np.ndarray

    @cached_property
    def present(self) -> np.ndarray:
        """(columns, rows) mask of non-null cells."""
        return np.stack([mask(column.is_valid()) for column in self.columns])

    @cached_property
    def filled(self) -> np.ndarray:
        return self.present.sum(axis=0)

    @cached_property
    def numeric(self) -> np.ndarray:
        """Mask of the columns that hold mostly numbers or dates."""
        figures, words = self.cell_types(np.flatnonzero(self.filled)[:TOP_ROWS])
        return figures.sum(axis=1) > words.sum(axis=1)

    def cell_types(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two (columns, rows) masks: cells that are numbers or dates, and cells that are other text."""
        cells = pa.concat_arrays([column.take(rows) for column in self.columns])
        figures = matches(cells, FIGURE)
        blank = mask(pc.is_in(pc.utf8_lower(cells), pa.array(list(ANY_BLANK))))
        shape = len(self.columns), len(rows)
        return figures.reshape(shape), (mask(cells.is_valid()) & ~figures & ~blank).reshape(shape)

    def look_like_headers(self, rows: np.ndarray) -> np.ndarray:
        """Mask of the rows with no numbers, and with text in at least half of the numeric columns."""
        figures, words = self.cell_types(rows)
        return ~figures.any(axis=0) & (words[self.numeric].sum(axis=0) >= max(self.numeric.sum() / 2, 1))


def _classify(name: str, rows: _Rows, header: list[str], *, first: bool, last: bool) -> dict[str, np.ndarray]:
    blank = rows.filled == 0
    if blank.all():
        return {"Blank row": blank}
    leading = pc.coalesce(*rows.columns)
    dashed = np.flatnonzero(mask(pc.is_in(leading, pa.array(list(BLANKS)))))
    blank[dashed] = ~np.logical_or(*rows.cell_types(dashed)).any(axis=0)
    repeated = _repeated_header_mask(rows, header)
    _check_single_table(name, rows, repeated)
    footer = _footer_mask(rows, leading) if last else np.zeros_like(blank)
    remark = (rows.filled == 1) & matches(leading, r"^#\s") & (len(rows.columns) > 1)
    totals = _totals_mask(rows, leading, ~(blank | footer), last=last)
    return {
        "Blank row": blank,
        "The header again": repeated,
        "Totals": totals,
        "A note, not a row of data": footer | remark,
        "Units below the header": _units_mask(rows) if first else np.zeros_like(blank),
    }


def _repeated_header_mask(rows: _Rows, header: list[str]) -> np.ndarray:
    same = np.full(len(rows.numbers), any(header))
    for column, name in zip(rows.columns, header, strict=True):
        if name and same.any():
            same &= mask(pc.equal(column, name))
    return same


def _check_single_table(name: str, rows: _Rows, repeated: np.ndarray) -> None:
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


def _footer_mask(rows: _Rows, leading: pa.Array) -> np.ndarray:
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


def _totals_mask(rows: _Rows, leading: pa.Array, data: np.ndarray, *, last: bool) -> np.ndarray:
    """Rows labelled as totals that end the table or leave a usually filled column blank.

    If there are none, an unlabelled last row that sums a column.
    """
    found = np.zeros(len(data), dtype=bool)
    named = matches(leading, _TOTAL) & data
    others = data & ~named
    if not others.any():
        return found
    candidates = np.flatnonzero(named)
    always = rows.present[:, others].mean(axis=1) > 0.98
    lacking = ~rows.present[always][:, candidates].all(axis=0)
    figures, words = rows.cell_types(candidates)
    closing = last & (candidates > np.flatnonzero(others)[-1]) & (len(candidates) <= 3)
    closing &= (words.sum(axis=0) == 1) | words[rows.numeric].any(axis=0)
    # A label that also starts complete rows, such as the department Total Rewards, is data.
    names = leading.take(candidates)
    lacking &= ~mask(pc.is_in(names, names.filter(~lacking & ~closing)))
    found[candidates] = figures.any(axis=0) & (closing | (lacking & (words.sum(axis=0) <= 2)))
    if last and not found.any():
        end = np.flatnonzero(data)[-1]
        always = rows.present[:, :end][:, data[:end]].all(axis=1)
        found[end] = not rows.present[always, end].all() and _is_sum(rows, end)
    return found


def _is_sum(rows: _Rows, end: int) -> bool:
    figures, words = rows.cell_types(np.array([end]))
    for place in np.flatnonzero(figures[:, 0] & ~words.any()):
        column = read_column("", rows.columns[place][: end + 1].to_pandas(), Request("number")).values
        if column.dtype.kind in "if" and (column[:-1].abs() > 0).sum() >= 3:
            total = column.iloc[-1]
            if total and np.isclose(column[:-1].sum(), total, rtol=1e-4):
                return True
    return False


def _units_mask(rows: _Rows) -> np.ndarray:
    found = np.zeros(len(rows.numbers), dtype=bool)
    top = np.flatnonzero(rows.filled)[:1]
    figures, words = rows.cell_types(top)
    over_figures = words[rows.numeric].sum()
    # In a row with other text, one word in a numeric column may be a stray value, so require two.
    found[top] = not figures.any() and over_figures >= (1 if over_figures == words.sum() else 2)
    return found


def _trim(column: pa.Array) -> pa.Array:
    column = pc.utf8_trim(column, SPACES)
    empty = pc.equal(pc.binary_length(column), 0)
    return pc.if_else(empty, None, column) if pc.any(empty).as_py() else column
