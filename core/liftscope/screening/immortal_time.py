"""Immortal time: people had to stay free of the event in order to be treated (Suissa 2008)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from liftscope.diagnostics.checks import Check
from liftscope.errors import InputError
from liftscope.reporting.subject import quoted
from liftscope.screening.columns import Columns
from liftscope.screening.questions import question, rough_effects, then
from liftscope.study.encoding import is_quantity
from liftscope.study.study import Study

EARLY = 0.1  # the share of control's events that came before a typical treatment
INSTEAD = (
    "Pick a day, keep only those who were still there on it, and count as treated those who were by then."
)


def ask_immortal_time(study: Study, columns: Columns) -> Iterator[Check]:
    if not study.design.binary or (found := _find(study, columns)) is None:
        return
    design, (start, end) = study.design, found
    outcome = quoted(design.roles.outcome)
    seen = (
        f"The later {quoted(start)} is, the less often {outcome} has happened, as if the treated had to last "
        "until then."
    )
    if end is not None:
        seen = (
            f"{quoted(start)} falls within the time in which {outcome} is counted, and hardly ever after "
            f"{quoted(end)}."
        )
    if design.roles.had_to_stay == "yes":
        raise InputError(
            f"{seen} People had to stay in order to be treated, so the arms cannot be compared as they are. "
            f"{INSTEAD}"
        )
    if design.roles.had_to_stay is None:
        answers = {
            "yes": (
                "Yes. Then this table cannot be analysed as it is: it would show an effect even if there "
                "were none."
            ),
            "no": then("No, everyone's arm was fixed at the start", design, rough_effects(study)[0]),
        }
        message = (
            f"{seen} Those who went early would then count as untreated. Did people have to stay in order to "
            "be treated?"
        )
        raise question(message, "had_to_stay", answers, [name for name in found if name is not None])
    yield Check(
        "had_to_stay",
        "caution",
        f"{seen} You said that arms were fixed at the start.",
        None,
        f"If they were not: {INSTEAD}",
    )


def _find(study: Study, columns: Columns) -> tuple[Any, Any] | None:
    """The columns of the treatment's time and, if there is one, of the event's."""
    y = pd.Series(study.y, study.kept).reindex(columns.sample.index).dropna()
    sample, treated = columns.sample.loc[y.index], columns.arm[y.index] > 0
    times = {
        name: sample[name] for name in columns.names if is_quantity(sample[name]) and sample[name].hasnans
    }
    filled = {name: values.notna().to_numpy() for name, values in times.items()}
    starts = [name for name in times if _marks(filled[name], treated)]
    for start in starts:
        for event in ((y == 1).to_numpy(), (y == 0).to_numpy()):
            for end in (name for name in times if _marks(filled[name], event) and name != start):
                if (times[start].dtype.kind == "M") == (times[end].dtype.kind == "M") and _censors(
                    times[start], times[end], treated
                ):
                    return start, end
    for start in (
        name for name in starts if times[name].dtype.kind == "M" and not study.design.roles.randomized
    ):
        rows = filled[start]
        rarer = (y[rows] == (y.mean() < 0.5)).to_numpy()
        terms = (times[start][rows].rank(pct=True) - 0.5).to_numpy() * (rarer - rarer.mean())
        if terms.sum() < -3 * np.linalg.norm(terms):
            return start, None
    return None


def _marks(filled: np.ndarray, rows: np.ndarray) -> bool:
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
