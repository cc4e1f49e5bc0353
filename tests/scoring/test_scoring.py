import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import liftscope as ls
from liftscope.policy.allocation import Gains, allocate, choose
from liftscope.policy.prices import Prices
from liftscope.policy.shortlist import Shortlist, merge
from liftscope.scoring import scorer as scoring
from liftscope.scoring.scorer import score_file


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(scoring, "MOST_BATCH_ROWS", 400)


@pytest.mark.parametrize("terms", [{}, {"cost": {"A": 1, "B": 0.4}, "budget": 150}, {"head_count": 77}])
def test_a_streamed_file_scores_as_the_table_does_in_memory(analysis, people, terms, small_batches, tmp_path):
    people[people.columns[::-1]].to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    scorer, steps = (
        analysis.with_terms(**terms).scorer,
        [],
    )
    out = tmp_path / "out.csv"
    found = score_file(scorer, tmp_path / "new.csv", out, "csv", progress=lambda done, _: steps.append(done))
    scored = pd.read_csv(out)
    assert scored["id"].tolist() == people["id"].tolist()
    assert np.allclose(scored[["A", "B"]], analysis.predict(people)[["A", "B"]], atol=1e-6)
    assert (found.rows, found.unsupported) == (len(people), (people["region"] == "east").sum())
    assert steps == sorted(steps) and len(steps) >= 4 and steps[-1] == pytest.approx(1)
    if terms:
        assert scored["recommended_arm"].tolist() == analysis.target(people, **terms).tolist()
        assert scored["treat"].equals(analysis.score(people, **terms)["treat"])
        assert found.treated.total() == scored["treat"].sum() > 0


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 999), st.integers(0, 80), st.integers(1, 30))
def test_the_limit_is_shared_out_alike_however_the_file_is_cut(seed, budget, size):
    net = np.random.default_rng(seed).integers(-2, 4, (50, 2)).astype(float)  # full of ties
    gains = Gains(net, np.tile([1.0, 2.0], (50, 1)))
    terms = Prices(costs=(1.0, 2.0), on_redemption=(False, False), value=1, budget=budget)
    parts = [
        Shortlist.of(Gains(net[at : at + size], gains.cost[at : at + size]), terms, start=at)
        for at in range(0, 50, size)
    ]
    shortlist = merge(reversed(parts), terms)
    assert np.array_equal(choose(gains, terms, shortlist.cutoff), allocate(gains, terms))
    assert len(shortlist.rate) <= budget + 1


def test_memory_does_not_grow_with_the_file(analysis, people, monkeypatch, tmp_path):
    monkeypatch.setattr(scoring, "MOST_BATCH_ROWS", 3000)
    scorer, peaks = analysis.with_terms(head_count=50).scorer, []
    for copies in (4, 20):
        pd.concat([people] * copies).to_parquet(tmp_path / "new.parquet", index=False)
        tracemalloc.start()
        score_file(scorer, tmp_path / "new.parquet", tmp_path / "out.parquet", "parquet")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_other_columns_pass_through_unchanged_whatever_a_batch_holds(
    analysis, people, small_batches, tmp_path
):
    new = people.assign(id=np.arange(len(people)) + 2**60, note=["007"] * 500 + ["yes", "Yes"] * 500)
    new["x1"] = np.where(new.index < 400, 1, new["x1"])
    new.to_parquet(tmp_path / "new.parquet")
    score_file(analysis.scorer, tmp_path / "new.parquet", out := io.BytesIO(), "parquet")
    assert_frame_equal(pd.read_parquet(out)[list(new.columns)], new)


def test_a_new_file_is_read_by_the_studied_files_rules(people, roles, tmp_path):
    people.assign(x2=(people["x2"] * 1000).round()).to_csv(
        tmp_path / "old.csv", index=False, sep=";", decimal=","
    )
    table = ls.read_table(tmp_path / "old.csv", blanks=["-999"])
    analysis = ls.analyze(table, **roles, method="t", base="linear", blank_outcome="unknown")
    (tmp_path / "new.csv").write_text("id;x1;x2;x3;region\n01;1,250;1.250;-999;North \n")
    score_file(analysis.scorer, tmp_path / "new.csv", out := io.BytesIO(), "parquet")
    meant = pd.DataFrame({"x1": [1.25], "x2": [1250], "x3": [np.nan], "region": ["north"]})
    assert pd.read_parquet(out).loc[0, ["id", "A"]].tolist() == ["01", analysis.predict(meant).loc[0, "A"]]


def test_a_refusal_half_way_leaves_the_old_output_and_never_touches_the_input(
    analysis, people, small_batches, tmp_path
):
    new, out = tmp_path / "new.csv", tmp_path / "out.csv"
    people.assign(x1=people["x1"].astype(str).where(people.index < 800, "tall")).to_csv(new, index=False)
    out.write_text("old")
    with pytest.raises(ls.InputError, match="x1"):
        score_file(analysis.scorer, new, out, "csv")
    assert (out.read_text(), len(list(tmp_path.iterdir()))) == ("old", 2)
    (tmp_path / "link.csv").symlink_to(new)
    with pytest.raises(ls.InputError, match="overwrite an input"):
        score_file(analysis.scorer, new, tmp_path / "link.csv", "csv")


def test_people_like_those_studied_raise_no_warning(analysis, people):
    for seed, size in enumerate([1, 5, 30, 200, 1000]):
        assert analysis.differences(people.sample(size, random_state=seed)).empty


def test_the_columns_that_differ_are_named_and_so_is_a_new_label(analysis, people):
    new = people.assign(x1=people["x1"] + 1, x2=people["x2"].where(people.index % 3 > 0))
    new.loc[5, "region"] = "west"
    found = analysis.differences(new).set_index("column")
    assert list(found.index) == ["x1", "x2", "region"]
    assert "is over" in found.loc["x1", "message"] and "blank for 33%" in found.loc["x2", "message"]
    assert found.loc["region", "unseen"] == ("west",)
    assert analysis.score(new)["unseen_labels"].iloc[4:7].tolist() == ["", "region", ""]
    assert analysis.differences(people.assign(region="south"))["column"].tolist() == ["region"]
