"""Attendance within an offer: the treatment occurs only on one side of another column."""

from collections.abc import Collection, Container, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from liftscope.diagnostics.checks import Check
from liftscope.errors import InputError
from liftscope.inference.linear_adjustment import ARM, LinearAdjustment
from liftscope.plain import as_label
from liftscope.reporting.numbers import percent
from liftscope.reporting.subject import quoted
from liftscope.screening.columns import Columns
from liftscope.screening.questions import question, then
from liftscope.spec import Roles
from liftscope.study.study import Study, make_study
from liftscope.study.suggest import suggest_control

LEAK = 0.12  # the share treated without the offer, over the share with it
NEARLY_ALL = 0.97  # a column under which so many are treated is a copy of the treatment
SMALLEST_CONTROL = {2: 0.08, 3: 0.2}  # as a share of the rows, by the column's number of labels


class Offer(NamedTuple):
    column: Any
    control: Any
    take_up: float
    leak: float  # the share treated without it

    def as_treatment(self, roles: Roles) -> Roles:
        features = tuple(name for name in roles.features if name != self.column)
        stale = dict.fromkeys(("blank_treatment", "attendance", "shares", "propensity"))
        timing = (roles.timing or {}) | {str(roles.treatment): "after"}
        return roles.replace(
            treatment=self.column, control=self.control, features=features, timing=timing, **stale
        )


def find_offer(columns: Columns, later: Container[Any]) -> Offer | None:
    # Attendance is often blank for those without the offer.
    sample = columns.sample
    treated = pd.Series(columns.arm[sample.index] > 0, sample.index)
    for name in (
        name for name, labels in columns.discrete.items() if labels in SMALLEST_CONTROL and name not in later
    ):
        groups = treated.groupby(sample[name], observed=True).agg(["mean", "size"]).sort_values("mean")
        if len(groups) < 2:
            continue
        (leak, size), rest = groups.iloc[0], groups.iloc[1:]
        take_up = np.average(rest["mean"], weights=rest["size"])
        large = size >= SMALLEST_CONTROL[len(groups)] * len(sample) and size * take_up >= 15
        within = leak <= LEAK * rest["mean"].min() and leak * size <= LEAK * treated.sum()
        # Of three labels, one without treatment is as likely a department, unless it says "no offer".
        named = len(groups) == 2 or suggest_control(groups.index) == groups.index[0]
        if large and within and named and rest["mean"].min() > 0 and take_up < NEARLY_ALL:
            return Offer(name, as_label(groups.index[0]), float(take_up), float(leak))
    return None


def ask_attendance(
    study: Study, table: pd.DataFrame, offer: Offer | None, doubted: Collection[Any]
) -> Iterator[Check]:
    if offer is None:
        return
    design, roles = study.design, study.design.roles
    try:
        offered = make_study(table, offer.as_treatment(roles), study.excluded)
    except InputError:
        return
    linear = LinearAdjustment(replace(offered, arm=np.minimum(offered.arm, 1)), 1)
    if not _drawn_by_lot(linear, doubted):
        return
    as_is, of_offer = LinearAdjustment(study, 1).effect(doubted), linear.effect(doubted)
    # Wald's ratio: the offer's effect, spread over those who took it up.
    of_attending = of_offer.times(1 / (offer.take_up - offer.leak))
    if not abs(of_attending.estimate - as_is.estimate) > max(of_attending.se, as_is.se):
        return
    column = quoted(offer.column)
    seen = (
        f"Hardly anyone is treated where {column} is {quoted(offer.control)}, and {percent(offer.take_up)} "
        f"are elsewhere. So {column} looks like an offer, and {quoted(roles.treatment)} like who took it up."
    )
    if roles.attendance is None:
        two_arms = replace(design, arms=design.arms[:2])
        answers = {
            "offer": then("Yes: measure the offer, over all who had it", two_arms, of_offer),
            "keep": then(f"No, {column} only says who could be treated", design, as_is),
        }
        message = f"{seen} People who choose to take part differ from those who do not. Was it an offer?"
        answers["offer"] = answers["offer"]._replace(
            roles={"treatment": offer.column, "control": offer.control}
        )
        raise question(message, "attendance", answers, [offer.column])
    step = f"If it was an offer, make {column} the treatment."
    yield Check("attendance", "caution", seen, offer.take_up, step)


def _drawn_by_lot(offer: LinearAdjustment, doubted: Collection[Any]) -> bool:
    """An offer is unrelated to most other columns, and only weakly to the rest. Being eligible is not."""
    z = np.abs(offer.correlations[ARM]) * np.sqrt(offer.freedom / offer.design_effects)
    related = [z[slots].max() > 3.5 for name, slots in offer.slots.items() if name not in doubted]
    kept = offer.kept(doubted)
    weakly = offer.unexplained(ARM, kept) > 0.9 - 2 * len(kept) / offer.freedom
    return weakly and sum(related) < max(2, len(related) / 4)
