import pytest

import liftscope as ls
from liftscope.simulate import market


@pytest.fixture(scope="session")
def pilot():
    return market(200, seed=0)


@pytest.fixture(scope="session")
def unseen():
    return market(1000, seed=1)


@pytest.fixture(scope="session")
def sources(pilot):
    ways = {
        "near": {"distance": 0.1},
        "higher": {"level": 5.0},
        "noisier": {"noise": 2.0},
        "unrelated": {"distance": 1.0},
        "opposed": {"distance": 2.0},
    }
    tables = {name: market(2000, seed=seed, **way).table for seed, (name, way) in enumerate(ways.items(), 2)}
    return ls.fit_sources(tables, **pilot.roles)


@pytest.fixture(scope="session")
def borrowed(pilot, sources):
    return ls.analyze(pilot.table, **pilot.roles, method="transfer", sources=sources)


@pytest.fixture(scope="session")
def error(unseen):
    return lambda analysis: ((analysis.predict(unseen.table) - unseen.effects) ** 2).mean().iloc[0] ** 0.5
