"""Who responds most, and which columns make the difference. In plain text."""

import math
from collections.abc import Sequence

from liftscope.policy.drivers import Driver, Explanation
from liftscope.policy.segments import Segment, Segmentation
from liftscope.reporting.estimates import effect_of, with_interval
from liftscope.reporting.numbers import count, listed, percent
from liftscope.reporting.subject import quoted, quoted_arm, units_of
from liftscope.spec import SMALLEST_GROUP
from liftscope.study.study import Design

MOST_NAMED_DRIVERS = 3


def shown_segments(found: Segmentation, smallest: int) -> list[Segment]:
    return [one for one in found.segments if one.measured_on >= smallest]


def segments_answer(design: Design, found: Segmentation, *, smallest: int = SMALLEST_GROUP) -> str:
    arm, units, shown = quoted_arm(design, found.arm), units_of(design), shown_segments(found, smallest)
    if not design.encoding.slots:
        return "No segments: the study has no columns that tell people apart."
    if found.verdict == "no evidence":
        return f"No segments: there is no evidence that {arm} works better for some people than for others."
    if found.verdict == "unconfirmed":
        return f"The effect of {arm} varies, but no short rule describes how."
    if len(shown) < 2:
        return f"The segments of {arm} were measured on too few people to show."
    best, worst = shown[0], shown[-1]
    verb = "works best" if units.is_good(best.effect.estimate) else "does least harm"
    rest = "for everyone else" if math.isclose(best.share + worst.share, 1) else "in the weakest segment"
    return (
        f"{arm} {verb} where {best.rule}: {effect_of(best.effect, units)} on {quoted(units.outcome)}, "
        f"against {effect_of(worst.effect, units)} {rest}."
    )


def segments_detail(
    design: Design, found: Segmentation, drivers: Sequence[Driver] = (), *, smallest: int = SMALLEST_GROUP
) -> str:
    """The caption under `segments_answer`."""
    barred = listed([quoted(name) for name in design.roles.barred])
    unused = f" Rules do not use what is barred from targeting: {barred}." if barred else ""
    if not design.encoding.slots:
        return "Add columns that were known before treatment, to see who responds most."
    if found.verdict == "no evidence":
        return (
            "Any rule would describe chance. Take the average effect as everyone's; a larger study might "
            "find differences that this one cannot."
        )
    if found.verdict == "unconfirmed" and drivers and drivers[0].barred:
        return (
            f"It differs mainly with {quoted(drivers[0].column)}, which is barred from targeting, so from "
            "rules too."
        )
    if found.verdict == "unconfirmed":
        return (
            "No rule found on one part of the rows held clearly on the rest. The differences may be small or "
            f"spread over many columns; Targeting may still be able to rank people one by one.{unused}"
        )
    units, shown = units_of(design), shown_segments(found, smallest)
    harmed = [
        f"It does harm where {one.rule}: {with_interval(one.effect, units)}. "
        for one in shown[1:][-1:]
        if one.effect.excludes_zero and not units.is_good(one.effect.estimate)
    ]
    size = [f"The first group is {percent(one.share)} of people ({count(one.rows)}). " for one in shown[:1]]
    method = (
        "The rules were found on one part of the rows, and their effects measured on the rest, so a chart "
        "of all the rows gives somewhat different figures."
    )
    return "".join([*size, *harmed, method, unused])


def drivers_sentence(design: Design, drivers: Sequence[Driver]) -> str:
    if not drivers:
        return "No column can be said to drive differences in the effect."
    confirmed = [quoted(one.column) for one in drivers if one.confirmed][:MOST_NAMED_DRIVERS]
    if not confirmed:
        return f"The model leans most on {quoted(drivers[0].column)}, but held-out rows confirm no column."
    return f"The effect on {quoted(units_of(design).outcome)} differs mainly with {listed(confirmed)}."


def explanation_sentence(design: Design, person: Explanation) -> str:
    units, size = units_of(design), max(abs(person.effect), abs(person.typical)) / 2
    sentence = f"The model expects an effect of {units.effect(person.effect, within=size)} for this person"
    if not person.supported:
        return f"{sentence}, but that is a guess: the study has nobody like them to compare with."
    first = person.moves.iloc[0]
    if abs(first["move"]) < size / 50:
        return f"{sentence}, about the same as for anyone."
    return f"{sentence}. {quoted(first['column'])} {'raises' if first['move'] > 0 else 'lowers'} it most."
