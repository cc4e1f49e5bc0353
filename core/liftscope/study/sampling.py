"""Subsamples of a study, for work whose time must not grow with its rows."""

import numpy as np
import pandas as pd

from liftscope.study.study import Study


def subsample(count: int, rows: np.ndarray, seed: int) -> np.ndarray:
    """A random `count` of the row positions, in order."""
    return rows if len(rows) <= count else np.sort(np.random.default_rng(seed).choice(rows, count, False))


def table_of(study: Study, rows: np.ndarray) -> pd.DataFrame:
    """The typed columns of some studied rows."""
    return study.table[[name for name in study.design.roles.columns if name in study.table]].iloc[
        study.kept[rows]
    ]
