"""Under the navigation: which result is shown, and the visitor's say over privacy."""

import streamlit as st

from _jobs import QUEUE
from _session import KEY, go, workspace
from _store import STORE
from liftscope.present.escape import markdown
from liftscope.privacy import SMALLEST_GROUP


def show_sidebar() -> None:
    space = workspace()
    if space.run is not None:
        with st.container(border=True, gap="xxsmall"):
            st.markdown(f":small[**{markdown(space.run.data_name)}**]", wrap=False)
            st.caption(markdown(space.run.name))
            if space.is_out_of_date(space.run):
                st.badge("Out of date", color="orange")
    with st.popover("Privacy", icon=":material/lock:", type="tertiary"):
        st.caption(
            "Your data stays in the memory of the computer that runs Liftscope, for up to "
            f"{STORE.idle_seconds / 3600:g} hours after your last visit. The address of this page "
            "leads to it, so share a report and keep the address to yourself."
        )
        st.session_state["smallest_group"] = space.smallest_group
        st.number_input(
            "Smallest group to show",
            min_value=SMALLEST_GROUP,
            step=5,
            key="smallest_group",
            on_change=lambda: setattr(workspace(), "smallest_group", st.session_state["smallest_group"]),
            help="No chart or report shows an observed outcome for a group of fewer people.",
        )
        if st.button("Forget my data now", icon=":material/delete:"):
            if space.job:
                QUEUE.cancel(space.job)
            STORE.forget(space.key)
            del st.query_params[KEY]
            go("start")
        if st.user.get("is_logged_in"):
            st.button("Sign out", icon=":material/logout:", on_click=st.logout)
