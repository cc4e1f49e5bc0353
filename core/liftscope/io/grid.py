"""Rows of text from a delimited file or a sheet, and detection of their header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from liftscope.errors import InputError
from liftscope.io.cells import ANY_BLANK
from liftscope.io.labels import label_key, tidy_label

TOP_ROWS = 200
# A loose match for numbers and dates, used only to tell data rows from headers.
FIGURE = (
    r"^[-−+(']?(?:[A-Z]{0,2}[$€£¥₹]|EUR|USD|GBP|CHF)? ?[-−(]?[.,]?\d"
    "[0-9.,:/' \u00a0\u202fTZeE+-]*(?:[%€$£)]|EUR|USD|[AP]M)?$"
)
_FIGURE = re.compile(FIGURE)
_YEAR = re.compile(r"(19|20)\d\d")


class LeftOut(NamedTuple):
    row: int
    reason: str
    text: str


@dataclass(frozen=True)
class Block:
    """Consecutive rows below the header, and no further than the last row asked for."""

    columns: Sequence[pa.Array]
    numbers: np.ndarray  # each row's number in the file
    done: float  # the share of the file read so far
    types: Sequence[np.ndarray] | None = None  # a workbook's: each cell's CellType


@dataclass(frozen=True)
class Grid:
    """`found` has the settings in use. `left_out` and `notes` grow as `blocks` is read."""

    top: Sequence[Sequence[str]]  # the rows down to the header
    names: Sequence[str]  # the header's cells
    width: int
    blocks: Iterator[Block]
    found: dict[str, object]
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        cells = [tidy_label(cell).rstrip(" ↑↓▲▼") for cell in self.names]  # a report marks its sort order
        return (cells + [""] * self.width)[: self.width]


def find_header(name: str, rows: Sequence[Sequence[str]], given: int | None) -> tuple[int, Sequence[str]]:
    """The number of the header's last row, or 0 where there is none, and the column names."""
    number = _header_row(name, rows, given)
    for last in (number + 1, number) if given is None and number else ():
        if 2 <= last < len(rows) and (names := _two_row_names(*rows[last - 2 : last + 1])):
            return last, names
    return number, rows[number - 1] if number else ()


def _two_row_names(*rows: Sequence[str]) -> list[str] | None:
    """Names such as Sales Before and Sales After, if neither of the first two rows names each column."""
    width = max(map(len, rows[:2]))
    upper, lower, data = ([*map(tidy_label, row), *[""] * width][:width] for row in rows)
    numeric = [at for at in range(width) if _FIGURE.match(data[at])]
    if not numeric or any(_FIGURE.match(cell) and not _YEAR.fullmatch(cell) for cell in (*upper, *lower)):
        return None
    used = [at for at in range(width) if data[at] and (upper[at] or lower[at])]
    if any(len({row[at] for at in used} - {""}) == len(used) for row in (upper, lower)):
        return None
    if any(cell.lower() in ANY_BLANK for cell in lower if cell):
        return None  # it is someone's row
    if any(lower[at] and not (upper[at] or lower[at - 1]) and any(upper[:at]) for at in range(1, width)):
        return None  # a title over a column without a name
    # A group's name stands over its first column, or over each.
    groups = [next(filter(None, upper[at::-1]), "") for at in range(width)]
    names = [
        " ".join(dict.fromkeys(filter(None, (group if below else own, below))))
        for group, own, below in zip(groups, upper, lower, strict=True)
    ]
    spans = any(lower[at] and groups[at] and groups[at] == groups[at - 1] for at in used if at)
    named = len({names[at] for at in used}) == len(used) and all(names[at] for at in numeric)
    return names if spans and named and (sum(map(bool, upper)) > 1 or not upper[0]) else None


def _header_row(name: str, rows: Sequence[Sequence[str]], given: int | None) -> int:
    cells = [{at: text for at, cell in enumerate(row) if (text := tidy_label(cell))} for row in rows]
    filled = [number for number, row in enumerate(cells) if row]
    if not filled:
        raise InputError(f"'{name}' is empty. Export it again.")
    if given is not None:
        if given > len(rows):
            raise InputError(f"'{name}' has no row {given:,} to take the column names from.")
        return given
    width = max(map(len, cells))
    figures = [{at for at, text in row.items() if _FIGURE.match(text)} for row in cells]
    texts = [
        {at: text for at, text in row.items() if at not in numeric and text.lower() not in ANY_BLANK}
        for row, numeric in zip(cells, figures, strict=True)
    ]
    figure_counts = Counter(at for row in figures for at in row)
    text_counts = Counter(at for row in texts for at in row)
    numeric = {at for at, count in figure_counts.items() if count >= text_counts[at]}

    def is_data(number: int) -> bool:
        return len(figures[number] & numeric) > len(texts[number].keys() & numeric) and len(cells[number]) > 1

    flags = [is_data(number) for number in filled]
    starts = [number for at, number in enumerate(filled) if all(flags[at : at + 3])]
    start = next((number for number in starts if len(cells[number]) > width / 2), None)
    if start is None:
        return next(number for number in filled if len(cells[number]) > 0.7 * width) + 1

    # Labels recur further down their column; column names do not.
    below = {
        (at, text.casefold()) for n in filled if n > start and is_data(n) for at, text in texts[n].items()
    }

    def names_in(number: int) -> int:
        return len({t for at, t in texts[number].items() if (at, t.casefold()) not in below and t[-1] != ":"})

    above = [n for n in filled if n < start and len(cells[n]) >= max(2, width / 3) and not is_data(n)]
    blanks_before = np.cumsum([not row for row in cells])
    best = max(above, key=lambda n: (names_in(n), blanks_before[n], -n), default=None)
    # Names such as 2023 and 2024 make a header look like data.
    if names_in(start) == len(texts[start]) > 0 and (best is None or len(cells[best]) <= width / 2):
        return start + 1
    return 0 if best is None else best + 1


def column_names(header: Sequence[str]) -> list[str]:
    """A different name for each column: "Column 3" for a blank, "score (2)" for a repeat."""
    wanted = {label_key(name) for name in header}
    names: dict[str, str] = {}
    for place, given in enumerate(header, start=1):
        name = stem = given or f"Column {place}"
        copy = 1
        while name in names or (name != given and label_key(name) in wanted):
            copy += 1
            name = f"{stem} ({copy})"
        names[name] = given
    return list(names)


def row_text(cells: Sequence[str | None]) -> str:
    return " | ".join(text for cell in cells if cell and (text := tidy_label(cell)))[:120]
