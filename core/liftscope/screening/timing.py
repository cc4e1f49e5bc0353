"""Features that may have been measured after treatment began, from how they differ between the arms."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from liftscope.diagnostics.checks import Check
from liftscope.errors import DesignQuestion, InputError
from liftscope.inference.linear_adjustment import ARM, OUTCOME, LinearAdjustment
from liftscope.reporting.numbers import listed
from liftscope.reporting.subject import quoted
from liftscope.screening.doubts import Doubt, Strength
from liftscope.screening.questions import Contrast, question, then
from liftscope.screening.split import ask_imbalance
from liftscope.study.study import Study, make_study

LEVEL = 0.005  # for any column of a trial to differ between the arms
GAP_Z, FURTHER_GAP_Z = 3.3, 1.5  # of the adjusted less the plain effect: to name a first column, and more
CHAIN_Z = 3.0  # of the correlation that a chain through the arm implies
MOST_NAMED = 30
NEARLY_FIXED = 0.005  # the share of the outcome that all the features together leave


class Timing(dict[str, str]):
    """A value of the `timing` argument that can be a key among a question's answers."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))


def ask_timing(
    study: Study, linears: list[LinearAdjustment], doubts: Mapping[Any, Doubt], exempt: Any
) -> Iterator[Check]:
    """Asks about suspects that were only suggested. For those that she named, a doubt stays a check."""
    roles, checks = study.design.roles, {}
    for index, linear in enumerate(linears, 1):
        for seen, suspects in _suspects(study, linear, doubts, exempt):
            asked = [name for name in suspects if name in roles.unconfirmed]
            both = Contrast(index, linear.effect(), linear.effect(asked or suspects))
            if not (both.matters or (seen is _COPY and both.widens)):
                continue
            names = listed(list(map(quoted, asked or suspects)))
            evidence = seen.format(names=names, outcome=quoted(roles.outcome))
            if asked:
                raise _question(study, evidence, asked, both)
            if seen is _TRIAL and any(str(name) in roles.measured("before") for name in suspects):
                checks[evidence] = ask_imbalance(study, names)
            else:
                step = "Take out of the features whatever was measured after the treatment began."
                checks[evidence] = Check("doubtful_column", "caution", evidence, both.mended.estimate, step)
    yield from checks.values()


def ask_left_out(study: Study, table: pd.DataFrame, doubts: Mapping[Any, Doubt]) -> None:
    """A column that the suggestions left out on a pattern could be a confounder."""
    roles = study.design.roles
    probable = [
        name
        for name, doubt in doubts.items()
        if doubt.strength == Strength.PROBABLE and name in roles.unconfirmed
    ]
    if not probable:
        return
    try:
        wider = make_study(
            table, roles.model_copy(update={"features": (*roles.features, *probable)}), study.excluded
        )
    except InputError:
        return
    for index in range(1, len(study.design.arms)):
        linear = LinearAdjustment(wider, index)
        without = linear.effect(probable)
        for name in probable:
            both = Contrast(index, linear.effect([other for other in probable if other != name]), without)
            if both.matters:
                raise _question(study, f"{quoted(name)} was left out. {doubts[name].reason}", [name], both)


def _question(study: Study, evidence: str, names: list[Any], both: Contrast) -> DesignQuestion:
    design, them = study.design, "them" if len(names) > 1 else "it"

    def timing(when: str) -> Timing:
        return Timing((design.roles.timing or {}) | dict.fromkeys(map(str, names), when))

    answers = {
        timing("after"): then(f"Afterwards: leave {them} out", design, both.mended, both.arm),
        timing("before"): then(f"Before: adjust for {them}", design, both.as_is, both.arm),
    }
    ask = (
        f"{'Were they' if len(names) > 1 else 'Was it'} known before the treatment began, or measured "
        "afterwards?"
    )
    return question(f"{evidence} {ask}", "timing", answers, names)


_COPY = "{outcome} can be told almost exactly from {names}, as from the outcome in another form."
_TRIAL = "The arms differ in {names} by more than random assignment explains, and that changes the answer."
_LIKE_A_TRIAL = "The arms are alike in everything but {names}, as in a trial whose treatment changed that."
_DOWNSTREAM = (
    "Within an arm, {names} has nothing to do with the other columns, as if the treatment had set it."
)


def _suspects(
    study: Study, linear: LinearAdjustment, doubts: Mapping[Any, Doubt], exempt: Any
) -> Iterator[tuple[str, list[Any]]]:
    """What was seen, and in which features."""
    possible = (name for name, doubt in doubts.items() if doubt.strength == Strength.POSSIBLE)
    copies = {name: doubts[name].unexplained or 0.0 for name in possible if name in linear.slots}
    if (
        not copies
        and linear.freedom > 3 * len(linear.kept())
        and (left := linear.unexplained(OUTCOME, linear.kept())) < NEARLY_FIXED
    ):
        parts = np.abs(linear.slopes(OUTCOME, linear.kept())) > 0.1
        copies = {name: left for name, slots in linear.slots.items() if parts[slots].any()}
    if copies:
        # A copy takes the effect with it. An earlier measurement leaves it.
        with_them, without = linear.effect(), linear.effect(copies)
        if abs(with_them.estimate) <= 2 * min(copies.values()) * abs(without.estimate) + 3 * with_them.se:
            yield _COPY, list(copies)
    if study.design.roles.randomized:
        if unbalanced := _unbalanced(linear, exempt):
            yield _TRIAL, _with_gap(linear, unbalanced, exempt)
        elif behind_gap := _with_gap(linear, [], exempt):
            yield _TRIAL, behind_gap
    elif (unbalanced := _unbalanced(linear, exempt)) and _like_a_trial(linear, unbalanced):
        yield _LIKE_A_TRIAL, _with_gap(linear, unbalanced, exempt)
    else:
        # A chain reads the same from either end, so each end is asked about by itself.
        yield from ((_DOWNSTREAM, [name]) for name in unbalanced if _follows_only_the_arm(linear, name))


def _arm_z(linear: LinearAdjustment, on: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The z-scores of these columns' differences between the arms: each alone, and given the others."""
    inverse, alone = np.linalg.inv(linear.correlations[np.ix_(on, on)]), linear.correlations[on, ARM]
    slopes, rows = inverse @ alone, linear.freedom / linear.design_effects[on]
    spare = max(1 - len(on) / linear.freedom, 0) / max(1 - alone @ slopes, 1e-6)
    return alone * np.sqrt(rows), slopes * np.sqrt(rows * spare / np.diag(inverse))


def _unbalanced(linear: LinearAdjustment, exempt: Any) -> list[Any]:
    """Features that differ between the arms beyond chance. They are taken out one at a time, because a
    consequence of treatment makes its other causes look unbalanced too.
    """
    found: list[Any] = []
    owner = {slot: name for name, slots in linear.slots.items() for slot in slots}
    while len(found) < MOST_NAMED and (on := linear.kept([*found, exempt])):
        (alone, partial), least = np.abs(_arm_z(linear, on)), -special.ndtri(LEVEL / 2 / len(owner))
        z = alone if alone.max() >= least else partial
        if z.max() < least:
            break
        found.append(owner[on[z.argmax()]])
    return found


def _with_gap(linear: LinearAdjustment, found: list[Any], exempt: Any) -> list[Any]:
    """With the further features that still set the adjusted effect apart from the plain one."""
    found = list(found)
    while len(found) < MOST_NAMED and (on := linear.kept([*found, exempt])):
        # The gap is the arms' difference in the outcome that the features predict.
        slopes = linear.slopes(OUTCOME, [*on, ARM])[:-1]
        parts = slopes * linear.correlations[on, ARM]
        spread = np.sqrt(
            slopes @ linear.correlations[np.ix_(on, on)] @ slopes * linear.design_effects[on].max()
        )
        if abs(parts.sum()) * np.sqrt(linear.freedom) <= (FURTHER_GAP_Z if found else GAP_Z) * spread:
            break
        slot = on[np.argmax(parts * np.sign(parts.sum()))]
        if (
            found
            and abs(linear.correlations[slot, ARM]) * np.sqrt(linear.freedom / linear.design_effects[slot])
            < 2
        ):
            break
        found.append(next(name for name, slots in linear.slots.items() if slot in slots))
    return found


def _like_a_trial(linear: LinearAdjustment, unbalanced: list[Any]) -> bool:
    """Whether a study that was not declared random looks so, but for columns that act as consequences."""
    rest, own = linear.kept(unbalanced), [slot for name in unbalanced for slot in linear.slots[name]]
    if not rest or len(unbalanced) > max(len(linear.slots) / 3, 1):
        return False
    rows = linear.freedom / linear.design_effects[rest].max()
    if special.chdtrc(len(rest), rows * (1 - linear.unexplained(ARM, rest))) < 0.01:
        return False
    # Causes of a confounder differ between the arms; those of a consequence only once it is held fixed.
    induced = rows * np.log(linear.unexplained(ARM, own) / linear.unexplained(ARM, [*own, *rest]))
    if special.chdtrc(len(rest), induced) < 1e-5:
        return True
    if len(own) == 1 and _induced_along_causes(linear, own[0], rest, rows):
        return True
    # Otherwise there is no trace. It is still asked where a column or two turn a clear effect into none.
    with_it, without = linear.effect(), linear.effect(unbalanced)
    return len(unbalanced) <= 2 and abs(with_it.estimate) < 2.5 * with_it.se < abs(without.estimate) / 3


def _induced_along_causes(linear: LinearAdjustment, slot: int, rest: list[int], rows: float) -> bool:
    """The same test with one degree of freedom: along the part of one column that the others predict."""
    slopes, table = linear.slopes(slot, [*rest, ARM])[:-1], linear.correlations
    spread = np.sqrt(slopes @ table[np.ix_(rest, rest)] @ slopes)
    if spread < 0.2:
        return False
    with_arm, with_column = (slopes @ table[rest, other] / spread for other in (ARM, slot))
    partial = (with_arm - with_column * table[slot, ARM]) / np.sqrt(
        (1 - with_column**2) * (1 - table[slot, ARM] ** 2) + 1e-9
    )
    return bool(
        abs(with_arm) * np.sqrt(rows) < 2 and -np.sign(table[slot, ARM]) * partial * np.sqrt(rows) > 3
    )


def _follows_only_the_arm(linear: LinearAdjustment, name: Any) -> bool:
    """Whether the arm screens a column off from the arm's own causes, as in the chain x -> arm -> column.

    A second cause of the arm would be tied to those within an arm, unless its correlation happened to cancel.
    """
    table, rest = linear.correlations, linear.kept([name])
    if not rest:
        return False
    slot = max(linear.slots[name].tolist(), key=lambda one: abs(table[one, ARM]))
    rows, chosen = linear.freedom / linear.design_effects[slot], 1 - linear.unexplained(ARM, rest)
    if (chosen - len(rest) / rows) * table[slot, ARM] ** 2 * rows < CHAIN_Z**2:
        return False
    with_causes = linear.slopes(ARM, rest) @ table[rest, slot] / np.sqrt(chosen)
    partial = (with_causes - np.sqrt(chosen) * table[slot, ARM]) / np.sqrt(
        (1 - chosen) * (1 - table[slot, ARM] ** 2) + 1e-9
    )
    tied = rows * np.log(linear.unexplained(slot, [ARM]) / linear.unexplained(slot, [*rest, ARM]))
    return bool(abs(partial) * np.sqrt(rows) < 2.5 and special.chdtrc(len(rest), max(tied, 0)) > 0.01)
