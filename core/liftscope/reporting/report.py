"""The views as one HTML document. It holds summaries only, and contacts no host."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from liftscope.reporting.numbers import MINUS, count
from liftscope.reporting.report_summary import finding
from liftscope.reporting.subject import quoted, units_of
from liftscope.reporting.theme import PLOTLY_CONFIG
from liftscope.reporting.views.view import View
from liftscope.reporting.views.whole import all_views

if TYPE_CHECKING:
    from liftscope.analysis import Analysis


def render_report(analysis: "Analysis", views: Sequence[View] | None = None) -> str:
    result, design = analysis.result, analysis.result.design
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"cell": _cell, "plain": lambda figure: json.loads(figure.to_json())}
    template = environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))
    return template.render(
        title=f"The effect of {quoted(design.roles.treatment)} on {quoted(units_of(design).outcome)}",
        subject=" · ".join(filter(None, [design.reading.get("name"), f"{count(design.rows)} people"])),
        finding=finding(result),
        problems=[check for check in result.checks if check.severity == "problem"],
        views=views or all_views(analysis),
        version=version("liftscope"),
        config=PLOTLY_CONFIG,
        plotly=get_plotlyjs(),
    )


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:,.10g}".replace("-", MINUS) if isinstance(value, float) else str(value)
