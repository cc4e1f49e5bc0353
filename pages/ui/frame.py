"""A page's heading, and what it says when it lacks data or a current result."""

from typing import NoReturn

import streamlit as st

from liftscope.errors import InputError
from liftscope.reporting.numbers import listed
from liftscope.study.study import Design
from ui.fitting import is_busy
from ui.session import link, workspace
from ui.words import say
from ui.workspace import Run


def heading(title: str, question: str) -> None:
    """The page's name and the question that it answers."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(title, anchor=False, width="content")
        st.caption(question)


def missing(what: str, page: str, label: str) -> NoReturn:
    """Say what the page lacks, link to where it is to be had, and stop."""
    say(what, "note")
    link(page, label)
    st.stop()


def need_roles() -> Design:
    """The study that the draft describes."""
    draft = workspace().draft
    if not draft.parts:
        missing("There is no data yet. Upload a table or try a sample.", "start", "Go to Start")
    try:
        return draft.design()
    except InputError as refusal:
        missing(refusal.message, "data", "Go to Data")


def need_run() -> Run:
    """The result on show, with a warning if it is out of date."""
    space = workspace()
    if space.run is None:
        if is_busy():
            st.info("The result will appear here when the analysis ends.", icon=":material/hourglass_top:")
            st.stop()
        need_roles()
        missing("There is no result yet. Pick a method and run the analysis.", "model", "Go to Model")
    with st.container():  # so that the rest of the page keeps its place
        if changes := space.changes_since(space.run):
            message = f"Since this result, you have changed {listed(changes)}. Downloads wait for a new run."
            st.warning(f"**Out of date.** {message}", icon=":material/history:")
            with st.container(horizontal=True, vertical_alignment="center"):
                link("model", "Run it again")
                if st.button(
                    "Go back to this result's data and settings", icon=":material/undo:", type="tertiary"
                ):
                    space.restore(space.run)
                    st.rerun()
    return space.run
