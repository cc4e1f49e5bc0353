"""One look for every figure. The colours are mid-tones, so a figure reads on white and on near-black."""

from typing import Any

# Hues after Okabe and Ito's palette for colour-blind readers.
ARM_COLOURS = ("#2b7bd6", "#d97a00", "#009e73", "#c9649f", "#3aa0c9", "#c8481b", "#8a6fdf", "#9a8f1c")
CONTROL = "#848e9c"
ACCENT = ARM_COLOURS[0]
MUTED = "#848e9c"  # reference lines and comparators
GRID = "rgba(132, 142, 156, 0.2)"
SEQUENTIAL = ("#0b3d80", "#2b7bd6", "#9cc3f0", "#eef4fc")
DIVERGING = ("#c8481b", "#f3c9a0", "#f4f4f2", "#9cc3f0", "#1f63c6")
DASHED = {"color": MUTED, "width": 1.5, "dash": "dash"}

PLOTLY_CONFIG = {
    "showSendToCloud": False,
    "displaylogo": False,
    "modeBarButtons": [["toImage"]],
    "responsive": True,
}

_TEMPLATE_AXIS = {
    "gridcolor": GRID,
    "zeroline": False,
    "automargin": True,
    "ticklabelstandoff": 4,
    "title": {"standoff": 10},
}
# Streamlit overrides the template with its light or dark theme; the report uses it as it is.
_TEMPLATE = {
    "font": {"family": "Source Sans, system-ui, sans-serif", "color": "#17212f"},
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
    "colorway": ARM_COLOURS,
    "xaxis": _TEMPLATE_AXIS,
    "yaxis": _TEMPLATE_AXIS,
}
# These are outside the template, so they hold under Streamlit's themes too.
LAYOUT = {
    "template": {"layout": _TEMPLATE},
    "font": {"size": 14},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 14}},
    "hoverlabel": {"namelength": -1},
    "dragmode": False,
}
AXIS: dict[str, Any] = {"tickfont": {"size": 13}, "separatethousands": True, "exponentformat": "none"}
TITLE = {
    "font": {"size": 17, "weight": 600},
    **{"x": 0, "xref": "container", "xanchor": "left"},
    **{"y": 1, "yref": "container", "yanchor": "top"},
}


def faded(colour: str, opacity: float = 0.2) -> str:
    """A hex colour as translucent rgba."""
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {opacity})"
