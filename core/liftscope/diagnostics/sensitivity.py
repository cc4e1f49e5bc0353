"""Sensitivity of the average effect to unmeasured confounding."""

from dataclasses import dataclass, replace

import numpy as np

from liftscope.inference.linear_adjustment import ARM, OUTCOME, LinearAdjustment
from liftscope.nuisance.aipw import Comparison
from liftscope.nuisance.outcomes import factual
from liftscope.nuisance.scores import Estimate


@dataclass(frozen=True, kw_only=True)
class Sensitivity:
    """Robustness values: a confounder's partial R squared with both the treatment and the outcome."""

    robustness_value: float  # would bring the effect to zero
    robustness_value_ci: float  # would bring its interval to zero
    strongest_column: str | None  # None without features
    strongest: float  # would give `bias`
    bias: float | None  # the most from a cause as strong as that column; infinite if nothing bounds it


def _robustness_value(bias: float) -> float:
    """The robustness value: the r at which r / sqrt(1 - r) equals `bias` (Cinelli and Hazlett 2020)."""
    return float((np.sqrt(bias**4 + 4 * bias**2) - bias**2) / 2) if np.isfinite(bias) else 1.0


def bias_scale(comparison: Comparison) -> float:
    """S in |bias| <= S sqrt(R2_y R2_a / (1 - R2_a)): S^2 = E[(y - mu)^2] E[alpha^2], for the
    inverse-propensity weights alpha (Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis 2022).
    """
    study, for_treated = comparison.study, comparison.support.covers == "treated"
    weights = np.sum(
        [comparison.weights(arm, for_treated=for_treated) for arm in (0, comparison.index)], axis=0
    )
    residual = study.y - factual(comparison.outcomes, study.arm)
    squares = (study.weights * (weights > 0)) @ residual**2 * np.sum(weights**2 / study.weights)
    paired = np.sum(study.weights * (weights > 0))
    people = np.sum(study.weights * comparison.covered)
    # Under the ATT, or with further arms, the rows that are weighted are not the rows that are covered.
    return float(np.sqrt(squares / paired * (paired if for_treated else people)) / people)


def bias_factor(on_arm: float, on_outcome: float) -> float:
    """The bound on |bias| / S for a hidden cause as strong as a measured column, from that column's partial
    f squared with the arm and with the outcome (Cinelli and Hazlett 2020, section 4.4).
    """
    if on_arm >= 1:
        return np.inf
    # Holding the arm fixed makes the cause and the column dependent, which raises the cause's share.
    induced = on_arm**2
    outcome = min((1 + np.sqrt(induced)) ** 2 / (1 - induced) * on_outcome, 1)
    return float(np.sqrt(outcome * on_arm / (1 - on_arm)))


def hidden_confounding(
    comparison: Comparison, effect: Estimate, linear: LinearAdjustment, rows: np.ndarray
) -> Sensitivity:
    """Robustness values, and the bias from a cause as strong as any feature. `linear` is fitted to `rows`."""
    scale = bias_scale(comparison) or 1.0
    nearest = min(abs(effect.low), abs(effect.high)) if effect.excludes_zero else 0.0
    on_arm, on_outcome = _partial_f2(linear, ARM), _partial_f2(linear, OUTCOME)
    factors = {name: bias_factor(on_arm[name], on_outcome[name]) for name in linear.slots}
    study = comparison.study
    for name in study.design.by_label:
        # `linear` works within these labels, so their strength shows only in a fit without them.
        others = replace(study, strata=tuple(one for one in study.strata if one.name != name))
        short, on = LinearAdjustment(others, comparison.index, rows), linear.kept([name])
        gains = (
            short.noise(target, given) / linear.noise(target, given) - 1
            for target, given in ((ARM, on), (OUTCOME, [*on, ARM]))
        )
        factors[name] = bias_factor(*(max(float(np.nan_to_num(gain)), 0) for gain in gains))
    strongest = max(factors, key=lambda name: factors[name], default=None)
    factor = 0.0 if strongest is None else factors[strongest]
    return Sensitivity(
        robustness_value=_robustness_value(abs(effect.estimate) / scale),
        robustness_value_ci=_robustness_value(nearest / scale),
        strongest_column=strongest,
        strongest=_robustness_value(factor),
        bias=None if strongest is None else factor * scale,
    )


def _partial_f2(linear: LinearAdjustment, target: int) -> dict[str, float]:
    """Cohen's partial f squared of each feature, in the regression of `target` on the columns before it."""
    inverse = np.linalg.inv(linear.correlations[:target, :target])
    slopes = inverse @ linear.correlations[:target, target]
    unexplained = max(1 - slopes @ linear.correlations[:target, target], 1e-9)
    return {
        name: max(float(slopes[at] @ np.linalg.solve(inverse[np.ix_(at, at)], slopes[at]) / unexplained), 0.0)
        for name, at in linear.slots.items()
    }
