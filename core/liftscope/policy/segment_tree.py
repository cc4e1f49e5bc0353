"""A small causal tree (Athey and Imbens 2016), grown on round thresholds and short lists of labels.

A split's gain is the Wald statistic of the difference between its two sides' effects.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from liftscope.policy.clauses import Among, Between, Clause, narrowed
from liftscope.study.bands import roundest
from liftscope.study.encoding import Category, Feature, Quantity

MOST_LEAVES = 5
MOST_CLAUSES = 3
MOST_LABELS = 4  # named in one clause
THRESHOLDS = 50
SMALLEST_SHARE = 0.05
FEWEST_IN_AN_ARM = 10
# Gains are on the scale of a chi-squared with one degree of freedom.
GAIN_TOLERANCE = 4.0  # a rounder threshold or a shorter list wins when its gain is within this of the best
LEAST_GAIN = 8.0  # the gain that a further split needs, before the correction for the number of columns
LEAST_RELATIVE_GAIN = 0.04  # of the first split's gain


@dataclass(frozen=True, eq=False)
class Binned:
    """A column as bins. The last holds a quantity's blanks, or the labels that are too rare to name."""

    feature: Feature
    codes: np.ndarray
    bins: int
    edges: np.ndarray


@dataclass(frozen=True, eq=False)
class Leaf:
    rule: tuple[Clause, ...]
    rows: np.ndarray


@dataclass(frozen=True, eq=False)
class Split:
    gain: float
    leaves: tuple[Leaf, ...]


def bin_column(feature: Feature, column: pd.Series) -> Binned:
    if isinstance(feature, Category):
        bins = len(feature.levels) + 1
        return Binned(feature, feature.codes(column) % bins, bins, np.empty(0))
    values = feature.values(column)
    edges = _round_edges(feature, values[~np.isnan(values)])
    codes = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values, side="right"))
    return Binned(feature, codes, len(edges) + 2, edges)


def _round_edges(feature: Quantity, known: np.ndarray) -> np.ndarray:
    if not len(known):
        return known
    marks = np.unique(np.quantile(known, np.linspace(0, 1, THRESHOLDS + 1), method="nearest"))
    if feature.kind == "date":
        days = np.floor(marks[1:]).astype("int64").astype("datetime64[D]")
        starts = [days.astype(f"datetime64[{unit}]").astype(days.dtype) for unit in "YMD"]
        return np.unique(starts).astype(float)
    # Halving finds 75 and 2.5, which are as round to a reader as 80 and 3.
    edges = np.array([roundest(by * low, by * high) / by for low, high in pairwise(marks) for by in (1, 2)])
    return np.unique(np.ceil(edges) + 0.0 if feature.whole else edges)


def _digits(feature: Quantity, edge: float) -> float:
    """A threshold's cost in significant digits, so that rounder ones are preferred."""
    if feature.kind == "date":
        day = pd.Timestamp(0) + pd.Timedelta(days=edge)
        return (day.day > 1) + (day.day_of_year > 1)
    digits = f"{abs(edge):.9e}".partition("e")[0].replace(".", "").rstrip("0")
    return len(digits) - digits.endswith("5") / 2 + (edge % 1 != 0) / 4


def grow(columns: Sequence[Binned], terms: np.ndarray, cluster: np.ndarray | None) -> list[Leaf]:
    """The leaves, or none where no split is possible.

    `terms` is (5, rows). A group's effect is the sum of the first over that of the second, and the third sums
    to the variance of that first sum. The last two mark the treated and the control rows.
    """
    smallest = SMALLEST_SHARE * terms[3:].sum()

    def best_split(leaf: Leaf) -> Split | None:
        used, own = [one.feature for one in leaf.rule], terms[:, leaf.rows]
        usable = [one for one in columns if len(used) < MOST_CLAUSES or one.feature in used]
        splits = filter(None, (_split(leaf, column, own, cluster, smallest) for column in usable))
        return max(splits, key=lambda split: split.gain, default=None)

    first = best_split(Leaf((), np.arange(terms.shape[1])))
    if first is None:
        return []
    needed = max(LEAST_GAIN + 2 * np.log(len(columns)), LEAST_RELATIVE_GAIN * first.gain)
    leaves = {leaf: best_split(leaf) for leaf in first.leaves}
    while len(leaves) < MOST_LEAVES:
        clear = [(leaf, split) for leaf, split in leaves.items() if split and split.gain > needed]
        if not clear:
            break
        leaf, split = max(clear, key=lambda pair: pair[1].gain)
        del leaves[leaf]
        leaves |= {child: best_split(child) for child in split.leaves}
    return list(leaves)


def _split(
    leaf: Leaf, column: Binned, terms: np.ndarray, cluster: np.ndarray | None, smallest: float
) -> Split | None:
    codes, feature = column.codes[leaf.rows], column.feature
    sums = np.array([np.bincount(codes, term, column.bins) for term in terms])
    sides = _label_sides(sums) if isinstance(feature, Category) else _range_sides(column, feature)
    one, total = sums @ sides.T, sums.sum(axis=1, keepdims=True)
    counts = np.array([one[3:], (total - one)[3:]])  # (sides, arms, splits)
    fits = (counts.min(axis=(0, 1)) >= FEWEST_IN_AN_ARM) & (counts.sum(axis=1).min(axis=0) >= smallest)
    if not fits.any():
        return None
    sides, one, other = sides[fits], one[:, fits], (total - one)[:, fits]
    # Floor each side's variance at the leaf's, because a side with few events understates it.
    variance = sum(np.maximum(part[2] / part[1], total[2] / total[1]) / part[1] for part in (one, other))
    gains = (one[0] / one[1] - other[0] / other[1]) ** 2 / (variance + 1e-300)
    near = np.flatnonzero(gains >= gains.max() - np.clip(GAIN_TOLERANCE, gains.max() / 50, gains.max() / 4))
    clauses: tuple[Clause, Clause]
    if isinstance(feature, Category):
        best = min(near, key=lambda at: (sides[at].sum(), -gains[at]))
        clauses = _label_clauses(feature, sides[best])
    else:
        edges = column.edges[fits]
        best = min(near, key=lambda at: (_digits(feature, edges[at]), -gains[at]))
        edge, blanks, below = float(edges[best]), feature.blank_share > 0, bool(sides[best, -1])
        clauses = (
            Between(feature, None, edge, blanks and below),
            Between(feature, edge, None, blanks and not below),
        )
    inside = sides[best][codes]
    rules = (narrowed(leaf.rule, clause) for clause in clauses)
    gain = gains[best] / (1 if cluster is None else _design_effect(terms, inside, cluster[leaf.rows]))
    return Split(float(gain), tuple(map(Leaf, rules, (leaf.rows[inside], leaf.rows[~inside]))))


def _design_effect(terms: np.ndarray, inside: np.ndarray, cluster: np.ndarray) -> float:
    """The ratio of a split's cluster-robust variance to its variance with independent rows."""
    totals, weights = (np.bincount(inside, term)[inside.astype(np.intp)] for term in terms[:2])
    influence = np.where(inside, 1, -1) * (terms[0] - terms[1] * totals / weights) / weights
    return max(float(np.sum(np.bincount(cluster, influence) ** 2) / (influence @ influence + 1e-300)), 1.0)


def _range_sides(column: Binned, feature: Quantity) -> np.ndarray:
    """(splits, bins): those under each edge. Blanks go with the median, as they do in the models."""
    sides = np.tri(len(column.edges), column.bins, dtype=bool)
    sides[:, -1] = feature.median < column.edges
    return sides


def _label_sides(sums: np.ndarray) -> np.ndarray:
    """(splits, bins): the few labels that stand out most above the rest, and below."""
    present = np.flatnonzero(sums[1, :-1] > 0)
    excess = sums[0, present] - sums[1, present] * sums[0].sum() / sums[1].sum()
    order = present[np.argsort(excess / np.sqrt(sums[1, present]), kind="stable")]
    lists = [end[:size] for size in range(1, MOST_LABELS + 1) for end in (order, order[::-1])]
    return np.array([np.isin(np.arange(sums.shape[1]), labels) for labels in lists])


def _label_clauses(feature: Category, side: np.ndarray) -> tuple[Among, Among]:
    named, rest = (tuple(np.flatnonzero(one[:-1]).tolist()) for one in (side, ~side))
    if feature.pooled or len(rest) > max(len(named), 2):
        return Among(feature, named), Among(feature, named, others=True)
    return Among(feature, named), Among(feature, rest)
