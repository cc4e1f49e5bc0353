"""Estimates with their intervals: in words, as a table, and as dots on lines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import pandas as pd
import plotly.graph_objects as go

from liftscope.reporting import escape, theme
from liftscope.reporting.chart import wrapped
from liftscope.reporting.numbers import Units, decimals_for, titled

if TYPE_CHECKING:
    from liftscope.nuisance.scores import Estimate


def effect_of(estimate: Estimate, units: Units, *, signed: bool = True) -> str:
    """The estimate alone, to the decimals that its interval allows."""
    value = estimate.estimate if signed else abs(estimate.estimate)
    return units.effect(value, signed=signed, within=estimate.high - estimate.low)


def with_interval(estimate: Estimate, units: Units) -> str:
    return f"{effect_of(estimate, units)} (95% interval {units.interval(estimate.low, estimate.high)})"


def as_frame(estimates: Sequence[Estimate]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, estimates))


def rounded(values: pd.Series, size: float) -> pd.Series:
    """To three digits of `size`, for a table."""
    return values.round(max(decimals_for(size), 0))


def estimate_columns(table: pd.DataFrame, units: Units) -> dict[str, pd.Series]:
    """The columns `estimate`, `low` and `high`, titled and scaled for a reader."""
    size = (table["high"] - table["low"]).min() * units.factor
    titles = {"estimate": titled("Effect", units.effect_unit), "low": "Interval from", "high": "Interval to"}
    return {title: rounded(table[name] * units.factor, size) for name, title in titles.items()}


def hover_texts(table: pd.DataFrame, units: Units) -> list[str]:
    return [
        escape.plotly(f"{units.effect(value, within=high - low)} ({units.interval(low, high)})")
        for value, low, high in table[["estimate", "low", "high"]].to_numpy()
    ]


def dots(table: pd.DataFrame, units: Units, colour: str, *, upright: bool = False) -> go.Scatter:
    """Each estimate with its interval, at the place that the table's index gives."""
    estimate, low, high = (table[name] * units.factor for name in ("estimate", "low", "high"))
    whisker = {"array": high - estimate, "arrayminus": estimate - low, "color": colour}
    value, place = "yx" if upright else "xy"
    return go.Scatter(
        {value: estimate, place: table.index, f"error_{value}": {**whisker, "thickness": 2.5, "width": 0}},
        mode="markers",
        marker={"color": colour, "size": 12},
        hovertext=hover_texts(table, units),
        hoverinfo="text",
    )


def name_places(
    figure: go.Figure, labels: Sequence[object], *, upright: bool = False, width: int = 34
) -> None:
    """Name the places 0, 1, 2... By place, so that Plotly never reads a label as a number or a date."""
    ends = [-0.6, len(labels) - 0.4]
    (figure.update_xaxes if upright else figure.update_yaxes)(
        tickvals=list(range(len(labels))),
        ticktext=[wrapped(label, max(96 // len(labels), 9) if upright else width) for label in labels],
        range=ends if upright else ends[::-1],
        showgrid=False,
        zeroline=False,
    )


def mark_zero(figure: go.Figure, *, upright: bool = False) -> None:
    """The line of no effect. The axis always takes it in."""
    (figure.add_hline if upright else figure.add_vline)(0, line={"color": theme.MUTED, "width": 1}, opacity=1)
    (figure.update_yaxes if upright else figure.update_xaxes)(
        rangemode="tozero", showgrid=True, zeroline=False
    )


def estimates_figure(
    labels: Sequence[object], table: pd.DataFrame, units: Units, colours: Sequence[str]
) -> go.Figure:
    """A line for each label, from the columns `estimate`, `low` and `high`, with its figure written above."""
    figure, table = theme.blank_figure(height=140 + 56 * len(labels)), table.reset_index(drop=True)
    for place, row in table.dropna(subset="estimate").iterrows():
        text = escape.plotly(units.effect(row["estimate"], within=row["high"] - row["low"]))
        trace = dots(table.loc[[place]], units, colours[place])
        figure.add_trace(trace.update(mode="markers+text", text=[text], textposition="top center"))
    name_places(figure, labels)
    mark_zero(figure)
    return figure
