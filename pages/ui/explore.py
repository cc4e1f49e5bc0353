"""The controls of a closer look: along a column, by two, a group, one person."""

from collections.abc import Callable, Iterable
from typing import Any

import streamlit as st

from liftscope.errors import Question
from liftscope.reporting.escape import markdown
from liftscope.reporting.targeting import borrowed_label
from liftscope.reporting.views.explore import Explorer
from liftscope.reporting.views.view import Block
from ui.blocks import SWITCH, arm_index, show_blocks
from ui.controls import control, in_spec, kept
from ui.session import workspace
from ui.workspace import Run


def _explorer(run: Run, borrowed: bool = False) -> Explorer:
    analysis, index = run.analysis, arm_index(run)
    key = ("explorer", index, borrowed and analysis.spec.borrow, analysis.spec.smallest)
    if analysis.result.rows is None:
        raise Question("This analysis was saved without its rows, so it has no closer look.")
    if not analysis.result.design.encoding.slots:
        raise Question("A closer look needs columns that describe people before treatment.")
    return run.remember(key, lambda: Explorer(analysis, index, borrowed=borrowed))


def _show(run: Run, look: Callable[..., Iterable[Block]], *arguments: Any, **options: Any) -> None:
    key = (look, repr(arguments), *options.values())
    show_blocks(run.remember(key, lambda: list(look(*arguments, **options))))


def show_along(run: Run, *, borrowed: bool = False) -> None:
    explorer = _explorer(run, borrowed)
    columns, clearest = explorer.columns, explorer.found.heterogeneity.column
    first = clearest if clearest in columns else columns[0]
    column = kept(st.selectbox, "Column", f"along_{arm_index(run)}", first, columns, width=360)
    _show(run, explorer.along, column)


def show_grid(run: Run) -> None:
    explorer, index = _explorer(run, borrowed=True), arm_index(run)
    drivers = [
        one.column for one in run.analysis.footing.drivers[index - 1] if one.column in explorer.columns
    ]
    if len(columns := list(dict.fromkeys([*drivers, *explorer.columns]))) < 2:
        raise Question("This needs two columns, and the study has one.")
    with st.container(horizontal=True):
        down = kept(st.selectbox, "Down", f"down_{index}", columns[0], columns, width=300)
        others = [name for name in columns if name != down]
        across = kept(st.selectbox, "Across", f"across_{index}", others[0], others, width=300)
    _show(run, explorer.grid, down, across)


def show_group(run: Run) -> None:
    explorer, chosen = _explorer(run), {}
    columns = kept(st.multiselect, "Describe the group by", "group", [], explorer.columns, max_selections=4)
    if not columns:
        st.caption("Pick a column or a few, then the values that make your group.")
        return
    for column, cell in zip(columns, st.columns(len(columns)), strict=True):
        names = explorer.bands(column)[1]
        chosen[column] = kept(cell.multiselect, column, f"in_{column}", names[:1], names) or names
    _show(run, explorer.group, chosen)


def show_person(run: Run, *, reasons: bool = False) -> None:
    explorer = _explorer(run)
    label = explorer.design.roles.id or "Row of the table"
    name = kept(st.text_input, label, "person", "", placeholder=explorer.ids.iloc[0], width=360)
    _show(run, explorer.person, name, reasons=reasons)


def pick_footing(run: Run) -> None:
    """For a pilot: whose rows the segments and the profit are measured on. The decisions are then ready."""
    with st.spinner("Finding segments and a policy…"):
        _ = run.analysis.decisions
    transfer, space = run.analysis.transfer, workspace()
    if transfer and transfer.pooled_evidence and run.analysis.borrowed:
        lent = markdown(borrowed_label(transfer.pooled_evidence.studies))
        bound = in_spec("borrow")._replace(value=run.analysis.spec.borrow)
        outdated = bool(space.changes_since(run))
        labels = {True: lent, False: "The pilot's own rows"}
        control(st.segmented_control, "Measured on", bound, labels, disabled=outdated, **SWITCH)
