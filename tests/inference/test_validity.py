"""Quick, seeded versions of the validity benchmark. The bounds allow for so few studies."""

import numpy as np
import pytest
from benchmarks.validity import claims


@pytest.mark.parametrize("design", claims.COVERAGE)
def test_the_average_effects_interval_covers_the_truth(design):
    # At a true 95%, four misses in fifteen happen once in 180 tries.
    assert sum(not claims.average_is_covered(design, seed)["covered"] for seed in range(15)) < 4


def test_a_constant_effect_is_seldom_said_to_vary():
    alarms = [claims.false_alarms("confounded", seed, methods=("r", "t")) for seed in range(20)]
    for line in ("r", "t", "any segment"):
        assert sum(one[line] for one in alarms) < 4


def test_a_varying_effect_is_found_and_what_is_said_of_it_holds():
    studies = [claims.varying_effect("a strong line", seed, method="r") for seed in range(10)]
    assert all(one["varies"] for one in studies)
    assert np.mean([[one["best fifth covered"], one["profit covered"]] for one in studies]) >= 0.85
