"""Typed columns as a matrix of numbers, by rules that are learned once and applied to any table."""

import zlib
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from liftscope.errors import InputError
from liftscope.io.columns import as_date, as_number
from liftscope.io.labels import label_finder, label_key
from liftscope.io.names import match_column, quoted_list
from liftscope.io.provenance import without_record

MOST_LEVELS = 60
ALL_LEVELS = 900
FEWEST_ROWS_A_LEVEL = 5
SUMMARY_LEVELS = np.linspace(0.05, 0.95, 19)
SUMMARY_ROWS = 50_000


@dataclass(frozen=True)
class Quantity:
    """A number or a date (in days since 1970). Blanks get the median, and an indicator if any were seen."""

    name: str
    kind: Literal["number", "date"]
    rule: str | None  # how the studied file's column was read
    median: float
    scale: float
    flag: bool  # it had only the values 0 and 1
    whole: bool
    blank_share: float
    quantiles: tuple[float, ...]  # at SUMMARY_LEVELS

    @property
    def width(self) -> int:
        return 1 + (self.blank_share > 0)

    def values(self, series: pd.Series) -> np.ndarray:
        return _as_floats(as_date(series, self.rule) if self.kind == "date" else as_number(series, self.rule))

    def fill(self, series: pd.Series, out: np.ndarray) -> None:
        values = self.values(series)
        blank = np.isnan(values)
        out[:, 0] = np.where(blank, 0, np.clip((values - self.median) / self.scale, -1e6, 1e6))
        if self.blank_share:
            out[:, 1] = blank


@dataclass(frozen=True)
class Category:
    """Labels, one-hot encoded. Rare and unseen labels have no column, so they are all encoded as zeros."""

    name: str
    levels: tuple[str, ...]  # commonest first; "" is a blank
    shares: tuple[float, ...]
    pooled: int  # studied labels that were too rare or too many to be levels
    # Their checksums, since a rare label can name a person. None where they are not known.
    others: tuple[int, ...] | None = field(default=None, compare=False, repr=False)

    @property
    def width(self) -> int:
        return len(self.levels) - self.first_level

    @property
    def first_level(self) -> int:
        """The first level that has a column: with only two labels, one indicator is enough."""
        return int(len(self.levels) <= 2 and not self.pooled)

    def codes(self, series: pd.Series) -> np.ndarray:
        """Each row's index in `levels`, or -1."""
        codes, labels = pd.factorize(series)
        return np.array(list(map(label_finder(self.levels), [*labels, ""])))[codes]

    def unseen(self, series: pd.Series) -> np.ndarray:
        """The rows whose label the study never had."""
        if self.pooled and self.others is None:
            return np.zeros(len(series), dtype=bool)
        codes, labels = pd.factorize(series)
        find, others = label_finder(self.levels), set(self.others or ())
        return np.array([find(one) < 0 and _checksum(one) not in others for one in [*labels, ""]])[codes]

    def fill(self, series: pd.Series, out: np.ndarray) -> None:
        if self.width:
            out[:] = self.codes(series)[:, None] == np.arange(self.first_level, len(self.levels))


@dataclass(frozen=True)
class Codes:
    """Labels as their numbers from 1, or 0 for any other. Only a model of the effect has such a column."""

    name: str
    labels: tuple[int, ...]  # checksums
    width = 1

    def fill(self, series: pd.Series, out: np.ndarray) -> None:
        places = {label: place for place, label in enumerate(self.labels, 1)}
        out[:, 0] = pd.Series(checksums(series)).map(places).fillna(0)


Feature = Quantity | Category


def checksums(series: pd.Series) -> np.ndarray:
    """Of each row's label."""
    codes, labels = pd.factorize(series)
    return np.array(list(map(_checksum, [*labels, ""])))[codes]


def _checksum(label: object) -> int:
    key = label_key(label)
    return zlib.crc32((key.lstrip("0") or "0" if key.isdigit() else key).encode(errors="replace"))


@dataclass(frozen=True)
class Slot:
    """What one column of the matrix stands for."""

    feature: Feature
    level: str | None  # None for a quantity's value; "" for the indicator of a blank

    @property
    def title(self) -> str:
        if self.level is None:
            return str(self.feature.name)
        return f"{self.feature.name}: {self.level or 'blank'}"


@dataclass(frozen=True)
class Encoding:
    features: tuple[Feature, ...]
    codes: tuple[Codes, ...] = ()  # their columns come last

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        slots = []
        for one in self.features:
            levels = one.levels[one.first_level :] if isinstance(one, Category) else (None, "")[: one.width]
            slots += [Slot(one, level) for level in levels]
        by_name = {one.name: one for one in self.features}
        return (*slots, *(Slot(by_name[one.name], None) for one in self.codes))

    def slots_of(self, names: Container[str]) -> np.ndarray:
        return np.flatnonzero([slot.feature.name in names for slot in self.slots])

    @property
    def feature_slots(self) -> dict[str, np.ndarray]:
        return {one.name: self.slots_of([one.name]) for one in self._in_use}

    @property
    def _in_use(self) -> list[Feature | Codes]:
        return [one for one in (*self.features, *self.codes) if one.width]

    def match(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        """The table's column for each feature that the matrix uses, found by name."""
        require_frame(table)
        found = {one.name: match_column(table.columns, one.name) for one in self._in_use}
        if missing := [name for name, column in found.items() if column is None]:
            raise InputError(
                f"The table lacks {quoted_list(missing)}, which the analysis uses. Add or rename the column."
            )
        if repeated := [name for name in found.values() if list(table.columns).count(name) > 1]:
            raise InputError(f"The table has two columns named {quoted_list(repeated)}. Rename one of them.")
        bare = without_record(table)
        return {name: bare[column] for name, column in found.items()}

    def held_by(self, table: pd.DataFrame) -> dict[Feature, pd.Series]:
        """The features that the table has. A category with one level counts: it can still get a new label."""
        require_frame(table)
        bare = without_record(table)
        found = {one: match_column(table.columns, one.name) for one in self.features}
        return {
            one: bare[name]
            for one, name in found.items()
            if name is not None and (isinstance(one, Quantity) or one.levels or one.others)
        }

    def unseen(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        """For each category that the table has, the rows whose label the study never had."""
        held = self.held_by(table).items()
        return {one.name: one.unseen(column) for one, column in held if isinstance(one, Category)}

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        columns = self.match(table)
        by_column = np.empty((len(self.slots), len(table)), dtype=np.float32)
        start = 0
        for feature in self._in_use:
            feature.fill(columns[feature.name], by_column[start : start + feature.width].T)
            start += feature.width
        return np.ascontiguousarray(by_column.T)


def require_frame(table: object) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError("The table must be a pandas DataFrame. Read a file with liftscope.read_table.")


def is_quantity(series: pd.Series) -> bool:
    return pd.api.types.is_any_real_numeric_dtype(series) or pd.api.types.is_datetime64_any_dtype(series)


def _as_floats(series: pd.Series) -> np.ndarray:
    if pd.api.types.is_datetime64_any_dtype(series):
        series = (series - pd.Timestamp(0)) / pd.Timedelta(days=1)
    return series.to_numpy(dtype=float, na_value=np.nan)


def fit_encoding(features: pd.DataFrame) -> Encoding:
    """Learn the encoding of columns that `type_table` has typed."""
    rules = features.attrs.get("reading", {}).get("columns", {})
    quantities = {name for name, series in features.items() if is_quantity(series) and series.count()}
    # The categories share ALL_LEVELS, which bounds the matrix's width.
    most = int(np.clip(ALL_LEVELS // max(features.shape[1] - len(quantities), 1), 4, MOST_LEVELS))
    fitted = (
        _fit_quantity(series, rules.get(name)) if name in quantities else _fit_category(series, most)
        for name, series in features.items()
    )
    return Encoding(tuple(fitted))


def _fit_quantity(series: pd.Series, rule: str | None) -> Quantity:
    values = _as_floats(series)
    known = values[~np.isnan(values)]
    sample = known if len(known) <= SUMMARY_ROWS else np.random.default_rng(0).choice(known, SUMMARY_ROWS)
    quantiles = np.quantile(sample, SUMMARY_LEVELS, method="nearest")
    flag = bool(((known == 0) | (known == 1)).all())
    # Winsorised, so that a few outliers do not set the scale.
    spread = np.clip(sample, *np.quantile(sample, [0.01, 0.99])).std() or known.std() or 1
    return Quantity(
        name=series.name,
        kind="date" if pd.api.types.is_datetime64_any_dtype(series) else "number",
        rule=rule,
        median=float(quantiles[len(quantiles) // 2]),
        scale=1.0 if flag else float(spread),
        flag=flag,
        whole=bool((sample == np.rint(sample)).all()),
        blank_share=1 - len(known) / len(values),
        quantiles=tuple(quantiles.tolist()),
    )


def _fit_category(series: pd.Series, most: int) -> Category:
    codes, labels = pd.factorize(series, use_na_sentinel=False)
    counts = np.bincount(codes)
    # Ties go by first appearance, so that renaming a label changes nothing.
    common = np.argsort(-counts, kind="stable")[:most]
    common = common[counts[common] >= max(FEWEST_ROWS_A_LEVEL, len(series) / 2_000)]

    def spelled(places: np.ndarray) -> Iterator[str]:
        return ("" if pd.isna(label) else str(label) for label in labels[places])

    others, like_ids = np.delete(np.arange(len(counts)), common), len(counts) > 0.8 * len(series)
    return Category(
        name=series.name,
        levels=tuple(spelled(common)),
        others=None if like_ids else tuple(sorted(map(_checksum, spelled(others)))),
        shares=tuple((counts[common] / len(series)).tolist()),
        pooled=len(counts) - len(common),
    )
