"""A column cut into a few named groups."""

from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from liftscope.study.encoding import is_quantity

QUANTILE_ROWS = 50_000


def spell(value: float | str | pd.Timestamp) -> str:
    """Format a number or a date for a rule or an axis."""
    if isinstance(value, pd.Timestamp):
        return f"{value.day} {value:%b %Y}"
    if isinstance(value, str):
        return value
    if float(value).is_integer():
        return f"{value:.0f}" if abs(value) < 10_000 else f"{value:,.0f}"
    return f"{value:,.10g}"


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is over `low` and at most `high`."""
    if low < 0 <= high:
        return 0.0
    for digits in range(-15, 15):
        for value in (round((low + high) / 2, digits), round(high, digits)):
            if low < value <= high:
                return float(value)
    return float(high)


def bands(column: pd.Series, most: int) -> tuple[np.ndarray, list[str]]:
    """Each row's group, and the groups' names in order. Blanks are one more group."""
    codes, names = (_quantity_bands if is_quantity(column) else _label_bands)(column, most)
    if (codes < 0).any():
        return np.where(codes < 0, len(names), codes), [*names, "blank"]
    return codes, names


def _label_bands(column: pd.Series, most: int) -> tuple[np.ndarray, list[str]]:
    codes, labels = pd.factorize(column, sort=True)
    if len(labels) <= most:
        return codes, [str(label) for label in labels]
    common = np.sort(np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[: most - 1])
    place = np.append(np.full(len(labels), len(common)), -1)
    place[common] = np.arange(len(common))
    return place[codes], [*(str(label) for label in labels[common]), "all others"]


@lru_cache(maxsize=4)
def _sample_positions(rows: int) -> np.ndarray:
    """A fixed random sample of row positions, sorted because that is quicker to fetch."""
    return np.sort(np.random.RandomState(0).choice(rows, QUANTILE_ROWS, replace=False))


def _quantity_bands(column: pd.Series, most: int) -> tuple[np.ndarray, list[str]]:
    sample = column.iloc[_sample_positions(len(column))] if len(column) > QUANTILE_ROWS else column
    sample = sample.dropna()
    if sample.nunique() <= most:
        codes, values = pd.factorize(column, sort=True)
        if len(values) <= most:
            return codes, [spell(value) for value in values]
    levels = np.arange(1, most) / most
    lows, highs = (sample.quantile(levels + shift / most, interpolation="higher") for shift in (-0.1, 0.1))
    dated = pd.api.types.is_datetime64_any_dtype(column)
    if dated:
        edges = [high.normalize() for high in highs]
    else:
        # With ties, any edge down to the previous distinct value gives the same split.
        lows = [min(low, sample[sample < high].max()) for low, high in zip(lows, highs, strict=True)]
        edges = [roundest(low, high) for low, high in zip(lows, highs, strict=True)]
    # No edge may be at the minimum, or the first band would be empty.
    second = sample[sample > sample.min()].min()
    edges = sorted({max(edge, second) for edge in edges})
    # With so few edges, comparing with each is several times quicker than searchsorted.
    passed = sum((column >= edge).to_numpy(np.int16, na_value=0) for edge in edges)
    codes = np.where(column.isna(), -1, passed).astype(np.int64)
    under, more = ("before", "later") if dated else ("under", "more")
    whole = not dated and all(part.round().equals(part) for part in (sample, column))

    def span(low: Any, high: Any) -> str:
        if whole:
            return spell(low) if high - low == 1 else f"{spell(low)} to {spell(high - 1)}"
        return f"{spell(low)} to {under} {spell(high)}"

    middle = [span(low, high) for low, high in pairwise(edges)]
    return codes, [f"{under} {spell(edges[0])}", *middle, f"{spell(edges[-1])} or {more}"]
