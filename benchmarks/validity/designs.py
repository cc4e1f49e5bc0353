"""Simulated studies with few events, weights, known chances, no features or many labels."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from liftscope.simulate import Simulated, trial


def _rebuilt(
    base: Simulated, treated: np.ndarray, y: np.ndarray, effect: np.ndarray, **roles: object
) -> Simulated:
    table = base.table.assign(arm=np.where(treated, "treated", "control"), outcome=y)
    return Simulated(table, base.roles | roles, pd.DataFrame({"treated": effect}))


def few_events(seed: int, *, amounts: bool = False) -> Simulated:
    """400 treated rows, of which between none and five are expected to have the event, against 2,000."""
    base, random = trial(2400, seed=seed), np.random.default_rng([seed, 1])
    treated, rates = np.arange(2400) < 400, (0.006, random.uniform(0.5, 5) / 400)
    y = (random.random(2400) < np.where(treated, rates[1], rates[0])) * 1.0
    y *= random.gamma(2, 25, 2400) if amounts else 1
    return _rebuilt(base, treated, y, np.full(2400, (rates[1] - rates[0]) * (50 if amounts else 1)))


def weighted(seed: int) -> Simulated:
    """Those who gain most were sampled least. The truth is the population's average."""
    base = trial(3000, effect="linear", seed=seed)
    chance = expit(-0.7 - base.table["x1"]).clip(0.08)
    drawn = np.random.default_rng([seed, 1]).random(3000) < chance
    table = base.table.assign(weight=1 / chance)[drawn]
    return Simulated(
        table, base.roles | {"weights": "weight"}, pd.DataFrame({"treated": np.ones(len(table))})
    )


def known_chances(seed: int) -> Simulated:
    """The chances follow a cause of the outcome that is not among the features."""
    base, random = trial(1000, seed=seed), np.random.default_rng([seed, 1])
    hidden = random.normal(size=1000)
    chance = expit(1.2 * hidden).clip(0.08, 0.92)
    treated = random.random(1000) < chance
    y = base.table["x1"].to_numpy() + 2 * hidden + treated + random.normal(size=1000)
    base = replace(base, table=base.table.assign(chance=chance))
    return _rebuilt(base, treated, y, np.ones(1000), propensity="chance")


def no_features(seed: int) -> Simulated:
    base = trial(300, shares=[0.8, 0.2], seed=seed)
    return replace(base, roles=base.roles | {"features": []})


def many_labels(seed: int, *, labels: int = 200, rows: int = 2000, numbered: bool = True) -> Simulated:
    """Stores that sell more also treat more."""
    base, random = trial(rows, seed=seed), np.random.default_rng([seed, 1])
    store = random.integers(labels, size=rows)
    quality = random.normal(size=labels)[store]
    treated = random.logistic(size=rows) < quality
    y = base.table["x1"].to_numpy() + 1.5 * quality + treated + random.normal(size=rows)
    base = replace(
        base, table=base.table.assign(store=store if numbered else np.char.add("S", store.astype(str)))
    )
    features = [*base.roles["features"], "store"]
    return _rebuilt(base, treated, y, np.ones(rows), features=features, randomized=False)
