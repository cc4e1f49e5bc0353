"""Columns that are adjusted for label by label: categories with many labels, and codes stored as numbers."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from liftscope.study.encoding import Category, Encoding, Feature

FEWEST_LABELS = 12  # with fewer, the ordinary models tell them apart
LEAST_COMPANY = 0.4
LEAST_JUMPS = 0.15
ROUGHNESS_Z = 4.0


class Strata(NamedTuple):
    name: str
    codes: np.ndarray  # for each studied row


def find_strata(
    encoding: Encoding, table: pd.DataFrame, arm: np.ndarray, y: np.ndarray
) -> tuple[Strata, ...]:
    y = (
        np.clip(y, *np.quantile(y[:: len(y) // 20_000 + 1], [0.02, 0.98]))
        if np.count_nonzero(y) > len(y) / 2
        else np.sign(y)
    )
    found = ((one.name, _label_codes(one, table[one.name], arm, y)) for one in encoding.features)
    return tuple(Strata(name, codes) for name, codes in found if codes is not None)


def _label_codes(feature: Feature, column: pd.Series, arm: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    if isinstance(feature, Category):
        labels = len(feature.levels) + feature.pooled
        if feature.pooled < 2 and labels < FEWEST_LABELS:
            return None
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        return codes if has_company(codes) else None
    if not feature.whole or feature.flag:
        return None
    codes, values = pd.factorize(column, sort=True, use_na_sentinel=False)
    if not FEWEST_LABELS <= len(values) <= len(y) / 2 or np.median(np.bincount(codes)) < 2:
        return None
    return codes if max(roughness(codes, y), roughness(codes, arm > 0)) > ROUGHNESS_Z else None


def describes_clusters(strata: Strata, cluster: np.ndarray | None, arm: np.ndarray) -> bool:
    """Whether the labels nearly stand for the clusters, as a store's manager or size does. Within such
    labels the arms cannot be compared.
    """
    if cluster is None:
        return False
    treated = np.bincount(strata.codes, arm > 0) / np.bincount(strata.codes)
    pure = np.abs(treated - 0.5)[strata.codes] > 0.4
    labels = len(pd.unique(cluster * np.int64(strata.codes.max() + 1) + strata.codes))
    return bool(labels <= 1.1 * (cluster.max() + 1) and pure.mean() > 0.3)


def has_company(codes: np.ndarray) -> bool:
    """Whether many rows share their label with another, as a group's do and an id's do not."""
    counts = np.bincount(codes[codes >= 0])
    return bool(counts[counts > 1].sum() >= LEAST_COMPANY * counts.sum())


def roughness(codes: np.ndarray, target: np.ndarray) -> float:
    """A z-score of how far each value's mean target lies from its neighbours' (Gasser, Sroka and
    Jennen-Steinmetz 1986). It is near zero for a quantity, along which the target moves smoothly.
    """
    counts = np.bincount(codes)
    means = np.bincount(codes, target) / counts
    # Each value counts once, so that one very common value does not set the noise of the rare ones.
    repeated = counts > 1
    noise = np.mean(np.bincount(codes, (target - means[codes]) ** 2)[repeated] / (counts[repeated] - 1))
    if not noise > 0:
        return 0.0
    variances = np.convolve(noise / counts, [1, 4, 1], "valid")
    # A close predictor is rough too, beside its noise; but its jumps are a small part of its whole spread.
    jumps = np.average(np.diff(means, 2) ** 2 - variances, weights=1 / variances) / 6
    if jumps < LEAST_JUMPS * (target.var() - noise):
        return 0.0
    # Capped, so that one step or one outlier is not enough.
    squares = np.minimum(np.diff(means, 2) ** 2 / variances, 9)
    # Neighbouring second differences are correlated, which doubles the variance of this mean.
    return float((squares.mean() - 1) / np.sqrt(4 / len(squares)))
