"""Dates as the outcome or the treatment, and before-and-after comparisons."""

import io

import numpy as np
import pandas as pd
import pytest

import liftscope as ls
from liftscope.simulate.panels import stores

QUICK = {"method": "r", "base": "linear"}
PANEL = {"treatment": "promotion", "control": 0, "outcome": "sales", "id": "store", "time": "month", **QUICK}
FIRST = pd.Timestamp("2025-01-01")


def covers(analysis, truth):
    found = analysis.average_effects.iloc[0]
    return abs(found.estimate - truth) < 3 * found.se


def test_an_event_counts_only_for_those_followed_through_its_window():
    staff = pd.DataFrame(
        [
            ("2024-01-01", "2024-12-30", 1),
            ("2024-01-01", "2024-12-31", 0),
            ("2024-01-01", None, 0),
            ("2024-01-01", "9999-12-31", 0),
            ("2024-01-01", "2023-12-31", np.nan),
            ("2025-01-01", None, 0),
            ("2025-01-02", "2025-02-01", np.nan),
            (None, None, np.nan),
        ],
        columns=["hired", "left_on", "expected"],
    )
    found = ls.happened_within(staff, "left_on", start="hired", days=365, until="2025-12-31")
    np.testing.assert_array_equal(found, staff.expected)


def courses(*, hired_over=1, rows=4000):
    """The course does nothing, and people must stay until it."""
    random = np.random.default_rng(0)
    hired, stays = random.integers(hired_over, size=rows), random.exponential(600, rows).round()
    waits = np.where(random.random(rows) < 0.6, random.integers(300, size=rows), np.inf)

    def dates(days, happens):
        return FIRST + pd.to_timedelta(
            np.where(happens & (hired + days < 364 + hired_over), hired + days, np.nan), "D"
        )

    table = pd.DataFrame(
        {"a": random.normal(size=rows), "b": dates(waits, waits < stays), "c": dates(stays, True)}
    )
    table = table.assign(took=table.b.notna() * 1, left=table.c.notna() * 1)
    return table.assign(d=dates(0, True)) if hired_over > 1 else table


@pytest.mark.parametrize("hired_over", [1, 700])
def test_a_landmark_finds_no_effect_of_a_course_that_people_had_to_stay_for(hired_over):
    analysis = ls.analyze(courses(hired_over=hired_over), treatment="b", outcome="c", **QUICK)
    assert covers(analysis, 0)
    assert not {"took", "left"} & set(analysis.spec.roles.features)
    last = analysis.over_time.iloc[-1]
    assert last.control - last.treated == pytest.approx(analysis.average_effects.estimate.item())
    assert analysis.over_time.iloc[0][["treated", "control"]].tolist() == [1, 1]


@pytest.mark.parametrize(("treatment", "outcome"), [("took", "left"), ("b", "left"), ("took", "c")])
def test_saying_that_people_had_to_stay_leads_to_the_landmark(treatment, outcome):
    roles = {"treatment": treatment, "control": 0, "outcome": outcome, "start": "2025-01-01", **QUICK}
    with pytest.raises(ls.Question) as asked:
        ls.analyze(courses(), **roles)
    assert asked.value.setting == "had_to_stay"
    assert covers(ls.analyze(courses(), **roles, had_to_stay="yes"), 0)


def by_hand(table):
    """Callaway and Sant'Anna's estimate without features, a cell at a time."""
    wide = table.pivot(index="store", columns="month", values="sales")
    first = table[table.promotion == 1].groupby("store").month.min().reindex(wide.index, fill_value=99)
    gains = []
    for store, start in first[first.between(1, 98)].items():
        for month in wide.columns[start:]:
            change = wide[month] - wide[start - 1]
            if change[first > month].count() >= 3:
                gains.append(change[store] - change[first > month].mean())
    return np.nanmean(gains)


@pytest.mark.parametrize("design", [{}, {"never": 0}, {"missing": 0.15}, {"starts": (0, 4)}])
def test_staggered_starts_agree_with_a_slow_reference(design):
    table = stores(80, **design)[0].sample(frac=1, random_state=0)
    analysis = ls.analyze(table, **PANEL, features=[], pre_trend="none")
    assert analysis.average_effects.estimate.item() == pytest.approx(by_hand(table))


def test_features_mend_a_trend_that_follows_them_and_show_who_responds():
    table, truth = stores(1500, trend=1)
    analysis = ls.analyze(table, **PANEL)
    assert covers(analysis, truth)
    before = analysis.over_time.query("lag < 0")
    assert (before.estimate.abs() <= 3.5 * before.se).all()
    assert "size" in analysis.segments.rule.iloc[0]
    chosen = analysis.target(cost=3.5, value=1) == 1
    assert len(chosen) == 1500
    assert table["size"][chosen.index[chosen]].mean() > table["size"][chosen.index[~chosen]].mean() + 1
    analysis.save(file := io.BytesIO())
    pd.testing.assert_frame_equal(ls.load(file).over_time, analysis.over_time)


@pytest.mark.parametrize("answer", ["continues", "passing"])
def test_a_gap_that_moved_before_the_start_is_asked_about(answer):
    table, truth = stores(600, starts=(6,))
    chosen = table.groupby("store").promotion.transform("max")
    table["sales"] += chosen * (table.month if answer == "continues" else -5 * (table.month == 5))
    with pytest.raises(ls.Question) as asked:
        ls.analyze(table, **PANEL)
    assert asked.value.setting == "pre_trend"
    assert covers(ls.analyze(table, **PANEL, pre_trend=answer), truth)


def test_the_treatment_and_the_periods_can_be_written_in_several_ways():
    table = stores(60, starts=(6,))[0]
    chosen = table.groupby("store").promotion.transform("max")
    months = pd.date_range("2025-06-01", periods=10, freq="MS")[table.month]
    ways = [
        (table.assign(promotion=chosen), {"start": 6}),
        (table.assign(month=months.strftime("%b %Y")), {}),
        (table.assign(month="Week " + (table.month + 5).astype(str)), {}),
        (
            table.assign(
                month=months, promotion=pd.Series(pd.Timestamp("2025-12-01"), table.index).where(chosen > 0)
            ),
            {},
        ),
        (table.assign(month=months + pd.offsets.MonthEnd(), promotion=chosen), {"start": "2025-12-01"}),
        (table.assign(month=months.strftime("%b")), {}),
        (table.assign(month="Week " + (table.month - 6).astype(str)), {}),
    ]
    expected = by_hand(table)
    for other, more in ways:
        assert ls.analyze(
            other, **PANEL, **more, features=[]
        ).average_effects.estimate.item() == pytest.approx(expected)
    with pytest.raises(ls.Question, match="in which 'month' it began"):
        ls.analyze(ways[0][0], **PANEL)


@pytest.mark.parametrize("named_by", [0, 6], ids=["first day", "last day"])
def test_a_start_within_a_week_does_not_dilute_the_effect(named_by):
    store, week = np.divmod(np.arange(400), 10)
    treated_days = np.clip(7 * (week + 1) - 35, 0, 7) * (store % 2)
    table = pd.DataFrame({"store": store, "month": FIRST + pd.to_timedelta(7 * week + named_by, "D")})
    table["promotion"] = pd.Series(FIRST + pd.Timedelta(days=35), table.index).where(store % 2 > 0)
    table["sales"] = store + treated_days + np.random.default_rng(0).normal(0, 0.1, 400)
    assert covers(ls.analyze(table, **PANEL, features=[]), 7)
