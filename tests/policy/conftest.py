import numpy as np
import pandas as pd
import pytest

import liftscope as ls


@pytest.fixture(scope="session")
def quickly():
    """`analyze` by its fastest method, for a simulated study."""

    def analyze(study, **options):
        return ls.analyze(study.table, **{**study.roles, "method": "r", "base": "linear", **options})

    return analyze


@pytest.fixture(scope="session")
def staff():
    """A course adds 4 in the first three years in Sales, and nothing otherwise. Pay sets only the outcome."""
    random, rows = np.random.default_rng(0), 4000
    table = pd.DataFrame(
        {
            "tenure": random.uniform(0, 8, rows).round(1),
            "team": random.choice(["Sales", "Legal", "Stores"], rows, p=[0.5, 0.2, 0.3]),
            "pay": random.normal(0, 1, rows),
            "sex": random.choice(["F", "M"], rows),
            "course": random.choice(["none", "course"], rows),
        },
        index=np.arange(rows)[::-1] + 100,
    )
    gains = (table["tenure"] < 3) & (table["team"] == "Sales")
    return table.assign(
        output=5 * table["pay"] + 4 * gains * (table["course"] == "course") + random.normal(size=rows)
    )


@pytest.fixture(scope="session")
def analyze_staff():
    def analyze(table, **options):
        roles = {"treatment": "course", "control": "none", "outcome": "output", "randomized": True}
        return ls.analyze(
            table, **{**roles, "features": ["tenure", "team", "pay", "sex"], "method": "r", **options}
        )

    return analyze


@pytest.fixture(scope="session")
def course(staff, analyze_staff):
    return analyze_staff(staff)
