"""Spend as the chance of buying times the amount (Duan, Manning, Morris and Newhouse 1983).

A few large purchases hide the effect on spend. Whether people buy, and the log of what they pay, show it.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import levene

from liftscope.cate.marginal_outcome import Product, column_prior
from liftscope.nuisance.outcomes import blend_outcomes, factual, fit_each_arm
from liftscope.regressors.additive import fit_additive
from liftscope.regressors.blend import weighted_sum
from liftscope.regressors.hierarchical import fit_hierarchical
from liftscope.regressors.models import Batch, HeldOut, Model, Output, PerArm
from liftscope.regressors.task import Task, fit_constant
from liftscope.regressors.trees import boost

FEWEST_BUYERS = 15  # in each arm
ONE_PRICE = 0.9  # the share of buyers who paid their arm's commonest amount
TAIL_Z = 2.0
SAME_SPREAD = 0.005  # a p-value


@dataclass(frozen=True, eq=False)
class Exponential:
    logs: Model
    factors: np.ndarray  # (folds, arms)
    ceiling: float

    def predict(self, batch: Batch) -> np.ndarray:
        return np.exp(np.minimum(batch.of(self.logs), self.ceiling)) * self.factors[batch.fold]


def is_spend(task: Task, arm: np.ndarray) -> bool:
    """Hardly ever negative, and mostly zero or with a long tail."""
    y, buyers = task.y, np.bincount(arm * task.folds.count + task.folds.of_row, task.y > 0)
    if task.binary or task.counts or np.mean(y < 0) > 0.02 or buyers.min() < FEWEST_BUYERS / task.folds.count:
        return False
    return bool(np.mean(y <= 0) > 0.4 or np.mean(((y - y.mean()) / y.std()) ** 3) > 1.5)


def fit_amounts(task: Task, arm: np.ndarray) -> Model:
    """E[y | x, a, y > 0], from a stack of models of log y, some of which let no arm differ."""
    bought = task.y > 0
    logs, arm, arms = replace(task[bought], y=np.log(task.y[bought])), arm[bought], int(arm.max()) + 1
    if pd.Series(logs.y).groupby(arm).value_counts().groupby(level=0).max().sum() > ONE_PRICE * len(arm):
        return fit_each_arm(task[bought], arm, fit_constant)
    held_out = HeldOut(logs.x, logs.folds)
    alike, apart, trees = fit_additive(logs), fit_additive(logs, output=arm), boost(logs, depth=2)
    smooth = fit_hierarchical(logs, arm, column_prior(logs.x, held_out(alike)[:, 0]))
    members: list[Model] = [PerArm((alike,) * arms), PerArm((trees,) * arms), apart, smooth]
    model = blend_outcomes(logs, arm, members, held_out)
    fitted = np.exp(factual(held_out(model), arm))
    folds = map(logs.folds.training, range(logs.folds.count))
    factors = [
        _smearing(np.exp(logs.y[at]) / fitted[at], arm[at], logs.weights[at] * np.sqrt(fitted[at]))
        for at in folds
    ]
    return Exponential(model, np.array(factors), float(logs.y.max()))


def _smearing(ratios: np.ndarray, arm: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each arm's mean ratio to the fit (Duan 1983). It is the pooled one, unless an arm's tail differs."""
    sizes = np.bincount(arm, weights)
    pooled = np.average(ratios, weights=weights)
    gaps = np.bincount(arm, weights * ratios) / sizes - pooled
    variances = np.bincount(arm, (weights * (ratios - pooled)) ** 2) / sizes**2 * (1 - sizes / sizes.sum())
    return pooled + gaps * np.maximum(1 - TAIL_Z**2 * variances / np.maximum(gaps**2, 1e-300), 0)


def in_proportion(amounts: np.ndarray, y: np.ndarray, arm: np.ndarray) -> bool:
    """Whether the logs spread alike in every arm (Levene 1960). An effect that adds a sum narrows them.

    `amounts` are each row's held-out prediction.
    """
    errors, arm = np.log(y[y > 0] / amounts[y > 0]), arm[y > 0]
    own = (errors[arm == index] for index in range(arm.max() + 1))
    return bool(errors.std() < 1e-6 or not levene(*own).pvalue < SAME_SPREAD)


def two_part(amounts: Model, marginal: Model, effects: Model, shares: np.ndarray) -> Model:
    """Each arm's outcome. `marginal` is the chance of buying, and `effects` are the arms' on it."""
    gains = [Output(effects, at) for at in range(len(shares) - 1)]
    control = weighted_sum((1, marginal), *zip(-shares[1:], gains, strict=True))
    return Product(PerArm((control, *(weighted_sum((1, control), (1, one)) for one in gains))), amounts)
