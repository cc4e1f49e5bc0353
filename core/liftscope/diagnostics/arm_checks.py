"""Checks of one arm against control."""

from collections.abc import Iterator
from dataclasses import replace

from scipy import special

from liftscope.diagnostics.checks import Check
from liftscope.diagnostics.findings import ArmFindings
from liftscope.io.names import quoted_list
from liftscope.study.study import Design

_TRY_A_TRIAL = (
    "Ask what else decided who was treated, and add it as a column. A randomised test would settle it."
)


def check_arm(design: Design, found: ArmFindings) -> list[Check]:
    name, control = design.arm_name(found.arm), design.arm_name(design.arms[0])
    checks = [*_unmeasured_confounding(found, name)]
    if design.encoding.slots or found.unsupported:
        checks += _overlap(found, name, control, design.rows)
    if design.encoding.slots:
        checks += [*_balance(found, name, control), _ranking(found, name)]
    checks += _placebo(found, name, randomized=design.roles.randomized)
    return [replace(check, arm=found.arm) for check in checks]


def _overlap(found: ArmFindings, name: str, control: str, rows: int) -> Iterator[Check]:
    pair, share = f"'{name}' and '{control}'", found.unsupported / rows
    if not found.unsupported:
        yield Check("overlap", "ok", f"{pair} can be compared for everyone.", 0.0)
        return
    whom = (
        "that were treated and can be compared"
        if found.average.covers == "treated"
        else "that can be compared"
    )
    where = f", mostly where {'; or '.join(found.left_out[:4])}" if found.left_out else ""
    message = f"{pair} cannot be compared for {found.unsupported:,} of {rows:,} rows{where}. "
    message += f"The headline covers the {found.average.rows:,} rows {whom}."
    step = "Do not carry the result over to those left out. "
    step += "To learn about them, give each arm to some of them."
    yield Check("overlap", "problem" if share > 0.05 else "caution", message, share, step)


def _balance(found: ArmFindings, name: str, control: str) -> Iterator[Check]:
    table = found.balance
    smd = table["after"].abs()
    significant = smd > -special.ndtri(0.025 / len(table)) * table["chance"]
    worst, pair = float(smd.max()), f"After weighting, '{name}' and '{control}'"
    if (off := table[significant & (smd > 0.1)]).empty:
        yield Check("balance", "ok", f"{pair} differ little in every column, or no more than chance.", worst)
        return
    columns, largest = quoted_list(off["column"].unique(), 3), off["after"].abs().max()
    message = f"{pair} still differ in {columns}, by up to {largest:.2f} standard deviations."
    step = "The answer leans on the outcome model there. Filter to people who are more alike, and compare."
    yield Check("balance", "problem" if largest > 0.5 else "caution", message, worst, step)


def _ranking(found: ArmFindings, name: str) -> Check:
    test = found.heterogeneity
    if test.ranking_confirmed:
        message = f"On held-out rows, those predicted to benefit most from '{name}' did benefit more."
        return Check("ranking", "ok", message, test.ranking_p_value)
    if test.varies:
        message = f"The effect of '{name}' varies with '{test.column}', but held-out rows do not confirm "
        message += "this model's ranking."
        step = f"Rely on the measured effects along '{test.column}', or try another method."
    else:
        message = f"There is no evidence that the effect of '{name}' varies, so its spread may be noise."
        step = "Decide on the average effect; a larger study could find smaller differences."
    return Check("ranking", "caution", message, test.ranking_p_value, step)


def _unmeasured_confounding(found: ArmFindings, name: str) -> Iterator[Check]:
    """Never passed: no table can show that it holds every cause."""
    hidden, effect = found.sensitivity, found.average.effect
    if hidden is None:
        return
    message = (
        f"The study is not known to be randomised, so something unmeasured could hide an effect of '{name}', "
        "or mimic one."
    )
    if hidden.bias is not None and effect.excludes_zero:
        verdict = "could erase" if hidden.strongest >= hidden.robustness_value else "would not erase"
        verdict += " the effect"
        if hidden.robustness_value_ci <= hidden.strongest < hidden.robustness_value:
            verdict += ", but could put it in doubt"
        message += f" A hidden cause as strong as '{hidden.strongest_column}' {verdict}."
    yield Check("hidden_confounding", "caution", message, hidden.robustness_value, _TRY_A_TRIAL)


def _placebo(found: ArmFindings, name: str, *, randomized: bool) -> Iterator[Check]:
    if (placebo := found.placebo) is None:
        return
    column, observed = f"'{placebo.column}'", placebo.effect.estimate
    if placebo.passed:
        message = (
            f"The placebo check passed: '{name}' shows no effect on {column}, which it cannot have changed."
        )
        yield Check("placebo", "ok", message, observed)
        return
    message = (
        f"The placebo check failed: '{name}' seems to affect {column}, which is taken to have come before it."
    )
    step = f"Make sure that {column} was known before treatment. "
    if randomized:
        step += "In one trial in twenty this is chance, and the answer adjusts for it."
    else:
        step += "The answer adjusts for it, but people may have been chosen on more than it shows."
    yield Check("placebo", "caution", message, observed, step)
