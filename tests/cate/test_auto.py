"""Auto on the shapes that real tables have, and where its loss cannot see."""

import io

import numpy as np
import pandas as pd
import pytest
from benchmarks.accuracy.shapes import SHAPES

import liftscope as ls
from liftscope.reporting.patterns import pattern_sentence
from liftscope.simulate.simulated import numbered

ROLES = {"treatment": "arm", "control": 0, "outcome": "y", "features": ["x1", "x2", "x3"]}


def error(predicted, truth):
    return np.sqrt(np.mean((np.ravel(predicted) - np.ravel(truth)) ** 2))


@pytest.mark.parametrize(
    ("shape", "pattern"),
    [
        ("stores", "from one “store” to the next"),
        ("spend", None),
        ("heavy-tails", "extreme outcomes"),
        ("counts", "too faintly"),
        ("three-conditions", "several conditions"),
    ],
)
def test_a_shape_is_found_far_better_than_by_the_true_average_and_saved_whole(shape, pattern):
    rows, draw = SHAPES[shape]
    study = draw(rows + 2000, seed=5)
    analysis, new, truth = (
        ls.analyze(study.table[:rows], **study.roles),
        study.table[rows:],
        study.effects[rows:],
    )
    assert error(analysis.predict(new), truth) < 0.65 * truth.std().item()
    assert pattern is None or pattern in pattern_sentence(analysis.result, 0)
    analysis.save(file := io.BytesIO(), rows=False)
    pd.testing.assert_frame_equal(ls.load(file).score(new, cost=0), analysis.score(new, cost=0))


def test_an_effect_on_counts_is_said_to_multiply_once_there_are_rows_enough_to_show_it():
    rows, draw = SHAPES["counts"]
    study = draw(3 * rows, seed=5)
    assert "multiplies" in pattern_sentence(ls.analyze(study.table, **study.roles).result, 0)


def draw(rows=4000):
    random = np.random.default_rng(0)
    return random, numbered(random.normal(size=(rows, 3))).assign(arm=random.integers(2, size=rows))


def test_clipping_keeps_an_effect_that_lies_in_the_tail():
    random, table = draw()
    table["y"] = table.x1 + random.normal(size=4000) + 25 * table.arm * (random.random(4000) < 0.04)
    assert ls.analyze(table, **ROLES, randomized=True).effects.mean().item() == pytest.approx(1, abs=0.3)


def test_a_sum_that_is_added_to_skewed_sales_is_not_taken_for_a_ratio():
    random, table = draw()
    table["y"] = np.exp(3 + 0.6 * table.x1 + 0.7 * random.normal(size=4000)) + 5 * table.arm
    assert ls.analyze(table, **ROLES, randomized=True).effects.std().item() < 1


def test_people_unlike_any_treated_get_the_effect_of_each_arms_own_outcome():
    random, table = draw(6000)
    table["arm"] = 1 * ((table.x1 < -1.2) & (random.random(6000) < 0.35))
    usual = 20 * np.maximum(table.x1 + 1.2, 0)
    table["y"] = np.where(table.arm, 5, usual) + random.normal(0, 8, 6000)
    assert error(ls.analyze(table, **ROLES).predict(table), 5 - usual) < 0.25 * usual.std()


def test_labels_that_only_shift_the_outcome_get_no_effects_of_their_own():
    random, table = draw()
    store = random.integers(80, size=4000)
    table = table.assign(
        x3=[f"S{one}" for one in store],
        y=random.normal(size=80)[store] + table.arm + random.normal(size=4000),
    )
    assert ls.analyze(table, **ROLES, randomized=True).effects.std().item() < 0.06


def test_a_list_keeps_the_stores_effects_when_another_column_is_barred():
    study = SHAPES["stores"][1](6000, seed=1)
    analysis, truth = ls.analyze(study.table, **study.roles, barred=["x2"]), study.effects.treated
    for chosen in (analysis.target(cost=0.5, value=1), analysis.target(study.table, cost=0.5, value=1)):
        assert (truth[chosen == "treated"] - 0.5).sum() > 0.65 * (truth - 0.5).clip(lower=0).sum()


def test_revenue_from_one_price_has_the_effect_on_buying_times_that_price():
    random, table = draw(1500)
    table["y"] = 9.99 * (random.random(1500) < 0.2 + 0.2 * table.arm)
    assert ls.analyze(table, **ROLES, randomized=True).effects.mean().item() == pytest.approx(2, abs=0.6)


def test_labels_that_are_the_clusters_get_no_effects_by_chance():
    random, table = draw(600)
    store = np.arange(600) % 30
    table = table.assign(store=store, x3=[f"M{one}" for one in store], y=random.normal(size=600))
    assert not ls.analyze(table, **ROLES, cluster="store", randomized=True).result.predictor.encoding.codes
