import numpy as np

from liftscope.transfer.random_effects import new_study


def width(estimate):
    return estimate.high - estimate.low


def test_studies_that_disagree_give_a_wider_interval_however_large_they_are():
    errors, everywhere = np.full(4, 0.01), np.array([0.0, 1.0, 2.0, 3.0])
    alike, apart = (new_study(2 + gap * np.arange(4), errors, everywhere).summary() for gap in (0.01, 0.5))
    assert width(apart) > 10 * width(alike)


def test_one_precise_study_does_not_promise_its_own_precision():
    assert width(new_study(np.array([2.0]), np.array([0.001]), np.array([2.0])).summary()) > 2


def test_the_interval_covers_a_new_studys_effect():
    random, covered = np.random.default_rng(0), []
    for _ in range(200):
        effects = random.normal(1, 0.3, 6)
        seen = effects + random.normal(0, [0.3, *[0.1] * 5])
        everywhere = np.concatenate([seen[1:], random.normal(0, 1, 3)])
        found = new_study(seen[1:], np.full(5, 0.1), everywhere).given(seen[0], 0.3).summary()
        covered.append(found.low <= effects[0] <= found.high)
    assert 0.9 <= np.mean(covered) <= 0.99
