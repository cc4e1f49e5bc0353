"""Everything that an analysis found, as summaries that hold no row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from liftscope.diagnostics.balance import balance_table
from liftscope.diagnostics.overlap import histograms, propensity_histogram
from liftscope.diagnostics.placebo import Placebo, placebo
from liftscope.diagnostics.sensitivity import Sensitivity, hidden_confounding
from liftscope.inference.average import Average, average_change, average_effect
from liftscope.inference.difference_in_differences import DifferenceInDifferences
from liftscope.inference.heterogeneity import Heterogeneity, heterogeneity_test
from liftscope.inference.linear_adjustment import LinearAdjustment
from liftscope.inference.ranking import qini_curve, rank, ranked_groups
from liftscope.inference.survival import remaining
from liftscope.nuisance.aipw import Comparison
from liftscope.regressors.folds import Folds
from liftscope.spec import Label
from liftscope.study.sampling import subsample

BINS = 50
SAMPLE_ROWS = 50_000  # for the placebo, and for the strength of the measured columns
PERCENTILES = (5, 10, 25, 50, 75, 90, 95)


@dataclass(frozen=True, eq=False, kw_only=True)
class ArmFindings:
    """One arm against control."""

    arm: Label
    index: int  # its place in the design's arms
    average: Average
    heterogeneity: Heterogeneity
    distribution: pd.DataFrame  # of held-out effects: low, high, supported, unsupported
    percentiles: dict[int, float]  # of the supported rows' held-out effects
    groups: pd.DataFrame  # see ranked_groups; those who benefit most come first
    qini: pd.DataFrame  # see qini_curve; those who benefit most come first
    overlap: pd.DataFrame  # see propensity_histogram
    unsupported: int  # rows
    left_out: tuple[str, ...]  # who they mostly are
    balance: pd.DataFrame  # see balance_table
    sensitivity: Sensitivity | None  # None for a randomised study
    placebo: Placebo | None
    over_time: pd.DataFrame | None = None  # see EventStudy.by_lag, or survival.remaining


def arm_findings(
    comparison: Comparison, effects: np.ndarray, folds: Folds, *, use_shares: bool, seed: int
) -> ArmFindings:
    """From one arm's held-out effects. `use_shares` means a known, constant propensity."""
    study, index, supported = comparison.study, comparison.index, comparison.supported
    roles = study.design.roles
    if study.panel is None:
        average = average_effect(comparison, use_shares=use_shares)
        over_time = None if study.event_days is None else remaining(comparison)
    else:
        estimator = DifferenceInDifferences(study, index, ~supported)
        found = estimator.fit(roles.pre_trend, placebos=True)
        average, over_time = average_change(estimator, found), found.by_lag()
    ranking = rank(roles.sign * effects, supported, folds)
    percentiles = _percentiles(effects[supported], None if study.weight is None else study.weight[supported])
    drawn = subsample(SAMPLE_ROWS, np.flatnonzero(supported & np.isin(study.arm, (0, index))), seed)
    linear = LinearAdjustment(study, index, drawn)
    return ArmFindings(
        arm=study.design.arms[index],
        index=index,
        average=average,
        heterogeneity=heterogeneity_test(comparison, ranking),
        distribution=_distribution(effects, supported, average, study.weight),
        percentiles=dict(zip(PERCENTILES, percentiles, strict=True)),
        groups=ranked_groups(comparison, effects, ranking),
        qini=qini_curve(comparison, ranking),
        overlap=propensity_histogram(study.arm, comparison.propensities[:, index], index),
        unsupported=int(np.sum(~supported)),
        left_out=comparison.support.left_out,
        balance=balance_table(comparison),
        sensitivity=None
        if roles.randomized or study.panel
        else hidden_confounding(comparison, average.effect, linear, drawn),
        placebo=None if study.panel else placebo(study, linear),
        over_time=over_time,
    )


def _percentiles(effects: np.ndarray, weights: np.ndarray | None) -> list[float]:
    method: Any = "linear" if weights is None else "inverted_cdf"
    return np.percentile(effects, PERCENTILES, weights=weights, method=method).tolist()


def _distribution(
    effects: np.ndarray, supported: np.ndarray, average: Average, weights: np.ndarray | None
) -> pd.DataFrame:
    """A histogram that spans the average's interval too, so that a constant effect looks constant."""
    low, high = np.quantile(effects, [0.001, 0.999])
    low, high = min(low, average.effect.low), max(high, average.effect.high)
    edges = np.histogram_bin_edges([], BINS, range=(low, high + (1e-9 * abs(high) or 1e-300)))
    within = np.clip(effects, edges[0], edges[-1])
    bins = histograms(edges, supported=within[supported], unsupported=within[~supported])
    if weights is not None:
        for kind, rows in (("supported", supported), ("unsupported", ~supported)):
            bins[kind] = np.histogram(within[rows], edges, weights=weights[rows])[0].round().astype(int)
    return bins
