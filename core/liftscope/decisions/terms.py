"""What a treatment costs, what its outcome is worth, and how much may be spent."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from liftscope.data.labels import label_key
from liftscope.data.names import listed
from liftscope.data.roles import Label
from liftscope.data.study import Design
from liftscope.errors import InputError

Basis = Literal["person", "redemption"]
BY_ARM = (Mapping, pd.Series)


@dataclass(frozen=True, kw_only=True)
class Terms:
    """The tuples have an entry for each treated arm."""

    costs: tuple[float, ...]
    on_redemption: tuple[bool, ...]  # the cost falls due only for those who redeem
    value: float  # of moving the outcome one unit in the better direction
    budget: float | None = None
    head_count: int | None = None
    currency: str = ""  # only for writing amounts

    @property
    def counts_money(self) -> bool:
        """Whether the limit is on money, and not on people."""
        return self.budget is not None and any(self.costs)

    @property
    def limit(self) -> float:
        limit = self.budget if self.counts_money else self.head_count
        return math.inf if limit is None else limit


def make_terms(
    design: Design,
    *,
    cost: float | Mapping[Label, float] = 0.0,
    value: float = 1.0,
    budget: float | None = None,
    head_count: int | None = None,
    cost_per: Basis | Mapping[Label, Basis] = "person",
    currency: str = "",
) -> Terms:
    """`cost` and `cost_per` are one for all arms, or a mapping from each treated arm."""
    if budget is not None and head_count is not None:
        raise InputError("Give a budget or a head count, not both.")
    if _amount(value, "The value of a unit of outcome") == 0:
        raise InputError("The value must be above zero: what one unit of a better outcome is worth.")
    if head_count is not None and not _amount(head_count, "The head count").is_integer():
        raise InputError("The head count must be a whole number of people.")
    bases = _by_arm(cost_per, design.arms, "cost basis")
    if any(basis not in ("person", "redemption") for basis in bases):
        raise InputError("A cost is for each 'person' treated or for each 'redemption'.")
    if "redemption" in bases and not can_redeem(design):
        raise InputError(
            f"Less of '{design.roles.outcome}' is better and it is not yes or no, so it does not show who "
            "redeems. Give the cost for each person treated."
        )
    costs = _by_arm(cost, design.arms, "cost")
    if isinstance(cost, BY_ARM) and _keyed(cost).get(label_key(design.arms[0])):
        raise InputError(f"'{design.arms[0]}' is the control. Give each other arm's cost over and above it.")
    return Terms(
        costs=tuple(_amount(one, "A cost") for one in costs),
        on_redemption=tuple(basis == "redemption" for basis in bases),
        value=float(value),
        budget=None if budget is None else _amount(budget, "The budget"),
        head_count=None if head_count is None else int(head_count),
        currency=currency,
    )


def can_redeem(design: Design) -> bool:
    return design.binary or design.roles.higher_is_better


def redeemed(design: Design, y: np.ndarray) -> np.ndarray:
    """Those with the better answer to a yes/no outcome (bought, stayed), or with any amount above zero."""
    return (y > 0) == design.roles.higher_is_better


def _amount(given: Any, name: str) -> float:
    try:
        amount = float(given)
    except (TypeError, ValueError):
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise InputError(f"{name} must be a number that is not negative, and {given!r} is not.")
    return amount


def _keyed(given: Any) -> dict[str, Any]:
    return {label_key(arm): one for arm, one in given.items()}


def _by_arm(given: Any, arms: Sequence[Label], name: str) -> list[Any]:
    treated = arms[1:]
    if not isinstance(given, BY_ARM):
        return [given] * len(treated)
    known = {label_key(arm) for arm in arms}
    if unknown := [arm for arm, _ in given.items() if label_key(arm) not in known]:
        raise InputError(f"There is a {name} for {listed(unknown)}, but the arms are {listed(treated)}.")
    by_key = _keyed(given)
    if lacking := [arm for arm in treated if label_key(arm) not in by_key]:
        raise InputError(f"There is no {name} for {listed(lacking)}. Give one for each arm, or one for all.")
    return [by_key[label_key(arm)] for arm in treated]
