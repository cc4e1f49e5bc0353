from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression

from liftscope.regressors.additive import fit_additive
from liftscope.regressors.blend import blend_weights
from liftscope.regressors.folds import make_folds
from liftscope.regressors.linear import fit_linear
from liftscope.regressors.models import HeldOut, predict_fold, predict_new
from liftscope.regressors.pairs import fit_pairs
from liftscope.regressors.ramps import fit_ramps
from liftscope.regressors.task import Task


def task_of(rows, columns, make_target, **options):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns)).astype(np.float32)
    return Task(x=x, y=make_target(x, random), folds=make_folds(np.zeros(rows, int), None, 0), **options)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(3, 40), min_size=2, max_size=4), st.integers(1, 4), st.integers(0, 9))
def test_folds_keep_clusters_whole_and_share_out_each_arm(clusters_an_arm, size, seed):
    arm_of_cluster = np.repeat(np.arange(len(clusters_an_arm)), clusters_an_arm)
    cluster = np.repeat(np.arange(len(arm_of_cluster)), size)
    fold = make_folds(arm_of_cluster[cluster], cluster, seed).of_row.reshape(-1, size)
    assert (fold == fold[:, :1]).all()
    for arm in range(len(clusters_an_arm)):
        assert np.ptp(np.bincount(fold[arm_of_cluster == arm, 0], minlength=5)) <= 1


@pytest.mark.parametrize(
    ("link", "make_target", "reference"),
    [
        ("identity", lambda x, random: x[:, 0] + random.normal(size=len(x)), LinearRegression()),
        (
            "logit",
            lambda x, random: 1.0 * (random.random(len(x)) < expit(x[:, 0] - 1)),
            LogisticRegression(C=1e9),
        ),
    ],
)
def test_fits_from_sums_agree_with_scikit_learn(link, make_target, reference):
    task = task_of(1500, 3, make_target, binary=link == "logit", weight=np.linspace(0.5, 2, 1500))

    def unpenalised(training, held):
        return np.linalg.solve(training.bb, training.bz[..., None])[..., 0]

    model = fit_linear(task, fit_ramps(task.x, 1), unpenalised)
    rows = task.folds.training(2)
    reference.fit(task.x[rows], task.y[rows], sample_weight=task.weight[rows])
    expected = reference.predict_proba(task.x)[:, 1] if task.binary else reference.predict(task.x)
    np.testing.assert_allclose(predict_fold(model, task.x, 2)[:, 0], expected, atol=0.01)


@pytest.mark.parametrize(
    ("learner", "truth"),
    [
        (fit_additive, lambda x: (x[:, 0] > 0.5) + np.abs(x[:, 1])),
        (fit_pairs, lambda x: 1.5 * (x[:, 0] > 0) * (x[:, 1] < 0.3)),
        (fit_additive, lambda x: 0 * x[:, 0]),
        (fit_pairs, lambda x: 0 * x[:, 0]),
    ],
)
def test_shapes_are_found_among_noise_and_noise_is_left_flat(learner, truth):
    task = task_of(3000, 12, lambda x, random: truth(x) + random.normal(size=len(x)))
    wrong = predict_new(learner(task), task.x)[:, 0] - truth(task.x)
    assert np.sqrt(np.mean(wrong**2)) < 0.05 + 0.3 * truth(task.x).std()


@pytest.mark.parametrize("learner", [fit_additive, fit_pairs])
def test_a_folds_outcomes_do_not_reach_its_own_predictions(learner):
    task = task_of(600, 4, lambda x, random: x[:, 0] + random.normal(size=len(x)))
    own = task.folds.of_row == 0
    held_out = HeldOut(task.x, task.folds)
    before, after = (held_out(learner(one)) for one in (task, replace(task, y=task.y + 50 * own)))
    np.testing.assert_allclose(after[own], before[own], atol=0.1)
    assert (after - before)[~own].mean() > 10


def test_a_blend_finds_the_true_mixture():
    task = task_of(
        5000, 3, lambda x, random: 0.7 * x[:, 0] + 0.3 * x[:, 1] + 0.1 * random.normal(size=len(x))
    )
    np.testing.assert_allclose(blend_weights(task, task.x), np.tile([0.7, 0.3, 0], (5, 1)), atol=0.01)


def test_no_fold_holds_all_of_an_arm_that_shares_its_clusters_with_a_rarer_one():
    cluster, seat = np.divmod(np.arange(600), 30)
    arm = np.select([seat == 0, (cluster < 3) & (seat > 18)], [1, 2])
    assert all(np.ptp(make_folds(arm, cluster, seed).of_row[arm == 2]) for seed in range(300))
