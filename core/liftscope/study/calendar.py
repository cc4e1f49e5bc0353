"""Dates that a user names, and the span of time that a column of dates covers."""

import re
from typing import Any

import numpy as np
import pandas as pd

from liftscope.errors import InputError
from liftscope.io.columns import as_date
from liftscope.io.names import match_column, words
from liftscope.io.provenance import record_of

DAY = np.timedelta64(1, "D")
FEWEST_DAYS = 20  # with events, from which the gaps between them say something
STRAY_SHARE = 0.01


def dates_in(table: pd.DataFrame, name: Any) -> np.ndarray:
    return as_date(table[name], record_of(table)["columns"].get(name)).to_numpy()


def day_of(value: Any, what: str) -> np.datetime64:
    try:
        day = as_date(pd.Series([str(value)], name=what)).to_numpy()[0]
    except InputError:
        day = np.datetime64("NaT")
    if np.isnat(day):
        raise InputError(f"The {what} cannot be '{value}'. Give a date such as 2025-01-31.")
    return day


def starts_of(table: pd.DataFrame, start: Any) -> np.ndarray:
    """Each row's start, from the name of a column or from one date for all."""
    if (name := match_column(table.columns, start)) is not None:
        return dates_in(table, name)
    return np.full(len(table), day_of(start, "start, which is no column of the table,"))


def floor(dates: Any) -> Any:
    return dates.astype("datetime64[D]").astype("datetime64[us]")


def aligned(starts: np.ndarray, events: np.ndarray) -> np.ndarray:
    """The starts as whole days if the events are, so that an event on the day of the start comes after it."""
    sample = events[~np.isnat(events)][:10_000] if len(events) < 100_000 else events[:: len(events) // 10_000]
    return starts if (floor(sample) < sample).any() else floor(starts)


def covered(dates: np.ndarray, *, allow_quiet: bool = True) -> tuple[np.datetime64, np.datetime64]:
    """From when, and up to when, these records can be taken to be complete.

    That is their first and last day, give or take a gap like those between them. A few dates far from the
    rest are typing errors, and prolong nothing.
    """
    numbers = dates.view(np.int64)
    numbers = numbers[~np.isnat(dates)] if numbers.min() == np.iinfo(np.int64).min else numbers
    numbers = numbers // 86_400_000_000
    first = numbers.min()
    counts = np.bincount(numbers - first)
    days = np.flatnonzero(counts)
    gaps, before = np.diff(days), np.cumsum(counts[days])[:-1] / len(numbers)
    far = (
        gaps > max(30, 20 * np.median(gaps)) if len(days) >= FEWEST_DAYS else np.zeros(len(gaps), dtype=bool)
    )
    low = np.flatnonzero(far & (before <= STRAY_SHARE)).max(initial=-1) + 1
    high = np.flatnonzero(far & (before >= 1 - STRAY_SHARE)).min(initial=len(gaps))
    gaps = gaps[low:high]
    quiet = int(np.quantile(gaps, 0.9)) - 1 if len(gaps) >= FEWEST_DAYS else 0
    # Before the first event, allow the wait that events at this rate would seldom exceed.
    wait = max(quiet, int(5 * gaps.sum() / (len(numbers) - 1)) if len(gaps) else 36_500 * (len(numbers) < 5))
    ends = first + np.array([days[low] - wait, days[high] + 1 + quiet * allow_quiet])
    since, end = ends.astype("datetime64[D]").astype("datetime64[us]")
    seen = pd.DatetimeIndex((first + days).astype("datetime64[D]"))
    if len(seen) > 2 and seen.is_month_start.all():  # each stands for its month
        end = (seen[high] + pd.offsets.MonthBegin()).as_unit("us").to_datetime64()
    return since, end


def in_words(day: Any) -> str:
    stamp = pd.Timestamp(day)
    return f"{stamp.day} {stamp:%B %Y}"


def likely_date(table: pd.DataFrame, named: str = "^$") -> Any:
    """The column that dates a table's own rows: one so `named`, or else the first of the recent ones."""
    medians = table.iloc[:: len(table) // 10_000 + 1].select_dtypes("datetime").median().dropna()
    if medians.empty:
        return None
    recent = medians.index[medians >= medians.max() - 30 * DAY]
    return next((name for name in medians.index if re.search(named, words(name))), recent[0])
