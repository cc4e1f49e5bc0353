"""Where new people differ from those studied. It is all counts, so batches add up to the whole file."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from liftscope.io.names import match_column
from liftscope.io.provenance import without_record
from liftscope.reporting.numbers import count, counted, listed, percent
from liftscope.reporting.subject import quoted
from liftscope.study.bands import spell
from liftscope.study.encoding import SUMMARY_LEVELS, Category, Encoding, Feature, Quantity, require_frame
from liftscope.study.study import Design

NOTABLE = 0.1  # of the people, moved from one part of a column to another
BY_CHANCE = 1.95  # Kolmogorov's bound, which two samples of one population pass once in a thousand times
MOST_LABELS = 1_000  # counted by name for a column


@dataclass(frozen=True)
class Difference:
    column: str
    size: float  # the share of people concerned
    message: str
    unseen: tuple[str, ...] = ()  # labels that the study did not have


@dataclass(frozen=True, eq=False)
class Tally:
    """A quantity's values under, and at or under, each studied quantile; or a category's rows at each level.

    The last count is of blanks for a quantity, and of all `other` labels for a category.
    """

    counts: np.ndarray
    other: Counter[str]

    def __add__(self, more: "Tally") -> "Tally":
        return Tally(
            self.counts + more.counts, Counter(dict((self.other + more.other).most_common(MOST_LABELS)))
        )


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
            self._of_category(feature, tally)
            if isinstance(feature, Category)
            else self._of_quantity(feature, tally)
            for feature, tally in self.tallies.items()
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

    def _stands_out(self, gap: float, rows: float, studied: float) -> bool:
        return bool(gap > max(NOTABLE, BY_CHANCE * np.sqrt(1 / rows + 1 / studied)))

    def _of_quantity(self, feature: Quantity, tally: Tally) -> Difference | None:
        known, blank = self.rows - tally.counts[-1], tally.counts[-1] / self.rows
        if not known or self._stands_out(abs(blank - feature.blank_share), self.rows, self.studied):
            return _shifted(
                feature, "blank", blank, percent(feature.blank_share), abs(blank - feature.blank_share)
            )
        # With ties, the study's share under a quantile is at most its level; at or under it, at least.
        under, within = tally.counts[:-1].reshape(2, -1) / known
        gaps = np.array([under - SUMMARY_LEVELS, SUMMARY_LEVELS - within])
        if not self._stands_out(gaps.max(), known, self.studied * (1 - feature.blank_share)):
            return None
        higher, at = np.unravel_index(gaps.argmax(), gaps.shape)
        edge, dated = feature.quantiles[at], feature.kind == "date"
        shown = spell(pd.Timestamp(0) + pd.Timedelta(days=edge) if dated else float(f"{edge:.4g}"))
        side = (("under", "over"), ("before", "after"))[dated][higher]
        now, then = (1 - within[at], 1 - SUMMARY_LEVELS[at]) if higher else (under[at], SUMMARY_LEVELS[at])
        return _shifted(feature, f"{side} {shown}", now, f"at most {percent(then)}", gaps.max())

    def _of_category(self, feature: Category, tally: Tally) -> Difference | None:
        now, then = tally.counts / self.rows, np.append(feature.shares, max(1 - sum(feature.shares), 0))
        labels = [label for label, _ in tally.other.most_common()]
        named = [quoted(label) if label else "blank" for label in labels[:5]]
        strangers = listed(named + [f"{count(len(labels) - 5)} or more others"] * (len(labels) > 5))
        if labels and not feature.pooled:
            message = (
                f"{quoted(feature.name)} has {strangers} in {counted(int(tally.counts[-1]), 'row')}, which "
                "the study never saw."
            )
            return Difference(feature.name, float(now[-1]), message, tuple(labels))
        gaps = now - then
        if not self._stands_out(np.abs(gaps).max(), self.rows, self.studied):
            return None
        at = int(gaps.argmax() if gaps.max() >= NOTABLE else gaps.argmin())
        if at == len(feature.levels):
            what = "a label that was rare or absent in the study" + f" ({strangers})" * bool(labels)
        else:
            what = quoted(feature.levels[at]) if feature.levels[at] else "blank"
        return _shifted(feature, what, now[at], percent(then[at]), abs(gaps[at]))


def _shifted(feature: Feature, what: str, now: float, then: str, size: float) -> Difference:
    shares = f"{percent(now)} of these people, against {then} of those studied"
    message = f"{quoted(feature.name)} is {what} for {shares}."
    return Difference(feature.name, float(size), message)


def drift_of(design: Design, table: pd.DataFrame) -> Drift:
    """For the studied features that the table has."""
    tallies = {
        feature: _tally(feature, column) for feature, column in _columns(design.encoding, table).items()
    }
    return Drift(design.rows, len(table), tallies)


def unseen_labels(design: Design, table: pd.DataFrame) -> np.ndarray:
    """For each row, the columns in which it has a label that the study never saw."""
    named = np.full(len(table), "", dtype=object)
    for feature, column in _columns(design.encoding, table).items():
        if isinstance(feature, Category) and not feature.pooled:
            named[feature.codes(column) < 0] += f"{feature.name}; "
    marked = named != ""
    named[marked] = [names.removesuffix("; ") for names in named[marked]]
    return named


def _columns(encoding: Encoding, table: pd.DataFrame) -> dict[Feature, pd.Series]:
    """A column with one label in the study counts too: a new region matters most where there was only one."""
    require_frame(table)
    bare = without_record(table)
    found = {one: match_column(table.columns, one.name) for one in encoding.features}
    return {
        one: bare[name]
        for one, name in found.items()
        if name is not None and (isinstance(one, Quantity) or one.levels)
    }


def _tally(feature: Feature, column: pd.Series) -> Tally:
    if isinstance(feature, Quantity):
        values = np.sort(feature.values(column))  # blanks sort last
        places = [np.searchsorted(values, feature.quantiles, side) for side in ("left", "right")]
        return Tally(np.append(places, np.isnan(values).sum()), Counter())
    codes, levels = feature.codes(column), len(feature.levels)
    other = column[codes < 0].astype("str").fillna("").value_counts().head(MOST_LABELS)
    return Tally(np.bincount(codes % (levels + 1), minlength=levels + 1), Counter(other.to_dict()))
