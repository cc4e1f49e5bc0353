"""The scales on which a model adds things up."""

from typing import Literal

import numpy as np
from scipy import special

Link = Literal["identity", "logit"]

_TINY = 1e-6


def to_score(mean: np.ndarray, link: Link) -> np.ndarray:
    return special.logit(np.clip(mean, _TINY, 1 - _TINY)) if link == "logit" else mean


def to_mean(score: np.ndarray, link: Link) -> np.ndarray:
    return special.expit(score) if link == "logit" else score


def slope(mean: np.ndarray, link: Link) -> np.ndarray:
    """How fast the mean moves with the score."""
    return np.maximum(mean * (1 - mean), _TINY) if link == "logit" else np.ones_like(mean)
