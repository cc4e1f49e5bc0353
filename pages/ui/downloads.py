"""Downloads of exactly what is on screen.

Streamlit's download button hands over the state of the last run, which lacks whatever was typed since. A
plain button runs the page first. The file is then made, and the browser fetches it.
"""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd
import streamlit as st

from liftscope.io.excel_writer import EXCEL_ROWS
from liftscope.io.writers import table_bytes
from liftscope.reporting.numbers import count
from ui.controls import why_not_as_shown
from ui.errors import explained
from ui.session import clicked_by_the_browser, workspace
from ui.words import say


def download(
    label: str, make: Callable[[], str | bytes], name: str, *, disabled: bool = False, **options: Any
) -> None:
    """It is not offered for a result that is out of date."""
    space = workspace()
    disabled |= space.run is None or bool(space.changes_since(space.run))
    if not st.button(label, icon=":material/download:", disabled=disabled, **options):
        return
    if reason := why_not_as_shown():
        st.toast(reason, icon=":material/warning:", duration="long")
    elif not disabled:
        with explained():
            with st.spinner("Making the file"):
                data = make()
            with clicked_by_the_browser(hidden=True):
                st.download_button("File", data, name, on_click="ignore")


def download_table(label: str, batches: Callable[[], Iterable[pd.DataFrame]], stem: str, rows: int) -> None:
    """As CSV and as Excel. `label` has a place for the format's name."""
    notes: list[str] = []
    with st.container(horizontal=True):
        download(label.format("CSV"), lambda: table_bytes(batches(), "csv", notes), f"{stem}.csv")
        excel, too_long = label.format("Excel"), rows > EXCEL_ROWS
        download(excel, lambda: table_bytes(batches(), "xlsx", notes), f"{stem}.xlsx", disabled=too_long)
    if notes:
        say(" ".join(notes), "note")
    if too_long:
        st.caption(f"An Excel sheet holds only {count(EXCEL_ROWS)} rows, so take the CSV.")
