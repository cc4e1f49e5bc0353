"""Group average treatment effects (GATEs): the mean AIPW score within each group."""

import numpy as np
import pandas as pd

from liftscope.nuisance.aipw import Comparison
from liftscope.nuisance.scores import LEVEL
from liftscope.spec import SMALLEST_GROUP

FEWEST_IN_AN_ARM = 3


def group_effects(
    comparison: Comparison,
    group: np.ndarray,
    groups: int,
    effects: np.ndarray | None = None,
    *,
    simultaneous: bool = False,
    smallest: int = SMALLEST_GROUP,
) -> pd.DataFrame:
    """For each group code: `rows`, `unsupported`, `treated`, `control`, `estimate`, `low`, `high` and `se`.

    With `effects`, also their mean as `predicted`. With `simultaneous`, the intervals are Bonferroni's.
    A group that is too small to measure, or to show without exposing its people, has no estimate.
    """
    study, supported = comparison.study, comparison.supported
    cell = np.where(supported, (study.arm == 0) + 2 * (study.arm == comparison.index), 3)
    counts = np.bincount(group * np.int64(4) + cell, minlength=4 * groups)
    other, control, treated, unsupported = counts.reshape(-1, 4).T
    rows = other + control + treated
    shown = (treated + control >= smallest) & (np.minimum(treated, control) >= FEWEST_IN_AN_ARM)
    level = 1 - (1 - LEVEL) / max(shown.sum(), 1) if simultaneous else LEVEL
    table = comparison.effect.by(group, groups, level)
    table[~(shown & np.isfinite(table["se"]))] = np.nan
    table = table.assign(rows=rows, unsupported=unsupported, treated=treated, control=control)
    if effects is not None:
        population = comparison.population
        size = np.where(rows, np.bincount(group, population, groups), np.nan)
        table["predicted"] = np.bincount(group, effects * population, groups) / size
    return table
