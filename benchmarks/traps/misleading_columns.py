"""Tables in which a column misleads."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.traps.case import Case, Form
from benchmarks.traps.people import (
    blank,
    case,
    codes,
    dates,
    dose,
    flip,
    level,
    people,
    quantity,
    select,
    serials,
    shuffle,
    spend,
    split,
    study,
    yes_no,
)


def count_raised_by_treatment(rng: Generator) -> Case:
    """The whole effect passes through a count: 3 more, worth 2.5 each."""
    table, arm = people(rng, 2400), split(rng, 2400)
    table["units"] = rng.poisson(7 + 3 * arm)
    y, _ = quantity(rng, arm, 60 + 8 * level(table) + 2.5 * table["units"].to_numpy(), 0, noise=5)
    return case(blank(rng, study(table, arm, y), tenure=0.02), 7.5, randomized=True)


def label_changed_by_treatment(rng: Generator) -> Case:
    """The first treatment moves 35% of people to a label whose rate is 40 points higher."""
    table, arm = people(rng, 7000), split(rng, 7000, (0.4, 0.4, 0.2))
    moved = flip(rng, 0.2 + 0.35 * dose(arm), 7000)
    table["class"] = np.where(moved, "K", rng.choice(["L", "M"], 7000))
    y, _ = yes_no(rng, arm, 0.2 + 0.1 * level(table) + 0.4 * moved, 0)
    return case(blank(rng, study(table, arm, y), region=0.01, result=0.005), 0.35 * 0.4, randomized=True)


def codes_that_spell_the_outcome(rng: Generator) -> Case:
    """Of 26 codes, 11 go with a yes and the rest with a no, but for a few slips."""
    table, arm = people(rng, 3200), split(rng, 3200)
    y, truth = yes_no(rng, arm, 0.45 + 0.15 * level(table), -0.16)
    noted = y ^ flip(rng, 0.005, 3200)
    code = np.where(noted, rng.integers(0, 11, 3200), rng.integers(11, 26, 3200))
    table["code"] = codes(rng.permutation(26)[code], "Q")
    return case(blank(rng, study(table, arm, y), code=0.01), truth, randomized=True)


def points_earned_on_the_spend(rng: Generator) -> Case:
    """A number is the spend at a rate that depends on the plan."""
    table, arm = people(rng, 5600), split(rng, 5600, (0.3, 0.7))
    y, truth = spend(rng, arm, 0.3 + 0.15 * level(table), 0.12)
    table["figure"] = np.floor(y * np.where(table["plan"] == "Pro", 3, 2)).astype(int)
    return case(blank(rng, study(table, arm, y), score=0.03), truth, randomized=True)


def share_rises_as_the_outcome_falls(rng: Generator) -> Case:
    """The treated share goes from 15% to 40% to 70%, and the time is text."""
    table, day = people(rng, 4200), rng.uniform(0, 42, 4200)
    arm = flip(rng, np.array([0.15, 0.4, 0.7])[(day // 14).astype(int)], 4200)
    table["stamp"] = dates(day).strftime("%Y-%m-%d %H:%M:%S")
    y, truth = quantity(rng, arm, 110 + 8 * level(table) - 0.6 * day, 3)
    return case(blank(rng, study(table, arm, y), visits=0.01), truth, randomized=True)


def share_cut_before_a_busy_season(rng: Generator) -> Case:
    """Control grows from 30% to 75% as the rate jumps. Only a serial number records the order."""
    table, late = people(rng, 7600), np.arange(7600) > 4500
    arm = np.where(late, split(rng, 7600, (0.75, 0.15, 0.1)), split(rng, 7600, (0.3, 0.45, 0.25)))
    table.insert(0, "ref", serials(rng, 7600))
    y, truth = yes_no(rng, arm, 0.18 + 0.1 * level(table) + 0.3 * late, 0.05)
    return case(shuffle(rng, study(table, arm, y)), truth, randomized=True)


def branches_numbered_in_a_row(rng: Generator) -> Case:
    """Among 160 numbered branches, the stronger ones treat more of their people."""
    table, branch, strength = people(rng, 4800), rng.integers(0, 160, 4800), rng.normal(size=160)
    table["unit"] = 2001 + branch
    arm = select(rng, 1.6 * strength[branch])
    y, truth = quantity(rng, arm, 90 + 6 * level(table) + 12 * strength[branch], 3, noise=6)
    return case(blank(rng, study(table, arm, y), tenure=0.02), truth)


def agents_with_scattered_numbers(rng: Generator) -> Case:
    """Of 250 agents with five-digit numbers, those with poor rates treat the most. Some are blank."""
    table, agent, weak = people(rng, 8000), rng.integers(0, 250, 8000), flip(rng, 0.45, 250)
    table["key"] = (10_000 + rng.choice(90_000, 250, replace=False))[agent]
    arm = flip(rng, 0.22 + 0.5 * weak[agent], 8000)
    y, truth = yes_no(rng, arm, 0.6 + 0.1 * level(table) - 0.42 * weak[agent], 0.07)
    return case(blank(rng, study(table, arm, y), key=0.004), truth)


def arm_and_outcome_alone(rng: Generator) -> Case:
    """Two columns, with a few blank outcomes."""
    arm = split(rng, 900)
    y, truth = yes_no(rng, arm, 0.25, 0.1)
    return case(blank(rng, study(pd.DataFrame(), arm, y), result=0.01), truth, randomized=True)


def only_an_id_and_a_constant(rng: Generator) -> Case:
    """Three arms and a spend. No other column is of any use."""
    arm = split(rng, 5000, (0.2, 0.4, 0.4))
    table = pd.DataFrame({"ref": codes(serials(rng, 5000), "C"), "batch": "Spring", "note": np.nan})
    y, truth = spend(rng, arm, 0.2, 0.08)
    return case(study(table, arm, y), truth, randomized=True)


def filled_for_the_treated_who_responded(rng: Generator) -> Case:
    """A number is present for the 30% of the treated who responded, and only they gained."""
    table, arm, responds = people(rng, 2800), split(rng, 2800), flip(rng, 0.3, 2800)
    table["entry"] = np.where(arm & responds, rng.integers(1, 40, 2800), np.nan)
    y, truth = quantity(rng, arm, 70 + 8 * level(table) + 8 * responds, 20 * responds)
    return case(blank(rng, study(table, arm, y), plan=0.01), truth, randomized=True)


def weighted_sample_with_logged_chances(rng: Generator) -> Case:
    """Unrecorded traits set the chance of treatment and of being sampled. Both are logged."""
    table, keen, rare = people(rng, 8000), rng.uniform(-1, 1, 8000), flip(rng, 0.5, 8000)
    chance = (0.5 + 0.32 * keen).round(3)
    weight = (np.where(rare, 20, 100) * rng.uniform(0.9, 1.1, 8000)).round(1)
    arm, effect = flip(rng, chance, 8000), np.where(rare, 0.3, 0.02)
    y, _ = yes_no(rng, arm, 0.35 + 0.05 * level(table) + 0.26 * keen, effect)
    table = blank(rng, study(table.assign(f1=chance, f2=weight), arm, y), tenure=0.02)
    return case(table, float(np.average(effect, weights=weight)), propensity={"B": "f1"}, weights="f2")


FORMS: dict[str, list[Form]] = {
    "consequence of treatment": [count_raised_by_treatment, label_changed_by_treatment],
    "column that gives the outcome away": [codes_that_spell_the_outcome, points_earned_on_the_spend],
    "split that changed over time": [share_rises_as_the_outcome_falls, share_cut_before_a_busy_season],
    "group written as a number": [branches_numbered_in_a_row, agents_with_scattered_numbers],
    "trial without features": [arm_and_outcome_alone, only_an_id_and_a_constant],
    "column that is not a feature": [
        filled_for_the_treated_who_responded,
        weighted_sample_with_logged_chances,
    ],
}
