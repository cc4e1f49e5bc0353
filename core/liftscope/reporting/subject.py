"""How a study's outcome and arms are named and coloured, the same everywhere."""

from liftscope.reporting.numbers import Units
from liftscope.reporting.theme import ARM_COLOURS, CONTROL
from liftscope.spec import Label
from liftscope.study.study import Design

_BARE_YES = {"1", "1.0", "true", "yes", "y"}


def units_of(design: Design) -> Units:
    """A yes/no outcome is named with the value that counts, unless that is a plain yes."""
    roles, name = design.roles, str(design.roles.outcome)
    binary = design.success is not None  # also where the learners see a change in it
    if binary and str(design.success).casefold() not in _BARE_YES:
        name = f"{name} = {design.success}"
    if design.timeline and design.timeline.days:
        name = f"{name} within {design.timeline.days:,} days"
    return Units(name, binary, roles.unit, roles.sign > 0)


def quoted(name: object) -> str:
    return f"“{name}”"


def quoted_arm(design: Design, arm: Label) -> str:
    return quoted(design.arm_name(arm))


def colour_of(design: Design, arm: Label) -> str:
    index = design.arms.index(arm)
    return ARM_COLOURS[(index - 1) % len(ARM_COLOURS)] if index else CONTROL
