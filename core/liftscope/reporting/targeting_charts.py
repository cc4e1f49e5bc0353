"""The profit curve, the policies side by side, and whom a list reaches."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import pandas as pd
import plotly.graph_objects as go

from liftscope.reporting import escape, theme
from liftscope.reporting.chart import Chart, make_chart
from liftscope.reporting.estimates import as_frame, dots, mark_zero, name_places, rounded
from liftscope.reporting.numbers import Units, count, percent, titled
from liftscope.reporting.subject import colour_of, quoted
from liftscope.reporting.targeting import money, option_name

if TYPE_CHECKING:
    from liftscope.policy.profit import Plan
    from liftscope.study.study import Design


def _policy_colour(design: Design) -> str:
    """With several arms the policy is none of them."""
    return theme.ARM_COLOURS[len(design.treated_arms) % len(theme.ARM_COLOURS) if len(design.arms) > 2 else 0]


def _amounts(table: pd.DataFrame, titles: dict[str, str]) -> dict[str, pd.Series]:
    size = table[list(titles)].abs().max().max()
    # Rounded like the profits, a spend could seem to pass the budget.
    return {
        title: table[name].round(2) if name == "spend" else rounded(table[name], size)
        for name, title in titles.items()
    }


def profit_chart(design: Design, plan: Plan) -> Chart:
    curve, prices, colour = plan.curve, plan.prices, _policy_colour(design)
    figure = theme.blank_figure(height=410)
    figure.add_scatter(
        x=[*curve["treated"], *curve["treated"][::-1]],
        y=[*curve["low"], *curve["high"][::-1]],
        fill="toself",
        fillcolor=theme.faded(colour, 0.16),
        mode="none",
        hoverinfo="skip",
        showlegend=False,
    )
    figure.add_scatter(
        x=curve["treated"],
        y=curve["profit"],
        name="Best prospects first",
        mode="lines",
        line={"color": colour, "width": 3},
        hovertext=[
            escape.plotly(f"{count(people)} treated: {money(profit, prices)}")
            for people, profit in zip(curve["treated"], curve["profit"], strict=True)
        ],
        hoverinfo="text",
    )
    _add_simple_policies(figure, design, plan)
    if math.isfinite(plan.targeted.profit.estimate):
        figure.add_scatter(
            x=[plan.targeted.treated],
            y=[plan.targeted.profit.estimate],
            mode="markers+text",
            text=["<b>This plan</b>"],
            textposition="top center",
            marker={"color": colour, "size": 15},
            cliponaxis=False,
            hoverinfo="skip",
            showlegend=False,
        )
    mark_zero(figure, upright=True)
    titles = {"spend": "Spend", "profit": "Profit", "low": "Interval from", "high": "Interval to"}
    notes = [
        "Measured on rows that the model did not see, with a 95% band. A dashed line treats people at "
        "random, from no one to everyone. The plan stops at the limit, or where the model expects no more "
        "gain; the curve's own peak is partly luck.",
        "To answer at once, rows with like predictions are pooled; every row still counts." * plan.pooled,
        f"Nobody unsupported is treated (about {count(plan.unsupported)})." * (plan.unsupported >= 0.5),
    ]
    return make_chart(
        "Profit by the number of people treated",
        figure,
        pd.DataFrame({"People treated": curve["treated"].round(), **_amounts(curve, titles)}),
        x=f"People treated, of {count(plan.people)}",
        y=titled("Profit against treating no one", prices.currency),
        note=" ".join(filter(None, notes)),
    )


def _add_simple_policies(figure: go.Figure, design: Design, plan: Plan) -> None:
    several = len(design.arms) > 2
    for option in plan.simple:
        if option.kind == "everyone":
            words = f"{option_name(design, option)}: {money(option.profit.estimate, plan.prices)}"
            figure.add_scatter(
                x=[0, option.treated],
                y=[0, option.profit.estimate],
                name=escape.plotly(f"{design.arm_name(option.arm)} at random" if several else "At random"),
                mode="lines+markers",
                line={"color": colour_of(design, option.arm) if several else theme.MUTED, "dash": "dash"},
                hovertext=["Treating no one: 0", escape.plotly(words)],
                hoverinfo="text",
            )


def policies_chart(design: Design, plan: Plan) -> Chart:
    options, units = [plan.targeted, *plan.simple], Units("", unit=plan.prices.currency)
    names = [option_name(design, one) + " (over the limit)" * (not one.allowed) for one in options]
    profits = as_frame([one.profit for one in options]).assign(spend=[one.spend for one in options])
    figure = theme.blank_figure(height=120 + 50 * len(options))
    for part, colour in ((profits[:1], _policy_colour(design)), (profits[1:], theme.MUTED)):
        shown = part.dropna()
        texts = [escape.plotly(money(one, plan.prices)) for one in shown["estimate"]]
        figure.add_trace(
            dots(shown, units, colour).update(mode="markers+text", text=texts, textposition="top center")
        )
    name_places(figure, names, width=48)
    mark_zero(figure)
    titles = {"spend": "Spend", "estimate": "Profit", "low": "Interval from", "high": "Interval to"}
    table = {"Policy": names, "People treated": [round(one.treated) for one in options]}
    return make_chart(
        "Targeting beside the policies that need no model",
        figure,
        pd.DataFrame(table | _amounts(profits, titles)),
        x=titled("Profit against treating no one", plan.prices.currency),
        note="Lines are 95% intervals. The policies are measured on the same people, so two that overlap can "
        "still differ clearly.",
    )


def reached_chart(design: Design, column: str, groups: pd.DataFrame) -> Chart:
    """`groups` is from `who_is_reached`. It shows choices, and no outcome."""
    figure, shares = theme.blank_figure(height=130 + 36 * len(groups)), groups["share"].map(percent)
    figure.add_bar(
        x=groups["share"],
        y=groups.index,
        orientation="h",
        marker_color=_policy_colour(design),
        text=shares,
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    name_places(figure, [f"{one.group} ({count(one.people)})" for one in groups.itertuples()])
    figure.update_xaxes(tickformat=".0%", range=[0, 1.08])
    table = {
        "Group": groups["group"],
        "People": groups["people"],
        "Treated": groups["treated"],
        "Share": shares,
    }
    barred = column in design.roles.barred
    return make_chart(
        f"Who is reached, by {quoted(column)}",
        figure,
        pd.DataFrame(table),
        x="Share of the group that is treated",
        note="The choice does not use this column. Shares can still differ, where the groups differ in the "
        "columns that it does use." * barred,
    )
