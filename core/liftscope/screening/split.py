"""Rows that went missing from one arm: a sample ratio mismatch, or unevenly blank outcomes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from liftscope.diagnostics.checks import Check
from liftscope.errors import InputError
from liftscope.inference.linear_adjustment import ARM, LinearAdjustment
from liftscope.inference.score_tests import z_scores
from liftscope.nuisance.scores import two_sided_p
from liftscope.reporting.numbers import count, listed, p_value, percent
from liftscope.reporting.subject import quoted, quoted_arm
from liftscope.screening.questions import contrast, question, rough_effects, then
from liftscope.study.assignment import planned_shares
from liftscope.study.study import Study, make_study

LEVEL = 0.001
NEARLY_EVEN = 0.1  # arms within this of an even split, relatively, were probably planned as one
FIND_THEM = "Find the missing rows, or check the plan. People who drop out of one arm are seldom typical."


def ask_split(study: Study) -> Iterator[Check]:
    """Against the plan or the known chances; or, for a trial whose arms are nearly equal, an even split."""
    design, roles = study.design, study.design.roles
    counts, shares, known = _assigned(study), planned_shares(roles, design.arms), study.known_propensities
    stated = shares is not None or known is not None
    if not stated:
        shares = np.full(len(counts), 1 / len(counts))
        nearly_even = np.abs(counts / counts.mean() - 1).max() < NEARLY_EVEN
        if not (roles.randomized and nearly_even) or design.period or roles.weights is not None:
            return
    if known is None:
        expected = shares * counts.sum()
        p = float(special.chdtrc(len(counts) - 1, np.sum((counts - expected) ** 2 / expected)))
    else:
        counts, expected, p = np.bincount(study.arm), known.sum(axis=0), _calibration(study, known)
    plan = "the known chances" if known is not None else "the planned split" if stated else "an even split"
    if p >= LEVEL:
        if stated:
            yield Check("planned_split", "ok", f"The arms' sizes agree with {plan} ({p_value(p)}).", p)
        return
    if not stated and (linear := LinearAdjustment(study, 1)).unexplained(ARM, linear.kept()) < 0.97 - len(
        linear.kept()
    ) / len(study.y):
        return  # groups were treated at rates of their own
    sizes = zip(design.arms, counts, expected, strict=True)
    told = listed([f"{quoted_arm(design, arm)} has {count(got)} for {count(due)}" for arm, got, due in sizes])
    seen = f"Who is in which arm does not agree with {plan}, beyond chance: {told} expected ({p_value(p)})."
    if roles.uneven_split == "lost":
        raise InputError(f"{seen} With rows lost from an arm, the rest cannot be compared. {FIND_THEM}")
    if roles.uneven_split is None:
        answers = {
            "lost": "Yes, or I do not know. Then no figure can be trusted until they are found.",
            "keep": then("No, the split was simply different", design, rough_effects(study)[0]),
        }
        raise question(
            f"{seen} That usually means that rows were lost. Could some be missing?", "uneven_split", answers
        )
    yield Check("planned_split", "problem" if stated else "caution", seen, p, FIND_THEM)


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
        residual, variance = (study.arm == index) - chance, chance * (1 - chance)
        by_unit = residual if study.cluster is None else np.bincount(study.cluster, residual)
        found.append(residual.sum() / np.sqrt(max(by_unit @ by_unit, variance.sum(), 1e-12)))
        found.append(z_scores(chance[:, None], residual, variance, study.cluster)[0])
    return min(float(two_sided_p(np.array(found)).min()) * len(found), 1.0)


def ask_blanks(study: Study, table: pd.DataFrame) -> None:
    """Blank outcomes are left out unasked only if they are spread evenly over the arms, or hardly matter."""
    design, roles = study.design, study.design.roles
    if roles.blank_outcome is not None or not design.blank_gap:
        return
    both = contrast(study, make_study(table, roles.replace(blank_outcome="zero"), study.excluded))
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
