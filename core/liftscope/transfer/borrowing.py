"""The blend of untouched sources, fine-tuned sources and the target's own models, on held-out target rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from liftscope.learners.blend import blend_weights, make_blend
from liftscope.learners.meta import residual_task
from liftscope.learners.models import Contrast, HeldOut, Model, Output, PerArm
from liftscope.learners.outcomes import blend_outcomes, factual
from liftscope.learners.task import Task, fit_constant
from liftscope.neural.tarnet import fit_tarnets
from liftscope.transfer.matching import Match
from liftscope.transfer.models import Basis, Own, Readout
from liftscope.transfer.sources import Network
from liftscope.transfer.tuning import corrected, make_pools, shifted, trained_further

UNTOUCHED, TUNED = 0, 1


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
class Lent:
    """What the sources offer."""

    untouched: tuple[Candidate, ...]  # each source
    closest: Candidate  # untouched
    fine_tuned: Candidate  # the closest, as the paper has it
    corrected: Candidate  # the best mix of the sources


@dataclass(frozen=True, eq=False, kw_only=True)
class Bench:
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


def lend(bench: Bench, network: Network, match: Match, closest: np.ndarray) -> Lent:
    """`closest` is each fold's nearest source, chosen without that fold's outcomes."""
    task, count = bench.task, len(match.heads)
    basis = Basis(match.feed, network.with_heads(np.ravel(list(match.heads.values()))), network.scale)
    pools, single = make_pools(task, bench.arm, basis, count), np.eye(count)

    def credited(model: Model, kind: int, mixes: np.ndarray) -> Candidate:
        return Candidate(model, np.eye(2)[kind][:, None] * mixes[:, None])

    def untouched(mixes: np.ndarray) -> tuple[Readout, Candidate]:
        model = shifted(task, basis, pools, mixes)
        return model, credited(model, UNTOUCHED, mixes)

    models, each_source = zip(*(untouched(np.tile(line, (len(pools), 1))) for line in single), strict=True)
    nearest, as_candidate = untouched(single[closest])
    further = trained_further(task, bench.arm, nearest, closest, pools)
    mixes = bench.weights(models)
    return Lent(
        untouched=each_source,
        closest=as_candidate,
        fine_tuned=credited(make_blend(further, bench.weights(further)), TUNED, single[closest]),
        corrected=credited(corrected(task, untouched(mixes)[0], pools), TUNED, mixes),
    )


def own_network(task: Task, arm: np.ndarray, columns: int, alpha: float) -> Model:
    """The target's TARNet, as the method of that name fits it. It sees the first `columns` of the matrix."""
    task = replace(task, x=np.ascontiguousarray(task.x[:, :columns]))
    networks = fit_tarnets(task, arm, alpha=alpha)
    return Own(blend_outcomes(task, arm, networks, HeldOut(task.x, task.folds)), columns)


def as_fit(candidate: Candidate) -> Fit:
    return Fit(candidate.outcomes, Contrast(candidate.outcomes), candidate.credit.mean(axis=0))


def blend_all(bench: Bench, own: Sequence[Model], lent: Lent | None) -> Fit:
    """Outcomes are blended on their held-out error, then each arm's effect on its held-out R-loss.

    The second step lets a source lend its effects even where its usual outcomes are unlike the target's.
    """
    candidates = [*lent.untouched, lent.fine_tuned, lent.corrected] if lent else []
    nothing = np.zeros_like(lent.closest.credit) if lent else np.zeros((bench.task.folds.count, 2, 0))
    candidates += [Candidate(model, nothing) for model in own]
    weights = bench.weights([one.outcomes for one in candidates])
    outcomes = make_blend([one.outcomes for one in candidates], weights)
    candidates.append(Candidate(outcomes, _credit(weights, [one.credit for one in candidates])))
    contrasts, credits = [Contrast(one.outcomes) for one in candidates], [one.credit for one in candidates]

    models, shares = [], []
    for index in range(1, bench.propensities.shape[1]):
        residuals, paired = bench.residuals(outcomes, index), np.isin(bench.arm, (0, index))
        members = [*(Output(contrast, index - 1) for contrast in contrasts), fit_constant(residuals)]
        weights = blend_weights(residuals, np.hstack([bench.held_out(one)[paired] for one in members]))
        models.append(make_blend(members, weights))
        shares.append(_credit(weights, [*credits, nothing]))
    return Fit(outcomes, PerArm(tuple(models)), np.mean(shares, axis=(0, 1)))


def _credit(weights: np.ndarray, credits: Sequence[np.ndarray]) -> np.ndarray:
    return np.einsum("fc,cfks->fks", weights, np.array(credits))
