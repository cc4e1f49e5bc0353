"""A table's columns as screening sees them: typed, coded and sampled, each once."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from liftscope.io.columns import type_table
from liftscope.io.labels import label_finder
from liftscope.io.provenance import record_of, without_record
from liftscope.spec import Roles
from liftscope.study.calendar import dates_in
from liftscope.study.encoding import is_quantity
from liftscope.study.table_sample import sample_rows
from liftscope.study.windows import holds_dates, with_windows

FEWEST_FOR_AN_ID = 20  # values
ID_DIGITS = 5


class Columns:
    """`names` are all but the treatment, the outcome, the weights and the chances."""

    def __init__(self, table: pd.DataFrame, roles: Roles) -> None:
        self.roles, self.unreadable, self.windowed = roles, [], with_windows(table, roles)
        self.given, table = table, self.windowed.table
        typed, rules = {}, record_of(table)["columns"]
        for name, column in without_record(table).loc[:, ~table.columns.duplicated(keep=False)].items():
            if (
                rules.get(name, "unclear") != "unclear"
                or name in (roles.treatment, roles.outcome)
                or column.dtype.kind == "f"
            ):
                typed[name] = column
                continue
            self.unreadable.append(name)
            with suppress(
                ValueError, TypeError, NotImplementedError
            ):  # the study refuses it, if it has a role
                typed[name] = without_record(type_table(column.to_frame(), by_name=False)).iloc[:, 0]
                self.unreadable.pop()
        # These two are read as the study reads them, so that its refusals come first.
        main_columns = type_table(
            table[[roles.treatment, roles.outcome]], labels={roles.treatment}, by_name=False
        )
        typed |= dict(without_record(main_columns).items())
        self.table = pd.DataFrame(typed, copy=False).reset_index(drop=True)
        main = (roles.treatment, roles.outcome, roles.weights, *roles.chance_columns)
        self.names = [name for name in self.table if name not in main]
        self._codes: dict[Any, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def dates(self) -> dict[Any, pd.Series]:
        """Of the treatment and the outcome, where they were given as dates."""
        names = (self.roles.treatment, self.roles.outcome) if self.windowed.timeline else ()
        dated = (name for name in names if holds_dates(self.given[name]))
        return {name: pd.Series(dates_in(self.given, name), name=name) for name in dated}

    @cached_property
    def sample(self) -> pd.DataFrame:
        """In a random order, so that ties do not follow the file's."""
        return sample_rows(self.table).sample(frac=1, random_state=0)

    def codes(self, name: Any) -> np.ndarray:
        """For every row; -1 for a blank."""
        if name not in self._codes:
            self._codes[name] = pd.factorize(self.table[name])[0]
        return self._codes[name]

    @cached_property
    def sampled(self) -> dict[Any, np.ndarray]:
        """Each discrete column's codes in the sample, in the order of its values; -1 for a blank."""
        return {
            name: pd.factorize(self.sample[name], sort=is_quantity(self.sample[name]))[0]
            for name in self.discrete
        }

    def twins(self, name: Any) -> list[Any]:
        """The label columns that divide the rows just as this one does."""
        if name not in self.discrete:
            return []
        size, own = self.discrete[name], self.sampled[name] + 1
        alike = (one for one, values in self.discrete.items() if values == size and one != name)
        return [
            one
            for one in alike
            if not is_quantity(self.sample[one])
            and len(pd.unique(own * np.int64(size + 1) + self.sampled[one])) == len(pd.unique(own))
        ]

    @cached_property
    def match_rates(self) -> dict[Any, float]:
        return {
            name: match_rate(pd.factorize(column.iloc[:2_000])[0]) for name, column in self.sample.items()
        }

    @cached_property
    def arm(self) -> np.ndarray:
        """For every row: 0 for control, and -1 where the arm is unknown."""
        codes, labels = pd.factorize(self.table[self.roles.treatment])
        control = label_finder(labels)(self.roles.control)
        places = np.where(np.arange(len(labels)) == control, 0, np.arange(len(labels)) + 1)
        return np.append(places, 0 if control < 0 or self.roles.blank_treatment == "control" else -1)[codes]

    @cached_property
    def discrete(self) -> dict[Any, int]:
        """The columns of labels, dates or whole numbers, with how many values each has in the sample."""
        whole = (
            name for name in self.names if self.sample[name].dtype.kind != "f" or is_whole(self.sample[name])
        )
        return {name: self.sample[name].nunique() for name in whole}

    @cached_property
    def ids(self) -> list[Any]:
        return [
            name for name, values in self.discrete.items() if values >= FEWEST_FOR_AN_ID and self._is_id(name)
        ]

    def _is_id(self, name: Any) -> bool:
        """Text that seldom repeats, or whole numbers that were issued and not measured."""
        sample = self.sample[name].dropna()
        if sample.dtype.kind == "M" or self.discrete[name] <= len(sample) / 2:
            return False
        codes = self.codes(name)
        rows, distinct = np.count_nonzero(codes >= 0), codes.max() + 1
        if distinct <= rows / 2 or not is_quantity(sample):
            return bool(distinct > rows / 2)
        low, high = np.quantile(sample.to_numpy(float), [0, 1])
        # Measurements would collide at least as often as draws from the same range do.
        by_chance = (high - low + 1) * -np.expm1(-rows / (high - low + 1))
        if distinct - by_chance > max(
            0.3 * (min(rows, high - low + 1) - by_chance), 3 * np.sqrt(rows - by_chance), 5
        ):
            return True
        if low < 10 ** (ID_DIGITS - 1) or len(f"{low:.0f}") != len(f"{high:.0f}"):
            return False
        places = (np.sort(sample.to_numpy(float)) - low) / (high - low)
        flat = np.abs(places - np.linspace(0, 1, len(places))).max() < 2 / np.sqrt(len(places))
        return bool(flat and not self._bears_on_outcome(sample))

    def _bears_on_outcome(self, sample: pd.Series) -> bool:
        outcome = ranks(self.sample[self.roles.outcome].loc[sample.index])
        known = ~np.isnan(outcome)
        values = sample.to_numpy(float)[known]
        centred = (
            (values - values.mean()) * (outcome[known] - outcome[known].mean()) if known.any() else values
        )
        return bool(abs(centred.sum()) > 3 * np.linalg.norm(centred))


def is_whole(series: pd.Series) -> bool:
    values = series.to_numpy(float, na_value=np.nan)
    return bool(np.all((values == np.rint(values)) | np.isnan(values)) and not np.isinf(values).any())


def ranks(series: pd.Series) -> np.ndarray:
    """Of a quantity, or of labels in the order in which they come; NaN for a blank."""
    if not is_quantity(series):
        codes = pd.factorize(series)[0]
        series = pd.Series(codes).where(codes >= 0)
    return series.rank().to_numpy(float, na_value=np.nan)


def match_rate(codes: np.ndarray) -> float:
    """The chance that two different rows have the same value."""
    counts = np.bincount(codes + 1)
    return float(counts @ (counts - 1.0) / max(len(codes) * (len(codes) - 1), 1))


def tied_pairs(keys: np.ndarray) -> float:
    """How many pairs of rows have the same key."""
    counts = np.bincount(pd.factorize(keys)[0])
    return float(counts @ (counts - 1.0) / 2)
