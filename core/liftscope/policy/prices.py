"""What a treatment costs, what its outcome is worth, and how much may be spent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from liftscope.errors import InputError
from liftscope.io.labels import label_key
from liftscope.io.names import quoted_list
from liftscope.spec import Label, Terms
from liftscope.study.study import Design


@dataclass(frozen=True, kw_only=True)
class Prices:
    """The terms for one study. The tuples have an entry for each treated arm."""

    costs: tuple[float, ...]
    on_redemption: tuple[bool, ...]  # the cost falls due only for those who redeem
    value: float  # of moving the outcome one unit in the better direction
    valued: bool = True  # False where no value was given, so that amounts are in units of the outcome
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


def make_prices(design: Design, terms: Terms) -> Prices:
    bases, control = _by_arm(terms.cost_per, design.arms, "cost basis"), design.arms[0]
    if "redemption" in bases and not can_redeem(design):
        raise InputError(
            f"Less of '{design.roles.outcome}' is better and it is not yes or no, so it does not show who "
            "redeems. Give the cost for each person treated."
        )
    if isinstance(terms.cost, dict) and _keyed(terms.cost).get(label_key(control)):
        raise InputError(f"'{control}' is the control. Give each other arm's cost over and above it.")
    return Prices(
        costs=tuple(_by_arm(terms.cost, design.arms, "cost")),
        on_redemption=tuple(basis == "redemption" for basis in bases),
        value=terms.value or 1.0,
        valued=terms.value is not None,
        **terms.model_dump(exclude={"cost", "cost_per", "value"}),
    )


def can_redeem(design: Design) -> bool:
    return design.binary or design.roles.sign > 0


def redeemed(design: Design, y: np.ndarray) -> np.ndarray:
    """Those with the better answer to a yes/no outcome (bought, stayed), or with any amount above zero."""
    return (y > 0) == design.roles.higher_is_better


def _keyed(given: Any) -> dict[str, Any]:
    return {label_key(arm): one for arm, one in given.items()}


def _by_arm(given: Any, arms: Sequence[Label], name: str) -> list[Any]:
    treated = arms[1:]
    if not isinstance(given, dict):
        return [given] * len(treated)
    known = {label_key(arm) for arm in arms}
    if unknown := [arm for arm, _ in given.items() if label_key(arm) not in known]:
        raise InputError(
            f"There is a {name} for {quoted_list(unknown)}, but the arms are {quoted_list(treated)}."
        )
    by_key = _keyed(given)
    if lacking := [arm for arm in treated if label_key(arm) not in by_key]:
        raise InputError(
            f"There is no {name} for {quoted_list(lacking)}. Give one for each arm, or one for all."
        )
    return [by_key[label_key(arm)] for arm in treated]
