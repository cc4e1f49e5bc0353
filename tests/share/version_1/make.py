"""Write the version-1 file and what it must give: python tests/share/version_1/make.py

The study is simulated. Once a release has written version 1, the file must not be made again.
"""

import json
from pathlib import Path

import liftscope as ls
from liftscope.simulate import trial

HERE = Path(__file__).parent

study = trial(240, columns=2, effect="step", size=3, confounding=0.2, seed=1)
table = study.table.round(2).assign(team=["a", "b", "c"] * 80)
analysis = ls.analyze(table, **study.roles | {"features": ["x1", "x2", "team"]})
analysis.save(HERE / "trial.liftscope")
new = table.head(8)
expected = {
    "average": analysis.average_effects.loc["treated", ["estimate", "low", "high", "rows"]].tolist(),
    "verdict": analysis.heterogeneity.loc["treated", "verdict"],
    "effects": analysis.effects["treated"].head(8).tolist(),
    "new": new[["x1", "x2", "team"]].to_dict("list"),
    "predictions": analysis.predict(new)["treated"].tolist(),
    "targets": analysis.target(new, cost=3).tolist(),
}

sites = {
    name: trial(200, columns=2, effect="step", size=3, seed=seed).table for seed, name in enumerate("ab")
}
sources = ls.fit_sources(sites, **study.roles)
ls.save_sources(sources, HERE / "sources.liftscope", rows=False)
pilot = ls.analyze(table.head(60), **study.roles, method="transfer", sources=sources)
pilot.save(HERE / "pilot.liftscope")
expected["pilot"] = pilot.predict(new)["treated"].tolist()
expected["distances"] = ls.affinity(sources, table.head(60))["distance"].tolist()
(HERE / "expected.json").write_text(json.dumps(expected, indent=1, default=int) + "\n")
