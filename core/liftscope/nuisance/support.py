"""Common support (positivity): the rows for which an arm can be compared with control."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from liftscope.errors import InputError
from liftscope.io.columns import as_number
from liftscope.io.names import match_column
from liftscope.nuisance.fit import Nuisances
from liftscope.nuisance.gaps import Gap, find_gaps, in_any
from liftscope.nuisance.label_support import LabelLimits, label_limits
from liftscope.nuisance.propensity import propensities_from_pairs
from liftscope.nuisance.random_intercepts import compared_within
from liftscope.regressors.folds import FOLDS
from liftscope.regressors.models import Model, PerArm, predict_fold
from liftscope.regressors.parallel import parallel_map
from liftscope.study.arms import FEWEST_ROWS_AN_ARM
from liftscope.study.assignment import chance_columns
from liftscope.study.conditions import Condition, describe, leaves
from liftscope.study.encoding import Encoding
from liftscope.study.study import Study

Covers = Literal["everyone", "treated", "comparable"]

NEARLY_ALL = 0.9
TREATED_KEPT = 0.97  # where support follows the treated; the last few would bring in nearly every control
REACH = 0.5  # how far a new row's number may lie outside the studied range, as a share of it
TREE_ROWS = 20_000
ROUNDING = 1e-4  # of a weight, which is computed in single precision


@dataclass(frozen=True)
class Limits:
    """One arm's limits of support, which no fold's propensity model may exceed."""

    weight: float = np.inf  # 1 / e(arm) + 1 / e(control)
    odds: float = np.inf  # e(arm) / e(control)
    gaps: tuple[Gap, ...] = ()


@dataclass(frozen=True, eq=False)
class Support:
    covers: Covers  # the population of the average effect
    supported: np.ndarray  # rows whose CATE is identified
    left_out: tuple[str, ...]  # who is unsupported, in the user's columns
    compared: np.ndarray | None = None  # see compared_within


def _trimming_threshold(ipw: np.ndarray, mass: np.ndarray) -> float:
    """The largest inverse-propensity weight w to keep (Crump, Hotz, Imbens and Mitnik 2009).

    It minimises the variance bound sum(w * mass) / sum(mass)^2, and is infinite unless that halves the bound.
    """
    order = np.argsort(ipw)
    bound = np.cumsum((ipw * mass)[order]) / np.cumsum(mass[order]) ** 2
    best = np.argmin(bound)
    return float(ipw[order[best]]) if bound[best] < bound[-1] / 2 else np.inf


def _limits(nuisances: Nuisances, index: int, gaps: tuple[Gap, ...]) -> tuple[float, float]:
    """Of the weight and of the odds. They are the ATE's, unless the treated nearly all have controls: then
    support is where the treated are found (Dehejia and Wahba 1999).
    """
    study, models = nuisances.study, nuisances.propensity_models
    # The labels' terms are left out, because a new row need not have them.
    propensities = propensities_from_pairs(nuisances.held_out(PerArm(models)))
    outside, treated = ~in_any(gaps, study.x), study.arm == index
    own, control = propensities[outside, index], propensities[outside, 0]
    limit = _trimming_threshold(1 / own + 1 / control, np.ones(len(own))) if len(own) else np.inf
    if np.isinf(limit) or not (treated & outside).any():
        return limit, np.inf
    most_odds = _trimming_threshold(1 + own / control, own)
    weights, odds = (one[:, index - 1] for one in _worst_case(models, study.x[treated & outside]))
    with_controls, wanted = weights[odds <= most_odds], TREATED_KEPT * treated.sum()
    if len(with_controls) < NEARLY_ALL * treated.sum():
        return limit, np.inf
    widened = np.sort(with_controls)[min(int(wanted), len(with_controls) - 1)]
    return max(limit, float(widened)), most_odds


def _worst_case(models: tuple[Model, ...], x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(rows, treated arms): the largest weight 1 / e_a + 1 / e_0, and odds e_a / e_0, by any fold's fit."""
    pairs = parallel_map(partial(predict_fold, PerArm(models), x), range(FOLDS))
    weights, odds = np.zeros((2, len(x), len(models)))
    for one in map(propensities_from_pairs, pairs):
        weights = np.maximum(weights, 1 / one[:, 1:] + 1 / one[:, :1])
        odds = np.maximum(odds, one[:, 1:] / one[:, :1])
    return weights, odds


def fit_support_model(nuisances: Nuisances) -> "SupportModel":
    study, roles = nuisances.study, nuisances.study.design.roles
    everyone = nuisances.use_shares or roles.propensity is not None

    def limits(index: int) -> Limits:
        if nuisances.use_shares or (everyone and nuisances.propensities.all()):
            return Limits()
        return Limits(*_limits(nuisances, index, gaps := find_gaps(study, index)), gaps)

    low, high = study.x.min(axis=0), study.x.max(axis=0)
    slots = study.design.encoding.slots
    numbers = [
        getattr(one.feature, "kind", "") == "number"
        and one.level is None
        and not getattr(one.feature, "flag", True)
        for one in slots
    ]
    reach = np.where(np.array(numbers, dtype=bool) & (high > low), REACH * (high - low), np.inf)
    return SupportModel(
        propensity_models=nuisances.propensity_models,
        limits=tuple(parallel_map(limits, range(1, len(study.design.arms)))),
        labels=label_limits(study, use_shares=everyone),
        chances=tuple(chance_columns(roles, study.design.arms)),
        ranges=np.array([low - reach, high + reach]),
    )


def find_supports(study: Study, model: "SupportModel") -> list[Support]:
    """For each treated arm. Studied rows are judged by the very rule that new rows are."""
    named = dict.fromkeys([*(one.name for one in model.labels), *model.chances])
    supported = model.of_table(Encoding(()), study.table[list(named)].iloc[study.kept], study.x)
    return [
        _support(study, at, supported[:, at - 1].copy(), model) for at in range(1, len(study.design.arms))
    ]


def _support(study: Study, index: int, supported: np.ndarray, model: "SupportModel") -> Support:
    gaps, compared = model.limits[index - 1].gaps, compared_within(study, index)
    labels = (f"{one.name} has a label without both arms" for one in model.labels if one.lacking[index - 1])
    left_out = (*labels, *_name_left_out(study, gaps, in_any(gaps, study.x), supported))
    usable = supported if compared is None else supported & compared
    if min(np.sum(usable & (study.arm == arm)) for arm in (0, index)) < FEWEST_ROWS_AN_ARM:
        name, base = (study.design.arm_name(study.design.arms[arm]) for arm in (index, 0))
        example = f" (for example, where {left_out[0]})" if left_out else ""
        raise InputError(
            f"'{name}' cannot be compared with '{base}': the features tell who got which{example}. If whole "
            "groups were assigned together, name that column as the cluster. If a column was filled in after "
            "treatment, leave it out."
        )
    covers: Covers = "everyone"
    if not supported.all():
        covers = "treated" if supported[study.arm == index].mean() >= NEARLY_ALL else "comparable"
    return Support(covers, supported, left_out, compared)


def _name_left_out(
    study: Study, gaps: tuple[Gap, ...], in_gap: np.ndarray, supported: np.ndarray
) -> tuple[str, ...]:
    """Rules that describe the unsupported rows, largest first, skipping those mostly covered already."""
    x = study.x
    rules: list[tuple[Condition, ...]] = [gap.rows for gap in gaps]
    rest = np.random.default_rng(0).permutation(np.flatnonzero(~in_gap))[:TREE_ROWS]
    if x.shape[1] and not supported[rest].all():
        tree = DecisionTreeRegressor(max_depth=2, min_samples_leaf=0.02, random_state=0)
        fitted = tree.fit(x[rest], ~supported[rest]).tree_
        shares = fitted.value[:, 0, 0]
        found = [path for node, path in leaves(fitted) if path and shares[node] >= min(0.5, shares.max())]
        # Where both halves of a branch are left out, the branch is the rule.
        rules += [path[:1] if sum(other[0] == path[0] for other in found) > 1 else path for path in found]
    groups = [(rule, ~supported & np.all([one.holds(x) for one in rule], axis=0)) for rule in rules]
    named, names = np.zeros(len(x), dtype=bool), []
    for rule, rows in sorted(groups, key=lambda group: -group[1].sum()):
        if np.sum(rows & ~named) > rows.sum() / 3:
            named |= rows
            names.append(describe(rule, study.design.encoding, x))
    return tuple(names)


@dataclass(frozen=True, eq=False)
class SupportModel:
    """The study's limits of support."""

    propensity_models: tuple[Model, ...]
    limits: tuple[Limits, ...]  # for each treated arm
    labels: tuple[LabelLimits, ...]
    chances: tuple[str, ...]  # for each treated arm, the column of its known chance; or none
    ranges: np.ndarray | None  # (2, slots): a number beyond these is unlike any that was studied

    def supported(self, x: np.ndarray) -> np.ndarray:
        """(rows, treated arms), for rows in the study's own encoding.

        Every fold's model must agree. So a studied row gets one verdict, held out or scored as new.
        """
        supported = np.column_stack([~in_any(one.gaps, x) for one in self.limits])
        if self.ranges is not None:
            supported &= ((x >= self.ranges[0]) & (x <= self.ranges[1])).all(axis=1, keepdims=True)
        most = np.transpose([(one.weight, one.odds) for one in self.limits]) * (1 + ROUNDING)
        if np.isfinite(most).any():
            weights, odds = _worst_case(self.propensity_models, x)
            supported &= (weights <= most[0]) & (odds <= most[1])
        return supported

    def of_table(self, encoding: Encoding, table: pd.DataFrame, x: np.ndarray) -> np.ndarray:
        """For any table and its matrix. A label that was never studied is unsupported."""
        supported = self.supported(x)
        for rows in encoding.unseen(table).values():
            supported[rows] = False
        for one in self.labels:
            supported &= one.supported(table)
        if self.chances and None not in (names := [match_column(table.columns, one) for one in self.chances]):
            chances = np.column_stack([as_number(table[name]) for name in names])
            supported &= ~((chances == 0) | (chances.sum(axis=1, keepdims=True) > 1 - 1e-12))
        return supported
