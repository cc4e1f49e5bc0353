"""Figures of the evidence behind a result."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from liftscope.reporting import escape, theme
from liftscope.reporting.chart import Chart, make_chart
from liftscope.reporting.effect_charts import groups_table, measured_and_predicted
from liftscope.reporting.effect_sentences import same_chance
from liftscope.reporting.estimates import (
    as_frame,
    estimate_columns,
    estimates_figure,
    mark_zero,
    name_places,
    rounded,
)
from liftscope.reporting.numbers import count, counted, percent, titled
from liftscope.reporting.subject import colour_of, quoted, quoted_arm, units_of
from liftscope.reporting.trust_sentences import BALANCED
from liftscope.spec import SMALLEST_GROUP

if TYPE_CHECKING:
    from liftscope.diagnostics.findings import ArmFindings
    from liftscope.study.study import Design

MOST_BALANCE_LINES = 12
SHARE_TICKS = np.array([0.01, 0.05, 0.1, 0.25, 0.5, 1])


def overlap_chart(design: Design, found: ArmFindings) -> Chart:
    """Each arm sums to 100%, and heights are square roots, so a thin tail of a huge arm still shows."""
    bins, figure = found.overlap, theme.blank_figure(height=420)
    for column, arm, side in (("treated", found.arm, 1), ("control", design.arms[0], -1)):
        rows = bins[column]
        figure.add_bar(
            x=(bins["low"] + bins["high"]) / 2,
            y=side * np.sqrt(rows / rows.sum()),
            width=(bins["high"] - bins["low"]) * 0.92,
            name=escape.plotly(f"{design.arm_name(arm)} ({count(rows.sum())})"),
            marker_color=colour_of(design, arm),
            hovertext=[
                f"{percent(low)} to {percent(high)}: {counted(number, 'row')}"
                for low, high, number in zip(bins["low"], bins["high"], rows, strict=True)
            ],
            hoverinfo="text",
        )
    above, below = (1.08 * np.abs(trace.y).max() for trace in figure.data)
    ticks = SHARE_TICKS[SHARE_TICKS != 0.05] if above + below > 1.2 else SHARE_TICKS
    figure.update_layout(barmode="overlay")
    figure.update_xaxes(tickformat="~%", range=[0, bins["high"].max()])
    figure.update_yaxes(
        tickvals=[*np.sqrt(ticks), *-np.sqrt(ticks)],
        ticktext=[f"{tick:.0%}" for tick in ticks] * 2,
        range=[-below, above],
    )
    table = pd.DataFrame(
        {
            "Chance from (%)": (100 * bins["low"]).round(3),
            "Chance to (%)": (100 * bins["high"]).round(3),
            f"Treated: {design.arm_name(found.arm)}": bins["treated"],
            f"Control: {design.arm_name(design.arms[0])}": bins["control"],
        }
    )
    reading = (
        "One bar above one bar is the best case: no column predicts who was treated."
        if same_chance(found)
        else "Wherever a bar above has a bar below, there are people to compare. Heights are on a "
        "square-root scale, so that small shares show."
    )
    return make_chart(
        "Who could have been in either arm (propensity overlap)",
        figure,
        table,
        x=f"Chance of getting {quoted_arm(design, found.arm)}, given what was known before",
        y="Share of each arm",
        note=reading,
    )


def balance_chart(design: Design, found: ArmFindings) -> Chart:
    balance = found.balance
    largest = balance[["before", "after"]].abs().max(axis=1).nlargest(MOST_BALANCE_LINES).index
    shown = balance.loc[sorted(largest)].reset_index(drop=True)
    figure = theme.blank_figure(height=170 + 30 * len(shown))
    figure.add_vrect(-BALANCED, BALANCED, fillcolor=theme.faded(theme.MUTED, 0.14), line_width=0, opacity=1)
    figure.add_scatter(
        x=shown[["before", "after"]].assign(gap=np.nan).to_numpy().ravel(),
        y=np.repeat(shown.index, 3),
        mode="lines",
        line={"color": theme.faded(theme.MUTED, 0.5), "width": 1.5},
        showlegend=False,
        hoverinfo="skip",
    )
    markers: dict[str, dict[str, object]] = {
        "before": {"symbol": "circle-open", "color": theme.MUTED, "line_width": 2},
        "after": {"color": colour_of(design, found.arm)},
    }
    for when, marker in markers.items():
        figure.add_scatter(
            x=shown[when],
            y=shown.index,
            name=f"{when.capitalize()} weighting",
            mode="markers",
            marker={**marker, "size": 11},
            hovertemplate="%{x:+.2f}<extra></extra>",
        )
    name_places(figure, shown["title"].tolist())
    mark_zero(figure)
    table = {
        "Column": balance["title"],
        **{f"{when.capitalize()} weighting": balance[when].round(3) for when in markers},
    }
    some = f" These are the {len(shown)} largest of {len(balance)}." if len(shown) < len(balance) else ""
    return make_chart(
        f"How {quoted_arm(design, found.arm)} and {quoted_arm(design, design.arms[0])} differ (balance)",
        figure,
        pd.DataFrame(table),
        x="Treated average less control average (standard deviations)",
        note=f"Differences inside the grey band are negligible.{some}",
    )


def adjustment_chart(design: Design, found: ArmFindings) -> Chart:
    units, average, colour = units_of(design), found.average, colour_of(design, found.arm)
    lines = {"Plain difference": average.plain, "Adjusted effect": average.effect}
    if average.on_treated != average.effect:
        lines["Adjusted effect on the treated"] = average.on_treated
    estimates = as_frame(list(lines.values()))
    return make_chart(
        f"{quoted_arm(design, found.arm)}: the plain difference beside the adjusted effect",
        estimates_figure(list(lines), estimates, units, [theme.MUTED, colour, colour]),
        pd.DataFrame({"Estimate": list(lines), **estimate_columns(estimates, units)}),
        x=units.effect_title,
        note="Lines are 95% intervals.",
    )


def groups_chart(design: Design, found: ArmFindings, *, smallest: int = SMALLEST_GROUP) -> Chart:
    units, groups = units_of(design), found.groups.copy()
    hidden = groups["treated"] + groups["control"] < smallest
    groups.loc[hidden, ["estimate", "low", "high"]] = np.nan
    labels = [str(place + 1) for place in range(len(groups))]
    if len(labels) > 1:
        labels[0], labels[-1] = "1 (most)", f"{labels[-1]} (least)"
    note = "Lines are 95% intervals. With a good model, the dots follow the diamonds."
    return make_chart(
        f"Measured against predicted effect of {quoted_arm(design, found.arm)}",
        measured_and_predicted(groups, labels, units, colour_of(design, found.arm)),
        groups_table(groups, labels, units),
        x="Groups of people, by how much the model expected them to benefit",
        y=units.effect_title,
        note=note + (f" Groups of fewer than {smallest} people are not shown." if hidden.any() else ""),
    )


def qini_chart(design: Design, found: ArmFindings, *, smallest: int = SMALLEST_GROUP) -> Chart:
    """Up is always better: where less is wanted, the curve counts the reduction."""
    units, colour, sign = units_of(design), colour_of(design, found.arm), design.roles.sign
    # The step from one point to the next is the outcome of the people between them.
    steps, people = len(found.qini) - 1, (found.groups["treated"] + found.groups["control"]).sum()
    stride = min(math.ceil(smallest * steps / people), steps)
    curve = found.qini.iloc[[*range(0, steps - stride + 1, stride), steps]]
    share, gain, random = curve["share"], sign * curve["gain"], sign * curve["random"]
    low, high = (sign * curve[end] for end in ("low", "high")[::sign])

    figure = theme.blank_figure(height=410)
    hover = "%{x:.0%} treated: %{y:,.3~r}<extra></extra>"
    figure.add_scatter(
        x=[*share, *share[::-1]],
        y=[*low, *high[::-1]],
        fill="toself",
        fillcolor=theme.faded(colour),
        mode="none",
        showlegend=False,
        hoverinfo="skip",
    )
    for name, values, line in (
        ("In the model's order, with a 95% band", gain, {"color": colour, "width": 3}),
        ("In random order", random, {"color": theme.MUTED, "dash": "dash"}),
    ):
        figure.add_scatter(x=share, y=values, name=name, mode="lines", line=line, hovertemplate=hover)
    figure.update_xaxes(tickformat=".0%")
    change = "gain" if units.higher_is_better else "reduction"
    columns = {"Model's order": gain, "Band from": low, "Band to": high, "Random order": random}
    table = {name: rounded(values, gain.abs().max()) for name, values in columns.items()}
    return make_chart(
        f"Giving {quoted_arm(design, found.arm)} to the most promising first (Qini curve)",
        figure,
        pd.DataFrame({"Share treated (%)": (100 * share).round(), **table}),
        x="Share of people treated",
        y=titled(f"Total {change} in {units.outcome}", "people" if units.binary else units.unit),
        note="Where the band is clear above the dashed line, choosing people beats treating a random share.",
    )


def confounding_chart(design: Design, found: ArmFindings) -> Chart | None:
    """None where there is nothing to explain away: a randomised study, or no clear effect."""
    hidden = found.sensitivity
    if hidden is None or not found.average.effect.excludes_zero:
        return None
    shares = {
        "Needed to erase the effect": hidden.to_erase,
        "Needed to put it in doubt": hidden.to_doubt,
        f"Strongest measured: {quoted(hidden.strongest_column)}": hidden.strongest,
    }
    colour, figure = colour_of(design, found.arm), theme.blank_figure(height=280)
    figure.add_bar(
        x=list(shares.values()),
        y=list(range(len(shares))),
        orientation="h",
        width=0.6,
        marker_color=[colour, theme.faded(colour, 0.55), theme.MUTED],
        text=[percent(share) for share in shares.values()],
        textposition="outside",
        hoverinfo="skip",
    )
    name_places(figure, list(shares))
    figure.update_xaxes(tickformat="~%", range=[0, 1.15 * max(shares.values())])
    return make_chart(
        "How strong a hidden cause would have to be (robustness value)",
        figure,
        pd.DataFrame(
            {"Cause": list(shares), "Share explained (%)": np.round(100 * np.array([*shares.values()]), 1)}
        ),
        x="Share of the unexplained variation, in both treatment and outcome",
    )
