import numpy as np
import pytest
import torch
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from liftscope.progress import Tracker
from liftscope.regressors.network import initial_weights, represent, scores, select
from liftscope.regressors.network_training import Schedule, TrainingSet, train
from liftscope.regressors.sinkhorn import wasserstein

ROWS = 600


def learn(arm, y, inputs, networks=1, penalties=None, **schedule):
    data = TrainingSet(
        inputs=inputs.astype(np.float32),
        columns=np.arange(inputs.shape[1]),
        arm=arm,
        y=y,
        binary=False,
        pools=[np.arange(ROWS)] * networks,
        centres=np.zeros(networks),
        scales=np.ones(networks),
    )
    start = select(initial_weights(1, inputs.shape[1], 2, 0), [0] * networks)
    penalties = np.full(networks, 0.004) if penalties is None else np.array(penalties)
    return train(start, data, Schedule(penalties=penalties, steps=200, **schedule), 0, Tracker())


@pytest.fixture
def shifted():
    """Treated rows lie apart in the first input."""
    random = np.random.default_rng(0)
    arm = np.arange(ROWS) % 2
    inputs = random.normal(size=(ROWS, 3)) + np.outer(arm, [2, 0, 0])
    return arm, inputs[:, 0] + inputs[:, 1] + arm + 0.3 * random.normal(size=ROWS), inputs


def test_sinkhorn_agrees_with_the_exact_transport():
    random = np.random.default_rng(0)
    first, second = random.normal(size=(40, 3)), random.normal(1, 1, size=(40, 3))
    cost = cdist(first, second)
    exact = cost[linear_sum_assignment(cost)].mean()
    clouds = torch.tensor(first), torch.tensor(second)
    assert float(wasserstein(*clouds, iterations=500, blur=0.01)) == pytest.approx(exact, rel=0.02)
    # Training's blur makes it a little high.
    assert float(wasserstein(*clouds)) == pytest.approx(exact, rel=0.15)


def test_the_balance_penalty_draws_the_arms_representations_together(shifted):
    arm, _, inputs = shifted

    def gap(alpha):
        weights = [torch.from_numpy(weight) for weight in learn(*shifted, alpha=alpha)]
        shared = represent(weights, torch.tensor(inputs[None], dtype=torch.float32))[0]
        return float(wasserstein(shared[arm == 0], shared[arm == 1]) / shared.std(dim=0).norm())

    assert gap(1.0) < 0.6 * gap(0.0)


def test_a_network_learns_the_same_in_a_stack_as_alone(shifted):
    inputs = shifted[2].astype(np.float32)
    alone, stacked = learn(*shifted), learn(*shifted, networks=3, penalties=[0.004, 0.1, 0.0])
    np.testing.assert_allclose(scores(stacked, inputs)[0], scores(alone, inputs)[0], atol=0.02)


def test_the_input_penalty_drops_a_useless_column(shifted):
    strength = np.linalg.norm(learn(*shifted, penalties=[0.01])[0][0], axis=1)
    assert strength[2] < 0.1 * strength[:2].min()


def test_arm_weights_make_the_network_fit_a_small_arm_more_closely():
    random = np.random.default_rng(1)
    arm, inputs = (np.arange(ROWS) % 20 == 0).astype(int), random.normal(size=(ROWS, 2))
    y = 2 * arm * inputs[:, 0] + random.normal(size=ROWS)

    def error(arm_weighting):
        weights = learn(arm, y, inputs, penalties=[0.1], arm_weighting=arm_weighting)
        errors = scores(weights, inputs.astype(np.float32))[0, :, 1] - y
        return np.mean(errors[arm == 1] ** 2)

    assert error(1.0) < 0.9 * error(0.0)
