"""A sum of gentle curves, one for each column: a Gaussian process that averages over how much to shrink.

It suits an effect that many columns each move a little, where `additive` expects a few to move it much.
"""

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from liftscope.regressors.linear import Linear, Sums, fit_linear
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.ramps import ramps_within
from liftscope.regressors.task import Task

SIZES = np.geomspace(0.02, 3, 16)  # the whole sum's prior spread, in units of the noise
MEMORY = 4.0  # ramps over which a curve's slope persists
LEAST_SPREAD = 0.04  # keeps a rare label from being believed to have a huge effect


def fit_smooth(task: Task, favour: np.ndarray) -> Linear:
    """For a target on the identity scale. `favour` is in proportion to each column's prior spread."""
    ramps = ramps_within(task.x, most=6, total=np.clip(3e4 / len(task.y) ** 0.5, 100, 200))

    def posterior_mean(gram: np.ndarray, moment: np.ndarray, total: float, rows: int) -> np.ndarray:
        roots = []
        for column in np.unique(ramps.columns):
            at = np.flatnonzero(ramps.columns == column)
            kernel = np.exp(-np.abs(at - at[:, None]) / MEMORY)
            spread = max((kernel * gram[np.ix_(at, at)]).sum() / rows, LEAST_SPREAD)
            roots.append(np.linalg.cholesky(kernel) * favour[column] / np.sqrt(spread))
        root = block_diag(*roots) / np.linalg.norm(favour[np.unique(ramps.columns)])
        values, vectors = np.linalg.eigh(root.T @ gram @ root)
        values, scores = np.maximum(values, 0), vectors.T @ (root.T @ moment)
        shrunk = SIZES[:, None] ** 2 / (1 + SIZES[:, None] ** 2 * values)
        left = np.maximum(total - shrunk @ scores**2, 1e-9 * abs(total) + 1e-300)
        chances = softmax(-np.log1p(SIZES[:, None] ** 2 * values).sum(axis=1) / 2 - rows / 2 * np.log(left))
        return root @ (vectors @ (chances @ shrunk * scores))

    def solve(sums: Sums, held: Sums) -> np.ndarray:
        folds = zip(sums.bb[:, 0], sums.bz[:, 0], sums.zz[:, 0], sums.rows[:, 0], strict=True)
        return np.array(parallel_map(lambda fold: posterior_mean(*fold), folds))[:, None]

    return fit_linear(task, ramps, solve)
