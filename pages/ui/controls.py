"""Controls that show the workspace's values and edit them. The workspace alone holds what was decided.

A change is applied at the start of the next run, and only if it was made in this tab.
Streamlit's own callbacks are lost when a second click interrupts them, so they are not used.
"""

import re
import secrets
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from liftscope.errors import InputError
from liftscope.policy.term_choices import typed_amount
from liftscope.reporting.escape import markdown
from ui.session import workspace
from ui.words import say
from ui.workspace import Workspace

Apply = Callable[[Workspace, Any], object]


class Binding(NamedTuple):
    """`apply` is given the workspace and the new value. It outlives the workspace, so must hold no data."""

    key: str
    value: Any
    apply: Apply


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
        run = space.run and (space.run.number, space.run.analysis.spec)
        return hash((space.draft.spec, run, repr(space.settings), space.to_score and space.to_score[1]))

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
    widget: Any, label: str, bound: Binding, options: Collection[Any] | None = None, **more: Any
) -> Any:
    """`widget` is a method of `st` or of a container. A mapping of `options` gives each one's words."""
    (key, value, apply), single = bound, widget.__name__ in ("selectbox", "radio")
    if options is not None:
        more["options"] = list(options)
        more |= {"format_func": options.get} if isinstance(options, Mapping) else {}
        value = None if single and value not in more["options"] else value
    shown = _tab().controls.get(key)
    refused = shown is not None and shown.refusal and shown.widget_key in st.session_state
    if shown is None or (shown.value != value and not refused):
        # A new widget, so that a late message about the old one is not taken for an edit.
        shown = _tab().controls[key] = _Shown(f"{key}_{secrets.token_hex(3)}", value, apply)
    shown.apply = apply
    # The value is its default, which a widget falls back to in a closed popover or on another page.
    if not single:
        more["value" if options is None else "default"] = shown.value
    elif "index" not in more:
        more["index"] = None if value is None else more["options"].index(value)
    elif shown.widget_key not in st.session_state:  # only a box without a default can be emptied
        st.session_state[shown.widget_key] = value
    widget(markdown(label), key=shown.widget_key, **more)
    if refused:
        say(shown.refusal, "error", widget.__self__)
    return value


def amount(label: str, bound: Binding, within: Any = st, **more: Any) -> None:
    """As text, because the browser's own number field reads 7,5 as 75."""
    text = "" if bound.value is None else f"{bound.value:.15g}"
    text += "0" * bool(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text))  # or it could be read as thousands
    as_text = Binding(bound.key, text, lambda space, typed: bound.apply(space, typed_amount(typed)))
    control(within.text_input, label, as_text, **more)


def in_spec(name: str, blank: Any = None) -> Binding:
    """A field of the draft's spec or of its settings. `blank` is what an emptied control stands for."""
    spec = workspace().draft.spec
    value = (dict(spec) | dict(spec.settings))[name]
    return Binding(
        name, value, lambda space, new: space.draft.edit(**{name: blank if new in (None, "") else new})
    )


def in_use(files: Literal["parts", "earlier"]) -> Binding:
    """Which of the draft's `files` are used."""
    draft = workspace().draft
    used = draft.in_use(getattr(draft, files))
    return Binding(files, used, lambda space, names: space.draft.use(getattr(space.draft, files), names))


def kept(widget: Any, label: str, key: str, default: Any, options: Any = None, **more: Any) -> Any:
    """A way of looking at results, kept over page changes and reloads."""
    chosen = workspace().settings.get(key, default)
    if isinstance(chosen, list):
        chosen = [one for one in chosen if one in options]
    elif options is not None and chosen not in options:
        chosen = default
    bound = Binding(key, chosen, lambda space, new: space.settings.update({key: new}))
    return control(widget, label, bound, options, **more)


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
