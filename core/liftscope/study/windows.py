"""Dates as the outcome or the treatment: an event within a window, and arms fixed on a landmark day."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from liftscope.errors import InputError, Question
from liftscope.io.kinds import Request, read_column
from liftscope.io.labels import says_yes
from liftscope.io.names import find_column, match_column
from liftscope.spec import MOST_DAYS, Roles
from liftscope.study.calendar import DAY, aligned, covered, dates_in, day_of, floor, in_words, starts_of
from liftscope.study.encoding import require_frame

DATED_ARMS = ("No", "Yes")
USUAL_WINDOWS = (365, 180, 90, 30, 14, 7, 1)


@dataclass(frozen=True)
class Timeline:
    """How time enters a study. `notes` say so to its readers."""

    notes: tuple[str, ...]
    days: int | None = None  # of the outcome's window
    landmark: int | None = None
    periods: int | None = None  # of a before-and-after study


@dataclass(frozen=True, eq=False)
class Windowed:
    table: pd.DataFrame  # with arms and a yes/no outcome in place of the dates
    timeline: Timeline | None = None
    excluded: dict[str, np.ndarray] = field(default_factory=dict)  # positions, by reason
    event_days: np.ndarray | None = None  # from the window's start
    opens: np.ndarray | None = None  # when each row's arm is fixed, or its window starts


def happened_within(
    table: pd.DataFrame, event: str, *, start: Any, days: int, until: Any = None
) -> pd.Series:
    """1 if the date in `event` falls in the `days` from `start`, a column or a date, and else 0.

    It is blank where the window is still open at `until`, by default the column's last date, or the event
    came before it.
    """
    require_frame(table)
    if not isinstance(days, int | np.integer) or not 0 < days <= MOST_DAYS:
        raise InputError(f"The window must be a whole number of days from 1 to {MOST_DAYS:,}, not {days!r}.")
    events, starts = dates_in(table, event := find_column(table.columns, event)), starts_of(table, start)
    values = _within(events, aligned(starts, events), days, _end(until, events, starts))[0]
    return pd.Series(values, table.index, name=event)


def _within(
    events: np.ndarray, opens: np.ndarray, days: int, end: Any
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    unknown = {
        "no start": np.isnat(opens),
        "an event before the window": events < opens,
        "a window that is still open": opens + days * DAY > end,
    }
    return np.where(np.any(list(unknown.values()), axis=0), np.nan, events < opens + days * DAY), unknown


def _end(until: Any, *dates: np.ndarray) -> np.datetime64:
    """The first moment that the records do not cover."""
    if until is not None:
        return floor(day_of(until, "records' last day")) + DAY
    if np.isnat(seen := np.concatenate(dates)).all():
        raise InputError("There is no date to tell how far the records go. Give their last day.", "until")
    return covered(seen, allow_quiet=False)[1]


def holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind in "iufb" or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    found = read_column("", column.dropna().iloc[:1_000], Request())
    return found.rule.startswith("date") or " first" in found.question


def is_dated_treatment(column: pd.Series, control: Any) -> bool:
    """A few dates can be arms like any other, if one of them is the control."""
    return (pd.isna(control) or control == "" or says_yes(control) is False) and holds_dates(column)


def with_windows(table: pd.DataFrame, roles: Roles) -> Windowed:
    """The landmark method (Anderson, Cain and Gelber 1983): those still there on one day are compared by
    whether they had been treated by then, and only later events count.
    """
    dated = is_dated_treatment(table[roles.treatment], roles.control), holds_dates(table[roles.outcome])
    if roles.time is not None or not any(dated):
        return Windowed(table)
    blank, table = np.full(len(table), np.datetime64("NaT", "us")), table.copy(deep=False)
    given, events = (
        dates_in(table, name) if is_ else blank
        for name, is_ in zip((roles.treatment, roles.outcome), dated, strict=True)
    )
    if dated[0] and np.isnat(given).all():
        raise InputError(f"'{roles.treatment}' has no dates, so nobody was treated. Choose another column.")
    arrivals = _arrivals(table, roles, given)
    start = _usual_start(roles, given, arrivals) if roles.start is None else roles.start
    starts = floor(starts_of(table, start))
    own = match_column(table.columns, start) is not None
    end, notes, landmark = _end(roles.until, events, given, starts), [], roles.landmark or 0

    def day(number: int) -> str:
        return f"day {number:,} after “{start}”" if own else in_words(starts[0] + number * DAY)

    opens = starts + landmark * DAY
    if dated[0]:
        treated = ~np.isnat(given)
        if dated[1] or roles.landmark is not None:
            if roles.landmark is None:
                landmark = _best_landmark(given, events, starts, end)
            opens = starts + landmark * DAY
            late, treated = (given >= opens) & ~(events < opens), given < opens
            notes.append(f"The treated are those with a “{roles.treatment}” before {day(landmark)}.")
            notes += [f"The {late.sum():,} who had one later count as untreated."] * bool(late.any())
        else:
            opens = np.where(treated, given, np.nanmax(given))
            notes.append(f"The treated are those with a “{roles.treatment}”.")
        table[roles.treatment] = pd.Categorical.from_codes(treated * 1, list(DATED_ARMS))
    if not dated[1]:
        return Windowed(table, Timeline(tuple(notes), landmark=roles.landmark), opens=opens)

    room = (end - opens[~np.isnat(opens)]) // DAY
    days = roles.days or next((one for one in USUAL_WINDOWS if np.mean(room >= one) >= 0.5), 1)
    days = roles.days or (days if own else max(int(room.max()), 1))
    table[roles.outcome], unknown = _within(events, opens, days, end)
    if arrivals is not None and not own:
        unknown[f"a “{arrivals.name}” after the arms were fixed"] = absent = arrivals.to_numpy() >= opens
        table[roles.outcome] = table[roles.outcome].mask(absent)
    if not table[roles.outcome].count():
        raise InputError(
            f"The records end on {in_words(end - DAY)}, so nobody could be followed for {days:,} days from "
            f"{day(landmark)}. Shorten the window, or give the records' last day."
        )
    notes.append(
        f"“{roles.outcome}” counts in the {days:,} days from {day(landmark)}, for those who had none before "
        f"and could be followed that long by {in_words(end - DAY)}."
    )
    timeline = Timeline(tuple(notes), days, landmark if dated[0] else None)
    excluded = {reason: np.flatnonzero(rows) for reason, rows in unknown.items()}
    return Windowed(table, timeline, excluded, (events - opens) / DAY, opens)


def _arrivals(table: pd.DataFrame, roles: Roles, given: np.ndarray) -> pd.Series | None:
    """The latest of the dates that everyone has, and that come before their treatment: as of being hired."""
    treated, found = ~np.isnat(given), []
    for name, column in table.items() if treated.any() else ():
        if (
            name not in (roles.treatment, roles.outcome)
            and column.notna().mean() > 0.95
            and holds_dates(column)
        ):
            dates = read_column(name, column, Request("date")).values.rename(name)
            if dates.dtype.kind == "M" and np.mean(dates[treated] > given[treated]) < 0.02:
                found.append(dates)
    return max(found, key=pd.Series.median, default=None)


def _usual_start(roles: Roles, given: np.ndarray, arrivals: pd.Series | None) -> Any:
    """Each person's own, if people mostly arrived while treatments were being given; or else the first."""
    if np.isnat(given).all():
        message = f"'{roles.outcome}' holds dates. Say from when they count: a date, or a column of dates."
        raise Question(message, "start")
    first = np.nanmin(given)
    return (
        arrivals.name
        if arrivals is not None and arrivals.median() > first
        else str(first.astype("datetime64[D]"))
    )


def _best_landmark(given: np.ndarray, events: np.ndarray, starts: np.ndarray, end: Any) -> int:
    """The day that promises the narrowest interval. It is chosen without regard to whose the events are."""
    waits, lasted = (given - starts) / DAY, (events - starts) / DAY
    if np.isnan(waits).all():
        return 0

    def information(day: int) -> float:
        there = ~(lasted < day) & (starts + day * DAY < end)
        treated, count = np.sum(there & (waits < day)), max(there.sum(), 1)
        # Those who are treated later narrow the difference between the arms.
        late = np.sum(there & (waits >= day)) / max(count - treated, 1)
        return np.sum(there & (lasted >= day)) * treated * (count - treated) / count**2 * (1 - late) ** 2

    days = np.floor(np.nanquantile(waits, np.linspace(0.1, 1, 19))).clip(0).astype(int) + 1
    return int(max(np.unique(days), key=information))
