"""Event windows and joins, held to slow references."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import liftscope as ls
from liftscope.study.id_matching import likely_ids

DAY, FIRST = pd.Timedelta(days=1), pd.Timestamp("2025-01-01")
SPELLINGS = [str, str.upper, " {} ".format]
seeded = settings(max_examples=60, derandomize=True, deadline=None)


def maybe(values):
    return st.one_of(st.none(), values, values, values)


def on_day(days):
    return pd.Series([None if day is None else FIRST + day * DAY for day in days], dtype="datetime64[us]")


@seeded
@given(
    st.lists(st.tuples(st.integers(0, 6), maybe(st.integers(-5, 60))), min_size=1, max_size=8),
    st.lists(
        st.tuples(
            maybe(st.integers(0, 8)),
            st.sampled_from(SPELLINGS),
            maybe(st.integers(0, 50)),
            st.integers(-9, 99),
        ),
        max_size=30,
    ),
    st.integers(1, 30),
)
def test_windows_agree_with_a_loop_and_account_for_every_event(people, events, days):
    events = [(people[0][0], str, 0, 1), *events]
    table = pd.DataFrame({"id": [f"c{one}" for one, _ in people], "sent": on_day(day for _, day in people)})
    ids = [None if one is None else spell(f"c{one}") for one, spell, *_ in events]
    log = pd.DataFrame(
        {"id": ids, "day": on_day(one[2] for one in events), "paid": [one[3] for one in events]}
    )
    span = {"since": "2025-01-01", "until": FIRST + 50 * DAY}
    found = ls.add_events(
        table, log, on="id", date="day", start="sent", days=days, amounts=["paid"], repeated="keep", **span
    )
    for (person, start), row in zip(people, found.itertuples(), strict=True):
        if start is None or start < 0 or start + days > 51:
            assert np.isnan([row.count_after, row.paid_after, row.any_after]).all()
            continue
        own = [(day, paid) for one, _, day, paid in events if one == person and day is not None]
        within = [paid for day, paid in own if start <= day < start + days]
        assert (row.count_after, row.paid_after, row.any_after) == (len(within), sum(within), bool(within))
        if before := [(day, paid) for day, paid in own if day < start]:
            assert (row.count_before, row.paid_before) == (len(before), sum(paid for _, paid in before))
            assert row.days_since_last == start - max(before)[0]
    lines = found.attrs["reading"]["events"][0]["lines"].values()
    assert np.sum(list(lines), axis=0).tolist() == [len(log), log.paid.sum()]


@seeded
@given(
    st.lists(st.integers(0, 9), min_size=1, max_size=8, unique=True),
    st.lists(st.tuples(st.integers(0, 12), st.sampled_from(["{}", "{:04}", " {}"])), max_size=12),
    st.sampled_from(["drop", "keep-first", "keep-second", "keep-both"]),
    st.sampled_from(["first", "last", "sum", "drop"]),
)
def test_a_join_agrees_with_a_loop(people, orders, unmatched, repeated):
    orders = [(people[0], "{}"), *orders]
    spelling = dict(orders)
    first = pd.DataFrame({"id": people, "age": [20 + one for one in people]})
    second = pd.DataFrame(
        {"id": [spelling[one].format(one) for one, _ in orders], "paid": 2 ** np.arange(len(orders))}
    )
    paid = {one: [2**at for at, (own, _) in enumerate(orders) if own == one] for one, _ in orders}
    ids = {"drop": paid.keys() & people, "keep-first": set(people), "keep-second": set(paid)}
    rule = {"first": min, "last": max, "sum": sum, "drop": sum}[repeated]
    expected = {
        one: (20 + one if one in people else 0, rule(paid.get(one, [0])))
        for one in ids.get(unmatched, paid.keys() | people)
        if repeated != "drop" or len(paid.get(one, ())) < 2
    }
    found = ls.join(first, second, on="id", unmatched=unmatched, repeated=repeated).fillna(
        {"age": 0, "paid": 0}
    )
    assert len(found) == len(expected)
    assert {int(row.id): (row.age, row.paid) for row in found.itertuples()} == expected


@pytest.fixture
def people():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {"id": np.arange(1001, 1601), "mailed": np.arange(600) % 2, "age": random.integers(18, 80, 600)}
    )


@pytest.fixture
def orders(people):
    random = np.random.default_rng(1)
    log = pd.DataFrame({"order": np.arange(1101, 1501), "customer": random.choice(people.id, 400)})
    return log.assign(
        day=on_day(random.integers(60, size=400).tolist()), paid=random.gamma(2, 20, 400).round(2)
    )


PAIR = {"on": "id", "second_on": "customer"}
SUMMED = {**PAIR, "unmatched": "keep-first", "repeated": "sum"}
WINDOW = {**PAIR, "date": "day", "amounts": ["paid"]}
ROLES = {"treatment": "mailed", "control": 0, "method": "t", "base": "linear"}


def test_a_list_of_people_is_never_added_up(people, orders):
    doubled = pd.concat([people, people.head(3)])
    pd.testing.assert_frame_equal(ls.join(doubled, orders, **SUMMED), ls.join(people, orders, **SUMMED))
    with pytest.raises(ls.InputError, match="list of people"):
        ls.join(pd.concat([people, people.head(3).assign(age=1)]), orders, **SUMMED)


def test_one_address_in_two_spellings_leaves_the_others_matched():
    people = pd.DataFrame({"email": ["a@example.org", "b@example.org"]})
    log = pd.DataFrame({"email": ["A@example.org", "a@example.org", "B@example.org"], "paid": [1, 2, 4]})
    assert ls.join(people, log, on="email", repeated="sum").paid.tolist() == [3, 4]


def test_ids_whose_case_counts_are_not_merged():
    people = pd.DataFrame({"id": ["003aB1", "003cD2"]})
    log = pd.DataFrame({"id": ["003aB1", "003Ab1", "003cD2"]})
    assert ls.add_events(people, log, on="id").count_after.tolist() == [1, 1]


def test_the_id_is_not_paired_with_a_logs_own_numbers(people, orders):
    assert likely_ids(people.rename(columns={"id": "Customer No"}), orders) == ("Customer No", "customer")


def test_blanks_from_a_join_are_asked_about_despite_refunds(people, orders):
    table = ls.join(people, pd.concat([orders, orders.head(250).assign(paid=-orders.paid)]), **SUMMED)
    with pytest.raises(ls.Question) as asked:
        ls.analyze(table, **ROLES, outcome="paid", features=["age"])
    assert asked.value.setting == "blank_outcome"
    analysis = ls.analyze(table, **ROLES, outcome="paid", blank_outcome="zero", randomized=True)
    assert analysis.spec.roles.features == ("age",)


def test_a_filter_on_the_log_cannot_follow_its_sum(people, orders):
    with pytest.raises(ls.InputError, match="before its rows are added up"):
        ls.filter_rows(ls.join(people, orders, **SUMMED), "day", at_most="2025-01-31")


def test_an_open_window_is_never_zero_and_a_stray_date_does_not_close_it(people, orders):
    orders.loc[0, "day"] = pd.Timestamp("2035-01-01")
    late = people.id > 1500
    table = ls.add_events(
        people.assign(sent=on_day(np.where(late, 45, 10).tolist())), orders, **WINDOW, start="sent", days=30
    )
    assert table.paid_after.isna().equals(late)
    analysis = ls.analyze(table, **ROLES, outcome="paid_after", blank_outcome="zero")
    assert analysis.result.design.rows == 500
    assert not {"count_after", "any_after"} & set(analysis.spec.roles.features)


def test_those_without_a_start_get_one_whatever_the_rows_order(people, orders):
    people["sent"] = on_day([10 + one % 9 if one % 2 else None for one in range(600)])
    window = {**WINDOW, "start": "sent", "days": 30}
    with pytest.raises(ls.InputError, match="drawn"):
        ls.analyze(
            ls.add_events(people, orders, **window), **ROLES, outcome="paid_after", blank_outcome="zero"
        )
    one, other = (
        ls.add_events(table, orders, **window, blank_start="drawn") for table in (people, people[::-1])
    )
    assert one.paid_after.notna().all()
    assert one.paid_after.equals(other.paid_after[::-1])


@pytest.mark.parametrize("setting", ["repeated", "refunds"])
def test_overlapping_exports_and_unsigned_refunds_are_asked_about(people, orders, setting):
    orders["kind"] = "Sale"
    more, answer, left = {
        "repeated": (orders.head(100), "once", orders),
        "refunds": (orders.head(100).assign(kind="Refund"), "subtract", orders[100:]),
    }[setting]
    log = pd.concat([orders, more])
    with pytest.raises(ls.Question) as asked:
        ls.add_events(people, log, **PAIR, amounts=["paid"])
    assert asked.value.setting == setting
    found = ls.add_events(people, log, **PAIR, amounts=["paid"], **{setting: answer})
    assert found.paid_after.sum() == pytest.approx(left.paid.sum())


def test_copies_are_found_across_stacked_exports_and_returning_customers_are_no_refunds(people, orders):
    log = ls.stack({"May": orders[:300], "June": orders[200:]}).assign(kind="Returning")
    with pytest.raises(ls.Question, match="identical"):
        ls.add_events(people, log, **PAIR)
    found = ls.add_events(people, log, **PAIR, amounts=["paid"], repeated="once", refunds="subtract")
    assert found.paid_after.sum() == pytest.approx(orders.paid.sum())
