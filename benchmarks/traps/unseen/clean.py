"""Simulated tables with no flaw."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.traps import people as p
from benchmarks.traps.case import Case, Form
from benchmarks.traps.unseen import CALL, COURSE, MAIL, MENTOR, OFFER, TOOL, shoppers, staff


def trial_sorted_by_arm(rng: Generator) -> Case:
    table, base = shoppers(rng, 4_500)
    arm = np.sort(p.split(rng, len(table), (0.2, 0.4, 0.4)))
    return MAIL.case(table, arm, p.spend(rng, arm, 0.3 + 0.1 * base, 0.1), randomized=True)


def trial_sorted_by_outcome(rng: Generator) -> Case:
    table, base = staff(rng, 1_600)
    arm = p.split(rng, len(table))
    y = p.quantity(rng, arm, 80 + 6 * base, 5)
    return TOOL.case(table, arm, y, np.argsort(-y.values), randomized=True)


def study_sorted_by_arm_and_outcome(rng: Generator) -> Case:
    table, base = shoppers(rng, 3_800)
    arm = p.select(rng, base)
    y = p.yes_no(rng, arm, 0.5 + 0.2 * base, 0.08)
    return CALL.case(table, arm, y, np.lexsort((y.values, arm)))


def study_sorted_by_a_confounder(rng: Generator) -> Case:
    table, base = staff(rng, 2_700)
    arm = p.select(rng, 1.4 * base)
    return COURSE.case(table, arm, p.quantity(rng, arm, 60 + 8 * base, 3), np.argsort(table["Compa"].values))


def trial_with_a_strong_earlier_outcome(rng: Generator) -> Case:
    table, base = staff(rng, 1_200)
    arm, before = p.split(rng, len(table)), rng.normal(100 + 5 * base, 20).round(1)
    return TOOL.case(table.assign(OutputLY=before), arm, p.quantity(rng, arm, before, 2, 4), randomized=True)


def study_that_selects_on_the_earlier_outcome(rng: Generator) -> Case:
    table, base = staff(rng, 3_000)
    before = rng.normal(60 + 4 * base, 9).round()
    arm = p.select(rng, -0.9 * p.standard(before))
    return COURSE.case(table.assign(Rating2023=before), arm, p.quantity(rng, arm, 12 + 0.8 * before, 3, 5))


def trial_in_which_most_repeat_last_year(rng: Generator) -> Case:
    table, _ = shoppers(rng, 3_400)
    arm, before = p.split(rng, len(table)), p.flip(rng, 0.55, len(table))
    y = p.yes_no(rng, arm, 0.08 + 0.78 * before, 0.05)
    return CALL.case(table.assign(RenewedPrior=before), arm, y, randomized=True)


def trial_with_serial_ids(rng: Generator) -> Case:
    table, base = shoppers(rng, 5_000)
    arm, table["Account"] = p.split(rng, len(table)), p.serials(rng, len(table))
    return OFFER.case(table, arm, p.yes_no(rng, arm, 0.2 + 0.1 * base, 0.05), randomized=True, id="Account")


def study_with_unstated_text_ids(rng: Generator) -> Case:
    table, base = staff(rng, 2_100)
    arm, table["PersNo"] = p.select(rng, -base), p.codes(p.serials(rng, len(table)), "E")
    return MENTOR.case(table, arm, p.yes_no(rng, arm, 0.65 + 0.15 * base, 0.1))


def steady_split_through_a_rising_season(rng: Generator) -> Case:
    table, base = shoppers(rng, 6_400)
    arm, day = p.split(rng, len(table), (0.3, 0.7)), np.sort(rng.uniform(0, 60, len(table)))
    y = p.yes_no(rng, arm, 0.15 + 0.004 * day + 0.08 * base, 0.05)
    return OFFER.case(table.assign(Logged=p.dates(day)), arm, y, randomized=True)


def study_with_hiring_dates(rng: Generator) -> Case:
    table, base = staff(rng, 2_400)
    table["Hired"] = p.dates(-365.25 * table["ServiceYears"].to_numpy() - 30).strftime("%Y-%m-%d")
    arm = p.select(rng, base)
    return COURSE.case(table, arm, p.quantity(rng, arm, 60 + 6 * base, 4))


def trial_within_labelled_stores(rng: Generator) -> Case:
    table, base = shoppers(rng, 5_600)
    arm, store = p.split(rng, len(table)), rng.integers(0, 45, len(table))
    y = p.spend(rng, arm, rng.uniform(0.2, 0.5, 45)[store] + 0.1 * base, 0.1)
    return MAIL.case(table.assign(Store=p.codes(store, "S")), arm, y, np.argsort(store), randomized=True)


def study_confounded_by_labelled_sites(rng: Generator) -> Case:
    table, base = staff(rng, 3_500)
    site, pull = rng.integers(0, 12, len(table)), rng.uniform(-1, 1, 12)
    arm = p.select(rng, pull[site] + 0.5 * base)
    y = p.quantity(rng, arm, 80 + 6 * pull[site] + 5 * base, 3)
    return TOOL.case(table.assign(Site=p.codes(site, "Site ")), arm, y)


def trial_with_numbered_stores(rng: Generator) -> Case:
    table, base = shoppers(rng, 4_300)
    arm, store = p.split(rng, len(table)), rng.integers(0, 80, len(table))
    y = p.yes_no(rng, arm, rng.uniform(0.25, 0.4, 80)[store] + 0.1 * base, 0.06)
    return OFFER.case(table.assign(StoreNo=2_001 + store), arm, y, randomized=True)


def trial_with_few_distinct_rows(rng: Generator) -> Case:
    table, base = shoppers(rng, 7_000)
    arm = p.split(rng, len(table), (0.34, 0.33, 0.33))
    y = p.yes_no(rng, arm, 0.2 + 0.1 * base, 0.05)
    return OFFER.case(table[["Channel", "CardHolder"]], arm, y, randomized=True)


def study_with_few_distinct_rows(rng: Generator) -> Case:
    table = staff(rng, 3_200)[0][["Grade", "Function"]]
    base = np.tanh(p.standard(table["Grade"]))
    arm = p.select(rng, base)
    return MENTOR.case(table, arm, p.yes_no(rng, arm, 0.6 + 0.15 * base, 0.1))


def small_holdout_as_planned(rng: Generator) -> Case:
    table, base = shoppers(rng, 8_000)
    arm, shares = p.split(rng, len(table), (0.08, 0.92)), {"Holdout": 0.08, "Catalogue": 0.92}
    return MAIL.case(table, arm, p.spend(rng, arm, 0.3 + 0.1 * base, 0.08), randomized=True, shares=shares)


def three_unequal_arms_as_planned(rng: Generator) -> Case:
    table, base = staff(rng, 2_200)
    arm, shares = p.split(rng, len(table), (0.5, 0.2, 0.3)), {"Usual": 0.5, "Classroom": 0.2, "Online": 0.3}
    return COURSE.case(table, arm, p.quantity(rng, arm, 60 + 5 * base, 4), randomized=True, shares=shares)


def trial_with_a_rare_outcome(rng: Generator) -> Case:
    table, base = shoppers(rng, 8_000)
    arm = p.split(rng, len(table))
    return OFFER.case(table, arm, p.yes_no(rng, arm, 0.02 + 0.01 * base, 0.01), randomized=True)


def small_trial_without_an_effect(rng: Generator) -> Case:
    table, base = staff(rng, 800)
    arm = p.split(rng, len(table))
    return MENTOR.case(table, arm, p.yes_no(rng, arm, 0.75 + 0.1 * base, 0), randomized=True)


def trial_with_a_very_large_effect(rng: Generator) -> Case:
    table, base = shoppers(rng, 1_800)
    arm = p.split(rng, len(table))
    return CALL.case(table, arm, p.yes_no(rng, arm, 0.2 + 0.1 * base, 0.5), randomized=True)


def trial_that_helps_some_and_harms_others(rng: Generator) -> Case:
    table, base = staff(rng, 3_700)
    arm = p.split(rng, len(table))
    return TOOL.case(table, arm, p.quantity(rng, arm, 80 + 4 * base, 1 - 9 * base), randomized=True)


def study_in_which_those_who_gain_take_part(rng: Generator) -> Case:
    table, base = shoppers(rng, 6_200)
    arm = p.select(rng, 1.2 * base)
    return MAIL.case(table, arm, p.spend(rng, arm, 0.3 + 0.12 * base, 0.1 + 0.08 * base))


def study_with_three_arms(rng: Generator) -> Case:
    table, base = staff(rng, 4_100)
    arm = p.select(rng, 0.6 + base) * (1 + p.select(rng, -0.6 * base))
    return COURSE.case(table, arm, p.quantity(rng, arm, 60 + 7 * base, 4))


def study_with_a_count_outcome(rng: Generator) -> Case:
    table, base = shoppers(rng, 3_300)
    arm, rate = p.select(rng, base), np.exp(0.5 + 0.6 * base)
    y = p.Outcome(rng.poisson(rate * (1 + 0.25 * arm)), 0.25 * float(rate.mean()))
    return OFFER._replace(outcome="Orders").case(table, arm, y)


def trial_with_a_five_point_rating(rng: Generator) -> Case:
    table, base = staff(rng, 1_300)
    arm = p.split(rng, len(table))
    y = p.Outcome(1 + rng.binomial(4, 0.5 + 0.15 * base + 0.07 * arm), 0.28)
    return COURSE.case(table, arm, y, randomized=True)


def trial_with_heavy_tailed_sales(rng: Generator) -> Case:
    table, base = shoppers(rng, 6_800)
    arm, mean = p.split(rng, len(table)), 70 + 25 * base
    sales = mean * (1 + 0.12 * arm) * rng.lognormal(-0.5, 1, len(arm))
    return MAIL.case(table, arm, p.Outcome(sales.round(2), 0.12 * float(mean.mean())), randomized=True)


def trial_with_many_blank_features(rng: Generator) -> Case:
    table, base = staff(rng, 2_600)
    arm, table = p.split(rng, len(table)), p.blank(rng, table, Compa=0.35, Function=0.15, CommuteKm=0.6)
    return TOOL.case(table, arm, p.quantity(rng, arm, 80 + 6 * base, 3), randomized=True)


def trial_with_a_few_blank_outcomes(rng: Generator) -> Case:
    table, base = staff(rng, 1_900)
    arm = p.split(rng, len(table))
    made = COURSE.case(table, arm, p.quantity(rng, arm, 60 + 6 * base, 3), randomized=True)
    return Case(p.blank(rng, made.table, Rating=0.02), made.roles, made.truth)


def study_with_many_idle_columns(rng: Generator) -> Case:
    table, base = shoppers(rng, 2_900)
    table = table.assign(**{f"Interest{k}": p.flip(rng, 0.03 * k, len(base)) for k in range(1, 21)})
    arm = p.select(rng, base)
    return CALL.case(table.assign(Market="UK"), arm, p.yes_no(rng, arm, 0.5 + 0.15 * base, 0.08))


def study_with_a_column_that_only_drives_uptake(rng: Generator) -> Case:
    table, base = staff(rng, 3_900)
    table["KmToCentre"] = rng.gamma(3, 8, len(base)).round(1)
    arm = p.select(rng, 0.6 * base - 0.8 * p.standard(table["KmToCentre"]))
    return COURSE.case(table, arm, p.quantity(rng, arm, 60 + 6 * base, 3))


def trial_balanced_within_functions(rng: Generator) -> Case:
    table, base = staff(rng, 1_500)
    arm = table.groupby("Function").cumcount().to_numpy() % 2
    y = p.yes_no(rng, arm, 0.65 + 0.15 * base, 0.09)
    return MENTOR.case(table, arm, y, rng.permutation(len(arm)), randomized=True)


def trial_with_stated_clusters(rng: Generator) -> Case:
    table, base = staff(rng, 3_000)
    team = rng.integers(0, 120, len(table))
    arm, table["Team"] = rng.permutation(np.arange(120) % 2)[team], p.codes(team, "TM")
    y = p.quantity(rng, arm, rng.normal(80, 3, 120)[team] + 5 * base, 4)
    return TOOL.case(table, arm, y, randomized=True, cluster="Team")


def trial_with_stated_chances(rng: Generator) -> Case:
    table, base = shoppers(rng, 5_300)
    chance = np.select([base < -0.3, base < 0.4], [0.25, 0.5], 0.75)
    arm = p.flip(rng, chance, len(base))
    y = p.yes_no(rng, arm, 0.3 + 0.15 * base, 0.07)
    return OFFER.case(table.assign(SendProb=chance), arm, y, propensity={"Bundle": "SendProb"})


def trial_with_stated_weights(rng: Generator) -> Case:
    table, base = staff(rng, 2_800)
    arm, weight = p.split(rng, len(table)), np.where(table["Grade"] > 3, 1.0, 3.0)
    effect = 4 - 3 * base
    y = p.quantity(rng, arm, 60 + 5 * base, effect)._replace(truth=float(np.average(effect, weights=weight)))
    return COURSE.case(table.assign(Wt=weight), arm, y, randomized=True, weights="Wt")


def trial_with_a_year_of_monthly_history(rng: Generator) -> Case:
    habit, arm = rng.gamma(6, 15, 2_000), p.split(rng, 2_000)
    table = pd.DataFrame({f"Sales_2023_{m:02d}": rng.gamma(12, habit / 12).round(2) for m in range(1, 13)})
    return MAIL.case(table, arm, p.quantity(rng, arm, habit, 5, 0.2 * habit), randomized=True)


FORMS: list[Form] = [
    trial_sorted_by_arm,
    trial_sorted_by_outcome,
    study_sorted_by_arm_and_outcome,
    study_sorted_by_a_confounder,
    trial_with_a_strong_earlier_outcome,
    study_that_selects_on_the_earlier_outcome,
    trial_in_which_most_repeat_last_year,
    trial_with_serial_ids,
    study_with_unstated_text_ids,
    steady_split_through_a_rising_season,
    study_with_hiring_dates,
    trial_within_labelled_stores,
    study_confounded_by_labelled_sites,
    trial_with_numbered_stores,
    trial_with_few_distinct_rows,
    study_with_few_distinct_rows,
    small_holdout_as_planned,
    three_unequal_arms_as_planned,
    trial_with_a_rare_outcome,
    small_trial_without_an_effect,
    trial_with_a_very_large_effect,
    trial_that_helps_some_and_harms_others,
    study_in_which_those_who_gain_take_part,
    study_with_three_arms,
    study_with_a_count_outcome,
    trial_with_a_five_point_rating,
    trial_with_heavy_tailed_sales,
    trial_with_many_blank_features,
    trial_with_a_few_blank_outcomes,
    study_with_many_idle_columns,
    study_with_a_column_that_only_drives_uptake,
    trial_balanced_within_functions,
    trial_with_stated_clusters,
    trial_with_stated_chances,
    trial_with_stated_weights,
    trial_with_a_year_of_monthly_history,
]
