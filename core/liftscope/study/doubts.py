"""Columns that should not be adjusted for: ids, copies of the treatment, outcomes and their consequences.

Strong association alone is never evidence, because that is what a confounder looks like. The evidence
is an exact pattern (a combination that never occurs), or a name that dates the column.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from liftscope.io.labels import label_finder, yes_no
from liftscope.io.names import names_an_id, words
from liftscope.io.provenance import without_record

_SAMPLE_ROWS = 20_000
_FEW_VALUES = 12
_BEFORE = re.compile(
    r"\b(pre|prior|prev\w*|before|baseline|past|lag\w*|history|last (year|quarter|month|week|\d+))\b"
)
_AFTER = re.compile(r"\b(post(?! ?code| town| grad)|after(?! tax| hours| school)|follow ?up|endline)\b")
_RESPONSE = re.compile(
    r"\b(open(ed|s)?|click|visit|conver|purchas|bought|redee|redemp|respon|attend|complet|particip|enrol)"
)
_REACTION = re.compile(
    r"((number|of|total|website|ad|e ?mail) )*"
    r"(clicks?|clicked|impressions?|opened|conversions?|converted|redeemed|responded)"
)
_PERIOD = re.compile(r"(.*?) ?\b(?:(yr|year|q|quarter|month|week|wave) )?(\d+)")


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
        ordered = pd.api.types.is_numeric_dtype(series) or pd.api.types.is_datetime64_any_dtype(series)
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


def doubtful_columns(
    table: pd.DataFrame, *, treatment: Any, control: Any, outcome: Any, candidates: Iterable[Any]
) -> dict[Any, str]:
    """For each candidate that was probably not a fact known before treatment, a sentence that says why."""
    names = [name for name in dict.fromkeys(candidates) if name not in (treatment, outcome)]
    rules = table.attrs.get("reading", {}).get("columns", {})
    sample = sample_rows(table[[treatment, outcome, *names]])
    codes, arms = pd.factorize(sample[treatment])
    # A blank arm counts as control where no label is the control.
    control_code = label_finder(arms)(control)
    if control_code >= 0:
        sample, codes = sample[codes >= 0], codes[codes >= 0]
    treated = codes != control_code
    splits = [treated, *(codes == code for code in range(len(arms)) if 2 < len(arms) <= _FEW_VALUES)]
    result = _outcome_profile(sample[outcome])
    doubts, outcomes = {}, [outcome]
    for name in names:
        column = _Profile.of(sample[name])
        reason = None if rules.get(name) == "unclear" else _id_reason(sample[name], column, len(table))
        reason = reason or _treatment_reason(column, treated, splits, treatment)
        if not reason and not _BEFORE.search(words(name)):
            reason = _outcome_reason(column, result, treated) or _copy_reason(column, result)
            outcomes += [name] * bool(reason)
        doubts[name] = reason
    doubts = {name: reason or _name_reason(name, outcomes, table.columns) for name, reason in doubts.items()}
    return {name: reason for name, reason in doubts.items() if reason}


def sample_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The table, or the same random rows of a large one, without its provenance."""
    if len(table) > _SAMPLE_ROWS:
        table = table.take(np.sort(np.random.default_rng(0).choice(len(table), _SAMPLE_ROWS, replace=False)))
    return without_record(table)


def _outcome_profile(series: pd.Series) -> _Profile:
    """Where an outcome is often blank and never zero, a blank may be its zero."""
    result = _Profile.of(series)
    if result.active is None and result.filled.mean() < 0.95:
        return replace(result, active=result.filled)
    return result


def _id_reason(series: pd.Series, column: _Profile, rows: int) -> str | None:
    filled = column.filled.sum()
    if filled < 20 or column.distinct <= filled / 2:
        return None
    counts_rows = (
        pd.api.types.is_integer_dtype(series)
        and column.distinct == filled
        and series.max() - series.min() < 1.1 * rows
    )
    if names_an_id(column.name) or counts_rows or (not column.ordered and column.distinct > 0.9 * filled):
        return "It is different for nearly every row, like an id, so it says nothing about other people."
    return None


def _treatment_reason(
    column: _Profile, treated: np.ndarray, splits: list[np.ndarray], treatment: Any
) -> str | None:
    if min(treated.sum(), (~treated).sum()) < 5:
        return None
    if not column.filled[~treated].any() and _exclusive(column.filled, ~treated):
        return "It is blank for the whole control group, so it was recorded because of the treatment."
    if column.distinct <= max(len(splits), 2) and any(_determines(column.codes, split) for split in splits):
        return f"It tells who is in which arm, so it is a copy of '{treatment}'."
    active = column.active
    if active is not None and not active[~treated].any() and _exclusive(active, ~treated):
        # A small yes/no group that was treated as a whole may be a department, which must stay in.
        suspect = column.distinct > 2 or _RESPONSE.search(words(column.name))
        if suspect or active[treated].mean() > 0.5:
            return "It is zero or no for the whole control group, so it looks like a result of the treatment."
    return None


def _outcome_reason(column: _Profile, result: _Profile, treated: np.ndarray) -> str | None:
    outcome, known = result.name, result.filled
    if column.distinct <= 2 and _determines(column.codes, known):
        return f"It tells whether '{outcome}' was recorded, so it was not known before."
    if result.active is result.filled:
        known = np.ones_like(known)
    both = known & column.filled
    if result.active is None:
        return None
    happened = result.active[known]
    filled = column.filled[known]
    if _exclusive(filled, happened) or _exclusive(filled, ~happened) or _exclusive(~filled, ~happened):
        return f"Whether it is blank follows '{outcome}', so it looks like a consequence of the outcome."
    if column.active is None:
        return None
    active, happened = column.active[both], result.active[both]
    if _exclusive(active, ~happened):
        return f"It occurs only together with '{outcome}', so it looks like a consequence of the outcome."
    # A precondition that the treatment did not move (holding a card) is a valid covariate.
    if _exclusive(~active, happened) and (
        _RESPONSE.search(words(column.name)) or _differs_by_arm(active, treated[both])
    ):
        return f"'{outcome}' never occurs without it, so it looks like an earlier step of the same outcome."
    return None


def _copy_reason(column: _Profile, result: _Profile) -> str | None:
    both = result.filled & column.filled
    if both.sum() >= 30 and _is_copy(column, result, both):
        return f"It moves exactly with '{result.name}', so it looks like the outcome in another form."
    return None


def _is_copy(column: _Profile, result: _Profile, rows: np.ndarray) -> bool:
    mine, theirs = column.codes[rows], result.codes[rows]
    if result.distinct == 2:
        yes = theirs == 1
        if min(yes.sum(), (~yes).sum()) < 5:
            return False
        if column.ordered and (mine[yes].min() > mine[~yes].max() or mine[yes].max() < mine[~yes].min()):
            return True
        return column.distinct <= _FEW_VALUES and _determines(mine, yes)
    if not (column.ordered and result.ordered) or mine.min() == mine.max():
        return False
    if not (_varies(mine) and _varies(theirs)):
        return False
    # A copy is a monotone function of the outcome: sorted by one, the other only rises or only falls.
    size = len(result.codes)
    return any(
        (np.diff(np.sort(mine * size + ranks) % size) >= 0).all() for ranks in (theirs, theirs.max() - theirs)
    )


def _varies(codes: np.ndarray) -> bool:
    """Whether enough rows differ from the commonest value."""
    return bool(len(codes) - np.bincount(codes).max() >= 15)


def _determines(codes: np.ndarray, split: np.ndarray) -> bool:
    """Whether each value falls on one side of the split, a few typing errors aside."""
    inside, total = np.bincount(codes, weights=split), np.bincount(codes)
    smaller = min(split.sum(), (~split).sum())
    return bool(smaller >= 5 and np.minimum(inside, total - inside).sum() <= 0.02 * smaller)


def _exclusive(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two masks almost never overlap, though independent ones almost surely would."""
    if not len(one):
        return False
    fewer, more = sorted((np.count_nonzero(one), np.count_nonzero(other)))
    expected = fewer * more / len(one)
    together = np.count_nonzero(one & other)
    return bool(fewer * -np.log1p(-min(more / len(one), 0.999)) >= 15 and together <= 0.005 * expected)


def _differs_by_arm(flags: np.ndarray, treated: np.ndarray) -> bool:
    if treated.all() or not treated.any():
        return False
    error = flags.std() * np.sqrt(1 / treated.sum() + 1 / (~treated).sum())
    return bool(abs(flags[treated].mean() - flags[~treated].mean()) > 4 * error)


def _name_reason(name: Any, outcomes: Iterable[Any], columns: Iterable[Any]) -> str | None:
    if _BEFORE.search(words(name)):
        return None
    if _AFTER.search(words(name)):
        return "Its name says that it was measured afterwards."
    if _REACTION.fullmatch(words(name)):
        return "Its name is that of a response to a campaign."
    mine = _period(name)
    if mine is None:
        return None
    stem, unit, when = mine
    for outcome in outcomes:
        theirs = _period(outcome)
        if theirs and unit == theirs[1] and (unit or stem == theirs[0]) and when >= theirs[2]:
            return f"Its name dates it no earlier than '{outcome}'."
    if unit and when > 0:
        for other in columns:
            if _period(other) == (stem, unit, 0):
                return f"Its name dates it after the baseline, '{other}'."
    return None


def _period(name: Any) -> tuple[str, str, int] | None:
    """The stem, unit and number of a name such as index_yr1, sales_2024 or leave_0717 (July 2017)."""
    found = _PERIOD.fullmatch(words(name))
    if not found:
        return None
    stem, unit, digits = found[1], found[2] or "", found[3]
    if len(digits) == 4 and 1950 < int(digits) < 2100:
        return stem, "calendar year", int(digits)
    if len(digits) == 4 and 1 <= int(digits[:2]) <= 12:
        return stem, "month and year", int(digits[2:] + digits[:2])
    # Only a quarter's own year tells whether q4 precedes q1; and x1 to x25 are not periods.
    if unit in ("q", "quarter", "month") or (not unit and len(stem) < 2):
        return None
    return stem, unit, int(digits)
