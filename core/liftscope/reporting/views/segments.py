"""Segments: who responds most, and which columns make the difference?"""

from dataclasses import replace
from typing import TYPE_CHECKING

from liftscope.reporting import segments as says
from liftscope.reporting.effect_sentences import headline
from liftscope.reporting.segments_charts import drivers_chart, segments_chart
from liftscope.reporting.targeting import borrowed_note
from liftscope.reporting.views.view import Block, View, chart, marked
from liftscope.result import Result

if TYPE_CHECKING:
    from liftscope.analysis import Analysis


def measured_on(analysis: "Analysis") -> Result:
    """The result whose rows the segments and profits are measured on."""
    return (analysis.spec.borrow and analysis.borrowed) or analysis.result


def footing_note(analysis: "Analysis") -> list[Block]:
    pooled = analysis.transfer and analysis.transfer.pooled_evidence
    return [Block("note", borrowed_note(pooled.studies))] if pooled and analysis.spec.borrow else []


def segments_view(analysis: "Analysis") -> View:
    result, footing, smallest = measured_on(analysis), analysis.footing, analysis.spec.smallest
    design, blocks, rules = result.design, footing_note(analysis), set()
    for found, groups, drivers in zip(result.findings, footing.segments, footing.drivers, strict=True):
        own = [
            Block("answer", says.segments_answer(design, groups, smallest=smallest)),
            Block("caption", says.segments_detail(design, groups, drivers, smallest=smallest)),
        ]
        if groups.verdict == "no evidence":
            own.append(Block("text", headline(design, found), printed=False))
        if shown := says.shown_segments(groups, smallest):
            own.append(chart(segments_chart, design, groups, smallest=smallest))
            rules |= {(found.arm, one.rule) for one in shown}
        if drivers:
            figure = replace(chart(drivers_chart, design, found.arm, drivers), printed=False)
            own += marked(
                [Block("text", says.drivers_sentence(design, drivers)), figure], tab="What drives it"
            )
        blocks += marked(own, arm=found.index)
    blocks.append(Block("link", ("targeting", "Decide whom to treat")))
    table = analysis.segments
    shown_rows = [pair in rules for pair in zip(table["arm"], table["rule"], strict=True)]
    return View("Who responds", blocks, {"segments": table.loc[shown_rows]})
