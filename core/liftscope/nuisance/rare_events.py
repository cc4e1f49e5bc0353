"""Intervals that hold with few or no events, where the scores' own variance is near zero."""

import numpy as np

FEW_EVENTS = 10
POWERS = np.array([1, 2, 1])  # of a factor on the scores, in each of the terms


def event_size(y: np.ndarray, *, binary: bool) -> float:
    """What one event adds to the outcome: 1 for yes or no, a typical amount if most are zero, or else 0."""
    if binary:
        return 1.0
    if np.count_nonzero(y) > len(y) / 2:
        return 0.0
    return float(np.copysign(y @ y / np.abs(y).sum(), y.sum()))


def event_terms(jump: np.ndarray, happened: np.ndarray) -> np.ndarray:
    """(2, 3, rows) terms that add up over any group, from what an event would add to each row's score.

    For the rows where that is positive, and then negative: its size, its square, and its size if it happened.
    """
    sides = np.maximum([jump, -jump], 0)
    return np.stack([sides, sides * sides, sides * happened], axis=1)


def newcombe_margins(totals: np.ndarray, z: float, sandwich: np.ndarray | None) -> np.ndarray:
    """(below or above, groups) margins of a summed score, from (2, 3, groups) sums of `event_terms`.

    Each side has Wilson's interval on Kish's effective count, and the two are combined by Newcombe's method
    (1998). The cluster-robust `sandwich` variance gives the design effect. Zero where events are plenty.
    """
    mass, squares, happened = np.moveaxis(totals, 1, 0)
    rate, rows = np.clip(np.nan_to_num(happened / mass), 0, 1), np.nan_to_num(mass * mass / squares, nan=1)
    if sandwich is not None:
        binomial = (squares * rate * (1 - rate)).sum(axis=0)
        rows = rows / np.where(binomial > 0, np.maximum(sandwich / binomial, 1), 1)
    centre = (rate * rows + z * z / 2) / (rows + z * z)
    half = z * np.sqrt(rows * rate * (1 - rate) + z * z / 4) / (rows + z * z)
    below, above = mass * (rate - centre + half), mass * (centre + half - rate)
    few = ((np.minimum(rate, 1 - rate) * rows < FEW_EVENTS) & (mass > 0)).any(axis=0)
    return few * np.array([np.hypot(below[0], above[1]), np.hypot(above[0], below[1])])
