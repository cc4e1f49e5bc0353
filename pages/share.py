"""Share: the report, the scored table and the saved analysis; scoring a new file; and doing it again."""

import io
import re
from collections.abc import Callable
from functools import partial

import streamlit as st

import liftscope as ls
from liftscope.reporting.numbers import count
from liftscope.reporting.report_summary import finding
from liftscope.reporting.targeting import terms_sentence
from liftscope.reporting.views.view import Block, View
from liftscope.scoring.exports import scored_table
from liftscope.spec import SOURCES_FILE
from liftscope.study.combine import arm_name
from ui.again import show_again, show_python
from ui.blocks import show_blocks, show_tabs
from ui.controls import kept
from ui.downloads import download, download_table
from ui.frame import heading, need_run
from ui.scoring import show_scoring
from ui.session import link
from ui.words import say

heading("Share", "What do I take to the meeting?")
run = need_run()
analysis, result = run.analysis, run.analysis.result
stem = re.sub(r"\W+", "_", arm_name(analysis.name)).strip("_")[:60] or "liftscope"


def saved(save: Callable[..., None], rows: bool) -> bytes:
    save(file := io.BytesIO(), rows=rows)
    return file.getvalue()


first, *rest = finding(result)
show_blocks([Block("answer", first), Block("text", " ".join(rest))])
cards = st.grid(3, min_column_width=260)

with cards, st.card("Report", icon=":material/description:"):
    st.markdown(
        "The finding, charts and checks in one file that opens offline and prints. It holds no one's row."
    )
    if analysis.spec.terms is None:
        link("targeting", "Enter costs to add whom to treat")
    else:
        say(f"It says whom to treat if {terms_sentence(result.design, analysis.prices)}", "caption")
    st.space("stretch")
    download("Download the report", analysis.report, f"{stem}_report.html", type="primary")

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
        st.space("stretch")
        download_table("{}", lambda: [scored_table(result, analysis.cells)], f"{stem}_scored", lines)

with cards, st.card("Saved analysis", icon=":material/save:"):
    st.markdown("Open it later on the Start page, with no need to run it again.")
    with_rows = result.rows is not None and kept(st.toggle, "Include the rows", "share_rows", True)
    if with_rows:
        st.caption(
            "**This file holds rows of your data,** with every column. Guard it as you would the table."
        )
    else:
        st.caption("**This file holds no row of your data.** It shows the findings and scores new people.")
    st.space("stretch")
    ending = ".liftscope" if with_rows else "_no_rows.liftscope"
    download("Save the analysis", partial(saved, analysis.save, with_rows), stem + ending)
    if analysis.transfer:
        about = "Fitted, so that the Transfer page can use them for the next pilot with no training."
        save = partial(saved, partial(ls.save_sources, analysis.transfer.sources), with_rows)
        download("Save the earlier studies", save, SOURCES_FILE, help=about)

tabs = {
    "Score a new file": show_scoring,
    "Use these settings again": show_again,
    "The Python for this": show_python,
}
show_tabs(run, View("Share", []), "share_view", {title: partial(draw, run) for title, draw in tabs.items()})
