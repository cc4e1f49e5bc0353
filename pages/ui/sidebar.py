"""Under the navigation: which result is shown, and the visitor's say over privacy."""

import streamlit as st

from liftscope.reporting.escape import markdown
from liftscope.spec import SMALLEST_GROUP
from ui.controls import amount
from ui.jobs import QUEUE
from ui.session import KEY, go, workspace
from ui.store import STORE


def show_sidebar() -> None:
    space = workspace()
    if space.run is not None:
        with st.container(border=True, gap="xxsmall"):
            st.markdown(f":small[**{markdown(space.run.analysis.name)}**]", wrap=False)
            st.caption(markdown(space.run.name))
            if space.changes_since(space.run):
                st.badge("Out of date", color="orange")
    with st.popover("Privacy", icon=":material/lock:", type="tertiary"):
        st.caption(
            "Your data stays in the memory of the computer that runs Liftscope, for up to "
            f"{STORE.idle_seconds / 3600:g} hours after your last visit. The address of this page "
            "leads to it, so share a report and keep the address to yourself."
        )
        amount(
            "Smallest group to show",
            space.draft.spec.smallest,
            key="smallest",
            apply=lambda space, size: space.draft.edit(smallest=size or SMALLEST_GROUP),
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
