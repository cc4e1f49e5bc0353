import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from liftscope.nuisance.scores import Scores


def test_a_mean_has_students_interval():
    values = np.random.default_rng(0).uniform(size=50)
    found, expected = Scores.of(values).mean(), stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_a_clustered_standard_error_agrees_with_statsmodels():
    random = np.random.default_rng(1)
    cluster = random.integers(15, size=300)
    values = random.normal(size=15)[cluster] + random.normal(size=300)
    reference = sm.OLS(values, np.ones(300)).fit(cov_type="cluster", cov_kwds={"groups": cluster})
    assert Scores.of(values, cluster).mean().se == pytest.approx(reference.bse[0])


def test_a_ratios_standard_error_agrees_with_the_bootstrap():
    random = np.random.default_rng(2)
    below = random.uniform(1, 3, 2000)
    above = below / 2 + random.normal(size=2000)
    draws = random.integers(2000, size=(2000, 2000))
    assert Scores(above, below).mean().se == pytest.approx(
        (above[draws].sum(1) / below[draws].sum(1)).std(), rel=0.06
    )


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 6), st.booleans())
def test_groups_at_once_agree_with_one_at_a_time(seed, groups, clustered):
    random = np.random.default_rng(seed)
    values, group = random.standard_t(3, 200), random.integers(groups, size=200)
    cluster = random.integers(25, size=200) if clustered else None
    table = Scores.of(values, cluster).by(group, groups)
    for code, line in table.iterrows():
        alone = Scores.of(values, cluster).where(group == code).mean()
        assert tuple(line) == pytest.approx((alone.estimate, alone.low, alone.high, alone.se))
