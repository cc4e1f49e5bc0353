"""What the questions share: rough estimates of each answer, whether they differ, and their words."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from liftscope.errors import Answer, DesignQuestion
from liftscope.inference.linear_adjustment import LinearAdjustment
from liftscope.nuisance.scores import Estimate
from liftscope.reporting.estimates import effect_of
from liftscope.reporting.subject import quoted_arm, units_of
from liftscope.study.study import Design, Study

WIDER = 1.1  # a ratio of standard errors that matters


class Contrast(NamedTuple):
    """One arm's effect as the table stands, and under the other reading."""

    arm: int
    as_is: Estimate
    mended: Estimate

    @property
    def gap(self) -> float:
        """In standard errors."""
        se = max(min(self.as_is.se, self.mended.se), 1e-9 * self.mended.se, 1e-300)
        return float(np.nan_to_num(abs(self.as_is.estimate - self.mended.estimate) / se, nan=np.inf))

    @property
    def matters(self) -> bool:
        return self.gap > 1

    @property
    def widens(self) -> bool:
        return self.mended.se > WIDER * self.as_is.se


def rough_effects(study: Study) -> list[Estimate]:
    return [LinearAdjustment(study, index).effect() for index in range(1, len(study.design.arms))]


def contrast(as_is: Study, mended: Study) -> Contrast:
    """For the arm whose effect differs most."""
    other = dict(zip(mended.design.treated_arms, rough_effects(mended), strict=True))
    own = enumerate(zip(as_is.design.treated_arms, rough_effects(as_is), strict=True), 1)
    return max((Contrast(at, one, other.get(arm, one)) for at, (arm, one) in own), key=lambda one: one.gap)


def roughly(design: Design, effect: Estimate, index: int = 1) -> str:
    if not np.isfinite(effect.se):
        return "the arms could then not be compared"
    units = units_of(design)
    whose = (
        f"the effect of {quoted_arm(design, design.arms[index])}" if len(design.arms) > 2 else "the effect"
    )
    return f"{whose} is about {effect_of(effect, units)} ({units.interval(effect.low, effect.high)})"


def question(
    message: str, setting: str, choices: Mapping[Any, Answer], columns: Sequence[Any] = ()
) -> DesignQuestion:
    asked = DesignQuestion(
        message, setting, {value: f"{one.words}. {one.result}" for value, one in choices.items()}
    )
    asked.choices, asked.columns = choices, tuple(columns)
    return asked


def then(words: str, design: Design, effect: Estimate, index: int = 1) -> Answer:
    return Answer(words, f"Then {roughly(design, effect, index)}.")


def kept_because(answer: str | None) -> str:
    return (
        "They were kept, as you said." if answer else ("They were kept, since they hardly change the answer.")
    )
