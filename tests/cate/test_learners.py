import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import liftscope as ls
from liftscope.simulate import trial

METHODS = ["auto", "s", "t", "x", "r", "dr", "tarnet"]


def error(effects, truth):
    return float(np.sqrt(((effects - truth) ** 2).mean()).max())


@pytest.mark.parametrize("arms", [2, 3])
@pytest.mark.parametrize("method", METHODS)
def test_each_rows_effect_is_recovered(method, arms):
    study = trial(2500, columns=3, arms=arms, effect="step", size=2, confounding=0.2, noise=0.5, seed=arms)
    new = trial(500, columns=3, arms=arms, effect="step", size=2, seed=9)
    analysis = ls.analyze(study.table, **study.roles, method=method)
    # A constant would be wrong by the truth's whole spread.
    for arm, truth in study.effects.items():
        assert error(analysis.effects[[arm]], truth.to_frame()) < 0.35 * truth.std()
        assert error(analysis.predict(new.table)[[arm]], new.effects[[arm]]) < 0.35 * truth.std()


@pytest.mark.parametrize("base", ["forest", "linear", LinearRegression(), KNeighborsRegressor(30)], ids=str)
@pytest.mark.parametrize("method", ["s", "t", "x", "r", "dr"])
def test_every_base_serves_every_learner(method, base):
    study = trial(1500, columns=2, effect="linear", noise=0.5, seed=1)
    analysis = ls.analyze(study.table, **study.roles, method=method, base=base)
    assert error(analysis.effects, study.effects) < 0.5


def test_the_x_learner_matches_its_formula_worked_by_hand():
    study = trial(300, columns=2, arms=3, effect="linear", confounding=0.2, seed=2)
    # Least squares would give one line on both sides, and hide which of them the propensity weights.
    analysis = ls.analyze(study.table, **study.roles, method="x", base=KNeighborsRegressor(7))
    rows = analysis.result.rows
    x, y, arm = rows.study.x, rows.study.y, rows.study.arm

    def neighbours(where, target):
        return KNeighborsRegressor(7).fit(x[where], target[where]).predict(x)

    for fold in range(5):
        seen = rows.folds.of_row != fold
        for index, label in enumerate(analysis.effects.columns, start=1):
            control, treated = seen & (arm == 0), seen & (arm == index)
            on_treated = neighbours(treated, y - neighbours(control, y))
            on_controls = neighbours(control, neighbours(treated, y) - y)
            propensities = analysis.propensities
            propensity = propensities[label] / (propensities[label] + propensities["control"])
            by_hand = propensity * on_controls + (1 - propensity) * on_treated
            np.testing.assert_allclose(analysis.effects[label][~seen], by_hand[~seen], atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_a_rows_effect_does_not_follow_its_own_outcome(method):
    study = trial(400, effect="none", seed=3)
    row = study.table.index[study.table.arm == "treated"][0]
    changed = study.table.copy()
    changed.loc[row, "outcome"] = 1000
    before, after = (ls.analyze(table, **study.roles, method=method) for table in (study.table, changed))
    assert after.average_effects.estimate["treated"] > 4
    assert abs(after.effects["treated"][row] - before.effects["treated"][row]) < 1


@pytest.mark.parametrize("method", ["r", "dr"])
def test_propensities_near_zero_and_one_do_not_upset_a_learner(method):
    study = trial(3000, confounding=1, seed=4)
    analysis = ls.analyze(study.table, **study.roles, method=method)
    assert error(analysis.effects, study.effects) < 0.3


def test_auto_shrinks_noise_to_a_flat_answer():
    studies = [trial(1500, columns=15, seed=seed) for seed in range(5, 8)]
    auto, t_learner = (
        [ls.analyze(study.table, **study.roles, method=method) for study in studies]
        for method in ("auto", "t")
    )
    spreads = [np.mean([run.effects["treated"].std() for run in runs]) for runs in (auto, t_learner)]
    assert spreads[0] < spreads[1] / 4
    for run in auto:
        tried = run.result.candidates[0]
        assert not tried.beats_constant
        assert not tried.distinguishable
        assert tried.table.weight.sum() == pytest.approx(1)
