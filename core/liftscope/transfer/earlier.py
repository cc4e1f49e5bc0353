"""Earlier studies, fitted once; and how near each is to a target."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from liftscope.errors import InputError
from liftscope.io.provenance import record_of, spec_of
from liftscope.progress import Progress, Tracker
from liftscope.regressors.parallel import single_threaded_blas
from liftscope.spec import AnalysisSpec, Roles, Settings, TableSpec
from liftscope.study.study import Design
from liftscope.transfer.harmonize import harmonized_study
from liftscope.transfer.matching import TARGET, affinity_table, match_target
from liftscope.transfer.sources import Sources, compare_sources, train_sources


@single_threaded_blas()
def fit_sources(
    tables: Mapping[str, pd.DataFrame], *, seed: int = 0, progress: Progress | None = None, **roles: Any
) -> Sources:
    """Train a TARNet for each named study, all at once. `roles` are `analyze`'s arguments about the columns.

    A study that cannot serve is set aside, and the result's `notes` say why.
    """
    track, spec = Tracker(progress), AnalysisSpec(roles=Roles(**roles), settings=Settings(seed=seed))
    refuse_weights(spec.roles)
    sources = train_sources(tables, spec.roles, spec.settings.seed, track.part(0.8))
    sources = compare_sources(sources, spec.settings.seed, track.part(0.2, "Comparing the earlier studies"))
    return replace(sources, origin=_origin(spec, tables))


def _origin(spec: AnalysisSpec, tables: Mapping[str, pd.DataFrame]) -> AnalysisSpec:
    """`earlier` is "split" if the tables are all of a split table's studies but one."""
    frames = {str(name): table for name, table in tables.items() if isinstance(table, pd.DataFrame)}
    specs = {name: spec_of(table) for name, table in frames.items()}
    name, first = next(iter(specs.items()))
    rest = set(record_of(frames[name]).get("studies", ())) - set(specs)

    def part(study: str) -> TableSpec:
        return first.before_last_step.then("split_table", **(first.split or {}) | {"target": study})

    if len(rest) == 1 and all(one == part(study) for study, one in specs.items()):
        return spec.replace(table=part(rest.pop()), earlier="split")
    return spec.replace(earlier=specs)


@single_threaded_blas()
def affinity(sources: Sources, target: pd.DataFrame, **roles: Any) -> pd.DataFrame:
    """A row for each source. `roles` are those of the target that differ from the sources'.

    `distance` (CITA, 0 to 1) is the least over all relabellings of the arms. They are `swapped` only on clear
    evidence, and `as_used` is the distance as they then stand. `floor` is what chance alone gives.
    """
    if not isinstance(sources, Sources):
        raise InputError("The first argument must come from liftscope.fit_sources.")
    try:
        study, _ = harmonized_study(TARGET, target, sources.roles.replace(**roles))
    except InputError as error:
        raise InputError(
            f"{TARGET} cannot be compared. {error.message}", error.setting, error.answers
        ) from None
    match = match_target(sources, study)
    return affinity_table(sources, match.distances, len(match.cita_rows))


def refuse_weights(roles: Roles) -> None:
    if roles.weights is not None:
        raise InputError("Transfer cannot use weights. Leave them out, or choose another method.")


def refuse_time(design: Design) -> None:
    if design.timeline is not None:
        raise InputError(
            "Transfer needs a row for each person, with an arm and an outcome that are no dates. Choose "
            "another method."
        )
