"""A figure with the table behind it: what a page and the report both show."""

import textwrap
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from liftscope.reporting import escape


@dataclass(frozen=True, eq=False)
class Chart:
    """`title`, `note` and the table are plain text. The figure carries the title too, for a slide."""

    title: str
    figure: go.Figure
    table: pd.DataFrame
    note: str = ""


def make_chart(
    title: str, figure: go.Figure, table: pd.DataFrame, *, x: str = "", y: str = "", note: str = ""
) -> Chart:
    """Finish a `theme.blank_figure` with its title and axis titles, all given as plain text."""
    lines = textwrap.wrap(title, 72) or [""]
    has_legend = figure.layout.showlegend is not False and any(
        trace.name and trace["showlegend"] is not False for trace in figure.data
    )
    figure.update_layout(
        title={
            "text": "<br>".join(map(escape.plotly, lines)),
            "font": {"size": 17, "weight": 600},
            **{"x": 0, "xref": "container", "xanchor": "left"},
            **{"y": 1, "yref": "container", "yanchor": "top"},
            "pad": {"l": 8, "t": 10 if len(lines) == 1 else 24},
        },
        showlegend=has_legend,
        margin_t=figure.layout.margin.t + 22 * (len(lines) - 1) + (24 if has_legend else 0),
    )
    for update, text in ((figure.update_xaxes, x), (figure.update_yaxes, y)):
        update(tickfont_size=13, title_font_size=14, separatethousands=True, exponentformat="none")
        if text:
            update(title_text=_axis_title(text, 38 if text is y else 90))
    return Chart(title, figure, table, note)


def _axis_title(text: str, width: int) -> str:
    """A title too long for one line has its unit on the next."""
    words, _, unit = text.rpartition(" (")
    if len(text) <= width or not words:
        return wrapped(text, width)
    return f"{wrapped(words, width)}<br>{wrapped('(' + unit, width)}"


def wrapped(text: object, width: int = 28) -> str:
    """A user's label, escaped for Plotly and broken into lines."""
    return "<br>".join(map(escape.plotly, textwrap.wrap(str(text), width)))
