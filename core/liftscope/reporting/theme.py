"""One look for every figure. The colours are mid-tones, so a figure reads on white and on near-black."""

from collections.abc import Hashable, Sequence
from itertools import cycle

import plotly.graph_objects as go

# Hues after Okabe and Ito's palette for colour-blind readers.
ARM_COLOURS = ("#2b7bd6", "#d97a00", "#009e73", "#c9649f", "#3aa0c9", "#c8481b", "#8a6fdf", "#9a8f1c")
CONTROL = "#848e9c"
ACCENT = ARM_COLOURS[0]
# Reference lines, and whatever is shown only for comparison.
MUTED = "#848e9c"
GRID = "rgba(132, 142, 156, 0.2)"
SEQUENTIAL = ("#0b3d80", "#2b7bd6", "#9cc3f0", "#eef4fc")
DIVERGING = ("#c8481b", "#f3c9a0", "#f4f4f2", "#9cc3f0", "#1f63c6")

PLOTLY_CONFIG = {
    "showSendToCloud": False,
    "displaylogo": False,
    "modeBarButtons": [["toImage"]],
    "responsive": True,
}

_AXIS = {
    "gridcolor": GRID,
    "zeroline": False,
    "automargin": True,
    "ticklabelstandoff": 4,
    "title": {"standoff": 10},
}
# The dashboard lays its light or dark theme over this; the report shows it as it is.
_TEMPLATE = go.layout.Template(
    layout={
        "font": {"family": "Source Sans, system-ui, sans-serif", "color": "#17212f"},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "colorway": ARM_COLOURS,
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
)


def arm_colours(arms: Sequence[Hashable]) -> dict[Hashable, str]:
    """A colour for each of a study's arms, given in the study's order: control first."""
    return {arms[0]: CONTROL, **dict(zip(arms[1:], cycle(ARM_COLOURS)))}


def faded(colour: str, opacity: float = 0.2) -> str:
    """A band's or a fill's shade of a hex colour."""
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {opacity})"


def blank_figure(*, height: int = 380) -> go.Figure:
    """An empty figure in the house style, with type large enough for a projector."""
    return go.Figure(
        layout={
            "template": _TEMPLATE,
            "height": height,
            "font": {"size": 14},
            "margin": {"l": 8, "r": 16, "t": 56, "b": 8},
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 14}},
            "hoverlabel": {"namelength": -1},
            "dragmode": False,
        }
    )
