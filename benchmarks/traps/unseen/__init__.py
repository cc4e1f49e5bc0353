"""A fourth set of simulated tables, and the people and column names that they share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

import liftscope as ls
from benchmarks.traps import people as p
from benchmarks.traps.case import Case


class Export(NamedTuple):
    """How a study names its treatment, its outcome and its arms, with control first."""

    treatment: str
    outcome: str
    labels: tuple[Any, ...]
    words: tuple[Any, Any] | None = None  # how a yes/no outcome spells 0 and 1

    def case(
        self,
        table: pd.DataFrame,
        arm: np.ndarray,
        y: p.Outcome,
        rows: np.ndarray | None = None,
        holds: Callable[[ls.Analysis], bool] | None = None,
        **roles: Any,
    ) -> Case:
        """Add the arm and the outcome. `rows` filters, sorts or repeats the rows."""
        values = y.values if self.words is None else np.array(self.words)[y.values]
        table = table.assign(**{self.treatment: np.array(self.labels)[arm], self.outcome: values})
        names = {"treatment": self.treatment, "control": self.labels[0], "outcome": self.outcome}
        return p.case(table if rows is None else table.iloc[rows], y.truth, holds, **names, **roles)


MAIL = Export("Cell", "NetSales", ("Holdout", "Catalogue", "Postcard"))
OFFER = Export("Variant", "Ordered", ("Standard", "Bundle", "Discount"))
CALL = Export("Called", "Renewed", ("No", "Yes"), ("N", "Y"))
COURSE = Export("Track", "Rating", ("Usual", "Classroom", "Online"))
MENTOR = Export("Mentored", "Retained", (0, 1), (False, True))
TOOL = Export("Setup", "Output", ("Current", "New"))


def shoppers(rng: Generator, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Customers, and what their columns add to an outcome, between -1 and 1."""
    table = pd.DataFrame(
        {
            "Recency": rng.integers(1, 365, rows),
            "PriorOrders": rng.negative_binomial(3, 0.4, rows),
            "AvgBasket": rng.lognormal(3.8, 0.45, rows).round(2),
            "Channel": rng.choice(["Web", "App", "Shop"], rows, p=[0.5, 0.3, 0.2]),
            "CardHolder": rng.random(rows) < 0.35,
        }
    )
    mixed = p.standard(table["PriorOrders"]) - p.standard(table["Recency"]) + table["CardHolder"].to_numpy()
    return p.blank(rng, table, AvgBasket=0.03), np.tanh(mixed / 2)


def staff(rng: Generator, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Employees, and what their columns add to an outcome, between -1 and 1."""
    table = pd.DataFrame(
        {
            "ServiceYears": rng.gamma(2, 3, rows).round(1),
            "Grade": rng.binomial(6, 0.4, rows) + 1,
            "Compa": rng.normal(1, 0.09, rows).round(2),
            "Function": rng.choice(["Sales", "Support", "Finance", "Logistics", "IT"], rows),
            "CommuteKm": rng.lognormal(2.4, 0.7, rows).round(),
        }
    )
    mixed = p.standard(table["Grade"]) + p.standard(table["Compa"]) - (table["Function"] == "IT").to_numpy()
    return p.blank(rng, table, CommuteKm=0.04), np.tanh(mixed / 2)
