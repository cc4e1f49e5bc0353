"""The Effects page's views that need the study's rows: along a column, a group, one person."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from _session import kept, workspace
from _widgets import show_chart, show_table
from _workspace import Run
from liftscope.data.bands import bands
from liftscope.evidence.findings import ArmFindings
from liftscope.evidence.groups import group_effects
from liftscope.evidence.result import Rows
from liftscope.present.chart import Chart
from liftscope.present.effect_charts import along_chart
from liftscope.present.effect_sentences import group_sentence, person_sentence
from liftscope.present.escape import markdown
from liftscope.present.report_summary import split_of
from liftscope.share.exports import identified

MOST_BANDS = 8


def show_along(run: Run, rows: Rows, found: ArmFindings) -> None:
    columns, clearest = columns_of(run), found.heterogeneity.column
    first = columns.index(clearest) if clearest in columns else 0
    column = kept(
        st.selectbox, "Column", columns, index=first, key=f"effects_column_{found.index}", width=360
    )
    smallest, place = workspace().smallest_group, found.index - 1

    def draw() -> Chart:
        codes, names = _bands(run, rows, column)
        groups = group_effects(
            rows.comparisons[place],
            codes,
            len(names),
            rows.effects[:, place],
            together=True,
            smallest=smallest,
        )
        return along_chart(run.result.design, found, column, groups.assign(group=names))

    warn_of_later_columns(run, [column])
    show_chart(run.remember(("along", found.arm, column, smallest), draw), key="along")


def show_group(run: Run, rows: Rows, found: ArmFindings) -> None:
    columns = kept(
        st.multiselect, "Describe the group by", columns_of(run), max_selections=4, key="effects_group"
    )
    if not columns:
        st.caption("Pick a column or a few, then the values that make your group.")
        return
    chosen: dict[str, tuple[str, ...]] = {}
    for column, cell in zip(columns, st.columns(len(columns)), strict=True):
        names = _bands(run, rows, column)[1]
        with cell:
            picked = kept(
                st.multiselect, markdown(column), names, default=names[:1], key=f"effects_in_{column}"
            )
        chosen[column] = tuple(picked or names)
    smallest = workspace().smallest_group

    def measure() -> pd.Series:
        inside = np.ones(len(rows.effects), dtype=bool)
        for column, picked in chosen.items():
            codes, names = _bands(run, rows, column)
            inside &= np.isin(names, picked)[codes]
        return group_effects(
            rows.comparisons[found.index - 1], inside.astype(np.int8), 2, smallest=smallest
        ).iloc[1]

    measured = run.remember(("group", found.arm, smallest, *chosen.items()), measure)
    warn_of_later_columns(run, columns)
    st.subheader(markdown(group_sentence(run.result.design, measured, smallest=smallest)), anchor=False)
    st.caption(
        "The interval holds for a group chosen beforehand. Among many tried, one will stand out by chance."
    )


def pick_person(run: Run, rows: Rows) -> int | None:
    """A studied row, asked for by id or by number; the same from page to page."""
    study, roles = rows.study, run.result.design.roles
    if roles.id is None:
        # Numbered as the exports number them, whatever filters or a split have left.
        numbers = run.remember("row numbers", lambda: identified(run.result.design, study.table).iloc[:, 0])
        first, last = int(numbers.min()), int(numbers.max())
        wanted = kept(st.number_input, "Row of the table", first, last, key="effects_row", width=360)
        matches = np.flatnonzero(numbers.to_numpy()[study.kept] == wanted)
    else:
        ids = run.remember("ids", lambda: study.column(roles.id or "").astype(str))
        typed = kept(
            st.text_input, markdown(roles.id), placeholder=str(ids.iloc[0]), key="effects_id", width=360
        )
        matches = np.flatnonzero(ids == (typed.strip() or ids.iloc[0]))
    if not len(matches):
        st.info(
            "No studied row matches. Rows without an arm or an outcome were left out.", icon=":material/info:"
        )
        return None
    if len(matches) > 1:
        st.caption(f"{len(matches):,} rows match. This is the first.")
    return int(matches[0])


def show_person(run: Run, rows: Rows, found: ArmFindings) -> None:
    study, roles, place = rows.study, run.result.design.roles, found.index - 1
    if (row := pick_person(run, rows)) is None:
        return
    if rows.comparisons[place].supported[row]:
        effect, smallest = float(rows.effects[row, place]), workspace().smallest_group
        st.markdown(markdown(person_sentence(run.result.design, found, effect, smallest=smallest)))
    else:
        st.warning(
            "**Unsupported.** The study has nobody like this person to compare with.", icon=":material/block:"
        )
    person = study.table.iloc[study.kept[row] : study.kept[row] + 1][list(roles.features)]
    show_table(person.astype(dict.fromkeys(person.select_dtypes("category"), object)))


def columns_of(run: Run) -> list[str]:
    """The features, then the table's other columns."""
    roles = run.result.design.roles
    others = [] if run.table is None else list(run.table.columns)
    split = split_of(run.result.design.reading) or {}
    apart = (roles.treatment, roles.outcome, roles.id, split.get("column"))
    return [name for name in dict.fromkeys([*roles.features, *others]) if name not in apart]


def _bands(run: Run, rows: Rows, column: str) -> tuple[np.ndarray, list[str]]:
    def cut() -> tuple[np.ndarray, list[str]]:
        study = rows.study
        if column not in study.table and run.table is not None:
            study = replace(study, table=run.table)
        codes, names = bands(study.column(column), MOST_BANDS)
        return codes.astype(np.int8), names

    return run.remember(("bands", column), cut)


def warn_of_later_columns(run: Run, columns: list[str]) -> None:
    for column in columns:
        if column not in run.result.design.roles.features:
            later = f"“{column}” is not among the columns known before treatment."
            st.warning(markdown(f"{later} If the treatment could have changed it, these groups mislead."))
