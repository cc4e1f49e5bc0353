"""Whether new rows are like those for which the arms could be compared."""

from dataclasses import dataclass

import numpy as np

from liftscope.evidence.overlap import Gap
from liftscope.learners.models import Model, PerArm, predict_new
from liftscope.learners.nuisance import chances_from_pairs


@dataclass(frozen=True, eq=False)
class Reach:
    """The study's limits of support; each field has an entry for each treated arm."""

    propensity_models: tuple[Model, ...]
    largest_loads: tuple[float, ...]
    gaps: tuple[tuple[Gap, ...], ...]

    def supported(self, x: np.ndarray) -> np.ndarray:
        """(rows, treated arms), for rows in the study's own encoding."""
        supported = np.ones((len(x), len(self.gaps)), dtype=bool)
        if np.isfinite(self.largest_loads).any():
            loads = 1 / chances_from_pairs(predict_new(PerArm(self.propensity_models), x))
            supported = loads[:, 1:] + loads[:, :1] <= self.largest_loads
        for column, gaps in zip(supported.T, self.gaps, strict=True):
            for gap in gaps:
                column &= ~gap.rows.holds(x)
        return supported
