"""A block of rows below a header, and what kind of cell each holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from liftscope.io.cells import ANY_BLANK, mask, matches
from liftscope.io.grid import FIGURE, TOP_ROWS


@dataclass(frozen=True)
class Rows:
    columns: list[pa.Array]
    numbers: np.ndarray

    @cached_property
    def present(self) -> np.ndarray:
        """(columns, rows) mask of non-null cells."""
        return np.stack([mask(column.is_valid()) for column in self.columns])

    @cached_property
    def filled(self) -> np.ndarray:
        return self.present.sum(axis=0)

    @cached_property
    def numeric(self) -> np.ndarray:
        """Mask of the columns that hold mostly numbers or dates."""
        figures, words = self.cell_types(np.flatnonzero(self.filled)[:TOP_ROWS])
        return figures.sum(axis=1) > words.sum(axis=1)

    def cell_types(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two (columns, rows) masks: cells that are numbers or dates, and cells that are other text."""
        cells = pa.concat_arrays([column.take(rows) for column in self.columns])
        figures = matches(cells, FIGURE)
        blank = mask(pc.is_in(pc.utf8_lower(cells), pa.array(list(ANY_BLANK))))
        shape = len(self.columns), len(rows)
        return figures.reshape(shape), (mask(cells.is_valid()) & ~figures & ~blank).reshape(shape)

    def look_like_headers(self, rows: np.ndarray) -> np.ndarray:
        """Mask of the rows with no numbers, and with text in at least half of the numeric columns."""
        figures, words = self.cell_types(rows)
        return ~figures.any(axis=0) & (words[self.numeric].sum(axis=0) >= max(self.numeric.sum() / 2, 1))

    @cached_property
    def leading(self) -> pa.Array:
        """Each row's first cell that is not empty."""
        return pc.coalesce(*self.columns)
