import io

import numpy as np
import pytest

import liftscope as ls
from liftscope.simulate import trial


@pytest.fixture(scope="package")
def people():
    """Three arms, ids, a label, blanks, and a region in which nobody got B."""
    table = trial(1500, columns=3, arms=3, effect="step", size=2, seed=1).table
    random = np.random.default_rng(0)
    table.insert(0, "id", [f"P{number:05d}" for number in range(len(table))])
    table["region"] = random.choice(["north", "south", "east"], len(table))
    table.loc[(table["region"] == "east") & (table["arm"] == "B"), "arm"] = "A"
    table.loc[[3, 30], "outcome"] = np.nan
    table.loc[7, "arm"] = None
    return table


@pytest.fixture(scope="package")
def roles():
    features = ["x1", "x2", "x3", "region"]
    return {"treatment": "arm", "control": "control", "outcome": "outcome", "features": features, "id": "id"}


@pytest.fixture(scope="package")
def analysis(people, roles):
    return ls.analyze(people, **roles, method="x", base="linear", barred=["x3"], blank_outcome="unknown")


@pytest.fixture(scope="package")
def saved():
    def save(analysis, **options):
        file = io.BytesIO()
        analysis.save(file, **options)
        return file

    return save
