"""Whom to treat, and what that is worth. In plain text."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from liftscope.reporting.numbers import Units, count, listed, number, percent, shortlisted
from liftscope.reporting.subject import quoted, quoted_arm, units_of

if TYPE_CHECKING:
    import pandas as pd

    from liftscope.nuisance.scores import Estimate
    from liftscope.policy.prices import Prices
    from liftscope.policy.profit import Option, Plan
    from liftscope.spec import Label
    from liftscope.study.study import Design

UNPROVEN = "The data do not show that treating pays."


def money(amount: float, prices: Prices, *, signed: bool = False) -> str:
    return Units("", unit=prices.currency).total(amount, signed=signed)


def money_range(amount: Estimate, prices: Prices) -> str:
    return f"{money(amount.low, prices)} to {money(amount.high, prices)}"


def _as_typed(amount: float, prices: Prices) -> str:
    """A figure that the user entered is not rounded."""
    decimals = len(f"{amount:.8f}".rstrip("0").partition(".")[2])
    text = number(amount, decimals=2 if decimals == 1 else decimals)
    return money(0, prices).replace("0", text, 1)


def spend(amount: float, prices: Prices) -> str:
    """To the cent, and never rounded above the budget."""
    return _as_typed(min(round(amount, 2), prices.limit if prices.counts_money else math.inf), prices)


def borrowed_label(studies: Sequence[str]) -> str:
    return f"If it behaves like {shortlisted(studies)}"


def borrowed_note(studies: Sequence[str]) -> str:
    return (
        f"{borrowed_label(studies)}: these figures were measured on the rows of "
        f"{'that study' if len(studies) == 1 else 'those studies'}. The pilot's own rows do not contradict "
        "them, which is not proof, and the intervals here leave out how far studies differ."
    )


def unit_of_gain(design: Design) -> str:
    """What the value is the value of."""
    units, more = units_of(design), "more" if design.roles.higher_is_better else "less"
    if design.binary:
        return f"one {'more' if design.roles.higher_is_better else 'fewer'} {quoted(units.outcome)}"
    return f"one unit {more} of {quoted(units.outcome)}"


def terms_sentence(design: Design, prices: Prices) -> str:
    costs = [
        f"{quoted_arm(design, arm)} costs {_as_typed(cost, prices)} a {'redemption' if redeemed else 'person'}"
        for arm, cost, redeemed in zip(design.treated_arms, prices.costs, prices.on_redemption, strict=True)
    ]
    parts = [*costs, f"{unit_of_gain(design)} is worth {_as_typed(prices.value, prices)}"]
    if prices.budget is not None:
        parts.append(f"the budget is {_as_typed(prices.budget, prices)}")
    if prices.head_count is not None:
        parts.append(f"the head count is {count(prices.head_count)}")
    return listed(parts) + "."


def option_name(design: Design, option: Option) -> str:
    if option.kind in ("targeted", "no one"):
        return "Targeting" if option.kind == "targeted" else "Treating no one"
    whom = "everyone" if option.kind == "everyone" else f"{count(option.treated)} at random"
    return f"Giving {quoted_arm(design, option.arm)} to {whom}"


def _in_passing(design: Design, option: Option) -> str:
    return _lowered(option_name(design, option))


def _lowered(words: str) -> str:
    return words[0].lower() + words[1:]


def _treat(design: Design, by_arm: Mapping[Label, float], people: int) -> str:
    given = {quoted_arm(design, arm): size for arm, size in by_arm.items() if size >= 0.5}
    treated = sum(by_arm.values())
    whom = f"{count(treated)} of {count(people)} people ({percent(treated / people)})"
    if round(treated) == people:
        whom = f"all {count(people)} people"
    if len(given) < 2:
        return f"Give {next(iter(given), 'a treatment')} to {whom}"
    return f"Treat {whom}, " + listed([f"{count(size)} with {arm}" for arm, size in given.items()])


def _no_one(prices: Prices) -> str:
    reason = (
        "the limit allows nobody"
        if prices.limit < max(prices.costs) * prices.counts_money or not prices.limit
        else ""
    )
    return f"Treat no one: {reason or 'nobody is expected to bring in more than they cost'}."


def recommendation(design: Design, plan: Plan) -> str:
    chosen, prices = plan.targeted, plan.prices
    if chosen.treated < 0.5:
        in_doubt = any(one.allowed and one.profit.high > 0 for one in plan.simple)
        return _no_one(prices) + " The data cannot rule out a profit, though." * in_doubt
    action = _treat(design, plan.by_arm, plan.people)
    if math.isnan(chosen.profit.estimate):
        return f"{action}. That is too few to measure a profit on."
    measured = f"{money(chosen.profit.estimate, prices)} (95% interval {money_range(chosen.profit, prices)})"
    if chosen.profit.estimate <= 0:
        return f"Treating does not pay: the {count(chosen.treated)} best prospects give {measured}."
    if chosen.profit.low <= 0:
        return f"{UNPROVEN} The best plan would {_lowered(action)}, for a profit of {measured}."
    return f"{action}, for a profit of {measured}."


def comparison(design: Design, plan: Plan) -> str:
    """Against the best policy that needs no model."""
    best, lead, prices = _in_passing(design, plan.best_simple), plan.advantage, plan.prices
    if not plan.varies and not plan.beats_simple:
        along = " along the allowed columns" if design.roles.barred else ""
        return (
            f"Targeting does not beat the best simple policy, {best}: there is no evidence that the effect "
            f"differs from person to person{along}."
        )
    if math.isnan(lead.estimate):
        return f"Targeting differs from the best simple policy, {best}, for too few people to compare."
    if lead.se == 0:
        return f"Targeting comes to the same as the best simple policy, {best}."
    gap = f"{money(lead.estimate, prices, signed=True)} (95% interval {money_range(lead, prices)})"
    if plan.beats_simple:
        return f"Targeting beats the best simple policy, {best}, by {gap.removeprefix('+')}."
    if lead.low > 0:
        rival = "treating no one" if plan.targeted.profit.low <= 0 else "every simple policy"
        return f"Targeting beats {best} by {gap.removeprefix('+')}, but does not clearly beat {rival}."
    if lead.estimate > 0:
        return f"Targeting does not clearly beat the simple policies. Against the best, {best}: {gap}."
    return f"Targeting does not beat the best simple policy: {gap}. The safer choice is {best}."


def unmeasured_warning(plan: Plan) -> str:
    if plan.unmeasured < 0.5:
        return ""
    return (
        f"About {count(plan.unmeasured)} of those treated had nobody comparable in the study, on account of "
        "a barred column. Leaving them out would be choosing by that column, so they stay; the profit counts "
        "neither their cost nor their gain."
    )


def profit_if_alike(plan: Plan) -> str:
    """For a list of people other than those on whom the profit was measured."""
    chosen, prices = plan.targeted, plan.prices
    if math.isnan(chosen.profit.estimate):
        return "Too few of the studied people would be treated to measure a profit."
    return (
        f"Among {count(plan.people)} people like those studied, the policy treats about "
        f"{count(chosen.treated)}, for a measured profit of {money(chosen.profit.estimate, prices)} "
        f"(95% interval {money_range(chosen.profit, prices)})."
    )


def list_sentence(design: Design, listing: pd.DataFrame, prices: Prices, plan: Plan | None = None) -> str:
    """`listing` is from `target_list`. A plan whose profit could be nothing is owned up to first."""
    if not listing["treat"].any():
        return _no_one(prices)
    counts = listing["arm"].value_counts()
    action = _treat(design, {arm: counts.get(arm, 0) for arm in design.treated_arms}, len(listing))
    doubt = f"{UNPROVEN} " * (plan is not None and plan.targeted.profit.low <= 0)
    return f"{doubt}The list would {_lowered(action)}, at a cost of {spend(listing['cost'].sum(), prices)}."


def list_detail(design: Design, listing: pd.DataFrame, prices: Prices) -> str:
    unsupported, barred = int((~listing["supported"]).sum()), listed(list(map(quoted, design.roles.barred)))
    parts = [
        f"The model expects this list to earn {money(listing['gain'].sum(), prices)}; unlike the measured "
        "profit, that figure has not been tested." * bool(listing["treat"].any()),
        f"Unsupported, and so not treated: {count(unsupported)}. The study has nobody to compare them with."
        * bool(unsupported),
        f"The choice does not use {barred}." * bool(barred),
        "Ties at the limit are spread evenly down the table." * math.isfinite(prices.limit),
    ]
    return " ".join(filter(None, parts))
