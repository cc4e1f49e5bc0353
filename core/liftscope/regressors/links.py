"""The scales on which a model adds things up."""

from typing import Literal

import numpy as np
from scipy import special

Link = Literal["identity", "logit", "log"]

_TINY = 1e-6


def to_score(mean: np.ndarray, link: Link) -> np.ndarray:
    if link == "logit":
        return special.logit(np.clip(mean, _TINY, 1 - _TINY))
    return np.log(mean) if link == "log" else mean


def to_mean(score: np.ndarray, link: Link) -> np.ndarray:
    if link == "logit":
        return special.expit(score)
    return np.exp(score) if link == "log" else score


def slope(mean: np.ndarray, link: Link) -> np.ndarray:
    """How fast the mean moves with the score."""
    if link == "logit":
        return np.maximum(mean * (1 - mean), _TINY)
    return mean if link == "log" else np.ones_like(mean)
