"""A check says what was observed, how much it matters, and what to do next."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from liftscope.spec import Label

Severity = Literal["problem", "caution", "ok"]


@dataclass(frozen=True)
class Check:
    code: str
    severity: Severity
    message: str
    observed: float | None = None
    next_step: str = ""
    arm: Label = None  # None for a check of the whole study


def by_severity(checks: Iterable[Check]) -> tuple[Check, ...]:
    return tuple(sorted(checks, key=lambda check: get_args(Severity).index(check.severity)))
