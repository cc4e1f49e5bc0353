"""The steps of a fit: the evidence's own models, the chosen method, then the findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from liftscope.data.encoding import Encoding
from liftscope.data.study import Study
from liftscope.evidence.arm_checks import check_arm
from liftscope.evidence.assignment import Assignment, examine_assignment
from liftscope.evidence.checks import SEVERITIES
from liftscope.evidence.contest import judge
from liftscope.evidence.findings import ArmFindings, examine
from liftscope.evidence.overlap import find_support
from liftscope.evidence.reach import Reach
from liftscope.evidence.result import Predictor, Result, Rows, Settings
from liftscope.evidence.scores import Comparison
from liftscope.evidence.study_checks import check_study
from liftscope.learners.auto import Contest, fit_auto
from liftscope.learners.bases import Base
from liftscope.learners.folds import make_folds
from liftscope.learners.meta import META_LEARNERS
from liftscope.learners.models import Contrast, HeldOut, Model
from liftscope.learners.nuisance import Nuisance, fit_nuisance, outcome_task
from liftscope.learners.outcomes import blend_outcomes
from liftscope.learners.parallel import each
from liftscope.learners.task import Task
from liftscope.progress import Tracker


@dataclass(frozen=True, eq=False, kw_only=True)
class Groundwork:
    """What a study needs whatever the method, so that every method gives the same headline."""

    study: Study
    task: Task
    held_out: HeldOut
    nuisance: Nuisance
    assignment: Assignment | None  # None unless the study is declared randomised
    comparisons: tuple[Comparison, ...]

    @property
    def even(self) -> bool:
        return self.assignment is not None and self.assignment.even


def lay_groundwork(study: Study, seed: int, track: Tracker) -> Groundwork:
    task = outcome_task(study, make_folds(study.arm, study.cluster, seed), seed, track)
    held_out = HeldOut(study.x, task.folds)
    assignment = examine_assignment(study) if study.design.roles.randomized else None
    even = assignment is not None and assignment.even
    nuisance = fit_nuisance(study, task, held_out, use_shares=even)

    def compare(index: int) -> Comparison:
        support = find_support(study, nuisance.propensities, index, even=even)
        return Comparison(study, index, nuisance.outcomes, nuisance.propensities, support)

    comparisons = tuple(each(compare, range(1, len(study.design.arms))))
    return Groundwork(
        study=study,
        task=task,
        held_out=held_out,
        nuisance=nuisance,
        assignment=assignment,
        comparisons=comparisons,
    )


def fit_method(ground: Groundwork, settings: Settings, base: Base, track: Tracker) -> Result:
    """Any method but transfer, which has its own encoding."""
    task, arm = replace(ground.task, track=track.part(0.9, "Modelling the effect")), ground.study.arm
    contests: list[Contest] = []
    if settings.method == "auto":
        model, contests = fit_auto(task, arm, ground.nuisance, ground.held_out)
    elif settings.method == "tarnet":
        from liftscope.neural.tarnet import fit_tarnets

        networks = fit_tarnets(
            task.part(1, "Training networks"), arm, alpha=settings.alpha, explained=ground.nuisance.explained
        )
        model = Contrast(blend_outcomes(task, arm, networks, ground.held_out))
    else:
        model = META_LEARNERS[settings.method](task, arm, ground.nuisance, base)
    effects = ground.held_out(model)
    track.part(0.1, "Weighing the evidence")(0)
    return conclude(ground, settings, ground.study.design.encoding, model, effects, contests)


def conclude(
    ground: Groundwork,
    settings: Settings,
    encoding: Encoding,
    model: Model,
    effects: np.ndarray,
    contests: Sequence[Contest] = (),
) -> Result:
    """From a model of the effects on `encoding`, and its held-out effects."""
    study, folds, design = ground.study, ground.task.folds, ground.study.design
    predictor = Predictor(encoding, model, design.treated_arms, 1.0 if design.binary else np.inf)
    effects = np.clip(effects, -predictor.limit, predictor.limit)

    def find(comparison: Comparison) -> ArmFindings:
        return examine(
            comparison, effects[:, comparison.index - 1], folds, even=ground.even, seed=settings.seed
        )

    findings = tuple(each(find, ground.comparisons))
    checks = check_study(study, ground.assignment) + [
        one for found in findings for one in check_arm(design, found)
    ]
    supports = [one.support for one in ground.comparisons]
    return Result(
        design=design,
        settings=settings,
        predictor=predictor,
        findings=findings,
        checks=tuple(sorted(checks, key=lambda check: SEVERITIES.index(check.severity))),
        tried=tuple(each(judge, contests)),
        reach=Reach(
            ground.nuisance.propensity_models,
            tuple(one.largest_load for one in supports),
            tuple(one.gaps for one in supports),
        ),
        rows=Rows(study=study, folds=folds, effects=effects, comparisons=ground.comparisons),
    )
