"""Figures of the effects, drawn from bins and group summaries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from liftscope.reporting import escape, theme
from liftscope.reporting.chart import Chart, make_chart
from liftscope.reporting.estimates import (
    as_frame,
    dots,
    effect_of,
    estimate_columns,
    estimates_figure,
    mark_zero,
    name_places,
    rounded,
)
from liftscope.reporting.numbers import Units, count, counted, titled
from liftscope.reporting.subject import colour_of, quoted, quoted_arm, units_of

if TYPE_CHECKING:
    from liftscope.diagnostics.findings import ArmFindings
    from liftscope.study.study import Design

FEW_ROWS = 1_000  # below which narrow bars would show only chance
TRUTH_GROUPS = 20


def distribution_chart(design: Design, found: ArmFindings) -> Chart:
    units, colour, bins = units_of(design), colour_of(design, found.arm), found.distribution
    if bins["supported"].sum() < FEW_ROWS:
        bins = bins.groupby(bins.index // 2).agg(
            {"low": "min", "high": "max", "supported": "sum", "unsupported": "sum"}
        )
    low, high = bins["low"] * units.factor, bins["high"] * units.factor
    figure = theme.blank_figure(height=400)

    def add_bars(column: str, name: str, marker: dict[str, object]) -> None:
        # Each kind sums to 100%, so that a few supported rows still show beside many that are not.
        figure.add_bar(
            x=(low + high) / 2,
            y=bins[column] / bins[column].sum(),
            width=(high - low) * 0.92,
            name=f"{name} ({count(bins[column].sum())})",
            marker=marker,
            hovertext=[
                escape.plotly(f"{units.interval(start, end)}: {counted(rows, 'row')}")
                for start, end, rows in zip(bins["low"], bins["high"], bins[column], strict=True)
            ],
            hoverinfo="text",
        )

    if found.unsupported:
        hatched = {"shape": "/", "fgcolor": theme.MUTED, "fillmode": "overlay", "size": 6, "solidity": 0.2}
        add_bars("unsupported", "Unsupported", {"color": theme.faded(theme.MUTED), "pattern": hatched})
    shade = theme.faded(colour, 0.85 if found.heterogeneity.varies else 0.45)
    add_bars("supported", "Supported" if found.unsupported else "People", {"color": shade})
    _mark_average(figure, found, units)
    if low.min() < 0 < high.max():
        line = {"color": theme.MUTED, "width": 1}
        figure.add_shape(type="line", x0=0, x1=0, y0=0, y1=0.84, yref="paper", line=line, opacity=1)
    figure.update_layout(barmode="overlay", showlegend=bool(found.unsupported))
    figure.update_yaxes(tickformat="~%", range=[0, 1.22 * max(trace.y.max() for trace in figure.data[:-1])])

    size = (high - low).min() * 10
    table = pd.DataFrame(
        {
            titled("Effect from", units.effect_unit): rounded(low, size),
            "Effect to": rounded(high, size),
            "People": bins["supported"],
            **({"Unsupported": bins["unsupported"]} if found.unsupported else {}),
        }
    )
    notes = [
        f"Further {'right' if units.higher_is_better else 'left'} is better.",
        "Each person's effect comes from a model that did not see their row.",
        "" if found.heterogeneity.varies else "The spread may be only noise.",
        "Unsupported rows have nobody to be compared with: theirs are guesses." if found.unsupported else "",
    ]
    return make_chart(
        f"Effect of {quoted_arm(design, found.arm)} for each person (CATE)",
        figure,
        table,
        x=units.effect_title,
        y="Share of each kind of row" if found.unsupported else "Share of people",
        note=" ".join(filter(None, notes)),
    )


def _mark_average(figure: go.Figure, found: ArmFindings, units: Units) -> None:
    """A dot and its interval above the bars."""
    effect, top = found.average.effect, max(trace.y.max() for trace in figure.data)
    mark = dots(as_frame([effect]).set_axis([1.08 * top]), units, theme.MUTED)
    label = escape.plotly(f"Average {effect_of(effect, units)}, with its 95% interval")
    figure.add_trace(
        mark.update(
            mode="markers+text", text=[label], textposition="top center", showlegend=False, cliponaxis=False
        )
    )
    middle = effect.estimate * units.factor
    line = {"color": theme.MUTED, "width": 1.5, "dash": "dash"}
    figure.add_shape(type="line", x0=middle, x1=middle, y0=0, y1=1.08 * top, line=line, opacity=1)


def averages_chart(design: Design, arms: Sequence[ArmFindings]) -> Chart:
    units, estimates = units_of(design), as_frame([one.average.effect for one in arms])
    names = [design.arm_name(one.arm) for one in arms]
    figure = estimates_figure(names, estimates, units, [colour_of(design, one.arm) for one in arms])
    table = {
        "Treatment": names,
        **estimate_columns(estimates, units),
        "People": [one.average.rows for one in arms],
    }
    return make_chart(
        f"Average effect against {quoted_arm(design, design.arms[0])}",
        figure,
        pd.DataFrame(table),
        x=units.effect_title,
        note="Lines are 95% intervals. One that crosses zero could be no effect.",
    )


def measured_and_predicted(
    groups: pd.DataFrame, labels: Sequence[str], units: Units, colour: str
) -> go.Figure:
    """Upright intervals for the lines of `group_effects`, with the model's mean prediction beside each."""
    figure, groups = theme.blank_figure(height=410), groups.reset_index(drop=True)
    measured = dots(groups.dropna(subset="estimate"), units, colour, upright=True)
    figure.add_trace(measured.update(name="Measured, with its interval"))
    figure.add_scatter(
        x=groups.index + 0.018 * len(groups),
        y=groups["predicted"] * units.factor,
        name="Predicted by the model",
        mode="markers",
        marker={"symbol": "diamond-open", "size": 10, "color": theme.MUTED, "line_width": 2},
        hovertext=[escape.plotly(units.effect(value)) for value in groups["predicted"]],
        hoverinfo="text",
    )
    name_places(figure, labels, upright=True)
    mark_zero(figure, upright=True)
    return figure


def groups_table(groups: pd.DataFrame, labels: Sequence[str], units: Units) -> pd.DataFrame:
    predicted = groups["predicted"] * units.factor
    return pd.DataFrame(
        {
            "Group": labels,
            "People": groups["rows"],
            **estimate_columns(groups, units),
            "Predicted": rounded(predicted, predicted.abs().max()),
            **({"Unsupported": groups["unsupported"]} if groups["unsupported"].any() else {}),
        }
    )


def along_chart(design: Design, found: ArmFindings, column: str, groups: pd.DataFrame) -> Chart:
    """`groups` is from `group_effects`, with predictions."""
    units, labels = units_of(design), groups["group"].tolist()
    groups = groups.assign(predicted=groups["predicted"].where(groups["estimate"].notna()))
    figure = measured_and_predicted(groups, labels, units, colour_of(design, found.arm))
    average = found.average.effect.estimate * units.factor
    figure.add_scatter(
        x=[-0.6, len(labels) - 0.4],
        y=[average, average],
        name="Average effect",
        mode="lines",
        line={"color": theme.MUTED, "width": 1.5, "dash": "dash"},
        hoverinfo="skip",
    )
    note = "Lines are 95% intervals, widened to allow for looking at several groups."
    if not found.heterogeneity.varies:
        note = f"There is no evidence that the effect varies, so gaps between groups may be chance. {note}"
    for place, group in enumerate(groups.itertuples()):
        if np.isnan(group.estimate):
            reason = "unsupported" if group.unsupported > group.rows else "too few<br>to show"
            figure.add_annotation(x=place, y=0.5, yref="paper", text=reason, showarrow=False, opacity=0.7)
    if groups["unsupported"].any():
        note += " Unsupported rows are left out."
    return make_chart(
        f"Effect of {quoted_arm(design, found.arm)} by {quoted(column)}",
        figure,
        groups_table(groups, labels, units),
        x=str(column),
        y=units.effect_title,
        note=note,
    )


def typical_error(estimated: pd.Series, true: pd.Series) -> float:
    """Root mean squared error over the rows that have an estimate."""
    return float(np.sqrt(((estimated - true) ** 2).mean()))


def truth_chart(design: Design, found: ArmFindings, estimated: pd.Series, true: pd.Series) -> Chart:
    """For simulated data. People are grouped by their true effect."""
    units, colour = units_of(design), colour_of(design, found.arm)
    pairs = pd.DataFrame({"true": true, "estimated": estimated}).dropna() * units.factor
    grouped = pairs.groupby(np.ceil(pairs["true"].rank(pct=True) * TRUTH_GROUPS))
    points = grouped.mean().assign(
        low=grouped["estimated"].quantile(0.1), high=grouped["estimated"].quantile(0.9)
    )
    ends = [points.min().min(), points.max().max()]
    figure = theme.blank_figure(height=430)
    figure.add_scatter(
        x=[*points["true"], *points["true"][::-1]],
        y=[*points["low"], *points["high"][::-1]],
        name="Eight in ten estimates",
        fill="toself",
        fillcolor=theme.faded(colour),
        mode="none",
        hoverinfo="skip",
    )
    line = {"color": theme.MUTED, "dash": "dash", "width": 1.5}
    figure.add_scatter(x=ends, y=ends, name="A perfect estimate", mode="lines", line=line, hoverinfo="skip")
    figure.add_scatter(
        x=points["true"],
        y=points["estimated"],
        name="Mean estimate",
        mode="lines+markers",
        marker={"color": colour, "size": 8},
        hovertemplate="True %{x:,.3~r}, estimated %{y:,.3~r}<extra></extra>",
    )
    titles = ["True effect", "Mean estimate", "10th percentile", "90th percentile"]
    error, flat = typical_error(estimated, true), float(true[estimated.notna()].std())
    return make_chart(
        f"Estimated against true effect of {quoted_arm(design, found.arm)}",
        figure,
        rounded(points, ends[1] - ends[0]).set_axis(titles, axis=1).reset_index(drop=True),
        x=titled("True effect", units.effect_unit),
        y=titled("Estimated effect", units.effect_unit),
        note=f"The data is simulated, so the true average is known: {units.effect(float(true.mean()))}. "
        f"A person's estimate is typically off by {units.effect(error, signed=False)}; giving everyone "
        f"the true average would be off by {units.effect(flat, signed=False)}.",
    )
