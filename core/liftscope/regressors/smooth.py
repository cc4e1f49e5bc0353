"""Additive Gaussian-process regression, f(x) = sum_j f_j(x_j) (Rasmussen and Williams 2006).

The posterior mean is averaged over a grid of prior scales by marginal likelihood. It suits many small
effects, where `additive` suits a few large ones.
"""

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from liftscope.regressors.linear import Linear, Sums, fit_linear
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.ramps import Ramps, ramps_within
from liftscope.regressors.task import Task

PRIOR_SDS = np.geomspace(0.02, 3, 16)  # prior standard deviations of f, over the noise's
LENGTH_SCALE = 4.0  # of the exponential kernel on a curve's slopes, in ramps
LEAST_VARIANCE = 0.04  # keeps a rare category from getting a huge prior variance


def prior_root(
    ramps: Ramps, covariance: np.ndarray, column_prior: np.ndarray, *, straight: float = 0
) -> np.ndarray:
    """A root of the slopes' prior covariance, under which f has a variance of about one.

    A share `straight` of it goes to lines.
    """
    roots = []
    for column in np.unique(ramps.columns):
        at = np.flatnonzero(ramps.columns == column)
        own, line = covariance[np.ix_(at, at)], ramps.widths[at] / ramps.widths[at].mean()
        kernels = np.exp(-np.abs(at - at[:, None]) / LENGTH_SCALE), np.outer(line, line)
        curved, lined = (one / max((one * own).sum(), LEAST_VARIANCE) for one in kernels)
        roots.append(np.linalg.cholesky((1 - straight) * curved + straight * lined) * column_prior[column])
    return block_diag(*roots) / np.linalg.norm(column_prior[np.unique(ramps.columns)])


def fit_smooth(task: Task, column_prior: np.ndarray) -> Linear:
    """Identity link only. `column_prior` is proportional to each column's prior standard deviation."""
    ramps = ramps_within(task.x, most=6, total=np.clip(3e4 / len(task.y) ** 0.5, 100, 200))

    def posterior_mean(gram: np.ndarray, moment: np.ndarray, total: float, rows: int) -> np.ndarray:
        root = prior_root(ramps, gram / rows, column_prior)
        values, vectors = np.linalg.eigh(root.T @ gram @ root)
        values, scores = np.maximum(values, 0), vectors.T @ (root.T @ moment)
        posterior_variance = PRIOR_SDS[:, None] ** 2 / (1 + PRIOR_SDS[:, None] ** 2 * values)
        rss = np.maximum(total - posterior_variance @ scores**2, 1e-9 * abs(total) + 1e-300)
        log_determinant = np.log1p(PRIOR_SDS[:, None] ** 2 * values).sum(axis=1)
        posterior = softmax(-log_determinant / 2 - rows / 2 * np.log(rss))
        return root @ (vectors @ (posterior @ posterior_variance * scores))

    def solve(sums: Sums, held: Sums) -> np.ndarray:
        folds = zip(sums.bb[:, 0], sums.bz[:, 0], sums.zz[:, 0], sums.rows[:, 0], strict=True)
        return np.array(parallel_map(lambda fold: posterior_mean(*fold), folds))[:, None]

    return fit_linear(task, ramps, solve)
