"""Effects: did it work, by how much, and does it vary?"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from liftscope.diagnostics.findings import ArmFindings
from liftscope.reporting import effect_sentences as says
from liftscope.reporting.effect_charts import averages_chart, distribution_chart
from liftscope.reporting.time_charts import lags_chart, remaining_chart, shown_over_time
from liftscope.reporting.transfer_sentences import second_answer
from liftscope.reporting.views.view import Block, View, chart, marked

if TYPE_CHECKING:
    from liftscope.analysis import Analysis


def effects_view(analysis: "Analysis") -> View:
    result, design, blocks = analysis.result, analysis.result.design, []
    if len(result.findings) > 1:
        overview = f"Average effects: {says.overview(design, result.findings)}."
        blocks.append(Block("caption", overview, printed=False))
    for found in result.findings:
        blocks += marked(_of_arm(analysis, found), arm=found.index)
    if len(result.findings) > 1:
        blocks += marked([chart(averages_chart, design, result.findings)], tab="All treatments")
    averages = analysis.average_effects
    # With the effect, these would give away a small arm's own average.
    small = np.minimum(design.arm_rows[0], design.arm_rows[1:]) < analysis.spec.smallest
    averages.loc[small, averages.columns.str.startswith(("baseline", "lift"))] = np.nan
    data = {"average_effects": averages.reset_index(), "heterogeneity": analysis.heterogeneity.reset_index()}
    if design.timeline:
        shown = (
            shown_over_time(design, one, analysis.spec.smallest).assign(arm=one.arm)
            for one in result.findings
        )
        data["over_time"] = pd.concat(shown)
    return View("What changed", blocks, data)


def _of_arm(analysis: "Analysis", found: ArmFindings) -> Iterator[Block]:
    result, design, varies = analysis.result, analysis.result.design, found.heterogeneity.varies
    yield Block("answer", says.headline(design, found))
    yield Block("caption", says.coverage(design, found))
    if analysis.transfer:
        answer = second_answer(result, analysis.transfer, analysis.name, found.index - 1)
        yield Block("note", answer, printed=False)
        yield Block("link", ("transfer", "See why"))
    problems = [one for one in result.checks if one.severity == "problem" and one.arm in (None, found.arm)]
    yield Block("checks", problems, printed=False)
    yield Block("figures", says.key_figures(design, found, smallest=analysis.spec.smallest))
    if len(times := shown_over_time(design, found, analysis.spec.smallest)):
        yield chart(lags_chart if design.before_and_after else remaining_chart, design, found, times)
    verdict = (
        Block("badge", ("The effect varies" if varies else "No evidence that it varies", varies)),
        Block("text", says.verdict(design, found)),
        Block("text", says.verdict_detail(design, found)),
        *[Block("link", ("segments", "See who responds most"))] * varies,
        Block("link", ("trust", "See the evidence")),
    )
    if design.encoding.slots:
        yield replace(chart(distribution_chart, design, found), aside=verdict)
    else:
        yield from verdict[1:]
    if analysis.transfer:
        yield Block(
            "caption", "The bars draw on the earlier studies. The average rests on this study's own rows."
        )
    same = found.average.on_treated == found.average.effect
    gloss = "It differs where those treated respond unlike the rest."
    about = f"This is the effect on the treated (ATT). {'Here it is the headline figure.' if same else gloss}"
    treated = Block("text", says.on_treated(design, found)), Block("caption", about)
    yield from marked(treated, tab="The treated", printed=not same)
