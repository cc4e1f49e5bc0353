"""Auto's candidates for the effect: what each is, when it is tried, and its prior weight."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from liftscope.cate.marginal_outcome import Augmented, OutcomeScale, extend, fit_scaled
from liftscope.regressors.additive import fit_additive
from liftscope.regressors.linear import fit_penalised
from liftscope.regressors.models import HeldOut, Model
from liftscope.regressors.pairs import fit_pairs
from liftscope.regressors.smooth import fit_smooth
from liftscope.regressors.task import Learner, Task, fit_constant
from liftscope.regressors.trees import boost

MOST_ROWS_FOR_SMALL_MODELS = 200_000  # beyond this, trees find the same at a small part of the cost
RARE = 0.06
CLEAR_Z = 7.0  # of a candidate's gain on a constant effect


@dataclass(frozen=True, eq=False, kw_only=True)
class EffectTask:
    """One arm against control, as the weighted regression whose squared error is the R-loss."""

    task: Task
    rare: bool  # a rare event or a count: effects are likely in proportion to the usual outcome
    usual: Model  # that outcome, standardised
    held_usual: np.ndarray
    scale: OutcomeScale | None
    variance: np.ndarray  # of each row's outcome, up to a factor
    tempering: float  # the power of it that weights the rows
    column_prior: np.ndarray
    components: Model | None  # directions across correlated columns
    evidence: float = 0.0  # a z-score that the effect varies; known in the second round

    @cached_property
    def tempered(self) -> Task:
        return replace(self.task, weight=self.task.weights / self.variance**self.tempering)

    @property
    def is_small(self) -> bool:
        return len(self.task.y) <= MOST_ROWS_FOR_SMALL_MODELS

    def with_usual(self, learner: Learner) -> Model:
        return Augmented(learner(replace(self.tempered, x=extend(self.task.x, self.held_usual))), self.usual)

    def with_components(self, learner: Learner) -> Model:
        if self.components is None:
            return learner(self.tempered)
        x = extend(self.task.x, HeldOut(self.task.x, self.task.folds)(self.components))
        return Augmented(learner(replace(self.tempered, x=x)), self.components)

    def in_proportion(self, learner: Learner) -> Model:
        if self.scale is None:
            return learner(self.tempered)
        return fit_scaled(self.task, learner, self.scale, self.variance)


@dataclass(frozen=True)
class Candidate:
    name: str
    pattern: str  # "The effect ...", where this one gets the most weight
    prior: float
    fit: Callable[[EffectTask], Model]
    when: Callable[[EffectTask], bool] = lambda one: True
    second_round: bool = False  # it needs the others' evidence


def _mostly_components(one: EffectTask) -> Learner:
    """Pairs, in which the components together are as likely as the columns."""

    def learner(wide: Task) -> Model:
        columns, added = len(one.column_prior), wide.x.shape[1] - len(one.column_prior)
        return fit_pairs(wide, np.append(one.column_prior, np.full(added, columns / added)))

    return learner


CANDIDATES = (
    Candidate("The same effect for everyone", "", 2.5, lambda one: fit_constant(one.task)),
    Candidate(
        "Effect from pairs of columns",
        "follows a few columns, alone or in pairs",
        6.0,
        lambda one: one.with_usual(lambda wide: fit_pairs(wide, np.append(one.column_prior, 3))),
        when=lambda one: one.is_small,
    ),
    Candidate(
        "Effect from a few columns",
        "steps or bends along a few columns",
        1.0,
        lambda one: one.with_usual(fit_additive),
    ),
    Candidate(
        "Effect from smooth curves",
        "changes a little along each of many columns",
        1.5,
        lambda one: one.in_proportion(lambda task: fit_smooth(task, one.column_prior)),
    ),
    Candidate(
        "Effect from a linear model",
        "rises or falls steadily along the columns",
        1.0,
        lambda one: fit_penalised(one.tempered),
    ),
    Candidate(
        "Effect from boosted trees",
        "differs between groups that a few conditions set apart",
        1.0,
        lambda one: boost(one.tempered, depth=2 if len(one.task.y) < 100_000 else 4),
    ),
    Candidate(
        "Effect along correlated columns",
        "follows what several correlated columns have in common",
        2.0,
        lambda one: one.with_components(_mostly_components(one)),
        when=lambda one: one.components is not None and len(one.task.y) < 12_000,
    ),
    Candidate(
        "Effect in proportion to the usual outcome",
        "multiplies each person's odds or rate, by more for some than for others",
        15.0,
        lambda one: one.in_proportion(lambda task: fit_pairs(task, one.column_prior)),
        when=lambda one: one.rare and one.is_small,
    ),
    Candidate(
        "Effect from several conditions together",
        "appears where several conditions hold together",
        2.0,
        lambda one: one.with_components(partial(boost, depth=4)),
        when=lambda one: one.evidence > CLEAR_Z and len(one.task.y) < 100_000,
        second_round=True,
    ),
)
