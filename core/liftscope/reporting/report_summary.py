"""The opening summary and the closing facts that the report and the command line share."""

from collections.abc import Mapping
from typing import Any

from liftscope.diagnostics.findings import ArmFindings
from liftscope.reporting import effect_sentences
from liftscope.reporting.estimates import effect_of
from liftscope.reporting.flow import events_sentence
from liftscope.reporting.methods import describe_settings
from liftscope.reporting.numbers import count, counted, listed
from liftscope.reporting.subject import quoted, quoted_arm, units_of
from liftscope.reporting.trust_sentences import PARALLEL_TRENDS, checks_sentence
from liftscope.result import Result
from liftscope.study.study import Design


def finding(result: Result) -> list[str]:
    """Did it work, does it vary, and can it be relied on? The first two have a sentence for each arm."""
    design = result.design
    return [
        " ".join(effect_sentences.headline(design, found) for found in result.findings),
        " ".join(effect_sentences.verdict(design, found) for found in result.findings),
        checks_sentence(design, result.checks),
    ]


def advice_without_costs(design: Design, found: ArmFindings, *, ranks: bool) -> str:
    """`ranks`: the policy can tell who gains from the arm."""
    arm, effect = quoted_arm(design, found.arm), found.average.effect
    units, start = (
        units_of(design),
        " Start with the groups that gain most." * ranks,
    )
    if not effect.excludes_zero:
        return f"The data make no case for giving {arm} to everyone.{start}"
    if not units.is_good(effect.estimate):
        return f"Do not give {arm} to everyone: on average it makes things worse."
    gain = effect_of(effect, units, signed=False)
    worth = f"{gain} {'more' if design.roles.higher_is_better else 'less'} of {quoted(units.outcome)}"
    return (
        f"On average {arm} brings {worth} for each person. It pays if that is worth more than it "
        f"costs.{start}"
    )


def left_out(design: Design) -> list[str]:
    """Every row that was not studied, with its reason."""
    unread = design.reading.get("left_out", {})
    lines = [f"{counted(rows, 'row')}: {reason}" for reason, rows in unread.items()]
    for one in design.left_out:
        where = "" if one.arm is None else f" in {quoted_arm(design, one.arm)}"
        lines.append(f"{counted(one.rows, 'row')}{where}: {one.reason}")
    return lines


def strays(counts: dict[str, int]) -> list[str]:
    return [f"{counted(values, 'value')} in {quoted(name)}" for name, values in counts.items() if values]


def arm_sizes(design: Design) -> str:
    sizes = zip(design.arms, design.arm_rows, strict=True)
    return "; ".join(f"{design.arm_name(arm)}: {count(rows)}" for arm, rows in sizes)


def data_facts(design: Design, split: Mapping[str, Any] | None) -> dict[str, str]:
    roles = design.roles
    facts = {
        "File": design.reading.get("name", ""),
        "Study": f"{split['column']} is {split['target']}" if split else "",
        "Rows studied": f"{count(design.rows)} ({arm_sizes(design)})",
        "Left out": "; ".join(left_out(design)) or "None",
        "Events": " ".join(map(events_sentence, design.reading.get("events", ()))),
        "Unreadable, so taken as blank": "; ".join(strays(design.reading.get("strays", {}))),
        "Notes on the file": " ".join(design.reading.get("notes", ())),
        "Treatment": f"{roles.treatment}, with {quoted(design.arms[0])} as the control",
        "Outcome": f"{units_of(design).outcome} ({'more' if roles.higher_is_better else 'less'} is better)",
        "Known before treatment": ", ".join(map(str, roles.features)),
        "Left out, as measured later": ", ".join(roles.measured("after")),
        "Barred from targeting": listed(list(map(str, roles.barred))),
    }
    return {name: text for name, text in facts.items() if text}


def setting_facts(result: Result, smallest: int) -> dict[str, str]:
    design, roles = result.design, result.design.roles
    facts = {
        "Method": describe_settings(result.settings),
        "Assignment": "At random" if roles.randomized else "Not known to be at random",
        "Assigned together": f"{roles.cluster} ({count(design.clusters)} groups)" if design.clusters else "",
        "Planned split": "; ".join(f"{arm}: {share:g}" for arm, share in (roles.shares or {}).items()),
        "Known chances": ", ".join(map(str, roles.chance_columns)),
        "Weights": "" if roles.weights is None else str(roles.weights),
        "Periods compared": design.period or "",
        "A blank outcome means": roles.blank_outcome or "",
        "A blank treatment means": roles.blank_treatment or "",
        "Smallest group shown": f"{smallest} people",
        "Seed": str(result.settings.seed),
    }
    return {name: text for name, text in facts.items() if text}


def method_notes(result: Result) -> list[str]:
    design = result.design
    footing = (
        "Treatment was declared random."
        + " That was checked against the columns." * bool(design.encoding.slots)
        if design.roles.randomized
        else "Treatment is not known to have been random, so the result holds only if the columns above "
        "cover what decided both who was treated and how they did. No data can prove that."
    )
    average = (
        "The average effect compares each treated unit's change since before its start with the change of "
        f"similar units that were not yet treated (Callaway and Sant'Anna 2021). {PARALLEL_TRENDS} Groups, "
        "segments and lists use each unit's mean change, so they need not average to the very same figure."
        if design.before_and_after
        else "The average effect is a doubly robust estimate: it combines a model of the outcome with each "
        f"person's chance of being treated, and is the same whichever method is chosen. {footing}"
    )
    return [
        average,
        "Each person's effect (CATE) comes from the method named above. The rows are cut into folds, "
        "and every row is judged by models that did not see it. Segments and lists are also measured on "
        "other rows than those that suggested them.",
        "Each interval is made to hold the true figure in 95 studies out of 100"
        + (", and allows for people being assigned together." if design.clusters else "."),
    ]
