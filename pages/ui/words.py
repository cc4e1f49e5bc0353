"""Plain text on a page. Streamlit would read it as Markdown, so it is escaped here."""

from typing import Any

import streamlit as st

from liftscope.reporting.escape import markdown

_ALERTS = {"note": "info", "question": "info", "good": "success", "warning": "warning", "error": "error"}
_ICONS = {"note": "info", "question": "help", "good": "check_circle"}


def say(text: str, kind: str = "text", within: Any = st) -> None:
    """`kind` is that of a view's sentence, "question" or "error"."""
    if kind in _ALERTS:
        getattr(within, _ALERTS[kind])(markdown(text), icon=f":material/{_ICONS.get(kind, kind)}:")
    elif kind in ("answer", "heading"):
        (within.header if kind == "answer" else within.subheader)(markdown(text), anchor=False)
    else:
        (within.caption if kind == "caption" else within.markdown)(markdown(text))
