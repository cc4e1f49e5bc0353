"""How these files were written, by Liftscope at commit 46482df. They must never be made again.

    python tests/persistence/version_1/make.py

The studies are simulated. `trial`, `pilot` and `sources`, with `expected.json`, are from commit 1132323.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import liftscope as ls
from liftscope.simulate import trial

HERE = Path(__file__).parent
FEATURES = ["x1", "x2", "team"]
ROLES = {
    "treatment": "arm",
    "control": "control",
    "outcome": "outcome",
    "features": FEATURES,
    "barred": ["x2"],
}


def study(kind, seed, rows=400):
    binary, random = kind == "binary", np.random.default_rng(seed)
    options = {"size": 0.35 if binary else 3, "binary": binary, "base_rate": 0.3, "seed": seed}
    table = trial(rows, columns=2, effect="step", confounding=0.3, **options).table.round(2)
    table = table.assign(team=random.choice(list("abcd"), rows), id=[f"P{row}" for row in range(rows)])
    if kind == "spend":
        table["outcome"] = (np.exp(table["outcome"].clip(-3, 6) / 3) * (random.random(rows) < 0.5)).round(2)
    return table


def figures(analysis):
    """What an opened file gives, as plain data."""
    new = study("quantity", 9, 20)
    found = {
        "average": analysis.average_effects[["estimate", "low", "high", "rows"]].to_numpy().ravel().tolist(),
        "predicted": analysis.predict(new).to_numpy().ravel().tolist(),
        "segments": analysis.segments["estimate"].tolist(),
        "words": [*analysis.segments["rule"], *(check.message for check in analysis.checks)],
        "status": analysis.score(new)["status"].tolist(),
        "target": analysis.target(new, cost=0.1, budget=1).tolist(),
    }
    if analysis.result.rows is not None:
        found["effects"] = analysis.effects.head(10).to_numpy().ravel().tolist()
        found["profit"] = [analysis.plan(cost=0.1, budget=10).targeted.profit.estimate]
    return found


def analyses(folder):
    gap = study("quantity", 1)
    gap.loc[gap["team"] == "d", "arm"] = "control"
    yield "gap", ls.analyze(gap, **ROLES, method="dr"), False
    yield "spend", ls.analyze(study("spend", 2), **ROLES), True
    yield "logistic", ls.analyze(study("binary", 3), **ROLES, method="x", base=LogisticRegression()), False
    yield "forest", ls.analyze(study("binary", 4, 60), **ROLES, method="s", base="forest"), False

    table = study("quantity", 5).assign(store=np.arange(400) % 40, site=["north", "south"] * 200)
    table.drop(columns="outcome").to_csv(folder / "people.csv", index=False, sep=";")
    table[["id", "outcome"]][4:].to_csv(folder / "orders.csv", index=False)
    people = ls.filter_rows(ls.read_table(folder / "people.csv", blanks=["999"]), "team", drop=["d"])
    joined = ls.join(people, ls.read_table(folder / "orders.csv"), on="id", unmatched="drop")
    merged = ls.merge_arms(joined, "arm", {"Offer": ["treated"]})
    yield "joined", ls.analyze(merged, **ROLES, method="t", base="linear", cluster="store", id="id"), True
    pilot, earlier = ls.split_table(joined, "site", "north")
    options = {"method": "transfer", "recipe": "closest", "sources": ls.fit_sources(earlier, **ROLES)}
    yield "split", ls.analyze(pilot, **ROLES, **options), False


if __name__ == "__main__":
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, analysis, rows in analyses(Path(folder)):
            analysis.save(HERE / f"{name}.liftscope", rows=rows)
            found[name] = figures(ls.load(HERE / f"{name}.liftscope"))
    (HERE / "figures.json").write_text(json.dumps(found) + "\n")
