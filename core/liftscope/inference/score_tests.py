"""Score tests of association between columns and a residual (Rao 1948)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from liftscope.nuisance.scores import two_sided_p

CLIP = 2.5  # standard deviations, so that no extreme value carries a test
COLUMNS_AT_A_TIME = 8


def z_scores(
    values: np.ndarray, residual: np.ndarray, variance: np.ndarray, cluster: np.ndarray | None
) -> np.ndarray:
    """For each centred column v, z = sum(v r) / se, with the larger of the sandwich and model variances.

    `variance` is proportional to each residual's.
    """
    centred = values - variance @ values / variance.sum()
    squares = centred * centred
    if cluster is None:
        sandwich = (residual * residual) @ squares
    else:
        by_cluster = sparse.csr_array((residual, (cluster, np.arange(len(cluster))))) @ centred
        sandwich = (by_cluster * by_cluster).sum(axis=0)
    # The model variance guards against a small group with no events, whose sandwich is near zero.
    expected = variance @ squares * (residual @ residual) / variance.sum()
    se = np.sqrt(np.maximum(sandwich, expected))
    testable = (variance @ squares > 1e-9) & (se > 0)
    return np.divide(residual @ centred, se, out=np.zeros(len(se)), where=testable)


@dataclass(frozen=True)
class MaxScoreTest:
    p_value: float
    slot: int  # the column with the largest |z|


def max_score_test(
    x: np.ndarray, residual: np.ndarray, variance: np.ndarray, cluster: np.ndarray | None
) -> MaxScoreTest:
    """The largest |z| over the winsorised columns, with Bonferroni's correction."""
    blocks = np.hsplit(x, range(COLUMNS_AT_A_TIME, x.shape[1], COLUMNS_AT_A_TIME))
    z = np.hstack([z_scores(np.clip(block, -CLIP, CLIP), residual, variance, cluster) for block in blocks])
    largest = int(np.argmax(np.abs(z)))
    return MaxScoreTest(min(float(two_sided_p(z[largest])) * len(z), 1.0), largest)
