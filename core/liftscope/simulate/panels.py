"""Simulated stores, with a row for each month."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit


def stores(
    count: int = 150,
    *,
    starts: Sequence[int] = (3, 5, 7),
    never: float = 0.4,
    trend: float = 0.0,
    missing: float = 0.0,
    seed: int = 0,
) -> tuple[pd.DataFrame, float]:
    """Ten months, and the mean effect over the treated months that have stores not yet treated.

    Weak and large stores get the promotion more often. Its effect grows with time and with `size`, and
    `trend` is what a unit of size adds to each month's growth. The noise is correlated over time.
    """
    rng, months = np.random.default_rng(seed), np.arange(10)
    size, level = rng.normal(size=(2, count))
    chosen = rng.random(count) < (expit(0.6 * size - level + np.log(1 / never - 1)) if never else 1)
    first = np.where(chosen, rng.choice(starts, count), len(months))[:, None]
    effect = (months >= first) * (2 + 0.5 * (months - first) + size[:, None])
    noise = rng.normal(size=(count, len(months))).cumsum(axis=1) + 2 * rng.normal(size=(count, len(months)))
    sales = 100 + 15 * level[:, None] + 3 * np.sin(months) + trend * np.outer(size, months) + effect + noise
    kept = rng.random(sales.shape) >= missing
    store, month = np.nonzero(kept)
    table = pd.DataFrame({"store": store + 101, "month": month, "size": size[store].round(3)})
    table = table.assign(promotion=(months >= first)[kept] * 1, sales=sales[kept].round(2))
    return table, float(effect[kept & (months >= first) & (months < first.max())].mean())
