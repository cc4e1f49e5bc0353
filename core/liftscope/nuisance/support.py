"""Common support (positivity): the rows for which an arm can be compared with control."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from liftscope.errors import InputError
from liftscope.nuisance.propensity import propensities_from_pairs
from liftscope.regressors.models import Model, PerArm, predict_new
from liftscope.study.arms import FEWEST_ROWS_AN_ARM
from liftscope.study.conditions import Condition, describe, leaves
from liftscope.study.encoding import Category
from liftscope.study.study import Study

Covers = Literal["everyone", "treated", "comparable"]

GAP_LEVEL = 0.002  # family-wise rate of false gaps under a constant propensity
SMALLEST_TAIL = 0.02  # of the rows; every column's last few values lack some arm
NEARLY_ALL = 0.9
TREE_ROWS = 20_000


@dataclass(frozen=True)
class Gap:
    """A group that lacks one of the two arms."""

    rows: Condition
    lacks_control: bool


@dataclass(frozen=True, eq=False)
class Support:
    covers: Covers  # the population of the average effect
    supported: np.ndarray  # rows whose CATE is identified
    with_controls: np.ndarray  # rows for which there are comparable controls
    weight_limit: float  # of 1 / e(arm) + 1 / e(control) among supported rows
    gaps: tuple[Gap, ...]
    left_out: tuple[str, ...]  # who is unsupported, in the user's columns


def _trimming_threshold(ipw: np.ndarray, mass: np.ndarray) -> float:
    """The largest inverse-propensity weight w to keep (Crump, Hotz, Imbens and Mitnik 2009).

    It minimises the variance bound sum(w * mass) / sum(mass)^2, and is infinite unless that halves the bound.
    """
    order = np.argsort(ipw)
    bound = np.cumsum((ipw * mass)[order]) / np.cumsum(mass[order]) ** 2
    best = np.argmin(bound)
    return float(ipw[order[best]]) if bound[best] < bound[-1] / 2 else np.inf


def find_support(study: Study, propensities: np.ndarray, index: int, *, use_shares: bool) -> Support:
    """`use_shares` is for a study whose arms' shares are its propensities."""
    everyone = np.ones(len(study.arm), dtype=bool)
    if use_shares:
        return Support("everyone", everyone, everyone, np.inf, (), ())
    own, control = propensities[:, index], propensities[:, 0]
    gaps = _gaps(study, index)
    in_gap, no_controls = ~everyone, ~everyone
    for gap in gaps:
        rows = gap.rows.holds(study.x)
        in_gap, no_controls = in_gap | rows, no_controls | (rows & gap.lacks_control)

    ipw, odds = 1 / own + 1 / control, own / control
    supported, with_controls, largest = ~in_gap, ~no_controls, np.inf
    if supported.any():
        largest = _trimming_threshold(ipw[supported], np.ones(supported.sum()))
        supported &= ipw <= largest
        with_controls &= odds <= _trimming_threshold(1 + odds[with_controls], own[with_controls])
    left_out = _name_left_out(study, gaps, in_gap, supported)
    if min(np.sum(supported & (study.arm == arm)) for arm in (0, index)) < FEWEST_ROWS_AN_ARM:
        name, base = (study.design.arm_name(study.design.arms[arm]) for arm in (index, 0))
        example = f" (for example, where {left_out[0]})" if left_out else ""
        raise InputError(
            f"'{name}' cannot be compared with '{base}': the features tell who got which{example}. If whole "
            "groups were assigned together, name that column as the cluster. If a column was filled in after "
            "treatment, leave it out."
        )
    covers: Covers = "everyone"
    if not supported.all():
        covers = "treated" if with_controls[study.arm == index].mean() >= NEARLY_ALL else "comparable"
    return Support(covers, supported, with_controls, largest, gaps, left_out)


def _gaps(study: Study, index: int) -> tuple[Gap, ...]:
    """Structural violations of positivity: categories and tails that lack an arm, beyond chance."""
    slots, x = study.design.encoding.slots, study.x
    paired = (study.arm == 0) | (study.arm == index)

    def units(rows: np.ndarray) -> int:
        return int(rows.sum()) if study.cluster is None else len(pd.unique(study.cluster[rows]))

    gaps = []
    for arm in (index, 0):
        share = min(units(study.arm == arm) / units(paired), 1 - 1e-9)
        needed = np.log(GAP_LEVEL / (4 * len(slots))) / np.log1p(-share)
        in_arm = x[study.arm == arm]
        lows, highs = in_arm.min(axis=0), in_arm.max(axis=0)
        for above, edges in ((True, highs), (False, np.nextafter(lows, np.float32(-np.inf)))):
            beyond = np.count_nonzero((x > edges) == above, axis=0)
            for slot in np.flatnonzero(beyond >= needed):
                feature = slots[slot].feature
                labelled = isinstance(feature, Category) or feature.flag or slots[slot].level is not None
                condition = Condition(int(slot), float(edges[slot]), above)
                large = labelled or beyond[slot] >= SMALLEST_TAIL * len(x)
                if large and units(condition.holds(x) & paired) >= needed:
                    gaps.append(Gap(condition, lacks_control=arm == 0))
    return tuple(gaps)


def _name_left_out(
    study: Study, gaps: tuple[Gap, ...], in_gap: np.ndarray, supported: np.ndarray
) -> tuple[str, ...]:
    """Rules that describe the unsupported rows, largest first, skipping those mostly covered already."""
    x = study.x
    rules: list[tuple[Condition, ...]] = [(gap.rows,) for gap in gaps]
    rest = np.random.default_rng(0).permutation(np.flatnonzero(~in_gap))[:TREE_ROWS]
    if not supported[rest].all():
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
    """The study's limits of support; each field has an entry for each treated arm."""

    propensity_models: tuple[Model, ...]
    weight_limits: tuple[float, ...]
    gaps: tuple[tuple[Gap, ...], ...]

    def supported(self, x: np.ndarray) -> np.ndarray:
        """(rows, treated arms), for rows in the study's own encoding."""
        supported = np.ones((len(x), len(self.gaps)), dtype=bool)
        if np.isfinite(self.weight_limits).any():
            loads = 1 / propensities_from_pairs(predict_new(PerArm(self.propensity_models), x))
            supported = loads[:, 1:] + loads[:, :1] <= self.weight_limits
        for column, gaps in zip(supported.T, self.gaps, strict=True):
            for gap in gaps:
                column &= ~gap.rows.holds(x)
        return supported
