"""A figure with the table behind it, and the builder that every chart is drawn with."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from liftscope.reporting import escape, theme
from liftscope.reporting.estimates import effect_of
from liftscope.reporting.numbers import Units, percent, sentences


@dataclass(frozen=True, eq=False)
class Chart:
    """`title`, `note` and the table are plain text. The figure repeats the title, for exported images."""

    title: str
    figure: go.Figure
    table: pd.DataFrame
    note: str = ""


class Plot:
    """Collects Plotly attributes in dicts, because updating a `go.Figure` step by step is slow.

    Values run along x and categories down y, or the other way round if `upright`.
    """

    def __init__(self, height: int, *, upright: bool = False, **layout: Any) -> None:
        self.upright, self.layout = upright, {**theme.LAYOUT, "height": height, **layout}
        self.x, self.y = dict(theme.AXIS), dict(theme.AXIS)
        self.traces: list[dict[str, Any]] = []
        self.shapes: list[dict[str, Any]] = []

    def add(self, kind: str, *, name: str = "", hover: Iterable[str] | None = None, **trace: Any) -> None:
        """Add a trace. `name` and `hover` are plain text; only named traces are in the legend."""
        trace |= {"name": escape.plotly(name)} if name else {"showlegend": False}
        if hover is not None:
            trace |= {"hovertext": list(map(escape.plotly, hover)), "hoverinfo": "text"}
        elif "hovertemplate" not in trace:
            trace.setdefault("hoverinfo", "skip")
        self.traces.append({"type": kind, **trace})

    def line(self, x: Any, y: Any, style: dict[str, Any], *, mode: str = "lines", **trace: Any) -> None:
        self.add("scatter", x=x, y=y, mode=mode, line=style, **trace)

    def points(self, marker: dict[str, Any], *, text: Iterable[str] | None = None, **trace: Any) -> None:
        """Markers, with any `text` written above them."""
        if text is not None:
            trace |= {"mode": "markers+text", "text": list(text), "textposition": "top center"}
        self.add("scatter", **{"mode": "markers", "marker": marker, **trace})

    def band(self, x: Any, low: Any, high: Any, fill: str, name: str = "") -> None:
        outline = {"x": [*x, *x[::-1]], "y": [*low, *high[::-1]]}
        self.add("scatter", name=name, fill="toself", fillcolor=fill, mode="none", **outline)

    def histogram(self, low: pd.Series, high: pd.Series, heights: pd.Series, **trace: Any) -> None:
        self.add("bar", x=(low + high) / 2, y=heights, width=(high - low) * 0.92, **trace)

    def heatmap(self, values: Any, text: Any, gap: int, **trace: Any) -> None:
        """Without a gap between them, the cells are too small to show their text."""
        written = {"text": text, "texttemplate": "%{text}" if gap else None, "textfont_size": 13}
        self.add("heatmap", z=values, xgap=gap, ygap=gap, **written, **trace)

    def bars(self, values: Any, colour: Any, *, at: Any = None, **trace: Any) -> None:
        """Horizontal bars at the positions `at`, by default 0, 1, 2..."""
        at = np.arange(len(values)) if at is None else at
        self.add("bar", x=values, y=at, orientation="h", marker={"color": colour}, **trace)

    def share_bars(self, shares: Any, colour: Any, **trace: Any) -> None:
        """Bars that are labelled with their percentages."""
        labels = list(map(percent, shares))
        self.bars(shares, colour, text=labels, textposition="outside", cliponaxis=False, **trace)

    def intervals(
        self, table: pd.DataFrame, units: Units, colour: str, *, size: int = 12, **trace: Any
    ) -> None:
        """The columns `estimate`, `low` and `high` as dots with whiskers, positioned by the table's index."""
        estimate, low, high = (table[name].to_numpy() * units.factor for name in ("estimate", "low", "high"))
        whisker = {"array": high - estimate, "arrayminus": estimate - low, "thickness": 2.5, "width": 0}
        value, position = "yx" if self.upright else "xy"
        trace |= {value: estimate, position: table.index, f"error_{value}": {**whisker, "color": colour}}
        hover = (
            f"{effect_of(row, units)} ({units.interval(row.low, row.high)})" for row in table.itertuples()
        )
        self.points({"color": colour, "size": size}, **{"hover": hover, **trace})

    def shape(self, kind: str, line: dict[str, Any], **attributes: Any) -> None:
        # Streamlit's template makes shapes translucent unless they say otherwise.
        self.shapes.append({"type": kind, "line": line, "opacity": 1, **attributes})

    def rule(self, axis: str, at: float, width: int = 1) -> None:
        """A reference line right across the plot, at this value of the axis "x" or "y"."""
        other = "y" if axis == "x" else "x"
        ends: dict[str, Any] = {f"{axis}0": at, f"{axis}1": at, f"{other}0": 0, f"{other}1": 1}
        ends[f"{other}ref"] = f"{other} domain"
        self.shape("line", {"color": theme.MUTED, "width": width}, **ends)

    def zero_line(self) -> None:
        """Mark zero on the value axis, and keep it in range."""
        self.rule("y" if self.upright else "x", 0)
        (self.y if self.upright else self.x).update(rangemode="tozero", showgrid=True, zeroline=False)

    def categories(self, labels: Sequence[object], *, width: int = 34) -> None:
        """Label the positions 0, 1, 2... of the category axis, and mark zero on the value axis."""
        if self.upright:
            self.x |= column_axis(labels)
        else:
            self.y |= row_axis(labels, width)
        self.zero_line()

    def chart(self, title: str, table: Any, *notes: str, x: str = "", y: str = "") -> Chart:
        """Finish the figure. `table` is a DataFrame or a dict of columns; the rest is plain text."""
        heading, legend = wrapped(title, 72), any("name" in trace for trace in self.traces)
        breaks = heading.count("<br>")
        layout = self.layout | {
            "title": {**theme.TITLE, "text": heading, "pad": {"l": 8, "t": 24 if breaks else 10}},
            "margin": {"l": 8, "r": 16, "t": 56 + 22 * breaks + 24 * legend, "b": 8},
            "showlegend": legend,
            "shapes": self.shapes,
            "xaxis": self.x | _axis_title(x, 90),
            "yaxis": self.y | _axis_title(y, 38),
        }
        return Chart(title, go.Figure(self.traces, layout), pd.DataFrame(table), sentences(*notes))


def row_axis(labels: Sequence[object], width: int = 34) -> dict[str, Any]:
    """A y axis labelled at 0, 1, 2..., so that Plotly cannot read a label as a number or a date."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [wrapped(label, width) for label in labels]}
    return {**ticks, "range": [len(labels) - 0.4, -0.6], "showgrid": False, "zeroline": False}


def column_axis(labels: Sequence[object]) -> dict[str, Any]:
    return row_axis(labels, max(96 // len(labels), 9)) | {"range": [-0.6, len(labels) - 0.4]}


def forest_plot(labels: Sequence[object], table: pd.DataFrame, units: Units, colours: Sequence[str]) -> Plot:
    """One labelled interval for each row of `table`."""
    plot = Plot(140 + 56 * len(labels))
    for at, row in enumerate(table.itertuples()):
        if not np.isnan(row.estimate):
            plot.intervals(
                table[at : at + 1], units, colours[at], text=[escape.plotly(effect_of(row, units))]
            )
    plot.categories(labels)
    return plot


def _axis_title(text: str, width: int) -> dict[str, Any]:
    """A title too long for one line breaks before its unit."""
    words, _, unit = text.rpartition(" (")
    lines = [words, f"({unit}"] if len(text) > width and words else [text]
    broken = "<br>".join(wrapped(line, width) for line in lines)
    return {"title": {"text": broken or None, "font": {"size": 14}}}


def wrapped(text: object, width: int) -> str:
    """Plain text, escaped for Plotly and broken into lines."""
    return "<br>".join(map(escape.plotly, textwrap.wrap(str(text), width)))
