"""A report's totals and subtotals, and the names of groups that it gives only once."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from liftscope.io.cells import BLANKS, mask, matches
from liftscope.io.kinds import Request, read_column
from liftscope.io.rows import Rows

MOST_SUMS = 0.35  # of the rows
FEWEST_TERMS = 3
_TOTAL = (
    r"(?i)^(?:(?:.* |sub-?)?totals?(?::? .*)?|sum|count|average|mean|overall|gesamt"
    r"|(?:gesamt|zwischen)?(?:summe|ergebnis)|.* ergebnis|totale"
    r"|totaal|totalt|suma|soma|somme|razem|итого|合計|合计|总计) ?:?$"
)


def totals_mask(rows: Rows, data: np.ndarray, *, first: bool, last: bool) -> np.ndarray:
    found = _labelled(rows, data, last=last)
    return found | _sums(rows, data & ~found, first=first, last=last)


def _labelled(rows: Rows, data: np.ndarray, *, last: bool) -> np.ndarray:
    """Rows labelled as totals that end the table, or leave a usually filled column blank."""
    found = np.zeros(len(data), dtype=bool)
    named = matches(rows.leading, _TOTAL) & data
    others = data & ~named
    if not (others.any() and named.any()):
        return found
    candidates = np.flatnonzero(named)
    always = rows.present[:, others].mean(axis=1) > 0.98
    figures, words = rows.cell_types(candidates)
    lacking = ~rows.present[always][:, candidates].all(axis=0)
    lacking |= ~words[always & ~rows.numeric].all(axis=0) & (candidates > np.flatnonzero(others)[-1])
    closing = last & (candidates > np.flatnonzero(others)[-1]) & (len(candidates) <= 3)
    closing &= (words.sum(axis=0) == 1) | words[rows.numeric].any(axis=0)
    # A label that also starts complete rows, such as the department Total Rewards, is data.
    names = rows.leading.take(candidates)
    lacking &= ~mask(pc.is_in(names, names.filter(~lacking & ~closing)))
    found[candidates] = figures.any(axis=0) & (closing | (lacking & (words.sum(axis=0) <= 2)))
    return found


def _sums(rows: Rows, data: np.ndarray, *, first: bool, last: bool) -> np.ndarray:
    """Rows that lack a cell which the others have, and hold the sum of the rows before or after them."""
    found, at = np.zeros(len(data), dtype=bool), np.flatnonzero(data)
    if len(at) <= FEWEST_TERMS:
        return found
    present = rows.present if len(at) == len(data) else rows.present[:, at]
    usual = np.count_nonzero(present, axis=1) >= (1 - MOST_SUMS) * len(at)
    ends = np.array([0, len(at) - 1])
    dashed = [mask(pc.is_in(one.take(at[ends]), pa.array(list(BLANKS)))) for one in rows.columns]
    gaps = [np.flatnonzero(~present[place]) for place in np.flatnonzero(usual & ~present.all(axis=1))]
    # Every gap in such a column must be a total, and a lone total stands first or last.
    trials = [
        one for one in (ends[np.any(dashed, axis=0)], *gaps) if len(one) > 1 or np.isin(one, ends).any()
    ]
    values: dict[int, np.ndarray] = {}
    for candidates in {one.tobytes(): one for one in trials}.values():
        figures, words = rows.cell_types(at[candidates[:50]])
        if (words.sum(axis=0) > 1).any() or np.sum(np.diff(candidates) == 1) > 1:
            continue
        places = np.flatnonzero(figures.all(axis=1) & rows.numeric)[-6:].tolist()
        for place in set(places) - values.keys():
            typed = read_column("", rows.columns[place].take(at).to_pandas(), Request("number")).values
            values[place] = (
                np.nan_to_num(typed.to_numpy(float)) if typed.dtype.kind in "if" else np.zeros(len(at))
            )
        agreeing = [_add_up(values[place], candidates, whole=first and last) for place in places]
        if first and not last and candidates.tolist() == [0]:
            # The rest of the file is not at hand, but no single row outweighs a block.
            agreeing = [
                values[place][0] >= values[place][1:].sum() > values[place][1:].max() for place in places
            ]
        found[at[candidates]] |= 3 * sum(agreeing) >= len(agreeing) > 0  # rates and means do not add up
    return found


def _add_up(values: np.ndarray, candidates: np.ndarray, *, whole: bool) -> bool:
    """Whether each candidate is the sum of its run of rows, or of all."""
    terms = values.copy()
    terms[candidates] = 0
    edges = np.r_[0, candidates, len(values)]
    runs, counts = (np.diff(np.r_[0, np.cumsum(one)][edges]) for one in (terms, terms != 0))
    totals = values[candidates]
    grand = whole & np.isclose(totals, terms.sum(), rtol=1e-4)
    sides = (slice(None, -1), slice(1, None))
    own = ((np.isclose(totals, runs[side], rtol=1e-4) & (counts[side] > 0), counts[side]) for side in sides)
    return any(
        (one | grand).all() and np.where(grand, counts.sum(), size).mean() >= FEWEST_TERMS
        for one, size in own
    ) and bool(totals.any())


@dataclass
class Outline:
    """The leading columns of a grouped report, in which a name holds until the next."""

    titled: bool  # the table has a title above it
    carried: dict[int, str] = field(default_factory=dict)  # each such column's latest name
    started: bool = False

    def filled_down(self, rows: Rows, data: np.ndarray, totals: np.ndarray) -> dict[int, pa.Array]:
        places = (
            list(self.carried) if self.started else _outline_columns(rows, data, totals, titled=self.titled)
        )
        self.started, filled = True, {}
        for place in places:
            column = pc.if_else(data, rows.columns[place], None)
            above = pa.array([self.carried.get(place)], column.type)
            filled[place] = pc.fill_null_forward(pa.concat_arrays([above, column]))[1:]
            self.carried[place] = filled[place][-1].as_py()
        return filled


def _outline_columns(rows: Rows, data: np.ndarray, totals: np.ndarray, *, titled: bool) -> list[int]:
    at = np.flatnonzero(data)
    found: list[int] = []
    if len(at) < 2 * FEWEST_TERMS:
        return found
    opens = np.diff(np.cumsum(totals)[at], prepend=-1) > 0  # the first row, and each after a subtotal
    outer = np.arange(len(at)) == 0
    for place, column in enumerate(rows.columns[:-1]):
        named = rows.present[place, at]
        if not named.any():
            continue
        if named.mean() > 0.5 or named.sum() < 2 or not named[outer].all():
            break
        names = column.take(at[named]).to_pylist()
        groups = list(zip(np.cumsum(outer)[named].tolist(), map(str.casefold, names), strict=True))
        # Without subtotals, only a report's sorted names: a plain table's sparse column is just that.
        is_report = (titled or totals.any()) and named.mean() <= 1 / FEWEST_TERMS
        in_order = is_report and not rows.numeric[place] and groups == sorted(set(groups))
        if not (in_order or (opens.sum() > 1 and opens[named].all())):
            break
        found.append(place)
        outer = named
    return found
