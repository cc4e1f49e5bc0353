"""Model: pick a method and run it; then the runs side by side."""

import streamlit as st

from liftscope.reporting.methods import BASES, METHODS
from liftscope.reporting.numbers import counted
from liftscope.spec import META_LEARNERS
from ui.controls import amount, control, in_spec
from ui.fitting import is_busy, start_analysis
from ui.frame import heading, need_roles
from ui.runs import show_runs
from ui.session import link, workspace
from ui.words import say

space = workspace()
settings = space.draft.spec.settings


def offer_methods() -> None:
    design, method = need_roles(), settings.method
    choice, launch = st.columns([3, 2], gap="large")
    names = {key: f"**{name}**" for key, (name, _) in METHODS.items()}
    uses = [use for _, use in METHODS.values()]
    control(choice.radio, "Method", in_spec("method"), names, captions=uses, label_visibility="collapsed")
    with launch, st.container(border=True):
        st.subheader(METHODS[method][0], anchor=False)
        say(f"The effect of “{design.roles.treatment}” on “{design.roles.outcome}”.")
        st.caption(
            f"{counted(design.rows, 'row')}, {counted(len(design.roles.features), 'column')} known before."
        )
        if method in META_LEARNERS:
            about = "Boosted trees suit most tables. A linear model suits small ones."
            control(st.selectbox, "Built on (base learner)", in_spec("base"), BASES, help=about)
        if method == "tarnet":
            about = (
                "Higher values push the network to see the arms as alike. It can help where they were not."
            )
            amount("Balance penalty (alpha)", in_spec("alpha", 0), help=about)
        about = "The same seed gives the same result. Another shows how much of it is chance."
        amount("Seed", in_spec("seed", 0), help=about)
        if method == "transfer" and space.draft.spec.earlier is None:
            say("Transfer needs earlier studies to borrow from.", "note")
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
