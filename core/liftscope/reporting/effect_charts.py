"""Figures of the effects, drawn from bins and group summaries."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from liftscope.diagnostics.findings import ArmFindings
from liftscope.reporting import escape, theme
from liftscope.reporting.chart import Chart, Plot, forest_plot
from liftscope.reporting.estimates import as_frame, effect_of, estimate_columns, rounded
from liftscope.reporting.numbers import Units, count, counted, titled
from liftscope.reporting.subject import colour_of, quoted, quoted_arm, units_of
from liftscope.study.study import Design

FEW_ROWS = 1_000  # with fewer, bins are merged in pairs to smooth out noise
TRUTH_GROUPS = 20


def distribution_chart(design: Design, found: ArmFindings) -> Chart:
    units, colour, bins = units_of(design), colour_of(design, found.arm), found.distribution
    if bins["supported"].sum() < FEW_ROWS:
        bins = bins.groupby(bins.index // 2).agg(
            {"low": "min", "high": "max", "supported": "sum", "unsupported": "sum"}
        )
    low, high = bins["low"] * units.factor, bins["high"] * units.factor
    # Each kind sums to 100%, so that a few supported rows still show beside many unsupported ones.
    shares = bins[["supported", "unsupported"]] / bins[["supported", "unsupported"]].sum()
    plot, top = Plot(400, barmode="overlay"), shares.max().max()

    def add_bars(kind: str, marker: dict[str, object]) -> None:
        name = f"{kind.capitalize()} ({count(bins[kind].sum())})" if found.unsupported else ""
        hover = [
            f"{units.interval(start, end)}: {counted(rows, 'row')}"
            for start, end, rows in zip(bins["low"], bins["high"], bins[kind], strict=True)
        ]
        plot.histogram(low, high, shares[kind], name=name, marker=marker, hover=hover)

    if found.unsupported:
        hatched = {"shape": "/", "fgcolor": theme.MUTED, "fillmode": "overlay", "size": 6, "solidity": 0.2}
        add_bars("unsupported", {"color": theme.faded(theme.MUTED), "pattern": hatched})
    add_bars("supported", {"color": theme.faded(colour, 0.85 if found.heterogeneity.varies else 0.45)})
    effect, middle = found.average.effect, found.average.effect.estimate * units.factor
    label = escape.plotly(f"Average {effect_of(effect, units)}, with its 95% interval")
    plot.intervals(
        as_frame([effect]).set_axis([1.08 * top]), units, theme.MUTED, text=[label], cliponaxis=False
    )
    plot.shape("line", theme.DASHED, x0=middle, x1=middle, y0=0, y1=1.08 * top)
    if low.min() < 0 < high.max():
        plot.shape("line", {"color": theme.MUTED, "width": 1}, x0=0, x1=0, y0=0, y1=0.84, yref="paper")
    plot.y.update(tickformat="~%", range=[0, 1.22 * top])

    size = (high - low).min() * 10
    table = {
        titled("Effect from", units.effect_unit): rounded(low, size),
        "Effect to": rounded(high, size),
        "People": bins["supported"],
        **({"Unsupported": bins["unsupported"]} if found.unsupported else {}),
    }
    return plot.chart(
        f"Effect of {quoted_arm(design, found.arm)} for each person (CATE)",
        table,
        f"Further {'right' if units.higher_is_better else 'left'} is better.",
        "Each person's effect comes from a model that did not see their row.",
        "" if found.heterogeneity.varies else "The spread may be only noise.",
        "Unsupported rows have nobody to be compared with: theirs are guesses." if found.unsupported else "",
        x=units.effect_title,
        y="Share of each kind of row" if found.unsupported else "Share of people",
    )


def averages_chart(design: Design, arms: Sequence[ArmFindings]) -> Chart:
    units, estimates = units_of(design), as_frame([one.average.effect for one in arms])
    names, people = [design.arm_name(one.arm) for one in arms], [one.average.rows for one in arms]
    return forest_plot(names, estimates, units, [colour_of(design, one.arm) for one in arms]).chart(
        f"Average effect against {quoted_arm(design, design.arms[0])}",
        {"Treatment": names, **estimate_columns(estimates, units), "People": people},
        "Lines are 95% intervals. One that crosses zero could be no effect.",
        x=units.effect_title,
    )


def groups_plot(groups: pd.DataFrame, labels: Sequence[str], units: Units, colour: str) -> Plot:
    """The intervals from `group_effects`, with the model's mean prediction beside each."""
    plot, groups = Plot(410, upright=True), groups.reset_index(drop=True)
    plot.intervals(groups.dropna(subset="estimate"), units, colour, name="Measured, with its interval")
    plot.points(
        {"symbol": "diamond-open", "size": 10, "color": theme.MUTED, "line_width": 2},
        x=groups.index + 0.018 * len(groups),
        y=groups["predicted"] * units.factor,
        name="Predicted by the model",
        hover=map(units.effect, groups["predicted"]),
    )
    plot.categories(labels)
    return plot


def groups_table(groups: pd.DataFrame, labels: Sequence[str], units: Units) -> dict[str, object]:
    predicted = groups["predicted"] * units.factor
    return {
        "Group": labels,
        "People": groups["rows"],
        **estimate_columns(groups, units),
        "Predicted": rounded(predicted, predicted.abs().max()),
        **({"Unsupported": groups["unsupported"]} if groups["unsupported"].any() else {}),
    }


def along_chart(design: Design, found: ArmFindings, column: str, groups: pd.DataFrame) -> Chart:
    """`groups` is from `group_effects`, with predictions."""
    units, labels = units_of(design), groups["group"].tolist()
    groups = groups.assign(predicted=groups["predicted"].where(groups["estimate"].notna()))
    plot = groups_plot(groups, labels, units, colour_of(design, found.arm))
    average = found.average.effect.estimate * units.factor
    plot.line(plot.x["range"], [average, average], theme.DASHED, name="Average effect")
    style = {"y": 0.5, "yref": "paper", "showarrow": False, "opacity": 0.7}
    plot.layout["annotations"] = [
        {"x": at, "text": "unsupported" if group.unsupported > group.rows else "too few<br>to show", **style}
        for at, group in enumerate(groups.itertuples())
        if np.isnan(group.estimate)
    ]
    doubt = "There is no evidence that the effect varies, so gaps between groups may be chance."
    return plot.chart(
        f"Effect of {quoted_arm(design, found.arm)} by {quoted(column)}",
        groups_table(groups, labels, units),
        "" if found.heterogeneity.varies else doubt,
        "Lines are 95% intervals, widened to allow for looking at several groups.",
        "Unsupported rows are left out." if groups["unsupported"].any() else "",
        x=str(column),
        y=units.effect_title,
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
    plot, ends = Plot(430), [points.min().min(), points.max().max()]
    plot.band(points["true"], points["low"], points["high"], theme.faded(colour), "Eight in ten estimates")
    plot.line(ends, ends, theme.DASHED, name="A perfect estimate")
    plot.points(
        {"color": colour, "size": 8},
        x=points["true"],
        y=points["estimated"],
        name="Mean estimate",
        mode="lines+markers",
        hovertemplate="True %{x:,.3~r}, estimated %{y:,.3~r}<extra></extra>",
    )
    titles = ["True effect", "Mean estimate", "10th percentile", "90th percentile"]
    error, flat = typical_error(estimated, true), float(true[estimated.notna()].std())
    return plot.chart(
        f"Estimated against true effect of {quoted_arm(design, found.arm)}",
        rounded(points, ends[1] - ends[0]).set_axis(titles, axis=1).reset_index(drop=True),
        f"The data is simulated, so the true average is known: {units.effect(float(true.mean()))}. "
        f"A person's estimate is typically off by {units.effect(error, signed=False)}; giving everyone "
        f"the true average would be off by {units.effect(flat, signed=False)}.",
        x=titled("True effect", units.effect_unit),
        y=titled("Estimated effect", units.effect_unit),
    )
