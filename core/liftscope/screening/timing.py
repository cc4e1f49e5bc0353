"""Features that may have been measured after treatment began, from how they differ between the arms."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from liftscope.diagnostics.checks import Check
from liftscope.inference.linear_adjustment import ARM, OUTCOME, LinearAdjustment
from liftscope.nuisance.scores import Estimate
from liftscope.reporting.numbers import listed, shortlisted
from liftscope.reporting.subject import quoted
from liftscope.screening.doubts import Doubt
from liftscope.screening.questions import Contrast, question, then
from liftscope.study.study import Study

LEVEL = 0.005  # for any column of a trial to differ between the arms
GAP_Z, FURTHER_GAP_Z = 3.3, 1.5  # of the adjusted less the plain effect: to name a first column, and more
MOST_NAMED = 30
MOST_PIVOTAL = 3
NEARLY_FIXED = 0.005  # the share of the outcome that all the features together leave


@dataclass(frozen=True)
class Pivotal:
    """A feature on which the answer leans."""

    column: Any
    effects: Contrast  # with it, and without


def ask_timing(
    study: Study,
    linears: list[LinearAdjustment],
    doubts: Mapping[Any, Doubt],
    unconfirmed: Collection[Any],
    exempt: Any,
) -> Iterator[Check]:
    """Asks about the suspects that are `unconfirmed`. For the others a doubt stays a check."""
    design, cautions = study.design, {}
    for index, linear in enumerate(linears, 1):
        for seen, suspects in _suspects(study, linear, doubts, exempt):
            asked = [name for name in suspects if name in unconfirmed]
            both = Contrast(index, linear.effect(), linear.effect(asked or suspects))
            if not (both.matters or (seen is _COPY and both.widens)):
                continue
            names, they = (
                listed(list(map(quoted, asked or suspects))),
                "they" if len(asked or suspects) > 1 else "it",
            )
            evidence = seen.format(names=names, outcome=quoted(design.roles.outcome))
            if not asked:
                cautions[evidence] = both.mended.estimate
                continue
            answers = {
                tuple(asked): then(
                    f"Afterwards: leave {'them' if they == 'they' else 'it'} out", design, both.mended, index
                ),
                (): then(
                    f"Before: adjust for {'them' if they == 'they' else 'it'}", design, both.as_is, index
                ),
            }
            ask = (
                f"{'Were they' if they == 'they' else 'Was it'} known before the treatment began, or "
                "measured afterwards?"
            )
            raise question(f"{evidence} {ask}", "later", answers, asked)
    step = (
        "You named it as known before treatment. If it was measured afterwards, take it out of the features."
    )
    yield from (
        Check("doubtful_column", "caution", seen, observed, step) for seen, observed in cautions.items()
    )


_COPY = "{outcome} can be told almost exactly from {names}, as from the outcome in another form."
_PATTERN = "The values of {names} follow the treatment or {outcome} as a consequence of them would."
_TRIAL = "The arms differ in {names} by more than random assignment explains, and that changes the answer."
_LIKE_A_TRIAL = "The arms are alike in everything but {names}, as in a trial whose treatment changed that."


def _suspects(
    study: Study, linear: LinearAdjustment, doubts: Mapping[Any, Doubt], exempt: Any
) -> Iterator[tuple[str, list[Any]]]:
    """What was seen, and in which features."""
    unsettled = {name: doubt for name, doubt in doubts.items() if not doubt.settled and name in linear.slots}
    copies = {name: doubt.unexplained for name, doubt in unsettled.items() if doubt.unexplained is not None}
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
    if patterned := [name for name, doubt in unsettled.items() if doubt.unexplained is None]:
        yield _PATTERN, patterned
    if study.design.roles.randomized:
        if unbalanced := _unbalanced(linear, exempt, MOST_NAMED):
            yield _TRIAL, _with_gap(linear, unbalanced, exempt)
        elif behind_gap := _with_gap(linear, [], exempt):
            yield _TRIAL, behind_gap
    elif (unbalanced := _unbalanced(linear, exempt, MOST_NAMED)) and _like_a_trial(linear, unbalanced):
        yield _LIKE_A_TRIAL, _with_gap(linear, unbalanced, exempt)


def _arm_z(linear: LinearAdjustment, on: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The z-scores of these columns' differences between the arms: each alone, and given the others."""
    inverse, alone = np.linalg.inv(linear.correlations[np.ix_(on, on)]), linear.correlations[on, ARM]
    slopes, rows = inverse @ alone, linear.freedom / linear.design_effects[on]
    spare = max(1 - len(on) / linear.freedom, 0) / max(1 - alone @ slopes, 1e-6)
    return alone * np.sqrt(rows), slopes * np.sqrt(rows * spare / np.diag(inverse))


def _unbalanced(linear: LinearAdjustment, exempt: Any, most: int) -> list[Any]:
    """Features that differ between the arms beyond chance. They are taken out one at a time, because a
    consequence of treatment makes its other causes look unbalanced too.
    """
    found: list[Any] = []
    owner = {slot: name for name, slots in linear.slots.items() for slot in slots}
    while len(found) < most and (on := linear.kept([*found, exempt])):
        z = np.abs(_arm_z(linear, on)).max(axis=0)
        if z.max() < -special.ndtri(LEVEL / 2 / len(owner)):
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
    if len(unbalanced) > len(linear.slots) / 2:
        return False
    rows = linear.freedom / linear.design_effects[rest].max()
    if special.chdtrc(len(rest), rows * (1 - linear.unexplained(ARM, rest))) < 0.01:
        return False
    # Causes of a confounder differ between the arms; those of a consequence only once it is held fixed.
    induced = rows * np.log(linear.unexplained(ARM, own) / linear.unexplained(ARM, [*own, *rest]))
    if special.chdtrc(len(rest), induced) < 1e-5:
        return True
    # Otherwise there is no trace. It is still asked where one column turns a clear effect into none.
    with_it, without = linear.effect(), linear.effect(unbalanced)
    return len(unbalanced) == 1 and abs(with_it.estimate) < 2.5 * with_it.se < abs(without.estimate) / 3


def find_pivotal(linears: list[LinearAdjustment]) -> tuple[Pivotal, ...]:
    """The few features whose leaving out moves an effect most, if by more than a standard error."""
    found: dict[Any, Pivotal] = {}
    for index, linear in enumerate(linears, 1):
        effect: Estimate = linear.effect()
        for name, shift in linear.shifts().abs().nlargest(MOST_PIVOTAL).items():
            if shift > effect.se and name not in found:
                found[name] = Pivotal(name, Contrast(index, effect, linear.effect([name])))
    return tuple(sorted(found.values(), key=lambda one: -one.effects.gap)[:MOST_PIVOTAL])


def pivotal_check(pivotal: tuple[Pivotal, ...]) -> Check:
    names = shortlisted([quoted(one.column) for one in pivotal])
    message = f"The answer leans on {names}. The data cannot show that a column came before the treatment."
    return Check(
        "leans_on", "caution", message, None, "If one was measured afterwards, take it out of the features."
    )
