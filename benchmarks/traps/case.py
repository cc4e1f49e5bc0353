"""What a simulated table comes with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import liftscope as ls


@dataclass(frozen=True, eq=False)
class Case:
    table: pd.DataFrame
    roles: dict[str, Any]  # arguments of `analyze`, without `features`
    truth: float  # the average effect of the treated arm whose label sorts first
    # For a fault that is not in the average: whether the analysis is free of it.
    holds: Callable[[ls.Analysis], bool] | None = None


Form = Callable[[np.random.Generator], Case]
