"""A fitted study: the record that decisions, figures, reports and saved files are made from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from liftscope.data.encoding import Encoding
from liftscope.data.roles import Label
from liftscope.data.study import Design, Study
from liftscope.errors import InputError
from liftscope.evidence.checks import Check
from liftscope.evidence.contest import Tried
from liftscope.evidence.findings import ArmFindings
from liftscope.evidence.reach import Reach
from liftscope.evidence.scores import Comparison
from liftscope.learners.folds import Folds
from liftscope.learners.models import Model, predict_new


@dataclass(frozen=True, kw_only=True)
class Settings:
    method: str
    base: str  # its name
    alpha: float
    seed: int


@dataclass(frozen=True, eq=False)
class Predictor:
    """Effects for rows that the study did not have."""

    encoding: Encoding
    model: Model  # an output for each treated arm
    arms: tuple[Label, ...]  # the treated arms
    limit: float = np.inf  # a difference of two chances is at most 1

    def on_matrix(self, x: np.ndarray) -> np.ndarray:
        return np.clip(predict_new(self.model, x), -self.limit, self.limit)

    def __call__(self, table: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(self.on_matrix(self.encoding(table)), index=table.index, columns=list(self.arms))


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows:
    """What is known about each studied row. A file saved without its rows has none of this."""

    study: Study
    folds: Folds
    effects: np.ndarray  # (rows, treated arms), held out
    comparisons: tuple[Comparison, ...]  # for each treated arm

    @property
    def outcomes(self) -> np.ndarray:
        return self.comparisons[0].outcomes

    @property
    def propensities(self) -> np.ndarray:
        return self.comparisons[0].propensities

    @property
    def supported(self) -> np.ndarray:
        """(rows, treated arms)"""
        return np.column_stack([one.supported for one in self.comparisons])


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    design: Design
    settings: Settings
    predictor: Predictor
    findings: tuple[ArmFindings, ...]  # for each treated arm
    checks: tuple[Check, ...]
    tried: tuple[Tried, ...]  # by Auto, for each treated arm; empty for other methods
    reach: Reach
    rows: Rows | None

    def with_rows(self, purpose: str) -> Rows:
        if self.rows is None:
            raise InputError(f"{purpose} needs the study's rows, and this analysis was saved without them.")
        return self.rows
