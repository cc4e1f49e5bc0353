"""Model: pick a method and run it; then the runs side by side."""

from typing import Any

import streamlit as st

from liftscope.reporting.escape import markdown
from liftscope.reporting.methods import BASES, METHODS
from liftscope.reporting.numbers import counted
from liftscope.spec import META_LEARNERS
from ui.controls import amount, choose, control
from ui.fitting import is_busy, start_analysis
from ui.frame import heading, need_roles
from ui.runs import show_runs
from ui.session import link, workspace

space = workspace()
settings = space.draft.spec.settings


def bound(name: str) -> dict[str, Any]:
    return {
        "key": name,
        "value": getattr(settings, name),
        "apply": lambda space, new: space.draft.edit(**{name: new or 0}),
    }


def offer_methods() -> None:
    design, method = need_roles(), settings.method
    choice, launch = st.columns([3, 2], gap="large")
    with choice:
        control(
            st.radio,
            "Method",
            list(METHODS),
            format_func=lambda method: f"**{METHODS[method][0]}**",
            captions=[when for _, when in METHODS.values()],
            label_visibility="collapsed",
            **bound("method"),
        )
    with launch, st.container(border=True):
        st.subheader(METHODS[method][0], anchor=False)
        st.markdown(markdown(f"The effect of “{design.roles.treatment}” on “{design.roles.outcome}”."))
        st.caption(
            f"{counted(design.rows, 'row')}, {counted(len(design.roles.features), 'column')} known before."
        )
        if method in META_LEARNERS:
            about = "Boosted trees suit most tables. A linear model suits small ones."
            choose("Built on (base learner)", list(BASES), format_func=BASES.get, help=about, **bound("base"))
        if method == "tarnet":
            about = (
                "Higher values push the network to see the arms as alike. It can help where they were not."
            )
            amount("Balance penalty (alpha)", help=about, **bound("alpha"))
        amount(
            "Seed",
            help="The same seed gives the same result. Another shows how much of it is chance.",
            **bound("seed"),
        )
        if method == "transfer" and space.draft.spec.earlier is None:
            st.info("Transfer needs earlier studies to borrow from.", icon=":material/info:")
            link("transfer", "Choose earlier studies")
        elif st.button("Run the analysis", type="primary", width="stretch", disabled=is_busy()):
            # A further run of the same study is for comparing, which happens here.
            comparing = space.run is not None and set(space.changes_since(space.run)) <= {"the method"}
            start_analysis(then=None if comparing else "effects")


heading("Model", "How should the effect on each person be estimated?")
methods = st.container()
if space.run:
    show_runs(space.run)
with methods:
    offer_methods()
