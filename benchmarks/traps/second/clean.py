"""Sound tables that call for a right answer and no question, though some look suspicious."""

import numpy as np
from numpy.random import Generator

from ..case import Case, Form
from .parts import customers, dates, flip, logistic, staff, study, trial, untidy, yes_no, z


def voucher_trial_with_many_zeros(rng: Generator) -> Case:
    """Most customers spend nothing, and the voucher adds buyers."""
    n = 7600
    table, treated = customers(rng, n), flip(rng, 0.5, n)
    bought = flip(rng, 0.1 + 0.015 * table["orders"] + 0.06 * treated, n)
    table["cell"] = np.where(treated, "Voucher", "Holdout")
    table["revenue"] = (bought * table["basket"] * rng.gamma(4, 0.25, n)).round(2)
    truth = float(0.06 * table["basket"].mean())
    return Case(untidy(rng, table, "region", "recency"), trial("cell", "Holdout", "revenue"), truth)


def trial_sorted_by_arm(rng: Generator) -> Case:
    """The holdout list is pasted above the mailed list."""
    n = 4200
    table, treated = customers(rng, n), flip(rng, 0.6, n)
    table["cell"] = np.where(treated, "Mailed", "Holdout")
    table["bought"] = yes_no(flip(rng, 0.3 - table["recency"] / 1000 + 0.05 * treated, n))
    table = untidy(rng, table, "channel").sort_values("cell", kind="stable", ignore_index=True)
    return Case(table, trial("cell", "Holdout", "bought"), 0.05)


def trial_sorted_by_outcome(rng: Generator) -> Case:
    """A league table, with the highest sales first."""
    n = 1800
    table, treated = staff(rng, n), flip(rng, 0.5, n)
    table["programme"] = np.where(treated, "Workshop", "Usual")
    table["sales"] = (250 * table["grade"] + rng.gamma(8, 300, n) + 450 * treated).round(2)
    table = untidy(rng, table, "commute", "sales").sort_values("sales", ascending=False, ignore_index=True)
    return Case(table, trial("programme", "Usual", "sales"), 450.0)


def study_sorted_by_arm_and_outcome(rng: Generator) -> Case:
    """Senior people are coached more often, and the file is ordered by arm, then score."""
    n = 3100
    table = staff(rng, n)
    treated = flip(rng, logistic(-0.4 + 0.6 * z(table["grade"])), n)
    table["coached"] = yes_no(treated)
    table["score"] = (52 + 2.5 * table["grade"] + 3 * treated + rng.normal(0, 8, n)).round()
    table = untidy(rng, table, "commute").sort_values(["coached", "score"], ignore_index=True)
    return Case(table, study("coached", "No", "score"), 3.0)


def earlier_spend_predicts_the_outcome_closely(rng: Generator) -> Case:
    """Last year's spend explains nine tenths of this year's."""
    n = 2600
    table, treated, before = customers(rng, n), flip(rng, 0.5, n), rng.gamma(5, 90, n) + 150
    table = table.assign(spend_2023=before.round(2), cell=np.where(treated, "Bonus", "Holdout"))
    table["spend_2024"] = (1.03 * before + 18 * treated + rng.normal(0, 60, n)).round(2)
    return Case(untidy(rng, table, "spend_2023"), trial("cell", "Holdout", "spend_2024"), 18.0)


def steady_split_while_sales_fall(rng: Generator) -> Case:
    """The outcome drifts over time, but the share treated stays at 30%."""
    n = 6100
    table, treated, day = customers(rng, n), flip(rng, 0.3, n), rng.uniform(0, 90, n)
    table = table.assign(created=dates("2025-02-03", day), variant=np.where(treated, "New", "Current"))
    table["sales"] = (table["basket"] + 50 - 0.4 * day + 3 * treated + rng.gamma(4, 8, n)).round(2)
    table = untidy(rng, table, "region").sort_values("created", ignore_index=True)
    return Case(table, trial("variant", "Current", "sales"), 3.0)


def people_randomized_within_numbered_stores(rng: Generator) -> Case:
    """Stores differ widely, and each has both arms."""
    n = 6800
    table, treated, store = customers(rng, n), flip(rng, 0.5, n), rng.integers(0, 70, n)
    table = table.assign(store=2001 + store, cell=np.where(treated, "Coupon", "Holdout"))
    sales = table["basket"] + rng.gamma(6, 7, 70)[store] + 4 * treated + rng.gamma(4, 9, n)
    table = untidy(rng, table.assign(sales=sales.round(2)), "recency")
    return Case(table.sort_values("store", ignore_index=True), trial("cell", "Holdout", "sales"), 4.0)


def coarse_columns_make_rows_alike(rng: Generator) -> Case:
    """Different people have identical rows, since there is no key and each column has few values."""
    n = 5000
    table, treated = customers(rng, n)[["region", "channel"]], flip(rng, 0.5, n)
    chance = 0.15 + 0.1 * table["channel"].eq("Referral") + 0.04 * treated
    table = table.assign(variant=np.where(treated, "B", "A"), signed_up=flip(rng, chance, n).astype(int))
    return Case(untidy(rng, table, "region"), trial("variant", "A", "signed_up"), 0.04)


def small_holdout_as_planned(rng: Generator) -> Case:
    """One in ten is held out, as stated."""
    n = 9500
    table, treated = customers(rng, n), flip(rng, 0.9, n)
    table["cell"] = np.where(treated, "Push", "Holdout")
    table["ordered"] = flip(rng, 0.15 + 0.02 * table["orders"] + 0.05 * treated, n)
    roles = trial("cell", "Holdout", "ordered", shares={"Push": 0.9, "Holdout": 0.1})
    return Case(untidy(rng, table, "basket"), roles, 0.05)


def rare_outcome_with_enough_events(rng: Generator) -> Case:
    """About 2% upgrade, which is scores of people in each arm."""
    n = 10_000
    table, treated = customers(rng, n), flip(rng, 0.5, n)
    table["cell"] = np.where(treated, "Prompt", "Holdout")
    table["upgraded"] = yes_no(flip(rng, 0.008 + 0.002 * table["orders"] + 0.008 * treated, n))
    return Case(untidy(rng, table, "channel"), trial("cell", "Holdout", "upgraded"), 0.008)


def three_arms_with_equal_offers(rng: Generator) -> Case:
    """Two offers work equally well on average, but for different people."""
    n = 5400
    table, arm = customers(rng, n), rng.integers(0, 3, n)
    effect = np.select([arm == 1, arm == 2], [6 + 3 * z(table["orders"]), 6 - 3 * z(table["recency"])])
    table["offer"] = np.array(["Holdout", "Discount", "Free delivery"])[arm]
    table["sales"] = (20 + table["basket"] + effect + rng.gamma(3, 12, n)).round(2)
    return Case(untidy(rng, table, "region", "sales"), trial("offer", "Holdout", "sales"), 6.0)


def small_trial_without_an_effect(rng: Generator) -> Case:
    """Answers on a five-point scale do not move."""
    n = 640
    table, treated = staff(rng, n), rng.permutation(n) < n // 2
    table["session"] = np.where(treated, "Seminar", "Waiting list")
    table["engagement"] = np.clip(np.round(3.3 + 0.25 * z(table["grade"]) + rng.normal(size=n)), 1, 5)
    return Case(untidy(rng, table, "engagement"), trial("session", "Waiting list", "engagement"), 0.0)


def calls_go_to_frequent_recent_buyers(rng: Generator) -> Case:
    """Two measured traits drive both the call and the spend."""
    n = 7000
    table = customers(rng, n)
    promise = 0.55 * z(table["orders"]) - 0.45 * z(table["recency"])
    treated, effect = flip(rng, logistic(promise - 0.3), n), 7 + 2 * z(table["basket"])
    table["called"] = treated.astype(int)
    table["spend"] = (90 + 16 * promise + effect * treated + rng.gamma(4, 12, n)).round(2)
    return Case(untidy(rng, table, "region"), study("called", 0, "spend"), 7.0)


def remote_work_follows_commute_and_function(rng: Generator) -> Case:
    """Long commutes bring both home working and leaving."""
    n = 5600
    table = staff(rng, n)
    far, support = np.tanh(z(table["commute"])), table["function"].eq("Support").to_numpy()
    treated = flip(rng, logistic(-0.5 + far + 0.7 * support), n)
    table["pattern"] = np.where(treated, "Hybrid", "Office")
    table["left"] = yes_no(flip(rng, 0.24 + 0.12 * far + 0.1 * support - 0.06 * treated, n))
    return Case(untidy(rng, table, "tenure"), study("pattern", "Office", "left"), -0.06)


def uptake_differs_by_site(rng: Generator) -> Case:
    """Eight named sites enrol from 25% to 70% of their staff, and differ in absence."""
    n = 4400
    table, site = staff(rng, n), rng.integers(0, 8, n)
    treated = flip(rng, np.linspace(0.25, 0.7, 8)[site], n)
    table["site"] = np.array(["Leeds", "Bath", "York", "Derby", "Hull", "Luton", "Perth", "Ely"])[site]
    table["scheme"] = np.where(treated, "Physio", "Usual")
    table["sick_days"] = rng.poisson((4 + 0.6 * site - 0.8 * treated) * rng.gamma(5, 0.2, n))
    return Case(untidy(rng, table, "commute"), study("scheme", "Usual", "sick_days"), -0.8)


def logged_chances_from_known_traits(rng: Generator) -> Case:
    """A rule sets each customer's chance, and the log keeps it."""
    n = 6600
    table = customers(rng, n)
    chance = (0.2 + 0.6 * logistic(1.5 * z(table["recency"]))).round(3)
    treated = flip(rng, chance, n)
    table = table.assign(p=chance, action=np.where(treated, "Reminder", "Nothing"))
    table["returned"] = flip(rng, 0.5 - table["recency"] / 500 + 0.07 * treated, n).astype(int)
    roles = study("action", "Nothing", "returned", propensity={"Reminder": "p"})
    return Case(untidy(rng, table, "channel"), roles, 0.07)


def weighted_staff_survey_in_a_trial(rng: Generator) -> Case:
    """Part-timers are undersampled, and gain the most."""
    n = 3300
    table, treated = staff(rng, n), flip(rng, 0.5, n)
    part = table["contract"].eq("Part time").to_numpy()
    weight, effect = np.where(part, 7.5, 2.5), np.where(part, 7.0, 2.0)
    table = table.assign(wt=weight, rota=np.where(treated, "Flexible", "Fixed"))
    table["satisfaction"] = (54 + table["grade"] + effect * treated + rng.normal(0, 10, n)).round()
    roles = trial("rota", "Fixed", "satisfaction", weights="wt")
    return Case(untidy(rng, table, "satisfaction"), roles, float(np.average(effect, weights=weight)))


def sparse_columns_in_both_arms(rng: Generator) -> Case:
    """A code and a date from before the trial are mostly blank, equally so in each arm."""
    n = 3800
    table, treated, member = customers(rng, n), flip(rng, 0.5, n), flip(rng, 0.3, n)
    table["member_since"] = dates("2019-01-01", rng.integers(0, 1500, n)).where(member)
    table["partner"] = rng.choice(["AIR", "BANK", "FUEL"], n)
    table["partner"] = table["partner"].where(flip(rng, 0.15, n))
    table["cell"] = np.where(treated, "Sample", "Holdout")
    table["reordered"] = yes_no(flip(rng, 0.22 + 0.2 * member + 0.06 * treated, n))
    return Case(untidy(rng, table, "basket"), trial("cell", "Holdout", "reordered"), 0.06)


FORMS: list[Form] = [
    voucher_trial_with_many_zeros,
    trial_sorted_by_arm,
    trial_sorted_by_outcome,
    study_sorted_by_arm_and_outcome,
    earlier_spend_predicts_the_outcome_closely,
    steady_split_while_sales_fall,
    people_randomized_within_numbered_stores,
    coarse_columns_make_rows_alike,
    small_holdout_as_planned,
    rare_outcome_with_enough_events,
    three_arms_with_equal_offers,
    small_trial_without_an_effect,
    calls_go_to_frequent_recent_buyers,
    remote_work_follows_commute_and_function,
    uptake_differs_by_site,
    logged_chances_from_known_traits,
    weighted_staff_survey_in_a_trial,
    sparse_columns_in_both_arms,
]
