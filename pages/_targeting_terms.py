"""The Targeting page's controls: value, costs and a limit."""

from typing import Any

import streamlit as st

from _session import kept, workspace
from liftscope.data.roles import Label
from liftscope.data.study import Design
from liftscope.decisions.policy import Policy
from liftscope.decisions.terms import Basis, Terms, can_redeem, make_terms
from liftscope.present.escape import markdown
from liftscope.present.subject import quoted_arm
from liftscope.present.targeting import unit_of_gain

LIMITS = ("No limit", "Budget", "Head count")


def pick_terms(design: Design, policy: Policy) -> Terms:
    settings = workspace().settings
    sample = settings.get("sample")
    if sample is not None and sample.roles["outcome"] != design.roles.outcome:
        sample = None
    value = _amount(
        f"Value of {unit_of_gain(design)}",
        sample.value if sample else 1.0,
        key=f"targeting_value_{design.roles.outcome}",
        help="What it is worth to you after its own costs: the margin on a sale, or the saving on a leaver.",
    )
    costs: dict[Label, float] = {}
    bases: dict[Label, Basis] = {}
    for arm in design.treated_arms:
        start = sample.cost.get(arm, 0.0) if sample else 0.0
        costs[arm] = _amount(
            f"Cost of {quoted_arm(design, arm)}", start, key=f"targeting_cost_{arm}", help="For one person."
        )
        bases[arm] = _pick_basis(design, arm) if can_redeem(design) and not policy.all_redeem else "person"

    limit = kept(st.selectbox, "Limit", LIMITS, key="targeting_limit")
    few, budget, head_count = int(float(f"{max(design.rows / 5, 1):.1g}")), None, None
    if limit == "Budget":
        budget = _amount("Budget", float(f"{few * (max(costs.values()) or 1):.1g}"), key="targeting_budget")
    elif limit == "Head count":
        head_count = kept(st.number_input, "Head count", min_value=0, value=few, key="targeting_head_count")
    currency = kept(
        st.text_input,
        "Currency",
        value="€" if sample else "",
        max_chars=5,
        placeholder="€, $, CHF",
        key="targeting_currency",
    )
    terms = make_terms(
        design,
        cost=costs,
        value=value,
        budget=budget,
        head_count=head_count,
        cost_per=bases,
        currency=currency.strip(),
    )
    settings["targeting_terms"] = terms
    return terms


def _amount(label: str, start: float, **options: Any) -> float:
    return kept(
        st.number_input,
        markdown(label),
        min_value=0.0,
        value=float(start),
        step=1.0,
        format="%.10g",
        **options,
    )


def _pick_basis(design: Design, arm: Label) -> Basis:
    who = "those with the better outcome" if design.binary else "those whose outcome is above zero"
    coupon = kept(
        st.checkbox,
        "Paid only on redemption",
        key=f"targeting_coupon_{arm}",
        help=f"As with a coupon: the cost falls due for {who}, even if they would have got there without it.",
    )
    return "redemption" if coupon else "person"
