"""Directions across correlated columns, which trees would need many splits to follow."""

import numpy as np

from liftscope.regressors.folds import FOLDS
from liftscope.regressors.linear import Linear
from liftscope.regressors.ramps import fit_ramps

MOST_COMPONENTS = 4
SAMPLE_ROWS = 10_000
LEAST_VARIANCE = 1.5  # times the largest that independent columns would give


def fit_components(x: np.ndarray) -> Linear | None:
    """The leading principal components of the columns that have more than two values. It ignores y."""
    ramps = fit_ramps(x, 1)
    basis = ramps(x[:: len(x) // SAMPLE_ROWS + 1]).astype(float)
    graded = ((basis > basis.min(axis=0)) & (basis < basis.max(axis=0))).any(axis=0)
    scales = graded / np.maximum(basis.std(axis=0), 1e-9)
    values, vectors = np.linalg.eigh(np.atleast_2d(np.cov(basis * scales, rowvar=False)))
    by_chance = (1 + np.sqrt(graded.sum() / len(basis))) ** 2
    if not len(kept := np.flatnonzero(values > LEAST_VARIANCE * by_chance)[-MOST_COMPONENTS:]):
        return None
    slopes = np.tile(vectors[:, kept].T * scales, (FOLDS, 1, 1))
    return Linear(ramps, slopes, np.zeros((FOLDS, len(kept))), "identity")
