"""The distribution of the propensity in each arm."""

import numpy as np
import pandas as pd

BINS = 40


def propensity_histogram(arm: np.ndarray, propensity: np.ndarray, index: int) -> pd.DataFrame:
    """`low`, `high` and the `treated` and `control` rows in each bin of the propensity."""
    top = min(1.0, max(1.25 * propensity.max(), 0.01))
    edges = np.linspace(0, top if top < 0.4 else 1, BINS + 1)
    return histograms(edges, treated=propensity[arm == index], control=propensity[arm == 0])


def histograms(edges: np.ndarray, **samples: np.ndarray) -> pd.DataFrame:
    counts = {name: np.histogram(values, edges)[0] for name, values in samples.items()}
    return pd.DataFrame({"low": edges[:-1], "high": edges[1:], **counts})
