"""Effects over time: by the periods since the start, and as the share that remains."""

import pandas as pd

from liftscope.diagnostics.findings import ArmFindings
from liftscope.reporting import theme
from liftscope.reporting.chart import Chart, Plot
from liftscope.reporting.estimates import estimate_columns
from liftscope.reporting.numbers import count, percent
from liftscope.reporting.subject import colour_of, quoted, quoted_arm, units_of
from liftscope.study.study import Design


def shown_over_time(design: Design, found: ArmFindings, smallest: int) -> pd.DataFrame:
    """Without what rests on fewer people than may be shown."""
    if (table := found.over_time) is None:
        return pd.DataFrame()
    if design.before_and_after:
        return table[table["units"] + design.arm_rows[0] >= smallest]
    return table if min(design.arm_rows[0], design.arm_rows[found.index]) >= smallest else table[:0]


def lags_chart(design: Design, found: ArmFindings, table: pd.DataFrame) -> Chart:
    units, plot, lines = units_of(design), Plot(380, upright=True), table.set_index("lag")
    sides = (
        ("Before the start", lines.index < 0, theme.MUTED),
        ("From the start", lines.index >= 0, colour_of(design, found.arm)),
    )
    for name, rows, colour in sides:
        if rows.any():
            plot.intervals(lines[rows], units, colour, name=name, size=10 if len(lines) < 40 else 5)
    plot.zero_line()
    plot.rule("x", -0.5)
    plot.x.update(tickformat="d", **{"dtick": 1} if len(lines) < 25 else {})
    return plot.chart(
        f"Effect of {quoted_arm(design, found.arm)} by the time since it began",
        {
            "Periods since the start": table["lag"],
            "Treated": table["units"],
            **estimate_columns(table, units),
        },
        "The grey points are the check: before the start there should be no effect. Lines are 95% intervals.",
        "Changes count from the last period before the start, so that one is zero."
        * (design.roles.pre_trend in (None, "none")),
        x=f"Periods of {quoted(design.roles.time)} since the start",
        y=units.effect_title,
    )


def remaining_chart(design: Design, found: ArmFindings, table: pd.DataFrame) -> Chart:
    plot, shares = Plot(380, upright=True), {}
    for column, arm in (("control", design.arms[0]), ("treated", found.arm)):
        name = design.arm_name(arm)
        hover = [
            f"{name}, day {count(day)}: {percent(one)}"
            for day, one in zip(table["day"], table[column], strict=True)
        ]
        plot.line(
            table["day"], table[column], {"color": colour_of(design, arm), "width": 3}, name=name, hover=hover
        )
        shares[f"{name} (%)"] = (100 * table[column]).round(1)
    plot.y.update(tickformat="~%", showgrid=True)
    return plot.chart(
        f"The share without a {quoted(design.roles.outcome)}, day by day",
        {"Day": table["day"], **shares, **estimate_columns(table, units_of(design))},
        "Both lines are adjusted to the same people (a survival curve). The gap at the end is the average "
        "effect.",
        x="Days into the window",
        y="Share remaining",
    )
