"""Whom to treat, and what that is worth. In plain text."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from liftscope.diagnostics.checks import Check
from liftscope.nuisance.scores import Estimate
from liftscope.policy.policy import Policy
from liftscope.policy.prices import Prices
from liftscope.policy.profit import Option, Plan
from liftscope.reporting.numbers import Units, count, listed, number, percent, sentences, shortlisted
from liftscope.reporting.subject import quoted, quoted_arm, units_of
from liftscope.spec import Label
from liftscope.study.study import Design

UNPROVEN = "The data do not show that treating pays."


def gain_name(design: Design, prices: Prices) -> str:
    """It is profit only once the outcome has a value."""
    net = "net " * any(prices.costs)
    return "profit" if prices.valued else f"{net}gain in {quoted(units_of(design).outcome)}"


def gain_unit(prices: Prices) -> str:
    return prices.currency * prices.valued


def money(amount: float, prices: Prices, *, signed: bool = False) -> str:
    return Units("", unit=gain_unit(prices)).total(amount, signed=signed)


def _money_with_interval(amount: Estimate, prices: Prices, *, signed: bool = False) -> str:
    interval = f"{money(amount.low, prices)} to {money(amount.high, prices)}"
    return f"{money(amount.estimate, prices, signed=signed)} (95% interval {interval})"


def _exact_money(amount: float, prices: Prices) -> str:
    """Unrounded, for amounts that the user entered."""
    decimals = len(f"{amount:.8f}".rstrip("0").partition(".")[2])
    text = number(amount, decimals=2 if decimals == 1 else decimals)
    return Units("", unit=prices.currency).total(0, signed=False).replace("0", text, 1)


def spend(amount: float, prices: Prices) -> str:
    """To the cent, and never rounded above the budget."""
    return _exact_money(min(round(amount, 2), prices.limit if prices.counts_money else math.inf), prices)


def borrowed_label(studies: Sequence[str]) -> str:
    return f"If it behaves like {shortlisted(studies)}"


def borrowed_note(studies: Sequence[str]) -> str:
    return (
        f"{borrowed_label(studies)}: these figures were measured on the rows of "
        f"{'that study' if len(studies) == 1 else 'those studies'}. The pilot's own rows do not contradict "
        "them, which is not proof, and the intervals here leave out how far studies differ."
    )


def unit_of_gain(design: Design) -> str:
    """The unit of outcome that `Prices.value` prices."""
    units, more = units_of(design), "more" if design.roles.higher_is_better else "less"
    if design.binary:
        return f"one {'more' if design.roles.higher_is_better else 'fewer'} {quoted(units.outcome)}"
    return f"one unit {more} of {quoted(units.outcome)}"


def terms_sentence(design: Design, prices: Prices) -> str:
    costs = [
        f"{quoted_arm(design, arm)} costs {_exact_money(cost, prices)} a {'redemption' if used else 'person'}"
        for arm, cost, used in zip(design.treated_arms, prices.costs, prices.on_redemption, strict=True)
    ]
    worth = f"is worth {_exact_money(prices.value, prices)}"
    unvalued = "has been given no value" + ", so is set against a cost of 1" * any(prices.costs)
    parts = [*costs, f"{unit_of_gain(design)} {worth if prices.valued else unvalued}"]
    if prices.budget is not None:
        parts.append(f"the budget is {_exact_money(prices.budget, prices)}")
    if prices.head_count is not None:
        parts.append(f"the head count is {count(prices.head_count)}")
    return listed(parts) + "."


def option_name(design: Design, option: Option) -> str:
    if option.kind in ("targeted", "no one"):
        return "Targeting" if option.kind == "targeted" else "Treating no one"
    whom = "everyone" if option.kind == "everyone" else f"{count(option.treated)} at random"
    return f"Giving {quoted_arm(design, option.arm)} to {whom}"


def _lowered(words: str) -> str:
    return words[0].lower() + words[1:]


def _action_text(design: Design, by_arm: Mapping[Label, float], people: int) -> str:
    given = {quoted_arm(design, arm): size for arm, size in by_arm.items() if size >= 0.5}
    treated = sum(by_arm.values())
    whom = f"{count(treated)} of {count(people)} people ({percent(treated / people)})"
    if round(treated) == people:
        whom = f"all {count(people)} people"
    if len(given) < 2:
        return f"Give {next(iter(given), 'a treatment')} to {whom}"
    return f"Treat {whom}, " + listed([f"{count(size)} with {arm}" for arm, size in given.items()])


def unshown_sentence(design: Design, policy: Policy) -> str:
    """Why some arms, or all, are given to nobody; or nothing."""
    arms = [
        quoted_arm(design, arm) for arm, shown in zip(policy.arms[1:], policy.shown, strict=True) if not shown
    ]
    if not arms:
        return ""
    lead = "Left off the list" if any(policy.shown) else "There is no case for treating anyone, so no list"
    return f"{lead}: the study shows no clear benefit of {' or '.join(arms)}."


def with_footing(design: Design, checks: Sequence[Check], advice: str) -> str:
    """Advice to treat, with what it rests on. A problem of overlap is met by leaving people out."""
    if not advice.startswith(("Give ", "Treat ", "The list would")) or advice.startswith("Treat no one"):
        return advice
    if any(one.severity == "problem" and one.code != "overlap" for one in checks):
        return f"Settle the problem below before you act. As it stands, the plan is this: {_lowered(advice)}"
    return (
        advice
        if design.roles.randomized
        else (f"If nothing unmeasured decided who was treated, {_lowered(advice)}")
    )


def weights_note(design: Design) -> str:
    return (
        f"Rows are weighted by {quoted(design.roles.weights)}, so these figures are for people like those "
        "whom the rows stand for, and not for the rows themselves. To list such people, choose among a file "
        "of them."
    )


def _no_one_text(prices: Prices) -> str:
    if prices.limit < max(prices.costs) * prices.counts_money or not prices.limit:
        return "Treat no one: the limit allows nobody."
    return "Treat no one: nobody is expected to bring in more than they cost."


def recommendation(design: Design, plan: Plan) -> str:
    chosen, prices, gain = plan.targeted, plan.prices, gain_name(design, plan.prices)
    if chosen.treated < 0.5:
        in_doubt = any(one.allowed and one.profit.high > 0 for one in plan.simple)
        return _no_one_text(prices) + f" The data cannot rule out a {gain}, though." * in_doubt
    action = _action_text(design, plan.by_arm, plan.people)
    if math.isnan(chosen.profit.estimate):
        return f"The best plan would {_lowered(action)}. That is too few to measure a {gain} on."
    measured = _money_with_interval(chosen.profit, prices)
    if chosen.profit.estimate <= 0:
        return f"Treating does not pay: the {count(chosen.treated)} best prospects give {measured}."
    if chosen.profit.low <= 0:
        return f"{UNPROVEN} The best plan would {_lowered(action)}, for a {gain} of {measured}."
    return f"{action}, for a {gain} of {measured}."


def comparison(design: Design, plan: Plan) -> str:
    """Against the best policy that needs no model."""
    best, lead, prices = _lowered(option_name(design, plan.best_simple)), plan.advantage, plan.prices
    if not plan.varies and not plan.beats_simple:
        if not design.encoding.slots:
            return f"With no columns to tell people apart, the best that can be done is {best}."
        along = " along the allowed columns" if design.roles.barred else ""
        return (
            f"Targeting does not beat the best simple policy, {best}: there is no evidence that the effect "
            f"differs from person to person{along}."
        )
    if math.isnan(lead.estimate):
        return f"Targeting differs from the best simple policy, {best}, for too few people to compare."
    if lead.se == 0:
        return f"Targeting comes to the same as the best simple policy, {best}."
    gap = _money_with_interval(lead, prices, signed=True)
    if plan.beats_simple:
        return f"Targeting beats the best simple policy, {best}, by {gap.removeprefix('+')}."
    if lead.low > 0:
        rival = "treating no one" if plan.targeted.profit.low <= 0 else "every simple policy"
        return f"Targeting beats {best} by {gap.removeprefix('+')}, but does not clearly beat {rival}."
    if lead.estimate > 0:
        return f"Targeting does not clearly beat the simple policies. Against the best, {best}: {gap}."
    proven = plan.best_simple.kind == "no one" or plan.best_simple.profit.low > 0
    advice = f"The safer choice is {best}." if proven else "Nor is that one shown to pay."
    return f"Targeting does not beat the best simple policy, {best}: {gap}. {advice}"


def barred_support_warning(policy: Policy) -> str:
    if not policy.needed:
        return ""
    return (
        f"Who had comparable people in the study depends on {listed(list(map(quoted, policy.needed)))}, "
        "barred from targeting. Those who had none are left off the list, so check whom it reaches."
    )


def profit_if_alike(design: Design, plan: Plan) -> str:
    """For a list of people other than those on whom the profit was measured."""
    chosen, prices, gain = plan.targeted, plan.prices, gain_name(design, plan.prices)
    if math.isnan(chosen.profit.estimate):
        return f"Too few of the studied people would be treated to measure a {gain}."
    return (
        f"Among {count(plan.people)} people like those studied, the policy treats about "
        f"{count(chosen.treated)}, for a measured {gain} of {_money_with_interval(chosen.profit, prices)}."
    )


def list_sentence(design: Design, listing: pd.DataFrame, prices: Prices, plan: Plan | None = None) -> str:
    """`listing` is from `target_list`. Opens with a caveat if the plan's profit could be zero."""
    if not listing["treat"].any():
        return _no_one_text(prices)
    counts = listing["arm"].value_counts()
    action = _action_text(design, {arm: counts.get(arm, 0) for arm in design.treated_arms}, len(listing))
    doubt = f"{UNPROVEN} " * (plan is not None and plan.targeted.profit.low <= 0)
    return f"{doubt}The list would {_lowered(action)}, at a cost of {spend(listing['cost'].sum(), prices)}."


def list_detail(design: Design, listing: pd.DataFrame, prices: Prices) -> str:
    unsupported, barred = int((~listing["supported"]).sum()), listed(list(map(quoted, design.roles.barred)))
    expected = f"{gain_name(design, prices)} of {money(listing['gain'].sum(), prices)}"
    return sentences(
        f"The model expects a {expected} from this list; unlike the measured one, that figure is untested."
        * bool(listing["treat"].any()),
        f"Unsupported, and so not treated: {count(unsupported)}. The study has nobody to compare them with, "
        "or never saw one of their values." * bool(unsupported),
        f"The ranking does not use {barred}." * bool(barred),
        "Ties at the limit are spread evenly down the table." * math.isfinite(prices.limit),
    )
