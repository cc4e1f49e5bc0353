"""A fitted study: the record that decisions, figures, reports and saved files are made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from liftscope.diagnostics.checks import Check
from liftscope.diagnostics.findings import ArmFindings
from liftscope.errors import InputError
from liftscope.inference.candidates import CandidateComparison
from liftscope.nuisance.aipw import Comparison
from liftscope.nuisance.support import Support, SupportModel
from liftscope.regressors.folds import Folds
from liftscope.regressors.models import Model, predict_fold, predict_new
from liftscope.spec import Label, Settings
from liftscope.study.encoding import Encoding
from liftscope.study.study import Design, Study

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Predictor:
    """Effects for rows that the study did not have."""

    encoding: Encoding
    model: Model  # an output for each treated arm
    arms: tuple[Label, ...]  # the treated arms
    limit: float = np.inf  # of an effect's size: 1 for a binary outcome

    def on_matrix(self, x: np.ndarray) -> np.ndarray:
        return np.clip(predict_new(self.model, x), -self.limit, self.limit)

    def on_fold(self, x: np.ndarray, fold: int) -> np.ndarray:
        return np.clip(predict_fold(self.model, x, fold), -self.limit, self.limit)

    def __call__(self, table: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(self.on_matrix(self.encoding(table)), index=table.index, columns=list(self.arms))


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows:
    """What is known about each studied row. A file saved without its rows has none of this."""

    study: Study
    folds: Folds
    effects: np.ndarray  # (rows, treated arms), held out
    outcomes: np.ndarray  # (rows, arms), held out
    propensities: np.ndarray
    supports: tuple[Support, ...]  # for each treated arm

    @cached_property
    def comparisons(self) -> tuple[Comparison, ...]:
        return tuple(
            Comparison(self.study, index, self.outcomes, self.propensities, support)
            for index, support in enumerate(self.supports, 1)
        )

    @property
    def supported(self) -> np.ndarray:
        """(rows, treated arms)"""
        return np.column_stack([one.supported for one in self.comparisons])

    @property
    def comparable(self) -> np.ndarray:
        """The positions of the rows that are supported for some arm."""
        return np.flatnonzero(self.supported.any(axis=1))


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    design: Design
    settings: Settings
    predictor: Predictor
    findings: tuple[ArmFindings, ...]  # for each treated arm
    checks: tuple[Check, ...]
    candidates: tuple[CandidateComparison, ...]  # by Auto, for each treated arm; empty for other methods
    support_model: SupportModel
    rows: Rows | None

    def with_rows(self, purpose: str) -> Rows:
        return needed(self.rows, purpose)


def needed(rows: T | None, purpose: str) -> T:
    if rows is None:
        raise InputError(f"{purpose} needs the study's rows, and this analysis was saved without them.")
    return rows
