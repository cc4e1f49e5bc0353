"""What an analysis knows for deciding, as one record."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from liftscope.decisions.allocation import Prospects, allocate
from liftscope.decisions.drivers import Driver, find_drivers
from liftscope.decisions.ledger import Ledger, make_ledger
from liftscope.decisions.listing import target_list
from liftscope.decisions.policy import Policy, fit_policy
from liftscope.decisions.profit import Plan, make_plan
from liftscope.decisions.segments import Segmentation, find_segments
from liftscope.decisions.terms import Terms
from liftscope.errors import InputError
from liftscope.evidence.result import Result, Rows
from liftscope.learners.parallel import each, single_threaded_blas
from liftscope.privacy import SMALLEST_GROUP


@dataclass(frozen=True, eq=False)
class Studied:
    prospects: Prospects  # for every row of the studied table
    ledger: Ledger


@dataclass(frozen=True, eq=False, kw_only=True)
class Decisions:
    policy: Policy
    segments: tuple[Segmentation, ...]  # for each treated arm
    drivers: tuple[tuple[Driver, ...], ...]  # for each treated arm
    rows: Studied | None
    borrowed: "Decisions | None" = None  # if a pilot behaves like the earlier studies that are close to it

    def by(self, *, borrow: bool) -> "Decisions":
        """These, or those that hold if a pilot behaves like the earlier studies."""
        if not borrow:
            return self
        if self.borrowed is None:
            raise InputError(
                "There is nothing to borrow: that needs a transfer analysis with a close earlier study that "
                "the pilot's own rows do not contradict."
            )
        return self.borrowed

    def with_rows(self, purpose: str) -> Studied:
        if self.rows is None:
            raise InputError(f"{purpose} needs the study's rows, and this analysis was saved without them.")
        return self.rows

    def plan(self, terms: Terms, *, people: int | None = None, smallest: int = SMALLEST_GROUP) -> Plan:
        """The measured profit, for the studied table or for so many `people` like those in it."""
        rows = self.with_rows("Measuring the profit")
        people = len(rows.prospects.benefit) if people is None else people
        return make_plan(self.policy, rows.ledger, terms, people=people, smallest=smallest)

    def listing(self, prospects: Prospects, terms: Terms, index: pd.Index) -> pd.DataFrame:
        """See target_list. The rows share the limit in `terms`."""
        gains = prospects.gains(terms)
        return target_list(self.policy, gains, allocate(gains, terms), index)


def decide(result: Result, borrowed: Result | None = None) -> Decisions:
    """`borrowed` is measured on other studies' rows, but the people to be treated are still this study's."""
    own = _decide(result)
    if borrowed is None:
        return own
    lent, table = _decide(borrowed), result.with_rows("Targeting").study.table
    people = Studied(lent.policy.prospects(table), lent.with_rows("Targeting").ledger)
    return replace(own, borrowed=replace(lent, rows=people))


def _decide(result: Result) -> Decisions:
    rows, seed = result.with_rows("Finding segments and a policy"), result.settings.seed
    with single_threaded_blas():
        policy, prospects = fit_policy(result)
        segments = each(
            lambda one: find_segments(one, result.findings[one.index - 1], seed), rows.comparisons
        )
        return Decisions(
            policy=policy,
            segments=tuple(segments),
            drivers=find_drivers(result),
            rows=Studied(_on_table(policy, prospects, rows), make_ledger(rows, prospects, seed)),
        )


def _on_table(policy: Policy, studied: Prospects, rows: Rows) -> Prospects:
    """Rows that were left out of the study can still be treated, as new rows."""
    table, kept = rows.study.table, rows.study.kept
    if len(kept) == len(table):
        return studied
    left_out = np.delete(np.arange(len(table)), kept)
    new = policy.prospects(table.iloc[left_out])
    both = Prospects(
        *(np.vstack(pair) for pair in zip(vars(studied).values(), vars(new).values(), strict=True))
    )
    return both[np.argsort(np.append(kept, left_out))]
