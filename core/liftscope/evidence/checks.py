"""Checks: records that say what was observed, how much it matters, and what to do next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from liftscope.data.encoding import Category
from liftscope.data.names import listed
from liftscope.data.roles import Label
from liftscope.data.study import Design, Study
from liftscope.data.suggest import doubtful_columns, suggest_cluster
from liftscope.evidence.assignment import Assignment
from liftscope.evidence.findings import ArmFindings

Severity = Literal["ok", "caution", "problem"]
SEVERITIES: tuple[Severity, ...] = ("problem", "caution", "ok")


@dataclass(frozen=True)
class Check:
    code: str
    severity: Severity
    message: str
    observed: float | None = None
    next_step: str = ""
    arm: Label = None  # None for a check of the whole study


def run_checks(study: Study, assignment: Assignment | None, arms: Sequence[ArmFindings]) -> tuple[Check, ...]:
    """The gravest come first."""
    design = study.design
    checks = [*_columns(study), *_rows(study), *_clusters(study), *_assignment(assignment)]
    for found in arms:
        for check in (_overlap, _balance, _ranking, _hidden_cause, _placebo):
            checks.extend(check(design, found))
    return tuple(sorted(checks, key=lambda check: SEVERITIES.index(check.severity)))


def _columns(study: Study) -> Iterator[Check]:
    design, roles = study.design, study.design.roles
    unused = [one.name for one in design.encoding.features if not one.width]
    for name in design.treatment_copies:
        message = f"'{name}' is a copy of the treatment, so it was not used."
        yield Check(
            "treatment_copy",
            "problem",
            message,
            None,
            "Take it out of the features. If it decided who was treated, the arms cannot be compared.",
        )
    for name in unused:
        message = f"'{name}' was not used: like an id or a constant, it has no groups of people to compare."
        yield Check("unused_column", "caution", message, None, "Take it out of the features.")
    doubts = doubtful_columns(
        study.table,
        treatment=roles.treatment,
        control=roles.control,
        outcome=roles.outcome,
        candidates=[one.name for one in design.encoding.features if one.width],
    )
    for name, reason in doubts.items():
        step = "Unless it was known before treatment, take it out of the features and fit again."
        yield Check(
            "doubtful_column", "problem", f"'{name}' may not belong among the features. {reason}", None, step
        )
    if not (doubts or design.treatment_copies or unused):
        yield Check(
            "doubtful_column",
            "ok",
            "No feature looks like an id, a copy of the treatment or a later outcome.",
            0,
        )
    for feature in design.encoding.features:
        if isinstance(feature, Category) and feature.width and (share := 1 - sum(feature.shares)) > 0.1:
            yield Check(
                "many_labels",
                "caution",
                f"'{feature.name}' has {feature.pooled:,} rarer labels ({share:.0%} of rows). The average adjusts "
                "for them, but their people's effects are not told apart.",
                share,
                "If they matter, add a column that groups them more coarsely.",
            )


def _rows(study: Study) -> Iterator[Check]:
    design = study.design
    if design.left_out:
        parts = [
            f"{one.rows:,} with {one.reason}" + ("" if one.arm is None else f" in '{one.arm}'")
            for one in design.left_out
        ]
        lost = {one.arm: one.rows for one in design.left_out if one.arm is not None}
        blanks = np.array([lost.get(arm, 0) for arm in design.arms])
        sizes = blanks + design.arm_rows
        rates, rate = blanks / sizes, blanks.sum() / sizes.sum()
        uneven = np.ptp(rates) > max(
            0.01, 3 * np.sqrt(rate * (1 / sizes[rates.argmin()] + 1 / sizes[rates.argmax()]))
        )
        share = 1 - design.rows / len(study.table)
        yield Check(
            "rows_left_out",
            "problem" if uneven and np.ptp(rates) > 0.05 else "caution",
            f"Rows left out: {', '.join(parts)}."
            + (" Outcomes are missing more often in one arm, which can bias the answer." if uneven else ""),
            share,
            "Find out why they are blank. If a blank means zero, or control, say so and fit again.",
        )
    fewest = min(design.arm_rows)
    smallest = design.arms[design.arm_rows.index(fewest)]
    step = "Add rows or merge arms; for a pilot, borrow from earlier studies."
    severity: Severity = "problem" if fewest < 10 else "caution" if fewest < 50 else "ok"
    message = f"The smallest arm, '{smallest}', has {fewest:,} rows."
    yield Check("arm_size", severity, message, fewest, "" if severity == "ok" else step)
    if design.binary:
        events = np.bincount(study.arm, study.y)
        rarer = np.minimum(events, design.arm_rows - events)
        if rarer.min() < 10:
            message = f"In '{design.arms[rarer.argmin()]}' fewer than ten rows have the rarer outcome, so intervals are rough."
            yield Check(
                "rare_outcome",
                "caution",
                message,
                rarer.min(),
                "Add rows, or use an outcome that is more common.",
            )
    elif (share := _largest_share(study.y)) > 0.25 and design.rows >= 100:
        message = f"One row accounts for {share:.0%} of the variation in '{design.roles.outcome}'."
        yield Check(
            "extreme_outcome", "caution", message, share, "Check that its value is not a typing error."
        )


def _largest_share(values: np.ndarray) -> float:
    squares = (values - values.mean()) ** 2
    return float(squares.max() / squares.sum())


def _clusters(study: Study) -> Iterator[Check]:
    roles, clusters = study.design.roles, study.design.clusters
    if clusters is not None:
        message = f"Folds and intervals keep each of the {clusters:,} values of '{roles.cluster}' whole."
        few = clusters < 30
        step = "With so few groups intervals are wide; more groups help more than more people." if few else ""
        yield Check("clusters", "caution" if few else "ok", message, clusters, step)
    elif (
        name := suggest_cluster(study.table[[roles.treatment, *roles.features]], roles.treatment)
    ) is not None:
        message = f"Everyone who shares a '{name}' got the same arm, so the intervals may be too narrow."
        yield Check("clusters", "problem", message, None, f"Name '{name}' as the cluster and fit again.")


def _assignment(assignment: Assignment | None) -> Iterator[Check]:
    if assignment is None:
        return
    if assignment.even:
        yield Check(
            "randomisation",
            "ok",
            "Treatment rates are alike across groups, as in a randomised study.",
            assignment.p_value,
        )
        return
    yield Check(
        "randomisation",
        "caution",
        f"The study is declared randomised, yet treatment rates differ by '{assignment.column}'. The answer adjusts for that.",
        assignment.p_value,
        "Ask whether some groups were meant to be treated more often. In one trial in twenty this is chance.",
    )


def _overlap(design: Design, found: ArmFindings) -> Iterator[Check]:
    pair, share = f"'{found.arm}' and '{design.arms[0]}'", found.unsupported / design.rows
    if not found.unsupported:
        yield Check("overlap", "ok", f"{pair} can be compared for everyone.", 0.0, arm=found.arm)
        return
    whom = "who were treated" if found.average.covers == "treated" else "that can be compared"
    yield Check(
        "overlap",
        "problem" if share > 0.05 else "caution",
        f"{pair} cannot be compared for {found.unsupported:,} of {design.rows:,} rows"
        + (f", mostly where {'; or '.join(found.left_out[:4])}" if found.left_out else "")
        + f". The headline covers the {found.average.rows:,} rows {whom}.",
        share,
        "Do not carry the result over to those left out. To learn about them, give each arm to some of them.",
        found.arm,
    )


def _balance(design: Design, found: ArmFindings) -> Iterator[Check]:
    table = found.balance
    gaps = table["after"].abs()
    beyond_chance = gaps > -special.ndtri(0.025 / len(table)) * table["chance"]
    worst = float(gaps.max())
    if not (off := table[beyond_chance & (gaps > 0.1)]).empty:
        yield Check(
            "balance",
            "problem" if off["after"].abs().max() > 0.5 else "caution",
            f"After weighting, '{found.arm}' and '{design.arms[0]}' still differ in {listed(off['column'].unique(), 3)}, "
            f"by up to {off['after'].abs().max():.2f} standard deviations.",
            worst,
            "The answer leans on the outcome model there. Filter to people who are more alike, and see if it holds.",
            found.arm,
        )
    else:
        message = f"After weighting, '{found.arm}' and '{design.arms[0]}' differ little in every column, or no more than chance."
        yield Check("balance", "ok", message, worst, arm=found.arm)


def _ranking(design: Design, found: ArmFindings) -> Iterator[Check]:
    test = found.heterogeneity
    if test.ranking_confirmed:
        message = f"On held-out rows, those predicted to benefit most from '{found.arm}' did benefit more."
        yield Check("ranking", "ok", message, test.ranking_p_value, arm=found.arm)
    elif test.varies:
        message = f"The effect of '{found.arm}' varies with '{test.column}', but held-out rows do not confirm this model's ranking."
        step = f"Rely on the measured effects along '{test.column}', or try another method."
        yield Check("ranking", "caution", message, test.ranking_p_value, step, found.arm)
    else:
        message = f"There is no evidence that the effect of '{found.arm}' varies, so the spread of predicted effects may be noise."
        step = "Decide on the average effect; a larger study could find smaller differences."
        yield Check("ranking", "caution", message, test.ranking_p_value, step, found.arm)


def _hidden_cause(design: Design, found: ArmFindings) -> Iterator[Check]:
    hidden = found.sensitivity
    if hidden is None:
        return
    if not found.average.effect.excludes_zero:
        message = f"The study is not declared randomised, so something unmeasured could hide an effect of '{found.arm}', or mimic one."
        yield Check("hidden_confounding", "caution", message, hidden.to_erase, _TRY_A_TRIAL, found.arm)
        return
    fragile = hidden.to_erase < max(hidden.strongest, 0.02)
    yield Check(
        "hidden_confounding",
        "caution" if fragile else "ok",
        f"To erase the effect of '{found.arm}', something unmeasured would have to explain {hidden.to_erase:.1%} of "
        f"what is left in both who was treated and the outcome. The strongest measured column, "
        f"'{hidden.strongest_column}', explains {hidden.strongest:.1%}.",
        hidden.to_erase,
        _TRY_A_TRIAL if fragile else "",
        found.arm,
    )


_TRY_A_TRIAL = (
    "Ask what else decided who was treated, and add it as a column. A randomised test would settle it."
)


def _placebo(design: Design, found: ArmFindings) -> Iterator[Check]:
    placebo = found.placebo
    if placebo is None:
        return
    message = (
        f"The placebo check {'passed' if placebo.passed else 'failed'}: a pretend '{found.arm}', given to control "
        f"rows, seemed to have an effect in {placebo.alarms} of {placebo.trials} tries, where about "
        f"{placebo.trials // 20} are expected by chance. This tests the method, not whether the real effect exists."
    )
    step = (
        ""
        if placebo.passed
        else "The intervals may be too narrow. Look for extreme outcomes and for a cluster."
    )
    yield Check(
        "placebo",
        "ok" if placebo.passed else "caution",
        message,
        placebo.alarms / placebo.trials,
        step,
        found.arm,
    )
