"""The Targeting page's controls: value, costs, a limit, and the people to choose among."""

from typing import Any

import streamlit as st

from liftscope.analysis import Analysis
from liftscope.io.labels import label_key
from liftscope.io.reading import rules_of
from liftscope.policy.prices import can_redeem
from liftscope.reporting.escape import markdown
from liftscope.reporting.numbers import listed
from liftscope.reporting.subject import quoted_arm
from liftscope.reporting.targeting import unit_of_gain
from liftscope.spec import Label, Terms
from liftscope.study.inputs import Inputs
from ui.controls import Binding, amount, control, take_uploads
from ui.errors import explained
from ui.session import workspace
from ui.workspace import Workspace

LIMIT_NAMES = {"": "No limit", "budget": "Budget", "head_count": "Head count"}


def _entry(part: str, name: Label, term: str = "") -> Binding:
    """One entry of the terms. `term` is the public argument that checks it."""

    def apply(space: Workspace, new: Any) -> None:
        if term and new is not None:
            Terms(**{term: new})
        getattr(space.terms, part)[name] = new

    return Binding(f"{part}_{name}", getattr(workspace().terms, part).get(name), apply)


def ask_terms(analysis: Analysis) -> None:
    design, terms = analysis.result.design, workspace().terms
    about = "What it is worth to you after its own costs: the margin on a sale, or the saving on a leaver."
    bound = _entry("values", design.roles.outcome, "value")
    amount(f"Value of {unit_of_gain(design)}", bound, help=about)
    who = "those with the better outcome" if design.binary else "those whose outcome is above zero"
    about = f"As with a coupon: the cost falls due for {who}, even if they would have got there without it."
    for arm in design.treated_arms:
        amount(f"Cost of {quoted_arm(design, arm)}", _entry("costs", label_key(arm)), help="For one person.")
        coupon = _entry("coupons", label_key(arm))
        if can_redeem(design) and (coupon.value or not analysis.footing.policy.all_redeem):
            control(
                st.checkbox, "Paid only on redemption", coupon._replace(value=bool(coupon.value)), help=about
            )
    bound = Binding("limit", terms.limit or "", lambda space, new: setattr(space.terms, "limit", new or None))
    control(st.selectbox, "Limit", bound, LIMIT_NAMES)
    if terms.limit:
        amount(LIMIT_NAMES[terms.limit], _entry("limits", terms.limit, terms.limit))
    bound = Binding("sign", terms.currency, lambda space, new: setattr(space.terms, "currency", new.strip()))
    control(st.text_input, "Currency", bound, max_chars=5, placeholder="€, $, CHF")


def ask_people(analysis: Analysis) -> None:
    space = workspace()
    if space.among is not None:
        names = [file.name for file in analysis.spec.among.files] if analysis.spec.among else []
        st.markdown(f"Choosing among the people in **{markdown(listed(names) or 'a saved table')}**")
        if st.button("Remove this file", icon=":material/close:"):
            space.among = space.among_cells = None
            st.rerun()
        return
    about = "Next week's people, with the columns that the analysis used. It needs no arm and no outcome."
    for upload in take_uploads("Choose among new people", key="targeting_upload", help=about):
        with explained(), st.spinner("Reading the file…"):
            inputs, rules = Inputs(), rules_of(analysis.result.design.reading)
            people = inputs.table(file := inputs.add_bytes(*upload).replace(like=rules))
            analysis.footing.policy.predictions(people.head(1_000))  # refuses a file that lacks a column
            space.among, space.among_cells = people, inputs.reading(file).cells
            st.rerun()
