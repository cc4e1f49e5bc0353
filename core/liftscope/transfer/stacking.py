"""Stacking of untouched sources, fine-tuned sources and the target's own models, on held-out target rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from liftscope.cate.auto import fit_auto
from liftscope.cate.r_learner import residual_task
from liftscope.cate.tarnet import fit_tarnet
from liftscope.nuisance.fit import Nuisances
from liftscope.nuisance.outcomes import factual
from liftscope.regressors.blend import blend_weights, make_blend
from liftscope.regressors.models import Contrast, FirstColumns, HeldOut, Model, Output, PerArm
from liftscope.regressors.parallel import run_parallel
from liftscope.regressors.task import Task
from liftscope.transfer.fine_tuning import corrected, fine_tune, make_pools, shifted
from liftscope.transfer.matching import Match
from liftscope.transfer.models import Readout, make_basis
from liftscope.transfer.sources import Sources

UNTOUCHED, TUNED = 0, 1
BUMPS = 160  # over all arms
PRIOR_ROWS = 100  # the weight of the stacked outcomes' contrast as a prior, in rows of a balanced trial


@dataclass(frozen=True, eq=False)
class Candidate:
    outcomes: Model
    source_weights: np.ndarray  # (folds, UNTOUCHED or TUNED, sources); the target has the remainder


@dataclass(frozen=True, eq=False)
class Fit:
    outcomes: Model
    effects: Model
    source_weights: np.ndarray  # (UNTOUCHED or TUNED, sources), in the effects


@dataclass(frozen=True, eq=False, kw_only=True)
class SourceCandidates:
    untouched: tuple[Candidate, ...]  # each source, then all of them in proportion to their rows
    closest: Candidate  # untouched
    fine_tuned: Candidate  # the closest, as in Aloui and others (2023)
    corrected: Candidate  # the best mix of the sources


@dataclass(frozen=True, eq=False)
class TargetSample:
    """The target's rows, on which candidates are fitted and compared. The task's matrix is a Match's."""

    task: Task
    arm: np.ndarray
    propensities: np.ndarray
    held_out: HeldOut

    def weights(self, models: Sequence[Model]) -> np.ndarray:
        predictions = np.column_stack([factual(self.held_out(model), self.arm) for model in models])
        return blend_weights(self.task, predictions)

    def residuals(self, outcomes: Model, index: int) -> Task:
        return residual_task(self.task, self.arm, self.held_out(outcomes), self.propensities, index)


@dataclass(frozen=True, eq=False)
class Borrowing:
    target: TargetSample
    adapted: SourceCandidates
    network: Model  # the target's own TARNet
    alone: Fit
    blended: Fit

    def by(self, recipe: str) -> Fit:
        return self.blended if recipe == "blend" else as_fit(self.adapted.fine_tuned)


def borrow(task: Task, nuisances: Nuisances, sources: Sources, match: Match, alpha: float) -> Borrowing:
    """`task` and `nuisances` are the target's own."""
    wide, columns = replace(task, x=match.x).part(0.3, "Fine-tuning"), task.x.shape[1]
    target = TargetSample(wide, nuisances.study.arm, nuisances.propensities, HeldOut(wide.x, task.folds))
    jobs: list[Callable[[], Any]] = [
        partial(fit_auto, task.part(0.4, "Learning from the target alone"), nuisances),
        partial(fit_tarnet, task.part(0.3, "Learning from the target alone"), nuisances, alpha),
        partial(adapt_sources, target, sources, match),
    ]
    (auto, _), network, adapted = run_parallel(*jobs)
    own = [FirstColumns(network, columns), FirstColumns(nuisances.outcome_model, columns)]
    effects = FirstColumns(auto, columns)
    nothing = np.zeros((2, len(match.heads)))
    alone = Fit(make_blend(own, target.weights(own)), effects, nothing)
    return Borrowing(target, adapted, own[0], alone, blend_all(target, adapted, own, effects))


def adapt_sources(target: TargetSample, sources: Sources, match: Match) -> SourceCandidates:
    network, sizes = sources.network, np.array([sources.studies[name].trained_on for name in match.heads])
    task, count, closest = target.task, len(match.heads), match.closest(target.task.folds)
    weights = network.with_heads([head for heads in match.heads.values() for head in heads])
    bumps = BUMPS // target.propensities.shape[1]
    basis = make_basis(match.input_map, weights, network.scale, task.x, bumps, task.seed)
    pools, single = make_pools(task, target.arm, basis, count), np.eye(count)

    def candidate(model: Model, kind: int, mixes: np.ndarray) -> Candidate:
        return Candidate(model, np.eye(2)[kind][:, None] * mixes[:, None])

    def untouched(mixes: np.ndarray) -> tuple[Readout, Candidate]:
        model = shifted(task, basis, pools, mixes)
        return model, candidate(model, UNTOUCHED, mixes)

    fixed_mixes = np.vstack([single, sizes / sizes.sum()])
    fits = [untouched(np.tile(line, (len(pools), 1))) for line in fixed_mixes]
    models, each_source = zip(*fits, strict=True)
    nearest, as_candidate = untouched(single[closest])
    further = fine_tune(task, target.arm, nearest, closest, pools)
    mixes = target.weights(models) @ fixed_mixes
    return SourceCandidates(
        untouched=each_source,
        closest=as_candidate,
        fine_tuned=candidate(make_blend(further, target.weights(further)), TUNED, single[closest]),
        corrected=candidate(corrected(task, untouched(mixes)[0], pools), TUNED, mixes),
    )


def as_fit(candidate: Candidate) -> Fit:
    return Fit(candidate.outcomes, Contrast(candidate.outcomes), candidate.source_weights.mean(axis=0))


def blend_all(target: TargetSample, adapted: SourceCandidates, own: Sequence[Model], auto: Model) -> Fit:
    """Stack outcomes on held-out squared error, then each arm's effect on held-out R-loss.

    The second stack can use a source's effects even where its baseline is unlike the target's.
    """
    borrowed = [*adapted.untouched, adapted.fine_tuned, adapted.corrected]
    nothing = np.zeros_like(adapted.closest.source_weights)
    members, by_member = [one.outcomes for one in borrowed], [one.source_weights for one in borrowed]
    weights = target.weights([*members, *own])
    outcomes = make_blend([*members, *own], weights)
    by_member += [nothing, _source_weights(weights, [*by_member, *[nothing] * len(own)])]
    effects = [*map(Contrast, members), auto, Contrast(outcomes)]

    models, shares = [], []
    for index in range(1, target.propensities.shape[1]):
        residuals, paired = target.residuals(outcomes, index), np.isin(target.arm, (0, index))
        candidates = [Output(model, index - 1) for model in effects]
        predictions = np.hstack([target.held_out(one)[paired] for one in candidates])
        weights = blend_weights(_shrunk_toward(residuals, predictions[:, -1]), predictions)
        models.append(make_blend(candidates, weights))
        shares.append(_source_weights(weights, by_member))
    return Fit(outcomes, PerArm(tuple(models)), np.mean(shares, axis=(0, 1)))


def _shrunk_toward(residuals: Task, effects: np.ndarray) -> Task:
    """Adds a ridge penalty toward `effects`, which dominates where rows are few or overlap is poor."""
    assert residuals.weight is not None
    penalty = PRIOR_ROWS / 4 / len(effects)
    weight = residuals.weight + penalty
    return replace(residuals, y=(residuals.weight * residuals.y + penalty * effects) / weight, weight=weight)


def _source_weights(weights: np.ndarray, by_member: Sequence[np.ndarray]) -> np.ndarray:
    return np.einsum("fc,cfks->fks", weights, np.array(by_member))
