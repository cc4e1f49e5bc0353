"""Whichever way a table was saved, it is read back the same, and so gives the same analysis."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import liftscope as ls
from liftscope.io.reading import read_table
from liftscope.simulate.samples import SAMPLES
from liftscope.spec import Roles
from liftscope.study.combine import stack
from liftscope.study.joining import join
from liftscope.study.study import make_study

LABELS = [
    "None",
    "NA",
    "Offer",
    "Zoë",
    "a, b",
    "x; y",
    'the "best"',
    "O'Neil",
    "=1+1",
    "Total",
    "#1 pick",
    "50 % off",
]


@st.composite
def tables(draw):
    rows = draw(st.integers(8, 40))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))

    def some_blank(values):
        return pd.Series(values).mask((random.random(rows) < 0.1) & (np.arange(rows) > 1))

    def labels():
        chosen = ["Other", *draw(st.lists(st.sampled_from(LABELS), min_size=1, max_size=4, unique=True))]
        return pd.Series(np.resize(chosen, rows)).astype("category")

    days = pd.to_timedelta(np.append(0, random.integers(-9000, 900, rows - 1)), "D")
    amounts = random.normal(0, 10 ** draw(st.integers(0, 6)), rows).round(draw(st.integers(0, 4)))
    columns = {
        "arm": labels(),
        "Région": labels(),
        "amount (net)": some_blank(amounts),
        "orders": random.integers(0, 5000, rows),
        "joined": some_blank(pd.Timestamp("2024-01-31") + days).dt.as_unit("us"),
        "postcode": pd.Categorical(np.resize(["01234", "98765", "00501"], rows)),
        "bought": pd.Categorical(np.resize(draw(st.sampled_from([["yes", "no"], ["Sim", "Não"]])), rows)),
    }
    order = draw(st.permutations(list(columns)))
    return pd.DataFrame({"id": [f"{n:05}" for n in range(rows)]} | {name: columns[name] for name in order})


def assert_same(table, expected):
    assert table.columns.tolist() == expected.columns.tolist()
    for name in expected:
        if expected[name].dtype.kind in "ifM":
            pd.testing.assert_series_equal(table[name], expected[name], check_dtype=False, check_exact=True)
        else:
            assert table[name].astype("str").equals(expected[name].astype("str")), name


@settings(max_examples=6, derandomize=True, deadline=None, database=None)
@given(table=tables())
def test_any_table_comes_back_as_it_was_saved(saved, table):
    assert_same(read_table(saved(table)), table)


@pytest.fixture(scope="module", params=SAMPLES.values(), ids=SAMPLES)
def sample(request):
    return read_table(request.param.path).sample(400, random_state=0, ignore_index=True), request.param.roles


def assert_same_study(table, expected, roles):
    one, other = (make_study(rows, Roles(**roles)) for rows in (table, expected))
    assert one.design.arms == other.design.arms
    for part in ("x", "arm", "y"):
        np.testing.assert_array_equal(getattr(one, part), getattr(other, part))


def test_a_sample_is_the_same_study_however_it_was_saved(sample, saved):
    table, roles = sample
    assert_same_study(read_table(saved(table)), table, roles)


def test_a_sample_is_the_same_study_from_a_file_for_each_arm(sample, file):
    table, roles = sample
    arm = roles["treatment"]
    parts = {
        name: read_table(file(rows.drop(columns=arm).to_csv(index=False)))
        for name, rows in table.groupby(arm)
    }
    assert_same_study(stack(parts, column=arm), table.sort_values(arm, kind="stable"), roles)


def test_a_sample_is_the_same_study_with_its_outcomes_in_another_file(sample, file):
    table, roles = sample
    people = read_table(file(table.drop(columns=roles["outcome"]).to_csv(index=False)))
    outcomes = read_table(file(table[[roles["id"], roles["outcome"]]][::-1].to_csv(index=False, sep=";")))
    assert_same_study(join(people, outcomes, on=roles["id"]), table, roles)


def test_a_sample_gives_the_same_analysis_from_a_continental_export(sample, file):
    table, roles = sample
    export = table.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y").encode("utf-16")
    one, other = (
        ls.analyze(rows, **roles, method="t", base="linear") for rows in (table, read_table(file(export)))
    )
    pd.testing.assert_frame_equal(one.effects, other.effects)
    pd.testing.assert_frame_equal(one.average_effects, other.average_effects)
