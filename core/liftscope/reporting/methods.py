"""The methods in plain words, what Auto tried, and runs side by side."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from liftscope.reporting import theme
from liftscope.reporting.chart import Chart, Plot
from liftscope.reporting.estimates import BOUNDS, as_frame, rounded
from liftscope.reporting.numbers import Units, listed, percent, titled
from liftscope.reporting.subject import colour_of, quoted, quoted_arm, units_of
from liftscope.spec import META_LEARNERS, Settings
from liftscope.study.study import Design

if TYPE_CHECKING:  # these load scikit-learn, which the Start page must not wait for
    from liftscope.diagnostics.findings import ArmFindings
    from liftscope.inference.candidates import CandidateComparison

# Each method's name, and when to pick it.
METHODS = {
    "auto": ("Auto", "The best choice for most studies. It blends whatever predicts best."),
    "s": ("S-learner", "One model for all arms. Cautious: for weak effects and small studies."),
    "t": ("T-learner", "One model for each arm. For large arms that respond very differently."),
    "x": ("X-learner", "For one arm that is much smaller than the other."),
    "r": ("R-learner", "For a simple effect on a complicated outcome, or people who chose their arm."),
    "dr": ("DR-learner", "For large studies in which treatment was not random."),
    "tarnet": ("TARNet", "A neural network. For strong effects that change smoothly."),
    "transfer": ("TARNet transfer", "For a small pilot, when you have earlier studies to borrow from."),
}
BASES = {"boosting": "Boosted trees", "forest": "Random forest", "linear": "Linear model"}


def describe_settings(settings: Settings) -> str:
    method, base, alpha = settings.method, settings.base, settings.alpha
    name = METHODS[method][0]
    if method in META_LEARNERS:
        return f"{name}, {BASES[base].lower() if base in BASES else base}"
    return f"{name}, alpha {alpha:g}" if method == "tarnet" and alpha else name


def tried_sentence(tried: CandidateComparison) -> str:
    table = tried.table
    heaviest = table[table["weight"] >= 0.005].nlargest(3, "weight")
    blend = listed([f"{quoted(row.candidate)} ({percent(row.weight)})" for row in heaviest.itertuples()])
    if not tried.beats_constant:
        finding = "No candidate clearly beats one constant effect for everyone, so they cannot be told apart."
    elif tried.distinguishable:
        finding = f"{quoted(table['candidate'].iloc[0])} is clearly the best candidate."
    else:
        finding = f"The best {(~table['behind']).sum()} candidates cannot be told apart, so Auto blends."
    return f"{finding} Most weight went to {blend}."


def tried_chart(design: Design, found: ArmFindings, tried: CandidateComparison) -> Chart:
    table, colour = tried.table.rename(columns={"score": "estimate"}), colour_of(design, found.arm)
    plot, used = Plot(160 + 30 * len(table)), table["weight"] >= 0.005
    for name, rows, shade in (("In the blend", used, colour), ("Not used", ~used, theme.MUTED)):
        plot.intervals(100 * table.loc[rows, ["estimate", *BOUNDS]], Units("", unit="%"), shade, name=name)
    weights = [f" · {weight:.0%}" if weight >= 0.005 else "" for weight in table["weight"]]
    plot.categories((table["candidate"] + weights).tolist(), width=60)
    titles = {"estimate": "Score (%)", **BOUNDS, "weight": "Weight (%)"}
    figures = (100 * table[list(titles)]).round(3).rename(columns=titles)
    return plot.chart(
        f"What Auto tried for {quoted_arm(design, found.arm)}, and the weight of each",
        pd.concat([table["candidate"].rename("Candidate"), figures], axis=1),
        "Lines are 95% intervals. Small scores are usual: most of an outcome is chance.",
        x="Held-out error removed, against a constant effect (%)",
    )


def runs_chart(design: Design, runs: Mapping[str, ArmFindings]) -> Chart:
    """One arm's predicted effects under each of several named runs."""
    units, findings = units_of(design), list(runs.values())
    colour, plot = colour_of(design, findings[0].arm), Plot(170 + 52 * len(runs), barmode="overlay")
    spread = pd.DataFrame([found.percentiles for found in findings]) * units.factor
    for name, low, high, opacity in (("Nine people in ten", 5, 95, 0.25), ("The middle half", 25, 75, 0.8)):
        hover = [units.interval(one.percentiles[low], one.percentiles[high]) for one in findings]
        shade = theme.faded(colour, opacity)
        plot.bars(spread[high] - spread[low], shade, base=spread[low], width=0.55, name=name, hover=hover)
    averages = as_frame([found.average.effect for found in findings])
    below = averages.set_axis(averages.index + 0.42)
    plot.intervals(below, units, theme.MUTED, name="Average effect and its interval", size=8)
    plot.categories(list(runs), width=40)
    size = spread.abs().max().max()
    table = {
        "Run": list(runs),
        titled("Average effect", units.effect_unit): rounded(averages["estimate"] * units.factor, size),
        **{f"{level}th percentile": rounded(spread[level], size) for level in (5, 25, 50, 75, 95)},
    }
    return plot.chart(
        f"Predicted effects of {quoted_arm(design, findings[0].arm)}, run by run",
        table,
        "The average does not depend on the method. A wider spread is not better: it can be noise.",
        x=units.effect_title,
    )
