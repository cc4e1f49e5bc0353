"""Names that suggest a later measurement. They only choose what the Data page asks her to confirm."""

import re
from collections.abc import Iterable
from typing import Any

from liftscope.io.names import words

_BEFORE = re.compile(
    r"\b(pre|prior|prev\w*|before|baseline|past|lag\w*|history|last (year|quarter|month|week|\d+))\b"
)
_AFTER = re.compile(r"\b(post(?! ?code| town| grad)|after(?! tax| hours| school)|follow ?up|endline)\b")
_REACTION = re.compile(
    r"((number|of|total|website|ad|e ?mail) )*"
    r"(clicks?|clicked|impressions?|opened|conversions?|converted|redeemed|responded)"
)
_PERIOD = re.compile(r"(.*?) ?\b(?:(yr|year|q|quarter|month|week|wave) )?(\d+)")


def late_name(name: Any, outcome: Any, columns: Iterable[Any]) -> str | None:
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
