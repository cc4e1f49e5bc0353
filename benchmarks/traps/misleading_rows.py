"""Tables whose rows are repeated, related, missing or self-selected."""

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
    serials,
    shuffle,
    spend,
    split,
    study,
    yes_no,
)


def export_appended_many_times(rng: Generator) -> Case:
    """The same 300 rows twenty times over, with the last copy cut short."""
    table, arm = people(rng, 300), split(rng, 300)
    y, truth = quantity(rng, arm, 80 + 8 * level(table), 2)
    table = blank(rng, study(table, arm, y), tenure=0.02)
    return case(pd.concat([table] * 20).iloc[:-37], truth, randomized=True)


def people_multiplied_by_a_join(rng: Generator) -> Case:
    """Each person's spend is repeated on 1 to 30 lines that have their own number and label."""
    table, arm = people(rng, 240), split(rng, 240, (0.4, 0.6))
    table.insert(0, "ref", codes(serials(rng, 240), "C"))
    y, truth = spend(rng, arm, 0.5 + 0.2 * level(table), 0.08)
    table = shuffle(rng, study(table, arm, y).iloc[np.repeat(np.arange(240), rng.integers(1, 31, 240))])
    table = table.assign(line=serials(rng, len(table)), kind=rng.choice(list("PQRS"), len(table)))
    return case(table, truth, randomized=True)


def teams_assigned_with_a_few_movers(rng: Generator) -> Case:
    """Whole teams share an arm and a shock. Five people are listed under another team."""
    table, team = people(rng, 2600), rng.integers(0, 26, 2600)
    arm = rng.permutation(np.arange(26) % 2)[team]
    y, truth = quantity(rng, arm, 70 + 5 * level(table) + rng.normal(0, 7, 26)[team], 0, noise=5)
    team[:5] = (team[:5] + rng.integers(1, 26, 5)) % 26
    table["unit"] = codes(team, "U")
    return case(shuffle(rng, study(table, arm, y)), truth, randomized=True)


def days_assigned_with_some_spillover(rng: Generator) -> Case:
    """Each of 36 days has one arm and its own rate; 2% of rows got the other arm."""
    table, day = people(rng, 7800), np.sort(rng.integers(0, 36, 7800))
    arm = rng.permutation(np.arange(36) < 15)[day] ^ flip(rng, 0.02, 7800)
    table["date"] = dates(day)
    y, truth = yes_no(rng, arm, rng.uniform(0.1, 0.75, 36)[day] + 0.05 * level(table), 0.03)
    return case(blank(rng, study(table, arm, y), region=0.02), truth, randomized=True)


def treated_people_also_listed_as_control(rng: Generator) -> Case:
    """A third of the treated appear again in control, with the same number and outcome."""
    table, arm = people(rng, 2200), split(rng, 2200, (0.35, 0.65))
    table.insert(0, "ref", serials(rng, 2200))
    y, truth = quantity(rng, arm, 60 + 8 * level(table), 8, noise=6)
    table = blank(rng, study(table, arm, y), visits=0.01)
    again = table[(arm == 1) & (rng.random(2200) < 1 / 3)].assign(group="A")
    return case(shuffle(rng, pd.concat([table, again])), truth, randomized=True)


def returning_visitors_drawn_again(rng: Generator) -> Case:
    """Returning people get a new arm on each visit, and keep the effect of any earlier treatment."""
    who = np.concatenate([np.arange(3400), np.tile(np.arange(1400), 3)])
    table = people(rng, 3400).assign(ref=codes(rng.permutation(serials(rng, 3400)), "v-")).iloc[who]
    arm = split(rng, len(who))
    exposed = pd.Series(arm).groupby(who).cummax().to_numpy()
    y, truth = yes_no(rng, exposed, 0.2 + 0.1 * level(table), 0.25)
    table = table.assign(date=dates(np.arange(len(who)) // 200))
    return case(study(table, arm, y), truth, randomized=True)


def small_treated_arm_without_events(rng: Generator) -> Case:
    """At 0.5% in both arms, 140 treated people have no event half the time. This is such a draw."""
    table, arm = people(rng, 6500), (rng.permutation(6500) < 140).astype(int)
    y, truth = yes_no(rng, arm, 0.005, 0)
    return case(blank(rng, study(table, arm, y * (1 - arm)), score=0.01), truth, randomized=True)


def small_holdout_without_sales(rng: Generator) -> Case:
    """At 1.2%, 60 held-out people buy nothing half the time. This is such a draw."""
    table, arm = people(rng, 3800), (rng.permutation(3800) >= 60).astype(int)
    y, truth = spend(rng, arm, 0.012, 0.002)
    return case(blank(rng, study(table, arm, y * arm), region=0.01), truth, randomized=True)


def high_outcomes_lost_from_control(rng: Generator) -> Case:
    """An even split, after which most of control's top third went missing."""
    table, arm = people(rng, 4400), split(rng, 4400)
    y, truth = quantity(rng, arm, 100 + 6 * level(table), 4, noise=15)
    lost = (arm == 0) & (y > 107) & (rng.random(4400) < 0.65)
    return case(study(table, arm, y)[~lost], truth, randomized=True, shares={"A": 0.5, "B": 0.5})


def failures_unlogged_in_one_arm(rng: Generator) -> Case:
    """The first treated arm lost a third of its noes, which leaves the treated arms of like size."""
    table, arm = people(rng, 8000), split(rng, 8000, (0.25, 0.42, 0.33))
    y, truth = yes_no(rng, arm, 0.3 + 0.1 * level(table), 0.02)
    lost = (arm == 1) & (y == 0) & (rng.random(8000) < 1 / 3)
    table = blank(rng, study(table, arm, y)[~lost], tenure=0.02)
    return case(table, truth, randomized=True, shares={"A": 0.25, "B": 0.42, "C": 0.33})


def weak_sites_treated_from_midyear(rng: Generator) -> Case:
    """Of 90 sites over 12 months, the weakest 40 are treated from the seventh month."""
    site, month = np.divmod(np.arange(1080), 12)
    strength = rng.normal(0, 20, 90)
    arm = ((strength.argsort().argsort()[site] < 40) & (month >= 6)).astype(int)
    table = pd.DataFrame({"unit": codes(site, "U"), "period": month + 1})
    table["region"] = rng.choice(["North", "South", "East"], 90)[site]
    y, truth = quantity(rng, arm, 200 + strength[site] - 0.8 * month, 6, noise=5)
    return case(blank(rng, study(table, arm, y), result=0.005), truth)


def accounts_enrolled_in_waves(rng: Generator) -> Case:
    """Over eight quarters of rising spend, keen accounts enrol early and a third never do."""
    who, quarter = np.divmod(np.arange(6400), 8)
    keen = rng.uniform(size=800)
    start = np.select([keen > 0.78, keen > 0.55, keen > 0.33], [2, 4, 6], 8)
    arm = (quarter >= start[who]).astype(int)
    table = people(rng, 800).assign(ref=serials(rng, 800)).iloc[who]
    table = table.assign(period=[f"{2023 + q // 4}-Q{q % 4 + 1}" for q in quarter])
    y, truth = spend(rng, arm, 0.05 + 0.6 * keen[who] + 0.03 * quarter, 0.05)
    return case(shuffle(rng, study(table, arm, y)), truth)


def course_missed_by_early_leavers(rng: Generator) -> Case:
    """A useless course is booked for some day of the year, and taken by those who are still there."""
    table, booked = people(rng, 3000), rng.uniform(30, 360, 3000)
    stay = rng.exponential(520 * np.exp(0.4 * level(table)))
    arm = flip(rng, 0.7, 3000) * (stay > booked)
    table["date_1"] = dates(booked).normalize().where(arm == 1)
    table["date_2"] = dates(np.minimum(stay, 365)).normalize().where(stay < 365)
    return case(blank(rng, study(table, arm, (stay < 365).astype(int)), score=0.01), 0.0)


def gift_sent_in_the_sixth_month(rng: Generator) -> Case:
    """A useless gift goes to most who reach month six, and spend adds up for as long as they stay."""
    table = people(rng, 5200)
    months = np.minimum(rng.geometric(0.13, 5200), 18)
    arm = flip(rng, 0.8, 5200) * (months >= 6)
    table["span"] = months
    y = (rng.binomial(months, 0.5 + 0.2 * level(table)) * rng.gamma(9, 3, 5200)).round(2)
    return case(blank(rng, study(table, arm, y), plan=0.02), 0.0)


def attendance_among_the_invited(rng: Generator) -> Case:
    """Invitations were random. The arm is attendance, which an unrecorded trait drives."""
    table, invited, keen = people(rng, 4600), flip(rng, 0.68, 4600), rng.uniform(-1, 1, 4600)
    arm = invited * flip(rng, 0.55 + 0.44 * keen, 4600)
    table["list"] = invited
    y, truth = yes_no(rng, arm, 0.42 + 0.05 * level(table) - 0.32 * keen, -0.02)
    return case(blank(rng, study(table, arm, y), tenure=0.03), truth)


def use_in_place_of_assignment(rng: Generator) -> Case:
    """The arm is what people used, in a trial where some on each side crossed over."""
    table, offered, keen = people(rng, 1700), split(rng, 1700), rng.normal(size=1700)
    arm = (keen + np.where(offered, 0.7, -1.3) > 0).astype(int)
    table["batch"] = np.where(offered, "Y", "X")
    y, truth = quantity(rng, arm, 75 + 6 * level(table) + 9 * keen, 2, noise=6)
    return case(blank(rng, study(table, arm, y), result=0.01), truth, randomized=True)


FORMS: dict[str, list[Form]] = {
    "repeated rows": [export_appended_many_times, people_multiplied_by_a_join],
    "whole groups assigned": [teams_assigned_with_a_few_movers, days_assigned_with_some_spillover],
    "people in both arms": [treated_people_also_listed_as_control, returning_visitors_drawn_again],
    "arm without events": [small_treated_arm_without_events, small_holdout_without_sales],
    "arms not as planned": [high_outcomes_lost_from_control, failures_unlogged_in_one_arm],
    "same units before and after": [weak_sites_treated_from_midyear, accounts_enrolled_in_waves],
    "had to stay to be treated": [course_missed_by_early_leavers, gift_sent_in_the_sixth_month],
    "take-up as the treatment": [attendance_among_the_invited, use_in_place_of_assignment],
}
