"""What could be wrong although the arms look alike: a hidden cause, or the adjustment itself."""

from dataclasses import dataclass

import numpy as np

from liftscope.nuisance.aipw import Comparison
from liftscope.nuisance.outcomes import factual
from liftscope.nuisance.propensity import pair_propensity
from liftscope.nuisance.scores import Estimate, Scores
from liftscope.study.encoding import Encoding

SAMPLE_ROWS = 50_000  # a random sample of this size serves both checks
PLACEBOS = 40


@dataclass(frozen=True, kw_only=True)
class Sensitivity:
    """Shares of the unexplained variation, in both treatment and outcome, that a cause accounts for."""

    to_erase: float  # would bring the effect to zero
    to_doubt: float  # would bring its interval to zero
    strongest_column: str
    strongest: float  # that measured column's share


def _robustness(bias: float) -> float:
    """The share r, on both sides, at which r / sqrt(1 - r) is `bias` (Cinelli and Hazlett 2020)."""
    return float((np.sqrt(bias**4 + 4 * bias**2) - bias**2) / 2)


def feature_slots(encoding: Encoding) -> dict[str, np.ndarray]:
    return {one.name: encoding.slots_of([one.name]) for one in encoding.features if one.width}


def _sample(rows: np.ndarray, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(np.flatnonzero(rows))[:SAMPLE_ROWS]


def hidden_confounding(comparison: Comparison, effect: Estimate, seed: int) -> Sensitivity:
    """The bias bound of Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis (2022)."""
    study, index = comparison.study, comparison.index
    for_treated = comparison.support.covers == "treated"
    weights = sum(comparison.weights(arm, for_treated=for_treated) for arm in (0, index))
    error = study.y - factual(comparison.outcomes, study.arm)
    reach = np.linalg.norm(error[weights > 0]) * np.linalg.norm(weights) / comparison.covered.sum() or 1.0
    nearest = min(abs(effect.low), abs(effect.high)) if effect.excludes_zero else 0.0

    rows = _sample((study.arm == 0) | (study.arm == index), seed)
    table = np.column_stack([study.x[rows], study.arm[rows] == index, study.y[rows]])
    table -= table.mean(axis=0)
    table /= np.maximum(table.std(axis=0), 1e-12)
    products = table.T @ table / len(rows) + 1e-6 * np.eye(table.shape[1])
    groups = feature_slots(study.design.encoding)
    on_treatment, on_outcome = _gains(products[:-1, :-1], groups), _gains(products, groups)
    biases = {
        name: np.sqrt(on_treatment[name] * on_outcome[name] / (1 + on_outcome[name])) for name in groups
    }
    strongest = max(biases, key=lambda name: biases[name])
    return Sensitivity(
        to_erase=_robustness(abs(effect.estimate) / reach),
        to_doubt=_robustness(nearest / reach),
        strongest_column=strongest,
        strongest=_robustness(biases[strongest]),
    )


def _gains(products: np.ndarray, groups: dict[str, np.ndarray]) -> dict[str, float]:
    """By what share the last column's residual variance would grow without each group of the others."""
    inverse = np.linalg.inv(products[:-1, :-1])
    slopes = inverse @ products[:-1, -1]
    left = max(products[-1, -1] - slopes @ products[:-1, -1], 1e-9)
    return {
        name: max(float(slopes[at] @ np.linalg.solve(inverse[np.ix_(at, at)], slopes[at]) / left), 0.0)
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
    """Pretend to treat some control rows, picked as the real ones were, and estimate that "effect".

    None where control is too small to split.
    """
    study, random = comparison.study, np.random.default_rng(seed)
    rows = _sample(comparison.supported & (study.arm == 0), seed)
    chance = pair_propensity(comparison.propensities[rows], comparison.index)
    error = study.y[rows] - comparison.outcomes[rows, 0]
    cluster = None if study.cluster is None else np.unique(study.cluster[rows], return_inverse=True)[1]
    unit = np.arange(len(rows)) if cluster is None else cluster
    units = unit.max() + 1
    if units * min(chance.mean(), 1 - chance.mean()) < 5:
        return None
    overlap = chance * (1 - chance)
    trials = [
        Scores(((random.random(units)[unit] < chance) - chance) * error, overlap, cluster).mean()
        for _ in range(PLACEBOS)
    ]
    alarms = sum(trial.excludes_zero for trial in trials)
    return Placebo(trials=PLACEBOS, alarms=alarms, effect=float(np.mean([one.estimate for one in trials])))
