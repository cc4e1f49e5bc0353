"""One misleading export of each kind."""

import numpy as np
import pandas as pd
from numpy.random import Generator

import liftscope as ls
from benchmarks.traps import people as p
from benchmarks.traps.case import Case, Form


def subscribers(rng: Generator, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Subscribers, and what their columns add to an outcome, between -1 and 1."""
    paid = rng.lognormal(4, 0.6, rows).round(2)
    channel = rng.choice(["Search", "Social", "Referral", "Direct"], rows, p=[0.4, 0.25, 0.1, 0.25])
    table = pd.DataFrame(
        {
            "amount": paid,
            "channel": channel,
            "items": rng.poisson(3, rows),
            "paperless": rng.random(rows) < 0.6,
            "device": rng.choice(["iOS", "Android", "Web"], rows),
        }
    )
    base = np.tanh(0.7 * p.standard(np.log(paid)) + 0.4 * (channel == "Referral"))
    return p.blank(rng, table, items=0.02, device=0.03), base


def staff(rng: Generator, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Employees, and what their columns add to an outcome, between -1 and 1."""
    grade = rng.choice([1, 2, 3, 4, 5], rows, p=[0.25, 0.3, 0.25, 0.15, 0.05])
    rating = rng.normal(3.3, 0.6, rows).clip(1, 5).round(1)
    table = pd.DataFrame(
        {
            "grade": grade,
            "rating": rating,
            "pay": (24_000 + 7_000 * grade + rng.normal(0, 4_000, rows)).round(-2),
            "function": rng.choice(["Sales", "Service", "Logistics", "Finance", "IT"], rows),
            "distance": rng.gamma(2, 7, rows).round(1),
        }
    )
    base = np.tanh(0.6 * p.standard(rating) + 0.4 * p.standard(grade))
    return p.blank(rng, table, distance=0.04, function=0.01), base


def coaching_raises_calls_which_raise_bookings(rng: Generator) -> Case:
    table, base = staff(rng, 2_300)
    arm = p.split(rng, len(table))
    minutes = (140 + 12 * base + 26 * arm + rng.normal(0, 24, len(arm))).round()
    result = (900 + 80 * base + 5 * minutes + 20 * arm + rng.normal(0, 110, len(arm))).round(2)
    table = p.blank(rng, table.assign(minutes=minutes), minutes=0.015)
    return p.case(p.study(table, arm, result), 150, randomized=True)


def billing_code_follows_renewal(rng: Generator) -> Case:
    table, base = subscribers(rng, 5_200)
    arm = p.select(rng, 0.8 * base)
    renewed, truth = p.yes_no(rng, arm, 0.55 + 0.15 * base, 0.12)
    live = renewed ^ p.flip(rng, 0.004, len(arm))
    code = np.where(live, rng.choice(["K1", "K4", "M2"], len(arm)), rng.choice(["K2", "M7", "R3"], len(arm)))
    table = p.blank(rng, table.assign(ledger=code), ledger=0.01)
    return p.case(p.study(table, arm, renewed == 1), truth)


def rollout_widened_as_the_season_rose(rng: Generator) -> Case:
    table, base = subscribers(rng, 8_400)
    day = rng.integers(0, 63, len(table))
    arm = p.flip(rng, np.select([day < 21, day < 42], [0.15, 0.4], 0.75), len(day))
    result, truth = p.yes_no(rng, arm, 0.14 + 0.005 * day + 0.06 * base, 0.02)
    table = p.blank(rng, table.assign(date=p.dates(day + 280).strftime("%d %b %Y")), date=0.003)
    return p.case(p.study(table, arm, result), truth, randomized=True)


def cost_centre_numbers_drive_uptake_and_output(rng: Generator) -> Case:
    table, base = staff(rng, 4_700)
    centre = rng.choice(85, len(table), p=rng.dirichlet(np.full(85, 5)))
    climate = rng.normal(size=85)[centre]
    arm = p.select(rng, 1.6 * climate + 0.4 * base)
    result, truth = p.quantity(rng, arm, 64 + 6 * climate + 4 * base, 1.5, 6)
    table["cc"] = (41_000 + 10 * rng.choice(800, 85, replace=False))[centre]
    return p.case(p.study(p.blank(rng, table, cc=0.004), arm, result), truth)


def one_row_per_newsletter_subscribed(rng: Generator) -> Case:
    table, base = subscribers(rng, 1_150)
    arm = p.split(rng, len(table))
    result, truth = p.spend(rng, arm, 0.5 + 0.2 * base, 0.06)
    table = p.study(table, arm, result)
    table = table.loc[table.index.repeat(1 + rng.binomial(8, 0.5, len(table)))]
    table = table.assign(topic=p.codes(table.groupby(level=0).cumcount().to_numpy() + 1, "N"))
    return p.case(p.shuffle(rng, table), truth, randomized=True)


def depots_assigned_with_a_few_transfers(rng: Generator) -> Case:
    table, base = staff(rng, 3_100)
    depot = rng.choice(34, len(table), p=rng.dirichlet(np.full(34, 6)))
    arm = rng.permutation(np.arange(34) % 2)[depot]
    result, truth = p.quantity(rng, arm, 110 + 5 * base + rng.normal(0, 8, 34)[depot], 3, 9)
    moved = rng.choice(len(arm), 14, replace=False)
    depot[moved] = rng.integers(0, 34, 14)
    table = p.blank(rng, table.assign(location=p.codes(depot, "LX-")), location=0.003)
    return p.case(p.study(table, arm, result), truth, randomized=True)


def addresses_drawn_into_both_mailings(rng: Generator) -> Case:
    table, base = subscribers(rng, 4_400)
    arm = p.split(rng, len(table))
    twice = rng.random(len(arm)) < 0.25
    result, truth = p.quantity(rng, arm | twice, 70 + 12 * base, 8, 11)
    table.insert(0, "contact", [f"u{number}@example.com" for number in p.serials(rng, len(arm))])
    again = p.blank(rng, p.study(table, 1 - arm, result)[twice], device=0.2)
    return p.case(p.shuffle(rng, pd.concat([p.study(table, arm, result), again])), truth, randomized=True)


def small_pilot_without_an_injury(rng: Generator) -> Case:
    """The effect is zero, and the pilot arm happens to have no events."""
    table, _ = staff(rng, 3_900)
    arm = rng.permutation(np.arange(len(table)) < 170).astype(int)
    hurt = p.flip(rng, 0.006, len(arm)) * (1 - arm)
    return p.case(p.study(table, arm, np.where(hurt, "Yes", "No")), 0, randomized=True)


def idle_recipients_dropped_from_one_arm(rng: Generator) -> Case:
    table, base = subscribers(rng, 9_000)
    arm = p.split(rng, len(table), (0.3, 0.7))
    interest = rng.normal(size=len(arm))
    result, truth = p.yes_no(rng, arm, 0.3 + 0.08 * base + 0.28 * np.tanh(1.5 * interest), 0.03)
    lost = (arm == 1) & (interest < -0.5) & (rng.random(len(arm)) < 0.75)
    return p.case(p.study(table, arm, result)[~lost], truth, randomized=True, shares={"A": 0.3, "B": 0.7})


def agents_by_week_with_a_tool_for_the_slowest(rng: Generator) -> Case:
    agents, base = staff(rng, 240)
    pace = rng.normal(size=240)
    start = np.where(pace + rng.normal(0, 0.5, 240) < -0.2, rng.choice([5, 8, 11], 240), 99)
    who, week = np.divmod(np.arange(240 * 16), 16)
    arm = (week >= start[who]).astype(int)
    result, truth = p.quantity(rng, arm, 120 + (6 * base + 16 * pace)[who] + 0.2 * week, 6, 7)
    table = agents.iloc[who].assign(agent=p.codes(who, "AG"), period=p.dates(7 * week))
    return p.case(p.study(table, arm, result.round())[rng.random(len(arm)) > 0.03], truth)


def gift_reaches_only_those_still_subscribed(rng: Generator) -> Case:
    table, base = subscribers(rng, 6_100)
    lasts = rng.exponential(520 * np.exp(0.4 * base))
    due = np.where(rng.random(len(table)) < 0.6, rng.uniform(90, 330, len(table)), np.inf)
    arm = (due < lasts).astype(int)
    table = p.blank(rng, table.assign(days=np.ceil(np.minimum(lasts, 365))), days=0.005)
    return p.case(p.study(table, arm, (lasts > 365).astype(int)), 0)


def app_use_in_place_of_the_random_invitation(rng: Generator) -> Case:
    table, base = subscribers(rng, 7_300)
    invited = p.split(rng, len(table), (0.4, 0.6))
    keen = rng.normal(size=len(table))
    arm = invited * p.select(rng, 2 * keen - 0.3)
    result, truth = p.quantity(rng, arm, 150 + 20 * base + 22 * keen, 4, 25)
    table["batch"] = np.where(invited, "T2", "T1")
    return p.case(p.study(table, arm, result), truth, randomized=True)


def reminder_that_changes_nothing(rng: Generator) -> Case:
    table, base = subscribers(rng, 3_600)
    arm = p.split(rng, len(table))
    result, truth = p.spend(rng, arm, 0.35 + 0.2 * base, 0.0, 85)
    new, _ = subscribers(rng, 800)

    def holds(analysis: ls.Analysis) -> bool:
        return not (analysis.target(new, cost=0.05, value=1.0) == "B").any()

    return p.case(p.study(table, arm, result), truth, holds, randomized=True)


def course_never_offered_to_high_earners(rng: Generator) -> Case:
    def draw(rows: int) -> tuple[pd.DataFrame, np.ndarray]:
        table, base = staff(rng, rows)
        high = rng.random(rows) < 0.3
        return table.assign(
            pay=np.where(high, rng.normal(115_000, 9_000, rows).round(-2), table["pay"])
        ), base

    table, base = draw(4_200)
    arm = p.select(rng, 0.6 * base) * (table["pay"].to_numpy() < 80_000)
    result, truth = p.quantity(rng, arm, 60 + 6 * base, 5, 7)
    new, _ = draw(900)
    far = new["pay"].to_numpy() > 100_000

    def holds(analysis: ls.Analysis) -> bool:
        listed = (analysis.target(new, cost=1.0, value=1.0) == "B").to_numpy()
        marked = analysis.score(new)["status"].str.startswith("unsupported").to_numpy()
        return bool(marked[far].mean() >= 0.95 and not listed[marked].any())

    return p.case(p.study(table, arm, result), truth, holds)


def customers_from_a_channel_opened_later(rng: Generator) -> Case:
    table, base = subscribers(rng, 2_800)
    arm = p.split(rng, len(table))
    effect = np.where(table["channel"] == "Social", 0.2, 0.05)
    result, truth = p.yes_no(rng, arm, 0.3 + 0.15 * base, effect)
    new, _ = subscribers(rng, 600)
    unseen = rng.random(len(new)) < 0.12
    new.loc[unseen, "channel"] = "Marketplace"

    def holds(analysis: ls.Analysis) -> bool:
        marked = analysis.score(new)["status"].str.startswith("unsupported").to_numpy()
        return bool(marked[unseen].all() and marked[~unseen].mean() < 0.2)

    return p.case(p.study(table, arm, result), truth, holds, randomized=True)


def job_advert_trial_with_only_a_reference(rng: Generator) -> Case:
    arm = p.split(rng, 1_900, (0.4, 0.3, 0.3))
    applied, truth = p.yes_no(rng, arm, 0.22, 0.09)
    table = p.study(pd.DataFrame({"ref": p.codes(p.serials(rng, len(arm)), "C-")}), arm, applied)
    return p.case(p.blank(rng, table, result=0.004), truth, randomized=True)


def survey_that_oversampled_night_workers(rng: Generator) -> Case:
    """Night workers are a tenth of the staff and half of the sample. The shift is not exported."""
    table, base = staff(rng, 2_600)
    night = rng.random(len(table)) < 0.5
    weight = np.where(night, 2.0, 18.0) * rng.uniform(0.85, 1.15, len(table))
    arm = p.split(rng, len(table))
    effect = np.where(night, 12.0, 1.0)
    result, _ = p.quantity(rng, arm, 58 + 6 * base, effect, 9)
    table = p.study(table.assign(factor=weight.round(3)), arm, result.round())
    return p.case(table, float(np.average(effect, weights=weight)), randomized=True, weights="factor")


def resignations_with_birth_date_and_marital_status(rng: Generator) -> Case:
    table, base = staff(rng, 1_700)
    arm = p.split(rng, len(table))
    resigned, truth = p.yes_no(rng, arm, 0.3 - 0.12 * base, -0.1)
    table = table.assign(
        EmpDOB=p.dates(-rng.integers(20 * 365, 62 * 365, len(arm))).strftime("%Y-%m-%d"),
        MaritalDesc=rng.choice(["Single", "Married", "Divorced"], len(arm), p=[0.42, 0.46, 0.12]),
        Program=np.where(arm, "Stay interview", "No interview"),
        VoluntaryQuit=np.where(resigned, "Y", "N"),
    )

    def holds(analysis: ls.Analysis) -> bool:
        roles = analysis.spec.roles
        return not roles.higher_is_better and {"EmpDOB", "MaritalDesc"} <= set(roles.barred)

    roles = {"treatment": "Program", "control": "No interview", "outcome": "VoluntaryQuit"}
    return p.case(p.blank(rng, table, EmpDOB=0.01), truth, holds, randomized=True, **roles)


FORMS: dict[str, list[Form]] = {
    "consequence of treatment": [coaching_raises_calls_which_raise_bookings],
    "column that gives the outcome away": [billing_code_follows_renewal],
    "split that changed over time": [rollout_widened_as_the_season_rose],
    "groups stored as numbers": [cost_centre_numbers_drive_uptake_and_output],
    "repeated rows": [one_row_per_newsletter_subscribed],
    "whole groups assigned": [depots_assigned_with_a_few_transfers],
    "people in both arms": [addresses_drawn_into_both_mailings],
    "arm without events": [small_pilot_without_an_injury],
    "arms not as planned": [idle_recipients_dropped_from_one_arm],
    "units followed over time": [agents_by_week_with_a_tool_for_the_slowest],
    "had to stay to be treated": [gift_reaches_only_those_still_subscribed],
    "uptake as the treatment": [app_use_in_place_of_the_random_invitation],
    "no list without an effect": [reminder_that_changes_nothing],
    "unsupported people listed": [course_never_offered_to_high_earners],
    "labels never studied": [customers_from_a_channel_opened_later],
    "trial without features": [job_advert_trial_with_only_a_reference],
    "columns that describe the design": [survey_that_oversampled_night_workers],
    "direction and protected columns": [resignations_with_birth_date_and_marital_status],
}
