"""A placebo outcome: the arm's "effect" on an earlier outcome, which it cannot have changed (Imbens 2015)."""

from dataclasses import dataclass

import numpy as np

from liftscope.inference.linear_adjustment import ARM, OUTCOME, LinearAdjustment
from liftscope.nuisance.scores import Estimate
from liftscope.study.encoding import Category, Slot
from liftscope.study.study import Study

LEAST_CORRELATION = 0.3  # with the outcome; a weaker column says little about it
CLOSE = 0.75


@dataclass(frozen=True, kw_only=True)
class Placebo:
    column: str
    effect: Estimate  # in the column's own units; as a share, for one with two labels

    @property
    def passed(self) -> bool:
        return not self.effect.excludes_zero


def placebo(study: Study, linear: LinearAdjustment) -> Placebo | None:
    """On the feature that is most like an earlier outcome, adjusted for the others. None if none is."""
    table = linear.correlations
    within = table[OUTCOME] - table[ARM] * table[ARM, OUTCOME]
    within /= np.sqrt((1 + 1e-5 - table[ARM] ** 2) * linear.unexplained(OUTCOME, [ARM]))
    slots = study.design.encoding.slots
    measures = {
        at: slot.feature
        for at, slot in enumerate(slots)
        if within[at] >= LEAST_CORRELATION and _is_like(study, slot, within[at])
    }
    if not measures:
        return None
    feature = measures[slot := max(measures, key=lambda at: within[at])]
    effect = linear.effect([feature.name], target=slot)
    return Placebo(column=feature.name, effect=effect.times(getattr(feature, "scale", 1)))


def _is_like(study: Study, slot: Slot, correlation: float) -> bool:
    """On the outcome's scale, or very close to it on another."""
    feature = slot.feature
    if isinstance(feature, Category):
        return study.design.binary and feature.width == 1
    if slot.level is not None or feature.kind == "date":
        return False
    if study.design.binary or correlation >= CLOSE:
        return feature.flag or correlation >= CLOSE
    spread = study.y.std()
    return bool(0.5 < feature.scale / spread < 2 and abs(feature.median - np.median(study.y)) < spread)
