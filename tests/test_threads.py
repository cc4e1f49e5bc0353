"""A seed fixes every figure, whatever the threads do."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import liftscope as ls
from liftscope.regressors import parallel
from liftscope.simulate import markets, trial

STUDY = trial(2500, effect="step", confounding=0.5, seed=3)


def figures(**options):
    study = options.pop("study", STUDY)
    analysis = ls.analyze(study.table, **study.roles, **options)
    tables = (analysis.average_effects.drop(columns="covers"), analysis.effects, analysis.propensities)
    more = (analysis.predict(study.table), analysis.plan(cost=1).curve, analysis.drivers["size"])
    return np.concatenate([one.to_numpy(float).ravel() for one in (*tables, *more)])


@pytest.mark.parametrize("options", [{}, {"method": "x"}, {"method": "r", "base": "forest"}], ids=str)
def test_any_number_of_threads_gives_identical_figures(options, monkeypatch):
    monkeypatch.setattr(parallel, "CORES", 1)
    alone = figures(**options)
    for threads in (2, 3, 8):
        monkeypatch.setattr(parallel, "CORES", threads)
        np.testing.assert_array_equal(figures(**options), alone)


def blas_threads():
    return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}


def test_fits_that_compete_for_the_processor_give_identical_figures(monkeypatch):
    monkeypatch.setattr(parallel, "CORES", 4)
    alone, before = figures(), blas_threads()
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(lambda _: figures(), range(3)):
            np.testing.assert_array_equal(found, alone)
    assert blas_threads() == before


def test_transfer_does_not_depend_on_the_threads(monkeypatch):
    world, found = markets((0.0, 1.5), rows=600, target_rows=100), []
    for threads in (1, 4):
        monkeypatch.setattr(parallel, "CORES", threads)
        sources = ls.fit_sources(
            {name: one.table for name, one in world.sources.items()}, **world.target.roles
        )
        found.append(figures(study=world.target, method="transfer", sources=sources))
    np.testing.assert_array_equal(*found)
