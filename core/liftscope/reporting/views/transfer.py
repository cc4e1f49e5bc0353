"""Transfer: what earlier studies lend a small one."""

from dataclasses import replace
from typing import TYPE_CHECKING

from liftscope.reporting import transfer_charts as charts
from liftscope.reporting import transfer_sentences as says
from liftscope.reporting.transfer_heatmap import affinity_chart, agreement_chart
from liftscope.reporting.views.view import Block, View, chart

if TYPE_CHECKING:
    from liftscope.analysis import Analysis

TITLE = "What earlier studies lend"


def transfer_view(analysis: "Analysis") -> View:
    result, transfer, name = analysis.result, analysis.transfer, analysis.name
    if transfer is None:
        return View(TITLE, [])
    places = range(len(result.findings))
    blocks = [
        Block("answer", says.helped(transfer, name)),
        Block("text", says.helped_detail(transfer)),
        *(Block("warning", sentence) for sentence in says.exchanges(transfer)),
        *(Block("note", says.second_answer(result, transfer, name, at), arm=at + 1) for at in places),
        Block("link", ("targeting", "Whom to treat")),
        *(Block("caption", note.message) for note in transfer.notes),
        chart(charts.gains_chart, transfer),
        Block("text", says.lenders(transfer, name)),
        replace(chart(charts.shares_chart, transfer, name), printed=False),
        Block("text", says.nearest(transfer, name), tab="Task affinity"),
        replace(chart(affinity_chart, transfer, name), tab="Task affinity"),
        replace(chart(agreement_chart, transfer, name), tab="Agreement of effects", printed=False),
    ]
    for at in places:
        answers = chart(charts.answers_chart, result, transfer, name, at)
        blocks.append(replace(answers, arm=at + 1, tab="The two answers"))
    return View(TITLE, blocks, {"affinity": transfer.affinity.rename_axis("source").reset_index()})
