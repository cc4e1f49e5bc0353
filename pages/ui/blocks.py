"""Drawing a view."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

import pandas as pd
import streamlit as st

from liftscope.analysis import Analysis
from liftscope.io.provenance import without_record
from liftscope.reporting.chart import Chart
from liftscope.reporting.escape import markdown
from liftscope.reporting.theme import PLOTLY_CONFIG
from liftscope.reporting.views.view import Block, View
from ui.controls import kept
from ui.errors import explained
from ui.session import link, workspace
from ui.words import say
from ui.workspace import Run

SWITCH: dict[str, Any] = {"required": True, "label_visibility": "collapsed"}


def view_of(run: Run, make: Callable[[Analysis], View]) -> View:
    analysis = run.analysis
    return run.remember((make, analysis.spec), lambda: make(analysis))


def arm_index(run: Run) -> int:
    """Of the treated arm on show, which is the same from page to page."""
    arms, chosen = run.analysis.result.design.treated_arms, workspace().settings.get("arm")
    return 1 + (arms.index(chosen) if chosen in arms else 0)


def pick_arm(run: Run) -> None:
    if len(arms := run.analysis.result.design.treated_arms) > 1:
        kept(st.segmented_control, "Treatment", "arm", arms[0], arms, format_func=markdown, **SWITCH)


def show_view(run: Run, view: View) -> None:
    """All but its tabs, for one arm. The choice of arm stands before the first block about one."""
    blocks = [block for block in view.blocks if not block.tab and block.arm in (None, arm_index(run))]
    first = next((at for at, block in enumerate(blocks) if block.arm), None)
    show_blocks(blocks[:first])
    if first is not None:
        pick_arm(run)
        show_blocks(blocks[first:])


def show_tabs(
    run: Run, view: View, key: str, more: Mapping[str, Callable[[], object] | None] | None = None
) -> None:
    """Only the open tab is drawn. `more` sets the order, and has what the page adds to each tab."""
    blocks = [block for block in view.blocks if block.tab and block.arm in (None, arm_index(run))]
    more, own = more or {}, [block.tab for block in blocks]
    titles = [title for title in dict.fromkeys([*more, *own]) if title in own or more[title]]
    if titles:
        tabs = dict(zip(titles, st.tabs(titles, key=key, on_change="rerun"), strict=True))
        title = next((title for title, tab in tabs.items() if tab.open), titles[0])
        with tabs[title], explained():
            show_blocks(block for block in blocks if block.tab == title)
            if draw := more.get(title):
                draw()


def show_blocks(blocks: Iterable[Block]) -> None:
    for block in blocks:
        if block.aside:
            beside = st.grid(3, min_column_width=250)
            with beside.cell(column_span=2):
                _show(block.kind, block.content)
            with beside, st.container(border=True):
                show_blocks(block.aside)
        elif block.kind == "table" or block.content:
            _show(block.kind, block.content)


def _show(kind: str, content: Any) -> None:
    match kind:
        case "badge":
            st.badge(content[0], color="blue" if content[1] else "gray")
        case "link":
            link(*content)
        case "checks":
            _show_checks(content)
        case "figures":
            _show_figures(content)
        case "table":
            show_table(content)
        case "chart":
            show_chart(content())
        case _:
            say(content, kind)


def _show_checks(checks: Sequence[Any]) -> None:
    for check in checks:
        if check.severity != "ok":
            alert, icon = (st.error, "report") if check.severity == "problem" else (st.warning, "warning")
            step = f"  \n**Next step:** {markdown(check.next_step)}" if check.next_step else ""
            text = f"**{check.severity.capitalize()}:** {markdown(check.message)}{step}"
            alert(text, icon=f":material/{icon}:")
    if passed := [check for check in checks if check.severity == "ok"]:
        with st.expander(f"Checks passed: {len(passed)} of {len(checks)}", icon=":material/check_circle:"):
            for check in passed:
                st.markdown(f":green[:material/check:] {markdown(check.message)}")


def _show_figures(figures: Sequence[Any]) -> None:
    pairs = st.grid(2, min_column_width=410)  # so that a narrow screen shows two and two
    for cell, figure in zip([*pairs.columns(2), *pairs.columns(2)], figures, strict=True):
        cell.metric(
            markdown(figure.label),
            markdown(figure.value),
            delta_description=markdown(figure.interval) or None,
            help=markdown(figure.meaning + " The range beneath is its 95% interval." * bool(figure.interval)),
            border=True,
            height="stretch",
        )


def show_table(table: pd.DataFrame, *, height: int | Literal["auto"] = "auto") -> None:
    """Cells and column names appear as typed; `st.table` would read them as Markdown."""
    table = without_record(table)
    for name in table.select_dtypes("category"):  # or every category would be sent, shown or not
        table[name] = table[name].astype(object).astype("str")
    days = {
        str(name): st.column_config.DateColumn(format="YYYY-MM-DD")
        for name, times in table.select_dtypes("datetime").items()
        if times.equals(times.dt.normalize())
    }
    st.dataframe(table, hide_index=True, placeholder="–", column_config=days, height=height)


def show_chart(chart: Chart | None) -> None:
    """The figure, with a camera button that saves it as an image, its note, and its table on request."""
    if chart is None:
        return
    image = {"filename": re.sub(r"\W+", "-", chart.title).strip("-").lower()[:80], "scale": 3}
    config = {**PLOTLY_CONFIG, "displayModeBar": True, "toImageButtonOptions": image}
    with st.container(gap="xxsmall"):
        st.plotly_chart(chart.figure, config=config, alt=chart.title)
        if chart.note:
            say(chart.note, "caption")
        with st.expander("The figures behind this chart", type="compact"):
            show_table(chart.table)
