"""The Data page's files and sheets: which to use, what each is, and how they make one table."""

from contextlib import suppress
from typing import Any

import streamlit as st

from liftscope.drafting.draft import Draft
from liftscope.drafting.layout import Layout
from liftscope.drafting.part_kinds import KINDS, STACKED
from liftscope.errors import InputError, Question
from liftscope.reporting.escape import markdown
from liftscope.reporting.flow import flow_diagram
from liftscope.reporting.numbers import count, counted, listed
from liftscope.spec import Events, Join
from liftscope.study.joining import match_ids, unmatched_answers
from liftscope.study.one_row import REPEATED
from ui.controls import control, in_use
from ui.errors import explained
from ui.events import ask_events, of_part
from ui.steps import part_filters
from ui.words import say


def pick_parts(draft: Draft) -> None:
    table, used = draft.spec.table, draft.in_use(draft.parts)
    if used and not draft.inputs.has(table):
        names = listed(list(dict.fromkeys(file.name for file in table.files))) or "its file"
        say(f"To read, prepare or split this saved table afresh, add {names} under File settings.", "caption")
        return
    if len(draft.parts) > 1:
        control(st.multiselect, "Files and sheets to use", in_use("parts"), list(draft.parts))
    if not used:
        raise Question("Choose at least one file or sheet.")
    if len(used) == 1 or not (layout := draft.layout()).main:
        return
    with st.expander("How the files make one table", True, icon=":material/account_tree:"):
        st.graphviz_chart(flow_diagram(draft.facts.spec, draft.inputs))
        cards = st.grid(min(len(used), 3), min_column_width=260)
        for name in sorted(used, key=lambda name: (name != layout.main, layout.kinds[name] == "events")):
            with cards, st.container(border=True), explained():
                _card(draft, layout, name)


def _card(draft: Draft, layout: Layout, name: str) -> None:
    kinds = {kind: words for kind, words in KINDS.items() if name != layout.main or kind not in STACKED}
    control(st.selectbox, f"“{name}” is", of_part(name, "kind", layout.kinds[name]), kinds)
    if link := layout.links.get(name):
        _ids(draft, layout, name, link)
        if isinstance(link, Events):
            ask_events(draft, name, link)
        else:
            _join(draft, layout, name, link)
    elif name == layout.main and layout.links:
        _main_repeats(draft, layout)
    with st.popover(markdown(f"Filter “{name}”"), icon=":material/filter_alt:", key=f"popover_{name}"):
        part_filters(draft, name)
    part_filters(draft, name, listing=True)


def _main_repeats(draft: Draft, layout: Layout) -> None:
    """Asked only where rows of one id differ."""
    rule, first = layout.said(layout.main, "repeated"), next(iter(layout.links.values())).first
    with suppress(InputError):
        if rule is None and draft.inputs.table(first) is not None:
            return
    control(
        st.selectbox,
        f"An id in several rows of “{layout.main}”",
        of_part(layout.main, "repeated", rule),
        REPEATED,
    )


def _ids(draft: Draft, layout: Layout, name: str, link: Join | Events) -> None:
    own, main = (draft.inputs.table(layout.parts[one]).columns for one in (name, layout.main))
    left, right = st.columns(2)
    control(left.selectbox, f"Id in “{name}”", of_part(name, "second_on", link.second_on or link.on), own)
    control(right.selectbox, "It matches", of_part(name, "on", link.on), main)


def _join(draft: Draft, layout: Layout, name: str, link: Join) -> None:
    try:
        sides = [draft.inputs.table(part) for part in link.parts]
    except InputError:
        return  # an earlier step waits for its answer
    ids: dict[str, Any] = {"on": link.on, "second_on": link.second_on}
    found, names = draft.inputs.once("matches", link, lambda: match_ids(*sides, **ids)), (layout.main, name)
    said = [f"{counted(found.matched, 'id')} in both"]
    said += [
        f"{counted(rows, 'row')} only in “{one}”"
        for one, rows in zip(names, found.unmatched, strict=True)
        if rows
    ]
    said += [f"{count(found.repeated[1])} repeated in “{name}”"] * bool(found.repeated[1])
    say("; ".join(said) + ".", "caption")
    if any(found.unmatched) and layout.kinds[name] != "treated":
        about = "Kept rows are blank in the other file's columns. A new column marks them."
        bound = of_part(name, "unmatched", link.unmatched)
        control(st.selectbox, "Rows without a match", bound, unmatched_answers(names), help=about)
    if found.repeated[1]:
        control(st.selectbox, "An id in several rows", of_part(name, "repeated", link.repeated), REPEATED)
