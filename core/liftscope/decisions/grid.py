"""The measured effect by two columns at once."""

import numpy as np
import pandas as pd

from liftscope.data.bands import bands
from liftscope.evidence.groups import SMALLEST_GROUP, group_effects
from liftscope.evidence.scores import Comparison

ROWS_A_CELL = 40  # of the smaller arm
MOST_BANDS = 5


def effect_grid(
    comparison: Comparison, down: str, across: str, *, smallest: int = SMALLEST_GROUP
) -> pd.DataFrame:
    """As group_effects, with a line for each pair of bands, named in `down` and `across`.

    The intervals hold for all the cells together.
    """
    study = comparison.study
    smaller = min(study.design.arm_rows[0], study.design.arm_rows[comparison.index])
    most = int(np.clip(np.sqrt(smaller / ROWS_A_CELL), 2, MOST_BANDS))
    (row, rows), (column, columns) = (bands(study.column(name), most) for name in (down, across))
    cell = row * np.int64(len(columns)) + column
    table = group_effects(comparison, cell, len(rows) * len(columns), together=True, smallest=smallest)
    return table.assign(down=np.repeat(rows, len(columns)), across=np.tile(columns, len(rows)))
