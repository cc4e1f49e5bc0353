"""The test of a constant treatment effect."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from liftscope.inference.ranking import FOLD_DEPENDENCE, Ranking
from liftscope.inference.score_tests import max_score_test, z_scores
from liftscope.nuisance.aipw import Comparison, partial_out_constant

LEVEL = 0.05
POWER = 0.8


@dataclass(frozen=True, kw_only=True)
class Heterogeneity:
    p_value: float  # of the two tests below together
    ranking_p_value: float  # of the test along the predicted ranking
    column_p_value: float  # of the test along each column
    column: str | None  # that column, where it clearly does
    detectable: float  # the minimum detectable difference between two halves of the rows, at POWER

    @property
    def varies(self) -> bool:
        return self.p_value < LEVEL

    @property
    def verdict(self) -> Literal["varies", "no evidence"]:
        return "varies" if self.varies else "no evidence"

    @property
    def ranking_confirmed(self) -> bool:
        return self.varies and self.ranking_p_value < LEVEL


def heterogeneity_test(comparison: Comparison, ranking: Ranking) -> Heterogeneity:
    """Two score tests of a constant CATE on Robinson's residuals, combined by Bonferroni.

    One is one-sided along the held-out rank of predicted benefit, the weighting of the Qini RATE (Yadlowsky,
    Fleming, Shah, Brunskill and Wager 2025). The other takes the largest statistic over the columns.
    """
    study = comparison.study
    if not study.x.shape[1]:
        return Heterogeneity(p_value=1, ranking_p_value=1, column_p_value=1, column=None, detectable=np.nan)
    treatment, outcome = comparison.residuals()
    residual = treatment * partial_out_constant(treatment, outcome)
    pair = comparison.propensities[:, [0, comparison.index]]
    variance = (treatment != 0) * study.weights * pair.prod(axis=1) / np.maximum(pair.sum(axis=1), 1e-12) ** 2
    benefit = study.design.roles.sign * residual
    z = z_scores(-ranking.middles[:, None], benefit, variance, study.cluster)[0]
    ranking_p = float(special.ndtr(-z / FOLD_DEPENDENCE))
    columns = max_score_test(study.x, residual, variance, study.cluster)

    threshold = -special.ndtri(LEVEL / 4 / study.x.shape[1])
    halves_se = 2 * comparison.effect.mean().se
    clear = columns.p_value < LEVEL / 2
    return Heterogeneity(
        p_value=min(2 * ranking_p, 2 * columns.p_value, 1.0),
        ranking_p_value=ranking_p,
        column_p_value=columns.p_value,
        column=study.design.encoding.slots[columns.slot].feature.name if clear else None,
        detectable=float((threshold + special.ndtri(POWER)) * halves_se),
    )
