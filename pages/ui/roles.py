"""The Data page's questions about which column plays which part."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from liftscope.io.labels import label_finder, yes_no
from liftscope.reporting.escape import markdown
from liftscope.reporting.numbers import counted, listed
from liftscope.reporting.subject import quoted
from liftscope.spec import Label, Roles
from liftscope.study.arms import BLANK_TREATMENT, MOST_ARMS
from liftscope.study.draft import Draft
from liftscope.study.outcome import BLANK_OUTCOME
from liftscope.study.role_choices import BLANK, Facts
from liftscope.study.suggest import more_is_better, suggest_success
from ui.blocks import show_table
from ui.controls import choose, control

MOST_NAMED = 3


def _bound(role: str) -> dict[str, Any]:
    return {"key": role, "apply": lambda space, value: space.draft.choose(role, value)}


def _ask(label: str, role: str, answers: Mapping[Any, str], value: Any, **options: Any) -> None:
    choose(label, list(answers), value, format_func=answers.get, **_bound(role), **options)


def _ask_label(label: str, role: str, labels: list[Label], value: Label, **options: Any) -> None:
    place = -1 if value is None else label_finder(labels)(value)
    choose(label, labels, labels[place] if place >= 0 else None, **_bound(role), **options)


def _ask_blanks(
    facts: Facts, role: str, column: Label, answers: Mapping[str, str], value: str | None
) -> None:
    if blanks := facts.blanks(column):
        _ask(
            markdown(f"“{column}” is blank in {blanks:,} of the rows. What does a blank mean?"),
            role,
            answers,
            value,
        )


def ask_roles(draft: Draft) -> None:
    facts, roles = draft.facts, draft.spec.roles
    left, right = st.columns(2, border=True)
    with left:
        _treatment(facts, roles)
    with right:
        _outcome(facts, roles)
    if None not in (roles.treatment, roles.control, roles.outcome):
        _features(facts, roles)


def _treatment(facts: Facts, roles: Roles) -> None:
    left, right = st.columns(2)
    with left:
        about = "The column that says who got the campaign or the training."
        _ask_label(
            "Treatment",
            "treatment",
            list(facts.table.columns),
            roles.treatment,
            placeholder="Who got what?",
            help=about,
        )
    if len(arms := facts.values(roles.treatment)) > MOST_ARMS:
        return
    with right:
        labels, about = (
            arms + [BLANK] * bool(facts.blanks(roles.treatment)),
            "The group that the others are compared with.",
        )
        _ask_label("Control", "control", labels, roles.control, placeholder="Who got nothing?", help=about)
    if roles.control != BLANK:
        _ask_blanks(facts, "blank_treatment", roles.treatment, BLANK_TREATMENT, roles.blank_treatment)
    ways = {True: "At random, as in an A/B test", False: "By choice, by a rule, or I am not sure"}
    _ask("How were people put in their groups?", "randomized", ways, roles.randomized, widget=st.radio)


def _outcome(facts: Facts, roles: Roles) -> None:
    left, right = st.columns(2)
    with left:
        names, about = (
            [name for name in facts.table.columns if name != roles.treatment],
            "What was measured afterwards: a quantity, or yes and no.",
        )
        _ask_label(
            "Outcome", "outcome", names, roles.outcome, placeholder="What should it change?", help=about
        )
    if roles.outcome is None:
        return
    with right:
        if facts.is_quantity(roles.outcome) and roles.success is None:
            control(
                st.text_input,
                "Its unit",
                value=roles.unit,
                placeholder="EUR, hours, points",
                max_chars=20,
                **_bound("unit"),
            )
        else:
            values, about = (
                facts.values(roles.outcome),
                "Effects are changes in the share of people with this value.",
            )
            success = suggest_success(values) if roles.success is None and yes_no(values) else roles.success
            _ask_label("The value that counts", "success", values, success, help=about)
    _ask_blanks(facts, "blank_outcome", roles.outcome, BLANK_OUTCOME, roles.blank_outcome)
    ways = {True: "More is better, as with sales", False: "Less is better, as with churn"}
    better = (
        more_is_better(roles.outcome, roles.success)
        if roles.higher_is_better is None
        else roles.higher_is_better
    )
    _ask("Which way is good?", "higher_is_better", ways, better, widget=st.radio)


def _features(facts: Facts, roles: Roles) -> None:
    names = [name for name in facts.table.columns if name not in (roles.treatment, roles.outcome)]
    about, reasons = (
        "Take out anything measured afterwards: adjusting for it would hide or invent an effect.",
        facts.left_out(dict(roles)),
    )
    control(
        st.multiselect,
        "What was known before treatment?",
        names,
        value=list(roles.features),
        help=about,
        **_bound("features"),
    )
    for name in [name for name in roles.features if name in reasons][:MOST_NAMED]:
        st.warning(markdown(f"“{name}” may not belong here. {reasons[name]}"), icon=":material/warning:")
    left_out = {name: reason for name, reason in reasons.items() if name not in roles.features}
    if len(left_out) > MOST_NAMED:
        with st.expander(f"{counted(len(left_out), 'column')} left out, and why", type="compact"):
            show_table(pd.DataFrame({"Column": list(left_out), "Why": list(left_out.values())}))
    elif left_out:
        st.caption(
            "  \n".join(markdown(f"Left out: “{name}”. {reason}") for name, reason in left_out.items())
        )

    notes = [f"Treatment was given to whole groups of “{roles.cluster}”."] * (roles.cluster is not None)
    notes += [f"Adjusted for, but barred from targeting: {listed(list(map(quoted, roles.barred)))}."] * bool(
        roles.barred
    )
    st.caption(markdown(" ".join(notes)))
    with st.expander("Id, cluster, and columns barred from targeting", type="compact"):
        first, second, third = st.columns([1, 1, 2])
        optional: dict[str, Any] = {"index": None, "placeholder": "None"}
        with first:
            about = "Names each row in what you export."
            control(st.selectbox, "Id", names, value=roles.id, help=about, **optional, **_bound("id"))
        with second:
            about = "If whole teams, stores or households were given an arm, the column that names them."
            control(
                st.selectbox,
                "Cluster",
                names,
                value=roles.cluster,
                help=about,
                **optional,
                **_bound("cluster"),
            )
        with third:
            barred, about = (
                [name for name in roles.barred if name in roles.features],
                "These still make the comparison fair, but never decide who is treated.",
            )
            control(
                st.multiselect,
                "Barred from targeting",
                list(roles.features),
                value=barred,
                placeholder="None",
                help=about,
                **_bound("barred"),
            )
