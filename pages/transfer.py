import streamlit as st

from _earlier import choose_earlier
from _session import link, workspace
from _transfer_panels import show_curve, show_pair, show_studies
from _widgets import answer, heading, need_roles, need_run, pick_arm, show_chart
from _workspace import Run
from liftscope.present import transfer_charts as charts
from liftscope.present import transfer_sentences as sentences
from liftscope.present.escape import markdown

TABS = ["Did it help?", "From whom?", "Why?", "The two answers", "What rows are worth"]


def show_transfer(run: Run) -> None:
    result, transfer, name = run.result, run.analysis.transfer, run.data_name
    assert transfer is not None
    answer(sentences.helped(transfer, name))
    st.markdown(markdown(f"{sentences.helped_detail(transfer)} {sentences.lenders(transfer, name)}"))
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

    helped, whom, why, answers, worth = st.tabs(TABS, key="transfer_tab", on_change="rerun")
    if helped.open:
        with helped:
            show_chart(charts.gains_chart(transfer), key="gains")
    if whom.open:
        with whom:
            show_chart(charts.shares_chart(transfer, name), key="shares")
    if why.open:
        with why:
            show_studies(run, transfer)
            show_pair(run, transfer)
    if answers.open:
        with answers:
            show_chart(charts.answers_chart(result, transfer, name, at), key="answers")
    if worth.open:
        with worth:
            show_curve(run, transfer)
    if transfer.notes:
        aside = sum(note.set_aside for note in transfer.notes)
        label = "How the studies differ" + (f": {aside} set aside" if aside else "")
        with st.expander(label, icon=":material/info:"):
            st.markdown("\n".join(f"- {markdown(note.message)}" for note in transfer.notes))


heading("Transfer", "What can earlier studies lend us?")
space = workspace()
if space.run is not None and space.run.analysis.transfer is not None:
    show_transfer(need_run())
    if space.roles is not None:
        with st.expander("Earlier studies and recipe", icon=":material/tune:"):
            choose_earlier()
else:
    need_roles()
    answer("A small study can borrow from earlier ones.")
    st.caption(
        "Liftscope trains a TARNet on each earlier study, measures how near each is to yours (the target), "
        "and keeps what predicts your held-out rows."
    )
    choose_earlier()
    finished = [run for run in space.runs if run.analysis.transfer is not None]
    if finished and st.button(markdown(f"Show {finished[-1].name} again")):
        space.run = finished[-1]
        st.rerun()
