"""The average effect, and the ways in which a manager says it."""

from dataclasses import dataclass

import numpy as np

from liftscope.evidence.intervals import Estimate, mean, ratio
from liftscope.evidence.overlap import Covers
from liftscope.evidence.scores import Comparison


@dataclass(frozen=True, kw_only=True)
class Average:
    covers: Covers
    rows: int  # that the headline covers
    effect: Estimate  # the headline
    baseline: Estimate  # what the same people would average under control
    lift: Estimate | None  # effect over baseline; None unless the baseline is clearly above zero
    on_treated: Estimate
    treated_rows: int  # those with comparable controls
    total: Estimate  # gained among them
    plain: Estimate  # the difference between the arms' means, unadjusted


def average_effect(comparison: Comparison, *, even: bool) -> Average:
    """`even` is for a study whose arms' shares are its propensities."""
    cluster, covers = comparison.study.cluster, comparison.support.covers
    treated, gained, without = comparison.on_treated()
    rows, scores, baselines = comparison.supported.astype(float), comparison.scores, comparison.baseline
    if covers == "treated":
        rows, scores, baselines = treated, gained, without
    effect, baseline = ratio(scores, rows, cluster), ratio(baselines, rows, cluster)
    # In an even trial the treated are a random part of everyone, so the two effects are one.
    on_treated = effect if even else ratio(gained, treated, cluster)
    treated_rows = int(np.count_nonzero(treated))
    return Average(
        covers=covers,
        rows=int(comparison.covered.sum()),
        effect=effect,
        baseline=baseline,
        lift=ratio(scores, baselines, cluster) if baseline.estimate > 4 * baseline.se else None,
        on_treated=on_treated,
        treated_rows=treated_rows,
        total=on_treated.times(treated_rows),
        plain=_plain_difference(comparison),
    )


def _plain_difference(comparison: Comparison) -> Estimate:
    study = comparison.study
    treated, control = study.arm == comparison.index, study.arm == 0
    scores = [
        study.y[rows].mean() + rows * (study.y - study.y[rows].mean()) / rows.mean()
        for rows in (treated, control)
    ]
    return mean(scores[0] - scores[1], np.ones(len(study.y)), study.cluster)
