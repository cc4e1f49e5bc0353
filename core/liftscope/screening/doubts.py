"""Columns that should not be adjusted for: ids, and copies or consequences of treatment or outcome.

Association alone is no evidence, because that is what a confounder looks like. The evidence is a combination
that hardly ever occurs, or a prediction that is too good for an earlier measurement.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from liftscope.io.labels import yes_no
from liftscope.screening.columns import Columns, match_rate, ranks
from liftscope.study.encoding import is_quantity
from liftscope.study.strata import has_company

STRAYS = 0.02  # of the rows that chance would put in a combination, as typing errors do
LEAST_EVIDENCE = 10  # minus the log of the chance that a combination is absent by luck
# Shares of the outcome's variance that a column leaves on held-out rows.
EXACT = {"quantity": 1e-4, "yes/no": 0.002}
PROBABLY_A_COPY = {"quantity": 0.002, "yes/no": 0.1}
NEARLY_EXACT = {"quantity": 0.1, "yes/no": 0.35}


class Strength(IntEnum):
    POSSIBLE = 1  # it is a feature, and is asked about if that matters
    PROBABLE = 2  # it is left out, and is asked about if that matters
    CERTAIN = 3


@dataclass(frozen=True)
class Doubt:
    reason: str
    strength: Strength = Strength.PROBABLE
    unexplained: float | None = None  # of the outcome, by a column that nearly fixes it


@dataclass(frozen=True)
class _Profile:
    """A column reduced to what the patterns need."""

    name: Any
    codes: np.ndarray  # in the order of the values; a blank comes last
    distinct: int
    filled: np.ndarray
    active: np.ndarray | None  # is yes, or non-zero; None if the column has no such default value
    ordered: bool

    @staticmethod
    def of(series: pd.Series) -> "_Profile":
        ordered = is_quantity(series)
        codes, values = pd.factorize(series, sort=ordered)
        filled = codes >= 0
        default = None
        if len(values) == 2:
            pair = yes_no(values)
            default = list(values).index(pair[0]) if pair else np.bincount(codes[filled]).argmax()
        elif pd.api.types.is_numeric_dtype(series) and 0 in values:
            default = values.get_loc(0)
        active = None if default is None else filled & (codes != default)
        codes = np.where(filled, codes, len(values))
        return _Profile(series.name, codes, len(values), filled, active, ordered)


def find_doubts(columns: Columns, names: Iterable[Any]) -> dict[Any, Doubt]:
    """For each of these columns that may not be a fact known before treatment, why not."""
    roles, arm = columns.roles, columns.arm[columns.sample.index]
    sample, arm = columns.sample[arm >= 0], arm[arm >= 0]
    result, ranked = _Profile.of(sample[roles.outcome]), ranks(sample[roles.outcome])
    if result.active is None and result.filled.mean() < 0.95:
        result = replace(result, active=result.filled)  # often blank and never zero: a blank may be its zero
    doubts, funnel = {}, []
    for name in (name for name in names if name in columns.names):
        if name in columns.ids and not has_company(columns.codes(name)):
            reason = (
                "It is different for nearly every row, like an id, so it says nothing about other people."
            )
            doubts[name] = Doubt(reason, Strength.CERTAIN)
            continue
        column = _Profile.of(sample[name])
        of_outcome = [*_of_outcome(column, result, arm > 0), *_outcome_copy(column, result, ranked)]
        if found := [*_of_treatment(column, arm, roles.treatment), *of_outcome]:
            doubts[name] = max(found, key=lambda doubt: doubt.strength)
        funnel += [name] * any(doubt.strength > Strength.POSSIBLE for doubt in of_outcome)
    # Leaving a column out cannot bias a trial. Several steps of a funnel between arms of one size are one
    # too, declared or not.
    safe = doubts if roles.randomized else funnel * (len(funnel) > 1 and _is_even(arm))
    certain = (name for name in safe if doubts[name].strength == Strength.PROBABLE)
    return doubts | {name: replace(doubts[name], strength=Strength.CERTAIN) for name in certain}


def _of_treatment(column: _Profile, arm: np.ndarray, treatment: Any) -> Iterator[Doubt]:
    treated, arms = arm > 0, np.unique(arm)
    if min(treated.sum(), (~treated).sum()) < 5:
        return
    splits = [treated, *(arm == one for one in arms if len(arms) > 2)]
    if column.distinct <= max(len(arms), 2) + 1 and any(_determines(column.codes, split) for split in splits):
        yield Doubt(f"It tells who is in which arm, so it is a copy of '{treatment}'.", Strength.CERTAIN)
    unusual = column.codes != np.bincount(column.codes[~treated]).argmax()
    patterns = (
        (
            column.filled,
            ~treated,
            "It is blank for the control group, so it looks recorded because of the treatment.",
        ),
        (column.filled, treated, "It is blank for the treated, so it looks to depend on the treatment."),
        (
            unusual,
            ~treated,
            "It has one value for the control group, so it looks like a result of the treatment.",
        ),
    )
    for marked, rows, reason in patterns:
        if _exclusive(marked, rows):
            # Part of an arm may be a group that was treated as a whole.
            yield Doubt(reason, Strength.CERTAIN if marked[~rows].mean() > 0.9 else Strength.PROBABLE)


def _of_outcome(column: _Profile, result: _Profile, treated: np.ndarray) -> Iterator[Doubt]:
    outcome, known = result.name, result.filled
    if column.distinct <= 2 and _determines(column.codes, known):
        yield Doubt(
            (f"It tells whether '{outcome}' was recorded, so it was not known before."), Strength.CERTAIN
        )
    if result.active is None:
        return
    if known.mean() < 0.95 and _exclusive(column.filled, ~known):
        yield Doubt(f"It is blank wherever '{outcome}' is, so it looks recorded with it.")
    if result.active is result.filled:
        known = np.ones_like(known)
    happened, filled, both = result.active[known], column.filled[known], known & column.filled
    if _exclusive(filled, happened) or _exclusive(filled, ~happened) or _exclusive(~filled, ~happened):
        yield Doubt(f"Whether it is blank follows '{outcome}', so it looks like a consequence of it.")
    if column.active is None:
        return
    active, happened = column.active[both], result.active[both]
    # An amount that nearly everyone has is implied by many an earlier column.
    if _exclusive(active, ~happened) and (result.distinct == 2 or happened.mean() < 0.7):
        yield Doubt(f"It occurs only together with '{outcome}', so it looks like a consequence of it.")
    # A precondition that the treatment did not move (holding a card) is a valid covariate.
    if _exclusive(~active, happened) and _differs_by_arm(active, treated[both]):
        yield Doubt(f"'{outcome}' never occurs without it, so it looks like an earlier step towards it.")


def _outcome_copy(column: _Profile, result: _Profile, ranked: np.ndarray) -> Iterator[Doubt]:
    codes, ranked = column.codes[result.filled], ranked[result.filled]
    if len(codes) < 30 or len(codes) - np.bincount(result.codes[result.filled]).max() < 5:
        return
    order = np.argsort(codes, kind="stable")
    # Each row is predicted by its neighbour along the column (Rice 1984), or by one with the same label.
    steps, same = np.diff(ranked[order]) ** 2, np.diff(codes[order]) == 0
    errors = steps[same] if same.mean() > 0.9 or (not column.ordered and same.any()) else np.sort(steps)[:-1]
    unexplained, kind = errors.mean() / 2 / ranked.var(), "yes/no" if result.distinct == 2 else "quantity"
    # The other way round: bands of the outcome change their label only at their edges.
    changes = np.count_nonzero(np.diff(codes[np.argsort(ranked, kind="stable")])) - codes.max()
    by_chance = len(codes) * (1 - match_rate(codes))
    banded = column.distinct < len(codes) / 10 and by_chance > 30 and changes <= STRAYS * by_chance
    if banded or unexplained <= NEARLY_EXACT[kind]:
        strength = Strength(
            1 + (banded or unexplained <= PROBABLY_A_COPY[kind]) + (unexplained <= EXACT[kind])
        )
        reason = f"It nearly fixes '{result.name}', so it looks like the outcome in another form."
        yield Doubt(reason, strength, float(unexplained))


def _determines(codes: np.ndarray, split: np.ndarray) -> bool:
    """Whether each value falls on one side of the split, a few typing errors aside."""
    inside, total = np.bincount(codes, weights=split), np.bincount(codes)
    smaller = min(split.sum(), (~split).sum())
    return bool(smaller >= 5 and np.minimum(inside, total - inside).sum() <= STRAYS * smaller)


def _exclusive(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two masks almost never overlap, though independent ones almost surely would."""
    fewer, more = sorted((np.count_nonzero(one), np.count_nonzero(other)))
    if not fewer:
        return False
    share, together = min(more / len(one), 0.999), np.count_nonzero(one & other)
    return bool(together <= STRAYS * fewer * share and fewer * -np.log1p(-share) >= LEAST_EVIDENCE)


def _differs_by_arm(flags: np.ndarray, treated: np.ndarray) -> bool:
    if treated.all() or not treated.any():
        return False
    error = flags.std() * np.sqrt(1 / treated.sum() + 1 / (~treated).sum())
    return bool(abs(flags[treated].mean() - flags[~treated].mean()) > 3 * error)


def _is_even(arm: np.ndarray) -> bool:
    counts = np.unique(arm, return_counts=True)[1]
    return bool(np.abs(counts - counts.mean()).max() < 2.5 * np.sqrt(counts.mean()))
