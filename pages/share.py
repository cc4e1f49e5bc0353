"""Share: the report, the scored table and the saved analysis; scoring a new file; and doing it again."""

import io
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from _session import kept, link, workspace
from _share_again import show_again, show_python
from _share_scoring import show_scoring
from _widgets import answer, heading, need_run
from liftscope.data.combine import arm_name
from liftscope.present.escape import markdown
from liftscope.present.numbers import count
from liftscope.present.report import render_report
from liftscope.present.report_summary import finding
from liftscope.present.targeting import terms_sentence
from liftscope.share.exports import scored_table
from liftscope.share.saving import save_sources
from liftscope.share.spreadsheets import EXCEL_ROWS, csv_bytes, excel_bytes

heading("Share", "What do I take to the meeting?")
run, space = need_run(), workspace()
analysis, result, smallest = run.analysis, run.result, space.smallest_group
stem = re.sub(r"\W+", "_", arm_name(run.data_name.removesuffix(".liftscope"))).strip("_")[:60] or "liftscope"

# The Targeting page's terms count only for their own run, and only with a cost or a limit.
terms, borrow = None, None
if space.settings.get("targeting_run") == run.number:
    terms, borrow = space.settings.get("targeting_terms"), space.settings.get("borrow")
if terms is not None and not (any(terms.costs) or terms.head_count is not None):
    terms = None


def download(label: str, make: Callable[[], str | bytes], ending: str, **options: Any) -> None:
    """`make` runs on the click, away from the page."""
    icon = ":material/download:"
    st.download_button(label, make, stem + ending, icon=icon, on_click="ignore", **options)


def report() -> str:
    return render_report(
        result, run.decide(), analysis.transfer, terms=terms, borrow=borrow, smallest=smallest
    )


def saved(save: Callable[..., None], rows: bool) -> bytes:
    run.decide()
    file = io.BytesIO()
    save(file, rows=rows)
    return file.getvalue()


headline, *rest = finding(result)
answer(headline)
st.markdown(markdown(" ".join(rest)))

cards = st.grid(3, min_column_width=260)
with cards, st.card("Report", icon=":material/description:"):
    st.markdown(
        "The finding, charts and checks in one file that opens offline and prints. It holds no one's row."
    )
    if terms is None:
        link("targeting", "Enter costs to add whom to treat")
    else:
        st.caption(markdown(f"It says whom to treat if {terms_sentence(result.design, terms)}"))
    st.space("stretch")
    download("Download the report", report, "_report.html", type="primary")

with cards, st.card("Scored table", icon=":material/table:"):
    if result.rows is None:
        st.markdown(
            "This analysis was saved without its rows, so it has no table. You can score a file below."
        )
    else:
        lines = len(result.rows.study.table)
        st.markdown(
            f"All {count(lines)} rows, each with its effect. Unsupported and left-out rows are marked."
        )
        link("targeting", "The list of whom to treat")
        if lines > EXCEL_ROWS:
            st.caption(f"An Excel sheet holds only {count(EXCEL_ROWS)} rows, so take the CSV.")
        st.space("stretch")
        with st.container(horizontal=True):
            download("CSV", lambda: csv_bytes(scored_table(result)), "_scored.csv")
            download(
                "Excel",
                lambda: excel_bytes(scored_table(result)),
                "_scored.xlsx",
                disabled=lines > EXCEL_ROWS,
            )

with cards, st.card("Saved analysis", icon=":material/save:"):
    st.markdown("Open it later on the Start page, with no need to run it again.")
    with_rows = result.rows is not None and kept(st.toggle, "Include the rows", value=True, key="share_rows")
    if with_rows:
        st.caption("**This file holds rows of your data.** Guard it as you would the table.")
    else:
        st.caption("**This file holds no row of your data.** It shows the findings and scores new people.")
    st.space("stretch")
    ending = ".liftscope" if with_rows else "_no_rows.liftscope"
    download("Save the analysis", partial(saved, analysis.save, with_rows), ending)
    if analysis.transfer:
        download(
            "Save the earlier studies",
            partial(saved, partial(save_sources, analysis.transfer.sources), with_rows),
            f"_sources{ending}",
            help="Fitted, so that the Transfer page can use them for the next pilot with no training.",
        )

names = ["Score a new file", "Use these settings again", "The Python for this"]
scoring, again, python = st.tabs(names, key="share_view", on_change="rerun")
if again.open:
    with again:
        show_again(run)
elif python.open:
    with python:
        show_python(run, terms, borrow=bool(borrow))
else:
    with scoring:
        show_scoring(run, terms, borrow=bool(borrow))
