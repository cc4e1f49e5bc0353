"""The visitor's workspace, and the ways from page to page that keep its key in the address."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import streamlit as st

from ui.store import STORE
from ui.workspace import Workspace

KEY = "w"
_CLICK = """<script>(function press(tries) {
  const place = document.querySelector(".st-key-KEY"), control = place?.querySelector("a, button");
  if (!control) return tries && setTimeout(press, 20, tries - 1);
  if (!place.dataset.pressed) control.click();
  place.dataset.pressed = "yes";
})(3000)</script>"""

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


def page_file(page: str) -> Path:
    return Path(__file__).parents[1] / f"{page}.py"


def link(page: str, label: str | None = None) -> None:
    """A link to a page, by its name in PAGES."""
    title, icon = PAGES[page]
    st.page_link(page_file(page), label=label or title, icon=icon, query_params={KEY: workspace().key})


def go(page: str) -> NoReturn:
    st.switch_page(page_file(page), query_params={KEY: workspace().key})


@contextmanager
def clicked_by_the_browser(*, hidden: bool) -> Iterator[None]:
    """The browser presses the link or button that is drawn inside, as soon as it appears."""
    key = f"{'hidden' if hidden else 'shown'}_{secrets.token_hex(8)}"
    with st.container(key=key, gap=None):
        yield
        st.html(_CLICK.replace("KEY", key), unsafe_allow_javascript=True)
