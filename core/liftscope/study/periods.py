"""A column of periods, in their order."""

import re
from typing import Any

import numpy as np
import pandas as pd

from liftscope.errors import InputError
from liftscope.io.columns import type_table
from liftscope.io.dates import month_number
from liftscope.io.names import quoted_list, words

MOST_PERIODS = 1_000
FEW_WAVES = 3
_STAGES = (r"\b(pre\b|before|baseline|vorher)", r"\b(mid|during)", r"\b(post|after|follow|endline|nachher)")
_NUMBER = r"(?:(?<![^ ])[-−])?\d+"


def read_periods(table: pd.DataFrame, name: Any, unit: np.ndarray) -> tuple[np.ndarray, pd.Index]:
    """Each row's place among the periods, or -1, and the periods in order."""
    column = table[name]
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    elif not getattr(column.dtype, "ordered", False):
        column = type_table(table[[name]], by_name=False)[name]
    ordered = column.dtype.kind in "iufM" or getattr(column.dtype, "ordered", False)
    codes, periods = pd.factorize(column, sort=ordered)
    if not 2 <= len(periods) <= MOST_PERIODS:
        raise InputError(
            f"'{name}' has {len(periods):,} different values; a before-and-after comparison needs from 2 to "
            f"{MOST_PERIODS:,} periods. Choose a column such as the week or the month."
        )
    if ordered:
        return codes, periods
    labels = list(map(str, periods))
    if (order := _by_label(labels) or _by_row(codes, unit, labels)) is None:
        raise InputError(
            f"The order of the periods in '{name}' is not clear: {quoted_list(periods)}. Give them as dates "
            "or numbers."
        )
    return np.append(np.argsort(order), -1)[codes], periods[order]


def stage_of(label: str) -> int:
    """0 for a label such as Baseline, 2 for one such as After, and else 1."""
    return next((at for at, pattern in enumerate(_STAGES) if re.search(pattern, words(label))), 1)


def _by_label(labels: list[str]) -> list[int] | None:
    """Where they cannot be misread: Before and After, Wave 2, or Q1 2025."""
    keys: list[Any] = list(map(stage_of, labels))
    if len(set(keys)) < len(keys):
        keys, shapes = [], set()
        for label in labels:
            numbers = sorted(re.findall(_NUMBER, label), key=lambda digits: len(digits) != 4)
            months = [month for word in words(label).split() if (month := month_number(word))]
            key = [*(int(one.replace("−", "-")) for one in numbers), *months]
            if not numbers or len(key) > 1 + (len(numbers[0]) == 4):
                return None
            keys.append(tuple(key))
            shapes.add(
                tuple(
                    word.rstrip("s")
                    for word in words(label).split()
                    if word.isalpha() and not month_number(word)
                )
            )
        if len(shapes) > 1 or len(set(keys)) < len(keys):
            return None
    return sorted(range(len(keys)), key=keys.__getitem__)


def _by_row(codes: np.ndarray, unit: np.ndarray, labels: list[str]) -> list[int] | None:
    """As they come, if each unit's rows agree, and they were not merely sorted by their letters."""
    steps = pd.Series(codes)[codes >= 0].groupby(unit[codes >= 0]).diff()
    alphabetical = labels in (sorted(labels), sorted(labels, reverse=True))
    return None if alphabetical or (steps < 0).any() else list(range(len(labels)))


def place_of(dates: np.ndarray, periods: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """The first period that each start may touch, and whether that one is only partly treated, if at all.

    A week can be named by its first day or its last. Setting that period aside is right either way.
    """
    if len(periods) > FEW_WAVES and periods.is_month_end.all():
        periods = periods.to_period("M").to_timestamp()
    moments = periods.as_unit("us").to_numpy()
    if len(periods) <= FEW_WAVES:  # measurements at those moments
        return np.searchsorted(moments, dates), np.zeros(len(dates), dtype=bool)
    place = np.maximum(np.searchsorted(moments, dates, "right") - 1, 0)
    never = np.isnat(dates) | (dates >= moments[-1] + (moments[-1] - moments[-2]))
    return np.where(never, len(periods), place), ~never & (dates > moments[place])
