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
    checks = [*_overlap(found, name, control, design.rows), *_balance(found, name, control)]
    checks += [_ranking(found, name), *_unmeasured_confounding(found, name), *_placebo(found, name)]
    return [replace(check, arm=found.arm) for check in checks]


def _overlap(found: ArmFindings, name: str, control: str, rows: int) -> Iterator[Check]:
    pair, share = f"'{name}' and '{control}'", found.unsupported / rows
    if not found.unsupported:
        yield Check("overlap", "ok", f"{pair} can be compared for everyone.", 0.0)
        return
    whom = "that were treated" if found.average.covers == "treated" else "that can be compared"
    yield Check(
        "overlap",
        "problem" if share > 0.05 else "caution",
        f"{pair} cannot be compared for {found.unsupported:,} of {rows:,} rows"
        + (f", mostly where {'; or '.join(found.left_out[:4])}" if found.left_out else "")
        + f". The headline covers the {found.average.rows:,} rows {whom}.",
        share,
        "Do not carry the result over to those left out. To learn about them, give each arm to some of them.",
    )


def _balance(found: ArmFindings, name: str, control: str) -> Iterator[Check]:
    table = found.balance
    smd = table["after"].abs()
    significant = smd > -special.ndtri(0.025 / len(table)) * table["chance"]
    worst = float(smd.max())
    if not (off := table[significant & (smd > 0.1)]).empty:
        yield Check(
            "balance",
            "problem" if off["after"].abs().max() > 0.5 else "caution",
            f"After weighting, '{name}' and '{control}' still differ in "
            f"{quoted_list(off['column'].unique(), 3)}, by up to {off['after'].abs().max():.2f} standard "
            "deviations.",
            worst,
            "The answer leans on the outcome model there. Filter to people who are more alike, and see if "
            "it holds.",
        )
    else:
        message = (
            f"After weighting, '{name}' and '{control}' differ little in every column, or no more than "
            "chance."
        )
        yield Check("balance", "ok", message, worst)


def _ranking(found: ArmFindings, name: str) -> Check:
    test = found.heterogeneity
    if test.ranking_confirmed:
        message = f"On held-out rows, those predicted to benefit most from '{name}' did benefit more."
        return Check("ranking", "ok", message, test.ranking_p_value)
    if test.varies:
        message = (
            f"The effect of '{name}' varies with '{test.column}', but held-out rows do not confirm this "
            "model's ranking."
        )
        step = f"Rely on the measured effects along '{test.column}', or try another method."
    else:
        message = (
            f"There is no evidence that the effect of '{name}' varies, so the spread of predicted effects "
            "may be noise."
        )
        step = "Decide on the average effect; a larger study could find smaller differences."
    return Check("ranking", "caution", message, test.ranking_p_value, step)


def _unmeasured_confounding(found: ArmFindings, name: str) -> Iterator[Check]:
    sensitivity = found.sensitivity
    if sensitivity is None:
        return
    if not found.average.effect.excludes_zero:
        message = (
            "The study is not declared randomised, so something unmeasured could hide an effect of "
            f"'{name}', or mimic one."
        )
        yield Check("hidden_confounding", "caution", message, sensitivity.robustness_value, _TRY_A_TRIAL)
        return
    fragile = sensitivity.robustness_value < max(sensitivity.strongest, 0.02)
    yield Check(
        "hidden_confounding",
        "caution" if fragile else "ok",
        f"To erase the effect of '{name}', something unmeasured would have to explain "
        f"{sensitivity.robustness_value:.1%} of what is left in both who was treated and the outcome. The "
        f"strongest measured column, '{sensitivity.strongest_column}', explains {sensitivity.strongest:.1%}.",
        sensitivity.robustness_value,
        _TRY_A_TRIAL if fragile else "",
    )


def _placebo(found: ArmFindings, name: str) -> Iterator[Check]:
    placebo = found.placebo
    if placebo is None:
        return
    message = (
        f"The placebo check {'passed' if placebo.passed else 'failed'}: a pretend '{name}', given to "
        f"control rows, seemed to have an effect in {placebo.alarms} of {placebo.trials} tries, where about "
        f"{placebo.trials // 20} are expected by chance. This tests the method, not whether the real effect "
        "exists."
    )
    rate = placebo.alarms / placebo.trials
    if placebo.passed:
        yield Check("placebo", "ok", message, rate)
    else:
        step = "The intervals may be too narrow. Look for extreme outcomes and for a cluster."
        yield Check("placebo", "caution", message, rate, step)
