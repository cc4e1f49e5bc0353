import numpy as np
import pandas as pd
import pytest

from liftscope.simulate import tasks


def test_heat_follows_its_formula():
    study = tasks.heat(0, 50)
    left = np.exp(-0.5 * study.table["x1"])
    np.testing.assert_allclose(study.effects["treated"], np.maximum((95 * left - 20) / 75, 0) - left)


def test_one_body_falls_exactly_as_the_target_does():
    study = tasks.movement(tasks.COPY_OF_TARGET, 50)
    time = study.table["x1"]
    np.testing.assert_allclose(
        study.effects["treated"], 50 * (1 - np.exp(-time / 5)) - 10 * (1 - np.exp(-time))
    )


def test_neighbouring_ihdp_tasks_are_related():
    features = pd.DataFrame(np.random.default_rng(0).normal(0, 0.5, (200, 25)))
    first, second = (tasks.ihdp(task, features, np.arange(200) % 2).effects["treated"] for task in (0, 1))
    assert first.corr(second) > 0.9


def test_rkhs_outcomes_are_not_all_zero():
    assert tasks.rkhs(0, 200).table["outcome"].std() > 0.1


def test_labels_flip_by_the_given_chance():
    study = tasks.heat(0, 2000)
    assert (tasks.flipped(study, 0.3)["arm"] != study.table["arm"]).mean() == pytest.approx(0.3, abs=0.03)
