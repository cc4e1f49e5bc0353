"""Structural violations of positivity: groups that lack an arm, beyond chance."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from liftscope.nuisance.label_support import count_units, rows_needed
from liftscope.study.conditions import Condition
from liftscope.study.encoding import Category, Slot
from liftscope.study.sampling import subsample
from liftscope.study.study import Study

SMALLEST_TAIL = 0.02  # of the rows; every column's last few values lack some arm
PAIR_ROWS, PAIR_SLOTS, MOST_PAIRS = 30_000, 150, 10


@dataclass(frozen=True)
class Gap:
    """A group that lacks one of the two arms."""

    rows: tuple[Condition, ...]

    def holds(self, x: np.ndarray) -> np.ndarray:
        return np.all([one.holds(x) for one in self.rows], axis=0)


def in_any(gaps: tuple[Gap, ...], x: np.ndarray) -> np.ndarray:
    return reduce(np.logical_or, (gap.holds(x) for gap in gaps), np.zeros(len(x), dtype=bool))


def find_gaps(study: Study, index: int) -> tuple[Gap, ...]:
    """Labels and tails of one column, then pairs of labels."""
    gaps: tuple[Gap, ...] = ()
    for find in (_of_one_column, _of_two_labels) if study.x.shape[1] else ():
        for arm in (index, 0):
            gaps += find(study, arm, index, gaps)
    return gaps


def _is_label(slot: Slot) -> bool:
    return isinstance(slot.feature, Category) or slot.feature.flag or slot.level is not None


def _of_one_column(study: Study, arm: int, index: int, known: tuple[Gap, ...]) -> tuple[Gap, ...]:
    slots, x, paired = study.design.encoding.slots, study.x, np.isin(study.arm, (0, index))
    needed, in_arm, gaps = rows_needed(study, arm, index, len(slots)), x[study.arm == arm], []
    lows, highs = in_arm.min(axis=0), in_arm.max(axis=0)
    for above, edges in ((True, highs), (False, np.nextafter(lows, np.float32(-np.inf)))):
        beyond = np.count_nonzero((x > edges) == above, axis=0)
        for slot in np.flatnonzero(beyond >= needed):
            gap = Gap((Condition(int(slot), float(edges[slot]), above),))
            large = _is_label(slots[slot]) or beyond[slot] >= SMALLEST_TAIL * len(x)
            if large and gap not in known and count_units(study, gap.holds(x) & paired) >= needed:
                gaps.append(gap)
    return tuple(gaps)


def _of_two_labels(study: Study, arm: int, index: int, known: tuple[Gap, ...]) -> tuple[Gap, ...]:
    """Such as part-timers in one department. They are sought in a sample, and confirmed on all rows."""
    slots = [at for at, slot in enumerate(study.design.encoding.slots) if _is_label(slot)][:PAIR_SLOTS]
    open_rows = np.isin(study.arm, (0, index)) & ~in_any(known, study.x)
    if len(slots) < 2 or not open_rows.any():
        return ()
    rows = subsample(PAIR_ROWS, np.flatnonzero(open_rows), 0)
    x = study.x[rows][:, slots]
    middles = (x.min(axis=0) + x.max(axis=0)) / 2
    sides = np.hstack([x > middles, x <= middles]).astype(np.float32)
    own = sides[study.arm[rows] == arm]
    sizes = np.triu((own.T @ own == 0) * (sides.T @ sides), 1)
    needed, gaps = rows_needed(study, arm, index, len(slots) ** 2), []
    for cell in np.argsort(-sizes, axis=None, kind="stable")[:MOST_PAIRS]:
        if sizes.flat[cell] < needed:
            break
        places = (divmod(int(one), len(slots)) for one in np.unravel_index(cell, sizes.shape))
        gap = Gap(tuple(Condition(slots[at], float(middles[at]), not below) for below, at in places))
        members = gap.holds(study.x) & open_rows
        if not members[study.arm == arm].any() and count_units(study, members) >= needed:
            gaps.append(gap)
            open_rows &= ~members
    return tuple(gaps)
