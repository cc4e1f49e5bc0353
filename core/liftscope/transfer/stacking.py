"""The blend of untouched sources, fine-tuned sources and the target's own models, on held-out target rows."""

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
from liftscope.regressors.models import Contrast, HeldOut, Model, Output, PerArm
from liftscope.regressors.parallel import run_parallel
from liftscope.regressors.task import Task
from liftscope.transfer.fine_tuning import corrected, fine_tune, make_pools, shifted
from liftscope.transfer.matching import Match
from liftscope.transfer.models import Readout, TargetOnly, make_basis
from liftscope.transfer.sources import Sources

UNTOUCHED, TUNED = 0, 1
BUMPS = 160  # over all arms
HEAD_START = 100  # of the blended outcomes in the contest of effects, in rows of an even trial


@dataclass(frozen=True, eq=False)
class Candidate:
    outcomes: Model
    credit: np.ndarray  # (folds, UNTOUCHED or TUNED, sources); what is short of one is the target's own


@dataclass(frozen=True, eq=False)
class Fit:
    outcomes: Model
    effects: Model
    credit: np.ndarray  # (UNTOUCHED or TUNED, sources), in the effects


@dataclass(frozen=True, eq=False, kw_only=True)
class SourceCandidates:
    """What the sources offer."""

    untouched: tuple[Candidate, ...]  # each source, then all of them in proportion to their rows
    closest: Candidate  # untouched
    fine_tuned: Candidate  # the closest, as the paper has it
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
    bench: TargetSample
    lent: SourceCandidates
    network: Model  # the target's own TARNet
    alone: Fit
    blended: Fit

    def by(self, recipe: str) -> Fit:
        return self.blended if recipe == "blend" else as_fit(self.lent.fine_tuned)


def borrow(task: Task, nuisance: Nuisances, sources: Sources, match: Match, alpha: float) -> Borrowing:
    """`task` and `nuisance` are the target's own."""
    wide, columns = replace(task, x=match.x).part(0.3, "Fine-tuning"), task.x.shape[1]
    bench = TargetSample(wide, nuisance.study.arm, nuisance.propensities, HeldOut(wide.x, task.folds))
    jobs: list[Callable[[], Any]] = [
        partial(fit_auto, task.part(0.4, "Learning from the target alone"), nuisance),
        partial(fit_tarnet, task.part(0.3, "Learning from the target alone"), nuisance, alpha),
        partial(lend, bench, sources, match),
    ]
    (auto, _), network, lent = run_parallel(*jobs)
    own = [TargetOnly(network, columns), TargetOnly(nuisance.outcome_model, columns)]
    effects = TargetOnly(auto, columns)
    nothing = np.zeros((2, len(match.heads)))
    alone = Fit(make_blend(own, bench.weights(own)), effects, nothing)
    return Borrowing(bench, lent, own[0], alone, blend_all(bench, lent, own, effects))


def lend(bench: TargetSample, sources: Sources, match: Match) -> SourceCandidates:
    network, sizes = sources.network, np.array([sources.studies[name].trained_on for name in match.heads])
    task, count, closest = bench.task, len(match.heads), match.closest(bench.task.folds)
    weights = network.with_heads([head for heads in match.heads.values() for head in heads])
    bumps = BUMPS // bench.propensities.shape[1]
    basis = make_basis(match.feed, weights, network.scale, task.x, bumps, task.seed)
    pools, single = make_pools(task, bench.arm, basis, count), np.eye(count)

    def credited(model: Model, kind: int, mixes: np.ndarray) -> Candidate:
        return Candidate(model, np.eye(2)[kind][:, None] * mixes[:, None])

    def untouched(mixes: np.ndarray) -> tuple[Readout, Candidate]:
        model = shifted(task, basis, pools, mixes)
        return model, credited(model, UNTOUCHED, mixes)

    offers = np.vstack([single, sizes / sizes.sum()])
    models, each_source = zip(*(untouched(np.tile(line, (len(pools), 1))) for line in offers), strict=True)
    nearest, as_candidate = untouched(single[closest])
    further = fine_tune(task, bench.arm, nearest, closest, pools)
    mixes = bench.weights(models) @ offers
    return SourceCandidates(
        untouched=each_source,
        closest=as_candidate,
        fine_tuned=credited(make_blend(further, bench.weights(further)), TUNED, single[closest]),
        corrected=credited(corrected(task, untouched(mixes)[0], pools), TUNED, mixes),
    )


def as_fit(candidate: Candidate) -> Fit:
    return Fit(candidate.outcomes, Contrast(candidate.outcomes), candidate.credit.mean(axis=0))


def blend_all(bench: TargetSample, lent: SourceCandidates, own: Sequence[Model], own_effects: Model) -> Fit:
    """Outcomes are blended on their held-out error, then each arm's effect on its held-out R-loss.

    The second step lets a source lend its effects even where its usual outcomes are unlike the target's.
    """
    borrowed, nothing = [*lent.untouched, lent.fine_tuned, lent.corrected], np.zeros_like(lent.closest.credit)
    members, credits = [one.outcomes for one in borrowed], [one.credit for one in borrowed]
    weights = bench.weights([*members, *own])
    outcomes = make_blend([*members, *own], weights)
    credits += [nothing, _credit(weights, [*credits, *[nothing] * len(own)])]
    effects = [*map(Contrast, members), own_effects, Contrast(outcomes)]

    models, shares = [], []
    for index in range(1, bench.propensities.shape[1]):
        residuals, paired = bench.residuals(outcomes, index), np.isin(bench.arm, (0, index))
        candidates = [Output(model, index - 1) for model in effects]
        predictions = np.hstack([bench.held_out(one)[paired] for one in candidates])
        weights = blend_weights(_leaning(residuals, predictions[:, -1]), predictions)
        models.append(make_blend(candidates, weights))
        shares.append(_credit(weights, credits))
    return Fit(outcomes, PerArm(tuple(models)), np.mean(shares, axis=(0, 1)))


def _leaning(residuals: Task, effects: np.ndarray) -> Task:
    """Adds a pull toward `effects`, which decides where rows are few or the arms do not overlap."""
    assert residuals.weight is not None
    pull = HEAD_START / 4 / len(effects)
    weight = residuals.weight + pull
    return replace(residuals, y=(residuals.weight * residuals.y + pull * effects) / weight, weight=weight)


def _credit(weights: np.ndarray, credits: Sequence[np.ndarray]) -> np.ndarray:
    return np.einsum("fc,cfks->fks", weights, np.array(credits))
