"""The visitor's workspace, and the ways from page to page that keep its key in the address."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from _store import STORE
from _workspace import Upload, Workspace

KEY = "w"

PAGES = {
    "start": ("Start", ":material/home:"),
    "data": ("Data", ":material/table:"),
    "model": ("Model", ":material/tune:"),
    "effects": ("Effects", ":material/bar_chart:"),
    "trust": ("Trust", ":material/verified_user:"),
    "transfer": ("Transfer", ":material/move_down:"),
    "segments": ("Segments", ":material/groups:"),
    "targeting": ("Targeting", ":material/target:"),
    "share": ("Share", ":material/ios_share:"),
}


def workspace() -> Workspace:
    """The address names it. The session keeps only its key, so that the store alone decides its life."""
    asked = st.query_params.get(KEY) or st.session_state.get("workspace_key")
    space = STORE.open(asked, str(st.user.get("sub") or st.user.get("email") or ""))
    st.session_state["workspace_key"] = space.key
    if st.query_params.get(KEY) != space.key:
        st.query_params[KEY] = space.key
    return space


def link(page: str, label: str | None = None) -> None:
    """A link to a page, by its name in PAGES."""
    title, icon = PAGES[page]
    st.page_link(f"{page}.py", label=label or title, icon=icon, query_params={KEY: workspace().key})


def go(page: str) -> NoReturn:
    st.switch_page(f"{page}.py", query_params={KEY: workspace().key})


def kept(widget: Callable[..., Any], *args: Any, key: str, **options: Any) -> Any:
    """A control that keeps its value, in `settings[key]`, over page changes and reloads."""
    settings = workspace().settings
    if key in settings and key not in st.session_state:
        st.session_state[key] = settings[key]
    settings[key] = value = widget(*args, key=key, **options)
    return value


def take_uploads(
    label: str, *, key: str, types: Sequence[str] | None = None, several: bool = False, **options: Any
) -> list[Upload]:
    """A file picker that hands over new files once, and then is empty again. Keep what it returns."""
    turn = st.session_state.get(f"{key}_turn", 0)
    picked = st.file_uploader(label, types, several, key=f"{key}_{turn}", **options)
    files = picked if isinstance(picked, list) else [picked] if picked else []
    if files and (context := get_script_run_ctx()):
        st.session_state[f"{key}_turn"] = turn + 1
        # Streamlit would hold its own copy of every upload for as long as the tab is open.
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
    return [Upload(file.name, file.getvalue()) for file in files]
