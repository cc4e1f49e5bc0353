"""The measured effect by two columns at once."""

import numpy as np
import pandas as pd

from liftscope.inference.groups import group_effects
from liftscope.nuisance.aipw import Comparison
from liftscope.spec import SMALLEST_GROUP
from liftscope.study.bands import bands

ROWS_A_CELL = 60  # of the smaller arm
FEWEST_BANDS, MOST_BANDS = 3, 5

Bands = tuple[np.ndarray, list[str]]


def grid_bands(comparison: Comparison, column: pd.Series) -> Bands:
    """As many bands of a column, given for the studied rows, as the study can fill."""
    arm_rows = comparison.study.design.arm_rows
    smaller = min(arm_rows[0], arm_rows[comparison.index])
    codes, names = bands(column, int(np.clip(np.sqrt(smaller / ROWS_A_CELL), FEWEST_BANDS, MOST_BANDS)))
    return codes.astype(np.int8), names


def effect_grid(
    comparison: Comparison, down: Bands, across: Bands, *, smallest: int = SMALLEST_GROUP
) -> pd.DataFrame:
    """As group_effects, with a line for each pair of bands, indexed by their places and named in `down` and
    `across`. The intervals hold for all the cells together.
    """
    (row, rows), (column, columns) = down, across
    cell = row * np.int64(len(columns)) + column
    table = group_effects(comparison, cell, len(rows) * len(columns), simultaneous=True, smallest=smallest)
    table.index = pd.MultiIndex.from_product([range(len(rows)), range(len(columns))])
    return table.assign(down=np.repeat(rows, len(columns)), across=np.tile(columns, len(rows)))
