"""Model: pick a method and run it; then the runs side by side."""

from typing import Any

import streamlit as st

from _fitting import is_busy, start_analysis
from _runs import show_runs
from _session import kept, link, workspace
from _widgets import heading, need_roles
from liftscope.analysis import ALPHA
from liftscope.present.escape import markdown
from liftscope.present.methods import BASES, METHODS, WITH_A_BASE
from liftscope.present.numbers import counted

space = workspace()


def ask_options(method: str) -> dict[str, Any]:
    options: dict[str, Any] = {"method": method}
    if method in WITH_A_BASE:
        options["base"] = kept(
            st.selectbox,
            "Built on (base learner)",
            list(BASES),
            format_func=BASES.get,
            key="model_base",
            help="Boosted trees suit most tables. A linear model suits small ones.",
        )
    if method == "tarnet":
        options["alpha"] = kept(
            st.number_input,
            "Balance penalty (alpha)",
            min_value=0.0,
            value=ALPHA,
            step=0.1,
            key="model_alpha",
            help="Higher values push the network to see the arms as alike. It can help where they were not.",
        )
    options["seed"] = kept(
        st.number_input,
        "Seed",
        min_value=0,
        max_value=2**31 - 1,
        key="model_seed",
        help="The same seed gives the same result. Another shows how much of it is chance.",
    )
    return options


def offer_methods() -> None:
    rows, roles = need_roles()
    choice, launch = st.columns([3, 2], gap="large")
    with choice:
        method = kept(
            st.radio,
            "Method",
            list(METHODS),
            format_func=lambda method: f"**{METHODS[method][0]}**",
            captions=[when for _, when in METHODS.values()],
            key="model_method",
            label_visibility="collapsed",
        )
    with launch, st.container(border=True):
        st.subheader(METHODS[method][0], anchor=False)
        st.markdown(markdown(f"The effect of “{roles.treatment}” on “{roles.outcome}”."))
        features = counted(len(roles.features), "column")
        st.caption(markdown(f"{space.rows_name}: {counted(len(rows), 'row')}, {features} known beforehand."))
        options = ask_options(method)
        if method == "transfer" and space.earlier is None:
            st.info("Transfer needs earlier studies to borrow from.", icon=":material/info:")
            link("transfer", "Choose earlier studies")
        elif st.button("Run the analysis", type="primary", width="stretch", disabled=is_busy()):
            # A further run of the same study is for comparing, which happens here.
            comparing = space.run is not None and space.run.inputs and not space.is_out_of_date(space.run)
            start_analysis(then=None if comparing else "effects", **options)


heading("Model", "How should the effect on each person be estimated?")
if space.roles is not None or not space.runs:
    offer_methods()
if space.runs:
    show_runs()
