"""A placebo outcome: the arm's "effect" on a feature, which treatment cannot have changed (Imbens 2015)."""

from dataclasses import dataclass

import numpy as np

from liftscope.inference.linear_adjustment import ARM, OUTCOME, LinearAdjustment
from liftscope.nuisance.scores import Estimate
from liftscope.study.encoding import Category
from liftscope.study.study import Design

LEAST_CORRELATION = 0.3  # with the outcome; a weaker column says little about it


@dataclass(frozen=True, kw_only=True)
class Placebo:
    column: str
    effect: Estimate  # in the column's own units; as a share, for one with two labels

    @property
    def passed(self) -> bool:
        return not self.effect.excludes_zero


def placebo(design: Design, linear: LinearAdjustment) -> Placebo | None:
    """On the feature that follows the outcome most closely, adjusted for the others. None if none does."""
    within = linear.correlations[OUTCOME] - linear.correlations[ARM] * linear.correlations[ARM, OUTCOME]
    within /= np.sqrt((1 + 1e-5 - linear.correlations[ARM] ** 2) * linear.unexplained(OUTCOME, [ARM]))
    measures = {
        at: slot.feature
        for at, slot in enumerate(design.encoding.slots)
        if (slot.feature.width == 1 if isinstance(slot.feature, Category) else slot.level is None)
        and getattr(slot.feature, "kind", "") != "date"
        and abs(within[at]) >= LEAST_CORRELATION
    }
    if not measures:
        return None
    feature = measures[slot := max(measures, key=lambda at: abs(within[at]))]
    effect = linear.effect([feature.name], target=slot)
    return Placebo(column=feature.name, effect=effect.times(getattr(feature, "scale", 1)))
