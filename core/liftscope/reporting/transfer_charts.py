"""What borrowing was worth, who lent, and what sets two studies apart."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from liftscope.reporting import theme
from liftscope.reporting.chart import Chart, Plot, forest_plot, row_axis
from liftscope.reporting.estimates import BOUNDS, as_frame, estimate_columns, rounded
from liftscope.reporting.numbers import Units, counted, listed, number, percent, titled
from liftscope.reporting.subject import colour_of, quoted, quoted_arm, units_of
from liftscope.reporting.transfer_sentences import alike_names
from liftscope.spec import SMALLEST_GROUP

if TYPE_CHECKING:  # liftscope.transfer loads PyTorch
    from liftscope.result import Result
    from liftscope.transfer.pair_diagnostics import Pair
    from liftscope.transfer.summary import Transfer

RIVALS = {"alone": "Going alone", "untouched": "The closest study, untouched", "pooled": "All rows pooled"}
MOST_BARS = 12


def gains_chart(transfer: Transfer) -> Chart:
    names = [RIVALS[rival] for rival in transfer.gains]
    if transfer.picked:
        names[1] = f"{transfer.picked}, untouched"
    plot, lines = Plot(150 + 64 * len(names)), []
    for measure, colour, offset in (
        ("outcomes", theme.ACCENT, -0.16),
        ("effects", theme.ARM_COLOURS[1], 0.16),
    ):
        table = as_frame([getattr(gain, measure) for gain in transfer.gains.values()])
        table.index += offset
        hover = [
            f"{percent(row.estimate)} ({percent(row.low)} to {percent(row.high)})"
            for row in table.itertuples()
        ]
        plot.intervals(table, Units("", binary=True), colour, name=f"Predicting {measure}", hover=hover)
        rows = (100 * table).round(1).itertuples()
        for name, row, gain in zip(names, rows, transfer.gains.values(), strict=True):
            lines.append((name, measure, row.estimate, row.low, row.high, getattr(gain, f"on_{measure}")))
    plot.categories(names)
    plot.x["ticksuffix"] = "%"
    unpooled = "Pooling needs the earlier studies' rows, and they were saved without them."
    columns = ["Against", "Predicting", "Error removed (%)", *BOUNDS.values(), "Transfer is"]
    return plot.chart(
        f"Transfer against {'three' if len(names) == 3 else 'two'} other ways",
        pd.DataFrame(lines, columns=columns),
        "Right of the line, transfer is better; where a 95% interval crosses it, the rows cannot tell. "
        "Most of the error is noise that no model can remove, so a few per cent is much.",
        "" if "pooled" in transfer.gains else unpooled,
        x="How much less error transfer makes than each (squared error, unseen rows)",
    )


def shares_chart(transfer: Transfer, name: str) -> Chart:
    totals = transfer.shares.sum(axis=1)
    shares = transfer.shares.loc[totals.sort_values(ascending=False, kind="stable").index]
    shown = shares.head(MOST_BARS)
    plot = Plot(170 + 30 * len(shown), barmode="stack", legend_traceorder="normal")
    plot.bars(shown["untouched"], theme.ACCENT, name="Untouched", hovertemplate="%{x:.0%}")
    plot.bars(shown["fine_tuned"], theme.ARM_COLOURS[2], name="Fine-tuned", hovertemplate="%{x:.0%}")
    plot.bars(
        [transfer.own_share], theme.MUTED, at=[len(shown)], name="Not borrowed", hovertemplate="%{x:.0%}"
    )
    plot.y |= row_axis([*shown.index, f"{name} alone"])
    plot.x["tickformat"] = ".0%"
    table = {
        "Study": shares.index,
        "Rows": [transfer.sources.studies[source].size for source in shares.index],
        "Distance": [round(transfer.distances[source].as_used, 2) for source in shares.index],
        "Untouched (%)": (100 * shares["untouched"]).round().to_numpy(),
        "Fine-tuned (%)": (100 * shares["fine_tuned"]).round().to_numpy(),
    }
    note = f"An untouched study is only moved to the level of {name}. A fine-tuned one learns from it."
    if transfer.recipe == "blend":
        note += f" Shares go to what predicts {name} best, which need not be the closest study."
    return plot.chart("Where the effects come from", table, note, x="Share of the blend")


def answers_chart(result: Result, transfer: Transfer, name: str, at: int) -> Chart:
    """`at` counts the treated arms from 0."""
    design, found, alike = result.design, result.findings[at], transfer.pooled_evidence
    units, colour = units_of(design), colour_of(design, found.arm)
    lines = {f"{name}: its own {counted(design.rows, 'row')}": (found.average.effect, colour)}
    note = "The first line rests on the study's own rows, and holds even if the earlier studies mislead."
    if alike:
        lines[f"A new study like {alike_names(transfer)}"] = alike.expected[at], theme.MUTED
        note += f" The second rests on {listed(alike.studies)}, and allows for the spread between studies."
        if not alike.contradicted:
            lines["Both together, if it behaves like them"] = alike.averages[at], colour
    estimates, colours = zip(*lines.values(), strict=True)
    table = as_frame(estimates)
    return forest_plot(list(lines), table, units, colours).chart(
        f"The average effect of {quoted_arm(design, found.arm)} in {name}",
        {"Resting on": list(lines), **estimate_columns(table, units)},
        note,
        x=units.effect_title,
    )


def curve_chart(curve: pd.DataFrame, result: Result, name: str) -> Chart:
    units, plot = units_of(result.design), Plot(380)
    titles = {"alone": "Alone", "transfer": "With transfer"}
    for way, colour in (("alone", theme.MUTED), ("transfer", theme.ACCENT)):
        size, error, low, high = curve.loc[curve["way"] == way, ["size", "error", "low", "high"]].to_numpy().T
        plot.band(size, units.factor * low, units.factor * high, theme.faded(colour, 0.15))
        style = {"color": colour, "width": 3}
        plot.line(size, units.factor * error, style, name=titles[way], mode="lines+markers", hoverinfo="all")
    plot.x.update(type="log", tickvals=curve["size"].unique())
    plot.y["hoverformat"] = ".3r"
    size = curve["error"].min() * units.factor
    figures = {"error": "Error", **BOUNDS}
    table = pd.DataFrame({"Rows": curve["size"], "Way": curve["way"].map(titles)})
    return plot.chart(
        f"What the rows of {name} are worth",
        table.assign(**{title: rounded(curve[part] * units.factor, size) for part, title in figures.items()}),
        "Root mean squared error on held-out rows, with 95% bands. Noise sets a floor for both.",
        x="Rows learned from",
        y=titled(f"Typical error in {quoted(units.outcome)}", units.effect_unit),
    )


def columns_chart(pair: Pair, name: str) -> Chart:
    study, columns = pair.study or name, pair.columns
    shown = columns.head(8)
    plot = Plot(140 + 30 * len(shown))
    means = {
        side: [percent(row[side]) if row["is_share"] else number(row[side]) for _, row in columns.iterrows()]
        for side in ("source", "study")
    }
    hover = [f"{pair.source}: {a}; {study}: {b}" for a, b in zip(*means.values(), strict=True)]
    plot.bars(shown["gap"], theme.ACCENT, at=shown.index, hover=hover)
    plot.categories(list(shown["column"]))
    reach = 1.05 * max(shown["gap"].abs().max(), 0.5)
    plot.x["range"] = [-reach, reach]
    table = {
        "Column": columns["column"],
        f"Mean in {pair.source}": means["source"],
        f"Mean in {study}": means["study"],
        "Gap (standard deviations)": columns["gap"].round(2),
    }
    return plot.chart("Which columns differ", table, x=f"Higher in {study} by (standard deviations)")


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
    """The measurable terms of the transfer error bound of Aloui and others (2023)."""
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
