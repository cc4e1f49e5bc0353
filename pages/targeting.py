"""Targeting: whom to treat next, with which arm, and what that is worth."""

from functools import partial

import streamlit as st

from _decisions import NO_ROWS, pick_footing
from _session import workspace
from _targeting_list import pick_people, show_list, show_reached
from _targeting_terms import pick_terms
from _widgets import answer, heading, need_run, show_chart, show_check
from liftscope.decisions.profit import Plan
from liftscope.present import targeting as says
from liftscope.present.escape import markdown
from liftscope.present.targeting_charts import policies_chart, profit_chart

heading("Targeting", "Whom should we treat next, and what is that worth?")
own = need_run()
run = pick_footing(own)
design, decisions = own.result.design, run.analysis.decisions
controls, main = st.columns([3, 8], gap="medium")
with controls, st.container(border=True):
    terms = pick_terms(design, decisions.policy)
    workspace().settings.update(targeting_run=own.number, borrow=run is not own)
    people = pick_people(own, run)

if people is None:
    main.info(
        "This analysis was saved without its rows. Add a file of people, and it will choose among them.",
        icon=":material/info:",
    )
    st.stop()
listing = partial(people.listing, decisions, terms)


def show_plan(plan: Plan) -> None:
    icon = ":material/check_circle:" if plan.beats_simple else ":material/balance:"
    (st.success if plan.beats_simple else st.warning)(markdown(says.comparison(design, plan)), icon=icon)
    if warning := says.unmeasured_warning(plan):
        st.warning(markdown(warning), icon=":material/warning:")
    if not any(terms.costs):
        st.caption("Treating is counted as free until you enter its cost.")
    show_chart(profit_chart(design, plan), key="profit")


with main:
    plan = None
    if decisions.rows is not None:
        plan = people.plan(decisions, terms, workspace().smallest_group)
    if plan is not None and not people.file and run is own:
        answer(says.recommendation(design, plan))
    else:
        answer(says.list_sentence(design, listing(), terms, plan))
        if plan is None:
            st.info(NO_ROWS.format("the profit cannot be measured"), icon=":material/info:")
        else:
            st.markdown(markdown(says.profit_if_alike(plan)))
    if people.warning:
        st.warning(markdown(people.warning), icon=":material/warning:")
    for check in own.result.checks:
        if check.severity == "problem":
            show_check(check)
    if plan is not None:
        show_plan(plan)

# A long list takes a moment, so it opens only on request.
views = ["The list", "Who is reached"]
if plan is not None:
    views.insert(0 if len(people.table) > 100_000 else 2, "Policies compared")
tabs = dict(zip(views, st.tabs(views, key="targeting_view", on_change="rerun"), strict=True))
view = next((view for view, tab in tabs.items() if tab.open), views[0])
with tabs[view]:
    if view == "The list":
        show_list(design, people, listing(), terms)
    elif view == "Who is reached":
        show_reached(design, people, listing())
    elif plan is not None:
        show_chart(policies_chart(design, plan), key="policies")
