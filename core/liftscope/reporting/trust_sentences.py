"""Can the result be relied on? Each piece of evidence in plain text."""

import math
from collections.abc import Sequence

import pandas as pd

from liftscope.diagnostics.checks import Check
from liftscope.diagnostics.findings import ArmFindings
from liftscope.reporting.effect_sentences import left_out, same_chance
from liftscope.reporting.estimates import effect_of, with_interval
from liftscope.reporting.numbers import Units, counted, listed, p_value, percent
from liftscope.reporting.subject import quoted, quoted_arm, units_of
from liftscope.study.study import Design

BALANCED = 0.1  # the largest standardised mean difference that counts as balanced
PARALLEL_TRENDS = "The result holds only if, without the treatment, both arms would have changed alike."


def checks_sentence(design: Design, checks: Sequence[Check]) -> str:
    problems, cautions = (sum(one.severity == grade for one in checks) for grade in ("problem", "caution"))
    if problems:
        return f"The checks found {counted(problems, 'problem')}. Read on before you rely on the result."
    if design.before_and_after and not design.roles.randomized:
        return f"{PARALLEL_TRENDS} No check can prove that."
    if not design.roles.randomized:
        return (
            "This is not known to be a randomised test, so the result holds only if the columns cover why "
            "people were treated. No check can prove that."
        )
    if cautions:
        return f"The checks found no problem, and {counted(cautions, 'caution')} to keep in mind."
    return f"The result passes {'its one check' if len(checks) == 1 else f'all {len(checks)} checks'}."


def overlap_sentence(design: Design, found: ArmFindings) -> str:
    arm = quoted_arm(design, found.arm)
    if found.unsupported:
        return f"Some kinds of people hardly ever appear in one of the two arms. {left_out(found)}"
    if same_chance(found):
        seen = "" if design.roles.randomized else ", as far as the columns show"
        return f"Everyone had the same chance of getting {arm}{seen}, so the arms can be compared throughout."
    return f"Some people were likelier than others to get {arm}, but the arms overlap enough for everyone."


def _unbalanced(balance: pd.DataFrame, when: str) -> list[str]:
    """The columns that differ by more than is negligible, and by more than chance; the largest first."""
    size = balance[when].abs().sort_values(ascending=False)
    limit = max(BALANCED, 3 * balance["chance"].max())
    return [quoted(name) for name in balance.loc[size.index[size > limit], "column"].unique()]


def balance_sentence(design: Design, found: ArmFindings) -> str:
    before, after = _unbalanced(found.balance, "before"), _unbalanced(found.balance, "after")
    if after:
        return (
            f"Even after weighting, the arms differ in {counted(len(after), 'column')}, above all "
            f"{listed(after[:3])}. The result leans on the outcome model to make up for that."
        )
    if before:
        return (
            f"The arms differed in {counted(len(before), 'column')}, above all {listed(before[:3])}. After "
            "weighting, no difference stands out from chance."
        )
    return "The arms were alike to begin with: no column differs by much more than chance would give."


def adjustment_sentence(design: Design, found: ArmFindings) -> str:
    """Compares the unadjusted difference in means with the AIPW estimate."""
    units, average = units_of(design), found.average
    plain, adjusted = effect_of(average.plain, units), effect_of(average.effect, units)
    both = f"The plain difference between the arms is {plain}, and the adjusted effect {adjusted}."
    gap = average.plain.estimate - average.effect.estimate
    if abs(gap) <= max(average.effect.se, average.plain.se):
        return f"{both} They agree, so little hangs on the adjustment."
    columns = _unbalanced(found.balance, "before")[:3]
    footing = "better" if units.is_good(gap) else "worse"
    differing = f" (they differ most in {listed(columns)})" if columns else ""
    narrower = "" if average.covers == "everyone" else " The adjusted figure also covers fewer people."
    return (
        f"{both} Those who got {quoted_arm(design, found.arm)} would have done {footing} than the others "
        f"anyway{differing}, and the plain difference counts that as an effect.{narrower}"
    )


def ranking_sentence(design: Design, found: ArmFindings) -> str:
    test = found.heterogeneity
    if test.ranking_confirmed:
        return (
            "The people whom the model expected to benefit most did benefit more, on rows that it had "
            f"not seen ({p_value(test.ranking_p_value)})."
        )
    return (
        "On rows that it had not seen, the model is not clearly better than chance at picking who benefits "
        "most. That casts no doubt on the average effect."
    )


def placebo_sentence(design: Design, found: ArmFindings) -> str:
    if (placebo := found.placebo) is None:
        return "No placebo check was made. It needs an earlier measure of the outcome, such as last year's."
    column = quoted(placebo.column)
    trial = (
        f"{quoted_arm(design, found.arm)} cannot have changed {column}, which came before it. Adjusted for "
        f"the other columns, its “effect” on {column} is {with_interval(placebo.effect, Units(''))}."
    )
    if placebo.passed:
        return f"The placebo check passed. {trial}"
    meaning = (
        "In one trial in twenty that is chance."
        if design.roles.randomized
        else "So the other columns miss part of why people were treated."
    )
    return f"The placebo check failed. {trial} {meaning} The headline adjusts for {column} itself."


def confounding_sentence(design: Design, found: ArmFindings) -> str:
    hidden, effect, units = found.sensitivity, found.average.effect, units_of(design)
    if hidden is None:
        return "You said that treatment was assigned at random. If so, no hidden cause decided who got it."
    needed = "There is no clear effect to explain away, though something unmeasured could hide one."
    if effect.excludes_zero:
        needed = (
            "To erase the effect, something unmeasured would have to explain "
            f"{percent(hidden.robustness_value)} of what is left unexplained in both who was treated and the "
            "outcome."
        )
    if hidden.bias is None:
        return needed
    cause = f"A hidden cause as strong as {quoted(hidden.strongest_column)}, the strongest measured column,"
    if math.isinf(hidden.bias):
        return f"{needed} {cause} could move the effect by any amount."
    bias = units.effect(hidden.bias, signed=False, within=effect.high - effect.low)
    bounds = units.interval(effect.low - hidden.bias, effect.high + hidden.bias)
    return f"{needed} {cause} could move the effect by up to {bias}, which widens its interval to {bounds}."
