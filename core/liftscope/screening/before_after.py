"""A before-and-after study: its units as a Study, and whether they moved in step before the start."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from liftscope.diagnostics.checks import Check, Severity
from liftscope.errors import InputError
from liftscope.inference.difference_in_differences import DifferenceInDifferences
from liftscope.nuisance.scores import Scores
from liftscope.reporting.subject import quoted_arm
from liftscope.screening.questions import question, then
from liftscope.spec import Roles
from liftscope.study.panel import Panel
from liftscope.study.study import FEWEST_ROWS, Study, make_study
from liftscope.study.windows import Timeline

ASK_Z, CAUTION_Z = 3.0, 2.25
ANSWERS = {
    "continues": "It is a drift that would have gone on",
    "passing": "The last period before the start was unusual",
    "none": "It would have stopped: count from the last period",
}


def study_of_units(panel: Panel, roles: Roles) -> Study:
    if len(panel.units) < FEWEST_ROWS:
        raise InputError(
            f"There are only {len(panel.units)} of '{roles.id}'; a before-and-after comparison needs "
            f"{FEWEST_ROWS}."
        )
    study = make_study(panel.units, unit_roles(roles), panel.excluded)
    # As in the headline, a unit counts for each of its treated periods.
    exposure, treated = panel.exposure[study.kept], study.arm > 0
    weight = study.weights * np.where(treated, exposure / exposure[treated].mean(), 1)
    said = {name: getattr(roles, name) for name in ("success", "blank_outcome", "higher_is_better", "time")}
    design = replace(
        study.design,
        roles=study.design.roles.model_copy(
            update={name: one for name, one in said.items() if one is not None}
        ),
        success=panel.success,
        timeline=Timeline(panel.notes, periods=panel.outcomes.shape[1]),
    )
    return replace(
        study,
        design=design,
        table=study.table.rename(columns={roles.outcome: f"Change in {roles.outcome}"}),
        weight=weight / weight.mean() if np.ptp(weight) else None,
        panel=panel,
    )


def unit_roles(roles: Roles) -> Roles:
    """For the table of units, whose outcome is a change."""
    return roles.model_copy(update={"success": None, "blank_outcome": None, "time": None})


def ask_pre_trend(study: Study) -> Iterator[Check]:
    """Sets the answer beside those that allow for a drift or a dip before the start (Hausman 1978)."""
    design, answer = study.design, study.design.roles.pre_trend
    for index, arm in enumerate(design.treated_arms, 1):
        estimator, name = DifferenceInDifferences(study, index), quoted_arm(design, arm)
        scores = {way: estimator.fit(way).effect for way in ANSWERS}
        if not scores[answer or "none"].weights.any():
            raise InputError(
                f"None of those who got {name} has the earlier periods that this comparison needs."
            )
        if not scores["continues"].weights.any():
            message = f"With one period before {name}, nothing shows whether the arms were moving in step."
            yield Check("parallel_trends", "caution", message, None, "Add earlier periods.", arm)
            continue
        usable = {way: one for way, one in scores.items() if one.weights.any()}
        effects = {way: one.mean() for way, one in usable.items()}
        z = max(_z(usable["none"], one) for one in usable.values())
        moves = max(abs(one.estimate - effects["none"].estimate) for one in effects.values())
        seen = f"Before the start, those who got {name} did not move in step with the others."
        if z > ASK_Z and moves > effects["none"].se and answer is None:
            choices = {way: then(ANSWERS[way], design, one, index) for way, one in effects.items()}
            raise question(f"{seen} What would have happened without it?", "pre_trend", choices)
        if answer in ("continues", "passing"):
            message = (
                f"{seen * (z > CAUTION_Z)} The answer rests on what you said: {ANSWERS[answer].lower()}."
            )
            yield Check("parallel_trends", "caution", message.strip(), z, "", arm)
        elif z > CAUTION_Z:
            grade: Severity = "problem" if z > ASK_Z else "caution"
            step = "The answer holds only if the gap would have stayed as it was in the last period."
            yield Check("parallel_trends", grade, seen, z, step, arm)
        else:
            message = f"Before the start, those who got {name} moved in step with the others, within chance."
            yield Check("parallel_trends", "ok", message, z, "", arm)


def _z(one: Scores, other: Scores) -> float:
    """Of the difference between two estimates from the same units, scaled as if its tails were normal."""
    influence = [(own.values - own.point * own.weights) / own.weights.sum() for own in (one, other)]
    gap, size = one.point - other.point, len(one.values)
    found = Scores.of(gap + size * (influence[0] - influence[1]), one.cluster).mean()
    return 1.96 * abs(gap) / max(found.high - found.estimate, 1e-9 * one.mean().se, 1e-300)
