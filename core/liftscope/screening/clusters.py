"""Assignment by whole groups: teams, stores or days that are nearly pure in one arm."""

from typing import Any

import numpy as np
import pandas as pd

from liftscope.screening.columns import Columns
from liftscope.study.encoding import is_quantity

# The movers allowed, as a share of those that assignment one by one would give. In a trial nothing else
# makes groups pure; outside one, strong confounding can.
MOVERS = {True: 0.3, False: 0.12}
FEWEST_EXPECTED = 15
FEWEST_GROUPS_AN_ARM = 3


def find_cluster(columns: Columns, repeats: np.ndarray) -> Any:
    """The coarsest column whose groups each got one arm, a few movers aside; or None.

    `repeats` are rows that copy others, which would make any column look pure.
    """
    sample = columns.sample
    used = ~sample.index.isin(repeats) & (columns.arm[sample.index] >= 0)
    arm, arms = pd.factorize(columns.arm[sample.index][used])
    found = {}
    for name in (
        name for name, values in columns.discrete.items() if values >= FEWEST_GROUPS_AN_ARM * len(arms)
    ):
        group = columns.sampled[name][used]
        group, own = group[group >= 0], arm[group >= 0]
        if len(group) < len(arm) / 2:
            continue
        counts, shuffled = (
            _arm_counts(group, one, len(arms)) for one in (own, np.random.default_rng(0).permutation(own))
        )
        movers, expected = (len(group) - one.max(axis=1).sum() for one in (counts, shuffled))
        if expected < FEWEST_EXPECTED or movers > MOVERS[columns.roles.randomized] * expected:
            continue
        counts = counts[counts.any(axis=1)]
        majority = counts.argmax(axis=1)
        # A score with a cut-off also has one arm for each value; sorted by value, its arms do not alternate.
        cut_off = is_quantity(sample[name]) and np.count_nonzero(np.diff(majority)) < max(
            len(arms), len(majority) / 20
        )
        if np.bincount(majority, minlength=len(arms)).min() >= FEWEST_GROUPS_AN_ARM and not (
            cut_off and not columns.roles.randomized
        ):
            found[name] = movers / expected, len(counts), is_quantity(sample[name])
    purest = min((impurity for impurity, *_ in found.values()), default=0)
    return min(
        (name for name in found if found[name][0] <= purest + 0.02),
        key=lambda name: found[name][1:],
        default=None,
    )


def _arm_counts(group: np.ndarray, arm: np.ndarray, arms: int) -> np.ndarray:
    return np.bincount(group * arms + arm, minlength=(group.max() + 1) * arms).reshape(-1, arms)
