from itertools import product

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from liftscope.policy.allocation import Gains, RowPredictions, allocate, choose, of_arm
from liftscope.policy.listing import by_gain
from liftscope.policy.prices import Prices
from liftscope.policy.shortlist import Shortlist, merge

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@st.composite
def problems(draw, most_rows):
    """Few distinct values, so that ties, free arms and unsupported rows are common."""
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    rows, arms = draw(st.integers(1, most_rows)), draw(st.integers(1, 3))
    predictions = RowPredictions(
        random.integers(-2, 9, (rows, arms)) / 2,
        random.integers(1, 3, (rows, arms)) / 2,
        random.random((rows, arms)) > 0.15,
    )
    terms = Prices(
        costs=tuple(random.integers(0, 4, arms).tolist()),
        on_redemption=tuple((random.random(arms) < 0.5).tolist()),
        value=1.0,
        **{draw(st.sampled_from(["budget", "head_count"])): draw(st.integers(0, rows))},
    )
    return predictions.gains(terms), terms


def total(values, arm):
    return of_arm(values, np.asarray(arm)[:, None]).sum()


@quick
@given(problems(5))
def test_the_choice_is_the_best_for_what_it_spends_and_within_one_step_of_the_best_of_all(problem):
    gains, terms = problem
    arm, loads = allocate(gains, terms), gains.usage(terms)
    rivals = [
        (total(loads, one), total(gains.net, one))
        for one in product(range(loads.shape[1] + 1), repeat=len(arm))
    ]
    assert total(loads, arm) <= terms.limit
    assert total(gains.net, arm) >= max(net for load, net in rivals if load <= total(loads, arm)) - 1e-9
    best = max(net for load, net in rivals if load <= terms.limit)
    assert total(gains.net, arm) >= best - max(gains.net.max(), 0)


@quick
@given(problems(60), st.integers(1, 20))
def test_choosing_in_batches_is_choosing_all_at_once(problem, size):
    gains, terms = problem
    starts = range(0, len(gains.net), size)
    parts = [Gains(gains.net[at : at + size], gains.cost[at : at + size]) for at in starts]
    cutoff = merge(
        [Shortlist.of(part, terms, start=at) for part, at in zip(parts, starts, strict=True)], terms
    ).cutoff
    batched = [choose(part, terms, cutoff, start=at) for part, at in zip(parts, starts, strict=True)]
    assert np.array_equal(np.concatenate(batched), allocate(gains, terms))


@quick
@given(problems(60))
def test_nobody_is_treated_at_a_loss_or_without_support(problem):
    arm = allocate(*problem)
    assert (of_arm(problem[0].net, arm[:, None])[arm > 0] > 0).all()


def test_equal_rows_use_the_budget_exactly_and_not_from_the_top_of_the_file():
    terms = Prices(costs=(0.1,), on_redemption=(False,), value=1.0, budget=100.0)
    arm = allocate(Gains(np.ones((10_000, 1)), np.full((10_000, 1), 0.1)), terms)
    assert arm.sum() == 1000
    assert 480 < arm[:5000].sum() < 520


def test_a_tight_budget_goes_to_the_cheap_arm_and_a_loose_one_to_the_better():
    gains = Gains(np.tile([3.0, 5.0], (10, 1)), np.tile([1.0, 4.0], (10, 1)))
    for budget, expected in ((10, [0, 10, 0]), (16, [0, 8, 2]), (99, [0, 0, 10])):
        terms = Prices(costs=(1, 4), on_redemption=(False, False), value=1.0, budget=budget)
        assert np.bincount(allocate(gains, terms), minlength=3).tolist() == expected


@quick
@given(st.lists(st.integers(-3, 3)), st.integers(0, 12))
def test_the_best_few_are_the_head_of_the_whole_list_ties_included(gains, most):
    listing, rows = pd.DataFrame({"gain": gains}), np.arange(len(gains))[::2]
    whole = sorted(rows, key=lambda row: -gains[row])
    assert by_gain(listing, rows).tolist() == whole
    assert by_gain(listing, rows, most).tolist() == whole[:most]
