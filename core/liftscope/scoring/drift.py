"""Covariate shift between new rows and the study. It is kept as counts, so batches can be added up."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from liftscope.reporting.numbers import count, counted, listed, percent
from liftscope.reporting.subject import quoted
from liftscope.study.bands import spell
from liftscope.study.encoding import SUMMARY_LEVELS, Category, Feature, Quantity
from liftscope.study.study import Design

NOTABLE = 0.1  # the smallest gap between two shares that is reported
KS_CRITICAL = 1.95  # the two-sample Kolmogorov-Smirnov critical value at 0.001
MOST_LABELS = 1_000  # distinct other labels counted in each column


@dataclass(frozen=True)
class Difference:
    column: str
    size: float  # the share of people concerned
    message: str
    unseen: tuple[str, ...] = ()  # labels that the study did not have


@dataclass(frozen=True, eq=False)
class Tally:
    """One feature's counts.

    Quantity: rows below each studied quantile, rows at or below each, then blanks.
    Category: rows at each level, then rows with any other label. `other` counts those never studied.
    """

    counts: np.ndarray
    other: Counter[str]

    def __add__(self, more: "Tally") -> "Tally":
        other = (self.other + more.other).most_common(MOST_LABELS)
        return Tally(self.counts + more.counts, Counter(dict(other)))


@dataclass(frozen=True, eq=False)
class Drift:
    studied: int
    rows: int
    tallies: dict[Feature, Tally]

    def __add__(self, more: "Drift") -> "Drift":
        tallies = {feature: tally + more.tallies[feature] for feature, tally in self.tallies.items()}
        return Drift(self.studied, self.rows + more.rows, tallies)

    @cached_property
    def differences(self) -> tuple[Difference, ...]:
        """The largest first."""
        found = [
            self._label_shift(one, tally) if isinstance(one, Category) else self._value_shift(one, tally)
            for one, tally in self.tallies.items()
            if self.rows
        ]
        return tuple(sorted(filter(None, found), key=lambda one: -one.size))

    @property
    def warning(self) -> str:
        if not self.differences:
            return ""
        names = [quoted(one.column) for one in self.differences]
        named = names if len(names) <= 8 else [*names[:7], f"{len(names) - 7} more columns"]
        return f"These people differ from those studied in {listed(named)}, so trust their effects less."

    def _value_shift(self, feature: Quantity, tally: Tally) -> Difference | None:
        known, blank = self.rows - tally.counts[-1], tally.counts[-1] / self.rows
        blank_gap = abs(blank - feature.blank_share)
        if not known or _is_significant(blank_gap, self.rows, self.studied):
            return _difference(feature, "blank", blank, percent(feature.blank_share), blank_gap)
        # Ties leave only bounds: in the study, P(x < quantile) <= level <= P(x <= quantile).
        under, within = tally.counts[:-1].reshape(2, -1) / known
        gaps = np.array([under - SUMMARY_LEVELS, SUMMARY_LEVELS - within])
        if not _is_significant(gaps.max(), known, self.studied * (1 - feature.blank_share)):
            return None
        higher, at = np.unravel_index(gaps.argmax(), gaps.shape)
        edge, dated = feature.quantiles[at], feature.kind == "date"
        shown = spell(pd.Timestamp(0) + pd.Timedelta(days=edge) if dated else float(f"{edge:.4g}"))
        side = (("under", "over"), ("before", "after"))[dated][higher]
        now, then = (1 - within[at], 1 - SUMMARY_LEVELS[at]) if higher else (under[at], SUMMARY_LEVELS[at])
        return _difference(feature, f"{side} {shown}", now, f"at most {percent(then)}", gaps.max())

    def _label_shift(self, feature: Category, tally: Tally) -> Difference | None:
        now, then = tally.counts / self.rows, np.append(feature.shares, max(1 - sum(feature.shares), 0))
        labels = [label for label, _ in tally.other.most_common()]
        named = [quoted(label) if label else "blank" for label in labels[:5]]
        others = listed(named + [f"{count(len(labels) - 5)} or more others"] * (len(labels) > 5))
        if labels:
            rows = tally.other.total() if feature.pooled else int(tally.counts[-1])
            message = (
                f"{quoted(feature.name)} has {others} in {counted(rows, 'row')}, which the study never saw."
            )
            return Difference(feature.name, rows / self.rows, message, tuple(labels))
        gaps = now - then
        if not _is_significant(np.abs(gaps).max(), self.rows, self.studied):
            return None
        at = int(gaps.argmax() if gaps.max() >= NOTABLE else gaps.argmin())
        if at == len(feature.levels):
            what = "a label that was rare in the study"
        else:
            what = quoted(feature.levels[at]) if feature.levels[at] else "blank"
        return _difference(feature, what, now[at], percent(then[at]), abs(gaps[at]))


def _is_significant(gap: float, rows: float, studied: float) -> bool:
    return bool(gap > max(NOTABLE, KS_CRITICAL * np.sqrt(1 / rows + 1 / studied)))


def _difference(feature: Feature, what: str, now: float, then: str, size: float) -> Difference:
    shares = f"{percent(now)} of these people, against {then} of those studied"
    message = f"{quoted(feature.name)} is {what} for {shares}."
    return Difference(feature.name, float(size), message)


def drift_of(design: Design, table: pd.DataFrame) -> Drift:
    """For the studied features that the table has."""
    tallies = {one: _tally(one, column) for one, column in design.encoding.held_by(table).items()}
    return Drift(design.rows, len(table), tallies)


def unseen_labels(design: Design, table: pd.DataFrame) -> np.ndarray:
    """For each row, the columns in which it has a label that the study never saw."""
    named = np.full(len(table), "", dtype=object)
    for name, rows in design.encoding.unseen(table).items():
        named[rows] += f"{name}; "
    marked = named != ""
    named[marked] = [names.removesuffix("; ") for names in named[marked]]
    return named


def _tally(feature: Feature, column: pd.Series) -> Tally:
    if isinstance(feature, Quantity):
        values = np.sort(feature.values(column))  # blanks sort last
        places = [np.searchsorted(values, feature.quantiles, side) for side in ("left", "right")]
        return Tally(np.append(places, np.isnan(values).sum()), Counter())
    codes, levels = feature.codes(column), len(feature.levels)
    other = column[feature.unseen(column)].astype("str").fillna("").value_counts().head(MOST_LABELS)
    return Tally(np.bincount(codes % (levels + 1), minlength=levels + 1), Counter(other.to_dict()))
