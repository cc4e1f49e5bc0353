"""Figures of the evidence behind a result."""

import math

import numpy as np

from liftscope.diagnostics.findings import ArmFindings
from liftscope.reporting import theme
from liftscope.reporting.chart import Chart, Plot, forest_plot, row_axis
from liftscope.reporting.effect_charts import groups_plot, groups_table
from liftscope.reporting.effect_sentences import same_chance
from liftscope.reporting.estimates import as_frame, estimate_columns, rounded
from liftscope.reporting.numbers import count, counted, percent, titled
from liftscope.reporting.subject import colour_of, quoted, quoted_arm, units_of
from liftscope.reporting.trust_sentences import BALANCED
from liftscope.spec import SMALLEST_GROUP
from liftscope.study.study import Design

MOST_BALANCE_LINES = 12
SHARE_TICKS = np.array([0.01, 0.05, 0.1, 0.25, 0.5, 1])


def overlap_chart(design: Design, found: ArmFindings) -> Chart:
    """Each arm sums to 100%, and heights are square roots, so a thin tail of a huge arm still shows."""
    bins, plot = found.overlap, Plot(420, barmode="overlay")
    for column, arm, side in (("treated", found.arm, 1), ("control", design.arms[0], -1)):
        rows = bins[column]
        lines = zip(bins["low"], bins["high"], rows, strict=True)
        hover = [f"{percent(low)} to {percent(high)}: {counted(size, 'row')}" for low, high, size in lines]
        name, marker = f"{design.arm_name(arm)} ({count(rows.sum())})", {"color": colour_of(design, arm)}
        heights = side * np.sqrt(rows / rows.sum())
        plot.histogram(bins["low"], bins["high"], heights, name=name, marker=marker, hover=hover)
    above, below = (1.08 * trace["y"].abs().max() for trace in plot.traces)
    ticks = SHARE_TICKS[SHARE_TICKS != 0.05] if above + below > 1.2 else SHARE_TICKS
    plot.x.update(tickformat="~%", range=[0, bins["high"].max()])
    plot.y.update(tickvals=[*np.sqrt(ticks), *-np.sqrt(ticks)], range=[-below, above])
    plot.y["ticktext"] = [f"{tick:.0%}" for tick in ticks] * 2
    table = {
        "Chance from (%)": (100 * bins["low"]).round(3),
        "Chance to (%)": (100 * bins["high"]).round(3),
        f"Treated: {design.arm_name(found.arm)}": bins["treated"],
        f"Control: {design.arm_name(design.arms[0])}": bins["control"],
    }
    reading = (
        "One bar above one bar is the best case: no column predicts who was treated."
        if same_chance(found)
        else "Wherever a bar above has a bar below, there are people to compare. Heights are on a "
        "square-root scale, so that small shares show."
    )
    return plot.chart(
        "Who could have been in either arm (propensity overlap)",
        table,
        reading,
        x=f"Chance of getting {quoted_arm(design, found.arm)}, given what was known before",
        y="Share of each arm",
    )


def balance_chart(design: Design, found: ArmFindings) -> Chart:
    balance = found.balance
    largest = balance[["before", "after"]].abs().max(axis=1).nlargest(MOST_BALANCE_LINES).index
    shown = balance.loc[sorted(largest)].reset_index(drop=True)
    plot, table = Plot(170 + 30 * len(shown)), {"Column": balance["title"]}
    band = {"x0": -BALANCED, "x1": BALANCED, "y0": 0, "y1": 1, "yref": "y domain"}
    plot.shape("rect", {"width": 0}, fillcolor=theme.faded(theme.MUTED, 0.14), **band)
    # One trace joins every pair of markers: the NaNs break the line between rows.
    pairs = shown[["before", "after"]].assign(gap=np.nan).to_numpy().ravel()
    plot.line(pairs, np.repeat(shown.index, 3), {"color": theme.faded(theme.MUTED, 0.5), "width": 1.5})
    markers: dict[str, dict[str, object]] = {
        "before": {"symbol": "circle-open", "color": theme.MUTED, "line_width": 2, "size": 11},
        "after": {"color": colour_of(design, found.arm), "size": 11},
    }
    for when, marker in markers.items():
        name = f"{when.capitalize()} weighting"
        plot.points(marker, x=shown[when], y=shown.index, name=name, hovertemplate="%{x:+.2f}<extra></extra>")
        table[name] = balance[when].round(3)
    plot.categories(shown["title"].tolist())
    some = f" These are the {len(shown)} largest of {len(balance)}." if len(shown) < len(balance) else ""
    return plot.chart(
        f"How {quoted_arm(design, found.arm)} and {quoted_arm(design, design.arms[0])} differ (balance)",
        table,
        f"Differences inside the grey band are negligible.{some}",
        x="Treated average less control average (standard deviations)",
    )


def adjustment_chart(design: Design, found: ArmFindings) -> Chart:
    units, average, colour = units_of(design), found.average, colour_of(design, found.arm)
    lines = {"Plain difference": average.plain, "Adjusted effect": average.effect}
    if average.on_treated != average.effect:
        lines["Adjusted effect on the treated"] = average.on_treated
    estimates = as_frame(list(lines.values()))
    return forest_plot(list(lines), estimates, units, [theme.MUTED, colour, colour]).chart(
        f"{quoted_arm(design, found.arm)}: the plain difference beside the adjusted effect",
        {"Estimate": list(lines), **estimate_columns(estimates, units)},
        "Lines are 95% intervals.",
        x=units.effect_title,
    )


def groups_chart(design: Design, found: ArmFindings, *, smallest: int = SMALLEST_GROUP) -> Chart:
    units, groups = units_of(design), found.groups.copy()
    hidden = groups["treated"] + groups["control"] < smallest
    groups.loc[hidden, ["estimate", "low", "high"]] = np.nan
    labels = [str(place + 1) for place in range(len(groups))]
    if len(labels) > 1:
        labels[0], labels[-1] = "1 (most)", f"{labels[-1]} (least)"
    return groups_plot(groups, labels, units, colour_of(design, found.arm)).chart(
        f"Measured against predicted effect of {quoted_arm(design, found.arm)}",
        groups_table(groups, labels, units),
        "Lines are 95% intervals. With a good model, the dots follow the diamonds.",
        f"Groups of fewer than {smallest} people are not shown." if hidden.any() else "",
        x="Groups of people, by how much the model expected them to benefit",
        y=units.effect_title,
    )


def qini_chart(design: Design, found: ArmFindings, *, smallest: int = SMALLEST_GROUP) -> Chart:
    """Up is always better: where less is wanted, the curve counts the reduction."""
    units, colour, sign = units_of(design), colour_of(design, found.arm), design.roles.sign
    # Two neighbouring points reveal the outcome of the people between them: keep them `smallest` apart.
    steps, people = len(found.qini) - 1, (found.groups["treated"] + found.groups["control"]).sum()
    stride = min(math.ceil(smallest * steps / people), steps)
    curve = found.qini.iloc[[*range(0, steps - stride + 1, stride), steps]]
    share, gain, random = curve["share"], sign * curve["gain"], sign * curve["random"]
    low, high = (sign * curve[end] for end in ("low", "high")[::sign])

    plot, hover = Plot(410), "%{x:.0%} treated: %{y:,.3~r}<extra></extra>"
    plot.band(share, low, high, theme.faded(colour))
    for name, values, line in (
        ("In the model's order, with a 95% band", gain, {"color": colour, "width": 3}),
        ("In random order", random, {"color": theme.MUTED, "dash": "dash"}),
    ):
        plot.line(share, values, line, name=name, hovertemplate=hover)
    plot.x["tickformat"] = ".0%"
    change = "gain" if units.higher_is_better else "reduction"
    columns = {"Model's order": gain, "Band from": low, "Band to": high, "Random order": random}
    table = {name: rounded(values, gain.abs().max()) for name, values in columns.items()}
    return plot.chart(
        f"Giving {quoted_arm(design, found.arm)} to the most promising first (Qini curve)",
        {"Share treated (%)": (100 * share).round(), **table},
        "Where the band is clear above the dashed line, choosing people beats treating a random share.",
        x="Share of people treated",
        y=titled(f"Total {change} in {units.outcome}", "people" if units.binary else units.unit),
    )


def confounding_chart(design: Design, found: ArmFindings) -> Chart | None:
    """None where there is nothing to explain away: a randomised study, or no clear effect."""
    hidden = found.sensitivity
    if hidden is None or not found.average.effect.excludes_zero:
        return None
    shares = {
        "Needed to erase the effect": hidden.robustness_value,
        "Needed to put it in doubt": hidden.robustness_value_ci,
    }
    if hidden.bias is not None:
        shares[f"One as strong as {quoted(hidden.strongest_column)}"] = hidden.strongest
    colour, plot, values = colour_of(design, found.arm), Plot(280), np.array(list(shares.values()))
    plot.share_bars(values, [colour, theme.faded(colour, 0.55), theme.MUTED][: len(values)], width=0.6)
    plot.y |= row_axis(list(shares))
    plot.x.update(tickformat="~%", range=[0, 1.15 * values.max()])
    return plot.chart(
        "How strong a hidden cause would have to be (robustness value)",
        {"Cause": list(shares), "Share explained (%)": np.round(100 * values, 1)},
        x="Share of the unexplained variation, in both treatment and outcome",
    )
