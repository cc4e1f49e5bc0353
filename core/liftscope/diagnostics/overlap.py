"""The distribution of the propensity in each arm."""

import numpy as np
import pandas as pd


def propensity_histogram(arm: np.ndarray, chance: np.ndarray, index: int, bins: int = 40) -> pd.DataFrame:
    """`low`, `high` and the `treated` and `control` rows in each bin of one arm's chance."""
    top = min(1.0, max(1.25 * chance.max(), 0.01))
    edges = np.linspace(0, top if top < 0.4 else 1, bins + 1)
    return histograms(edges, treated=chance[arm == index], control=chance[arm == 0])


def histograms(edges: np.ndarray, **samples: np.ndarray) -> pd.DataFrame:
    counts = {name: np.histogram(values, edges)[0] for name, values in samples.items()}
    return pd.DataFrame({"low": edges[:-1], "high": edges[1:], **counts})
