"""Doubly robust scores: for each row, a noisy but fair reading of its effect."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from liftscope.data.study import Study
from liftscope.evidence.overlap import Support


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
        """The rows that the headline is about."""
        if self.support.covers == "treated":
            return self.support.with_controls & (self.study.arm == self.index)
        return self.supported

    def weights(self, arm: int, *, for_treated: bool = False) -> np.ndarray:
        """Weights that make one arm's rows stand for the supported rows, or for the treated."""
        in_arm, chances = self.study.arm == arm, self.propensities
        if for_treated:
            rows = self.support.with_controls
            weights, size = (
                chances[:, self.index] / chances[:, arm],
                np.sum(rows & (self.study.arm == self.index)),
            )
        else:
            rows = self.supported
            weights, size = 1 / chances[:, arm], rows.sum()
        weights = weights * (in_arm & rows)
        return weights * size / weights.sum()

    def _outcome_scores(self, arm: int) -> np.ndarray:
        expected = self.outcomes[:, arm]
        return self.supported * expected + self.weights(arm) * (self.study.y - expected)

    @cached_property
    def baseline(self) -> np.ndarray:
        """Scores for the outcome under control; zero where unsupported."""
        return self._outcome_scores(0)

    @cached_property
    def scores(self) -> np.ndarray:
        """Scores for the effect; zero where unsupported."""
        return self._outcome_scores(self.index) - self.baseline

    @cached_property
    def least_variance(self) -> np.ndarray | None:
        """Each score's variance by the outcome model, where the outcome is yes or no."""
        if not self.study.design.binary:
            return None
        chances = np.clip(self.outcomes, 0, 1)
        variances = chances * (1 - chances)
        return np.sum([self.weights(arm) ** 2 * variances[:, arm] for arm in (0, self.index)], axis=0)

    def on_treated(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The treated rows, and scores whose sums over their number are their effect and their baseline."""
        treated = self.weights(self.index, for_treated=True)
        expected, y = self.outcomes[:, 0], self.study.y
        baseline = treated * expected + self.weights(0, for_treated=True) * (y - expected)
        return treated, treated * y - baseline, baseline

    def surprises(self) -> tuple[np.ndarray, np.ndarray]:
        """What the features leave unexplained of the treatment and of the outcome; zero outside the pair."""
        arm, index = self.study.arm, self.index
        chance = self.propensities[:, index] / (self.propensities[:, index] + self.propensities[:, 0])
        expected = chance * self.outcomes[:, index] + (1 - chance) * self.outcomes[:, 0]
        rows = self.supported & ((arm == 0) | (arm == index))
        return rows * ((arm == index) - chance), rows * (self.study.y - expected)


def beyond_constant(treatment: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Of the two `surprises`, what one effect for everyone leaves of the outcome's."""
    return outcome - treatment * (treatment @ outcome) / (treatment @ treatment)
