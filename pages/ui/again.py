"""The Share page's ways to repeat an analysis: on new files, for another outcome, or in Python."""

from typing import Any

import streamlit as st

from liftscope.drafting.draft import Draft
from liftscope.errors import InputError, Question
from liftscope.reporting.escape import markdown
from liftscope.spec import TableSpec
from liftscope.study.reuse import on_files
from ui.controls import take_uploads
from ui.errors import explained
from ui.fitting import is_busy, start_analysis
from ui.session import go, workspace
from ui.words import say
from ui.workspace import Run


def show_again(run: Run) -> None:
    new_files, other_outcome = st.columns(2, border=True)
    with new_files, explained():
        _on_new_files(run)
    with other_outcome, explained():
        _for_another_outcome(run)


def _on_new_files(run: Run) -> None:
    analysis, chosen = run.analysis, run.replacements
    names = [name for name, _ in analysis.spec.table.distinct_files] or [""]
    for place, name in enumerate(names):
        label = "The same analysis on a new file" + f", in place of {name}" * (len(names) > 1)
        for upload in take_uploads(markdown(label), key=f"share_again_{place}", disabled=is_busy()):
            chosen[place] = upload
        if place in chosen:
            say(f"Got {chosen[place][0]}.", "caption")
    st.caption("It is read, filtered and analysed as this one was. This result stays on the Model page.")
    if len(chosen) == len(names):
        draft, uploads = run.draft.copy(), [chosen.pop(place) for place in range(len(names))]
        with st.spinner("Reading…"):
            files = [draft.inputs.add_bytes(*upload) for upload in uploads]
            table = on_files(analysis.spec.table, analysis.result.design.reading, files, draft.inputs)
            _start(run, draft, table)


def _for_another_outcome(run: Run) -> None:
    rows, roles = run.analysis.result.rows, run.analysis.spec.roles
    others = [] if rows is None else [name for name in rows.study.table.columns if name not in roles.columns]
    outcome = st.selectbox("The same analysis for another outcome", others, index=None, disabled=not others)
    if st.button("Analyse this outcome", disabled=is_busy() or outcome is None):
        _start(run, run.draft.copy(), run.draft.spec.table, outcome=outcome)
    if rows is None:
        st.caption("This needs the analysed table. Upload it again here first.")
    elif not others:
        st.caption("Every column of the table already has a role.")


def _start(run: Run, draft: Draft, table: TableSpec, **changes: Any) -> None:
    """A file that cannot be read is refused before anything changes. A question is left for the Data page."""
    space, spec = workspace(), run.analysis.spec_for(table, draft.inputs, **changes)
    draft.inputs.table(table)
    draft.adopt(spec.replace(smallest=max(spec.smallest, space.draft.spec.smallest)))
    if spec.earlier is None:
        draft.edit()  # her earlier studies' own files may serve
    if spec.settings.method == "transfer" and draft.spec.earlier is None:
        raise InputError("That needs the earlier studies' own rows. Upload their files again first.")
    asked = False
    try:
        draft.design()
    except Question:
        asked = True
    with space.lock:
        if space.changes_since(run):
            space.restore(run)
        before, space.draft = space.draft, draft
    go("data") if asked else start_analysis(fallback=before)


def show_python(run: Run) -> None:
    st.caption("Run it in the folder that has your files. It gives the same figures as these pages.")
    st.code(run.analysis.python(), language="python", wrap_lines=True)
