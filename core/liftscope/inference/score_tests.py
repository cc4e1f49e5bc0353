"""Does any one column go with a residual? A score test for each, allowing for their number."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from liftscope.nuisance.scores import two_sided_p

CLIP = 2.5  # standard deviations, so that no extreme value carries a test
COLUMNS_AT_A_TIME = 8


def z_scores(
    values: np.ndarray, residual: np.ndarray, variance: np.ndarray, cluster: np.ndarray | None
) -> np.ndarray:
    """For each column of `values`, how far its covariance with the residual is from zero.

    `variance` is in proportion to each residual's.
    """
    centred = values - variance @ values / variance.sum()
    squares = centred * centred
    if cluster is None:
        observed = (residual * residual) @ squares
    else:
        by_cluster = sparse.csr_array((residual, (cluster, np.arange(len(cluster))))) @ centred
        observed = (by_cluster * by_cluster).sum(axis=0)
    # A small group in which a rare outcome never showed would otherwise look certain.
    expected = variance @ squares * (residual @ residual) / variance.sum()
    spread = np.sqrt(np.maximum(observed, expected))
    testable = (variance @ squares > 1e-9) & (spread > 0)
    return np.divide(residual @ centred, spread, out=np.zeros(len(spread)), where=testable)


@dataclass(frozen=True)
class MaxScoreTest:
    p_value: float
    slot: int  # the clearest column


def max_score_test(
    x: np.ndarray, residual: np.ndarray, variance: np.ndarray, cluster: np.ndarray | None
) -> MaxScoreTest:
    blocks = np.hsplit(x, range(COLUMNS_AT_A_TIME, x.shape[1], COLUMNS_AT_A_TIME))
    z = np.hstack([z_scores(np.clip(block, -CLIP, CLIP), residual, variance, cluster) for block in blocks])
    clearest = int(np.argmax(np.abs(z)))
    return MaxScoreTest(min(float(two_sided_p(z[clearest])) * len(z), 1.0), clearest)
