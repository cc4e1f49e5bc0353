"""Augmented inverse propensity weighting (AIPW): the doubly robust scores of each arm against control."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from liftscope.nuisance.fit import Nuisances
from liftscope.nuisance.propensity import pair_propensity
from liftscope.nuisance.scores import Scores
from liftscope.nuisance.support import Support, find_support
from liftscope.regressors.parallel import parallel_map
from liftscope.study.study import Study


def aipw_scores(y: np.ndarray, mu: np.ndarray, weights: np.ndarray, population: np.ndarray) -> np.ndarray:
    """Scores whose mean over the `population` estimates E[Y(a)]: mu_a + w (y - mu_a), where the weight w is
    1[A = a] / e_a, scaled to the population's size (Robins, Rotnitzky and Zhao 1994).
    """
    return population * mu + weights * (y - mu)


@dataclass(frozen=True, eq=False)
class Comparison:
    """One arm against control. Every array has a line for each studied row, of whichever arm."""

    study: Study
    index: int  # the arm's place in the design
    outcomes: np.ndarray  # (rows, arms), held out
    propensities: np.ndarray  # (rows, arms), held out and unclipped
    support: Support

    @property
    def supported(self) -> np.ndarray:
        return self.support.supported

    @property
    def covered(self) -> np.ndarray:
        """The estimand's population: the supported rows (ATE), or the treated with controls (ATT)."""
        if self.support.covers == "treated":
            return self.support.with_controls & (self.study.arm == self.index)
        return self.supported

    def weights(self, arm: int, *, for_treated: bool = False) -> np.ndarray:
        """One arm's normalised (Hajek) inverse-propensity weights, for the ATE or for the ATT."""
        in_arm, propensities = self.study.arm == arm, self.propensities
        if for_treated:
            rows = self.support.with_controls
            weights = propensities[:, self.index] / propensities[:, arm]
            size = np.sum(rows & (self.study.arm == self.index))
        else:
            rows = self.supported
            weights, size = 1 / propensities[:, arm], rows.sum()
        weights = weights * (in_arm & rows)
        return weights * size / weights.sum()

    def _outcome_scores(self, arm: int) -> np.ndarray:
        return aipw_scores(self.study.y, self.outcomes[:, arm], self.weights(arm), self.supported)

    @cached_property
    def baseline(self) -> Scores:
        """Of E[Y(0)] over the supported rows."""
        return Scores(self._outcome_scores(0), self.supported.astype(float), self.study.cluster)

    @cached_property
    def effect(self) -> Scores:
        """Of the average treatment effect, E[Y(a) - Y(0)], over the supported rows."""
        values = self._outcome_scores(self.index) - self.baseline.values
        return replace(self.baseline, values=values, variance_floor=self._variance_floor())

    def _variance_floor(self) -> np.ndarray | None:
        """Each score's variance by the outcome model, where the outcome is yes or no."""
        if not self.study.design.binary:
            return None
        means = np.clip(self.outcomes, 0, 1)
        variances = means * (1 - means)
        return np.sum([self.weights(arm) ** 2 * variances[:, arm] for arm in (0, self.index)], axis=0)

    def on_treated(self) -> tuple[Scores, Scores]:
        """Of the effect on the treated, E[Y(a) - Y(0) | A = a], and of their baseline (Hahn 1998)."""
        treated, y, cluster = self.weights(self.index, for_treated=True), self.study.y, self.study.cluster
        baseline = aipw_scores(y, self.outcomes[:, 0], self.weights(0, for_treated=True), treated)
        return Scores(treated * y - baseline, treated, cluster), Scores(baseline, treated, cluster)

    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        """A - e(x) and y - m(x) within the pair of arms (Robinson 1988); zero for other rows."""
        arm, index = self.study.arm, self.index
        propensity = pair_propensity(self.propensities, index)
        marginal = propensity * self.outcomes[:, index] + (1 - propensity) * self.outcomes[:, 0]
        rows = self.supported & ((arm == 0) | (arm == index))
        return rows * ((arm == index) - propensity), rows * (self.study.y - marginal)


def partial_out_constant(treatment: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """The outcome residual, less its least-squares fit by a constant effect."""
    return outcome - treatment * (treatment @ outcome) / (treatment @ treatment)


def compare_arms(nuisances: Nuisances) -> tuple[Comparison, ...]:
    """Each treated arm against control, on the rows where they overlap."""
    study, propensities = nuisances.study, nuisances.propensities

    def compare(index: int) -> Comparison:
        support = find_support(study, propensities, index, use_shares=nuisances.use_shares)
        return Comparison(study, index, nuisances.outcomes, propensities, support)

    return tuple(parallel_map(compare, range(1, len(study.design.arms))))
