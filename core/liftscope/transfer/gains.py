"""Did borrowing help? Held-out loss on the target's rows, against each rival."""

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


def effect_losses(bench: TargetSample, fit: Fit, effects: np.ndarray) -> np.ndarray:
    """Each row's R-loss, summed over the arms, with `fit` to explain the usual outcome."""
    losses = np.zeros(len(bench.arm))
    for index in range(1, effects.shape[1] + 1):
        residuals, paired = bench.residuals(fit.outcomes, index), np.isin(bench.arm, (0, index))
        losses[paired] += residuals.weight * (residuals.y - effects[paired, index - 1]) ** 2
    return losses


def held_out_fit(bench: TargetSample, fit: Fit) -> HeldOutFit:
    return bench.held_out(fit.outcomes), bench.held_out(fit.effects)


def compare(
    bench: TargetSample, best: Fit, used: Fit, rivals: Mapping[Rival, HeldOutFit]
) -> dict[Rival, Gain]:
    """`best` explains the usual outcome alike for all, so that the R-losses differ by the effects alone."""

    def losses(outcomes: np.ndarray, effects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (bench.task.y - factual(outcomes, bench.arm)) ** 2, effect_losses(bench, best, effects)

    def gain(own: np.ndarray, rival: np.ndarray) -> Estimate:
        found = Scores.of((rival - own) / max(rival.mean(), 1e-300), bench.task.cluster).mean()
        return found.widened(FOLD_DEPENDENCE)

    own = losses(*held_out_fit(bench, used))
    return {name: Gain(*map(gain, own, losses(*rival))) for name, rival in rivals.items()}


def agreement(effects: np.ndarray) -> np.ndarray:
    """From (studies, rows, arms) effects: 1 for the same, 0 for unrelated, -1 for opposite effects."""
    flat = effects.reshape(len(effects), -1)
    products = flat @ flat.T
    return 2 * products / np.maximum(np.add.outer(np.diag(products), np.diag(products)), 1e-300)
