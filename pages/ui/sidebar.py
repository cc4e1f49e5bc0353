"""Under the navigation: which result is shown, and the visitor's say over privacy."""

import streamlit as st

from liftscope.reporting.escape import markdown
from liftscope.spec import SMALLEST_GROUP
from ui.controls import amount, in_spec
from ui.jobs import QUEUE
from ui.session import KEY, go, workspace
from ui.store import STORE
from ui.words import say


def show_sidebar() -> None:
    space = workspace()
    if space.run is not None:
        with st.container(border=True, gap="xxsmall"):
            st.markdown(f":small[**{markdown(space.run.analysis.name)}**]", wrap=False)
            say(space.run.name, "caption")
            if space.changes_since(space.run):
                st.badge("Out of date", color="orange")
    with st.popover("Privacy", icon=":material/lock:", type="tertiary"):
        st.caption(
            "Your data stays in the memory of the computer that runs Liftscope, for up to "
            f"{STORE.idle_seconds / 3600:g} hours after your last visit. The address of this page "
            "leads to it, so share a report and keep the address to yourself."
        )
        about = "No chart or report shows an observed outcome for a group of fewer people."
        amount("Smallest group to show", in_spec("smallest", SMALLEST_GROUP), help=about)
        if st.button("Forget my data now", icon=":material/delete:"):
            if space.job:
                QUEUE.cancel(space.job)
            STORE.forget(space.key)
            del st.query_params[KEY]
            go("start")
        if st.user.get("is_logged_in"):
            st.button("Sign out", icon=":material/logout:", on_click=st.logout)
