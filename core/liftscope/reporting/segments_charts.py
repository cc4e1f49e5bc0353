"""Figures of segments, drivers, the effect by two columns, and one person's effect."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from liftscope.policy.drivers import Driver, Explanation
from liftscope.policy.segments import Segmentation
from liftscope.reporting import escape, theme
from liftscope.reporting.chart import Chart, Plot, column_axis, forest_plot, row_axis, wrapped
from liftscope.reporting.estimates import as_frame, effect_of, estimate_columns, rounded
from liftscope.reporting.numbers import count, percent, titled
from liftscope.reporting.segments import shown_segments
from liftscope.reporting.subject import colour_of, quoted, quoted_arm, units_of
from liftscope.spec import SMALLEST_GROUP, Label
from liftscope.study.bands import spell
from liftscope.study.study import Design

MOST_NAMED_COLUMNS = 6


def segments_chart(design: Design, found: Segmentation, *, smallest: int = SMALLEST_GROUP) -> Chart:
    units, shown = units_of(design), shown_segments(found, smallest)
    estimates = as_frame([one.effect for one in shown]).reindex(columns=["estimate", "low", "high"])
    plot = forest_plot(shown, estimates, units, [colour_of(design, found.arm)] * len(shown))
    labels = [
        f"<b>{wrapped(one.rule, 48)}</b><br>{percent(one.share)} of people ({count(one.rows)})"
        for one in shown
    ]
    lines = max((label.count("<br>") + 1 for label in labels), default=2)
    plot.y.update(ticktext=labels, ticklabelstandoff=12)
    plot.layout["height"] = 140 + (30 + 19 * lines) * len(shown)
    unsupported = [one.unsupported for one in shown]
    table = {
        "Rule": [one.rule for one in shown],
        "People": [one.rows for one in shown],
        **estimate_columns(estimates, units),
        "Measured on": [one.measured_on for one in shown],
        **({"Unsupported": unsupported} if any(unsupported) else {}),
    }
    return plot.chart(
        f"Measured effect of {quoted_arm(design, found.arm)} in each segment",
        table,
        "Lines are 95% intervals, widened to allow for looking at several segments.",
        "The effects leave out unsupported rows." * any(unsupported),
        f"Segments measured on fewer than {count(smallest)} people are hidden."
        * (len(shown) < len(found.segments)),
        x=units.effect_title,
    )


def drivers_chart(design: Design, arm: Label, drivers: Sequence[Driver]) -> Chart:
    units, plot = units_of(design), Plot(150 + 40 * len(drivers), barmode="overlay")
    sizes = pd.Series([one.size * units.factor for one in drivers])
    for confirmed, name, colour in (
        (True, "Confirmed on held-out rows", colour_of(design, arm)),
        (False, "May be noise", theme.faded(theme.MUTED, 0.45)),
    ):
        if places := [at for at, one in enumerate(drivers) if one.confirmed == confirmed]:
            plot.share_bars([drivers[at].share for at in places], colour, at=places, name=name, width=0.62)
    plot.categories([f"{one.column}{' (barred from targeting)' * one.barred}" for one in drivers])
    plot.x.update(tickformat=".0%", range=[0, 1.1 * drivers[0].share])
    table = {
        "Column": [one.column for one in drivers],
        titled("Spread in the effect due to the column", units.effect_unit): rounded(sizes, sizes.max()),
        "Share of the differences": [percent(one.share) for one in drivers],
        "Confirmed": ["Yes" if one.confirmed else "No" for one in drivers],
    }
    return plot.chart(
        f"What makes the effect of {quoted_arm(design, arm)} differ",
        table,
        "From how far predicted effects move when a column is shuffled in a random sample of people. "
        "Predicting the outcome does not make a column a driver. A driver marks who "
        "responds; it need not be the reason.",
        x="Share of the differences in effect",
    )


def grid_chart(design: Design, arm: Label, down: str, across: str, cells: pd.DataFrame) -> Chart:
    """`cells` is from `effect_grid`."""
    units, plot = units_of(design), Plot(170 + 62 * len(cells.index.levels[0]))
    heights = cells["estimate"].unstack() * units.factor
    # The scale reaches past the data, so that cells stay pale enough to read text on.
    reach = 1.7 * float(np.nan_to_num(heights.abs().max().max())) or 1.0

    def text(cell: pd.Series) -> str:
        if np.isnan(cell["estimate"]):
            return "unsupported" if cell["unsupported"] > cell["rows"] else "too few" if cell["rows"] else ""
        value = escape.plotly(effect_of(cell, units))
        clear = cell["low"] > 0 or cell["high"] < 0
        interval = escape.plotly(units.interval(cell["low"], cell["high"]))
        return f"<b>{value} ●</b><br>{interval}" if clear else f"{value}<br>{interval}"

    scale = {"colorscale": theme.DIVERGING[:: design.roles.sign], "zmin": -reach, "zmax": reach}
    texts = cells.apply(text, axis=1).unstack().to_numpy()
    plot.heatmap(heights.to_numpy(), texts, 3, showscale=False, **scale)
    plot.y |= row_axis(cells["down"].unstack()[0].tolist(), 20)
    plot.x |= column_axis(cells["across"].unstack().iloc[0].tolist())
    table = pd.DataFrame({"People": cells["rows"], **estimate_columns(cells, units)})
    for place, (name, side) in enumerate(((down, "down"), (across, "across"))):
        table.insert(place, f"{name} (group)", cells[side])
    return plot.chart(
        f"Effect of {quoted_arm(design, arm)} by {quoted(down)} and {quoted(across)}",
        table.reset_index(drop=True),
        f"{units.effect_title}: blue is better and red is worse. The 95% intervals hold for all the "
        "cells together; a dot marks a cell whose effect is clearly not zero.",
        x=str(across),
        y=str(down),
    )


def explanation_chart(design: Design, arm: Label, person: Explanation) -> Chart:
    units, moves = units_of(design), person.moves["move"]
    named = min(int(np.sum(moves.abs() > moves.abs().sum() / 100)), MOST_NAMED_COLUMNS)
    first, rest = person.moves[:named], person.moves[named:]
    labels = [
        f"{name}: {_format_value(value)}" for name, value in zip(first["column"], first["value"], strict=True)
    ]
    labels = ["People in general", *labels, *["All other columns"] * (len(rest) > 0), "This person"]
    steps = [person.typical, *first["move"], *[rest["move"].sum()] * (len(rest) > 0), person.effect]
    size, plot = max(map(abs, steps)) / 2, Plot(130 + 36 * len(labels))
    worse, better = theme.DIVERGING[0], theme.ACCENT
    rising, falling = (better, worse)[:: design.roles.sign]
    plot.add(
        "waterfall",
        orientation="h",
        x=[step * units.factor for step in steps],
        y=list(range(len(steps))),
        measure=["absolute", *["relative"] * (len(steps) - 2), "total"],
        text=[escape.plotly(units.effect(step, within=size)) for step in steps],
        textposition="outside",
        cliponaxis=False,
        increasing_marker_color=rising,
        decreasing_marker_color=falling,
        totals_marker_color=theme.MUTED,
        connector_line={"color": theme.GRID},
    )
    plot.categories(labels, width=40)
    reached = np.cumsum([0, *steps[:-1]]) * units.factor
    margin = 0.16 * (np.ptp(reached) or 1)  # for the bars' labels
    plot.x["range"] = [reached.min() - margin, reached.max() + margin]
    return plot.chart(
        f"What moves this person's effect of {quoted_arm(design, arm)}",
        {"Step": labels, units.effect_title: rounded(pd.Series(steps) * units.factor, size * units.factor)},
        "These are the model's reasons (Shapley values, against a random sample of other people). One "
        "person's effect cannot be measured, so trust it less than a segment's.",
        x=units.effect_title,
    )


def _format_value(value: object) -> str:
    if pd.isna(value):
        return "blank"
    return spell(value) if isinstance(value, float | np.number | pd.Timestamp) else str(value)
