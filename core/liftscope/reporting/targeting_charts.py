"""The profit curve, the policies side by side, and whom a list reaches."""

import math

import pandas as pd

from liftscope.policy.profit import Plan
from liftscope.reporting import escape, theme
from liftscope.reporting.chart import Chart, Plot, row_axis
from liftscope.reporting.estimates import BOUNDS, as_frame, rounded
from liftscope.reporting.numbers import Units, count, percent, titled
from liftscope.reporting.subject import colour_of, quoted
from liftscope.reporting.targeting import gain_name, gain_unit, money, option_name
from liftscope.study.study import Design


def _policy_colour(design: Design) -> str:
    """The treated arm's colour, or with several arms the first unused one."""
    return theme.ARM_COLOURS[len(design.treated_arms) % len(theme.ARM_COLOURS) if len(design.arms) > 2 else 0]


def _gain_title(design: Design, plan: Plan) -> str:
    name = gain_name(design, plan.prices)
    return name[0].upper() + name[1:]


def _money_columns(table: pd.DataFrame, profit: str, title: str) -> dict[str, pd.Series]:
    titles = {"spend": "Spend", profit: title, **BOUNDS}
    size = table[list(titles)].abs().max().max()
    # Spend keeps its cents: coarser rounding could put it over the budget.
    return {
        title: table[name].round(2) if name == "spend" else rounded(table[name], size)
        for name, title in titles.items()
    }


def profit_chart(design: Design, plan: Plan) -> Chart:
    curve, prices, colour = plan.curve, plan.prices, _policy_colour(design)
    plot, chosen, several = Plot(410, upright=True), plan.targeted, len(design.arms) > 2
    plot.band(curve["treated"], curve["low"], curve["high"], theme.faded(colour, 0.16))
    hover = [f"{count(row.treated)} treated: {money(row.profit, prices)}" for row in curve.itertuples()]
    style = {"color": colour, "width": 3}
    plot.line(curve["treated"], curve["profit"], style, name="Best prospects first", hover=hover)
    for option in plan.simple:
        if option.kind == "everyone":
            profit = option.profit.estimate
            plot.line(
                [0, option.treated],
                [0, profit],
                {"color": colour_of(design, option.arm) if several else theme.MUTED, "dash": "dash"},
                name=f"{design.arm_name(option.arm)} at random" if several else "At random",
                mode="lines+markers",
                hover=["Treating no one: 0", f"{option_name(design, option)}: {money(profit, prices)}"],
            )
    if math.isfinite(chosen.profit.estimate):
        point = {"x": [chosen.treated], "y": [chosen.profit.estimate]}
        plot.points({"color": colour, "size": 15}, text=["<b>This plan</b>"], cliponaxis=False, **point)
    plot.zero_line()
    title = _gain_title(design, plan)
    return plot.chart(
        f"{title} by the number of people treated",
        {"People treated": curve["treated"].round(), **_money_columns(curve, "profit", title)},
        "Measured on rows that the model did not see, with a 95% band. A dashed line treats people at "
        "random, from no one to everyone. The plan stops at the limit, or where the model expects no more "
        "gain; the curve's own peak is partly luck.",
        "To answer at once, rows with like predictions are pooled; every row still counts." * plan.pooled,
        f"Nobody unsupported is treated (about {count(plan.unsupported)})." * (plan.unsupported >= 0.5),
        x=f"People treated, of {count(plan.people)}",
        y=titled(f"{title} against treating no one", gain_unit(prices)),
    )


def policies_chart(design: Design, plan: Plan) -> Chart:
    options, units = [plan.targeted, *plan.simple], Units("", unit=gain_unit(plan.prices))
    names = [option_name(design, one) + " (over the limit)" * (not one.allowed) for one in options]
    profits = as_frame([one.profit for one in options]).assign(spend=[one.spend for one in options])
    plot, treated = Plot(120 + 50 * len(options)), [round(one.treated) for one in options]
    for part, colour in ((profits[:1].dropna(), _policy_colour(design)), (profits[1:].dropna(), theme.MUTED)):
        labels = [escape.plotly(money(one, plan.prices)) for one in part["estimate"]]
        plot.intervals(part, units, colour, text=labels)
    plot.categories(names, width=48)
    title = _gain_title(design, plan)
    return plot.chart(
        "Targeting beside the policies that need no model",
        {"Policy": names, "People treated": treated, **_money_columns(profits, "estimate", title)},
        "Lines are 95% intervals. The policies are measured on the same people, so two that overlap can "
        "still differ clearly.",
        x=titled(f"{title} against treating no one", gain_unit(plan.prices)),
    )


def reached_chart(design: Design, column: str, groups: pd.DataFrame) -> Chart:
    """`groups` is from `who_is_reached`. No outcome is shown, so small groups need not be hidden."""
    plot = Plot(130 + 36 * len(groups))
    plot.share_bars(groups["share"], _policy_colour(design), at=groups.index)
    plot.y |= row_axis([f"{one.group} ({count(one.people)})" for one in groups.itertuples()])
    plot.x.update(tickformat=".0%", range=[0, 1.08])
    table = groups[["group", "people", "treated"]].assign(share=groups["share"].map(percent))
    barred = column in design.roles.barred
    return plot.chart(
        f"Who is reached, by {quoted(column)}",
        table.rename(columns=str.capitalize),
        "The ranking does not use this column. Shares can still differ, where the groups differ in the "
        "columns that it does use." * barred,
        x="Share of the group that is treated",
    )
