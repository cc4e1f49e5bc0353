"""The features on which the answer leans most."""

from dataclasses import dataclass
from typing import Any

from liftscope.diagnostics.checks import Check
from liftscope.inference.linear_adjustment import LinearAdjustment
from liftscope.reporting.numbers import shortlisted
from liftscope.reporting.subject import quoted
from liftscope.screening.questions import Contrast

MOST_PIVOTAL = 3


@dataclass(frozen=True)
class Pivotal:
    column: Any
    effects: Contrast  # with it, and without


def find_pivotal(linears: list[LinearAdjustment]) -> tuple[Pivotal, ...]:
    """The few features whose leaving out moves an effect most, if by more than a standard error."""
    found: dict[Any, Pivotal] = {}
    for index, linear in enumerate(linears, 1):
        effect = linear.effect()
        for name, shift in linear.shifts().abs().nlargest(MOST_PIVOTAL).items():
            if shift > effect.se and name not in found:
                found[name] = Pivotal(name, Contrast(index, effect, linear.effect([name])))
    return tuple(sorted(found.values(), key=lambda one: -one.effects.gap)[:MOST_PIVOTAL])


def pivotal_check(pivotal: tuple[Pivotal, ...]) -> Check:
    names = shortlisted([quoted(one.column) for one in pivotal])
    message = f"The answer leans on {names}. The data cannot show that a column came before the treatment."
    return Check(
        "leans_on", "caution", message, None, "If one was measured afterwards, take it out of the features."
    )
