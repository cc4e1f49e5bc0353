"""Sound studies, which should get a right answer and no question."""

import numpy as np
from numpy.random import Generator

from benchmarks.traps import people as p
from benchmarks.traps.case import Case, Form
from benchmarks.traps.last.misleading import staff, subscribers


def voucher_trial_sorted_by_arm(rng: Generator) -> Case:
    table, base = subscribers(rng, 5_400)
    arm = p.split(rng, len(table))
    result, truth = p.spend(rng, arm, 0.3 + 0.15 * base, 0.07)
    table.insert(0, "account", p.serials(rng, len(arm)))
    return p.case(p.study(table, arm, result).sort_values("group", kind="stable"), truth, randomized=True)


def sales_contest_sorted_by_outcome(rng: Generator) -> Case:
    table, base = staff(rng, 1_400)
    arm = p.split(rng, len(table))
    result, truth = p.quantity(rng, arm, 820 + 90 * base, 40 + 15 * base, 120)
    return p.case(p.study(table, arm, result).sort_values("result", ascending=False), truth, randomized=True)


def mentoring_by_rating_sorted_by_arm_and_outcome(rng: Generator) -> Case:
    table, base = staff(rng, 3_300)
    arm = p.select(rng, 1.5 * base - 0.4)
    result, truth = p.quantity(rng, arm, 66 + 8 * base, 3)
    return p.case(p.study(table, arm, result).sort_values(["group", "result"]), truth)


def small_onboarding_trial(rng: Generator) -> Case:
    table, base = staff(rng, 640)
    arm = p.split(rng, len(table))
    result, truth = p.yes_no(rng, arm, 0.62 + 0.15 * base, 0.1)
    return p.case(p.study(table, arm, np.where(result, "Yes", "No")), truth, randomized=True)


def planned_holdout_of_a_tenth(rng: Generator) -> Case:
    table, base = subscribers(rng, 9_500)
    arm = p.split(rng, len(table), (0.1, 0.9))
    result, truth = p.yes_no(rng, arm, 0.2 + 0.1 * base, 0.04)
    return p.case(p.study(table, arm, result), truth, randomized=True, shares={"A": 0.1, "B": 0.9})


def three_subject_lines_and_a_control(rng: Generator) -> Case:
    table, base = subscribers(rng, 7_200)
    arm = p.split(rng, len(table), (0.25, 0.25, 0.25, 0.25))
    result, truth = p.yes_no(rng, arm, 0.25 + 0.1 * base, 0.06 + 0.04 * base)
    return p.case(p.study(table, arm, result == 1), truth, randomized=True)


def steady_split_through_a_rising_season(rng: Generator) -> Case:
    table, base = subscribers(rng, 6_000)
    day = np.sort(rng.uniform(0, 70, len(table)))
    arm = p.split(rng, len(table), (0.6, 0.4))
    result, truth = p.quantity(rng, arm, 55 + 0.3 * day + 9 * base, 2.5, 11)
    return p.case(p.study(table.assign(created=p.dates(day)), arm, result), truth, randomized=True)


def trial_with_a_strong_earlier_measure(rng: Generator) -> Case:
    table, base = staff(rng, 2_100)
    earlier = (70 + 6 * base + rng.normal(0, 10, len(table))).round(1)
    arm = p.split(rng, len(table))
    result, truth = p.quantity(rng, arm, 8 + 0.9 * earlier, 2, 4)
    return p.case(p.study(table.assign(assessment=earlier), arm, result), truth, randomized=True)


def people_randomized_within_numbered_branches(rng: Generator) -> Case:
    table, base = staff(rng, 4_000)
    branch = rng.integers(0, 55, len(table))
    arm = p.split(rng, len(table))
    result, truth = p.quantity(rng, arm, 75 + 5 * base + rng.normal(0, 5, 55)[branch], 2)
    return p.case(p.study(table.assign(branch=2_001 + branch), arm, result), truth, randomized=True)


def coarse_columns_make_rows_alike(rng: Generator) -> Case:
    table, _ = subscribers(rng, 4_800)
    arm = p.split(rng, len(table))
    result, truth = p.yes_no(rng, arm, 0.2 + 0.12 * table["paperless"].to_numpy(), 0.05)
    return p.case(p.study(table[["channel", "paperless", "device"]], arm, result), truth, randomized=True)


def rare_purchases_in_both_arms(rng: Generator) -> Case:
    table, base = subscribers(rng, 10_000)
    arm = p.split(rng, len(table))
    result, truth = p.yes_no(rng, arm, 0.016 + 0.008 * base, 0.007)
    return p.case(p.study(table, arm, result), truth, randomized=True)


def calls_aimed_at_low_spenders(rng: Generator) -> Case:
    table, base = subscribers(rng, 6_600)
    arm = p.select(rng, -1.6 * base)
    result, truth = p.yes_no(rng, arm, 0.58 + 0.22 * base, 0.07 - 0.03 * base)
    return p.case(p.study(table, arm, result), truth)


def hybrid_work_by_function_and_grade(rng: Generator) -> Case:
    table, base = staff(rng, 3_800)
    desk = table["function"].isin(["Finance", "IT"]).to_numpy()
    arm = p.select(rng, 1.4 * desk + 0.4 * p.standard(table["grade"]) - 0.7)
    result, truth = p.quantity(rng, arm, 61 + 6 * desk + 5 * base, 2 + 2 * desk, 9)
    return p.case(p.study(table, arm, result.round()), truth)


def offers_with_logged_chances(rng: Generator) -> Case:
    table, base = subscribers(rng, 5_000)
    chance = (0.45 + 0.3 * base).round(2)
    arm = p.flip(rng, chance, len(table))
    result, truth = p.quantity(rng, arm, 90 + 18 * base, 5 + 2 * base, 16)
    return p.case(p.study(table.assign(rate=chance), arm, result), truth, propensity={"B": "rate"})


def trial_with_mild_survey_weights(rng: Generator) -> Case:
    table, base = staff(rng, 2_900)
    weight = rng.lognormal(0, 0.3, len(table)).round(3)
    arm = p.split(rng, len(table))
    result, truth = p.quantity(rng, arm, 68 + 6 * base, 3, 10)
    table = p.study(table.assign(factor=weight), arm, result.round())
    return p.case(table, truth, randomized=True, weights="factor")


def trial_with_a_mostly_blank_column(rng: Generator) -> Case:
    table, base = subscribers(rng, 3_500)
    answer = (7 + 1.5 * base + rng.normal(0, 1.6, len(table))).clip(0, 10).round()
    arm = p.split(rng, len(table))
    orders = rng.poisson(2.2 + base + 0.3 * arm)
    table = p.study(table.assign(answer=answer), arm, orders)
    return p.case(p.blank(rng, table, answer=0.7, result=0.005), 0.3, randomized=True)


def retention_trial_with_earlier_service(rng: Generator) -> Case:
    table, base = staff(rng, 4_500)
    months = rng.gamma(2, 22, len(table)).round()
    arm = p.split(rng, len(table))
    result, truth = p.yes_no(rng, arm, 0.58 + 0.08 * base + 0.22 * np.tanh(months / 50), 0.05)
    return p.case(p.study(table.assign(months=months), arm, result), truth, randomized=True)


def loyalty_card_without_an_effect(rng: Generator) -> Case:
    table, base = subscribers(rng, 5_800)
    paperless = table["paperless"].to_numpy()
    arm = p.select(rng, 1.2 * base + 0.7 * paperless - 0.8)
    result, truth = p.spend(rng, arm, 0.4 + 0.2 * base + 0.1 * paperless, 0.0, 45)
    table.insert(0, "member", p.codes(p.serials(rng, len(arm)), "M"))
    return p.case(p.study(table, arm, result), truth)


FORMS: list[Form] = [
    voucher_trial_sorted_by_arm,
    sales_contest_sorted_by_outcome,
    mentoring_by_rating_sorted_by_arm_and_outcome,
    small_onboarding_trial,
    planned_holdout_of_a_tenth,
    three_subject_lines_and_a_control,
    steady_split_through_a_rising_season,
    trial_with_a_strong_earlier_measure,
    people_randomized_within_numbered_branches,
    coarse_columns_make_rows_alike,
    rare_purchases_in_both_arms,
    calls_aimed_at_low_spenders,
    hybrid_work_by_function_and_grade,
    offers_with_logged_chances,
    trial_with_mild_survey_weights,
    trial_with_a_mostly_blank_column,
    retention_trial_with_earlier_service,
    loyalty_card_without_an_effect,
]
