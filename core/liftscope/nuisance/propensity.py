"""The propensity e_a(x) = P(A = a | x), from each treated arm's odds against control."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from liftscope.regressors.additive import fit_additive
from liftscope.regressors.blend import blend
from liftscope.regressors.linear import fit_penalised
from liftscope.regressors.links import to_score
from liftscope.regressors.models import Model
from liftscope.regressors.parallel import run_parallel
from liftscope.regressors.task import Task, overall_mean
from liftscope.regressors.trees import boost


def fit_propensity(task: Task, arm: np.ndarray, index: int) -> Model:
    """P(A = a | x, A in {0, a}), as a stack of a constant, boosted trees, SuSiE and an elastic net."""
    pair = replace(task, y=(arm == index).astype(float), binary=True)[np.isin(arm, (0, index))]
    share = overall_mean(pair)
    if not task.x.shape[1]:
        return share
    if pair.cluster is not None and pd.Series(pair.y).groupby(pair.cluster).mean().isin((0, 1)).mean() > 0.9:
        # Under cluster assignment each cluster is one observation, so keep one row of each.
        shuffled = np.random.default_rng(task.seed).permutation(len(pair.y))
        pair = pair[shuffled[np.unique(pair.cluster[shuffled], return_index=True)[1]]]
    members: list[Model] = run_parallel(
        partial(boost, pair.part(0.6), depth=3),
        partial(fit_additive, pair.part(0.25)),
        partial(fit_penalised, pair.part(0.15)),
    )
    # Stacked on the logit scale, where a little weight on the constant cannot mask a propensity near zero.
    return blend(pair, [share, *members], link="logit")


def propensities_from_pairs(pairs: np.ndarray) -> np.ndarray:
    """e_a = odds_a / sum of odds, from each arm's odds against control (Begg and Gray 1984)."""
    odds = np.column_stack([np.ones(len(pairs)), np.exp(to_score(pairs, "logit"))])
    return odds / odds.sum(axis=1, keepdims=True)


def pair_propensity(propensities: np.ndarray, index: int) -> np.ndarray:
    """P(A = a | x, A in {0, a}) = e_a / (e_a + e_0)."""
    return propensities[:, index] / np.maximum(propensities[:, index] + propensities[:, 0], 1e-300)
