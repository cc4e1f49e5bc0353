"""The frame around every page: sign-in, navigation, the running job, and errors."""

import logging
from importlib.metadata import version
from pathlib import Path

import streamlit as st

from ui.controls import apply_changes
from ui.errors import explain
from ui.fitting import show_job
from ui.server import load_learners, warm_up
from ui.session import KEY, PAGES, link, page_file, workspace
from ui.sidebar import show_sidebar
from ui.sign_in import secrets_fault

HERE = Path(__file__).parent
SECTIONS = {
    "Set up": ("start", "data", "model"),
    "Understand": ("effects", "trust", "transfer"),
    "Act": ("segments", "targeting", "share"),
}

st.set_page_config(
    page_icon=str(HERE / "icon.svg"),
    layout="wide",
    initial_sidebar_state=240,
    # With an entry, the menu shows, and with it the choice of light or dark.
    menu_items={"About": f"Liftscope {version('liftscope')}"},
)
pages = {
    name: st.Page(page_file(name), title=f"{title} · Liftscope", url_path=name, default=name == "start")
    for name, (title, _) in PAGES.items()
}
# Streamlit's own menu would drop the workspace's key from the address.
page = st.navigation(list(pages.values()), position="hidden")
st.session_state["page"] = page.url_path or "start"

# The secrets can appear after the server has started. Their fault may quote them, so only the log gets it.
if fault := secrets_fault():
    logging.getLogger("liftscope").error(fault)
    st.title("Liftscope", anchor=False)
    st.error("Sign-in is not set up correctly, so nobody is let in. The server's log says why.")
    st.stop()

# Streamlit has `is_logged_in` only where its sign-in is set up.
if st.user.get("is_logged_in") is False:
    st.title("Liftscope", anchor=False)
    st.write("Sign in to see who responds to a campaign or a training.")
    st.button("Sign in", type="primary", on_click=st.login)
    st.stop()

asked = st.query_params.get(KEY)
if workspace().key != asked and asked:
    st.toast("The work at that address is no longer in memory, so this is a fresh start.", duration="long")

if st.session_state["page"] != "start":
    load_learners()
apply_changes()
# A preview's own download icon would give a part of a table, or one that is out of date.
unseen = 'div:has(> [class*=st-key-hidden_]), [aria-label="Download as CSV"]:not(details *)'
st.html(f"<style>{unseen} {{ display: none; }}</style>")

with st.sidebar:
    st.logo(str(HERE / "logo.svg"), size="large", icon_image=str(HERE / "icon.svg"))
    for section, names in SECTIONS.items():
        with st.container(gap="xsmall"):
            st.caption(section)
            for name in names:
                link(name)
    show_sidebar()

with st.container(horizontal_alignment="center"), st.container(width=1280):
    with st.container():
        show_job(st.session_state["page"])
    try:
        page.run()
    except Exception as error:
        explain(error)
warm_up()
