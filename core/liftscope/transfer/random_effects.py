"""The average effect to expect in a new study, allowing for the spread between studies."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from liftscope.nuisance.scores import LEVEL, Estimate

CLOSENESS = 0.5  # the prior spread between close studies, as a share of that between all
SPREADS = 400


@dataclass(frozen=True, eq=False)
class NormalMixture:
    """A mixture of normal distributions, one for each possible spread between studies."""

    centres: np.ndarray
    variances: np.ndarray
    log_chances: np.ndarray

    def given(self, estimate: float, se: float) -> "NormalMixture":
        """After the new study's own estimate is seen."""
        gap, variance = estimate - self.centres, self.variances + se**2
        pull = self.variances / variance
        fit = -(np.log(variance) + gap**2 / variance) / 2
        return NormalMixture(self.centres + pull * gap, self.variances * (1 - pull), self.log_chances + fit)

    def summary(self) -> Estimate:
        chances = special.softmax(self.log_chances)
        centre = float(chances @ self.centres)
        se = float(np.sqrt(chances @ (self.variances + (self.centres - centre) ** 2)))
        grid = centre + se * np.linspace(-5, 5, 501)
        below = special.ndtr((grid[:, None] - self.centres) / np.sqrt(self.variances + 1e-300)) @ chances
        low, high = np.interp([(1 - LEVEL) / 2, (1 + LEVEL) / 2], below, grid).tolist()
        return Estimate(centre, low, high, se)


def new_study(estimates: np.ndarray, errors: np.ndarray, everywhere: np.ndarray) -> NormalMixture:
    """The prediction of a random-effects model of the close studies' estimates.

    A few studies cannot show their own spread. Its half-normal prior takes its scale from the average effects
    `everywhere`, and from the effect's own size where there are few of those too.
    """
    size = (np.mean(estimates) ** 2 + np.mean(errors**2)) / len(everywhere) ** 2
    scale = CLOSENESS * np.sqrt(np.var(everywhere) + size)
    spreads = scale * special.ndtri(np.linspace(0.5, 1, SPREADS)[1:-1])
    precisions = 1 / np.maximum(errors**2 + spreads[:, None] ** 2, 1e-300)
    total = precisions.sum(axis=1)
    centres = precisions @ estimates / total
    surprise = (precisions * (estimates - centres[:, None]) ** 2).sum(axis=1)
    log_chances = (np.log(precisions).sum(axis=1) - np.log(total) - surprise) / 2
    return NormalMixture(centres, 1 / total + spreads**2, log_chances)
