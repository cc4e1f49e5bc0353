"""The list of whom to treat, and whom it reaches."""

import numpy as np
import pandas as pd
import streamlit as st

from liftscope.io.carried import one_type_each
from liftscope.io.names import match_column
from liftscope.policy.listing import by_gain, who_is_reached
from liftscope.reporting.estimates import rounded
from liftscope.reporting.numbers import count
from liftscope.reporting.targeting_charts import reached_chart
from liftscope.scoring.exports import target_table
from ui.blocks import show_chart, show_table
from ui.controls import kept
from ui.downloads import download_table
from ui.words import say
from ui.workspace import Run

PREVIEW = 100


def show_list(run: Run) -> None:
    design, people, listing = run.analysis.result.design, run.analysis.people_as_given, run.analysis.listing
    everyone = kept(st.toggle, "Include those who are not treated", "everyone", False)
    if not len(shown := np.flatnonzero(listing["treat"] | everyone)):
        return

    def lines(most: int | None = None) -> pd.DataFrame:
        rows = by_gain(listing, shown, most)
        chosen = listing.iloc[rows]
        amounts = {name: rounded(chosen[name], chosen[name].max()) for name in ("gain", "cost") if most}
        return target_table(design, people.iloc[rows], chosen.assign(**amounts))

    download_table("Download the list as {}", lambda: [lines()], "target_list", len(shown))
    show_table(one_type_each(lines(PREVIEW)))
    more = f" These are the {PREVIEW} largest, of {count(len(shown))} rows." * (len(shown) > PREVIEW)
    st.caption(f"Each expected gain is what remains after the cost.{more}")


def show_reached(run: Run) -> None:
    design, people = run.analysis.result.design, run.analysis.people
    names = dict.fromkeys([*design.roles.barred, *design.roles.features])
    columns = {name: column for name in names if (column := match_column(people.columns, name)) is not None}
    if lacking := [str(name) for name in design.roles.barred if name not in columns]:
        say(f"The table has no {', '.join(lacking)}, so it cannot be counted by that.", "caption")
    if columns:
        name = kept(st.selectbox, "Group by", "reached", next(iter(columns)), list(columns), width=360)
        groups = who_is_reached(run.analysis.listing["treat"].to_numpy(), people[columns[name]])
        show_chart(reached_chart(design, name, groups))
