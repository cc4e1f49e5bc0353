"""The parts of a segment's rule. Each reads the user's own column, so it selects just whom it names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from liftscope.study.bands import spell
from liftscope.study.encoding import Category, Encoding, Quantity


@dataclass(frozen=True)
class Between:
    """From `low` to under `high`; None is an open end."""

    feature: Quantity
    low: float | None
    high: float | None
    blanks: bool
    only: float | None = None  # where the study has just one value in that range

    def holds(self, column: pd.Series) -> np.ndarray:
        values = self.feature.values(column)
        low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
        within = (values >= low) & (values < high) if self.only is None else values == self.only
        return np.where(np.isnan(values), self.blanks, within)

    def narrowed(self, later: "Between") -> "Between":
        return replace(
            later,
            low=self.low if later.low is None else later.low,
            high=self.high if later.high is None else later.high,
            blanks=self.blanks and later.blanks,
        )

    def __str__(self) -> str:
        dated = self.feature.kind == "date"
        low, high, only = (
            None if one is None else spell(pd.Timestamp(0) + pd.Timedelta(days=one) if dated else one)
            for one in (self.low, self.high, self.only)
        )
        if only:
            words = only
        elif low and high:
            words = f"from {low} to {'before' if dated else 'under'} {high}"
        elif low:
            words = f"{low} or {'later' if dated else 'more'}"
        else:
            words = f"{'before' if dated else 'under'} {high}"
        return f"{self.feature.name} is {words}{' (or blank)' if self.blanks else ''}"


@dataclass(frozen=True)
class Among:
    """One of some labels, or with `others` none of them."""

    feature: Category
    levels: tuple[int, ...]  # places in the feature's levels
    others: bool = False

    def holds(self, column: pd.Series) -> np.ndarray:
        return np.isin(self.feature.codes(column), self.levels) != self.others

    def narrowed(self, later: "Among") -> "Among":
        if self.others and later.others:
            return replace(self, levels=(*self.levels, *later.levels))
        named, other = (later, self) if self.others else (self, later)
        kept = [one for one in named.levels if (one in other.levels) != other.others]
        return replace(named, levels=tuple(kept))

    def __str__(self) -> str:
        names = [self.feature.levels[one] for one in self.levels]
        *first, last = sorted(names, key=lambda name: (not name, name))
        labels = " or ".join(filter(None, [", ".join(first), last or "blank"]))
        return f"{self.feature.name} is {'not ' if self.others else ''}{labels}"


Clause = Between | Among


def narrowed(rule: Sequence[Clause], clause: Clause) -> tuple[Clause, ...]:
    """The rule with one more clause; two on one column become one."""
    if all(one.feature != clause.feature for one in rule):
        return (*rule, clause)
    return tuple(one.narrowed(clause) if one.feature == clause.feature else one for one in rule)  # type: ignore[arg-type]


def selects(rule: Sequence[Clause], table: pd.DataFrame) -> np.ndarray:
    columns = Encoding(tuple(one.feature for one in rule)).match(table)
    return np.logical_and.reduce([one.holds(columns[one.feature.name]) for one in rule])
