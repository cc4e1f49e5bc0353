"""Columns that the dates, or the way in which the table was made, show to have come after treatment."""

from typing import Any

import numpy as np

from liftscope.io.provenance import made_as
from liftscope.screening.columns import Columns
from liftscope.screening.doubts import Doubt, Strength, find_doubts


def doubts_from_time(columns: Columns) -> dict[Any, Doubt]:
    reasons = dict.fromkeys(made_as(columns.given, "later"), "It was measured after the treatment began.")
    if columns.dates:
        reasons |= _follow_the_dates(columns) | _dated_later(columns)
    return {name: Doubt(why, Strength.CERTAIN) for name, why in reasons.items() if name in columns.names}


def _follow_the_dates(columns: Columns) -> dict[Any, str]:
    """A window or a landmark hides that a column says whether there ever was such a date."""
    roles, table = columns.roles, columns.table.copy(deep=False)
    for name, dates in columns.dates.items():
        table[name] = np.where(dates.notna(), "Yes", "No")
    table.attrs = columns.given.attrs
    found = find_doubts(Columns(table, roles), columns.names)
    return {name: one.reason for name, one in found.items() if one.strength > Strength.POSSIBLE}


def _dated_later(columns: Columns) -> dict[Any, str]:
    sample, opens = columns.sample, columns.windowed.opens
    assert opens is not None
    dated = (sample[name].dropna() for name in columns.names if sample[name].dtype.kind == "M")
    later = (one.name for one in dated if len(one) and np.mean(one > opens[one.index]) > 0.5)
    return dict.fromkeys(later, "Its dates mostly come after the treatment.")
