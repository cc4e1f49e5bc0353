"""The Share page's ways to repeat an analysis: on a new file, for another outcome, or in Python."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from _data_files import as_file
from _fitting import is_busy, start_analysis
from _session import take_uploads, workspace
from _workspace import Earlier, Run, Upload
from liftscope.data.record import record_of
from liftscope.data.roles import Roles
from liftscope.data.study import make_study
from liftscope.data.suggest import more_is_better
from liftscope.decisions.terms import Terms
from liftscope.errors import InputError
from liftscope.present.report_summary import split_of
from liftscope.share import reuse, script

KEPT_FROM_DATA = ("data_steps", "data_read_as")  # so that the Data page reads the new file as it did the old


def show_again(run: Run) -> None:
    space, roles = workspace(), run.result.design.roles
    new_file, other_outcome = st.columns(2, border=True)
    with new_file:
        label = "The same analysis on a new file"
        uploads = take_uploads(label, key="share_again", disabled=is_busy())
        st.caption("It is read, filtered and analysed as this one was. This result stays on the Model page.")
    with other_outcome:
        table = space.rows if run.table is not None and not space.is_out_of_date(run) else None
        taken = {roles.treatment, roles.outcome, roles.id, roles.cluster, *roles.features}
        others = [] if table is None else [name for name in table.columns if name not in taken]
        outcome = st.selectbox(
            "The same analysis for another outcome", others, index=None, disabled=is_busy() or not others
        )
        go = st.button("Analyse this outcome", disabled=is_busy() or outcome is None)
        if table is None:
            st.caption("This needs the analysed table, with all its columns. Upload it again here first.")
        elif not others:
            st.caption("Every column of the table already has a role.")
    if uploads:
        _on_new_file(run, uploads[0])
    if go and table is not None:
        if run.analysis.transfer and not (space.earlier and space.earlier.tables):
            raise InputError(
                "The earlier studies were fitted for this outcome. Add their tables on the Transfer page."
            )
        _start(*_checked(run, table, outcome=outcome))


def _checked(run: Run, table: pd.DataFrame, **changes: Any) -> tuple[Roles, dict[str, Any]]:
    """The roles and the method's options. A table that does not fit is refused before anything changes."""
    said = reuse.settings_of(run.result, run.analysis.transfer, **changes)
    given = {name: said.pop(name) for name in reuse.ROLES if name in said}
    design = make_study(table, Roles(**given)).design
    better = given.get("higher_is_better", more_is_better(design.roles.outcome, design.success))
    return replace(design.roles, higher_is_better=better), said


def _start(roles: Roles, options: dict[str, Any]) -> None:
    workspace().roles = roles
    start_analysis(**options)


def _on_new_file(run: Run, upload: Upload) -> None:
    space, record, transfer = workspace(), run.result.design.reading, run.analysis.transfer
    with st.spinner("Reading the file…"):
        table = reuse.prepared_like(record, as_file(upload))
        rows, studies = reuse.split_like(record, table)
        roles, options = _checked(run, rows)
    before = {name: space.settings[name] for name in KEPT_FROM_DATA if name in space.settings}
    space.set_uploads([upload])
    if run.inputs is not None:
        space.settings |= before
    space.set_table(table, upload.name)
    if studies and (split := split_of(record)):
        space.earlier = Earlier(studies, target=rows, target_name=split["target"])
    else:
        space.earlier = Earlier(fitted=transfer.sources) if transfer else None
    _start(roles, options)


def show_python(run: Run, terms: Terms | None, *, borrow: bool) -> None:
    space, records = workspace(), None
    earlier = space.earlier if run.inputs is not None and not space.is_out_of_date(run) else None
    if earlier and earlier.target is None and earlier.fitted is None:
        records = {name: record_of(table) for name, table in earlier.tables.items()}
    terms = terms if run.result.rows is not None else None
    code = script.python_for(run.result, run.analysis.transfer, earlier=records, terms=terms, borrow=borrow)
    st.caption("Run it in the folder that has your files. It gives the same figures as these pages.")
    st.code(code, language="python", wrap_lines=True)
