"""Estimates with their intervals: in words and as table columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import pandas as pd

from liftscope.reporting.numbers import Units, decimals_for, titled

if TYPE_CHECKING:
    from liftscope.nuisance.scores import Estimate

BOUNDS = {"low": "Interval from", "high": "Interval to"}


def effect_of(estimate: Estimate, units: Units, *, signed: bool = True) -> str:
    """The estimate, rounded by its interval's width. A table row with the same fields also works."""
    value = estimate.estimate if signed else abs(estimate.estimate)
    return units.effect(value, signed=signed, within=estimate.high - estimate.low)


def with_interval(estimate: Estimate, units: Units) -> str:
    return f"{effect_of(estimate, units)} (95% interval {units.interval(estimate.low, estimate.high)})"


def as_frame(estimates: Sequence[Estimate]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, estimates))


def rounded(values: pd.Series, size: float) -> pd.Series:
    """Round to the third significant digit of `size`."""
    return values.round(max(decimals_for(size), 0))


def estimate_columns(table: pd.DataFrame, units: Units) -> dict[str, pd.Series]:
    """The columns `estimate`, `low` and `high`, titled and scaled for a reader."""
    size = (table["high"] - table["low"]).min() * units.factor
    titles = {"estimate": titled("Effect", units.effect_unit), **BOUNDS}
    return {title: rounded(table[name] * units.factor, size) for name, title in titles.items()}
