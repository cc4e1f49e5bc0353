"""The Transfer page's detail: the heatmap, one pair of studies, and the learning curve."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from _data_state import choose
from _errors import explain
from _fitting import is_busy, start_job
from _jobs import Progress
from _session import kept, workspace
from _widgets import show_chart, show_table
from _workspace import Run
from liftscope.errors import InputError
from liftscope.present import transfer_charts as charts
from liftscope.present import transfer_sentences as sentences
from liftscope.present.escape import markdown

if TYPE_CHECKING:
    from liftscope.transfer.reasons import Pair
    from liftscope.transfer.record import Transfer

VIEWS = ("Task affinity", "Agreement of effects")


def show_notes(transfer: Transfer) -> None:
    if transfer.notes:
        aside = sum(note.set_aside for note in transfer.notes)
        label = "How the studies differ" + (f": {aside} set aside" if aside else "")
        with st.expander(label, icon=":material/info:"):
            st.markdown("\n".join(f"- {markdown(note.message)}" for note in transfer.notes))


def show_studies(run: Run, transfer: Transfer) -> None:
    from liftscope.present.transfer_heatmap import affinity_chart, agreement_chart

    st.markdown(markdown(sentences.nearest(transfer, run.data_name)))
    view = kept(
        st.segmented_control,
        "Show",
        VIEWS,
        key="transfer_view",
        default=VIEWS[0],
        required=True,
        label_visibility="collapsed",
    )
    draw = affinity_chart if view == VIEWS[0] else agreement_chart
    show_chart(run.remember(view, lambda: draw(transfer, run.data_name)), key="heatmap")


def show_pair(run: Run, transfer: Transfer) -> None:
    from liftscope.transfer.reasons import explain_pair

    result, name, studies = run.result, run.data_name, list(transfer.sources.studies)
    left, right = st.columns(2)
    with left:
        source = choose("From", studies, transfer.picked or transfer.closest, f"transfer_from_{run.number}")
    with right:
        others = ["", *(study for study in studies if study != source)]
        shown = {"": f"{name} (the target)"}
        study = choose(
            "To", others, "", f"transfer_to_{run.number}", format_func=lambda one: shown.get(one, one)
        )
    try:
        pair = run.remember(
            ("pair", source, study), lambda: explain_pair(result, transfer, source, study or None)
        )
    except InputError as error:
        explain(error)
        return
    st.markdown(markdown(sentences.pair_sentence(pair, result, name)))
    show_chart(charts.columns_chart(pair, name), key="columns")
    st.markdown("**Which arm differs**")
    show_table(charts.arms_table(pair, result, name, workspace().smallest_group))
    with st.expander("For specialists: the measurable terms of the error bound", type="compact"):
        _show_bound(pair, run)


def _show_bound(pair: Pair, run: Run) -> None:
    show_table(charts.bound_table(pair, run.result, run.data_name))
    if pair.bound is None:
        st.info(
            "The distances between people need the studies' rows, which were not saved.",
            icon=":material/info:",
        )
    st.caption(
        "Wasserstein distances, as the networks see the people. The bound has one more term, a difference "
        "in how the treatment works, which no data can measure. These explain, and guarantee nothing."
    )


def show_curve(run: Run, transfer: Transfer) -> None:
    found: list[pd.DataFrame] = run.remember("learning curve", list)
    if found:
        st.markdown(markdown(sentences.curve_sentence(found[0])))
        show_chart(charts.curve_chart(found[0], run.result, run.data_name), key="curve")
    elif run.result.rows is None:
        st.info("The learning curve needs the study's rows, which were not saved.", icon=":material/info:")
    else:
        st.markdown(
            "Fit again on fewer and fewer of the rows, with and without transfer. It takes a few seconds."
        )
        if st.button("Draw the learning curve", type="primary", disabled=is_busy()):

            def work(progress: Progress) -> None:
                from liftscope.transfer.curve import learning_curve

                found.append(learning_curve(run.result, transfer, progress))

            start_job("Learning curve", work)
