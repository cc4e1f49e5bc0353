"""The public ways in: fit earlier studies once, and ask how near each is to a target."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from liftscope.data.roles import Roles
from liftscope.errors import InputError
from liftscope.learners.parallel import single_threaded_blas
from liftscope.progress import Progress, Tracker
from liftscope.transfer.matching import TARGET, affinity_table, match_target
from liftscope.transfer.sources import Sources, compare_sources, train_sources
from liftscope.transfer.tables import read_like


def fit_sources(
    tables: Mapping[str, pd.DataFrame], *, seed: int = 0, progress: Progress | None = None, **roles: Any
) -> Sources:
    """Train a TARNet for each named study, all at once. `roles` are `analyze`'s arguments about the columns.

    A study that cannot serve is set aside, and the result's `notes` say why.
    """
    track = Tracker(progress)
    with single_threaded_blas():
        sources = train_sources(tables, Roles(**roles), seed, track.part(0.8))
        return compare_sources(sources, seed, track.part(0.2, "Comparing the earlier studies"))


def affinity(sources: Sources, target: pd.DataFrame, **roles: Any) -> pd.DataFrame:
    """A row for each source. `roles` are those of the target that differ from the sources'.

    `distance` (CITA, 0 to 1) is the least over all relabellings of the arms. They are `swapped` only on clear
    evidence, and `as_used` is the distance as they then stand. `floor` is what chance alone gives.
    """
    if not isinstance(sources, Sources):
        raise InputError("The first argument must come from liftscope.fit_sources.")
    try:
        study, _ = read_like(TARGET, target, replace(sources.roles, **roles))
    except InputError as error:
        raise InputError(f"{TARGET} cannot be compared. {error}") from None
    with single_threaded_blas():
        match = match_target(sources, study)
    return affinity_table(sources, match.distances, len(match.probed))
