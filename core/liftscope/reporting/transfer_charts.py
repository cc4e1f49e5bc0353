"""What borrowing was worth, who lent, and what sets two studies apart."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from liftscope.reporting import escape, theme
from liftscope.reporting.chart import Chart, make_chart
from liftscope.reporting.estimates import (
    as_frame,
    dots,
    estimate_columns,
    estimates_figure,
    mark_zero,
    name_places,
    rounded,
)
from liftscope.reporting.numbers import Units, counted, listed, number, percent, titled
from liftscope.reporting.subject import colour_of, quoted, quoted_arm, units_of
from liftscope.reporting.transfer_sentences import alike_names
from liftscope.spec import SMALLEST_GROUP

if TYPE_CHECKING:
    from liftscope.result import Result
    from liftscope.transfer.pair_diagnostics import Pair
    from liftscope.transfer.summary import Transfer

RIVALS = {"alone": "Going alone", "untouched": "The closest study, untouched", "pooled": "All rows pooled"}
MOST_BARS = 12
SECOND = theme.ARM_COLOURS[1]


def gains_chart(transfer: Transfer) -> Chart:
    names = [RIVALS[rival] for rival in transfer.gains]
    if transfer.picked:
        names[1] = f"{transfer.picked}, untouched"
    figure, lines = theme.blank_figure(height=150 + 64 * len(names)), []
    for measure, colour, offset in (("outcomes", theme.ACCENT, -0.16), ("effects", SECOND, 0.16)):
        table = as_frame([getattr(gain, measure) for gain in transfer.gains.values()])
        trace = dots(table.set_axis(table.index + offset), Units("", binary=True), colour)
        texts = [
            f"{percent(row.estimate)} ({percent(row.low)} to {percent(row.high)})"
            for row in table.itertuples()
        ]
        figure.add_trace(trace.update(name=f"Predicting {measure}", hovertext=texts))
        for name, row, gain in zip(
            names, (100 * table).round(1).itertuples(), transfer.gains.values(), strict=True
        ):
            lines.append((name, measure, row.estimate, row.low, row.high, getattr(gain, f"on_{measure}")))
    name_places(figure, names)
    mark_zero(figure)
    figure.update_xaxes(ticksuffix="%")
    titles = ["Against", "Predicting", "Error removed (%)", "Interval from", "Interval to", "Transfer is"]
    note = (
        "Right of the line, transfer is better; where a 95% interval crosses it, the rows cannot tell. "
        "Most of the error is noise that no model can remove, so a few per cent is much."
    )
    if "pooled" not in transfer.gains:
        note += " Pooling needs the earlier studies' rows, and they were saved without them."
    return make_chart(
        "Transfer against three other ways" if len(names) == 3 else "Transfer against two other ways",
        figure,
        pd.DataFrame(lines, columns=titles),
        x="How much less error transfer makes than each (squared error, unseen rows)",
        note=note,
    )


def shares_chart(transfer: Transfer, name: str) -> Chart:
    shares = transfer.shares.loc[
        transfer.shares.sum(axis=1).sort_values(ascending=False, kind="stable").index
    ]
    shown, own = shares.head(MOST_BARS), transfer.own_share
    figure = theme.blank_figure(height=170 + 30 * len(shown))
    for title, places, values, colour in (
        ("Untouched", np.arange(len(shown)), shown["untouched"], theme.ACCENT),
        ("Fine-tuned", np.arange(len(shown)), shown["fine_tuned"], theme.ARM_COLOURS[2]),
        ("Not borrowed", [len(shown)], [own], theme.MUTED),
    ):
        figure.add_bar(
            x=values, y=places, orientation="h", name=title, marker_color=colour, hovertemplate="%{x:.0%}"
        )
    name_places(figure, [*shown.index, f"{name} alone"])
    figure.update_layout(barmode="stack", legend_traceorder="normal", xaxis_tickformat=".0%")
    table = pd.DataFrame(
        {
            "Study": shares.index,
            "Rows": [transfer.sources.studies[source].size for source in shares.index],
            "Distance": [round(transfer.distances[source].as_used, 2) for source in shares.index],
            "Untouched (%)": (100 * shares["untouched"]).round().to_numpy(),
            "Fine-tuned (%)": (100 * shares["fine_tuned"]).round().to_numpy(),
        }
    )
    note = f"An untouched study is only moved to the level of {name}. A fine-tuned one learns from it."
    if transfer.recipe == "blend":
        note += f" Shares go to what predicts {name} best, which need not be the closest study."
    return make_chart("Where the effects come from", figure, table, x="Share of the blend", note=note)


def answers_chart(result: Result, transfer: Transfer, name: str, at: int) -> Chart:
    """For the treated arm at this place."""
    design, found, alike = result.design, result.findings[at], transfer.pooled_evidence
    units, colour = units_of(design), colour_of(design, found.arm)
    lines = {f"{name}: its own {counted(design.rows, 'row')}": (found.average.effect, colour)}
    note = "The first line rests on the study's own rows, and holds even if the earlier studies mislead."
    if alike:
        lines[f"A new study like {alike_names(transfer)}"] = alike.expected[at], theme.MUTED
        note += (
            f" The second rests on {listed(list(alike.studies))}, and allows for the spread between studies."
        )
        if not alike.contradicted:
            lines["Both together, if it behaves like them"] = alike.averages[at], colour
    estimates, colours = zip(*lines.values(), strict=True)
    table = as_frame(estimates)
    return make_chart(
        f"The average effect of {quoted_arm(design, found.arm)} in {name}",
        estimates_figure(list(lines), table, units, colours),
        pd.DataFrame({"Resting on": list(lines), **estimate_columns(table, units)}),
        x=units.effect_title,
        note=note,
    )


def curve_chart(curve: pd.DataFrame, result: Result, name: str) -> Chart:
    units, figure = units_of(result.design), theme.blank_figure()
    titles = {"alone": "Alone", "transfer": "With transfer"}
    for way, colour in (("alone", theme.MUTED), ("transfer", theme.ACCENT)):
        size, error, low, high = curve.loc[curve["way"] == way, ["size", "error", "low", "high"]].to_numpy().T
        band = {"x": [*size, *size[::-1]], "y": units.factor * np.concatenate([low, high[::-1]])}
        fill = theme.faded(colour, 0.15)
        figure.add_trace(
            go.Scatter(band, fill="toself", fillcolor=fill, mode="none", showlegend=False, hoverinfo="skip")
        )
        line = {"color": colour, "width": 3}
        figure.add_scatter(x=size, y=units.factor * error, name=titles[way], line=line, mode="lines+markers")
    figure.update_xaxes(type="log", tickvals=curve["size"].unique())
    figure.update_yaxes(hoverformat=".3r")
    size = curve["error"].min() * units.factor
    figures = {"Error": "error", "Interval from": "low", "Interval to": "high"}
    table = pd.DataFrame({"Rows": curve["size"], "Way": curve["way"].map(titles)})
    return make_chart(
        f"What the rows of {name} are worth",
        figure,
        table.assign(**{title: rounded(curve[part] * units.factor, size) for title, part in figures.items()}),
        x="Rows learned from",
        y=titled(f"Typical error in {quoted(units.outcome)}", units.effect_unit),
        note="Root mean squared error on held-out rows, with 95% bands. Noise sets a floor for both.",
    )


def columns_chart(pair: Pair, name: str) -> Chart:
    study, columns = pair.study or name, pair.columns
    shown = columns.head(8)
    figure = theme.blank_figure(height=140 + 30 * len(shown))
    means = {
        side: [percent(row[side]) if row["is_share"] else number(row[side]) for _, row in columns.iterrows()]
        for side in ("source", "study")
    }
    texts = [escape.plotly(f"{pair.source}: {a}; {study}: {b}") for a, b in zip(*means.values(), strict=True)]
    figure.add_bar(
        x=shown["gap"],
        y=shown.index,
        orientation="h",
        marker_color=theme.ACCENT,
        hovertext=texts,
        hoverinfo="text",
    )
    name_places(figure, list(shown["column"]))
    mark_zero(figure)
    reach = 1.05 * max(shown["gap"].abs().max(), 0.5)
    figure.update_xaxes(range=[-reach, reach])
    table = pd.DataFrame(
        {
            "Column": columns["column"],
            f"Mean in {pair.source}": means["source"],
            f"Mean in {study}": means["study"],
            "Gap (standard deviations)": columns["gap"].round(2),
        }
    )
    return make_chart("Which columns differ", figure, table, x=f"Higher in {study} by (standard deviations)")


def arms_table(pair: Pair, result: Result, name: str, smallest: int = SMALLEST_GROUP) -> pd.DataFrame:
    """An arm of fewer than `smallest` people shows no outcome."""
    units, study = units_of(result.design), pair.study or name
    titles = {
        "source": f"Mean in {pair.source}",
        "study": f"Mean in {study}",
        "error": f"Error of {pair.source} there",
        "noise": "Error of the best model",
    }
    shown = pair.arms[list(titles)].where(pair.arms["size"] >= smallest, axis=0)
    cells = {title: shown[part].map(units.level, na_action="ignore") for part, title in titles.items()}
    return pd.DataFrame({"Arm": [result.design.arm_name(arm) for arm in pair.arms["arm"]], **cells})


def bound_table(pair: Pair, result: Result, name: str) -> pd.DataFrame:
    """The measurable terms of the paper's bound on a study's error."""
    design, study = result.design, pair.study or name
    error = units_of(design).level(pair.source_error)
    lines: list[tuple[str, str, str | None]] = [
        (f"Error of {pair.source} on its own held-out rows", error, None)
    ]
    for row in () if pair.bound is None else pair.bound.itertuples():
        arm = quoted_arm(design, row.arm)
        term = (
            f"the two studies' people in {arm}" if row.term == "studies" else f"{arm} and control in {study}"
        )
        lines.append((f"Distance between {term}", f"{row.distance:.2f}", f"{row.by_chance:.2f}"))
    return pd.DataFrame(lines, columns=["Term", "Measured", "By chance alone"])
