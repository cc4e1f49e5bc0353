"""One HTML document, of the pages' own sentences and figures. It holds summaries only and asks no host."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from liftscope.errors import InputError
from liftscope.present import (
    effect_charts,
    effect_sentences,
    report_summary,
    segments,
    segments_charts,
    targeting,
    targeting_charts,
    transfer_charts,
    transfer_heatmap,
    transfer_sentences,
    trust_charts,
    trust_sentences,
)
from liftscope.present.chart import Chart
from liftscope.present.numbers import MINUS, count
from liftscope.present.subject import quoted, quoted_arm, units_of
from liftscope.present.theme import PLOTLY_CONFIG
from liftscope.privacy import SMALLEST_GROUP

if TYPE_CHECKING:
    from liftscope.decisions.record import Decisions
    from liftscope.decisions.terms import Terms
    from liftscope.evidence.result import Result
    from liftscope.transfer.record import Transfer


@dataclass(frozen=True)
class Block:
    """The template has a way to show each `kind`. The content is plain text, or records of it."""

    kind: str
    content: Any


def render_report(
    result: Result,
    decisions: Decisions,
    transfer: Transfer | None = None,
    *,
    terms: Terms | None = None,
    borrow: bool | None = None,
    smallest: int = SMALLEST_GROUP,
) -> str:
    """`borrow` is as on the Segments page: by default, a pilot borrows unless it has segments of its own."""
    if smallest < SMALLEST_GROUP:
        raise InputError(f"The smallest group shown cannot be under {SMALLEST_GROUP} people.")
    design = result.design
    if borrow is None:
        borrow = decisions.borrowed is not None and not any(one.segments for one in decisions.segments)
    chosen, footing = decisions.by(borrow=borrow), []
    if borrow and transfer and transfer.alike:
        footing = [Block("note", targeting.borrowed_note(transfer.alike.studies))]
    sections = {
        "What changed": list(_effects(result, smallest)),
        "What earlier studies lend": list(_transfer(result, transfer)) if transfer else [],
        "Who responds": [*footing, *_segments(result, chosen, smallest)],
        "The checks": list(_checks(result, smallest)),
        "The recommendation": [*footing * bool(terms), *_recommendation(result, chosen, terms, smallest)],
        "Data": [Block("facts", report_summary.data_facts(design))],
        "Settings": [Block("facts", report_summary.setting_facts(result, smallest))],
        "Method": [Block("text", note) for note in report_summary.method_notes(result)],
    }
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"cell": _cell, "plain": lambda figure: json.loads(figure.to_json())}
    template = environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))
    return template.render(
        title=f"The effect of {quoted(design.roles.treatment)} on {quoted(units_of(design).outcome)}",
        subject=" · ".join(filter(None, [design.reading.get("name"), f"{count(design.rows)} people"])),
        finding=report_summary.finding(result),
        problems=[check for check in result.checks if check.severity == "problem"],
        sections={heading: blocks for heading, blocks in sections.items() if blocks},
        version=version("liftscope"),
        config=PLOTLY_CONFIG,
        plotly=get_plotlyjs(),
    )


def _chart(chart: Chart | None, *lead: str) -> Iterator[Block]:
    """The sentences that lead up to a chart stay on its page."""
    if chart is None:
        yield from (Block("text", text) for text in lead)
    else:
        yield Block("chart", (chart, lead))


def _effects(result: Result, smallest: int) -> Iterator[Block]:
    design = result.design
    if len(result.findings) > 1:
        yield from _chart(effect_charts.averages_chart(design, result.findings))
    for found in result.findings:
        yield Block("answer", effect_sentences.headline(design, found))
        yield Block("figures", effect_sentences.key_figures(design, found, smallest=smallest))
        yield Block("text", effect_sentences.coverage(design, found))
        verdict = (
            f"{effect_sentences.verdict(design, found)} {effect_sentences.verdict_detail(design, found)}"
        )
        yield from _chart(effect_charts.distribution_chart(design, found), verdict)


def _transfer(result: Result, transfer: Transfer) -> Iterator[Block]:
    name = report_summary.target_name(result.design)
    for sentence in transfer_sentences.summary(result, transfer, name):
        yield Block("text", sentence)
    yield from _chart(transfer_charts.gains_chart(transfer))
    for at in range(len(result.findings)):
        yield from _chart(transfer_charts.answers_chart(result, transfer, name, at))
    yield from _chart(transfer_heatmap.affinity_chart(transfer, name))
    yield from (Block("note", note.message) for note in transfer.notes)


def _segments(result: Result, decisions: Decisions, smallest: int) -> Iterator[Block]:
    design = result.design
    for found, drivers in zip(decisions.segments, decisions.drivers, strict=True):
        yield Block("answer", segments.segments_answer(design, found, smallest=smallest))
        shown = segments.shown_segments(found, smallest)
        chart = segments_charts.segments_chart(design, found, smallest=smallest) if shown else None
        yield from _chart(chart, segments.segments_detail(design, found, smallest=smallest))
        if drivers:
            yield Block("text", segments.drivers_sentence(design, drivers))


def _checks(result: Result, smallest: int) -> Iterator[Block]:
    design = result.design
    yield Block("answer", trust_sentences.checks_sentence([check.severity for check in result.checks]))
    yield Block("checks", result.checks)
    for found in result.findings:
        yield Block("answer", f"The evidence for {quoted_arm(design, found.arm)}")
        even = trust_sentences.same_chance(found) and not found.unsupported
        overlap = None if even else trust_charts.overlap_chart(design, found)
        yield from _chart(overlap, trust_sentences.overlap_sentence(design, found))
        balance = None if even else trust_charts.balance_chart(design, found)
        yield from _chart(balance, trust_sentences.balance_sentence(design, found))
        yield Block("text", trust_sentences.adjustment_sentence(design, found))
        yield Block("text", trust_sentences.confounding_sentence(design, found))
        groups = trust_charts.groups_chart(design, found, smallest=smallest)
        yield from _chart(groups, trust_sentences.ranking_sentence(design, found))


def _recommendation(
    result: Result, decisions: Decisions, terms: Terms | None, smallest: int
) -> Iterator[Block]:
    design = result.design
    if terms is None or decisions.rows is None:
        for found in result.findings:
            yield Block("answer", report_summary.advice_without_costs(design, found))
        reason = "No costs were given" if terms is None else "The analysis was saved without its rows"
        yield Block("text", f"{reason}, so this report does not measure the profit of targeting.")
        return
    plan = decisions.plan(terms, smallest=smallest)
    yield Block("answer", targeting.recommendation(design, plan))
    yield Block("text", targeting.comparison(design, plan))
    if warning := targeting.unmeasured_warning(plan):
        yield Block("note", warning)
    yield from _chart(targeting_charts.profit_chart(design, plan), targeting.terms_sentence(design, terms))
    yield from _chart(targeting_charts.policies_chart(design, plan))


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:,.10g}".replace("-", MINUS) if isinstance(value, float) else str(value)
