"""Transfer: what earlier studies lend a small one."""

import streamlit as st

from _earlier import choose_earlier
from _session import link, workspace
from _transfer_panels import show_curve, show_notes, show_pair, show_studies
from _widgets import answer, heading, need_roles, need_run, pick_arm, show_chart
from _workspace import Run
from liftscope.present import transfer_charts as charts
from liftscope.present import transfer_sentences as sentences
from liftscope.present.escape import markdown

TABS = ["What sets two studies apart", "The two answers", "What the rows are worth"]


def show_transfer(run: Run) -> None:
    result, transfer, name = run.result, run.analysis.transfer, run.data_name
    assert transfer is not None
    answer(sentences.helped(transfer, name))
    st.markdown(markdown(sentences.helped_detail(transfer)))
    for exchange in sentences.exchanges(transfer):
        st.warning(markdown(exchange), icon=":material/swap_horiz:")
    arms = result.design.treated_arms
    at = arms.index(pick_arm(arms))
    with st.container(border=True):
        st.markdown(markdown(sentences.second_answer(result, transfer, name, at)))
        with st.container(horizontal=True):
            link("targeting", "Whom to treat")
            link("segments", "Who responds most")
            link("effects", "The effect for each person")

    show_notes(transfer)
    if workspace().roles is not None:
        with st.expander("Change the earlier studies or the recipe", icon=":material/tune:"):
            choose_earlier()
    show_chart(charts.gains_chart(transfer), key="gains")
    st.subheader("From whom?", anchor=False)
    st.markdown(markdown(sentences.lenders(transfer, name)))
    show_chart(charts.shares_chart(transfer, name), key="shares")
    st.subheader("Why?", anchor=False)
    show_studies(run, transfer)

    pair, answers, worth = st.tabs(TABS, key="transfer_tab", on_change="rerun")
    if pair.open:
        with pair:
            show_pair(run, transfer)
    if answers.open:
        with answers:
            show_chart(charts.answers_chart(result, transfer, name, at), key="answers")
    if worth.open:
        with worth:
            show_curve(run, transfer)


heading("Transfer", "What can earlier studies lend us?")
space = workspace()
if space.run is not None and space.run.analysis.transfer is not None:
    show_transfer(need_run())
else:
    need_roles()
    answer("A small study can borrow from earlier ones.")
    st.caption(
        "Liftscope trains a network (TARNet) on each earlier study, measures how near each is to yours (the "
        "target), and keeps only what helps to predict your rows."
    )
    choose_earlier()
    finished = [run for run in space.runs if run.analysis.transfer is not None]
    if finished and st.button(markdown(f"Show {finished[-1].name} again")):
        space.run = finished[-1]
        st.rerun()
