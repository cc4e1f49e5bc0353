"""Did it work, by how much, and does it vary? In plain text."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from liftscope.diagnostics.findings import ArmFindings
from liftscope.reporting.estimates import effect_of, with_interval
from liftscope.reporting.numbers import (
    Units,
    count,
    counted,
    listed,
    p_value,
    percent,
    sentences,
    shortlisted,
)
from liftscope.reporting.subject import quoted, quoted_arm, units_of
from liftscope.spec import SMALLEST_GROUP
from liftscope.study.study import Design


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    interval: str  # "" where there is none
    meaning: str


def headline(design: Design, found: ArmFindings) -> str:
    units, effect = units_of(design), found.average.effect
    arm, outcome = quoted_arm(design, found.arm), quoted(units.outcome)
    among = {"everyone": "", "treated": " among those who got it", "comparable": " among comparable people"}
    whom = among[found.average.covers]
    if not effect.excludes_zero:
        return f"{arm} had no clear effect on {outcome}{whom}: {with_interval(effect, units)}."
    size = effect_of(effect, units, signed=False)
    if units.binary:
        size = size.replace("points", "percentage points")
    verb = "raised" if effect.estimate > 0 else "lowered"
    interval = units.interval(effect.low, effect.high)
    judgement = _judgement(effect.estimate, units)
    return f"{arm} {verb} {outcome} by {size}{whom}{judgement} (95% interval {interval})."


def _judgement(effect: float, units: Units) -> str:
    """A rise in something good needs no comment."""
    if not units.is_good(effect):
        return ", a change for the worse"
    return "" if units.higher_is_better else ", a change for the better"


def coverage(design: Design, found: ArmFindings) -> str:
    """The control, the population that the average covers, and how treatment was assigned."""
    average, control = found.average, quoted_arm(design, design.arms[0])
    whom = {
        "everyone": f"all {count(average.rows)} people in the study",
        "treated": f"the {count(average.rows)} treated people who can be compared",
        "comparable": f"the {count(average.rows)} of {count(design.rows)} people who can be compared",
    }[average.covers]
    if design.before_and_after:
        opening = f"On average over the treated periods of the {count(average.rows)} who got it."
        method = "This is a before-and-after comparison (difference in differences)."
        return sentences(opening, method, *design_lines(design), left_out(found))
    if design.roles.randomized:
        uneven = "" if same_chance(found) else ", at rates that differ by group; the figure adjusts for that"
        footing = f"Treatment was assigned at random{uneven}."
    elif not design.roles.features:
        footing = "Treatment is not known to have been random, and nothing was adjusted for."
    else:
        columns = counted(len(design.encoding.features), "column")
        footing = f"Treatment is not known to have been random, so the figure is adjusted for {columns}."
    opening = f"Compared with {control}, on average over {whom}."
    return sentences(opening, footing, *design_lines(design), left_out(found))


def design_lines(design: Design) -> list[str]:
    """What was done about the study's design, a sentence for each thing."""
    roles, lines = design.roles, list(design.timeline.notes if design.timeline else ())
    logs = (one for one in design.reading.get("events", ()) if roles.outcome in one["made"])
    lines += [f"The outcome is from the events in {quoted(one['log'])} {one['window']}." for one in logs]
    if design.clusters:
        groups = f"Rows that share a {quoted(roles.cluster)} were treated together"
        lines.append(f"{groups}, so its {count(design.clusters)} groups are what is counted.")
    if design.period:
        lines.append(
            f"The share treated changed along {design.period}, so people are compared within periods."
        )
    if design.by_label:
        lines.append(
            f"Each value of {shortlisted(list(map(quoted, design.by_label)))} is adjusted for as a label of "
            "its own."
        )
    if roles.propensity is not None:
        lines.append(f"Each row's chance is taken from {listed(list(map(quoted, roles.chance_columns)))}.")
    if roles.weights is not None:
        lines.append(f"Rows are weighted by {quoted(roles.weights)}.")
    return lines


def same_chance(found: ArmFindings) -> bool:
    """Whether all propensities fall in one bin."""
    return int((found.overlap["treated"] + found.overlap["control"] > 0).sum()) == 1


def left_out(found: ArmFindings) -> str:
    if not found.unsupported:
        return ""
    where = f", mostly where {'; or where '.join(found.left_out[:3])}" if found.left_out else ""
    return f"The data cannot speak for {counted(found.unsupported, 'row')}{where}."


def on_treated(design: Design, found: ArmFindings) -> str:
    average = found.average
    whom = f"the {count(average.treated_rows)} people who got {quoted_arm(design, found.arm)}"
    if average.treated_rows < design.arm_rows[found.index]:
        whom += " and can be compared"
    return f"For {whom}, the effect was {with_interval(average.on_treated, units_of(design))}."


def key_figures(design: Design, found: ArmFindings, *, smallest: int = SMALLEST_GROUP) -> list[KeyFigure]:
    """The effect, the baseline, the relative lift and the total."""
    units, average = units_of(design), found.average
    effect, base, lift, total = average.effect, average.baseline, average.lift, average.total
    control, width = design.arm_name(design.arms[0]), base.high - base.low
    baseline = KeyFigure(
        f"Baseline: {control}",
        units.level(base.estimate, within=width),
        units.span(units.level(base.low, within=width), units.level(base.high, within=width)),
        f"What the same people would have averaged with {quoted(control)}.",
    )
    relative = KeyFigure(
        "Relative lift", "–", "", "The baseline is not clearly above zero, so has no percentage."
    )
    if lift is not None:
        ends = f"{percent(lift.low, signed=True)} to {percent(lift.high, signed=True)}"
        meaning = "The effect as a share of the baseline."
        relative = KeyFigure(relative.label, percent(lift.estimate, signed=True), ends, meaning)
    # Either figure, together with the effect, would reveal a small arm's mean outcome.
    if min(design.arm_rows[0], design.arm_rows[found.index]) < smallest:
        hidden = f"Not shown: an arm has fewer than {smallest} people."
        baseline, relative = (KeyFigure(one.label, "–", "", hidden) for one in (baseline, relative))
    spread = total.high - total.low
    return [
        KeyFigure(
            "Average effect",
            effect_of(effect, units),
            units.interval(effect.low, effect.high),
            "What the treatment changes for the average person (the ATE). It is the same for every method.",
        ),
        baseline,
        relative,
        KeyFigure(
            f"Total for the {count(average.treated_rows)} treated"
            if design.roles.weights is None
            else f"Total for {count(average.treated_rows)}, weighted",
            units.total(total.estimate, within=spread) + (" people" if units.binary else ""),
            units.span(units.total(total.low, within=spread), units.total(total.high, within=spread)),
            f"How many more, or fewer, of them count as {quoted(units.outcome)} because of the treatment."
            if units.binary
            else f"What the treatment changed in {quoted(units.outcome)}, summed over those who got it.",
        ),
    ]


def overview(design: Design, arms: Sequence[ArmFindings]) -> str:
    """Every arm's average effect in one line."""
    units = units_of(design)
    return listed([f"{design.arm_name(one.arm)} {effect_of(one.average.effect, units)}" for one in arms])


def verdict(design: Design, found: ArmFindings) -> str:
    arm, column = quoted_arm(design, found.arm), found.heterogeneity.column
    if not design.encoding.slots:
        return f"Whether the effect of {arm} varies between people was not tested."
    if not found.heterogeneity.varies:
        return f"There is no evidence that the effect of {arm} varies between people."
    along = f", most clearly with {quoted(column)}" if column else ""
    return f"The effect of {arm} varies between people{along}."


def verdict_detail(design: Design, found: ArmFindings) -> str:
    """What the verdict rests on, and the size of difference that the study could have detected."""
    if not design.encoding.slots:
        return "That needs columns that describe people before treatment."
    units, test = units_of(design), found.heterogeneity
    gap = units.effect(test.detectable, signed=False, within=test.detectable)
    detectable = f"A study like this usually detects a gap of {gap} between two halves of the people"
    if not test.varies:
        return (
            f"The spread in the chart could be chance ({p_value(test.p_value)}), so use the average for "
            f"everyone. {detectable}; a smaller one could go unseen."
        )
    if not test.ranking_confirmed:
        return (
            f"That is clear ({p_value(test.p_value)}), but the model's order of people is not confirmed on "
            f"rows that it did not see, so rely on groups and not on single predictions. {detectable}."
        )
    low, high = found.percentiles[10], found.percentiles[90]
    return (
        f"It holds on rows that the model did not see ({p_value(test.p_value)}). For eight people in ten the "
        f"predicted effect is {units.interval(low, high)}. {detectable}."
    )


def group_sentence(design: Design, measured: pd.Series, *, smallest: int) -> str:
    """For one line of `group_effects`."""
    units, rows = units_of(design), int(measured["rows"])
    if not rows and measured["unsupported"]:
        return "The data cannot speak for this group: its treated and untreated people cannot be compared."
    if measured[["estimate", "low"]].isna().any():
        return (
            f"This group is too small to show. It needs {smallest} people in the two arms together, "
            "and a few in each."
        )
    unclear = " That could be no effect at all." if measured["low"] <= 0 <= measured["high"] else ""
    return f"For these {count(rows)} people the measured effect is {with_interval(measured, units)}.{unclear}"


def person_sentence(design: Design, found: ArmFindings, effect: float, *, smallest: int) -> str:
    """One person's prediction, and the measured effect of the group with the nearest predictions."""
    units = units_of(design)
    predicted = f"The model predicts {units.effect(effect)} for this person."
    if not found.heterogeneity.ranking_confirmed:
        return (
            f"{predicted} Differences between single predictions are not confirmed, so the safer figure is "
            f"the average: {with_interval(found.average.effect, units)}."
        )
    groups = found.groups
    outside = (groups["lowest"] - effect).clip(lower=0) + (effect - groups["highest"]).clip(lower=0)
    alike = groups.loc[(groups["predicted"] - effect).abs()[outside == outside.min()].idxmin()]
    if alike["treated"] + alike["control"] < smallest:
        return predicted
    return (
        f"{predicted} For the {count(alike['rows'])} people with similar predictions, the measured effect is "
        f"{with_interval(alike, units)}. The interval is for their average: one person's own effect can "
        "never be observed."
    )
