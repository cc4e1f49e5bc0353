"""Simulated people, arms and outcomes."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

import liftscope as ls
from benchmarks.traps.case import Case

Values = float | np.ndarray


class Outcome(NamedTuple):
    values: np.ndarray
    truth: float  # the first treated arm's average effect


def people(rng: Generator, rows: int) -> pd.DataFrame:
    """Five independent columns that are known before treatment."""
    return pd.DataFrame(
        {
            "tenure": rng.gamma(4, 9, rows).round().astype(int),
            "visits": rng.poisson(4, rows),
            "score": rng.normal(50, 10, rows).round(1),
            "region": rng.choice(["North", "South", "East", "West"], rows),
            "plan": rng.choice(["Basic", "Plus", "Pro"], rows, p=[0.5, 0.3, 0.2]),
        }
    )


def standard(column: pd.Series | np.ndarray) -> np.ndarray:
    values = np.asarray(column, dtype=float)
    return (values - values.mean()) / values.std()


def level(table: pd.DataFrame) -> np.ndarray:
    """What the columns of `people` add to an outcome, between -1 and 1."""
    mixed = 2 * standard(table["score"]) + standard(table["visits"]) + standard(table["plan"] == "Pro")
    return np.tanh(mixed / 3)


def flip(rng: Generator, chance: Values, rows: int) -> np.ndarray:
    return (rng.random(rows) < chance).astype(int)


def split(rng: Generator, rows: int, shares: Sequence[float] = (0.5, 0.5)) -> np.ndarray:
    """Random arms: 0 is control and 1 is the first treated arm."""
    return rng.choice(len(shares), rows, p=shares)


def select(rng: Generator, log_odds: np.ndarray) -> np.ndarray:
    """Two arms, with chances between 0.1 and 0.9."""
    return flip(rng, 0.1 + 0.8 / (1 + np.exp(-log_odds)), len(log_odds))


def dose(arm: np.ndarray) -> np.ndarray:
    """The share of the effect that a row gets: all in arm 1, and half in later arms."""
    return np.select([arm == 1, arm > 1], [1.0, 0.5], 0.0)


def quantity(rng: Generator, arm: np.ndarray, base: Values, effect: Values, noise: Values = 8) -> Outcome:
    values = base + effect * dose(arm) + noise * rng.normal(size=len(arm))
    return Outcome(values.round(2), float(np.mean(effect)))


def yes_no(rng: Generator, arm: np.ndarray, base: Values, effect: Values) -> Outcome:
    truth = np.mean(np.clip(base + effect, 0, 1) - np.clip(base, 0, 1))
    return Outcome(flip(rng, base + effect * dose(arm), len(arm)), float(truth))


def spend(rng: Generator, arm: np.ndarray, base: Values, effect: Values, basket: float = 60) -> Outcome:
    """Zero or a skewed amount. `base` and `effect` apply to the chance of buying."""
    bought, truth = yes_no(rng, arm, base, effect)
    return Outcome((bought * rng.gamma(3, basket / 3, len(arm))).round(2), truth * basket)


def serials(rng: Generator, rows: int) -> np.ndarray:
    """Rising whole numbers with gaps."""
    return 400_000 + rng.integers(1, 9, rows).cumsum()


def codes(numbers: np.ndarray, prefix: str) -> np.ndarray:
    return np.array([f"{prefix}{number:03d}" for number in numbers])


def dates(days: np.ndarray) -> pd.DatetimeIndex:
    """That many days after the start of 2024, to the second."""
    return (pd.Timestamp("2024-01-01") + pd.to_timedelta(days, unit="D")).floor("s")


def blank(rng: Generator, table: pd.DataFrame, **shares: float) -> pd.DataFrame:
    """Empty a random share of each named column."""
    return table.assign(**{c: table[c].mask(rng.random(len(table)) < s) for c, s in shares.items()})


def shuffle(rng: Generator, table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[rng.permutation(len(table))]


def study(
    table: pd.DataFrame, arm: np.ndarray, outcome: np.ndarray, labels: Sequence[Any] = "ABCD"
) -> pd.DataFrame:
    """Add the columns `group` and `result`."""
    return table.assign(group=np.array(list(labels))[arm], result=outcome)


def case(
    table: pd.DataFrame, truth: float, holds: Callable[[ls.Analysis], bool] | None = None, **roles: Any
) -> Case:
    """A case that compares `result` with group A's, unless `roles` says otherwise."""
    usual = {"treatment": "group", "control": "A", "outcome": "result"}
    return Case(table.reset_index(drop=True), usual | roles, truth, holds)
