"""The Data page's controls for an event log, and for dates as the treatment or the outcome."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from liftscope.drafting.draft import Draft
from liftscope.errors import InputError
from liftscope.spec import Events
from liftscope.spec.values import MOST_DAYS
from liftscope.study.bands import spell
from liftscope.study.calendar import day_of
from liftscope.study.events import BLANK_START, REFUNDS, REPEATED_EVENTS
from ui.controls import Binding, amount, control

EXAMPLE = "A date, such as 2025-03-01"


def of_part(name: str, setting: str, value: Any) -> Binding:
    def apply(space: Any, new: Any) -> None:
        space.draft.set_part(name, **{setting: new})

    return Binding(f"{setting}_of_{name}", value, apply)


def _days(label: str, bound: Binding, within: Any, least: int = 1, **more: Any) -> None:
    def apply(space: Any, days: float | None) -> None:
        if days is not None and (days % 1 or not least <= days <= MOST_DAYS):
            raise InputError(f"Give a whole number of days from {least} to {MOST_DAYS:,}.")
        bound.apply(space, days if days is None else int(days))

    amount(label, bound._replace(apply=apply), within, **more)


def _date(label: str, bound: Binding, within: Any, **more: Any) -> None:
    def apply(space: Any, text: str) -> None:
        bound.apply(space, str(day_of(text, "date"))[:10] if text.strip() else None)

    control(within.text_input, label, bound._replace(value=bound.value or "", apply=apply), **more)


def _start(label: str, bound: Binding, dates: Sequence[Any], placeholder: str = EXAMPLE) -> None:
    """One of the columns, or a date that she types."""
    if dates:
        own = bound._replace(key=f"{bound.key}_column", value=bound.value if bound.value in dates else None)
        control(
            st.selectbox, f"{label}, for each person", own, dates, index=None, placeholder="The same for all"
        )
    if bound.value not in dates:
        _date(label, bound, st, placeholder=placeholder)


def ask_events(draft: Draft, name: str, link: Events) -> None:
    log = draft.inputs.table(link.second)

    def bound(setting: str) -> Binding:
        value = getattr(link, setting)
        return of_part(name, setting, list(value) if isinstance(value, tuple) else value)

    numbers = [one for one in log.select_dtypes("number") if one != (link.second_on or link.on)]
    control(st.multiselect, "Amounts to add up", bound("amounts"), numbers, placeholder="Only count them")
    dates = {one: str(one) for one in log.select_dtypes("datetime")} | {"": "None: all came afterwards"}
    control(st.selectbox, "Date of each event", bound("date")._replace(value=link.date or ""), dates)
    people = draft.inputs.table(link.first) if _is_made(draft, link.first) else None
    if link.date is not None and people is not None:
        _start("When the treatment began", bound("start"), list(people.select_dtypes("datetime")))
        left, right = st.columns(2)
        _days("Days that count", bound("days"), left, placeholder="To its end")
        about = "A window that runs past this day is unknown, and not zero."
        _date("Complete up to", bound("until"), right, placeholder="Its last date", help=about)
        if link.start in people and people[link.start].hasnans:
            control(st.selectbox, "People without a start", bound("blank_start"), BLANK_START)
    asked = _question(draft, link)
    for setting, label, answers in (
        ("repeated", "Identical rows", REPEATED_EVENTS),
        ("refunds", "Refunds", REFUNDS),
    ):
        if getattr(link, setting) is not None or (asked == setting and people is not None):
            control(st.selectbox, label, bound(setting), answers)


def _question(draft: Draft, spec: Any) -> str | None:
    """The setting that keeps this table from being made; None if it is made."""
    try:
        draft.inputs.table(spec)
    except InputError as refusal:
        return refusal.setting
    return None


def _is_made(draft: Draft, spec: Any) -> bool:
    return _question(draft, spec) is None


def ask_time(draft: Draft, role: Callable[[str, Any], Binding]) -> None:
    facts, roles = draft.facts, draft.spec.roles
    dated = [facts.is_event(name) for name in (roles.treatment, roles.outcome)]
    if roles.time is not None:
        asked = roles.start is not None
        try:
            draft.design()
        except InputError as refusal:
            asked |= refusal.setting == "start"
        if asked:
            periods = {
                str(one): spell(one)
                for one in facts.table[roles.time].dropna().drop_duplicates().sort_values()
            }
            control(st.selectbox, "The first period with the treatment", role("start", roles.start), periods)
    elif any(dated):
        with st.container(border=True):
            _window(draft, role, *dated)


def _window(draft: Draft, role: Callable[[str, Any], Binding], has_landmark: bool, has_window: bool) -> None:
    roles, table = draft.spec.roles, draft.facts.table
    columns = iter(st.columns(1 + has_landmark + 2 * has_window, vertical_alignment="bottom"))
    with next(columns):
        dates = [
            one for one in table.select_dtypes("datetime") if one not in (roles.treatment, roles.outcome)
        ]
        _start("Count days from", role("start", roles.start), dates, "Suggested" if has_landmark else EXAMPLE)
    if has_landmark:
        about = "Only those treated by then count as treated, and only later events count (a landmark)."
        _days(
            "Days until arms are fixed",
            role("landmark", roles.landmark),
            next(columns),
            0,
            placeholder="Suggested",
            help=about,
        )
    if has_window:
        _days(
            "Days in which the outcome counts",
            role("days", roles.days),
            next(columns),
            placeholder="Suggested",
        )
        _date(
            "Records complete up to", role("until", roles.until), next(columns), placeholder="Their last date"
        )
