"""The Data page's memory: its controls' values, and answers that took a pass over the table."""

import secrets
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import streamlit as st

from _session import kept, workspace
from _workspace import Memory
from liftscope.errors import InputError

T = TypeVar("T")


def key(*parts: object) -> str:
    """A control's key. New uploads empty the settings, and so start every control afresh."""
    return "_".join(
        ["data", workspace().settings.setdefault("data_turn", secrets.token_hex(4)), *map(str, parts)]
    )


def current(name: str, default: Any = None) -> Any:
    """A control's value, for use before the control is drawn."""
    return st.session_state.get(name, workspace().settings.get(name, default))


def choose(label: str, options: Sequence[Any], default: Any, name: str, **more: Any) -> Any:
    """A list to pick one from, which falls back on the default when its pick is no longer there."""
    index = list(options).index(default) if default in options else None
    fallback = None if index is None else options[index]
    if current(name, fallback) not in (*options, fallback):
        st.session_state[name] = fallback
    return kept(more.pop("widget", st.selectbox), label, options, index=index, key=name, **more)


def choose_several(
    label: str, options: Sequence[Any], default: Sequence[Any], name: str, **more: Any
) -> list[Any]:
    picked = current(name, ())
    if any(one not in options for one in picked):
        st.session_state[name] = [one for one in picked if one in options]
    return kept(
        st.multiselect, label, options, default=[one for one in default if one in options], key=name, **more
    )


def recall(name: Hashable, compute: Callable[[], T], *, table: bool = False) -> T:
    """Compute once. A refusal is remembered too, so that a bad file is not read again at each click."""

    def attempt() -> T | InputError:
        try:
            return compute()
        except InputError as refusal:
            return InputError(str(refusal))  # without the traceback, which would hold the file's rows

    # Room for one table at each stage: read, stacked, joined and prepared.
    place, most = ("data_tables", 4) if table else ("data_facts", 64)
    memory = workspace().settings.setdefault(place, Memory(most))
    answer = memory(name, attempt)
    if isinstance(answer, InputError):
        raise InputError(str(answer))
    return answer
