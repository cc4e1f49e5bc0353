"""Targeting: whom to treat next, with which arm, and what that is worth."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from liftscope.reporting import targeting as says
from liftscope.reporting.effect_sentences import headline
from liftscope.reporting.numbers import count
from liftscope.reporting.report_summary import advice_without_costs
from liftscope.reporting.targeting_charts import policies_chart, profit_chart
from liftscope.reporting.views.segments import footing_note, measured_on
from liftscope.reporting.views.view import Block, View, chart, marked

if TYPE_CHECKING:
    from liftscope.analysis import Analysis

TITLE = "The recommendation"
NO_CASE = "A list would only rank chance. If a smaller effect would still be worth having, run a larger test."


def has_case(analysis: "Analysis") -> bool:
    """Whether any arm is shown to benefit anyone."""
    return any(analysis.footing.policy.shown)


def can_list(analysis: "Analysis") -> bool:
    has_people = analysis.among is not None or analysis.result.rows is not None
    return has_people and analysis.spec.terms is not None and has_case(analysis)


def shows_list(analysis: "Analysis") -> bool:
    """Weighted rows stand for other people, and the policy is for those."""
    return analysis.among is not None or analysis.spec.roles.weights is None


def targeting_view(analysis: "Analysis") -> View:
    design, spec = analysis.result.design, analysis.spec
    problems = Block("checks", [one for one in analysis.checks if one.severity == "problem"], printed=False)
    policy, findings = analysis.footing.policy, measured_on(analysis).findings
    unshown = says.unshown_sentence(design, policy)
    if not has_case(analysis):
        evidence = [Block("text", headline(design, found)) for found in findings]
        blocks = [*footing_note(analysis), Block("answer", unshown), *evidence, Block("caption", NO_CASE)]
        return View(TITLE, [*blocks, problems], {"targeting": {"listed": 0}} if spec.terms else {})
    if not can_list(analysis):
        reason = "The analysis was saved without its rows" if spec.terms else "The terms were not all given"
        arms = zip(findings, policy.shown, policy.varies, strict=True)
        advice = [
            Block("answer", advice_without_costs(design, found, ranks=all(both))) for found, *both in arms
        ]
        reason += ", so there is no list of whom to treat."
        return View(TITLE, [*footing_note(analysis), *advice, Block("text", reason), problems])

    prices, listing = analysis.prices, analysis.listing
    plan = None if analysis.footing.rows is None else analysis.plan()
    blocks = footing_note(analysis)
    if plan is not None and analysis.lists_measured:
        blocks.append(
            Block("answer", says.with_footing(design, analysis.checks, says.recommendation(design, plan)))
        )
    elif plan is not None and not shows_list(analysis):
        blocks.append(Block("answer", says.profit_if_alike(design, plan)))
    else:
        blocks.append(
            Block(
                "answer",
                says.with_footing(design, analysis.checks, says.list_sentence(design, listing, prices, plan)),
            )
        )
        unmeasured = "This analysis was saved without its rows, so the list cannot be measured."
        blocks.append(
            Block("text", says.profit_if_alike(design, plan)) if plan else Block("note", unmeasured)
        )
    given = f"Given that {says.terms_sentence(design, prices)}"
    if analysis.among is not None:
        files = "".join(f" in {file.name}" for file in spec.among.files[:1]) if spec.among else ""
        given += f" The choice is among the {count(len(listing))} people{files}."
        blocks.append(Block("warning", analysis.drift.warning))
    elif design.roles.weights is not None:
        blocks.append(Block("warning", says.weights_note(design)))
    blocks += [Block("caption", given), problems, Block("note", unshown)]
    blocks.append(Block("warning", says.barred_support_warning(policy)))
    if plan is not None:
        blocks += [
            Block(
                "good" if plan.beats_simple else "warning",
                says.comparison(design, plan) * (plan.targeted.treated >= 0.5),
            ),
            chart(profit_chart, design, plan),
            *marked([chart(policies_chart, design, plan)], tab="Policies compared"),
        ]
    about = (
        Block("text", says.list_sentence(design, listing, prices)),
        Block("caption", says.list_detail(design, listing, prices)),
    )
    data: dict[str, Any] = {"terms": asdict(prices)}
    if shows_list(analysis):
        blocks += marked(about, tab="The list", printed=False)
        data |= {"listed": listing["treat"].sum(), "list_cost": listing["cost"].sum()}
    data |= {} if plan is None else asdict(plan.targeted) | {"beats_simple": plan.beats_simple}
    return View(TITLE, blocks, {"targeting": data})
