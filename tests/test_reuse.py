import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import liftscope as ls
from liftscope.simulate import trial

QUICK = {"method": "t", "base": "linear", "seed": 3}
ROLES = {"treatment": "arm", "control": "control", "outcome": "outcome", "features": ["x1", "x2"]}


@pytest.fixture(autouse=True)
def in_the_files_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(code, **names):
    exec(code, names)
    return names


def prepared(file):
    table = ls.filter_rows(ls.read_table(file, blanks=["-999"], separator=";"), "x1", at_least=-1)
    return ls.merge_arms(ls.drop_arms(table, "arm", ["C"]), "arm", {'it\'s "any"': ["A", "B"]})


def write(file, seed):
    table = trial(300, columns=2, arms=4, seed=seed).table.assign(churn=[0, 0, 1] * 100)
    table.loc[::9, "x2"] = -999
    table.to_csv(file, index=False, sep=";")


def test_the_shown_python_repeats_the_reading_the_preparing_and_the_plan():
    write("it's.csv", 0)
    analysis = ls.analyze(prepared("it's.csv"), **ROLES, **QUICK, higher_is_better=False, randomized=True)
    analysis = analysis.with_terms(cost=0.1, value=2, head_count=40, smallest=20)
    again = run(analysis.python())
    assert_frame_equal(again["analysis"].effects, analysis.effects)
    assert again["analysis"].spec == analysis.spec
    assert again["chosen"].equals(analysis.target())


def test_the_shown_python_repeats_a_stack_and_a_join():
    table = trial(200, columns=2).table.rename_axis("id").reset_index()
    for arm, part in table.groupby("arm"):
        part[["id", "x1", "x2"]].to_csv(f"{arm}.csv", index=False)
    table[["id", "outcome"]].iloc[5:].to_excel("results.xlsx", sheet_name="May", index=False)
    stacked = ls.stack({arm: ls.read_table(f"{arm}.csv") for arm in ("control", "treated")}, column="arm")
    joined = ls.join(stacked, ls.read_table("results.xlsx", sheet="May"), on="id", unmatched="drop")
    analysis = ls.analyze(ls.filter_rows(joined, "x1", below=1), **ROLES, **QUICK)
    assert_frame_equal(run(analysis.python())["analysis"].effects, analysis.effects)


def test_the_shown_python_repeats_a_transfer_from_a_split_file():
    trial(240, columns=2).table.assign(site=["a", "b", "c"] * 80).to_csv("sites.csv", index=False)
    pilot, earlier = ls.split_table(ls.read_table("sites.csv"), "site", "b")
    sources = ls.fit_sources(earlier, **ROLES)
    analysis = ls.analyze(pilot, **ROLES, method="transfer", sources=sources, recipe="closest")
    assert_frame_equal(run(analysis.python())["analysis"].effects, analysis.effects)


def test_settings_carry_to_a_new_file_in_one_step():
    write("spring.csv", 0)
    write("autumn.csv", 1)
    ls.analyze(prepared("spring.csv"), **ROLES, **QUICK).save("spring.liftscope", rows=False)
    spring = ls.load("spring.liftscope")
    expected = ls.analyze(prepared("autumn.csv"), **ROLES, **QUICK)
    for data in ("autumn.csv", prepared("autumn.csv")):
        assert_frame_equal(spring.repeat(data).effects, expected.effects)


def test_another_outcome_drops_what_was_said_of_the_old_one():
    write("spring.csv", 0)
    roles = ROLES | {"features": ["x1", "churn"], "unit": "EUR"}
    sales = ls.analyze(prepared("spring.csv"), **roles, **QUICK)
    churn = sales.repeat("spring.csv", outcome="churn").result
    assert (churn.design.roles.features, churn.design.roles.unit) == (("x1",), "")
    assert not churn.design.roles.higher_is_better
    assert churn.settings == sales.result.settings
    with pytest.raises(ls.InputError, match="no column"):
        sales.repeat(pd.DataFrame({"x1": [1]}))


def test_a_last_row_is_never_carried_over_to_a_longer_file():
    table = trial(300, columns=2).table
    for name in ("export.csv", "next.csv"):
        table.to_csv(name, index=False)
    analysis = ls.analyze(ls.read_table("export.csv", last_row=101), **ROLES, **QUICK)
    assert analysis.repeat("next.csv").result.design.rows == 300
    with pytest.raises(ls.InputError, match="only as far as row 101"):
        analysis.repeat("export.csv")


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-16"])
def test_a_new_file_is_read_in_the_studied_files_code_page_unless_it_is_unicode(encoding):
    table = pd.DataFrame({"city": ["Москва", "Казань"] * 5, "age": range(10)})
    table.to_csv("studied.csv", index=False, encoding="cp1251")
    table.to_csv("new.csv", index=False, encoding=encoding)
    rules = ls.read_table("studied.csv", encoding="cp1251").attrs["reading"]
    batch, _ = next(ls.read_batches("new.csv", like=rules))
    assert list(ls.read_table("new.csv", like=rules).city) == list(batch.city) == list(table.city)


def test_the_script_for_a_table_from_no_file_runs_on_that_table():
    table = trial(300, columns=2, arms=3).table
    for made in (table, ls.merge_arms(ls.filter_rows(table, "x1", above=-1), "arm", {"Any": ["A", "B"]})):
        analysis = ls.analyze(made, **ROLES, **QUICK)
        assert "read_table" not in analysis.python()
        assert run(analysis.python(), table=table)["analysis"].spec == analysis.spec


@pytest.mark.parametrize(
    "edit", [lambda t: t[t["x1"] > 0], lambda t: t.assign(x2=t["x2"] ** 2), lambda t: t[::-1]]
)
def test_the_script_does_not_name_a_file_whose_table_was_changed_by_hand(edit):
    write("spring.csv", 0)
    table = edit(prepared("spring.csv"))
    analysis = ls.analyze(table, **ROLES, **QUICK)
    assert "read_table" not in analysis.python()
    assert_frame_equal(run(analysis.python(), table=table)["analysis"].effects, analysis.effects)


def test_the_script_fits_earlier_files_as_they_were_fitted_or_else_loads_them():
    for seed, name in enumerate("abc"):
        trial(120, columns=2, seed=seed).table.to_csv(f"{name}.csv", index=False)
    sources = ls.fit_sources({name: ls.read_table(f"{name}.csv") for name in "ab"}, **ROLES)
    ls.save_sources(sources, "sources.liftscope")
    for seed, call in ((0, "fit_sources"), (1, "load_sources")):
        analysis = ls.analyze(ls.read_table("c.csv"), **ROLES, method="transfer", sources=sources, seed=seed)
        assert call in analysis.python()
        assert_frame_equal(run(analysis.python())["analysis"].effects, analysis.effects)


def test_repeat_takes_a_file_for_each_of_a_join_and_keeps_the_terms():
    def joined(seed):
        table = trial(200, columns=2, seed=seed).table.rename_axis("id").reset_index()
        table.drop(columns="outcome").to_csv(f"people{seed}.csv", index=False)
        table[["id", "outcome"]][9:].to_csv(f"sales{seed}.csv", index=False)
        tables = (ls.read_table(f"{name}{seed}.csv") for name in ("people", "sales"))
        return ls.analyze(ls.join(*tables, on="id", unmatched="drop"), **ROLES, **QUICK).with_terms(
            cost=1, budget=9
        )

    first, second = joined(0), joined(1)
    again = first.repeat(["people1.csv", "sales1.csv"])
    assert_frame_equal(again.effects, second.effects)
    assert again.target().equals(second.target())
    with pytest.raises(ls.InputError, match="in place of each"):
        first.repeat(["people1.csv"] * 3)


@pytest.fixture
def priced():
    table = trial(400, columns=2, arms=3, size=2).table
    return ls.analyze(table, **ROLES, **QUICK).with_terms(cost={"A": 0.1, "B": 0.2}, value=2, budget=1)


def test_a_cost_in_a_call_starts_the_terms_afresh_and_another_term_amends_them(priced):
    bare = priced.with_terms(terms=None)
    assert priced.target(cost=0.1, value=2).equals(bare.target(cost=0.1, value=2))
    assert priced.target(budget=5).equals(bare.target(cost={"A": 0.1, "B": 0.2}, value=2, budget=5))


def test_costs_carry_over_for_the_arms_that_remain_and_never_for_a_new_one(priced):
    assert priced.repeat(ls.drop_arms(priced.people, "arm", ["B"])).spec.terms.cost == {"A": 0.1}
    assert priced.repeat(ls.merge_arms(priced.people, "arm", {"any": ["A", "B"]})).spec.terms is None


def test_a_split_transfer_is_repeated_on_its_pilot_alone_with_the_sources_that_it_has():
    trial(240, columns=2).table.assign(site=["a", "b", "c"] * 80).to_csv("sites.csv", index=False)
    pilot, earlier = ls.split_table(ls.read_table("sites.csv"), "site", "b")
    analysis = ls.analyze(pilot, **ROLES, method="transfer", sources=ls.fit_sources(earlier, **ROLES))
    assert_frame_equal(analysis.repeat(pilot).effects, analysis.effects)
    for table in (earlier["a"], pilot.assign(x1=pilot["x1"] + 1)):
        assert analysis.repeat(table).transfer.sources.network is analysis.transfer.sources.network


@pytest.mark.parametrize(
    "odd",
    [
        pd.array([[1, 2]] * 200, pd.ArrowDtype(pa.list_(pa.int64()))),
        pd.array([{"a": 1}] * 200, pd.ArrowDtype(pa.struct({"a": pa.int64()}))),
        pd.arrays.ArrowExtensionArray(pa.array(["a", "b"] * 100).dictionary_encode()),
        pd.array([b"\xff\x00"] * 200, object),
        pd.array(["\ud800"] * 200, object),
        pd.array([1, None] * 100, "Int64"),
        pd.date_range("2025-01-01", periods=200, tz="Europe/Berlin"),
    ],
    ids=["lists", "structs", "dictionary", "bytes", "surrogates", "nullable", "zoned"],
)
def test_a_column_without_a_role_can_hold_anything(odd):
    table = trial(200, columns=2).table
    analysis = ls.analyze(table.assign(odd=pd.Series(odd, dtype=odd.dtype)), **ROLES, **QUICK)
    analysis.save("odd.liftscope")
    assert_frame_equal(ls.load("odd.liftscope").effects, ls.analyze(table, **ROLES, **QUICK).effects)
