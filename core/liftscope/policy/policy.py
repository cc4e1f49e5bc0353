"""All that targeting needs to know of a row. It ranks by no barred column and holds no studied row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from liftscope.diagnostics.findings import ArmFindings
from liftscope.errors import InputError
from liftscope.io.names import match_column, quoted_list
from liftscope.nuisance.aipw import Comparison
from liftscope.nuisance.support import SupportModel
from liftscope.policy.allocation import RowPredictions
from liftscope.policy.barred import (
    allowed_encoding,
    allowed_slots,
    barred_in_support,
    distill_on_allowed,
    varies_on_allowed,
)
from liftscope.policy.prices import can_redeem, redeemed
from liftscope.regressors.additive import fit_additive
from liftscope.regressors.models import Constant, HeldOut, Model, predict_fold, predict_new
from liftscope.regressors.task import Task
from liftscope.result import Predictor, Result, Rows
from liftscope.spec import Label
from liftscope.study.encoding import Encoding
from liftscope.study.sampling import subsample, table_of

REDEMPTION_ROWS = 30_000
LEVEL_ROWS = 2_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Policy:
    arms: tuple[Label, ...]  # control first
    sign: int
    encoding: Encoding  # of the allowed columns
    predictor: Predictor | None  # None where no arm's effect varies
    varies: tuple[bool, ...]  # for each treated arm, along the allowed columns
    averages: np.ndarray  # everyone's effect, for an arm with no evidence of variation
    redemption: Model  # an output for every arm
    support_model: SupportModel
    shown: tuple[
        bool, ...
    ]  # for each treated arm, whether it clearly benefits anyone; if not, nobody gets it
    study_encoding: Encoding  # with the barred columns, on which support can depend
    needed: tuple[str, ...]  # the barred columns on which it does
    typical: np.ndarray  # a line of the study's matrix, for the other barred columns where a table lacks them

    @property
    def all_redeem(self) -> bool:
        """Where every outcome was above zero, a coupon is just a cost for each person."""
        return isinstance(self.redemption, Constant) and bool(self.redemption.values.min() == 1)

    def predictions(self, table: pd.DataFrame, *, effects: np.ndarray | None = None) -> RowPredictions:
        """For new rows. Columns are matched by name. `effects` are `predictor`'s, if already at hand."""
        x, predictor = self.encoding(table), self.predictor
        if predictor is None:
            effects = self.averages
        elif effects is None:
            same_encoding = predictor.encoding == self.encoding
            effects = predictor.on_matrix(x if same_encoding else predictor.encoding(table))
        return self.assemble(effects, predict_new(self.redemption, x), self.supported(table, x))

    def labels(self, arm: np.ndarray, index: pd.Index) -> pd.Series:
        """Arms counted from 0, as the table's own labels."""
        return pd.Series(pd.Series(self.arms).array.take(arm), index=index, name="arm")

    def supported(self, table: pd.DataFrame, x: np.ndarray) -> np.ndarray:
        """`x` has the table's allowed columns."""
        whole = self.study_encoding
        if whole != self.encoding:
            if lacking := [name for name in self.needed if match_column(table.columns, name) is None]:
                raise InputError(
                    f"The table lacks {quoted_list(lacking)}. Barred columns rank nobody, but here they tell "
                    "who had comparable people in the study. Add them."
                )
            barred = Encoding(tuple(one for one in whole.held_by(table) if one not in self.encoding.features))
            allowed, x = x, np.tile(self.typical, (len(x), 1))
            for part, values in ((self.encoding, allowed), (barred, barred(table))):
                x[:, whole.slots_of([one.name for one in part.features])] = values
        return self.support_model.of_table(whole, table, x)

    def assemble(self, effects: np.ndarray, redemption: np.ndarray, supported: np.ndarray) -> RowPredictions:
        benefit = self.sign * np.where(self.varies, effects, self.averages)
        benefit = np.where(self.shown, benefit, np.minimum(benefit, 0))
        return RowPredictions(np.broadcast_to(benefit, supported.shape).copy(), redemption[:, 1:], supported)


def fit_policy(result: Result) -> tuple[Policy, RowPredictions]:
    """The policy, and its held-out predictions for the studied rows."""
    rows, design, seed = result.with_rows("Targeting"), result.design, result.settings.seed
    study, encoding, slots = rows.study, allowed_encoding(design), allowed_slots(design)
    bars = len(slots) < study.x.shape[1]
    x = study.x[:, slots] if bars else study.x
    held_out, predictor, effects = HeldOut(x, rows.folds), result.predictor, rows.effects
    varies = np.array([found.heterogeneity.varies for found in result.findings]) & (len(slots) > 0)
    if varies.any() and len(predictor.encoding.slots_of(design.roles.barred)):
        predictor = distill_on_allowed(predictor, rows, seed)
        wider = predictor.encoding(table_of(study, np.arange(len(x)))) if predictor.encoding.codes else None
        effects = (held_out if wider is None else HeldOut(wider, rows.folds))(predictor.model)
        varies &= varies_on_allowed(rows, effects)
    if varies.any():
        effects = effects - _fold_offsets(predictor, rows, seed)[rows.folds.of_row]
    typical = np.quantile(
        study.x[subsample(LEVEL_ROWS, rows.comparable, seed)], 0.5, axis=0, method="nearest"
    )
    arms = zip(rows.comparisons, result.findings, effects.T, varies, strict=True)
    policy = Policy(
        arms=design.arms,
        sign=design.roles.sign,
        encoding=encoding,
        predictor=predictor if varies.any() else None,
        varies=tuple(varies.tolist()),
        averages=np.array([one.effect.point for one in rows.comparisons]),
        redemption=_fit_redemption(rows, x, seed),
        support_model=result.support_model,
        shown=tuple(_benefit_is_shown(one, found, own if told else None) for one, found, own, told in arms),
        study_encoding=design.encoding,
        needed=barred_in_support(result, typical),
        typical=typical,
    )
    return policy, policy.assemble(effects, held_out(policy.redemption), rows.supported)


def _benefit_is_shown(comparison: Comparison, found: ArmFindings, effects: np.ndarray | None) -> bool:
    """On average; or, given `effects` that vary, among those expected to gain or the best of them."""
    sign = comparison.study.design.roles.sign
    if found.average.effect.times(sign).low > 0:
        return True
    if effects is None:
        return False
    benefit = np.where(comparison.supported, sign * effects, 0)
    groups = (benefit > least for least in (0, max(np.quantile(benefit[comparison.supported], 0.8), 0)))
    return any(comparison.effect.where(rows).mean().times(sign).low > 0 for rows in groups if rows.any())


def _fold_offsets(predictor: Predictor, rows: Rows, seed: int) -> np.ndarray:
    """(folds, arms): each fold's mean prediction, less the mean over folds.

    It is negatively correlated with the fold's held-out scores, which would bias the policy's value down.
    """
    x = predictor.encoding(table_of(rows.study, subsample(LEVEL_ROWS, np.arange(len(rows.effects)), seed)))
    levels = np.array([predict_fold(predictor.model, x, k).mean(axis=0) for k in range(rows.folds.count)])
    return levels - levels.mean(axis=0)


def _fit_redemption(rows: Rows, x: np.ndarray, seed: int) -> Model:
    study, arms = rows.study, len(rows.study.design.arms)
    y = redeemed(study.design, study.y).astype(float)
    by_arm = [np.flatnonzero(study.arm == index) for index in range(arms)]
    drawn = np.concatenate([subsample(REDEMPTION_ROWS // arms, one, seed) for one in by_arm])
    if not (can_redeem(study.design) and x.shape[1] and np.ptp(y[drawn])):
        return Constant(np.tile([y[one].mean() for one in by_arm], (rows.folds.count, 1)))
    task = Task(x=x, y=y, folds=rows.folds, weight=study.weight, binary=True, seed=seed)[drawn]
    return fit_additive(task, output=study.arm[drawn])
