"""Error on a small target, with and without transfer, against a TARNet on the whole target."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.transfer.families import Draw, Family
from liftscope.cate.tarnet import fit_tarnet
from liftscope.nuisance.fit import Nuisances, fit_nuisances
from liftscope.progress import Tracker
from liftscope.regressors.folds import make_folds
from liftscope.regressors.models import Contrast, predict_new
from liftscope.spec import Roles
from liftscope.study.study import Study, make_study
from liftscope.transfer.matching import match_target
from liftscope.transfer.sources import Sources, train_sources
from liftscope.transfer.stacking import borrow

Line = dict[str, Any]
AFFINITY_ROWS = 200
AFFINITY_DRAWS = 10


@dataclass(frozen=True)
class Fitted:
    """The steps of `analyze` that make the effects. Its evidence would refuse RKHS for lack of overlap."""

    draw: Draw
    sources: Sources

    @classmethod
    def of(cls, draw: Draw) -> "Fitted":
        return cls(draw, train_sources(draw.sources, Roles(**draw.whole.roles), 0, Tracker()))

    def study(self, rows: int, number: int = 0) -> Study:
        return make_study(self.draw.whole.table.iloc[number * rows : (number + 1) * rows], self.sources.roles)

    def whole_error(self) -> float:
        study = self.study(len(self.draw.whole.table))
        nuisances = self._nuisances(study)
        model = Contrast(fit_tarnet(nuisances.task, nuisances, 0.0))
        return self.draw.error(predict_new(model, study.design.encoding(self.draw.test.table)))

    def errors(self, study: Study) -> Line:
        nuisances, match = self._nuisances(study), match_target(self.sources, study)
        found = borrow(nuisances.task, nuisances, self.sources, match, 0.0)
        models = {
            "small": Contrast(found.network),
            "auto": found.alone.effects,
            "untouched": Contrast(found.adapted.closest.outcomes),
            "paper's recipe": found.by("closest").effects,
            "blend": found.blended.effects,
        }
        x = match.encoding(self.draw.test.table)
        return {name: self.draw.error(predict_new(model, x)) for name, model in models.items()}

    def affinities(self) -> Iterator[Line]:
        """Each source's distance from some small targets, beside its true error with its arms as labelled."""
        test = make_study(self.draw.test.table, self.sources.roles)
        match = match_target(self.sources, test)
        effects = match.effects(self.sources.network, test)
        signs = {name: -1 if distance.swapped else 1 for name, distance in match.distances.items()}
        for number in range(min(AFFINITY_DRAWS, len(self.draw.whole.table) // AFFINITY_ROWS)):
            for name, found in match_target(
                self.sources, self.study(AFFINITY_ROWS, number)
            ).distances.items():
                error, reversed_error = (
                    self.draw.error(sign * signs[name] * effects[name]) for sign in (1, -1)
                )
                yield {
                    "draw": number,
                    "source": name,
                    "distance": found.value,
                    "as used": found.as_used,
                    "error": error,
                    "reversed": reversed_error < error,
                    "swapped": found.swapped,
                    "harmful": found.swapped and reversed_error > error,
                }

    def _nuisances(self, study: Study) -> Nuisances:
        return fit_nuisances(
            study, make_folds(study.arm, None, 0), 0, Tracker(), use_shares=self.sources.roles.randomized
        )


def run_family(family: Family, wholes: dict[int, float], seed: int) -> list[Line]:
    """Errors and affinities. `wholes` remembers the whole target's error, which families can share."""
    fitted = Fitted.of(family.draw(seed))
    target = int(np.sum(pd.util.hash_pandas_object(fitted.draw.whole.table).to_numpy()))
    if target not in wholes:
        wholes[target] = fitted.whole_error()
    lines = [
        {"rows": size, "of": len(fitted.draw.whole.table), "whole": wholes[target]}
        | fitted.errors(fitted.study(size, number))
        for size in family.sizes
        for number in range(family.pilots)
    ]
    return [*lines, *fitted.affinities()]
