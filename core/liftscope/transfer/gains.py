"""Transfer's held-out loss on the target's rows, against each baseline."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from liftscope.inference.ranking import FOLD_DEPENDENCE
from liftscope.nuisance.outcomes import factual
from liftscope.nuisance.scores import Estimate, Scores
from liftscope.transfer.stacking import Fit, TargetSample

Rival = Literal["alone", "untouched", "pooled"]
Verdict = Literal["better", "worse", "cannot tell"]
HeldOutFit = tuple[np.ndarray, np.ndarray]  # (rows, arms) outcomes and (rows, treated arms) effects


@dataclass(frozen=True)
class Gain:
    """The share of a rival's held-out loss that transfer removes. Both losses are mostly noise that no
    model can remove, so a few per cent is much.
    """

    outcomes: Estimate  # squared error on what was observed
    effects: Estimate  # R-loss, which only the effects can lower

    @property
    def on_outcomes(self) -> Verdict:
        return _verdict(self.outcomes)

    @property
    def on_effects(self) -> Verdict:
        return _verdict(self.effects)


def _verdict(gain: Estimate) -> Verdict:
    return "better" if gain.low > 0 else "worse" if gain.high < 0 else "cannot tell"


def effect_losses(target: TargetSample, fit: Fit, effects: np.ndarray) -> np.ndarray:
    """Each row's R-loss, summed over the arms, with `fit` as the outcome model."""
    losses = np.zeros(len(target.arm))
    for index in range(1, effects.shape[1] + 1):
        residuals, paired = target.residuals(fit.outcomes, index), np.isin(target.arm, (0, index))
        losses[paired] += residuals.weight * (residuals.y - effects[paired, index - 1]) ** 2
    return losses


def held_out_fit(target: TargetSample, fit: Fit) -> HeldOutFit:
    return target.held_out(fit.outcomes), target.held_out(fit.effects)


def compare(
    target: TargetSample, best: Fit, used: Fit, rivals: Mapping[Rival, HeldOutFit]
) -> dict[Rival, Gain]:
    """All R-losses use `best` as the outcome model, so that they differ only by the effects."""

    def losses(outcomes: np.ndarray, effects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (target.task.y - factual(outcomes, target.arm)) ** 2, effect_losses(target, best, effects)

    def gain(own: np.ndarray, rival: np.ndarray) -> Estimate:
        found = Scores.of((rival - own) / max(rival.mean(), 1e-300), target.task.cluster).mean()
        return found.widened(FOLD_DEPENDENCE)

    own = losses(*held_out_fit(target, used))
    return {name: Gain(*map(gain, own, losses(*rival))) for name, rival in rivals.items()}


def agreement(effects: np.ndarray) -> np.ndarray:
    """2 a.b / (a.a + b.b) between (studies, rows, arms) effects: 1 if equal, -1 if opposite."""
    flat = effects.reshape(len(effects), -1)
    products = flat @ flat.T
    return 2 * products / np.maximum(np.add.outer(np.diag(products), np.diag(products)), 1e-300)
