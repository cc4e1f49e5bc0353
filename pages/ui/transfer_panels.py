"""The Transfer page's detail: one pair of studies, and the learning curve."""

import pandas as pd
import streamlit as st

from liftscope.reporting import transfer_charts as charts
from liftscope.reporting import transfer_sentences as sentences
from liftscope.reporting.escape import markdown
from ui.blocks import show_chart, show_table
from ui.controls import kept
from ui.fitting import is_busy, start_job
from ui.workspace import Run


def show_pair(run: Run) -> None:
    from liftscope.transfer.pair_diagnostics import explain_pair  # it imports PyTorch

    result, transfer, name = run.analysis.result, run.analysis.transfer, run.analysis.name
    assert transfer is not None
    studies, (left, right) = list(transfer.sources.studies), st.columns(2)
    with left:
        source = kept(
            st.selectbox, "From", studies, key=f"from_{run.number}", value=transfer.picked or transfer.closest
        )
    with right:
        others = ["", *(study for study in studies if study != source)]
        study = kept(
            st.selectbox,
            "To",
            others,
            key=f"to_{run.number}",
            value="",
            format_func=lambda one: one or f"{name} (the target)",
        )
    pair = run.remember(
        ("pair", source, study), lambda: explain_pair(result, transfer, source, study or None)
    )
    st.markdown(markdown(sentences.pair_sentence(pair, result, name)))
    show_chart(charts.columns_chart(pair, name))
    st.markdown("**Which arm differs**")
    show_table(charts.arms_table(pair, result, name, run.analysis.spec.smallest))
    with st.expander("For specialists: the measurable terms of the error bound", type="compact"):
        show_table(charts.bound_table(pair, result, name))
        if pair.bound is None:
            st.info(
                "The distances between people need the studies' rows, which were not saved.",
                icon=":material/info:",
            )
        st.caption(
            "Wasserstein distances, as the networks see the people. The bound has one more term, a "
            "difference in how the treatment works, which no data can measure. These guarantee nothing."
        )


def show_curve(run: Run) -> None:
    from liftscope.transfer.learning_curve import learning_curve

    result, transfer = run.analysis.result, run.analysis.transfer
    assert transfer is not None
    found: list[pd.DataFrame] = run.remember("learning curve", list)
    if found:
        st.markdown(markdown(sentences.curve_sentence(found[0])))
        show_chart(charts.curve_chart(found[0], result, run.analysis.name))
    elif result.rows is None:
        st.info("The learning curve needs the study's rows, which were not saved.", icon=":material/info:")
    else:
        st.markdown(
            "Fit again on fewer and fewer of the rows, with and without transfer. It takes a few seconds."
        )
        if st.button("Draw the learning curve", type="primary", disabled=is_busy()):
            start_job(
                "Learning curve", lambda progress: found.append(learning_curve(result, transfer, progress))
            )
