"""Augmented inverse propensity weighting (AIPW): the doubly robust scores of each arm against control."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from liftscope.nuisance.fit import Nuisances
from liftscope.nuisance.propensity import pair_propensity
from liftscope.nuisance.rare_events import event_size, event_terms
from liftscope.nuisance.scores import Scores
from liftscope.nuisance.support import Support, SupportModel, find_supports
from liftscope.study.study import Study


def aipw_scores(y: np.ndarray, mu: np.ndarray, weights: np.ndarray, population: np.ndarray) -> np.ndarray:
    """Scores whose mean over the `population` estimates E[Y(a)]: mu_a + w (y - mu_a), where the weight w is
    1[A = a] / e_a, scaled to the population's size (Robins, Rotnitzky and Zhao 1994).
    """
    return population * mu + weights * (y - mu)


def scores_of(study: Study, values: np.ndarray, weights: np.ndarray, slopes: np.ndarray) -> Scores:
    """`slopes` is each value's derivative by its own outcome, from which rare events get their interval."""
    size = event_size(study.y, binary=study.design.binary)
    return Scores(values, weights, study.cluster, event_terms(size * slopes, study.y != 0) if size else None)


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
        """The estimand's population: the supported rows (ATE), or the treated among them (ATT)."""
        return self.supported & ((self.study.arm == self.index) | (self.support.covers != "treated"))

    @cached_property
    def population(self) -> np.ndarray:
        """Each row's sampling weight, or zero if it is unsupported."""
        return self.supported * self.study.weights

    def weights(self, arm: int, *, for_treated: bool = False) -> np.ndarray:
        """One arm's normalised (Hajek) inverse-propensity weights, for the ATE or for the ATT."""
        own = self.population * (self.study.arm == arm)
        if self.support.compared is not None:
            own = own * self.support.compared
        target = self.population * (self.study.arm == self.index) if for_treated else self.population
        weights = np.divide(own, self.propensities[:, arm], out=np.zeros(len(own)), where=own > 0)
        if for_treated:
            weights *= self.propensities[:, self.index]
        return weights * target.sum() / weights.sum()

    def _outcome_scores(self, arm: int) -> np.ndarray:
        return aipw_scores(self.study.y, self.outcomes[:, arm], self.weights(arm), self.population)

    @property
    def baseline(self) -> Scores:
        """Of E[Y(0)] over the supported rows."""
        return scores_of(self.study, self._outcome_scores(0), self.population, self.weights(0))

    @cached_property
    def effect(self) -> Scores:
        """Of the average treatment effect, E[Y(a) - Y(0)], over the supported rows."""
        values = self._outcome_scores(self.index) - self._outcome_scores(0)
        return scores_of(self.study, values, self.population, self.weights(self.index) - self.weights(0))

    def on_treated(self) -> tuple[Scores, Scores]:
        """Of the effect on the treated, E[Y(a) - Y(0) | A = a], and of their baseline (Hahn 1998)."""
        study, (treated, control) = (
            self.study,
            (self.weights(arm, for_treated=True) for arm in (self.index, 0)),
        )
        baseline = aipw_scores(study.y, self.outcomes[:, 0], control, treated)
        effect = scores_of(study, treated * study.y - baseline, treated, treated - control)
        return effect, scores_of(study, baseline, treated, control)

    def residuals(self) -> tuple[np.ndarray, np.ndarray]:
        """A - e(x) and y - m(x) within the pair of arms (Robinson 1988); zero for other rows.

        Each carries the root of the row's weight, so that their products are weighted.
        """
        arm, index = self.study.arm, self.index
        propensity = pair_propensity(self.propensities, index)
        marginal = propensity * self.outcomes[:, index] + (1 - propensity) * self.outcomes[:, 0]
        rows = np.sqrt(self.population) * ((arm == 0) | (arm == index))
        return rows * ((arm == index) - propensity), rows * (self.study.y - marginal)


def partial_out_constant(treatment: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """The outcome residual, less its least-squares fit by a constant effect."""
    return outcome - treatment * (treatment @ outcome) / (treatment @ treatment)


def compare_arms(nuisances: Nuisances, support_model: SupportModel) -> tuple[Comparison, ...]:
    """Each treated arm against control, on the rows where they overlap."""
    study, outcomes, propensities = nuisances.study, nuisances.outcomes, nuisances.propensities
    supports = enumerate(find_supports(study, support_model), 1)
    return tuple(Comparison(study, index, outcomes, propensities, support) for index, support in supports)
