import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import liftscope as ls
from liftscope.simulate import market, tasks, trial
from liftscope.transfer.learning_curve import learning_curve
from liftscope.transfer.pair_diagnostics import explain_pair


def transfer(study, sources, table=None, **options):
    table = study.table if table is None else table
    return ls.analyze(table, **study.roles, method="transfer", sources=sources, **options)


@pytest.fixture(scope="module")
def alone(pilot):
    return ls.analyze(pilot.table, **pilot.roles, method="tarnet")


def test_a_close_source_cuts_the_error_by_a_third_or_more(borrowed, alone, error):
    assert error(borrowed) < 0.67 * error(alone)
    assert borrowed.transfer.gains["alone"].on_outcomes == "better"
    assert set(borrowed.transfer.gains) == {"alone", "untouched", "pooled"}


def test_the_blend_borrows_from_the_sources_with_the_same_effects(borrowed):
    shares = borrowed.transfer.shares.sum(axis=1)
    assert shares[["near", "higher", "noisier"]].sum() > 0.6
    assert shares.sum() + borrowed.transfer.own_share == pytest.approx(1)


def test_misleading_sources_cost_little_and_leave_the_headline_alone(pilot, alone, error):
    tables = {str(at): market(1500, distance=at, baseline_distance=1, seed=5).table for at in (1.4, 2.0)}
    misled = transfer(pilot, ls.fit_sources(tables, **pilot.roles))
    assert error(misled) < 1.1 * error(alone)
    pd.testing.assert_frame_equal(misled.average_effects, alone.average_effects)
    assert misled.transfer.pooled_evidence.contradicted
    assert misled.borrowed is None


def test_the_second_answer_is_narrower_and_rests_on_the_close_studies(borrowed, pilot):
    alike, own = borrowed.transfer.pooled_evidence, borrowed.result.findings[0].average.effect
    second = alike.averages[0]
    assert set(alike.studies) <= {"near", "higher", "noisier"}
    assert second.low < pilot.effects["offer"].mean() < second.high
    assert second.high - second.low < own.high - own.low
    assert borrowed.borrowed.design.rows == 2000 * len(alike.studies)
    assert borrowed.borrowed.findings[0].heterogeneity.varies


def test_the_papers_recipe_fine_tunes_the_closest_source_only(pilot, sources):
    found = transfer(pilot, replace(sources, rows=None), recipe="closest").transfer
    assert found.shares["fine_tuned"].idxmax() == found.closest
    assert found.shares["fine_tuned"].sum() == pytest.approx(1)
    assert not found.shares["untouched"].any()


def test_a_source_picked_by_hand_is_the_only_one_used(pilot, sources):
    found = transfer(pilot, replace(sources, rows=None), source="Unrelated").transfer
    assert list(found.shares.index) == ["unrelated"]
    assert len(found.affinity) == 5


def test_exchanged_arms_give_the_targets_own_sign_and_a_check(pilot, sources, unseen):
    analysis = transfer(pilot, replace(sources, rows=None), tasks.flipped(pilot, 1.0))
    assert analysis.predict(unseen.table)["offer"].corr(unseen.effects["offer"]) < -0.8
    assert any(check.code == "arms_exchanged" and "near" in check.message for check in analysis.checks)


def test_sources_saved_without_rows_give_the_same_effects_and_say_what_is_missing(pilot, sources, borrowed):
    file = io.BytesIO()
    ls.save_sources(sources, file, rows=False)
    again = transfer(pilot, ls.load_sources(io.BytesIO(file.getvalue())))
    pd.testing.assert_frame_equal(again.effects, borrowed.effects)
    assert "saved without" in again.transfer.no_pooled_evidence
    assert "pooled" not in again.transfer.gains
    assert explain_pair(again.result, again.transfer, "near").bound is None


def test_a_rows_own_outcome_barely_moves_its_held_out_effect(pilot, sources, borrowed):
    folds = borrowed.result.rows.folds.of_row
    treated = (pilot.table["arm"] == "offer") & (folds == 0)
    changed = pilot.table.assign(outcome=pilot.table["outcome"] + 3 * treated)
    moved = (transfer(pilot, replace(sources, rows=None), changed).effects - borrowed.effects)["offer"]
    assert abs(moved[folds == 0].mean()) < moved[folds != 0].mean() / 2


@pytest.mark.parametrize("binary", [False, True])
def test_each_of_three_arms_borrows_its_own_effects(binary):
    options = {"arms": 3, "effect": "linear", "binary": binary, "size": 0.3 if binary else 2.0}
    earlier, target = trial(6000, seed=1, **options), trial(300, seed=2, **options)
    # The arms first appear in another order.
    sources = ls.fit_sources({"earlier": earlier.table.sort_values("arm", ascending=False)}, **earlier.roles)
    analysis = transfer(target, sources)
    assert (analysis.effects.corrwith(target.effects) > 0.6).all()
    assert len(analysis.transfer.pooled_evidence.averages) == 2


def test_the_learning_curve_ends_at_the_pilots_size_with_transfer_ahead(borrowed):
    curve = learning_curve(borrowed.result, borrowed.transfer).pivot(
        index="size", columns="way", values="error"
    )
    assert list(curve.index) == [25, 50, 100, 200]
    assert (curve["transfer"] < curve["alone"]).all()


def test_a_pair_names_the_column_and_the_arm_that_differ(pilot, sources):
    shifted = pilot.table.assign(x7=pilot.table["x7"] + 1.5)
    analysis = transfer(pilot, sources, shifted)
    pair = explain_pair(analysis.result, analysis.transfer, "opposed")
    assert pair.columns.loc[0, "column"] == "x7"
    assert pair.columns.loc[0, "study"] == pytest.approx(shifted["x7"].mean(), abs=1e-3)
    assert (pair.arms["error"] > pair.arms["noise"]).all()
    assert list(pair.bound["term"]) == ["studies", "studies", "arms"]
    assert np.isfinite(pair.bound[["distance", "by_chance"]]).all(axis=None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sources": None}, "needs earlier studies"),
        ({"recipe": "best"}, "Unknown recipe 'best'"),
        ({"source": "Mars"}, "no source 'Mars'"),
    ],
)
def test_a_wrong_request_is_refused(pilot, sources, options, message):
    with pytest.raises(ls.InputError, match=message):
        transfer(pilot, **{"sources": sources, **options})


def test_a_source_that_is_poorly_learned_is_not_mistaken_for_a_different_one():
    study = trial(900, columns=120, effect="step", seed=4)
    sources = ls.fit_sources({"same": study.table[500:]}, **study.roles)
    assert not transfer(study, sources, study.table[:500]).transfer.pooled_evidence.contradicted
