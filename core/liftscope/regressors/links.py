"""Link functions. A "score" here is the linear predictor."""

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
    """The derivative of the mean with respect to the score."""
    if link == "logit":
        return np.maximum(mean * (1 - mean), _TINY)
    return mean if link == "log" else np.ones_like(mean)
