"""A sample of a table, for suggestions whose time must not grow with its rows."""

import numpy as np
import pandas as pd

from liftscope.io.provenance import without_record

SAMPLE_ROWS = 20_000


def sample_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The table, or the same random rows of a large one, without its provenance."""
    table = without_record(table)
    if len(table) <= SAMPLE_ROWS:
        return table
    return table.take(np.sort(np.random.default_rng(0).choice(len(table), SAMPLE_ROWS, replace=False)))
