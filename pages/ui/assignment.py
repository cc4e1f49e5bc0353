"""What she knows of a trial's assignment: the planned split, or each row's chance."""

from typing import Any

import streamlit as st

from liftscope.drafting.draft import Draft
from liftscope.drafting.role_choices import arms_for, by_arm, choice_key
from liftscope.study.arms import MOST_ARMS
from ui.controls import Binding, amount, control
from ui.workspace import Workspace


def _entries(draft: Draft, role: str) -> dict[str, Any]:
    roles = dict(draft.spec.roles)
    return by_arm(draft.choices.get(choice_key(role, roles)), arms_for(role, draft.facts, roles))


def _entry(draft: Draft, role: str, arm: str) -> Binding:
    def apply(space: Workspace, new: Any) -> None:
        space.draft.choose(role, _entries(space.draft, role) | {arm: new})

    return Binding(f"{role}_{arm}", _entries(draft, role).get(arm), apply)


def ask_assignment(draft: Draft) -> None:
    roles, facts = draft.spec.roles, draft.facts
    arms = {role: arms_for(role, facts, dict(roles)) for role in ("shares", "propensity")}
    if not roles.randomized or roles.control is None or len(arms["shares"]) > MOST_ARMS:
        return
    with st.expander("The planned split, or each row's chance", type="compact"):
        st.caption("With the plan, Liftscope tests whether rows were lost from an arm.")
        for arm in arms["shares"]:
            amount(f"Planned share of “{arm}” (%)", _entry(draft, "shares", arm))
        st.caption("Or, if chances differed from person to person and were logged:")
        numbers = [
            name
            for name, kind in facts.table.dtypes.items()
            if kind.kind in "if" and name not in (roles.treatment, roles.outcome)
        ]
        for arm in arms["propensity"]:
            bound = _entry(draft, "propensity", arm)
            control(
                st.selectbox,
                f"Column with the chance of “{arm}”",
                bound,
                numbers,
                index=None,
                placeholder="None",
            )
    for role, words in (("shares", "The planned split is"), ("propensity", "The chances are")):
        if _entries(draft, role) and getattr(roles, role) is None:
            st.warning(f"{words} not used until every arm has an entry.", icon=":material/edit:")
