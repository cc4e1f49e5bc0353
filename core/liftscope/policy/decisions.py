"""What an analysis knows for deciding, as one record."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from liftscope.policy.allocation import RowPredictions, allocate
from liftscope.policy.drivers import Driver, find_drivers
from liftscope.policy.listing import target_list
from liftscope.policy.policy import Policy, fit_policy
from liftscope.policy.prices import Prices
from liftscope.policy.profit_scores import ProfitScores, profit_scores
from liftscope.policy.segments import Segmentation, find_segments
from liftscope.regressors.parallel import parallel_map, single_threaded_blas
from liftscope.result import Result, Rows, needed
from liftscope.study.study import AGAIN, REPEAT


@dataclass(frozen=True, eq=False)
class StudiedRows:
    predictions: RowPredictions  # for every row of the studied table
    scores: ProfitScores


@dataclass(frozen=True, eq=False, kw_only=True)
class Decisions:
    policy: Policy
    segments: tuple[Segmentation, ...]  # for each treated arm
    drivers: tuple[tuple[Driver, ...], ...]  # for each treated arm
    rows: StudiedRows | None
    borrowed: "Decisions | None" = None  # from the pooled evidence of the closest earlier studies

    def with_rows(self, purpose: str) -> StudiedRows:
        return needed(self.rows, purpose)

    def listing(self, predictions: RowPredictions, prices: Prices, index: pd.Index) -> pd.DataFrame:
        """See target_list. The rows share the limit in `prices`."""
        gains = predictions.gains(prices)
        return target_list(self.policy, gains, allocate(gains, prices), index)


def decide(result: Result, borrowed: Result | None = None) -> Decisions:
    """`borrowed` is measured on other studies' rows, but the people to be treated are still this study's."""
    own = _decide(result)
    if borrowed is None:
        return own
    pooled, table = _decide(borrowed), result.with_rows("Targeting").study.table
    people = StudiedRows(pooled.policy.predictions(table), pooled.with_rows("Targeting").scores)
    return replace(own, borrowed=replace(pooled, rows=people))


@single_threaded_blas()
def _decide(result: Result) -> Decisions:
    rows, seed = result.with_rows("Finding segments and a policy"), result.settings.seed
    policy, predictions = fit_policy(result)
    pairs = zip(rows.comparisons, result.findings, strict=True)
    segments = tuple(parallel_map(lambda pair: find_segments(*pair, seed), pairs))
    studied = StudiedRows(_on_table(policy, predictions, rows), profit_scores(rows, predictions, seed))
    return Decisions(policy=policy, segments=segments, drivers=find_drivers(result), rows=studied)


def _on_table(policy: Policy, studied: RowPredictions, rows: Rows) -> RowPredictions:
    """Rows that were left out of the study can still be treated, as new rows."""
    table, kept = rows.study.table, rows.study.kept
    if len(kept) == len(table):
        return studied
    left_out = np.delete(np.arange(len(table)), kept)
    new = policy.predictions(table.iloc[left_out])
    for reason in (REPEAT, AGAIN):  # so that nobody is listed twice
        new.benefit[np.isin(left_out, rows.study.excluded.get(reason, ()))] = 0
    both = RowPredictions(*map(np.vstack, zip(vars(studied).values(), vars(new).values(), strict=True)))
    return both[np.argsort(np.append(kept, left_out))]
