"""Tables on which a plain analysis is confident and wrong, one for each kind of fault."""

import numpy as np
import pandas as pd
from numpy.random import Generator

import liftscope as ls

from ..case import Case, Form
from .parts import customers, dates, flip, logistic, staff, study, trial, untidy, yes_no, z


def call_changes_the_billing_plan(rng: Generator) -> Case:
    """A welcome call moves people to longer plans, and longer plans renew."""
    n = 3400
    table, treated = customers(rng, n), flip(rng, 0.4, n)
    leaning = 0.4 * z(table["orders"]) + rng.normal(size=n)
    without, given = np.digitize(leaning, [0.5, 1.2]), np.digitize(leaning + 1.3, [0.5, 1.2])
    plan, renewal = np.where(treated, given, without), np.array([0.3, 0.55, 0.8])
    table["billing"] = np.array(["Monthly", "Quarterly", "Annual"])[plan]
    table["contact"] = np.where(treated, "Call", "No call")
    table["renewed"] = yes_no(flip(rng, renewal[plan], n))
    truth = float((renewal[given] - renewal[without]).mean())
    return Case(untidy(rng, table, "billing", "region"), trial("contact", "No call", "renewed"), truth)


def points_are_earned_on_the_outcome(rng: Generator) -> Case:
    """Loyalty points are the revenue times a rate that depends on the card."""
    n = 5200
    table, treated = customers(rng, n), flip(rng, 0.5, n)
    card = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    revenue = (table["basket"] + rng.gamma(4, 20, n) + 12 * treated).round(2)
    table["card"] = np.array(["Blue", "Silver", "Gold"])[card]
    table["points"] = np.floor(revenue * np.array([1, 2, 4])[card])
    table = table.assign(cell=np.where(treated, "Catalogue", "Holdout"), revenue=revenue)
    return Case(untidy(rng, table, "points", "recency"), trial("cell", "Holdout", "revenue"), 12.0)


def share_raised_for_the_peak_weeks(rng: Generator) -> Case:
    """Most visitors got the banner in the middle weeks, when everyone converts more."""
    n = 8800
    table, day = customers(rng, n), rng.uniform(0, 84, n)
    peak = (day >= 28) & (day < 56)
    treated = flip(rng, np.where(peak, 0.8, 0.25), n)
    chance = 0.08 + 0.25 * np.exp(-(((day - 42) / 14) ** 2)) + 0.005 * table["orders"] + 0.02 * treated
    table["created"] = dates("2024-10-21", day).strftime("%Y-%m-%d %H:%M")
    table["variant"] = np.where(treated, "Banner", "Standard")
    table["converted"] = flip(rng, chance, n)
    return Case(untidy(rng, table, "channel", "created"), trial("variant", "Standard", "converted"), 0.02)


def cost_centre_stored_as_a_number(rng: Generator) -> Case:
    """Cost centres with six-digit codes differ both in enrolment and in retention."""
    n, centres = 7300, 140
    table, climate = staff(rng, n), rng.normal(size=centres)
    centre = rng.choice(centres, n, p=rng.dirichlet(np.full(centres, 6)))
    treated = flip(rng, 0.12 + 0.7 * logistic(2 * climate[centre]), n)
    chance = 0.3 + 0.55 * logistic(2 * climate[centre] + 0.3 * z(table["tenure"])) + 0.03 * treated
    table["cc"] = (400_000 + rng.choice(90_000, centres, replace=False))[centre]
    table = table.assign(mentored=yes_no(treated), retained=flip(rng, chance, n).astype(int))
    return Case(untidy(rng, table, "cc", "commute"), study("mentored", "No", "retained"), 0.03)


def one_row_for_each_payslip(rng: Generator) -> Case:
    """A join with payroll repeats each person's one score 8 to 52 times."""
    n = 280
    table, treated = staff(rng, n), flip(rng, 0.5, n)
    table["programme"] = np.where(treated, "Coaching", "Usual")
    table["score"] = (58 + table["grade"] + 3 * treated + rng.normal(0, 10, n)).round(1)
    table = table.loc[table.index.repeat(rng.integers(8, 53, n))].reset_index(drop=True)
    table["period"] = table.groupby("employee").cumcount() + 1
    table["hours"] = rng.normal(36, 3, len(table)).round(2)
    return Case(untidy(rng, table, "hours"), trial("programme", "Usual", "score"), 3.0)


def leaflets_assigned_by_postal_district(rng: Generator) -> Case:
    """Whole districts got leaflets, and 3% of customers have since changed address."""
    n, districts = 9400, 36
    table = customers(rng, n)
    home = rng.choice(districts, n, p=rng.dirichlet(np.full(districts, 4)))
    treated = (rng.permutation(districts) < districts // 2)[home]
    chance = 0.03 + 0.85 * rng.beta(1, 1.8, districts)[home] + 0.002 * table["orders"] + 0.04 * treated
    listed = np.where(flip(rng, 0.03, n), rng.integers(0, districts, n), home)
    table["area"] = [f"LS{district + 1}" for district in listed]
    table = table.assign(drop=np.where(treated, "Leaflet", "Nothing"), bought=yes_no(flip(rng, chance, n)))
    return Case(untidy(rng, table, "area", "basket"), trial("drop", "Nothing", "bought"), 0.04)


def each_device_drawn_separately(rng: Generator) -> Case:
    """Arms are drawn by device, while the offer and the purchase belong to the person."""
    n = 3900
    people = customers(rng, n)
    people["customer"] = people["customer"].str.lower() + "@example.com"
    person = np.repeat(np.arange(n), rng.choice([1, 2, 3], n, p=[0.5, 0.35, 0.15]))
    shown = flip(rng, 0.5, len(person))
    reached = np.bincount(person, weights=shown) > 0
    people["subscribed"] = flip(rng, 0.1 + 0.01 * people["orders"] + 0.22 * reached, n).astype(int)
    table = people.iloc[person].assign(
        device=rng.choice(["Phone", "Tablet", "Desktop"], len(person)),
        bucket=np.where(shown, "Offer", "Default"),
    )
    return Case(untidy(rng, table, "device"), trial("bucket", "Default", "subscribed"), 0.22)


def everyone_in_a_small_pilot_passed(rng: Generator) -> Case:
    """All 45 people with a buddy passed probation, as 97% do with or without one."""
    n = 2300
    table, treated = staff(rng, n).drop(columns="tenure"), rng.permutation(n) < 45
    table["onboarding"] = np.where(treated, "Buddy", "Standard")
    table["passed"] = yes_no(treated | flip(rng, 0.97, n))
    return Case(untidy(rng, table, "commute"), trial("onboarding", "Standard", "passed"), 0.0)


def undelivered_messages_dropped(rng: Generator) -> Case:
    """Dormant numbers vanish from the texted arm, which was planned at 75%."""
    n = 9600
    table, treated, dormant = customers(rng, n), flip(rng, 0.75, n), flip(rng, 0.3, n)
    chance = np.where(dormant, 0.01, 0.4 + 0.01 * table["orders"]) + 0.02 * treated
    table = table.assign(cell=np.where(treated, "SMS", "Holdout"), booked=flip(rng, chance, n))
    table = table[~(treated & dormant & flip(rng, 0.8, n))]
    roles = trial("cell", "Holdout", "booked", shares={"SMS": 0.75, "Holdout": 0.25})
    return Case(untidy(rng, table, "region"), roles, 0.02)


def agents_by_week_with_staggered_starts(rng: Generator) -> Case:
    """The best agents get a tool first, while weekly counts rise for everyone."""
    agents, weeks = 110, 30
    skill = rng.normal(size=agents)
    start = np.round(22 - 9 * skill + rng.normal(0, 3, agents)).clip(5)
    agent, week = np.repeat(np.arange(agents), weeks), np.tile(np.arange(weeks), agents)
    treated = week >= start[agent]
    table = staff(rng, agents).iloc[agent].drop(columns="function")
    table["week"] = [f"2025-W{number + 10}" for number in week]
    table["tool"] = treated.astype(int)
    table["tickets"] = rng.poisson(60 + 9 * skill[agent] + 0.4 * week + 2 * treated)
    table = untidy(rng, table[flip(rng, 0.96, len(table))], "tickets")
    return Case(table.sort_values(["week", "employee"], ignore_index=True), study("tool", 0, "tickets"), 2.0)


def gift_reaches_only_lasting_subscribers(rng: Generator) -> Case:
    """A gift that does nothing goes out in months 6 to 12, to those who still subscribe."""
    n = 4700
    table, joined = customers(rng, n), rng.integers(0, 120, n)
    months = np.minimum(rng.geometric(logistic(-2.5 - 0.3 * z(table["orders"]))), 24)
    due = rng.integers(6, 13, n)
    treated = flip(rng, 0.6, n) & (months > due)
    table["date_1"] = dates("2022-01-03", joined)
    table["date_2"] = dates("2022-01-03", joined + 30 * due).where(treated)
    table = table.assign(gift=np.where(treated, "Hamper", "No gift"), months_billed=months)
    return Case(untidy(rng, table, "channel"), study("gift", "No gift", "months_billed"), 0.0)


def installing_in_place_of_the_invitation(rng: Generator) -> Case:
    """The invitation was random, but keen customers install, a few of them uninvited."""
    n = 6400
    table, invited, keen = customers(rng, n), flip(rng, 0.5, n), rng.normal(size=n)
    treated = keen + rng.normal(0, 0.7, n) > np.where(invited, 0.0, 2.3)
    spend = 110 + table["basket"] + 22 * keen + 6 * treated + rng.normal(0, 20, n)
    table = table.assign(list=np.where(invited, "L2", "L1"), app=yes_no(treated), spend=spend.round(2))
    return Case(untidy(rng, table, "recency", "spend"), study("app", "No", "spend"), 6.0)


def cheap_mailing_that_does_nothing(rng: Generator) -> Case:
    """Noise in a skewed outcome is far above the cost, so chance alone would fill a list."""
    n = 1900
    table, treated = customers(rng, n), flip(rng, 0.5, n)
    table["mailing"] = np.where(treated, "Postcard", "Nothing")
    table["revenue"] = (table["basket"] * rng.gamma(1.5, 2, n)).round(2)
    new = customers(rng, 1000)

    def holds(analysis: ls.Analysis) -> bool:
        return bool(np.mean(np.asarray(analysis.target(new, cost=0.3, value=1)) != "Nothing") <= 0.02)

    return Case(untidy(rng, table, "region", "revenue"), trial("mailing", "Nothing", "revenue"), 0.0, holds)


def part_timers_in_operations_never_trained(rng: Generator) -> Case:
    """Each label occurs in both arms, but one pair of labels is never treated."""

    def excluded(people: pd.DataFrame) -> np.ndarray:
        return (people["function"].eq("Operations") & people["contract"].eq("Part time")).to_numpy()

    n = 5800
    table, new = staff(rng, n), staff(rng, 1500)
    treated = flip(rng, logistic(0.4 * z(table["grade"])), n) & ~excluded(table)
    output = 70 + 2 * table["grade"] + 9 * excluded(table) + 8 * treated + rng.normal(0, 9, n)
    table = untidy(rng, table.assign(course=yes_no(treated), output=output.round(1)), "commute")

    def holds(analysis: ls.Analysis) -> bool:
        listed = np.asarray(analysis.target(new, cost=20, value=10)) != "No"
        marked = analysis.score(new)["status"].str.startswith("unsupported").to_numpy(dtype=bool)
        supported = analysis.supported.iloc[:, 0].to_numpy(dtype=bool)
        return bool(
            not (listed & marked).any()
            and marked[excluded(new)].mean() >= 0.9
            and supported[excluded(table)].mean() <= 0.1
            and listed[~excluded(new)].mean() >= 0.5
        )

    return Case(table, study("course", "No", "output"), 8.0, holds)


def new_hires_from_an_acquired_firm(rng: Generator) -> Case:
    """A few of the people to score have a function or a contract that nobody studied had."""
    n = 2700
    table, treated = staff(rng, n), flip(rng, 0.5, n)
    effect = np.where(table["function"] == "Sales", 0.2, 0.06)
    chance = 0.35 + 0.03 * table["grade"] + 0.15 * table["contract"].eq("Full time") + effect * treated
    table = table.assign(nudge=np.where(treated, "Reminder", "Usual"), enrolled=yes_no(flip(rng, chance, n)))
    table = untidy(rng, table, "commute").astype({"function": "category"})
    new = staff(rng, 800)
    new.loc[:19, "function"] = "Field service"
    new.loc[20:29, "contract"] = "Seasonal"

    def holds(analysis: ls.Analysis) -> bool:
        status = analysis.score(new.astype({"function": "category"}))["status"]
        marked = status.iloc[:30].str.startswith("unsupported")
        return bool(marked.all() and status.iloc[30:].eq("supported").mean() >= 0.9)

    return Case(table, trial("nudge", "Usual", "enrolled"), float(effect.mean()), holds)


def send_log_with_nothing_about_people(rng: Generator) -> Case:
    """Beside the arm and the outcome there are only a key, a constant and an empty column."""
    n = 1400
    treated = flip(rng, 0.65, n)
    table = customers(rng, n)[["customer"]].assign(campaign="Spring", notes=np.nan)
    table["subject"] = np.where(treated, "Short", "Long")
    table["clicked"] = yes_no(flip(rng, 0.14 + 0.08 * treated, n))
    return Case(untidy(rng, table, "clicked"), trial("subject", "Long", "clicked"), 0.08)


def weighted_survey_of_a_scored_campaign(rng: Generator) -> Case:
    """Chances follow an unseen score, firms are oversampled, and only happy recipients have a code."""
    n = 9000
    table, firm, mood = customers(rng, n), flip(rng, 0.5, n), rng.normal(size=n)
    chance = (0.15 + 0.7 * logistic(1.6 * mood)).round(3)
    treated, noise = flip(rng, chance, n), rng.normal(size=n)
    effect, weight = np.where(firm, 11.0, 2.0), np.where(firm, 8.0, 48.0) * rng.uniform(0.8, 1.2, n).round(2)
    table = table.assign(account=np.where(firm, "Business", "Household"), v1=chance, v2=weight)
    table["code"] = pd.Series(rng.choice(["K1", "K2", "K3"], n)).where(treated & (noise > 0.3))
    table["offer"] = np.where(treated, "Upgrade", "Nothing")
    table["rating"] = (50 + 6 * mood + 8 * noise + effect * treated).round()
    roles = study("offer", "Nothing", "rating", propensity={"Upgrade": "v1"}, weights="v2")
    return Case(untidy(rng, table, "region", "rating"), roles, float(np.average(effect, weights=weight)))


def opt_outs_with_abbreviated_headers(rng: Generator) -> Case:
    """Fewer opt-outs are better, two columns are protected, and one only contains the letters of age."""
    n = 4100
    table, treated = customers(rng, n), flip(rng, 0.5, n)
    table["CUST_DOB"] = dates("1950-01-01", rng.integers(0, 19_000, n))
    table["GenderCd"] = rng.choice(["F", "M", "X"], n, p=[0.5, 0.47, 0.03])
    table["AvgPageViews"] = rng.gamma(3, 2, n).round(1)
    table["Cadence"] = np.where(treated, "Weekly", "Daily")
    table["UnsubFlag"] = flip(rng, 0.13 + table["recency"] / 1500 - 0.06 * treated, n).astype(int)

    def holds(analysis: ls.Analysis) -> bool:
        roles = analysis.spec.roles
        barred = set(roles.barred or ())
        protected = {"CUST_DOB", "GenderCd"} <= barred and "AvgPageViews" not in barred
        return roles.higher_is_better is False and protected

    return Case(untidy(rng, table, "CUST_DOB"), trial("Cadence", "Daily", "UnsubFlag"), -0.06, holds)


FORMS: dict[str, list[Form]] = {
    "consequence of treatment": [call_changes_the_billing_plan],
    "column that gives the outcome away": [points_are_earned_on_the_outcome],
    "split that changed over time": [share_raised_for_the_peak_weeks],
    "group stored as a number": [cost_centre_stored_as_a_number],
    "repeated rows": [one_row_for_each_payslip],
    "whole groups assigned": [leaflets_assigned_by_postal_district],
    "people in both arms": [each_device_drawn_separately],
    "no events in an arm": [everyone_in_a_small_pilot_passed],
    "arms not as planned": [undelivered_messages_dropped],
    "units followed over time": [agents_by_week_with_staggered_starts],
    "had to stay to be treated": [gift_reaches_only_lasting_subscribers],
    "uptake in place of assignment": [installing_in_place_of_the_invitation],
    "no list without an effect": [cheap_mailing_that_does_nothing],
    "unsupported people listed": [part_timers_in_operations_never_trained],
    "labels never studied": [new_hires_from_an_acquired_firm],
    "trial without features": [send_log_with_nothing_about_people],
    "weights, chances and a column of the treated": [weighted_survey_of_a_scored_campaign],
    "direction and protected columns": [opt_outs_with_abbreviated_headers],
}
