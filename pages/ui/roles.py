"""The Data page's questions about which column plays which part."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from liftscope.drafting.draft import Draft
from liftscope.drafting.role_choices import BLANK, Facts
from liftscope.io.labels import label_finder, yes_no
from liftscope.io.provenance import made_as
from liftscope.reporting.escape import markdown
from liftscope.reporting.numbers import counted, listed
from liftscope.reporting.subject import quoted
from liftscope.spec import Label, Roles
from liftscope.study.arms import BLANK_TREATMENT, MOST_ARMS
from liftscope.study.outcome import BLANK_OUTCOME
from liftscope.study.suggest import more_is_better, suggest_success
from ui.assignment import ask_assignment
from ui.blocks import show_table
from ui.controls import Binding, control
from ui.events import ask_time
from ui.words import say

MOST_NAMED = 3


def _role(role: str, value: Any) -> Binding:
    return Binding(role, value, lambda space, new: space.draft.choose(role, new))


def _ask_label(within: Any, label: str, bound: Binding, labels: list[Label], **more: Any) -> None:
    place = -1 if bound.value is None else label_finder(labels)(bound.value)
    bound = bound._replace(value=labels[place] if place >= 0 else None)
    control(within.selectbox, label, bound, labels, **more)


def _ask_blanks(facts: Facts, column: Label, bound: Binding, answers: Mapping[str, str]) -> None:
    if blanks := facts.blanks(column):
        label = f"“{column}” is blank in {blanks:,} of the rows. What does a blank mean?"
        control(st.selectbox, label, bound, answers)


def ask_roles(draft: Draft) -> None:
    facts, roles = draft.facts, draft.spec.roles
    left, right = st.columns(2, border=True)
    with left:
        _treatment(facts, roles)
        ask_assignment(draft)
    with right:
        _outcome(facts, roles)
    if None not in (roles.treatment, roles.control, roles.outcome):
        ask_time(draft, _role)
        _features(facts, roles)


def _treatment(facts: Facts, roles: Roles) -> None:
    left, right = st.columns(2)
    about = "The column that says who got the campaign or the training."
    bound, names = _role("treatment", roles.treatment), list(facts.table.columns)
    _ask_label(left, "Treatment", bound, names, placeholder="Who got what?", help=about)
    if len(arms := facts.arms(roles.treatment)) > MOST_ARMS:
        return
    if facts.is_event(roles.treatment):
        say("It holds dates. Those without one are the control.", "caption", right)
    else:
        about = "The group that the others are compared with."
        bound, labels = _role("control", roles.control), arms + [BLANK] * bool(facts.blanks(roles.treatment))
        _ask_label(right, "Control", bound, labels, placeholder="Who got nothing?", help=about)
        if roles.control != BLANK:
            _ask_blanks(
                facts, roles.treatment, _role("blank_treatment", roles.blank_treatment), BLANK_TREATMENT
            )
    ways = {True: "At random, as in an A/B test", False: "By choice, by a rule, or I am not sure"}
    control(st.radio, "How were people put in their groups?", _role("randomized", roles.randomized), ways)


def _outcome(facts: Facts, roles: Roles) -> None:
    left, right = st.columns(2)
    about, bound = "What was measured afterwards: a quantity, or yes and no.", _role("outcome", roles.outcome)
    names = [name for name in facts.table.columns if name != roles.treatment]
    _ask_label(left, "Outcome", bound, names, placeholder="What should it change?", help=about)
    if roles.outcome is None:
        return
    if dated := facts.table[roles.outcome].dtype.kind == "M":
        say("It holds dates. Those without one have not had the event.", "caption", right)
    elif facts.is_quantity(roles.outcome) and roles.success is None:
        bound = _role("unit", roles.unit)
        control(right.text_input, "Its unit", bound, placeholder="EUR, hours, points", max_chars=20)
    else:
        values = facts.values(roles.outcome)
        success = suggest_success(values) if roles.success is None and yes_no(values) else roles.success
        about = "Effects are changes in the share of people with this value."
        _ask_label(right, "The value that counts", _role("success", success), values, help=about)
    if not dated and roles.outcome not in made_as(facts.table, "window"):
        _ask_blanks(facts, roles.outcome, _role("blank_outcome", roles.blank_outcome), BLANK_OUTCOME)
    ways = {True: "More is better, as with sales", False: "Less is better, as with churn"}
    if (better := roles.higher_is_better) is None:
        better = more_is_better(roles.outcome, roles.success)
    control(st.radio, "Which way is good?", _role("higher_is_better", better), ways)


def _features(facts: Facts, roles: Roles) -> None:
    names = [name for name in facts.table.columns if name not in (roles.treatment, roles.outcome)]
    about = "Take out anything measured afterwards: adjusting for it would hide or invent an effect."
    bound, reasons = _role("features", list(roles.features)), facts.left_out(roles)
    control(st.multiselect, "What was known before treatment?", bound, names, help=about)
    for name in [name for name in roles.features if name in reasons][:MOST_NAMED]:
        say(f"“{name}” may not belong here. {reasons[name]}", "warning")
    left_out = {name: reason for name, reason in reasons.items() if name not in roles.features}
    if len(left_out) > MOST_NAMED:
        with st.expander(f"{counted(len(left_out), 'column')} left out, and why", type="compact"):
            show_table(pd.DataFrame({"Column": list(left_out), "Why": list(left_out.values())}))
    elif left_out:
        lines = [markdown(f"Left out: “{name}”. {reason}") for name, reason in left_out.items()]
        st.caption("  \n".join(lines))

    if barred := [name for name in roles.barred if name in roles.features]:
        say(f"Adjusted for, but barred from targeting: {listed(list(map(quoted, barred)))}.", "caption")
    with st.expander("Id, period, cluster, weights, and columns barred from targeting", type="compact"):
        first, period, second, weighed, third = st.columns([1, 1, 1, 1, 2])
        optional: dict[str, Any] = {"options": names, "index": None, "placeholder": "None"}
        about = "Names each row in what you export."
        control(first.selectbox, "Id", _role("id", roles.id), help=about, **optional)
        about = (
            "If each id has a row for each week or wave, the column that says which. It compares before and "
            "after."
        )
        control(period.selectbox, "Period", _role("time", roles.time), help=about, **optional)
        about = "If whole teams, stores or households were given an arm, the column that names them."
        control(second.selectbox, "Cluster", _role("cluster", roles.cluster), help=about, **optional)
        about = (
            "If some rows stand for more people than others, as in a survey, the column that says how many."
        )
        control(weighed.selectbox, "Weights", _role("weights", roles.weights), help=about, **optional)
        about = "These still make the comparison fair, but never decide who is treated."
        bound = _role("barred", barred)
        control(
            third.multiselect, "Barred from targeting", bound, roles.features, placeholder="None", help=about
        )
