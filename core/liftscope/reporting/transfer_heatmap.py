"""Every pair of studies: their task affinity, or how far their effects agree."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from liftscope.reporting import escape, theme
from liftscope.reporting.chart import Chart, Plot, row_axis, wrapped
from liftscope.reporting.numbers import number

if TYPE_CHECKING:  # liftscope.transfer loads PyTorch
    from liftscope.transfer.summary import Transfer

MOST_LABELLED = 18  # with more columns, cells are too small for their text
FLOOR = "Chance alone"
MARK = "#e8590c"


def study_order(transfer: Transfer) -> list[str]:
    """The leaf order of a hierarchical clustering, starting from the end nearer the target."""
    between, names = transfer.sources.between, list(transfer.sources.studies)
    if len(names) > 2:
        apart = np.array([[getattr(between[a].get(b), "as_used", 1.0) for b in names] for a in names])
        tree = hierarchy.linkage(squareform(apart + apart.T, checks=False), "average", optimal_ordering=True)
        names = [names[at] for at in hierarchy.leaves_list(tree)]
    return names if names.index(transfer.closest) < len(names) / 2 else names[::-1]


def affinity_chart(transfer: Transfer, name: str) -> Chart:
    sources, order = transfer.sources, study_order(transfer)
    receivers = [transfer.distances, *(sources.between[study] for study in order)]
    cells = [[distances.get(source) for distances in receivers] for source in order]
    sizes = [transfer.size, *(sources.studies[study].size for study in order)]
    floors = list(map(sources.mean_null_distance, sizes))
    values = np.array([*([getattr(cell, "as_used", np.nan) for cell in line] for line in cells), floors])
    texts = [[f"{cell.as_used:.2f}{' ⇄' * cell.swapped}" if cell else "" for cell in line] for line in cells]
    texts.append([f"{floor:.2f}" for floor in floors])
    lenders, studies = [*order, FLOOR], [name, *order]
    scale = {"colorscale": theme.SEQUENTIAL, "zmin": 0, "zmax": max(np.nanmax(values), 0.3)}
    plot = _heatmap(values, texts, lenders, studies, "From {row} to {column}: {text}", "Distance", scale)
    plot.rule("y", len(order) - 0.5, width=3)
    _frame_source(plot, transfer, order)
    chosen = "source you picked" if transfer.picked else "closest source"
    note = (
        f"The first column is {name}, and the frame marks the {chosen}. Each cell says how far the row's "
        "study is from fitting the column's people, from 0 (the same) to 1. The last row is the noise floor: "
        "a distance that small comes by chance, even within one study."
    )
    if any("⇄" in text for line in texts for text in line):
        note += " ⇄ marks a pair that clearly fits better with its arms exchanged."
    return plot.chart(
        "Task affinity (CITA): darker is closer",
        _table(values, lenders, studies, "From"),
        note,
        x="To: the study that borrows",
        y="From: the study that lends",
    )


def agreement_chart(transfer: Transfer, name: str) -> Chart:
    usable = list(transfer.distances)
    order = [study for study in study_order(transfer) if study in usable]
    places = [usable.index(study) for study in order]
    values, studies = transfer.agreement.to_numpy()[np.ix_(places, [-1, *places])], [name, *order]
    texts = [[number(value, decimals=2) for value in line] for line in values]
    scale = {"colorscale": theme.DIVERGING, "zmin": -1, "zmax": 1}
    plot = _heatmap(values, texts, order, studies, "{row} and {column}: {text}", "Agreement", scale)
    _frame_source(plot, transfer, order)
    note = (
        f"Each study predicts an effect for every person in {name}: 1 is the same, 0 unrelated and −1 "
        f"opposite. The first column is what the rows of {name} say alone, roughly if they are few."
    )
    return plot.chart("How far the studies' effects agree", _table(values, order, studies, "With"), note)


def _heatmap(
    values: np.ndarray,
    texts: Sequence[Sequence[str]],
    rows: Sequence[str],
    columns: Sequence[str],
    hover: str,
    title: str,
    scale: dict[str, Any],
) -> Plot:
    """The first column is the target. `hover` is a format string, and `title` names the colour bar."""
    hovers = np.empty(values.shape, dtype=object)
    for i, j in np.ndindex(values.shape):
        hovers[i, j] = escape.plotly(hover.format(row=rows[i], column=columns[j], text=texts[i][j]))
    labelled = len(columns) <= MOST_LABELLED
    plot = Plot(min(190 + (38 if len(rows) < 12 else 28) * len(rows), 1_400))
    bar = {"thickness": 12, "outlinewidth": 0, "title": {"text": title}}
    plot.heatmap(values, texts, 2 * labelled, hovertext=hovers, hoverinfo="text", colorbar=bar, **scale)
    plot.x |= row_axis(columns, 14) | {"range": None}
    plot.x["ticktext"][0] = f"<b>{wrapped(columns[0], 14)}</b>"
    plot.y |= row_axis(rows, 28) | {"range": [len(rows) - 0.45, -0.55]}
    plot.rule("x", 0.5, width=3)
    return plot


def _frame_source(plot: Plot, transfer: Transfer, order: Sequence[str]) -> None:
    row = order.index(transfer.picked or transfer.closest)
    plot.shape("rect", {"color": MARK, "width": 4}, x0=-0.47, x1=0.5, y0=row - 0.5, y1=row + 0.5)


def _table(values: np.ndarray, rows: Sequence[str], columns: Sequence[str], corner: str) -> pd.DataFrame:
    table = pd.DataFrame(values.round(2), columns=[f"{columns[0]} (target)", *columns[1:]])
    table.insert(0, f"{corner} (study)", rows)
    return table
