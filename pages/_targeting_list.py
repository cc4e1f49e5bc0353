"""The people to choose among, the list of whom to treat, and whom it reaches."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from _data_files import as_file
from _session import kept, take_uploads, workspace
from _widgets import show_chart, show_table
from _workspace import Memory, Run
from liftscope.data.names import match_column
from liftscope.data.reading import read_table
from liftscope.data.study import Design
from liftscope.decisions.allocation import Prospects
from liftscope.decisions.listing import by_gain, who_is_reached
from liftscope.decisions.profit import Plan
from liftscope.decisions.record import Decisions
from liftscope.decisions.terms import Terms
from liftscope.present.escape import markdown
from liftscope.present.estimates import rounded
from liftscope.present.numbers import count
from liftscope.present.targeting import list_detail, list_sentence
from liftscope.present.targeting_charts import reached_chart
from liftscope.share.drift import drift_of
from liftscope.share.exports import target_table
from liftscope.share.spreadsheets import EXCEL_ROWS, csv_bytes, excel_bytes

PREVIEW = 100


@dataclass(frozen=True, eq=False)
class People:
    table: pd.DataFrame
    prospects: Prospects
    file: str = ""  # none for the studied table
    warning: str = ""  # of how they differ from those studied
    latest: Memory = field(default_factory=lambda: Memory(1))
    latest_plan: Memory = field(default_factory=lambda: Memory(1))

    def listing(self, decisions: Decisions, terms: Terms) -> pd.DataFrame:
        """Made again only when the terms change."""
        return self.latest(terms, lambda: decisions.listing(self.prospects, terms, self.table.index))

    def plan(self, decisions: Decisions, terms: Terms, smallest: int) -> Plan:
        measure = partial(decisions.plan, terms, people=len(self.table), smallest=smallest)
        return self.latest_plan((terms, smallest), measure)


def pick_people(own: Run, run: Run) -> People | None:
    """The new file if there is one, or else the studied table if the analysis has its rows."""
    settings, decisions = workspace().settings, run.analysis.decisions
    if (upload := settings.get("targeting_file")) is None:
        about = "Next week's people, with the columns that the analysis used. It needs no arm and no outcome."
        if uploads := take_uploads("Choose among new people", key="targeting_upload", help=about):
            settings["targeting_file"] = uploads[0]
            st.rerun()
        if own.result.rows is None or decisions.rows is None:
            return None
        # The whole table, since a list needs its names and addresses.
        whole = own.result.rows.study.table if own.table is None else own.table
        return run.remember("studied people", partial(People, whole, decisions.rows.prospects))
    st.markdown(f"Choosing among the people in **{markdown(upload.name)}**")
    if st.button("Remove this file", icon=":material/close:"):
        del settings["targeting_file"]
        st.rerun()

    def score() -> People:
        with st.spinner("Scoring the file…"):
            table = read_table(as_file(upload), like=own.result.design.reading)
            prospects = decisions.policy.prospects(table)
            return People(table, prospects, upload.name, drift_of(own.result.design, table).warning)

    # Only the latest file is kept, since each may be large.
    return run.remember("new people", lambda: Memory(1))(upload.digest, score)


def show_list(design: Design, people: People, listing: pd.DataFrame, terms: Terms) -> None:
    st.markdown(f"**{markdown(list_sentence(design, listing, terms))}**")
    st.caption(markdown(list_detail(design, listing, terms)))
    everyone = kept(st.toggle, "Include those who are not treated", key="targeting_everyone")
    shown = np.flatnonzero(listing["treat"] | everyone)
    if not len(shown):
        return

    def download(write: Callable[[pd.DataFrame], bytes]) -> bytes:
        rows = by_gain(listing, shown)
        return write(target_table(design, people.table.iloc[rows], listing.iloc[rows]))

    with st.container(horizontal=True):
        for name, suffix, write in (("CSV", "csv", csv_bytes), ("Excel", "xlsx", excel_bytes)):
            st.download_button(
                f"Download the list as {name}",
                partial(download, write),
                f"target_list.{suffix}",
                icon=":material/download:",
                type="primary" if suffix == "csv" else "secondary",
                on_click="ignore",
                disabled=suffix == "xlsx" and len(shown) > EXCEL_ROWS,
            )
    best = by_gain(listing, shown, PREVIEW)
    lines = listing.iloc[best]
    amounts = {name: rounded(lines[name], lines[name].max()) for name in ("gain", "cost")}
    show_table(target_table(design, people.table.iloc[best], lines.assign(**amounts)))
    if len(shown) > PREVIEW:
        st.caption(f"The {PREVIEW} largest gains, of {count(len(shown))} rows.")


def show_reached(design: Design, people: People, listing: pd.DataFrame) -> None:
    names = dict.fromkeys([*design.roles.barred, *design.roles.features])
    columns = {
        name: column for name in names if (column := match_column(people.table.columns, name)) is not None
    }
    if lacking := [name for name in design.roles.barred if name not in columns]:
        st.caption(
            markdown(f"The table has no {', '.join(map(str, lacking))}, so it cannot be counted by that.")
        )
    if columns:
        name = kept(st.selectbox, "Group by", list(columns), key="targeting_reached", width=360)
        groups = who_is_reached(listing["treat"].to_numpy(), people.table[columns[name]])
        show_chart(reached_chart(design, name, groups), key="reached")
