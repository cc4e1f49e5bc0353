"""Bayesian random-effects meta-analysis: the predictive distribution of a new study's ATE."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from liftscope.nuisance.scores import LEVEL, Estimate

TAU_SCALE = 0.5  # tau's prior scale, relative to the spread of all the sources' averages
TAU_POINTS = 400


@dataclass(frozen=True, eq=False)
class NormalMixture:
    """A normal component for each value of tau, the between-study standard deviation."""

    centres: np.ndarray
    variances: np.ndarray
    log_weights: np.ndarray

    def given(self, estimate: float, se: float) -> "NormalMixture":
        """The posterior, given the new study's own estimate."""
        gap, variance = estimate - self.centres, self.variances + se**2
        shrinkage = self.variances / variance
        log_likelihood = -(np.log(variance) + gap**2 / variance) / 2
        centres, variances = self.centres + shrinkage * gap, self.variances * (1 - shrinkage)
        return NormalMixture(centres, variances, self.log_weights + log_likelihood)

    def summary(self) -> Estimate:
        weights = special.softmax(self.log_weights)
        centre = float(weights @ self.centres)
        se = float(np.sqrt(weights @ (self.variances + (self.centres - centre) ** 2)))
        grid = centre + se * np.linspace(-5, 5, 501)
        cdf = special.ndtr((grid[:, None] - self.centres) / np.sqrt(self.variances + 1e-300)) @ weights
        low, high = np.interp([(1 - LEVEL) / 2, (1 + LEVEL) / 2], cdf, grid).tolist()
        return Estimate(centre, low, high, se)


def new_study(estimates: np.ndarray, errors: np.ndarray, all_averages: np.ndarray) -> NormalMixture:
    """theta_new ~ N(mu, tau^2), where estimate_i ~ N(mu, tau^2 + error_i^2) and mu has a flat prior (Higgins,
    Thompson and Spiegelhalter 2009).

    A few studies cannot identify tau. Its half-normal prior is scaled by the spread of `all_averages`, every
    source's ATE, and by the effect's own size where those are few too.
    """
    size = (np.mean(estimates) ** 2 + np.mean(errors**2)) / len(all_averages) ** 2
    scale = TAU_SCALE * np.sqrt(np.var(all_averages) + size)
    taus = scale * special.ndtri(np.linspace(0.5, 1, TAU_POINTS)[1:-1])
    precisions = 1 / np.maximum(errors**2 + taus[:, None] ** 2, 1e-300)
    total = precisions.sum(axis=1)
    centres = precisions @ estimates / total
    cochran_q = (precisions * (estimates - centres[:, None]) ** 2).sum(axis=1)
    log_weights = (np.log(precisions).sum(axis=1) - np.log(total) - cochran_q) / 2
    return NormalMixture(centres, 1 / total + taus**2, log_weights)
