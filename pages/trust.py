"""Trust: the checks, then the evidence behind them."""

from collections.abc import Callable

import streamlit as st

from _session import link, workspace
from _widgets import answer, heading, need_run, pick_found, show_chart, show_check
from liftscope.present import trust_charts as charts
from liftscope.present import trust_sentences as says
from liftscope.present.chart import Chart
from liftscope.present.escape import markdown
from liftscope.present.report_summary import finding

heading("Trust", "Can you rely on the result?")
run = need_run()
design, checks = run.result.design, run.result.checks

answer(says.checks_sentence([check.severity for check in checks]))
st.caption(markdown(f"The result: {finding(run.result)[0]}"))
for check in checks:
    if check.severity != "ok":
        show_check(check)
if run.inputs and not design.roles.randomized and all(map(says.same_chance, run.result.findings)):
    link("data", "Did a lottery or an A/B test decide who was treated? Then say so on the Data page")
if passed := [check for check in checks if check.severity == "ok"]:
    with st.expander(f"Checks passed: {len(passed)} of {len(checks)}", icon=":material/check_circle:"):
        for check in passed:
            st.markdown(f":green[:material/check:] {markdown(check.message)}")

st.header("The evidence", anchor=False)
found = pick_found(run)


def say(sentence: Callable[..., str]) -> None:
    st.markdown(markdown(sentence(design, found)))


def draw(chart: Callable[..., Chart | None], **options: int) -> None:
    drawn = run.remember(
        (chart.__name__, found.arm, *options.values()), lambda: chart(design, found, **options)
    )
    if drawn is not None:
        show_chart(drawn, key=chart.__name__)


names = ["Overlap", "Balance", "Adjustment", "Held-out test", "Placebo and hidden causes"]
overlap, balance, adjustment, held_out, hidden = st.tabs(names, key="trust_view", on_change="rerun")
if balance.open:
    with balance:
        say(says.balance_sentence)
        draw(charts.balance_chart)
elif adjustment.open:
    with adjustment:
        say(says.adjustment_sentence)
        draw(charts.adjustment_chart)
elif held_out.open:
    with held_out:
        say(says.ranking_sentence)
        draw(charts.groups_chart, smallest=workspace().smallest_group)
        draw(charts.qini_chart, smallest=workspace().smallest_group)
elif hidden.open:
    with hidden:
        say(says.placebo_sentence)
        say(says.confounding_sentence)
        draw(charts.confounding_chart)
else:
    with overlap:
        say(says.overlap_sentence)
        draw(charts.overlap_chart)
