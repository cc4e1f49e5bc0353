"""Immortal time: people had to stay free of the event in order to be treated (Suissa 2008)."""

from collections.abc import Collection, Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from liftscope.diagnostics.checks import Check
from liftscope.errors import Answer, InputError
from liftscope.inference.linear_adjustment import LinearAdjustment
from liftscope.reporting.subject import quoted
from liftscope.screening.columns import Columns
from liftscope.screening.questions import question, then
from liftscope.study.encoding import is_quantity
from liftscope.study.study import Study
from liftscope.study.windows import DATED_ARMS

EARLY = 0.1  # the share of control's events that came before a typical treatment
INSTEAD = "Give the treatment's date as the treatment, and the event's date as the outcome."
Times = tuple[Any, Any]  # the columns of the treatment's time and of the event's; either can be None


def as_landmark(study: Study, columns: Columns, found: Times | None) -> dict[str, Any] | None:
    """The roles with the two dates as treatment and outcome, if the table has both."""
    if found is None or None in found or len(study.design.arms) > 2:
        return None
    start, end = (columns.dates.get(name, columns.table[name]) for name in found)
    if not (_is_date(start) and _is_date(end)):
        return None
    is_counted = np.average(study.y, weights=end.notna().to_numpy()[study.kept] + 1e-9) > 0.5
    roles = {
        "treatment": start.name,
        "outcome": end.name,
        "higher_is_better": study.design.roles.higher_is_better == is_counted,
    }
    return (
        roles | {"control": DATED_ARMS[0]} | dict.fromkeys(("success", "had_to_stay", "shares", "propensity"))
    )


def ask_immortal_time(
    study: Study, columns: Columns, copies: Collection[Any], found: Times | None
) -> Iterator[Check]:
    design = study.design
    if found is None:
        return
    (start, end), outcome = found, quoted(design.roles.outcome)
    if start is None:
        seen = (
            f"Hardly any of the treated are among the lowest by {quoted(end)}, though many are among the "
            "rest."
        )
    elif end is None:
        seen = f"The later {quoted(start)} is, the less often {outcome} has happened."
    else:
        seen = (
            f"{quoted(start)} falls within the time in which {outcome} is counted, and hardly ever after "
            f"{quoted(end)}."
        )
    if design.roles.had_to_stay == "yes":
        cause = "People had to stay in order to be treated, so the arms cannot be compared as they are."
        raise InputError(f"{seen} {cause} {INSTEAD}")
    if design.roles.had_to_stay is None:
        dated = as_landmark(study, columns, found)
        result = (
            "Then everyone's arm is fixed on one day, and only later events count."
            if dated
            else "Then this table cannot be analysed without both dates: it would show an effect regardless."
        )
        answers = {
            "yes": Answer("Yes", result, dated),
            "no": then(
                "No, everyone's arm was fixed at the start", design, LinearAdjustment(study, 1).effect(copies)
            ),
        }
        ask = "Did people have to stay in order to be treated? Then those who went early count as untreated."
        raise question(f"{seen} {ask}", "had_to_stay", answers, [name for name in found if name is not None])
    seen += " You said that everyone's arm was fixed at the start."
    yield Check("had_to_stay", "caution", seen, None, f"If it was not, use the dates. {INSTEAD}")


def find_immortal_time(study: Study, columns: Columns, copies: Collection[Any]) -> Times | None:
    """`copies` are the columns that nearly fix the outcome, as the time to the event does."""
    if len(columns.dates) == 2:
        return None  # the landmark has dealt with it
    y = pd.Series(study.y, study.kept).reindex(columns.sample.index).dropna()
    sample, treated, roles = columns.sample.loc[y.index], columns.arm[y.index] > 0, study.design.roles
    times = [sample[name] for name in columns.names if is_quantity(sample[name])]
    times += [
        one.loc[y.index].where(y > 0 if name == roles.outcome else treated)
        for name, one in columns.dates.items()
    ]
    starts = [one for one in times if _marks(one, treated)]
    if not study.design.binary:
        # The outcome may itself be the time that people lasted. Undated, a large effect looks alike.
        lasted = not roles.randomized and y.min() >= 0 and _start_late(y, treated, 15)
        return (None, roles.outcome) if lasted and any(map(_is_date, starts)) else None
    ends = [(one, event) for event in ((y == 1).to_numpy(), (y == 0).to_numpy()) for one in times]
    for start, (end, event) in product(starts, ends):
        if _is_date(start) == _is_date(end) and _marks(end, event) and _censors(start, end, treated):
            return start.name, end.name
    if roles.randomized:
        return None  # one of the two times alone is too little to doubt a trial
    for start in filter(_is_date, starts):
        if _events_thin_out(start.dropna(), y == (y.mean() < 0.5)):
            return start.name, None
    for end, event in ends:
        if end.name in copies or _marks(end, event):
            known = event & end.notna().to_numpy()
            is_time = _is_date(end) or end[known].max() <= end[~event].median()
            if is_time and _start_late(end[known], treated[known]):
                return None, end.name
    return None


def _is_date(values: pd.Series) -> bool:
    return values.dtype.kind == "M"


def _events_thin_out(start: pd.Series, event: pd.Series) -> bool:
    """Whether those treated later have clearly fewer events."""
    happened = event.loc[start.index]
    terms = (start.rank(pct=True) - 0.5) * (happened - happened.mean())
    return bool(terms.sum() < -3 * np.linalg.norm(terms))


def _start_late(times: pd.Series, treated: np.ndarray, rarer: float = 3) -> bool:
    """Whether the treated are so many times `rarer` among the earliest events."""
    place = times.rank(pct=True).to_numpy()
    early, late = treated[place <= 0.2], treated[place > 0.5]
    if min(len(early), len(late)) < 20:
        return False
    se = treated.std() * np.sqrt(1 / len(early) + 1 / len(late))
    return bool(early.mean() < late.mean() / rarer and late.mean() - early.mean() > 3 * se)


def _marks(values: pd.Series, rows: np.ndarray) -> bool:
    """Whether the column is filled for these rows alone."""
    filled = values.notna().to_numpy()
    return bool(rows.any() and not rows.all() and filled[rows].mean() > 0.7 and filled[~rows].mean() < 0.1)


def _censors(start: pd.Series, end: pd.Series, treated: np.ndarray) -> bool:
    """Whether treatment comes before the event, though control's events often came before the treatments."""
    both, untreated = (start.notna() & end.notna()), end[~treated].dropna()
    early = (
        np.mean(np.searchsorted(np.sort(start.dropna()), untreated, "right") < start.count() / 2)
        if len(untreated)
        else 0
    )
    return bool(early >= EARLY and (start[both] > end[both]).sum() <= max(0.2 * early, 0.03) * both.sum())
