from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import liftscope as ls
from liftscope.simulate import market, tasks, trial


def test_the_near_source_is_nearest_and_every_distance_is_between_0_and_1(sources, pilot):
    found = ls.affinity(sources, pilot.table)
    assert list(found.index) == ["near", "higher", "noisier", "unrelated", "opposed"]
    assert found["distance"].between(0, 1).all()
    assert found.loc["near", "distance"] < 0.5 * found.loc[["unrelated", "opposed"], "distance"].min()


def test_another_level_or_more_noise_ranks_nearer_than_other_effects(sources):
    distance = ls.affinity(sources, market(2000, seed=20).table)["distance"]
    assert max(distance["higher"], distance["noisier"]) < distance["unrelated"] - 0.1


def test_a_yes_no_source_at_another_level_ranks_nearer_than_one_with_other_effects():
    level, other = market(3000, binary=True, level=2, seed=2), market(3000, binary=True, distance=1, seed=3)
    sources = ls.fit_sources({"level": level.table, "other": other.table}, **level.roles)
    assert ls.affinity(sources, market(2000, binary=True).table)["distance"].idxmin() == "level"


def test_cita_is_unchanged_when_the_targets_arms_are_relabelled(sources, pilot):
    plain, relabelled = (ls.affinity(sources, table) for table in (pilot.table, tasks.flipped(pilot, 1.0)))
    np.testing.assert_allclose(relabelled["distance"], plain["distance"], atol=1e-5)
    assert not plain["swapped"].any()
    assert relabelled.loc["near", "swapped"]
    assert not relabelled.loc["unrelated", "swapped"]


@pytest.mark.parametrize("arms", [3, 5])
def test_cita_finds_a_relabelling_of_many_arms(arms):
    source, target = (trial(rows, arms=arms, effect="linear", size=6.0, seed=rows) for rows in (2500, 600))
    sources = ls.fit_sources({"earlier": source.table}, **source.roles)
    labels = sorted(target.table["arm"].unique())
    turned = target.table.assign(
        arm=target.table["arm"].map(dict(zip(labels, np.roll(labels, 1), strict=True)))
    )
    plain, relabelled = (ls.affinity(sources, table).iloc[0] for table in (target.table, turned))
    assert relabelled["distance"] == pytest.approx(plain["distance"], abs=1e-5)
    assert (plain["swapped"], relabelled["swapped"]) == (False, True)


def test_half_flipped_labels_are_farther_than_none_or_all(sources):
    target = market(4000, seed=21)
    none, half, every = (
        ls.affinity(sources, tasks.flipped(target, chance)).loc["near", "distance"] for chance in (0, 0.5, 1)
    )
    assert half > max(none, every) + 0.1


def test_the_targets_level_does_not_matter(sources, pilot):
    raised = pilot.table.assign(outcome=pilot.table["outcome"] + 1000)
    pd.testing.assert_frame_equal(ls.affinity(sources, raised), ls.affinity(sources, pilot.table), atol=1e-4)


def test_affinity_needs_none_of_the_sources_rows(sources, pilot):
    without = ls.affinity(replace(sources, rows=None), pilot.table)
    pd.testing.assert_frame_equal(without, ls.affinity(sources, pilot.table))


def test_each_source_is_near_itself_and_far_from_other_effects(sources):
    for name in ("unrelated", "opposed"):
        column = {source: found.value for source, found in sources.between[name].items()}
        assert min(column, key=column.get) == name
    assert 0 < sources.mean_null_distance(200) < sources.between["near"]["unrelated"].value / 2
