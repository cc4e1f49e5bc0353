"""People, draws and blemishes that the forms share."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator


def customers(rng: Generator, n: int) -> pd.DataFrame:
    """Customers with a key and five independent traits."""
    return pd.DataFrame(
        {
            "customer": [f"C{key}" for key in 100_000 + rng.choice(900_000, n, replace=False)],
            "region": rng.choice(["North", "South", "East", "West"], n, p=[0.3, 0.3, 0.2, 0.2]),
            "channel": rng.choice(["Search", "Social", "Referral"], n, p=[0.5, 0.3, 0.2]),
            "orders": rng.poisson(4, n),
            "basket": rng.gamma(6, 8, n).round(2),
            "recency": rng.integers(1, 181, n),
        }
    )


def staff(rng: Generator, n: int) -> pd.DataFrame:
    """Employees with a key and five independent traits."""
    return pd.DataFrame(
        {
            "employee": [f"E{key}" for key in 10_000 + rng.choice(90_000, n, replace=False)],
            "function": rng.choice(
                ["Operations", "Sales", "Support", "Finance"], n, p=[0.4, 0.25, 0.2, 0.15]
            ),
            "contract": rng.choice(["Full time", "Part time"], n, p=[0.7, 0.3]),
            "grade": rng.integers(1, 7, n),
            "tenure": rng.gamma(3, 2, n).round(1),
            "commute": rng.gamma(4, 8, n).round(),
        }
    )


def z(values: Any) -> np.ndarray:
    """Standard scores."""
    array = np.asarray(values, dtype=float)
    return (array - array.mean()) / array.std()


def logistic(values: Any) -> np.ndarray:
    return 1 / (1 + np.exp(-np.asarray(values, dtype=float)))


def flip(rng: Generator, chance: Any, n: int) -> np.ndarray:
    """One yes/no draw for each row."""
    return rng.random(n) < np.asarray(chance)


def yes_no(flags: np.ndarray) -> np.ndarray:
    return np.where(flags, "Yes", "No")


def dates(start: str, days: np.ndarray) -> pd.DatetimeIndex:
    """The times that lie some days after the start, to the minute."""
    return (pd.Timestamp(start) + pd.to_timedelta(days, unit="D")).floor("min")


def untidy(rng: Generator, table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Shuffle the rows and blank one cell in 200 of each named column."""
    table = table.iloc[rng.permutation(len(table))].reset_index(drop=True)
    for column in columns:
        table[column] = table[column].mask(flip(rng, 0.005, len(table)))
    return table


def study(treatment: str, control: Any, outcome: str, **more: Any) -> dict[str, Any]:
    """The roles of an observational study."""
    return {"treatment": treatment, "control": control, "outcome": outcome, **more}


def trial(treatment: str, control: Any, outcome: str, **more: Any) -> dict[str, Any]:
    """The roles of a study that the analyst takes to be random."""
    return study(treatment, control, outcome, randomized=True, **more)
