"""One generalised additive model for several outputs: g(mu_a(x)) = c_a + f(x) + h_a(x).

f and the h_a are Gaussian processes with a scale each. The posterior mean is averaged over a grid of both by
marginal likelihood, so the outputs differ by a constant, such as an odds ratio, unless the data show more.
"""

import numpy as np
from scipy.special import softmax

from liftscope.regressors.linear import Linear, Sums, fit_linear
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.ramps import ramps_within
from liftscope.regressors.smooth import prior_root
from liftscope.regressors.task import Task

# Prior standard deviations, over the noise's.
SHARED_SDS = np.geomspace(0.03, 3, 7)
OWN_SDS = np.geomspace(0.004, 2, 14)
STRAIGHT = 0.85
MOST_TERMS = 400  # ramps times outputs


def fit_hierarchical(task: Task, output: np.ndarray, column_prior: np.ndarray) -> Linear:
    """`output` is the one that each row observes. The link is the task's."""
    outputs = int(output.max()) + 1
    ramps = ramps_within(task.x, most=4, total=min(70, MOST_TERMS / outputs))
    # Each output's share of h: centred, so that none has a larger prior variance than the rest.
    shares = (np.eye(outputs) - np.bincount(output) / len(output))[:, 1:]
    design = np.column_stack([np.ones(outputs), shares])

    def posterior_mean(
        bb: np.ndarray, bz: np.ndarray, zz: np.ndarray, weight: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        covariance, unit = bb.sum(axis=0) / weight.sum(), np.sqrt(rows.sum() / weight.sum())
        priors = [column_prior**power for power in (1, *[0.5] * (outputs - 1))]
        roots = [unit * prior_root(ramps, covariance, one, straight=STRAIGHT) for one in priors]
        gram = np.block(
            [
                [
                    one.T @ np.tensordot(design[:, i] * design[:, j], bb, 1) @ other
                    for j, other in enumerate(roots)
                ]
                for i, one in enumerate(roots)
            ]
        )
        moment = np.concatenate([one.T @ (design[:, i] @ bz) for i, one in enumerate(roots)])
        terms = _average_over_scales(gram, moment, len(ramps), zz.sum(), None if task.binary else rows.sum())
        return design @ np.array(
            [root @ one for root, one in zip(roots, np.split(terms, outputs), strict=True)]
        )

    def solve(sums: Sums, held: Sums) -> np.ndarray:
        folds = zip(sums.bb, sums.bz, sums.zz, sums.weight, sums.rows, strict=True)
        return np.array(parallel_map(lambda fold: posterior_mean(*fold), folds))

    return fit_linear(task, ramps, solve, output=output)


def _average_over_scales(
    gram: np.ndarray, moment: np.ndarray, shared: int, total: float, rows: int | None
) -> np.ndarray:
    """The first `shared` terms are f's. Without `rows`, the noise is known to be one."""
    values, vectors = np.linalg.eigh(gram[:shared, :shared])
    values, cross, own = (
        np.maximum(values, 0),
        vectors.T @ gram[:shared, shared:],
        vectors.T @ moment[:shared],
    )

    def log_likelihood(explained: np.ndarray) -> np.ndarray:
        return (
            explained / 2
            if rows is None
            else -rows / 2 * np.log(np.maximum(total - explained, 1e-9 * total + 1e-300))
        )

    # f's scale is well determined, so it is taken at its best. h's is not.
    variances = SHARED_SDS[:, None] ** 2 / (1 + SHARED_SDS[:, None] ** 2 * values)
    variance = variances[
        np.argmax(
            log_likelihood(variances @ own**2) - np.log1p(SHARED_SDS[:, None] ** 2 * values).sum(axis=1) / 2
        )
    ]
    rest, turn = np.linalg.eigh(gram[shared:, shared:] - cross.T * variance @ cross)
    rest, scores = np.maximum(rest, 0), turn.T @ (moment[shared:] - cross.T @ (variance * own))
    spreads = OWN_SDS[:, None] ** 2 / (1 + OWN_SDS[:, None] ** 2 * rest)
    evidence = (
        log_likelihood(variance @ own**2 + spreads @ scores**2)
        - np.log1p(OWN_SDS[:, None] ** 2 * rest).sum(axis=1) / 2
    )
    h = turn @ (softmax(evidence) @ spreads * scores)
    return np.concatenate([vectors @ (variance * (own - cross @ h)), h])
