"""An outcome without its outliers, whose effect is found with far less noise (Huber 1964)."""

import numpy as np

from liftscope.nuisance.propensity import pair_propensity

CLIP = 1.5  # robust standard deviations
BAND_ROWS, MOST_BANDS = 400, 10
UNEVEN = 2.5  # a ratio of spreads
LEAST_GAIN = 1.4  # in efficiency
TAIL_Z = 2.0


def clipped(residuals: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Huber's psi over its mean slope, so that a shift of all the rows comes through whole.

    Noise often grows with the `usual` outcome, so each band of that has a limit of its own.
    """
    found = np.empty_like(residuals)
    for rows in _bands(usual):
        centred = residuals[rows] - (centre := np.median(residuals[rows]))
        limit = CLIP * 1.4826 * np.median(np.abs(centred))
        found[rows] = centre + np.clip(centred, -limit, limit) / max(np.mean(np.abs(centred) < limit), 0.5)
    return found


def _bands(usual: np.ndarray) -> list[np.ndarray]:
    return np.array_split(np.argsort(usual), np.clip(len(usual) // BAND_ROWS, 1, MOST_BANDS))


def relative_variance(residuals: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Of each row, from its band of the usual outcome; one for all unless the bands clearly differ."""
    bands = _bands(usual)
    middles, spreads = np.transpose(
        [(np.median(usual[rows]), np.abs(residuals[rows]).mean()) for rows in bands]
    )
    if spreads.max() <= UNEVEN * spreads.min():
        return np.ones(len(usual))
    return np.maximum(np.interp(usual, middles, spreads) / spreads.mean(), 1 / UNEVEN) ** 2


def has_heavy_tails(y: np.ndarray, residuals: np.ndarray, usual: np.ndarray) -> bool:
    """A pile of equal values, such as zeros, would make any spread look like outliers."""
    piled = np.unique(y[:20_000], return_counts=True)[1].max() > 0.25 * len(y[:20_000])
    return bool(not piled and residuals.var() > LEAST_GAIN * clipped(residuals, usual).var())


def tail_effects(
    cut_off: np.ndarray, arm: np.ndarray, propensities: np.ndarray, weights: np.ndarray
) -> list[float]:
    """Each arm's mean effect on what clipping cut off, or zero where that could be chance."""
    found = []
    for index in range(1, propensities.shape[1]):
        rows = (arm == 0) | (arm == index)
        treated = ((arm == index) - pair_propensity(propensities, index))[rows]
        terms = (weights[rows] * treated) * (cut_off[rows] - cut_off[rows].mean())
        kept = max(1 - TAIL_Z**2 * (terms @ terms) / max(terms.sum() ** 2, 1e-300), 0)
        found.append(kept * terms.sum() / (weights[rows] @ treated**2))
    return found
