"""What Segments and Targeting share: whose rows the answer is measured on."""

from dataclasses import replace

import streamlit as st

from _session import kept
from _workspace import Memory, Run
from liftscope.analysis import Analysis
from liftscope.present.escape import markdown
from liftscope.present.targeting import borrowed_label, borrowed_note

NO_ROWS = "This analysis was saved without its rows, so {}. Upload the table and run it again for that."


def pick_footing(run: Run) -> Run:
    """The run itself or, for a pilot, one that stands for its second answer. Its decisions are ready."""
    if run.analysis.decided is None:
        with st.spinner("Finding segments and a policy…"):
            run.decide()
    decisions = run.analysis.decisions
    transfer, lent = run.analysis.transfer, decisions.borrowed
    if lent is None or transfer is None or transfer.alike is None:
        return run
    alike = transfer.alike
    labels = {"borrowed": borrowed_label(alike.studies), "own": "The pilot's own rows"}
    footing = kept(
        st.segmented_control,
        "Measured on",
        list(labels),
        default="own" if any(one.segments for one in decisions.segments) else "borrowed",
        required=True,
        format_func=lambda key: markdown(labels[key]),
        key=f"footing_{run.number}",
        label_visibility="collapsed",
    )
    if footing == "own":
        return run
    st.info(markdown(borrowed_note(alike.studies)), icon=":material/move_down:")
    return run.remember(
        "borrowed",
        lambda: replace(run, analysis=Analysis(alike.result, decided=lent), table=None, remember=Memory(64)),
    )
