"""A check says what was observed, how much it matters, and what to do next."""

from dataclasses import dataclass
from typing import Literal

from liftscope.data.roles import Label

Severity = Literal["ok", "caution", "problem"]
SEVERITIES: tuple[Severity, ...] = ("problem", "caution", "ok")


@dataclass(frozen=True)
class Check:
    code: str
    severity: Severity
    message: str
    observed: float | None = None
    next_step: str = ""
    arm: Label = None  # None for a check of the whole study
