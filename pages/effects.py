"""Effects: did it work, by how much, and does it vary?"""

import streamlit as st

from _closer_look import show_along, show_group, show_person
from _session import link, workspace
from _widgets import answer, heading, need_run, pick_found, show_chart, show_check
from liftscope.present import effect_sentences as says
from liftscope.present.effect_charts import averages_chart, distribution_chart, truth_chart
from liftscope.present.escape import markdown
from liftscope.present.transfer_sentences import second_answer

heading("Effects", "Did it work, and for whom?")
run = need_run()
result, design = run.result, run.result.design
several = len(result.findings) > 1
with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
    found = pick_found(run)
    if several:
        st.caption(markdown(f"Average effects: {says.overview(design, result.findings)}."))
arm = found.arm

answer(says.headline(design, found))
st.caption(markdown(says.coverage(design, found)))
if run.analysis.transfer is not None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        second = second_answer(result, run.analysis.transfer, run.data_name, found.index - 1)
        st.markdown(markdown(second), width="stretch")
        link("transfer", "See why")
for check in result.checks:
    if check.severity == "problem" and check.arm in (None, arm):
        show_check(check)

# Two pairs, so that a narrow screen shows two and two.
pairs = st.grid(2, min_column_width=410)
figures = says.key_figures(design, found, smallest=workspace().smallest_group)
for cell, figure in zip([*pairs.columns(2), *pairs.columns(2)], figures, strict=True):
    cell.metric(
        markdown(figure.label),
        markdown(figure.value),
        delta_description=markdown(figure.interval) or None,
        help=markdown(figure.meaning + " The range beneath is its 95% interval." * bool(figure.interval)),
        border=True,
        height="stretch",
    )

beside = st.grid(3, min_column_width=250)
with beside.cell(column_span=2):
    show_chart(
        run.remember(("distribution", arm), lambda: distribution_chart(design, found)), key="distribution"
    )
    if run.analysis.transfer is not None:
        st.caption("The bars draw on the earlier studies. The average rests on this study's own rows.")
with beside, st.container(border=True):
    if found.heterogeneity.varies:
        st.badge("The effect varies", icon=":material/call_split:", color="blue")
    else:
        st.badge("No evidence that it varies", icon=":material/drag_handle:", color="gray")
    st.markdown(f"**{markdown(says.verdict(design, found))}**")
    st.markdown(markdown(says.verdict_detail(design, found)))
    if found.heterogeneity.varies:
        link("segments", "See who responds most")
    link("trust", "See the evidence")

st.header("A closer look", anchor=False)
views = ["Along a column", "A group", "One person", "The treated"]
views += ["All treatments"] * several + ["Against the truth"] * (run.truth is not None)
tabs = dict(zip(views, st.tabs(views, key="effects_view", on_change="rerun"), strict=True))
view = next((view for view, tab in tabs.items() if tab.open), views[0])
with tabs[view]:
    if view == "The treated":
        st.subheader(markdown(says.on_treated(design, found)), anchor=False)
        same = found.average.on_treated == found.average.effect
        st.caption(
            "This is the effect on the treated (ATT). "
            + (
                "Here it is the headline figure."
                if same
                else "It differs where those treated respond unlike the rest."
            )
        )
    elif view == "All treatments":
        show_chart(averages_chart(design, result.findings), key="averages")
    elif view == "Against the truth" and run.truth is not None:
        truth = run.truth[arm]
        chart = run.remember(
            ("truth", arm), lambda: truth_chart(design, found, run.analysis.effects[arm], truth)
        )
        show_chart(chart, key="truth")
    elif result.rows is None:
        st.info(
            "This analysis was saved without its rows, so it cannot be split into new groups or searched "
            "for a person. Upload the table and run it again for that.",
            icon=":material/info:",
        )
    else:
        dict(zip(views, (show_along, show_group, show_person), strict=False))[view](run, result.rows, found)
