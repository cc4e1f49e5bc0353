"""Before-and-after studies: how often the interval covers, and agreement with DoubleML."""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import liftscope as ls
from liftscope.simulate.panels import stores

ROLES: dict[str, Any] = {
    "treatment": "promotion",
    "control": 0,
    "outcome": "sales",
    "id": "store",
    "time": "month",
}
DESIGNS = {
    "One start, 150 stores": partial(stores, 150, starts=(6,)),
    "Three starts, a growing effect": partial(stores, 150),
    "Trends that follow a feature": partial(stores, 300, trend=0.6),
    "Everyone is treated in the end": partial(stores, 150, never=0),
    "30 stores": partial(stores, 30),
    "A tenth of the rows missing": partial(stores, 150, missing=0.1),
}
PEER = """
import sys, numpy as np, pandas as pd, doubleml as dml
from doubleml.data import DoubleMLPanelData
from sklearn.linear_model import LinearRegression, LogisticRegression
table = pd.read_csv(sys.argv[1])
table["first"] = table.month.where(table.promotion == 1).groupby(table.store).transform("min").fillna(np.inf)
data = DoubleMLPanelData(table, y_col="sales", d_cols="first", t_col="month", id_col="store", x_cols=["size"])
np.random.seed(0)
model = dml.did.DoubleMLDIDMulti(
    data, LinearRegression(), LogisticRegression(), control_group="not_yet_treated", n_rep=3
).fit()
sizes = table.groupby("first").store.nunique()
weights = np.array([sizes[start] * (period >= start) for start, _, period in model.gt_combinations])
weights = weights / weights.sum()
influence = np.einsum("ikr,k->ir", model.framework.scaled_psi, weights)
print(weights @ model.coef, influence.std(axis=0).mean() / len(influence) ** 0.5)
"""


def _fit(table: pd.DataFrame, **answers: Any) -> pd.Series:
    return ls.analyze(
        table, **ROLES, features=["size"], method="r", base="linear", **answers
    ).average_effects.iloc[0]


def verdict(design: str, seed: int) -> tuple[bool, bool]:
    """Whether the interval covers, and whether a question came first."""
    (table, truth), asked = DESIGNS[design](seed=seed), False
    try:
        found = _fit(table)
    except ls.Question:
        found, asked = _fit(table, pre_trend="none"), True
    return bool(found.low <= truth <= found.high), asked


def against_peer(python: str, seed: int) -> str:
    table, truth = stores(2_000, trend=0.6, seed=seed)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "panel.csv", index=False)
        said = subprocess.run([python, "-c", PEER, path], capture_output=True, text=True, check=True).stdout
    (estimate, se), ours = map(float, said.split()), _fit(table, pre_trend="none")
    return (
        f"truth {truth:.2f}; ours {ours.estimate:.3f} (SE {ours.se:.3f}); DoubleML {estimate:.3f} ({se:.3f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.before_after", description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--peers", help="the Python of an environment with DoubleML")
    arguments = parser.parse_args()
    for seed in range(3 if arguments.peers else 0):
        print(against_peer(arguments.peers, seed))
    for design in DESIGNS if arguments.studies else ():
        found = Parallel(-1)(delayed(verdict)(design, seed) for seed in range(arguments.studies))
        covered, asked = np.mean(found, axis=0)
        print(f"{design}: covered {covered:.1%}, asked {asked:.1%}")


if __name__ == "__main__":
    main()
