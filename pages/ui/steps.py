"""The Data page's controls for filtering rows and shaping arms."""

from typing import Any

import streamlit as st

from liftscope.drafting.draft import Draft
from liftscope.drafting.role_choices import Facts
from liftscope.io.names import quoted_list
from liftscope.reporting.escape import markdown
from liftscope.reporting.subject import quoted
from liftscope.spec import Step
from liftscope.study.arms import MOST_ARMS
from ui.errors import explained
from ui.session import workspace


def describe_step(step: Step) -> str:
    given = dict(step.arguments)
    column = quoted(given.pop("column"))
    match step.call:
        case "cut_arms":
            return f"Cut {column} at {'; '.join(map(str, given['edges']))}"
        case "merge_arms":
            return "; ".join(
                f"Merged {quoted_list(arms)} into “{name}”" for name, arms in given["merges"].items()
            )
        case "one_row_each":
            return f"Kept one row for each {column}"
        case "drop_arms":
            return f"Dropped {quoted_list(given['arms'])}"
    words = {"keep": "", "drop": "not "}
    said = [
        f"{words[how]}{quoted_list(one)}" if how in words else f"{how.replace('_', ' ')} {one}"
        for how, one in given.items()
    ]
    return f"Kept the rows where {column} is {' and '.join(said)}"


def step_controls(draft: Draft, *, readable: bool) -> None:
    for number, step in enumerate(draft.steps):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(markdown(f"{describe_step(step)}."), width="content")
            before = ("table", draft.spec.table.replace(steps=draft.steps[:number]))
            fixed = not (draft.inputs.has(draft.spec.table) or before in draft.inputs.made)
            if st.button("Undo", f"undo_{number}_{hash(step)}", type="tertiary", disabled=fixed):
                draft.set_steps([*draft.steps[:number], *draft.steps[number + 1 :]], draft.spec.table.split)
                st.rerun()
    if readable:
        rows, arms = st.columns(2, gap="large")
        with rows, explained():
            if given := _filter(draft.facts, str(len(draft.steps))):
                _add(draft, "filter_rows", **given)
        with arms, explained():
            if draft.spec.roles.treatment is not None and not draft.facts.is_event(
                draft.spec.roles.treatment
            ):
                _arms(draft, len(draft.steps), draft.spec.roles.treatment)


def part_filters(draft: Draft, name: str, *, listing: bool = False) -> None:
    """The form for one file's next filter, or the `listing` of those that it has."""
    part, steps = draft.parts[name], None
    if not listing and (given := _filter(Facts(draft.inputs, part), f"{name}_{len(part.steps)}")):
        steps = part.then("filter_rows", **given).steps
    for number, step in enumerate(part.steps if listing else ()):
        st.caption(markdown(f"{describe_step(step)}."))
        if st.button("Undo", f"undo_{name}_{number}_{hash(step)}", type="tertiary"):
            steps = (*part.steps[:number], *part.steps[number + 1 :])
    if steps is not None:
        with workspace().lock:
            draft.filter_part(name, steps)
        st.rerun()


def _filter(facts: Facts, turn: str) -> dict[str, Any] | None:
    """The arguments of `filter_rows`, once she applies them."""
    table = facts.table
    column = st.selectbox("Filter the rows by", list(table.columns), index=None, key=f"filter_{turn}")
    if column is None:
        return None
    conditions: dict[str, Any] = {}
    if table[column].dtype.kind in "ifM":
        example = "2025-01-31" if table[column].dtype.kind == "M" else "Any"
        for side, name in zip(st.columns(2), ("at_least", "at_most"), strict=True):
            label = name.replace("_", " ").capitalize()
            conditions[name] = side.text_input(label, placeholder=example, key=f"{name}_{turn}_{column}")
    else:
        ways = {"keep": "Keep these", "drop": "Leave these out"}
        bare: dict[str, Any] = {"label_visibility": "collapsed"}
        how = st.radio(
            "Rows to", list(ways), format_func=ways.__getitem__, horizontal=True, key=f"how_{turn}", **bare
        )
        values, key = facts.values(column), f"chosen_{turn}_{column}"
        conditions[how] = st.multiselect("Values", values, accept_new_options=True, key=key, **bare)
    given = {name: one for name, one in conditions.items() if one}
    return {"column": column, **given} if st.button("Apply the filter", f"apply_{turn}") and given else None


def _arms(draft: Draft, turn: int, treatment: str) -> None:
    arms, numeric = draft.facts.values(treatment), draft.facts.table[treatment].dtype.kind in "if"
    if numeric and len(arms) > 2:
        about = "0; 10 gives three arms: up to 0, over 0 to 10, and over 10."
        label = markdown(f"Cut “{treatment}” into arms at")
        text = st.text_input(label, placeholder="For example: 0; 10", key=f"edges_{turn}", help=about)
        if st.button("Cut into arms"):
            _add(draft, "cut_arms", column=treatment, edges=text.replace(", ", " ").replace(";", " ").split())
    if numeric and len(arms) > MOST_ARMS:
        return
    chosen = st.multiselect("Arms to merge or drop", arms, key=f"arms_{turn}_{treatment}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        joined = " + ".join(map(str, chosen))
        name = st.text_input("Name of the merged arm", placeholder=joined, key=f"merged_{turn}") or joined
        merge, drop = st.button("Merge", disabled=len(chosen) < 2), st.button("Drop", disabled=not chosen)
    if merge:
        _add(draft, "merge_arms", column=treatment, merges={name: chosen})
    if drop:
        _add(draft, "drop_arms", column=treatment, arms=chosen)


def _add(draft: Draft, call: str, **arguments: Any) -> None:
    with workspace().lock:
        draft.add_step(call, **arguments)
    st.rerun()
