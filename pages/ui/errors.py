"""What a visitor reads when something goes wrong. Never a traceback: that goes to the server's log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from liftscope.errors import InputError, Question
from ui.words import say

UNEXPECTED = (
    "Something went wrong on our side. Your data and your earlier results are still here. "
    "The terminal that started Liftscope has the details."
)


def message_for(error: Exception) -> str:
    """Plain text for the page. Anything but a refusal is logged."""
    if isinstance(error, InputError):
        return error.message
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Try fewer rows or columns, or close other programs."
    logging.getLogger("liftscope").error("Unexpected failure", exc_info=error)
    return UNEXPECTED


def explain(error: Exception) -> bool:
    """Show the error. True tells Streamlit that it need not."""
    if isinstance(error, Question):
        say(error.message, "question")
    else:
        say(message_for(error), "error")
    return True


@contextmanager
def explained() -> Iterator[None]:
    """Show a refusal where it arises, and go on with the rest of the page."""
    try:
        yield
    except InputError as refusal:
        explain(refusal)
