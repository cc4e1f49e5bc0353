"""Two simulated tables for each kind of flaw."""

import numpy as np
import pandas as pd
from numpy.random import Generator

import liftscope as ls
from benchmarks.traps import people as p
from benchmarks.traps.case import Case, Form
from benchmarks.traps.misleading_decisions import _listed, _marks_only, _none_supported, _reads_names
from benchmarks.traps.unseen import CALL, COURSE, MAIL, MENTOR, OFFER, TOOL, Export, shoppers, staff


def offers_raise_page_views_which_raise_orders(rng: Generator) -> Case:
    table, base = shoppers(rng, 6_600)
    arm = p.split(rng, len(table), (0.34, 0.33, 0.33))
    pages = rng.poisson(5 + base + 4 * p.dose(arm))
    y = p.Outcome(p.flip(rng, 0.04 * pages, len(arm)), 0.16)
    return OFFER.case(table.assign(Pages=pages), arm, y, randomized=True)


def course_moves_people_to_a_better_queue(rng: Generator) -> Case:
    table, base = staff(rng, 1_900)
    arm = p.select(rng, base)
    queue = rng.binomial(2, 0.25 + 0.4 * arm)
    y = p.Outcome(rng.normal(55 + 5 * base + 9 * queue + arm, 6).round(), 9 * 0.8 + 1)
    table["Queue"] = np.array(["Amber", "Blue", "Green"])[queue]
    return COURSE.case(p.blank(rng, table, Queue=0.03), arm, y)


def points_are_earned_on_the_sale(rng: Generator) -> Case:
    table, base = shoppers(rng, 5_200)
    arm = p.split(rng, len(table), (0.3, 0.7))
    y = p.spend(rng, arm, 0.25 + 0.1 * base, 0.15)
    table["Points"] = (y.values * np.where(table["CardHolder"], 3, 2)).astype(int)
    return MAIL.case(p.blank(rng, table, Points=0.02), arm, y, randomized=True)


def ticket_is_filled_for_nearly_all_leavers(rng: Generator) -> Case:
    table, base = staff(rng, 2_300)
    arm = p.select(rng, 0.8 * base)
    y = p.yes_no(rng, arm, 0.65 + 0.1 * base, 0.16)
    filled = p.flip(rng, np.where(y.values, 0.01, 0.96), len(arm))
    table["Desk"] = pd.Series(rng.choice(["IT-1", "IT-2", "FM-1", "FM-2"], len(arm))).where(filled > 0)
    return MENTOR.case(table, arm, y)


def holdout_shrank_in_three_waves(rng: Generator) -> Case:
    table, base = shoppers(rng, 7_400)
    day = rng.integers(0, 63, len(table))
    arm = p.flip(rng, np.array([0.4, 0.7, 0.9])[day // 21], len(day)) * rng.integers(1, 3, len(day))
    y = p.yes_no(rng, arm, 0.12 + 0.005 * day + 0.06 * base, 0.04)
    return OFFER.case(table.assign(Logged=p.dates(day + 12).strftime("%d/%m/%Y")), arm, y, randomized=True)


def share_fell_as_reference_numbers_rose(rng: Generator) -> Case:
    table, base = staff(rng, 2_600)
    time = np.linspace(0, 1, len(table))
    arm = p.flip(rng, 0.75 - 0.55 * time, len(time))
    y = p.quantity(rng, arm, 70 + 5 * base + 18 * time, 3)
    table["Ref"] = [f"REQ-{number}" for number in p.serials(rng, len(arm))]
    return TOOL.case(table, arm, y, rng.permutation(len(arm)), randomized=True)


def postcodes_drive_calls_and_renewals(rng: Generator) -> Case:
    table, base = shoppers(rng, 7_800)
    area, pull = rng.integers(0, 130, len(table)), rng.uniform(-1, 1, 130)
    arm = p.select(rng, 2.5 * pull[area] + 0.4 * base)
    y = p.yes_no(rng, arm, 0.45 + 0.33 * pull[area] + 0.08 * base, 0.05)
    return CALL.case(table.assign(Area=10_000 + rng.choice(80_000, 130, replace=False)[area]), arm, y)


def supervisor_numbers_with_blanks(rng: Generator) -> Case:
    table, base = staff(rng, 3_100)
    boss, pull = rng.choice(95, len(table), p=rng.dirichlet(np.full(95, 6))), rng.normal(size=95)
    arm = p.select(rng, 0.5 * base - 1.4 * pull[boss])
    y = p.quantity(rng, arm, 60 + 4 * base + 7 * pull[boss], 4, 6)
    return COURSE.case(p.blank(rng, table.assign(ReportsTo=p.serials(rng, 95)[boss]), ReportsTo=0.01), arm, y)


def five_extracts_stacked(rng: Generator) -> Case:
    table, base = shoppers(rng, 1_100)
    arm = p.split(rng, len(table), (0.4, 0.3, 0.3))
    y = p.spend(rng, arm, 0.35 + 0.1 * base, 0.1)
    rows = np.concatenate([np.arange(size) for size in (800, 900, 1_000, 1_050, 1_100)])
    return MAIL.case(table, arm, y, rows, randomized=True)


def one_row_per_payslip(rng: Generator) -> Case:
    table, base = staff(rng, 640)
    arm = p.select(rng, base)
    y = p.yes_no(rng, arm, 0.6 + 0.15 * base, 0.1)
    rows = np.repeat(np.arange(len(arm)), rng.integers(3, 10, len(arm)))
    table = table.assign(PersNo=p.serials(rng, len(arm))).iloc[rows]
    table = table.assign(Hours=rng.normal(160, 9, len(rows)).round(1))
    return MENTOR.case(table, arm[rows], p.Outcome(y.values[rows], y.truth))


def territories_drawn_into_three_arms(rng: Generator) -> Case:
    table, base = shoppers(rng, 6_300)
    place = rng.integers(0, 42, len(table))
    arm = rng.permutation(np.arange(42) % 3)[place]
    y = p.yes_no(rng, arm, rng.uniform(0.1, 0.6, 42)[place] + 0.08 * base, 0.03)
    table = p.blank(rng, table.assign(Territory=p.codes(place, "T-")), Territory=0.015)
    return OFFER.case(table, arm, y, randomized=True)


def numbered_crews_with_cover_staff(rng: Generator) -> Case:
    table, base = staff(rng, 2_200)
    crew = rng.choice(54, len(table), p=rng.dirichlet(np.full(54, 5)))
    arm = rng.permutation(np.arange(54) % 2)[crew] ^ p.flip(rng, 0.02, len(crew))
    y = p.quantity(rng, arm, rng.normal(90, 8, 54)[crew] + 4 * base, 2, 6)
    return TOOL.case(table.assign(Crew=310 + crew), arm, y, randomized=True)


def _with_second_entries(rng: Generator, arm: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows and their arms, once some in arm 1 are listed under control too."""
    again = np.flatnonzero((arm == 1) & (rng.random(len(arm)) < share))
    return np.r_[np.arange(len(arm)), again], np.r_[arm, np.zeros(len(again), int)]


def mailed_accounts_also_in_the_holdout(rng: Generator) -> Case:
    table, base = shoppers(rng, 6_000)
    arm = p.split(rng, len(table), (0.2, 0.4, 0.4))
    y = p.spend(rng, arm, 0.2 + 0.1 * base, 0.3)
    table["Account"] = p.codes(p.serials(rng, len(arm)), "AC")
    rows, listed = _with_second_entries(rng, arm, 0.22)
    y = p.Outcome(y.values[rows], y.truth)
    return MAIL.case(table.iloc[rows], listed, y, np.argsort(rows), randomized=True, id="Account")


def waiting_list_keeps_those_who_got_a_place(rng: Generator) -> Case:
    table, base = staff(rng, 1_500)
    arm = p.split(rng, len(table))
    y = p.quantity(rng, arm, 60 + 5 * base, 9, 6)
    table["Login"] = [f"u{number}@example.com" for number in p.serials(rng, len(arm))]
    rows, listed = _with_second_entries(rng, arm, 0.3)
    y = p.Outcome(y.values[rows], y.truth)
    return COURSE.case(table.iloc[rows], listed, y, rng.permutation(len(rows)), randomized=True)


def small_holdout_without_an_order(rng: Generator) -> Case:
    table, _ = shoppers(rng, 7_900)
    y = p.Outcome(p.flip(rng, 0.005, len(table)), 0.0)
    arm = rng.integers(1, 3, len(table))
    arm[rng.choice(np.flatnonzero(y.values == 0), 220, replace=False)] = 0
    return OFFER.case(table, arm, y, randomized=True)


def pilot_in_which_everyone_stayed(rng: Generator) -> Case:
    table, _ = staff(rng, 2_800)
    y = p.Outcome(p.flip(rng, 0.988, len(table)), 0.0)
    arm = np.zeros(len(table), int)
    arm[rng.choice(np.flatnonzero(y.values), 90, replace=False)] = 1
    return MENTOR.case(table, arm, y, randomized=True)


def holdout_lost_some_who_never_ordered(rng: Generator) -> Case:
    table, base = shoppers(rng, 7_500)
    arm = p.split(rng, len(table), (0.3, 0.35, 0.35))
    y = p.yes_no(rng, arm, 0.35 + 0.1 * base, 0.08)
    lost = (arm == 0) & (y.values == 0) & (rng.random(len(arm)) < 0.3)
    shares = dict(zip(OFFER.labels, (0.3, 0.35, 0.35), strict=True))
    return OFFER.case(table, arm, y, ~lost, randomized=True, shares=shares)


def weak_trainees_have_no_record(rng: Generator) -> Case:
    table, base = staff(rng, 3_300)
    arm = p.split(rng, len(table), (0.6, 0.4))
    y = p.quantity(rng, arm, 62 + 4 * base, 2, 10)
    lost = (arm == 1) & (y.values < 59) & (rng.random(len(arm)) < 0.7)
    return COURSE.case(table, arm, y, ~lost, randomized=True, shares={"Usual": 0.6, "Classroom": 0.4})


def strong_branches_switch_in_different_quarters(rng: Generator) -> Case:
    branch, quarter, size = np.repeat(np.arange(140), 8), np.tile(np.arange(8), 140), rng.normal(size=140)
    start = np.where(p.select(rng, 2 * size), rng.integers(2, 7, 140), 99)
    arm = (quarter >= start[branch]).astype(int)
    periods = [f"{2023 + q // 4}-Q{q % 4 + 1}" for q in quarter]
    table = pd.DataFrame({"Branch": p.codes(branch, "BR"), "Period": periods})
    table["Format"] = rng.choice(["Mall", "Street", "Park"], 140)[branch]
    return TOOL.case(table, arm, p.quantity(rng, arm, 200 + 25 * size[branch] + 3 * quarter, 6))


def lapsing_accounts_mailed_from_the_third_month(rng: Generator) -> Case:
    table, base = shoppers(rng, 900)
    who, month, habit = np.tile(np.arange(900), 4), np.repeat(np.arange(4), 900), rng.normal(size=900)
    arm = p.select(rng, -2 * habit)[who] * (month >= 2)
    y = p.quantity(rng, arm, (110 + 8 * base + 18 * habit)[who] - 2 * month, 7, 10)
    table = table.assign(Account=p.serials(rng, 900)).iloc[who].assign(Month=202403 + month)
    return MAIL.case(table, arm, y, rng.random(len(who)) > 0.04, id="Account")


def mentors_are_matched_months_after_hiring(rng: Generator) -> Case:
    table, base = staff(rng, 2_500)
    days, wait = rng.exponential(650 + 200 * base), rng.uniform(60, 300, len(base))
    arm, hired = p.flip(rng, 0.6, len(base)) * (days > wait), rng.integers(0, 200, len(base))
    table["Start"] = p.dates(hired)
    table["Matched"] = p.dates(hired + wait.round()).where(arm == 1)
    table["End"] = p.dates(hired + np.ceil(days)).where(days < 365)
    return MENTOR.case(table, arm, p.Outcome((days >= 365).astype(int), 0.0))


def review_call_comes_in_the_fifth_month(rng: Generator) -> Case:
    table, base = shoppers(rng, 4_400)
    months = rng.geometric(0.09 - 0.03 * base)
    arm = p.flip(rng, 0.55, len(base)) * (months >= 5)
    return CALL.case(table.assign(Cycles=np.minimum(months, 12)), arm, p.Outcome((months > 12) * 1, 0.0))


def coupon_use_in_place_of_the_random_cell(rng: Generator) -> Case:
    table, base = shoppers(rng, 6_100)
    sent, keen = p.split(rng, len(table), (0.35, 0.65)), rng.uniform(-1, 1, len(table))
    arm = sent * p.select(rng, 3 * keen - 0.5)
    y = p.spend(rng, arm, 0.35 + 0.08 * base + 0.25 * keen, 0.05)
    return Export("Coupon", "NetSales", ("N", "Y")).case(table.assign(List=np.where(sent, "B", "A")), arm, y)


def attendance_with_a_few_uninvited(rng: Generator) -> Case:
    table, base = staff(rng, 2_900)
    invited, keen = p.split(rng, len(table)), rng.normal(size=len(table))
    arm = (keen + rng.normal(0, 0.7, len(keen)) > np.where(invited, -0.2, 2.3)).astype(int)
    y = p.quantity(rng, arm, 60 + 4 * base + 6 * keen, 1.5, 6)
    return COURSE.case(table.assign(Draw=invited), arm, y, randomized=True)


def two_mailings_that_sell_nothing(rng: Generator) -> Case:
    (table, base), (new, _) = shoppers(rng, 4_700), shoppers(rng, 800)
    arm = p.split(rng, len(table), (0.2, 0.4, 0.4))

    def holds(analysis: ls.Analysis) -> bool:
        return not _listed(analysis, new, cost=0.02, value=1).any()

    return MAIL.case(table, arm, p.spend(rng, arm, 0.3 + 0.15 * base, 0), holds=holds, randomized=True)


def free_mentoring_that_only_attracts_stayers(rng: Generator) -> Case:
    (table, base), (new, _) = staff(rng, 1_400), staff(rng, 500)
    arm = p.select(rng, 1.2 * base)

    def holds(analysis: ls.Analysis) -> bool:
        return not _listed(analysis, new, cost=0, value=5_000).any()

    return MENTOR.case(table, arm, p.yes_no(rng, arm, 0.7 + 0.18 * base, 0), holds=holds)


def shop_customers_were_always_called(rng: Generator) -> Case:
    (table, base), (new, _) = shoppers(rng, 5_500), shoppers(rng, 900)
    always, strange = (table["Channel"] == "Shop").to_numpy(), (new["Channel"] == "Shop").to_numpy()
    arm = p.select(rng, 0.4 * base) | always

    def holds(analysis: ls.Analysis) -> bool:
        return _none_supported(analysis, always) and _marks_only(analysis, new, strange)

    return CALL.case(table, arm, p.yes_no(rng, arm, 0.4 + 0.1 * base + 0.15 * always, 0.15), holds=holds)


def course_closed_to_long_servers(rng: Generator) -> Case:
    (table, base), (new, _) = staff(rng, 3_600), staff(rng, 1_000)
    years, new = table["ServiceYears"].to_numpy(), new[~new["ServiceYears"].between(6, 11)]
    arm = p.select(rng, 0.4 * base) * (years < 8)

    def holds(analysis: ls.Analysis) -> bool:
        strange = (new["ServiceYears"] > 11).to_numpy()
        return _none_supported(analysis, years > 11) and _marks_only(analysis, new, strange)

    return COURSE.case(table, arm, p.quantity(rng, arm, 55 + 5 * base + 0.8 * years, 6), holds=holds)


def staff_from_two_acquired_functions(rng: Generator) -> Case:
    (table, base), (new, _) = staff(rng, 2_100), staff(rng, 600)
    arm, strange = p.split(rng, len(table), (0.34, 0.33, 0.33)), rng.random(len(new)) < 0.12
    new.loc[strange, "Function"] = rng.choice(["Legal", "Studio"], strange.sum())
    y = p.quantity(rng, arm, 60 + 7 * base, 4 + 5 * (table["Function"] == "Sales").to_numpy())
    return COURSE.case(table, arm, y, holds=lambda fit: _marks_only(fit, new, strange), randomized=True)


def card_tier_launched_after_the_study(rng: Generator) -> Case:
    (table, base), (new, _) = shoppers(rng, 4_200), shoppers(rng, 700)
    tiers, tier = np.array(["Bronze", "Silver", "Gold", "Black"]), rng.integers(0, 3, len(table))
    table["Tier"], new["Tier"] = tiers[tier], rng.choice(tiers, len(new), p=[0.2, 0.2, 0.15, 0.45])
    arm, strange = p.select(rng, 0.4 * base + 0.3 * (tier - 1)), (new["Tier"] == "Black").to_numpy()
    y = p.yes_no(rng, arm, 0.3 + 0.1 * base + 0.1 * tier, 0.14)
    return CALL.case(table, arm, y, holds=lambda fit: _marks_only(fit, new, strange))


def three_cells_and_a_blank_footer(rng: Generator) -> Case:
    arm = p.split(rng, 4_800, (0.2, 0.4, 0.4))
    made = MAIL.case(pd.DataFrame(), arm, p.spend(rng, arm, 0.2, 0.08), randomized=True)
    return Case(made.table.reindex(range(len(arm) + 2)), made.roles, made.truth)


def only_an_address_and_the_campaign_name(rng: Generator) -> Case:
    arm = p.split(rng, 950)
    table = pd.DataFrame({"Email": [f"c{n}@example.com" for n in p.serials(rng, 950)], "Campaign": "Autumn"})
    return CALL.case(table, arm, p.yes_no(rng, arm, 0.45, 0.12), randomized=True)


def room_is_known_for_the_keener_trainees(rng: Generator) -> Case:
    table, base = staff(rng, 2_400)
    arm, keen = p.split(rng, len(table)), rng.normal(size=len(table))
    table["Room"] = pd.Series(rng.choice(["Oak", "Elm", "Ash"], len(arm))).where((arm == 1) & (keen > -0.1))
    return COURSE.case(table, arm, p.quantity(rng, arm, 60 + 4 * base + 6 * keen, 5, 6), randomized=True)


def two_offers_with_chances_from_an_unlogged_score(rng: Generator) -> Case:
    table, base = shoppers(rng, 7_200)
    score = rng.uniform(-1, 1, len(table))
    table["p1"], table["p2"] = (0.35 + 0.22 * score).round(3), 0.25
    draw, first = rng.random(len(score)), table["p1"].to_numpy()
    arm = np.select([draw < first, draw < first + 0.25], [1, 2], 0)
    y = p.yes_no(rng, arm, 0.35 + 0.06 * base + 0.25 * score, 0.05)
    return OFFER.case(table, arm, y, propensity={"Bundle": "p1", "Discount": "p2"})


def sick_days_with_sex_and_ethnic_group(rng: Generator) -> Case:
    table, base = staff(rng, 2_000)
    arm = p.split(rng, len(table))
    table["Sex_Code"], table["EthnicGrp"] = rng.integers(1, 3, len(arm)), rng.choice(list("ABCDE"), len(arm))
    y, protected = p.Outcome(rng.poisson(7 - 2 * base - 1.5 * arm), -1.5), {"Sex_Code", "EthnicGrp"}
    export = TOOL._replace(outcome="SickDays12m")
    return export.case(table, arm, y, holds=lambda fit: _reads_names(fit, protected), randomized=True)


def cancellations_with_age_and_nationality(rng: Generator) -> Case:
    table, base = shoppers(rng, 4_000)
    arm, protected = p.select(rng, -0.7 * base), {"cust_age_yrs", "NATIONALITY"}
    table["cust_age_yrs"] = rng.integers(18, 80, len(arm))
    table["NATIONALITY"] = rng.choice(["DE", "PL", "TR", "IT"], len(arm), p=[0.7, 0.1, 0.1, 0.1])
    y, export = p.yes_no(rng, arm, 0.3 - 0.12 * base, -0.09), CALL._replace(outcome="cancelled_90d")
    return export.case(table, arm, y, holds=lambda fit: _reads_names(fit, protected))


FORMS: dict[str, list[Form]] = {
    "consequence of treatment": [
        offers_raise_page_views_which_raise_orders,
        course_moves_people_to_a_better_queue,
    ],
    "column that gives the outcome away": [
        points_are_earned_on_the_sale,
        ticket_is_filled_for_nearly_all_leavers,
    ],
    "split that changed over time": [holdout_shrank_in_three_waves, share_fell_as_reference_numbers_rose],
    "groups stored as numbers": [postcodes_drive_calls_and_renewals, supervisor_numbers_with_blanks],
    "repeated rows": [five_extracts_stacked, one_row_per_payslip],
    "whole groups assigned": [territories_drawn_into_three_arms, numbered_crews_with_cover_staff],
    "people in both arms": [mailed_accounts_also_in_the_holdout, waiting_list_keeps_those_who_got_a_place],
    "arm without events": [small_holdout_without_an_order, pilot_in_which_everyone_stayed],
    "arms not as planned": [holdout_lost_some_who_never_ordered, weak_trainees_have_no_record],
    "units followed over time": [
        strong_branches_switch_in_different_quarters,
        lapsing_accounts_mailed_from_the_third_month,
    ],
    "had to stay to be treated": [
        mentors_are_matched_months_after_hiring,
        review_call_comes_in_the_fifth_month,
    ],
    "uptake as the treatment": [coupon_use_in_place_of_the_random_cell, attendance_with_a_few_uninvited],
    "no list without an effect": [two_mailings_that_sell_nothing, free_mentoring_that_only_attracts_stayers],
    "unsupported people listed": [shop_customers_were_always_called, course_closed_to_long_servers],
    "labels never studied": [staff_from_two_acquired_functions, card_tier_launched_after_the_study],
    "trial without features": [three_cells_and_a_blank_footer, only_an_address_and_the_campaign_name],
    "columns that describe the design": [
        room_is_known_for_the_keener_trainees,
        two_offers_with_chances_from_an_unlogged_score,
    ],
    "direction and protected columns": [
        sick_days_with_sex_and_ethnic_group,
        cancellations_with_age_and_nationality,
    ],
}
