"""The Transfer page's detail: one pair of studies, and the learning curve."""

import streamlit as st

from liftscope.progress import Progress
from liftscope.reporting import transfer_charts as charts
from liftscope.reporting import transfer_sentences as sentences
from ui.blocks import show_chart, show_table
from ui.controls import kept
from ui.fitting import is_busy, start_job
from ui.words import say
from ui.workspace import Run


def show_pair(run: Run) -> None:
    from liftscope.transfer.pair_diagnostics import explain_pair  # it imports PyTorch

    result, transfer, name = run.analysis.result, run.analysis.transfer, run.analysis.name
    assert transfer is not None
    studies, (left, right) = list(transfer.sources.studies), st.columns(2)
    source = kept(left.selectbox, "From", f"from_{run.number}", transfer.picked or transfer.closest, studies)
    others = {"": f"{name} (the target)"} | {study: study for study in studies if study != source}
    study = kept(right.selectbox, "To", f"to_{run.number}", "", others) or None
    pair = run.remember(("pair", source, study), lambda: explain_pair(result, transfer, source, study))
    say(sentences.pair_sentence(pair, result, name))
    show_chart(charts.columns_chart(pair, name))
    st.markdown("**Which arm differs**")
    show_table(charts.arms_table(pair, result, name, run.analysis.spec.smallest))
    with st.expander("For specialists: the measurable terms of the error bound", type="compact"):
        show_table(charts.bound_table(pair, result, name))
        if pair.bound is None:
            say("The distances between people need the studies' rows, which were not saved.", "note")
        st.caption(
            "Wasserstein distances, as the networks see the people. The bound has one more term, a "
            "difference in how the treatment works, which no data can measure. These guarantee nothing."
        )


def show_curve(run: Run) -> None:
    from liftscope.transfer.learning_curve import learning_curve

    result, transfer = run.analysis.result, run.analysis.transfer
    assert transfer is not None

    def work(progress: Progress) -> None:
        run.curve = learning_curve(result, transfer, progress)

    if run.curve is not None:
        say(sentences.curve_sentence(run.curve))
        show_chart(charts.curve_chart(run.curve, result, run.analysis.name))
    elif result.rows is None:
        say("The learning curve needs the study's rows, which were not saved.", "note")
    else:
        st.markdown(
            "Fit again on fewer and fewer of the rows, with and without transfer. It takes a few seconds."
        )
        if st.button("Draw the learning curve", type="primary", disabled=is_busy()):
            start_job("Learning curve", work)
