"""Questions about the study's design, the answers given so far, and the columns to confirm."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from liftscope.drafting.confirmation import answered, to_confirm
from liftscope.drafting.draft import Draft, Screening
from liftscope.errors import DesignQuestion
from liftscope.reporting.escape import markdown
from ui.session import workspace
from ui.words import say


def _do(act: Callable[[], object]) -> None:
    with workspace().lock:
        act()
    st.rerun()


def _line(text: str, label: str, key: str, act: Callable[[], object], kind: str = "text") -> None:
    """A sentence with its button. The key holds the sentence, so that a click answers what was on screen."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        with st.container():
            say(text, kind)
        if st.button(label, key=f"{key}_{text}", type="tertiary" if kind == "caption" else "secondary"):
            _do(act)


def show_question(draft: Draft, asked: DesignQuestion) -> None:
    with st.container(border=True):
        st.subheader("One question before the analysis", anchor=False)
        say(asked.message, "question")
        for column, (value, one) in zip(st.columns(len(asked.choices)), asked.choices.items(), strict=True):
            if column.button(markdown(one.words), key=f"answer_{asked.message}_{value}", width="stretch"):
                _do(partial(draft.answer, asked, value))
            say(one.result, "caption", column)
        if asked.setting == "timing" and len(asked.columns) > 1:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption("Only some? Click any that came before:", width="content")
                for name in asked.columns:
                    if st.button(markdown(str(name)), key=f"before_{name}", type="tertiary"):
                        _do(partial(draft.date_columns, {name: "before"}))


def show_answers(draft: Draft) -> None:
    for words, undo in answered(draft):
        _line(words, "Change my answer", "undo", undo, "caption")


def show_confirmation(draft: Draft, screening: Screening) -> None:
    if lines := to_confirm(draft, screening):
        with st.container(border=True):
            st.markdown("**By confirming, you say that these were known before the treatment began.**")
            for name, words in lines.items():
                _line(words, "It came later", "later", partial(draft.date_columns, {name: "after"}))
