"""Rows that went missing from one arm: a sample ratio mismatch, or unevenly blank outcomes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from liftscope.diagnostics.checks import Check, Severity
from liftscope.errors import Answer, InputError
from liftscope.inference.linear_adjustment import ARM, LinearAdjustment
from liftscope.inference.score_tests import z_scores
from liftscope.io.provenance import made_as
from liftscope.nuisance.scores import two_sided_p
from liftscope.reporting.numbers import count, p_value, percent
from liftscope.reporting.subject import quoted, quoted_arm
from liftscope.screening.questions import contrast, question, rough_effects, then
from liftscope.study.assignment import planned_shares
from liftscope.study.study import Study, make_study

LEVEL = 0.001
NEARLY_EVEN = 0.1  # arms within this of an even split, relatively, were probably planned as one
FIND_THEM = "Find the missing rows, or check the plan."


def ask_split(study: Study) -> Iterator[Check]:
    """Against the plan or the known chances; or, for a trial whose arms are nearly equal, an even split."""
    design, roles = study.design, study.design.roles
    counts, shares, known = _assigned(study), planned_shares(roles, design.arms), study.known_propensities
    stated = shares is not None or known is not None
    if not (stated or _meant_even(study, counts)):
        return
    shares = np.full(len(counts), 1 / len(counts)) if shares is None else shares
    if known is None and study.weight is None:
        expected = shares * counts.sum()
        p = float(special.chdtrc(len(counts) - 1, np.sum((counts - expected) ** 2 / expected)))
    else:
        chances = np.tile(shares, (len(study.y), 1)) if known is None else known
        counts, expected = np.bincount(study.arm, study.weights), study.weights @ chances
        p = _calibration(study, chances)
    plan = "the known chances" if known is not None else "the planned split" if stated else "an even split"
    if p >= LEVEL:
        if stated:
            yield Check("planned_split", "ok", f"The arms agree with {plan} ({p_value(p)}).", p)
        return
    sizes = zip(design.arms, counts, expected, strict=True)
    told = "; ".join(
        (f"{quoted_arm(design, arm)} has {count(got)}, not {count(due)}") for arm, got, due in sizes
    )
    seen = f"The arms differ from {plan} by more than chance ({p_value(p)}): {told}."
    yield _ask_lost(study, seen, "No, the split was simply different", "problem" if stated else "caution")


def ask_imbalance(study: Study, names: str) -> Check:
    """For a trial whose arms differ in columns that she has said came before it."""
    seen = f"The arms differ in {names}, which came before the treatment, so one lottery did not decide them."
    return _ask_lost(study, seen, "No, some groups were meant to be treated more", "caution")


def _ask_lost(study: Study, seen: str, otherwise: str, severity: Severity) -> Check:
    answer = study.design.roles.uneven_split
    if answer == "lost":
        raise InputError(f"{seen} With rows lost from an arm, the rest cannot be compared. {FIND_THEM}")
    if answer is None:
        answers = {
            "lost": Answer("Yes, or I do not know", "Then no figure can be trusted until they are found."),
            "keep": then(otherwise, study.design, rough_effects(study)[0]),
        }
        message = f"{seen} That can mean that rows were lost from an arm. Could some be missing?"
        raise question(message, "uneven_split", answers)
    step = "The result holds only if that is so. People who drop out of one arm are seldom typical."
    return Check("planned_split", severity, f"{seen} You said that no rows are missing.", None, step)


def _meant_even(study: Study, counts: np.ndarray) -> bool:
    """A trial whose arms are nearly equal, and whose groups were not treated at rates of their own."""
    gap = np.abs(counts / counts.mean() - 1).max()
    if (
        not study.design.roles.randomized
        or study.design.period
        or not 2 / np.sqrt(counts.sum()) < gap < NEARLY_EVEN
    ):
        return False
    linear = LinearAdjustment(study, 1)
    return linear.unexplained(ARM, linear.kept()) > 0.97 - len(linear.kept()) / len(study.y)


def _assigned(study: Study) -> np.ndarray:
    """The units assigned to each arm: clusters, or rows with or without an outcome."""
    if study.cluster is None:
        return study.design.blank_outcomes + study.design.arm_rows
    majority = pd.crosstab(study.cluster, study.arm).to_numpy().argmax(axis=1)
    return np.bincount(majority, minlength=len(study.design.arms))


def _calibration(study: Study, known: np.ndarray) -> float:
    """The p-value that each arm occurs as often as its chances say: overall, and where they are high."""
    found = []
    for index, chance in enumerate(known.T[1:], 1):
        residual, variance = (
            study.weights * ((study.arm == index) - chance),
            study.weights**2 * chance * (1 - chance),
        )
        by_unit = residual if study.cluster is None else np.bincount(study.cluster, residual)
        found.append(residual.sum() / np.sqrt(max(by_unit @ by_unit, variance.sum(), 1e-12)))
        found.append(z_scores(chance[:, None], residual, variance, study.cluster)[0])
    return min(float(two_sided_p(np.array(found)).min()) * len(found), 1.0)


def ask_blanks(study: Study, table: pd.DataFrame) -> None:
    """Blank outcomes are left out unasked only if they are spread evenly over the arms, or hardly matter."""
    design, roles = study.design, study.design.roles
    if roles.blank_outcome is not None or not design.blank_gap or roles.outcome in made_as(table, "window"):
        return
    try:
        both = contrast(study, make_study(table, roles.replace(blank_outcome="zero"), study.excluded))
    except InputError:
        return  # such rows have no weight either, so they did not respond
    if both.matters:
        rates = design.blank_outcomes / (design.blank_outcomes + design.arm_rows)
        most, least = (
            f"{percent(rates[at])} of {quoted_arm(design, design.arms[at])}"
            for at in (rates.argmax(), rates.argmin())
        )
        answers = {
            "zero": then("Zero or no: nothing happened", design, both.mended, both.arm),
            "unknown": then("Unknown: leave those rows out", design, both.as_is, both.arm),
        }
        message = f"{quoted(roles.outcome)} is blank for {most} and {least}. What does a blank mean?"
        raise question(message, "blank_outcome", answers, [roles.outcome])
