"""Sound tables, which should get a right answer and no question."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.traps.case import Case, Form
from benchmarks.traps.people import (
    blank,
    case,
    codes,
    dates,
    flip,
    level,
    people,
    quantity,
    select,
    serials,
    spend,
    split,
    standard,
    study,
    yes_no,
)


def _trial(rng: Generator, rows: int, shares: tuple[float, ...] = (0.5, 0.5)) -> pd.DataFrame:
    """A trial on a quantity, whose first treated arm gains 4."""
    table, arm = people(rng, rows), split(rng, rows, shares)
    return study(table, arm, quantity(rng, arm, 80 + 10 * level(table), 4).values)


def small_trial(rng: Generator) -> Case:
    return case(_trial(rng, 600), 4.0, randomized=True)


def trial_without_an_effect(rng: Generator) -> Case:
    table, arm = people(rng, 2500), split(rng, 2500)
    y, truth = yes_no(rng, arm, 0.3 + 0.15 * level(table), 0)
    return case(study(table, arm, y), truth, randomized=True)


def trial_with_a_small_holdout(rng: Generator) -> Case:
    table, arm = people(rng, 8000), split(rng, 8000, (0.1, 0.9))
    y, truth = spend(rng, arm, 0.25 + 0.15 * level(table), 0.06)
    return case(study(table, arm, y), truth, randomized=True)


def trial_with_a_rare_outcome(rng: Generator) -> Case:
    table, arm = people(rng, 8000), split(rng, 8000)
    y, truth = yes_no(rng, arm, 0.02 + 0.01 * level(table), 0.01)
    return case(study(table, arm, y), truth, randomized=True)


def three_arms_split_as_planned(rng: Generator) -> Case:
    return case(
        _trial(rng, 3600, (0.5, 0.3, 0.2)), 4.0, randomized=True, shares={"A": 0.5, "B": 0.3, "C": 0.2}
    )


def four_arms_with_worded_answers(rng: Generator) -> Case:
    table, arm = people(rng, 6000), split(rng, 6000, (0.25,) * 4)
    y, truth = yes_no(rng, arm, 0.3 + 0.15 * level(table), 0.08)
    return case(study(table, arm, np.where(y, "Yes", "No")), truth, randomized=True)


def trial_of_true_and_false(rng: Generator) -> Case:
    table, arm = people(rng, 1400), split(rng, 1400)
    y, truth = yes_no(rng, arm, 0.7 + 0.15 * level(table), 0.07)
    return case(study(table, arm, y == 1, (False, True)), truth, control=False, randomized=True)


def trial_with_serial_numbers_and_times(rng: Generator) -> Case:
    """The outcome drifts while the split stays the same."""
    day = np.sort(rng.uniform(0, 60, 4000))
    table = _trial(rng, 4000).assign(ref=serials(rng, 4000), stamp=dates(day))
    return case(table.assign(result=(table["result"] - 0.3 * day).round(2)), 4.0, randomized=True)


def trial_with_text_ids_and_dates(rng: Generator) -> Case:
    joined = dates(-rng.integers(1, 2000, 1800)).strftime("%Y-%m-%d")
    table = _trial(rng, 1800).assign(ref=codes(rng.permutation(serials(rng, 1800)), "C-"), joined=joined)
    return case(table, 4.0, randomized=True)


def trial_within_numbered_stores(rng: Generator) -> Case:
    table, arm, store = people(rng, 6000), split(rng, 6000), rng.integers(0, 120, 6000)
    y, truth = quantity(rng, arm, 90 + 8 * level(table) + rng.normal(0, 8, 120)[store], 3)
    return case(study(table.assign(store=101 + store), arm, y).sort_values("store"), truth, randomized=True)


def trial_balanced_within_teams(rng: Generator) -> Case:
    table, team = people(rng, 1200), np.arange(1200) // 20
    arm = rng.permuted(np.tile(np.arange(20) % 2, (60, 1)), axis=1).ravel()
    y, truth = yes_no(rng, arm, rng.uniform(0.25, 0.5, 60)[team] + 0.1 * level(table), 0.1)
    return case(study(table.assign(team=codes(team, "T")), arm, y), truth, randomized=True)


def trial_with_a_close_earlier_measurement(rng: Generator) -> Case:
    """The earlier figure has a correlation of 0.97 with the outcome."""
    table, arm, earlier = people(rng, 2000), split(rng, 2000), rng.normal(100, 20, 2000).round(1)
    y, truth = quantity(rng, arm, earlier + 2 * level(table), 2, noise=4.5)
    return case(study(table.assign(baseline=earlier), arm, y), truth, randomized=True)


def trial_with_an_earlier_yes_or_no(rng: Generator) -> Case:
    table, arm, earlier = people(rng, 3000), split(rng, 3000), flip(rng, 0.4, 3000)
    y, truth = yes_no(rng, arm, 0.08 + 0.78 * earlier, 0.05)
    return case(study(table.assign(last_year=earlier), arm, y), truth, randomized=True)


def trial_of_coarse_columns(rng: Generator) -> Case:
    """Nearly every row has a twin by chance."""
    table, arm = people(rng, 5000)[["region", "plan"]], split(rng, 5000)
    y, truth = yes_no(rng, arm, np.where(table["plan"] == "Pro", 0.4, 0.2), 0.06)
    return case(study(table, arm, y), truth, randomized=True)


def trial_of_ratings(rng: Generator) -> Case:
    """Ratings from 1 to 5 give many chance duplicates."""
    table, arm = people(rng, 2200)[["visits", "region", "plan"]], split(rng, 2200)
    y = 1 + rng.binomial(4, np.where(table["plan"] == "Basic", 0.45, 0.6) + 0.07 * arm)
    return case(study(table, arm, y), 4 * 0.07, randomized=True)


def trial_sorted_by_arm(rng: Generator) -> Case:
    table = _trial(rng, 2600, (0.3, 0.7)).assign(ref=serials(rng, 2600))
    return case(table.sort_values(["group", "ref"]), 4.0, randomized=True)


def trial_sorted_by_outcome(rng: Generator) -> Case:
    table, arm = people(rng, 4500), split(rng, 4500)
    y, truth = spend(rng, arm, 0.35 + 0.15 * level(table), 0.12)
    return case(study(table, arm, y).sort_values("result", ascending=False), truth, randomized=True)


def trial_sorted_by_a_feature(rng: Generator) -> Case:
    return case(_trial(rng, 1600).sort_values("score"), 4.0, randomized=True)


def trial_with_scattered_blanks(rng: Generator) -> Case:
    table = blank(rng, _trial(rng, 3200), tenure=0.4, score=0.1, region=0.05, result=0.015)
    return case(table, 4.0, randomized=True)


def trial_with_many_idle_columns(rng: Generator) -> Case:
    idle = {f"field_{i}": rng.normal(size=1000).round(2) for i in range(35)}
    return case(_trial(rng, 1000).assign(**idle, batch="Spring"), 4.0, randomized=True)


def trial_that_helps_some_and_harms_others(rng: Generator) -> Case:
    table, arm = people(rng, 4000), split(rng, 4000)
    y, truth = quantity(rng, arm, 80 + 8 * level(table), np.where(table["plan"] == "Basic", 9.0, -5.0))
    return case(study(table, arm, y, (0, 1)), truth, control=0, randomized=True)


def trial_with_a_very_large_effect(rng: Generator) -> Case:
    table, arm = people(rng, 900), split(rng, 900)
    y, truth = yes_no(rng, arm, 0.15 + 0.1 * level(table), 0.55)
    return case(study(table, arm, y), truth, randomized=True)


def trial_with_a_long_tail(rng: Generator) -> Case:
    table, arm = people(rng, 7000), split(rng, 7000)
    usual = 50 * np.exp(0.6 * level(table))
    y = (usual * (1 + 0.12 * arm) * rng.lognormal(-0.5, 1, 7000)).round(2)
    return case(study(table, arm, y), float(0.12 * usual.mean()), randomized=True)


def trial_not_declared_random(rng: Generator) -> Case:
    return case(_trial(rng, 2000, (0.7, 0.3)), 4.0)


def chosen_by_score(rng: Generator) -> Case:
    table = people(rng, 3000)
    arm = select(rng, standard(table["score"]))
    y, truth = quantity(rng, arm, 80 + 10 * level(table), 4)
    return case(study(table, arm, y), truth)


def chosen_by_plan(rng: Generator) -> Case:
    table = people(rng, 5000)
    arm = flip(rng, np.where(table["plan"] == "Pro", 0.7, 0.3), 5000)
    y, truth = yes_no(rng, arm, 0.3 + 0.25 * level(table), 0.07)
    return case(study(table, arm, y), truth)


def chosen_without_an_effect(rng: Generator) -> Case:
    table = people(rng, 6500).assign(ref=serials(rng, 6500))
    arm = select(rng, 1.5 * level(table))
    y, truth = spend(rng, arm, 0.35 + 0.25 * level(table), 0)
    return case(study(table, arm, y), truth)


def chosen_for_a_low_earlier_measurement(rng: Generator) -> Case:
    table, earlier = people(rng, 4000), rng.normal(100, 15, 4000).round(1)
    arm = select(rng, -0.8 * standard(earlier))
    y, truth = quantity(rng, arm, 15 + 0.85 * earlier + 3 * level(table), 3, noise=6)
    return case(study(table.assign(baseline=earlier), arm, y), truth)


def chosen_more_in_some_stores(rng: Generator) -> Case:
    table, store, strength = people(rng, 6000), rng.integers(0, 15, 6000), rng.uniform(-1, 1, 15)
    arm = select(rng, 1.3 * strength[store])
    y, truth = quantity(rng, arm, 90 + 6 * level(table) + 8 * strength[store], 3)
    return case(study(table.assign(store=codes(store, "S")), arm, y), truth)


def chosen_at_both_extremes(rng: Generator) -> Case:
    table = people(rng, 5500)
    far = np.minimum(np.abs(standard(table["score"])), 2)
    arm = select(rng, 1.4 * far - 1.2)
    y, truth = quantity(rng, arm, 60 + 4 * level(table) + 7 * far, 3)
    return case(study(table, arm, y), truth)


def chosen_where_the_effect_is_large(rng: Generator) -> Case:
    table = people(rng, 4500)
    arm = select(rng, 1.5 * level(table))
    y, truth = quantity(rng, arm, 70 + 8 * level(table), 4 + 5 * level(table))
    return case(study(table, arm, y), truth)


def few_chosen_and_sorted_by_arm(rng: Generator) -> Case:
    table = people(rng, 7500)
    arm = flip(rng, 0.16 + 0.08 * level(table), 7500)
    y, truth = yes_no(rng, arm, 0.35 + 0.25 * level(table), 0.09)
    return case(study(table, arm, y).sort_values("group", kind="stable"), truth)


def chosen_among_three_arms(rng: Generator) -> Case:
    table = people(rng, 5400)
    arm = select(rng, 0.8 + 1.3 * level(table)) * (1 + flip(rng, 0.45, 5400))
    y, truth = quantity(rng, arm, 80 + 10 * level(table), 5)
    return case(blank(rng, study(table, arm, y), tenure=0.08, result=0.01), truth)


def chosen_by_coarse_columns(rng: Generator) -> Case:
    table = people(rng, 3500)[["region", "plan"]]
    pull = 0.6 * standard(table["region"] == "North") - 0.5 * standard(table["plan"] == "Basic")
    arm = select(rng, pull)
    y, truth = yes_no(rng, arm, 0.35 + 0.15 * pull, 0.08)
    return case(study(table, arm, y).sort_values(["region", "plan"]), truth)


def chosen_by_date_of_joining(rng: Generator) -> Case:
    table, days = people(rng, 4200), rng.integers(30, 1800, 4200)
    table = table.assign(ref=codes(rng.permutation(serials(rng, 4200)), "E"), joined=dates(-days))
    arm = select(rng, -0.7 * standard(days))
    y, truth = quantity(rng, arm, 60 + 6 * level(table) + 4 * standard(days), 3)
    return case(study(table, arm, y), truth)


def small_study_of_counts(rng: Generator) -> Case:
    table = people(rng, 800)
    arm, usual = select(rng, 1.2 * level(table)), 5 * np.exp(0.4 * level(table))
    return case(study(table, arm, rng.poisson(usual * (1 + 0.2 * arm))), float(0.2 * usual.mean()))


FORMS: list[Form] = [
    small_trial,
    trial_without_an_effect,
    trial_with_a_small_holdout,
    trial_with_a_rare_outcome,
    three_arms_split_as_planned,
    four_arms_with_worded_answers,
    trial_of_true_and_false,
    trial_with_serial_numbers_and_times,
    trial_with_text_ids_and_dates,
    trial_within_numbered_stores,
    trial_balanced_within_teams,
    trial_with_a_close_earlier_measurement,
    trial_with_an_earlier_yes_or_no,
    trial_of_coarse_columns,
    trial_of_ratings,
    trial_sorted_by_arm,
    trial_sorted_by_outcome,
    trial_sorted_by_a_feature,
    trial_with_scattered_blanks,
    trial_with_many_idle_columns,
    trial_that_helps_some_and_harms_others,
    trial_with_a_very_large_effect,
    trial_with_a_long_tail,
    trial_not_declared_random,
    chosen_by_score,
    chosen_by_plan,
    chosen_without_an_effect,
    chosen_for_a_low_earlier_measurement,
    chosen_more_in_some_stores,
    chosen_at_both_extremes,
    chosen_where_the_effect_is_large,
    few_chosen_and_sorted_by_arm,
    chosen_among_three_arms,
    chosen_by_coarse_columns,
    chosen_by_date_of_joining,
    small_study_of_counts,
]
