"""Sensitivity to unmeasured confounding, and a placebo test of the adjustment."""

from dataclasses import dataclass

import numpy as np

from liftscope.nuisance.aipw import Comparison
from liftscope.nuisance.outcomes import factual
from liftscope.nuisance.propensity import pair_propensity
from liftscope.nuisance.scores import Estimate, Scores

SAMPLE_ROWS = 50_000  # a random sample of this size serves both checks
PLACEBOS = 40


@dataclass(frozen=True, kw_only=True)
class Sensitivity:
    """Robustness values: a confounder's partial R squared with both the treatment and the outcome."""

    robustness_value: float  # would bring the effect to zero
    robustness_value_ci: float  # would bring its interval to zero
    strongest_column: str
    strongest: float  # that measured column's share


def _robustness_value(bias: float) -> float:
    """The robustness value: the r at which r / sqrt(1 - r) equals `bias` (Cinelli and Hazlett 2020)."""
    return float((np.sqrt(bias**4 + 4 * bias**2) - bias**2) / 2)


def _sample(rows: np.ndarray, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(np.flatnonzero(rows))[:SAMPLE_ROWS]


def hidden_confounding(comparison: Comparison, effect: Estimate, seed: int) -> Sensitivity:
    """Robustness values from |bias| <= S r / sqrt(1 - r), with S^2 = E[(y - mu)^2] E[w^2] for the weights w
    (Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis 2022), benchmarked by the strongest feature.
    """
    study, index = comparison.study, comparison.index
    for_treated = comparison.support.covers == "treated"
    weights = sum(comparison.weights(arm, for_treated=for_treated) for arm in (0, index))
    residual = study.y - factual(comparison.outcomes, study.arm)
    scale = np.linalg.norm(residual[weights > 0]) * np.linalg.norm(weights) / comparison.covered.sum() or 1.0
    nearest = min(abs(effect.low), abs(effect.high)) if effect.excludes_zero else 0.0

    rows = _sample((study.arm == 0) | (study.arm == index), seed)
    table = np.column_stack([study.x[rows], study.arm[rows] == index, study.y[rows]])
    table -= table.mean(axis=0)
    table /= np.maximum(table.std(axis=0), 1e-12)
    products = table.T @ table / len(rows) + 1e-6 * np.eye(table.shape[1])
    groups = study.design.encoding.feature_slots
    on_treatment, on_outcome = _partial_f2(products[:-1, :-1], groups), _partial_f2(products, groups)
    biases = {
        name: np.sqrt(on_treatment[name] * on_outcome[name] / (1 + on_outcome[name])) for name in groups
    }
    strongest = max(biases, key=lambda name: biases[name])
    return Sensitivity(
        robustness_value=_robustness_value(abs(effect.estimate) / scale),
        robustness_value_ci=_robustness_value(nearest / scale),
        strongest_column=strongest,
        strongest=_robustness_value(biases[strongest]),
    )


def _partial_f2(products: np.ndarray, groups: dict[str, np.ndarray]) -> dict[str, float]:
    """Cohen's partial f squared of each group of columns, in the regression of the last column."""
    inverse = np.linalg.inv(products[:-1, :-1])
    slopes = inverse @ products[:-1, -1]
    unexplained = max(products[-1, -1] - slopes @ products[:-1, -1], 1e-9)
    return {
        name: max(float(slopes[at] @ np.linalg.solve(inverse[np.ix_(at, at)], slopes[at]) / unexplained), 0.0)
        for name, at in groups.items()
    }


@dataclass(frozen=True, kw_only=True)
class Placebo:
    trials: int
    alarms: int  # trials whose interval excluded zero
    effect: float  # the trials' mean

    @property
    def passed(self) -> bool:
        # One in twenty is expected; a fifth or more happens by chance about once in a thousand.
        return self.alarms < self.trials / 5


def placebo(comparison: Comparison, seed: int) -> Placebo | None:
    """Assign a placebo to control rows by their propensity, and estimate its effect, which is truly zero.

    None where control is too small to split.
    """
    study, random = comparison.study, np.random.default_rng(seed)
    rows = _sample(comparison.supported & (study.arm == 0), seed)
    propensity = pair_propensity(comparison.propensities[rows], comparison.index)
    residual = study.y[rows] - comparison.outcomes[rows, 0]
    cluster = None if study.cluster is None else np.unique(study.cluster[rows], return_inverse=True)[1]
    unit = np.arange(len(rows)) if cluster is None else cluster
    units = unit.max() + 1
    if units * min(propensity.mean(), 1 - propensity.mean()) < 5:
        return None
    overlap = propensity * (1 - propensity)
    trials = [
        Scores(((random.random(units)[unit] < propensity) - propensity) * residual, overlap, cluster).mean()
        for _ in range(PLACEBOS)
    ]
    alarms = sum(trial.excludes_zero for trial in trials)
    return Placebo(trials=PLACEBOS, alarms=alarms, effect=float(np.mean([one.estimate for one in trials])))
