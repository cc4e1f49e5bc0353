"""The average effect: absolute, relative, on the treated and in total."""

from dataclasses import dataclass, replace

import numpy as np

from liftscope.inference.difference_in_differences import DifferenceInDifferences, EventStudy
from liftscope.nuisance.aipw import Comparison, scores_of
from liftscope.nuisance.scores import Estimate, Scores
from liftscope.nuisance.support import Covers


@dataclass(frozen=True, kw_only=True)
class Average:
    covers: Covers
    rows: int  # in the estimand's population
    effect: Estimate  # the ATE, or the ATT where `covers` is "treated"
    baseline: Estimate  # E[Y(0)] in the same population
    lift: Estimate | None  # effect over baseline; None unless the baseline is clearly above zero
    on_treated: Estimate
    treated_rows: int  # those who are supported
    total: Estimate  # gained among them
    plain: Estimate  # the difference between the arms' means, unadjusted


def average_effect(comparison: Comparison, *, use_shares: bool) -> Average:
    """The mean AIPW score: the ATE over the supported rows, or the ATT where support covers only the treated.

    With `use_shares` the propensity is constant, so the two are equal.
    """
    covers, treated = comparison.support.covers, comparison.on_treated()
    scores, baselines = treated if covers == "treated" else (comparison.effect, comparison.baseline)
    effect, baseline = scores.mean(), baselines.mean()
    on_treated = effect if use_shares else treated[0].mean()
    treated_rows = int(np.count_nonzero(treated[0].weights))
    return Average(
        covers=covers,
        rows=int(comparison.covered.sum()),
        effect=effect,
        baseline=baseline,
        lift=_lift(scores, baselines),
        on_treated=on_treated,
        treated_rows=treated_rows,
        total=on_treated.times(treated_rows),
        plain=_difference_in_means(comparison),
    )


def average_change(estimator: DifferenceInDifferences, found: EventStudy) -> Average:
    """Of a before-and-after study: the effect on the treated, for one period."""
    scores = found.effect
    baselines = replace(scores, values=found.levels - scores.values)
    effect, units = scores.mean(), int(np.count_nonzero(scores.weights))
    return Average(
        covers="treated",
        rows=units,
        effect=effect,
        baseline=baselines.mean(),
        lift=_lift(scores, baselines),
        on_treated=effect,
        treated_rows=units,
        total=effect.times(float(scores.weights.sum())),
        plain=estimator.difference_in_means(found).mean(),
    )


def _lift(scores: Scores, baselines: Scores) -> Estimate | None:
    baseline = baselines.mean()
    return scores.over(baselines).mean() if baseline.estimate > 4 * baseline.se else None


def _difference_in_means(comparison: Comparison) -> Estimate:
    study, weights = comparison.study, comparison.study.weights
    values, slopes = np.zeros((2, len(weights)))
    for arm, sign in ((comparison.index, 1), (0, -1)):
        own = weights * (study.arm == arm)
        own *= sign * weights.sum() / own.sum()
        mean = own @ study.y / own.sum()
        values += sign * weights * mean + own * (study.y - mean)
        slopes += own
    return scores_of(study, values, weights, slopes).mean()
