"""What a visitor reads when something goes wrong. Never a traceback: that goes to the server's log."""

import logging

import streamlit as st

from liftscope.errors import InputError
from liftscope.present.escape import markdown

UNEXPECTED = (
    "Something went wrong on our side. Your data and your earlier results are still here. "
    "The terminal that started Liftscope has the details."
)


def message_for(error: Exception) -> str:
    """Plain text for the page. Anything but a refusal is logged."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Try fewer rows or columns, or close other programs."
    logging.getLogger("liftscope").error("Unexpected failure", exc_info=error)
    return UNEXPECTED


def explain(error: Exception) -> bool:
    """Show the error. True tells Streamlit that it need not."""
    st.error(markdown(message_for(error)), icon=":material/error:")
    return True
