"""Why a source is near to or far from a study: columns, arms, and the terms of the paper's bound."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from liftscope.errors import InputError
from liftscope.regressors.parallel import single_threaded_blas
from liftscope.regressors.sinkhorn import wasserstein
from liftscope.result import Result
from liftscope.spec import Label
from liftscope.study.encoding import Encoding, Quantity
from liftscope.transfer.cita import Distance
from liftscope.transfer.fisher import Gradients
from liftscope.transfer.harmonize import match_arms
from liftscope.transfer.sources import Profile, Sources
from liftscope.transfer.summary import Transfer

CLOUD_ROWS = 300
PERMUTATIONS = 4

Clouds = list[np.ndarray]  # each arm's rows in the shared representation


@dataclass(frozen=True, eq=False, kw_only=True)
class Pair:
    source: str
    study: str | None  # None for the target
    distance: Distance
    columns: pd.DataFrame  # `column`, its mean in the `source` and the `study`, `is_share`, and their `gap`
    arms: pd.DataFrame  # `arm`, its mean outcome in the `source` and the `study`, `error`, `noise` and `size`
    source_error: float  # on its own held-out rows
    bound: pd.DataFrame | None  # `term`, `arm`, `distance`, `by_chance`; None without rows


@single_threaded_blas()
def explain_pair(result: Result, transfer: Transfer, source: str, study: str | None = None) -> Pair:
    """`study` is another source, or None for the target."""
    sources = transfer.sources
    origin, other = sources.studies[source], None if study is None else sources.studies[study]
    distance = (transfer.distances if study is None else sources.between[study]).get(source)
    arms, profile = (other.arms, other.profile) if other else (result.design.arms, transfer.profile)
    matched = match_arms(origin.arms, arms)
    if distance is None or matched is None:
        raise InputError(
            f"{source} and {study or 'the target'} have different arms, so they were not compared."
        )
    places, bound = [matched[place] for place in distance.order], None
    own = _source_clouds(sources, source)
    theirs = _target_clouds(result, transfer) if study is None else _source_clouds(sources, study)
    if own and theirs:
        bound = _bound([own[place] for place in places], theirs, arms)
    by_arm = {
        "arm": arms,
        "source": [origin.profile.arm_means[place] for place in places],
        "study": profile.arm_means,
        "error": distance.errors,
        "noise": distance.noises,
        "size": np.minimum([origin.profile.arm_sizes[place] for place in places], profile.arm_sizes),
    }
    return Pair(
        source=source,
        study=study,
        distance=distance,
        columns=_columns(sources.network.encoding, origin.profile, profile),
        arms=pd.DataFrame(by_arm),
        source_error=origin.error,
        bound=bound,
    )


def _columns(encoding: Encoding, source: Profile, study: Profile) -> pd.DataFrame:
    """The largest gap first, in standard deviations."""
    spreads = np.sqrt((source.column_spreads**2 + study.column_spreads**2) / 2)
    gaps, lines = (study.column_means - source.column_means) / np.maximum(spreads, 0.1), []
    for at, slot in enumerate(encoding.slots):
        means, feature = np.array([source.column_means[at], study.column_means[at]]), slot.feature
        if slot.level is None and isinstance(feature, Quantity):
            means = feature.median + feature.scale * means if feature.kind == "number" else means * np.nan
        lines.append((slot.title, *means, slot.level is not None, gaps[at]))
    table = pd.DataFrame(lines, columns=["column", "source", "study", "is_share", "gap"]).dropna(subset="gap")
    return table.sort_values("gap", key=abs, ascending=False, ignore_index=True)


def _few_of_each(arm: np.ndarray, arms: int) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    return [random.permutation(np.flatnonzero(arm == index))[:CLOUD_ROWS] for index in range(arms)]


def _source_clouds(sources: Sources, name: str) -> Clouds | None:
    rows, network = sources.rows, sources.network
    if rows is None:
        return None
    arm = np.where(rows.study == list(sources.studies).index(name), rows.arm, -1)
    tables = (rows.features.iloc[chosen] for chosen in _few_of_each(arm, len(sources.studies[name].arms)))
    return [Gradients(network.weights, network.inputs(network.encoding(table))).shared for table in tables]


def _target_clouds(result: Result, transfer: Transfer) -> Clouds | None:
    if result.rows is None:
        return None
    study, weights = result.rows.study, transfer.sources.network.weights
    tables = (study.table.iloc[study.kept[rows]] for rows in _few_of_each(study.arm, len(study.design.arms)))
    inputs = (transfer.input_map(result.predictor.encoding(table)) for table in tables)
    return [Gradients(weights, one).shared for one in inputs]


def _bound(source: Clouds, study: Clouds, arms: tuple[Label, ...]) -> pd.DataFrame:
    """1-Wasserstein distances, in standard deviations of the representation (the terms of the bound in Aloui
    and others 2023). `by_chance` is the mean distance under random permutation of the two samples.
    """
    torch.set_num_threads(1)  # see regressors.parallel
    random, spread = np.random.default_rng(0), np.sqrt(np.vstack([*source, *study]).var(axis=0).sum()) + 1e-12

    def distance_and_null(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
        both = np.vstack([first, second]) / spread
        shuffles = [random.permutation(both) for _ in range(PERMUTATIONS)]
        permuted = torch.from_numpy(np.array([both, *shuffles]))
        distances = wasserstein(permuted[:, : len(first)], permuted[:, len(first) :], iterations=30).numpy()
        return float(distances[0]), float(distances[1:].mean())

    lines = [("studies", arm, *distance_and_null(source[at], study[at])) for at, arm in enumerate(arms)]
    lines += [("arms", arm, *distance_and_null(study[0], study[at])) for at, arm in enumerate(arms) if at]
    return pd.DataFrame(lines, columns=["term", "arm", "distance", "by_chance"])
