"""Whole analyses: are the two answers and the verdict honest, and what happens on real sites?"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import liftscope as ls
from benchmarks.transfer.accuracy import Line
from liftscope.simulate import market, markets

PILOTS = 10
SOURCES = {
    "close": (0.1, 0.3, 0.5, 0.7, 1.0, 1.6),
    "unrelated or misleading": (1.0, 1.3, 2.0),
}
TRUE_AVERAGE = 1.0


def pilots(seed: int) -> Iterator[Line]:
    """200-row pilots. Those with a constant effect have the close sources, whose own effects vary."""
    for kind, distances in SOURCES.items():
        drawn = markets(distances, rows=2000, seed=seed)
        roles = drawn.target.roles
        sources = ls.fit_sources({name: one.table for name, one in drawn.sources.items()}, **roles)
        for number in range(PILOTS * (2 if kind == "close" else 1)):
            pilot, constant = market(200, world=seed, seed=200 + number), number >= PILOTS
            table = pilot.table
            if constant:
                spread = (table["arm"] == "offer") * (pilot.effects["offer"] - TRUE_AVERAGE)
                table = table.assign(outcome=table["outcome"] - spread)
            analysis = ls.analyze(table, **roles, method="transfer", sources=sources)
            assert analysis.transfer is not None
            found, alike = analysis.result.findings[0], analysis.transfer.pooled_evidence
            own, second = found.average.effect, alike.averages[0] if alike and analysis.borrowed else None
            yield {
                "sources": "close, but the pilot's effect is constant" if constant else kind,
                "headline covers": own.low <= TRUE_AVERAGE <= own.high,
                "says varies": found.heterogeneity.varies,
                "second answer given": second is not None,
                "it covers": float(second.low <= TRUE_AVERAGE <= second.high) if second else np.nan,
                "its width": (second.high - second.low) / (own.high - own.low) if second else np.nan,
            }


def jtpa(data: Path) -> Iterator[Line]:
    """Each site in turn as the target: the share of held-out squared error that transfer removes."""
    table = ls.read_table(data / "jtpa" / "jtpa_women.csv")
    features = [name for name in table.columns if name not in ("site", "T", "Y")]
    roles: Line = {"treatment": "T", "control": 0, "outcome": "Y", "features": features, "randomized": True}
    for site, rows in table["site"].value_counts(ascending=True).items():
        target, others = ls.split_table(table, "site", site)
        transfer = ls.analyze(
            target, **roles, method="transfer", sources=ls.fit_sources(others, **roles)
        ).transfer
        assert transfer is not None
        alone = transfer.gains["alone"]
        yield {
            "site": site,
            "rows": rows,
            "outcomes": alone.outcomes.estimate,
            "low": alone.outcomes.low,
            "high": alone.outcomes.high,
            "effects": alone.effects.estimate,
            "untouched": transfer.gains["untouched"].outcomes.estimate,
            "pooled": transfer.gains["pooled"].outcomes.estimate,
            "on outcomes": alone.on_outcomes,
            "on effects": alone.on_effects,
        }
