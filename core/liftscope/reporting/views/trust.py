"""Trust: the checks, then the evidence behind them."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from liftscope.diagnostics.findings import ArmFindings
from liftscope.reporting import trust_charts as charts
from liftscope.reporting import trust_sentences as says
from liftscope.reporting.effect_sentences import same_chance
from liftscope.reporting.report_summary import finding
from liftscope.reporting.subject import quoted_arm
from liftscope.reporting.views.view import Block, View, chart, marked
from liftscope.study.study import Design

if TYPE_CHECKING:
    from liftscope.analysis import Analysis


def trust_view(analysis: "Analysis") -> View:
    result, design, smallest = analysis.result, analysis.result.design, analysis.spec.smallest
    blocks = [
        Block("answer", says.checks_sentence(design, result.checks)),
        Block("caption", f"The result: {finding(result)[0]}", printed=False),
        Block("checks", result.checks),
    ]
    if not (design.roles.randomized or design.before_and_after) and all(map(same_chance, result.findings)):
        hint = "Did a lottery or an A/B test decide who was treated? Then say so on the Data page"
        blocks.append(Block("link", ("data", hint)))
    for found in result.findings:
        blocks += marked(_evidence(design, found, smallest), arm=found.index)
    return View("The checks", blocks, {"checks": [asdict(check) for check in result.checks]})


def _evidence(design: Design, found: ArmFindings, smallest: int) -> Iterator[Block]:
    def say(sentence: Callable[..., str]) -> Block:
        return Block("text", sentence(design, found))

    def draw(figure: Callable[..., Any], *, printed: bool, **options: int) -> Block:
        return replace(chart(figure, design, found, **options), printed=printed)

    uneven = not same_chance(found) or found.unsupported > 0
    tabs = {
        "Overlap": [say(says.overlap_sentence), draw(charts.overlap_chart, printed=uneven)],
        "Balance": [say(says.balance_sentence), draw(charts.balance_chart, printed=uneven)],
        "Adjustment": [say(says.adjustment_sentence), draw(charts.adjustment_chart, printed=False)],
        "Held-out test": [
            say(says.ranking_sentence),
            draw(charts.groups_chart, printed=True, smallest=smallest),
            draw(charts.qini_chart, printed=False, smallest=smallest),
        ],
        "Placebo and hidden causes": [
            say(says.placebo_sentence),
            say(says.confounding_sentence),
            draw(charts.confounding_chart, printed=False),
        ],
    }
    if design.before_and_after:
        del tabs["Placebo and hidden causes"]  # the periods before the start are its placebo
    if not design.encoding.slots:
        del tabs["Balance"], tabs["Held-out test"]
    yield Block("heading", f"The evidence for {quoted_arm(design, found.arm)}")
    for tab, blocks in tabs.items():
        yield from marked(blocks, tab=tab)
