"""Simulated markets whose effects lie at a chosen distance from a target market's, for transfer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from liftscope.simulate.simulated import Simulated, assemble, numbered, under

COLUMNS = 8


@dataclass(frozen=True)
class Markets:
    sources: dict[str, Simulated]
    distances: dict[str, float]
    target: Simulated
    unseen: Simulated  # more rows of the target market, on which to measure error


def markets(
    distances: Sequence[float] = (0.1, 0.3, 0.5, 0.7, 0.9, 1.0, 1.3, 1.6, 2.0),
    *,
    rows: int = 4000,
    target_rows: int = 200,
    binary: bool = False,
    seed: int = 0,
    **options: float,
) -> Markets:
    """A source at each distance, and the target, in the world `seed`. `options` are the sources' alone."""
    named = {f"market {number}": distance for number, distance in enumerate(distances, 1)}
    sources = {
        name: market(rows, distance=distance, binary=binary, world=seed, seed=number, **options)
        for number, (name, distance) in enumerate(named.items(), 2)
    }
    target = market(target_rows, binary=binary, world=seed, seed=0)
    return Markets(sources, named, target, unseen=market(5000, binary=binary, world=seed, seed=1))


def market(
    rows: int,
    *,
    distance: float = 0.0,
    level: float = 0.0,
    noise: float = 1.0,
    baseline_distance: float = 0.0,
    binary: bool = False,
    world: int = 0,
    seed: int = 0,
) -> Simulated:
    """One randomised study. `world` fixes the target's effects; `seed` draws the rows and how they differ.

    - `distance`: 0 is the target's effects (mean 1, standard deviation 1), 1 unrelated effects that
      average nothing, and 2 the target's with their sign reversed.
    - `baseline_distance`: the same for how the outcome without the offer depends on the features.
    - `level`: added to every outcome; for a yes/no outcome, each unit adds five percentage points.
    - `noise`: the standard deviation of a numeric outcome's noise.
    """
    rng = np.random.default_rng([world, seed, 1])
    features = numbered(rng.standard_normal((rows, COLUMNS)))
    features["channel"] = rng.choice(["web", "store", "phone"], rows)
    terms = _basis(features)

    # Separate generators, so that the weights do not depend on the number of rows.
    usual_axis, effect_axis = np.random.default_rng([world, seed, 2]).standard_normal((2, terms.shape[1]))
    usual_weights, effect_weights = np.random.default_rng([world, 0, 3]).standard_normal((2, terms.shape[1]))
    usual = 1.5 * terms @ _rotate(usual_weights, usual_axis, baseline_distance)
    effect = np.cos(distance * np.pi / 2) + terms @ _rotate(effect_weights, effect_axis, distance)

    assigned = rng.integers(2, size=rows)
    if binary:
        # Both parts are bounded, so that `level` does not change the effects through clipping.
        chance = 0.2 + 0.4 * expit(usual) + 0.05 * level
        means = np.column_stack([chance, chance + 0.2 * np.tanh(effect / 1.5)]).clip(0, 1)
        observed = (rng.random(rows) < under(assigned, means)).astype(int)
    else:
        means = 10 + level + np.column_stack([usual, usual + effect])
        observed = under(assigned, means) + noise * rng.standard_normal(rows)
    return assemble(features, assigned, means, observed, arms=("control", "offer"), randomized=True)


def _basis(features: pd.DataFrame) -> np.ndarray:
    """Uncorrelated and standardised, so that an angle between weights is the angle between effects."""
    x1, x2, x3, x4, x5, x6 = features.iloc[:, :6].to_numpy().T
    web = (features.channel == "web").to_numpy()
    bend = (np.abs(x5) - np.sqrt(2 / np.pi)) / np.sqrt(1 - 2 / np.pi)
    return np.column_stack(
        [x1, x2, np.sign(x3), x4, bend, x1 * x2, x6 * np.sign(x3), (3 * web - 1) / np.sqrt(2)]
    )


def _rotate(weights: np.ndarray, towards: np.ndarray, right_angles: float) -> np.ndarray:
    """The unit vector along `weights`, rotated in the plane that it spans with `towards`."""
    start = weights / np.linalg.norm(weights)
    across = towards - (towards @ start) * start
    angle = right_angles * np.pi / 2
    return np.cos(angle) * start + np.sin(angle) * across / np.linalg.norm(across)
