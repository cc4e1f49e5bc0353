"""The Share page's scoring of a new file."""

import io
from dataclasses import dataclass
from functools import partial

import streamlit as st

from _data_files import as_file
from _fitting import is_busy, start_job
from _session import take_uploads, workspace
from _widgets import show_table
from _workspace import Run, Upload
from liftscope.data.combine import arm_name
from liftscope.decisions.terms import Terms
from liftscope.present.escape import markdown
from liftscope.present.estimates import rounded
from liftscope.present.numbers import count
from liftscope.present.targeting import terms_sentence
from liftscope.progress import Progress
from liftscope.share.scoring import Scored, score_file
from liftscope.share.spreadsheets import EXCEL_ROWS, Format, parquet_batches, table_bytes

PREVIEW = 50
FORMATS: dict[Format, str] = {"csv": "CSV", "xlsx": "Excel"}


@dataclass(frozen=True, eq=False)
class ScoredFile:
    run: int
    name: str
    terms: Terms | None
    found: Scored
    parquet: bytes  # the most compact way to hold it


def show_scoring(run: Run, terms: Terms | None, *, borrow: bool) -> None:
    settings = workspace().settings

    def score(upload: Upload, progress: Progress) -> None:
        out, scorer = io.BytesIO(), run.analysis.scorer(terms, borrow=borrow)
        found = score_file(scorer, as_file(upload), out, "parquet", progress=progress)
        settings["share_scored"] = ScoredFile(run.number, upload.name, terms, found, out.getvalue())

    label = "New people, with the columns that the analysis used. They need no treatment and no outcome."
    if uploads := take_uploads(label, key="share_new", disabled=is_busy()):
        start_job(f"Scoring {uploads[0].name}", lambda progress: score(uploads[0], progress))
    scored = settings.get("share_scored")
    if scored is not None and scored.run == run.number:
        _show(run, scored)


def _show(run: Run, scored: ScoredFile) -> None:
    found, drift = scored.found, scored.found.drift
    st.markdown(f"**{markdown(scored.name)}** · {markdown(' '.join(found.sentences))}")
    if scored.terms:
        given = terms_sentence(run.result.design, scored.terms)
        st.caption(markdown(f"It marks {count(found.treated.total())} to treat, given that {given}"))
    if drift.warning:
        details = "".join(f"\n- {markdown(one.message)}" for one in drift.differences[:8])
        st.warning(f"{markdown(drift.warning)}\n{details}", icon=":material/warning:")
    else:
        st.success(
            "No column shows these people to differ from those studied.", icon=":material/check_circle:"
        )
    with st.container(horizontal=True):
        for form, name in FORMATS.items():
            st.download_button(
                f"Download the scores as {name}",
                partial(_converted, scored, form),
                f"{arm_name(scored.name)}_scored.{form}",
                icon=":material/download:",
                on_click="ignore",
                disabled=form == "xlsx" and found.rows > EXCEL_ROWS,
            )
    if found.rows > EXCEL_ROWS:
        st.caption(f"An Excel sheet holds only {count(EXCEL_ROWS)} rows, so take the CSV.")
    first = next(parquet_batches(io.BytesIO(scored.parquet), rows=PREVIEW))
    gains = first.select_dtypes("float").filter(["expected_gain"])
    scale = ": 0.05 is 5 percentage points" * run.result.design.binary
    st.caption(f"The column named after a treatment holds its effect on each person{scale}.")
    show_table(first.assign(**{name: rounded(one, one.max()) for name, one in gains.items()}))
    if found.rows > PREVIEW:
        st.caption(f"The first {PREVIEW} of {count(found.rows)} rows.")


def _converted(scored: ScoredFile, form: Format) -> bytes:
    return table_bytes(parquet_batches(io.BytesIO(scored.parquet)), form)
