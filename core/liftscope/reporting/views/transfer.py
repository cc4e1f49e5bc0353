"""Transfer: what earlier studies lend a small one."""

from dataclasses import replace
from typing import TYPE_CHECKING

from liftscope.reporting import transfer_charts as charts
from liftscope.reporting import transfer_sentences as says
from liftscope.reporting.transfer_heatmap import affinity_chart, agreement_chart
from liftscope.reporting.views.view import Block, View, chart, marked

if TYPE_CHECKING:
    from liftscope.analysis import Analysis


def transfer_view(analysis: "Analysis") -> View:
    result, transfer, name = analysis.result, analysis.transfer, analysis.name
    if transfer is None:
        return View("What earlier studies lend", [])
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
        *marked(
            [Block("text", says.nearest(transfer, name)), chart(affinity_chart, transfer, name)],
            tab="Task affinity",
        ),
        *marked([chart(agreement_chart, transfer, name)], tab="Agreement of effects", printed=False),
        *(
            replace(
                chart(charts.answers_chart, result, transfer, name, at), arm=at + 1, tab="The two answers"
            )
            for at in places
        ),
    ]
    return View(
        "What earlier studies lend",
        blocks,
        {"affinity": transfer.affinity.rename_axis("source").reset_index()},
    )
