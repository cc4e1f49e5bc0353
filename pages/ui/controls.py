"""Controls that show the workspace's values and edit them. The workspace alone holds what was decided.

A change is applied at the start of the next run, and only if it was made in this tab.
Streamlit's own callbacks are lost when a second click interrupts them, so they are not used.
"""

import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from liftscope.errors import InputError
from liftscope.policy.term_choices import typed_amount
from liftscope.reporting.escape import markdown
from ui.session import workspace
from ui.workspace import Workspace

Apply = Callable[[Workspace, Any], object]


@dataclass
class _Shown:
    widget_key: str
    value: Any  # as it was last drawn or applied
    apply: Apply
    refusal: str = ""


@dataclass
class _Tab:
    """What one browser tab has on screen."""

    workspace_key: str
    controls: dict[str, _Shown] = field(default_factory=dict)
    drawn: int = 0  # a hash of what it was drawn from
    behind: bool = True  # the workspace had changed since


def _tab() -> _Tab:
    tab, key = st.session_state.get("tab"), workspace().key
    if tab is None or tab.workspace_key != key:
        tab = st.session_state["tab"] = _Tab(key)
    return tab


def apply_changes() -> None:
    # Any use of the session's state can end a run that a later click has overtaken, so it is all read first.
    space, tab = workspace(), _tab()
    entered = [(one, st.session_state.get(one.widget_key, one.value)) for one in list(tab.controls.values())]

    def on_show() -> int:
        space.refresh()
        return hash((space.draft.spec, space.run and (space.run.number, space.run.analysis.spec)))

    with space.lock:
        tab.behind = tab.drawn != on_show()
        for shown, value in entered:
            if value != shown.value:
                shown.value, shown.refusal = value, ""
                try:
                    shown.apply(space, value)
                except InputError as refusal:
                    shown.refusal = refusal.message
        tab.drawn = on_show()


def why_not_as_shown() -> str:
    """Why a click in this run did not come from a screen that showed the workspace as it is; or nothing."""
    if any(one.refusal and one.widget_key in st.session_state for one in _tab().controls.values()):
        return "Nothing was downloaded, because an entry on this page needs mending."
    moved = "Nothing was downloaded, because this page had fallen behind. Check it, then click again."
    return moved if _tab().behind else ""


def control(
    widget: Callable[..., Any], label: str, *args: Any, key: str, value: Any, apply: Apply, **options: Any
) -> Any:
    """`apply` is given the workspace and the new value. It outlives the workspace, so must hold no data."""
    shown = _tab().controls.get(key)
    refused = shown is not None and shown.refusal and shown.widget_key in st.session_state
    if shown is None or (shown.value != value and not refused):
        # A new widget, so that a late message about the old one is not taken for an edit.
        shown = _tab().controls[key] = _Shown(f"{key}_{secrets.token_hex(3)}", value, apply)
    shown.apply = apply
    if shown.widget_key not in st.session_state:
        st.session_state[shown.widget_key] = value
    widget(label, *args, key=shown.widget_key, **options)
    if refused:
        st.error(markdown(shown.refusal), icon=":material/error:")
    return value


def choose(label: str, options: Sequence[Any], value: Any, *, widget: Any = st.selectbox, **more: Any) -> Any:
    """One of `options`, or none if the value is not among them."""
    value = value if value in options else None
    return control(widget, label, list(options), value=value, index=None if value is None else 0, **more)


def amount(label: str, value: float | None, *, apply: Apply, **options: Any) -> None:
    """As text, because the browser's own number field reads 7,5 as 75."""
    text = "" if value is None else f"{value:.15g}"
    text += "0" * bool(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text))  # or it could be read as thousands
    control(
        st.text_input,
        markdown(label),
        value=text,
        apply=lambda space, typed: apply(space, typed_amount(typed)),
        **options,
    )


def kept(widget: Callable[..., Any], label: str, *args: Any, key: str, value: Any, **options: Any) -> Any:
    """A way of looking at results, kept over page changes and reloads. `value` is the default."""
    chosen = workspace().settings.get(key, value)
    if args and isinstance(chosen, list):
        chosen = [one for one in chosen if one in args[0]]
    elif args and chosen not in args[0]:
        chosen = value
    return control(
        widget,
        label,
        *args,
        key=key,
        value=chosen,
        apply=lambda space, new: space.settings.update({key: new}),
        **options,
    )


def take_uploads(
    label: str, *, key: str, types: Sequence[str] | None = None, several: bool = False, **options: Any
) -> list[tuple[str, bytes]]:
    """A file picker that hands over each new file's name and bytes once, and then is empty again."""
    turn = st.session_state.get(f"{key}_turn", 0)
    picked = st.file_uploader(label, types, several, key=f"{key}_{turn}", **options)
    files = picked if isinstance(picked, list) else [picked] if picked else []
    if files and (context := get_script_run_ctx()):
        st.session_state[f"{key}_turn"] = turn + 1
        # Streamlit would hold its own copy of every upload for as long as the tab is open.
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
    return [(file.name, file.getvalue()) for file in files]
