"""An event log as columns of a list of people: what each did within a window, and before it."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from liftscope.errors import InputError, Question
from liftscope.io import limits
from liftscope.io.columns import as_number
from liftscope.io.kinds import as_text
from liftscope.io.names import find_column, match_column, quoted_list
from liftscope.io.provenance import made_as, merged_record, record_of, recorded, spec_of, without_record
from liftscope.spec import Events
from liftscope.study.calendar import DAY, aligned, covered, dates_in, day_of, floor, in_words, starts_of
from liftscope.study.encoding import require_frame
from liftscope.study.id_matching import id_codes
from liftscope.study.joining import key_columns, no_match, titles_of
from liftscope.study.one_row import row_codes

BEFORE, WITHIN, LATER, UNDATED = PHASES = range(4)
SAMPLE_EVENTS = 50_000
NO_TIME = np.iinfo(np.int64).min
REPEATED_EVENTS = {"once": "They are copies: count each once", "keep": "They are separate events"}
REFUNDS = {"subtract": "Subtract them", "add": "Add them like the rest"}
BLANK_START = {"drawn": "Draw one from the others'", "unknown": "Leave their outcome unknown"}
_REFUND = re.compile(
    r"(?i)\W*(refund(s|ed)?|return(s|ed)?|credit note|charge ?back|storno|retoure|gutschrift|remboursement"
    r"|reembolso)\W*$"
)


def add_events(
    people: pd.DataFrame,
    events: pd.DataFrame,
    *,
    on: str,
    second_on: str | None = None,
    date: str | None = None,
    start: Any = None,
    days: int | None = None,
    amounts: Sequence[str] = (),
    since: Any = None,
    until: Any = None,
    blank_start: Any = None,
    repeated: Any = None,
    refunds: Any = None,
) -> pd.DataFrame:
    """The people, with the count, "any" and sums of their events in the `days` from their `start`, and the
    recency, count and sums of those before it. Without a `date`, the whole log counts as afterwards.

    No events means zero, but a window that the log does not cover is blank. docs/exports.md has the rest.
    """
    options = {name: value for name, value in locals().items() if name not in ("people", "events")}
    require_frame(people)
    require_frame(events)
    return with_events(people, events, Events(first=spec_of(people), second=spec_of(events), **options))


def with_events(people: pd.DataFrame, log: pd.DataFrame, spec: Events) -> pd.DataFrame:
    titles, keys = titles_of(people, log), key_columns(people, log, spec.on, spec.second_on)
    person, owner = id_codes(people[keys[0]], log[keys[1]])
    size = int(person.max(initial=-1)) + 1
    owner = np.where((owner < 0) | (owner >= size), size, owner)  # the last line is for strangers
    if (owner == size).all():
        raise no_match(spec.on, titles)
    if (copies := _copies(log, owner, keys[1], spec, titles[1])) is not None:
        owner[copies] = size + 1
    amounts = _amounts(log, spec, titles[1])
    times, starts, ends, since, end = _windows(people, log, spec, keys[0], titles[1])

    # Someone with several rows can have a start in each, so each turn takes one row of everyone.
    turns = np.zeros(len(person), dtype=int)
    if np.bincount(person + 1)[1:].max() > 1:
        turns = pd.Series(person).groupby(person).cumcount().to_numpy() * (person >= 0)
    if len(log) * turns.max() > limits.MOST_CELLS:
        raise InputError(f"An id has {turns.max() + 1:,} rows in '{titles[0]}'. Check the id columns.")
    totals, latest = np.zeros((1 + len(amounts), len(people), len(PHASES))), np.full(len(people), NO_TIME)
    for turn in range(turns.max(), -1, -1):
        rows = np.flatnonzero((turns == turn) & (person >= 0))
        origin, length = np.zeros((2, size + 2), dtype=np.int64)
        origin[person[rows]], length[person[rows]] = (
            starts.view(np.int64)[rows],
            (ends - starts).view(np.int64)[rows],
        )
        sums, last = _tally(owner, times, origin, length, list(amounts.values()))
        totals[:, rows], latest[rows] = sums[:, person[rows]], last[person[rows]]

    known = (person >= 0) & (starts >= since) & (ends <= end) & (starts < ends)
    if not known.any() and spec.date is not None and len(people) >= 20:
        raise InputError(
            f"'{titles[1]}' covers {in_words(since)} to {in_words(end - DAY)}, which holds nobody's whole "
            "window. Check the start, shorten the window, or say up to when the log is complete."
        )
    stems = ["count", *(f"{name}_sum" if name in ("count", "any") else name for name in amounts)]
    after = {f"{stem}_after": one[:, WITHIN] for stem, one in zip(stems, totals, strict=True)}
    after = {"any_after": np.minimum(after["count_after"], 1), **after}
    columns = {name: np.where(known, one, np.nan) for name, one in after.items()}
    if spec.date is not None:
        before = {f"{stem}_before": one[:, BEFORE] for stem, one in zip(stems, totals, strict=True)}
        before["days_since_last"] = np.where(latest == NO_TIME, np.nan, latest / -86_400e6)
        has_past = (person >= 0) & (starts > since) & (starts <= end) & totals[0, :, BEFORE].any()
        columns = {name: np.where(has_past, one, np.nan) for name, one in before.items()} | columns
    taken = any(match_column(people.columns, name) is not None for name in columns)
    named = {name: f"{titles[1]}_{name}" if taken else name for name in columns}
    if clash := [name for name in named.values() if name in people]:
        raise InputError(f"The table has {quoted_list(clash)} already. Rename it, or add each log once.")
    table = without_record(people).assign(**{named[name]: one for name, one in columns.items()})
    later, records = [named[name] for name in after], (record_of(people), record_of(log))
    rules = records[0]["columns"] | dict.fromkeys(named.values(), "number")
    record = merged_record(records, rules, later=later, window=later)
    counted = np.zeros(size + 2, dtype=bool)
    counted[person[known]] = True
    account = _account(sums, counted, stems) | {"log": titles[1], "unknown": int((~known).sum())}
    account |= {"made": later, "window": _window_words(people, spec, end)}
    record["rules of logs"] = record.get("rules of logs", {}) | records[1]["columns"]
    record["events"] = [*record.get("events", ()), account]
    return recorded(table, record, spec)


def _tally(
    owner: np.ndarray, times: np.ndarray, origin: np.ndarray, length: np.ndarray, amounts: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The (count and amounts, owners, phases) totals, and each owner's last earlier time from the origin."""
    offset = times.view(np.int64) - origin[owner]
    lengths = np.unique(length[length > 0])
    phase = (offset >= 0).view(np.int8) + (offset >= (lengths[0] if len(lengths) == 1 else length[owner]))
    phase[np.isnat(times)] = UNDATED
    latest = np.full(len(origin), NO_TIME)
    np.maximum.at(latest, owner, np.where(phase == BEFORE, offset, NO_TIME))
    total = partial(np.bincount, owner * len(PHASES) + phase, minlength=len(origin) * len(PHASES))
    return np.reshape([total(one) for one in (None, *amounts)], (-1, len(origin), len(PHASES))), latest


def _windows(
    people: pd.DataFrame, log: pd.DataFrame, spec: Events, key: Any, title: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Any, Any]:
    """The events' times, each person's start and end, and the span that the log covers."""
    if spec.date is None:
        if spec.start is not None or spec.days is not None:
            raise InputError(
                f"A window needs the date of each event. Choose that column of '{title}'.", "date"
            )
        zero = np.zeros(len(people), "datetime64[us]")
        return np.zeros(len(log), "datetime64[us]"), zero, zero + DAY, zero[0], zero[0] + DAY
    times = dates_in(log, find_column(log.columns, spec.date, where=f"'{title}'"))
    if np.isnat(times).all():
        raise InputError(f"'{spec.date}' has no dates. Choose another column of '{title}'.")
    since, end = covered(times)
    since = since if spec.since is None else day_of(spec.since, "log's first day")
    end = end if spec.until is None else floor(day_of(spec.until, "log's last day")) + DAY
    if spec.start is None:
        raise Question(
            f"Say when the treatment began, so that earlier events in '{title}' do not count.", "start"
        )
    starts = aligned(starts_of(people, spec.start), times)
    blank = np.isnat(starts)
    if spec.blank_start == "drawn" and not blank.all():
        # By each id, so that the rows' order makes no difference (Zhou and others 2005).
        draws = pd.util.hash_pandas_object(as_text(people[key][blank]).to_pandas(), index=False).to_numpy()
        starts = starts.copy()
        starts[blank] = np.sort(starts[~blank])[draws % np.uint64((~blank).sum())]
    if spec.days is None and len(np.unique(floor(starts[~blank]))) > 1:
        raise Question(
            "People start on different days. Say for how many days each one's events count.", "days"
        )
    return (
        times,
        starts,
        np.full_like(starts, end) if spec.days is None else starts + spec.days * DAY,
        since,
        end,
    )


def _amounts(log: pd.DataFrame, spec: Events, title: str) -> dict[Any, np.ndarray]:
    names, rules = (
        [find_column(log.columns, one, where=f"'{title}'") for one in spec.amounts],
        record_of(log)["columns"],
    )
    amounts = {name: as_number(log[name], rules.get(name)).fillna(0).to_numpy() for name in names}
    if not amounts or spec.refunds == "add" or (found := find_refunds(log, names)) is None:
        return amounts
    column, labels = found
    if spec.refunds is None:
        message = f"Where '{column}' is {quoted_list(labels)}, amounts in '{title}' are positive."
        raise Question(f"{message} Say whether to subtract them.", "refunds", REFUNDS)
    sign = np.where(log[column].isin(labels), -1, 1)
    return {name: np.where(sign < 0, -np.abs(one), one) for name, one in amounts.items()}


def find_refunds(log: pd.DataFrame, amounts: Sequence[Any]) -> tuple[Any, list[str]] | None:
    """A column, and its labels that mark refunds whose amounts are written as positive."""
    sample = without_record(log).iloc[:: len(log) // SAMPLE_EVENTS + 1]
    for name, column in sample.select_dtypes(exclude=["number", "datetime", "bool"]).items():
        labels = [one for one in column.dropna().unique()[:21] if _REFUND.match(str(one))]
        if labels and column.nunique() <= 20:
            marked = sample.loc[column.isin(labels), list(amounts)].apply(as_number)
            if (marked > 0).any(axis=None):
                return name, labels
    return None


def count_copies(log: pd.DataFrame, owner: np.ndarray, key: Any) -> float:
    """The share of events that are identical to another, if that is more than chance explains."""
    rows = np.flatnonzero(owner < (owner.max() + 1) * SAMPLE_EVENTS / len(log))[: 4 * SAMPLE_EVENTS]
    rows = rows[owner[rows] < owner.max()]
    rest, own = (
        row_codes(without_record(log).iloc[rows].drop(columns=[key, *made_as(log, "source")])),
        np.bincount(owner[rows]),
    )
    copies, kinds = pd.DataFrame({"id": owner[rows], "rest": rest}).duplicated().sum(), np.bincount(rest)
    by_chance = own @ (own - 1) / 2 * (kinds @ (kinds - 1)) / max(len(rows) * (len(rows) - 1), 1)
    return float(copies / len(rows)) if copies > max(3 * by_chance + 10, len(rows) / 100) else 0.0


def _copies(log: pd.DataFrame, owner: np.ndarray, key: Any, spec: Events, title: str) -> np.ndarray | None:
    if spec.repeated == "once":
        rest = row_codes(without_record(log).drop(columns=[key, *made_as(log, "source")]))
        return pd.DataFrame({"id": owner, "rest": rest}).duplicated().to_numpy()
    if spec.repeated is None and (share := count_copies(log, owner, key)):
        message = (
            f"About {share:.0%} of the rows of '{title}' are identical to another, as when exports overlap."
        )
        raise Question(f"{message} Say whether they count.", "repeated", REPEATED_EVENTS)
    return None


def _window_words(people: pd.DataFrame, spec: Events, end: Any) -> str:
    if spec.date is None:
        return "whatever their date"
    own = match_column(people.columns, spec.start)
    start = in_words(day_of(spec.start, "start")) if own is None else f"each person's “{own}”"
    drawn = own is not None and spec.blank_start == "drawn" and people[own].hasnans
    span = (
        f"from {start} to {in_words(end - DAY)}"
        if spec.days is None
        else f"in the {spec.days:,} days from {start}"
    )
    return span + ", which for those without one is drawn from the others'" * drawn


def _account(sums: np.ndarray, counted: np.ndarray, stems: list[Any]) -> dict[str, Any]:
    """Where every event and every amount went."""
    own, strangers, copies = sums[:, :-2], sums[:, -2].sum(axis=1), sums[:, -1].sum(axis=1)
    phases = counted[:-2] @ own
    lines = {
        "in the window": phases[:, WITHIN],
        "before the start": phases[:, BEFORE],
        "after the window": phases[:, LATER],
        "without a date": phases[:, UNDATED],
        "of people without a whole window": (~counted[:-2] @ own).sum(axis=1),
        "of nobody in the table": strangers,
        "copied from another row": copies,
    }
    return {"columns": stems[1:], "lines": {what: one.tolist() for what, one in lines.items() if one[0]}}
