"""The terms of targeting as a user enters them, before the study's arms are settled."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from liftscope.errors import InputError
from liftscope.io.kinds import Request, read_column
from liftscope.io.labels import label_key
from liftscope.policy.prices import can_redeem
from liftscope.spec import Label, Terms
from liftscope.study.study import Design

LIMITS = ("budget", "head_count")


@dataclass(eq=False)
class TermChoices:
    """A cost belongs to its arm and a value to its outcome, so each outlasts a change of the other."""

    costs: dict[str, float | None] = field(default_factory=dict)  # by the arm's label key
    coupons: dict[str, bool] = field(default_factory=dict)
    values: dict[Label, float | None] = field(default_factory=dict)
    limit: str | None = None  # one of LIMITS
    limits: dict[str, float | None] = field(default_factory=dict)
    currency: str = ""
    unvalued: bool = False  # they came from terms that had costs and no value, which is then no oversight

    @staticmethod
    def of(terms: Terms | None, arms: Sequence[Label], outcome: Label) -> "TermChoices":
        if terms is None:
            return TermChoices()

        def by_arm(given: Any) -> dict[str, Any]:
            pairs = given if isinstance(given, dict) else dict.fromkeys(arms, given)
            return {label_key(arm): one for arm, one in pairs.items()}

        limits = {name: amount for name in LIMITS if (amount := getattr(terms, name)) is not None}
        coupons = {arm: basis == "redemption" for arm, basis in by_arm(terms.cost_per).items()}
        costs, limit = by_arm(terms.cost), next(iter(limits), None)
        return TermChoices(
            costs, coupons, {outcome: terms.value}, limit, limits, terms.currency, terms.value is None
        )

    def missing(self, design: Design) -> str:
        """What she must still enter, where a default would be a guess; or else nothing."""
        costs = [self.costs.get(label_key(arm)) for arm in design.treated_arms]
        if None in costs and (self.limit != "head_count" or any(self.costs.values())):
            return "Enter the cost of each treatment (0 if it is free) to get a list."
        if (
            self.values.get(design.roles.outcome) is None
            and any(costs)
            and not (self.unvalued and design.roles.outcome in self.values)
        ):
            return "Enter the value for this outcome to get a list: costs are weighed against it."
        if self.limit and self.limits.get(self.limit) is None:
            return f"Enter the {self.limit.replace('_', ' ')} to get a list."
        return ""

    def for_study(self, design: Design) -> Terms | None:
        if self.missing(design):
            return None
        keys = {arm: label_key(arm) for arm in design.treated_arms}
        said: dict[str, Any] = {self.limit: self.limits[self.limit]} if self.limit else {}
        said["cost"] = {arm: self.costs.get(key) or 0 for arm, key in keys.items()}
        if can_redeem(design) and any(map(self.coupons.get, keys.values())):
            said["cost_per"] = {
                arm: "redemption" if self.coupons.get(key) else "person" for arm, key in keys.items()
            }
        return Terms(**said, value=self.values.get(design.roles.outcome), currency=self.currency)


def typed_amount(text: str) -> float | None:
    """A number as a person types it, with either decimal mark. None for a blank."""
    if not text.strip():
        return None
    column = read_column("", pd.Series([text], dtype="str"), Request("number"))
    if column.question:
        raise InputError(
            f"'{text}' can be read in two ways. Drop the mark if it is for thousands, or else add a zero."
        )
    if not (amount := float(column.values.iloc[0])) >= 0:
        raise InputError(f"'{text}' is not a number of zero or more.")
    return amount
