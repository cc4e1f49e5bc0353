"""A TARNet for each earlier study. They share their representation, and each has its own heads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from liftscope.errors import InputError
from liftscope.io.labels import label_key
from liftscope.nuisance.outcomes import factual
from liftscope.progress import Tracker
from liftscope.regressors.folds import FOLDS, Folds, make_folds
from liftscope.regressors.links import Link, to_score
from liftscope.regressors.network import (
    CLIP,
    NetworkInputs,
    Weights,
    fit_inputs,
    initial_weights,
    scores,
    select,
)
from liftscope.regressors.network_training import Schedule, TrainingSet, default_penalty, train
from liftscope.regressors.parallel import parallel_map
from liftscope.spec import AnalysisSpec, Label, Roles
from liftscope.study.encoding import Encoding, fit_encoding
from liftscope.study.study import Study
from liftscope.transfer.cita import CitaSample, Distance, Fisher, measure, own_fisher, recalibrated
from liftscope.transfer.harmonize import Note, match_arms, pool_features, read_sources, sample_rows

MOST_ROWS = 300_000  # of all studies together
MOST_ROWS_A_STUDY = 50_000
POOLING = 8.0  # the heads' pooling penalty, for each unit of noise over signal
MOST_POOLING = 40.0
CITA_ROWS = 4_000
FLOOR_DRAWS = {50: 6, 200: 6, 800: 2}  # by sample size


@dataclass(frozen=True, eq=False)
class Profile:
    """A study's summary statistics."""

    arm_sizes: tuple[int, ...]
    arm_means: tuple[float, ...]  # of the outcome
    column_means: np.ndarray  # of the sources' encoded columns; NaN for those that the study lacks
    column_spreads: np.ndarray


def profile(study: Study, x: np.ndarray, known: np.ndarray) -> Profile:
    """`x` has the sources' encoded columns that `known` marks."""
    means, spreads = np.full((2, len(known)), np.nan)
    means[known], spreads[known] = x.mean(axis=0, dtype=float), x.std(axis=0, dtype=float)
    sizes = study.design.arm_rows
    return Profile(sizes, tuple((np.bincount(study.arm, study.y) / sizes).tolist()), means, spreads)


@dataclass(frozen=True, eq=False, kw_only=True)
class Source:
    """One earlier study, without its rows."""

    name: str
    arms: tuple[Label, ...]  # control first
    heads: tuple[int, ...]  # each arm's head in the network
    size: int  # its rows
    trained_on: int  # a random part of them, if they are very many
    error: float  # its own held-out root mean squared error
    profile: Profile
    fisher: Fisher


@dataclass(frozen=True, eq=False, kw_only=True)
class SourceRows:
    """The rows trained on, study after study."""

    features: pd.DataFrame
    study: np.ndarray
    arm: np.ndarray  # a place in the study's own arms
    y: np.ndarray
    cluster: np.ndarray | None
    folds: Folds

    @property
    def study_means(self) -> np.ndarray:
        """For each row, the mean outcome of its study."""
        return (np.bincount(self.study, self.y) / np.bincount(self.study))[self.study]


@dataclass(frozen=True, eq=False, kw_only=True)
class Network:
    """A stack with a network for each fold of the sources' rows, and a head for each arm of each source."""

    encoding: Encoding
    inputs: NetworkInputs
    weights: Weights
    scale: float  # from an output to a score, whose level is left to each study
    link: Link

    def with_heads(self, heads: Sequence[int]) -> Weights:
        return (*self.weights[:4], *(weight[:, list(heads)] for weight in self.weights[4:]))

    def held_out(self, inputs: np.ndarray, folds: Folds) -> np.ndarray:
        """(rows, heads) scores, each row's from the network of its fold."""
        outputs = np.empty((len(inputs), self.weights[4].shape[1]))
        for fold in np.unique(folds.of_row):
            outputs[folds.held(fold)] = scores(select(self.weights, [fold]), inputs[folds.held(fold)])[0]
        return self.scale * outputs

    def cita_sample(self, rows: SourceRows, chosen: np.ndarray) -> CitaSample:
        inputs = self.inputs(self.encoding(rows.features.iloc[chosen]))
        observed, held_out = np.ones(inputs.shape[1], dtype=bool), self.held_out(inputs, rows.folds[chosen])
        return CitaSample.of(rows, chosen, inputs=inputs, observed=observed, scores=held_out, link=self.link)

    def outcomes(
        self, rows: SourceRows, chosen: np.ndarray, heads: np.ndarray, arm: np.ndarray
    ) -> np.ndarray:
        """Held-out outcomes of the sources' own rows, from (rows, arms) heads and the arm that each got."""
        found = np.take_along_axis(self.cita_sample(rows, chosen).scores, heads, axis=1)
        for number in np.unique(rows.study[chosen]):
            own = np.flatnonzero(rows.study[chosen] == number)
            found[own] = recalibrated(found[own], arm[own], rows.y[chosen[own]], self.link)
        return found


@dataclass(frozen=True, eq=False, kw_only=True)
class Sources:
    """Fitted earlier studies. Affinity and fine-tuning need nothing from `rows`."""

    roles: Roles
    network: Network
    studies: dict[str, Source]
    notes: tuple[Note, ...]
    between: dict[str, dict[str, Distance]]  # [study][source]; absent where their arms do not match
    floors: dict[str, np.ndarray]  # sample sizes, and what a sample of the source itself scores at each
    rows: SourceRows | None
    origin: AnalysisSpec | None = None  # its `earlier`, roles and seed make these sources

    def floor(self, name: str, size: int) -> float:
        """The null distance: what a sample of this size from the source itself would score."""
        sizes, floors = self.floors[name]
        return float(np.interp(np.log(size), np.log(sizes), floors))

    def mean_null_distance(self, size: int) -> float:
        """The root mean square of the sources' floors, which is less noisy than any one."""
        return float(np.sqrt(np.mean([self.floor(name, size) ** 2 for name in self.floors])))

    def heads_for(self, arms: Sequence[Label]) -> dict[str, tuple[int, ...]]:
        """For each source that has these arms, their heads."""
        return {
            name: tuple(source.heads[place] for place in places)
            for name, source in self.studies.items()
            if (places := match_arms(source.arms, arms))
        }

    def arms_of_rows(self, arms: Sequence[Label]) -> np.ndarray:
        """Each of the sources' rows' place among these arms, or -1."""
        assert self.rows is not None
        places = np.full((len(self.studies), max(len(one.arms) for one in self.studies.values())), -1)
        for line, source in zip(places, self.studies.values(), strict=True):
            if matched := match_arms(source.arms, arms):
                line[list(matched)] = range(len(arms))
        return places[self.rows.study, self.rows.arm]

    def fishers(self, heads: Mapping[str, Sequence[int]]) -> dict[str, Fisher]:
        return {
            name: self.studies[name].fisher[[self.studies[name].heads.index(head) for head in found]]
            for name, found in heads.items()
        }

    def __repr__(self) -> str:
        lines = [f"{name}: {source.size:,} rows" for name, source in self.studies.items()]
        return "\n".join([*lines, *(note.message for note in self.notes)])


def train_sources(tables: Mapping[str, pd.DataFrame], roles: Roles, seed: int, track: Tracker) -> Sources:
    """The sources, not yet compared with each other."""
    track.part(0, "Reading the earlier studies")(0)
    studies, notes = read_sources(tables, roles)
    most = min(MOST_ROWS_A_STUDY, MOST_ROWS // len(studies))
    kept = [sample_rows(study.arm, most, seed) for study in studies.values()]
    features, lacking, column_notes = pool_features(studies, kept, roles.features, seed)
    notes += column_notes
    notes += [
        Note(name, f"{name} has {len(study.y):,} rows; its network learned from {most:,} drawn at random.")
        for name, study in studies.items()
        if len(study.y) > most
    ]
    encoding = fit_encoding(features)
    if not encoding.slots:
        raise InputError("No feature tells people apart within the earlier studies. Add one that does.")
    rows = _stacked(list(studies.values()), kept, features, seed)
    firsts = np.cumsum([0, *(len(study.design.arms) for study in studies.values())])
    x = encoding(features)
    network = _train(encoding, x, rows, list(studies.values()), seed, track)

    def describe(number: int, name: str, study: Study) -> Source:
        heads, own = tuple(range(firsts[number], firsts[number + 1])), x[rows.study == number]
        sample = network.cita_sample(rows, _cita_rows(rows, number, CITA_ROWS, seed))
        outcomes = recalibrated(sample.scores[:, heads], sample.arm, sample.y, network.link)
        known = np.array([slot.feature.name not in lacking[name] for slot in encoding.slots])
        return Source(
            name=name,
            arms=study.design.arms,
            heads=heads,
            size=len(study.y),
            trained_on=len(own),
            error=float(np.sqrt(np.mean((sample.y - factual(outcomes, sample.arm)) ** 2))),
            profile=profile(study, own[:, known], known),
            fisher=own_fisher(network.weights, sample, heads),
        )

    described = {name: describe(number, name, study) for number, (name, study) in enumerate(studies.items())}
    return Sources(
        roles=roles, network=network, studies=described, notes=tuple(notes), between={}, floors={}, rows=rows
    )


def _stacked(
    studies: Sequence[Study], kept: Sequence[np.ndarray], features: pd.DataFrame, seed: int
) -> SourceRows:
    parts = list(zip(studies, kept, strict=True))
    number = np.repeat(np.arange(len(kept)), [len(rows) for rows in kept])
    arm = np.concatenate([study.arm[rows] for study, rows in parts])
    cluster = None
    if any(study.cluster is not None for study in studies):
        codes = np.hstack([rows if study.cluster is None else study.cluster[rows] for study, rows in parts])
        cluster = pd.factorize(codes * len(studies) + number)[0]
    folds = [
        make_folds(arm[own], None if cluster is None else pd.factorize(cluster[own])[0], seed).of_row
        for own in (number == index for index in range(len(kept)))
    ]
    y = np.concatenate([study.y[rows] for study, rows in parts])
    return SourceRows(
        features=features, study=number, arm=arm, y=y, cluster=cluster, folds=Folds(np.concatenate(folds))
    )


def _pooling_penalty(x: np.ndarray, head: np.ndarray, y: np.ndarray, seed: int) -> float:
    """The penalty that pools one arm's heads across studies. It grows with the noise-to-signal ratio."""
    rows = sample_rows(np.zeros(len(y), dtype=int), 2 * CITA_ROWS, seed)
    head_means = np.bincount(head, y)[head[rows]] / np.bincount(head)[head[rows]]
    design = np.column_stack([np.clip(x[rows], -CLIP, CLIP), head_means])
    ridge = RidgeCV(np.logspace(0, 4, 5)).fit(design, y[rows])
    noise = -ridge.best_score_
    return float(POOLING * noise / max(y[rows].var() - noise, POOLING * noise / MOST_POOLING, 1e-300))


def _train(
    encoding: Encoding, x: np.ndarray, rows: SourceRows, studies: list[Study], seed: int, track: Tracker
) -> Network:
    labels = [("", *map(label_key, study.design.treated_arms)) for study in studies]
    head = np.cumsum([0, *map(len, labels)])[rows.study] + rows.arm
    same_arm = np.equal.outer(np.concatenate(labels), np.concatenate(labels))  # (heads, heads)
    binary = studies[0].design.binary
    link: Link = "logit" if binary else "identity"
    inputs, heads = fit_inputs(x, 8 if len(x) > 3_000 else 0), len(same_arm)
    levels = rows.study_means
    scale = 1.0 if binary else float(np.std(rows.y - levels))
    data = TrainingSet(
        inputs=inputs(x),
        columns=inputs.columns,
        arm=head,
        y=rows.y if binary else rows.y - levels,
        binary=binary,
        pools=[rows.folds.training(fold) for fold in range(FOLDS)],
        centres=np.zeros(FOLDS),
        scales=np.full(FOLDS, scale),
    )
    start = initial_weights(FOLDS, len(inputs.columns), heads, seed)
    if binary:
        start[-1][:] = to_score(np.bincount(head, levels) / np.bincount(head), link)[:, None, None]
    centring = np.eye(heads) - same_arm / same_arm.sum(axis=1, keepdims=True)
    schedule = Schedule(
        penalties=np.full(FOLDS, default_penalty(len(x))),
        steps=int(np.clip(len(x) / 40, 900, 1_500)),
        rate=0.02,
        batch=int(np.clip(len(x) / 60, 256, 1_536)),
        arm_weighting=0.0,  # a small study must not count for as much as a large one
        ties=_pooling_penalty(x, head, rows.y - levels, seed) / len(x) * centring,
    )
    weights = train(start, data, schedule, seed, track.part(1, "Training on the earlier studies"))
    return Network(encoding=encoding, inputs=inputs, weights=weights, scale=scale, link=link)


def _cita_rows(rows: SourceRows, number: int, most: int, seed: int) -> np.ndarray:
    own = np.flatnonzero(rows.study == number)
    return own[sample_rows(rows.arm[own], most, seed)]


def compare_sources(sources: Sources, seed: int, track: Tracker) -> Sources:
    """With the distance between every two sources, and each one's noise floor."""
    rows, network, names = sources.rows, sources.network, list(sources.studies)
    assert rows is not None
    most = int(np.clip(150_000 / len(names) ** 2, 400, CITA_ROWS))

    def one(number: int) -> tuple[dict[str, Distance], np.ndarray]:
        name = names[number]
        sample = network.cita_sample(rows, _cita_rows(rows, number, most, seed))
        heads = sources.heads_for(sources.studies[name].arms)
        own, floors = sources.fishers(heads), {}
        found = measure(network.weights, sample, heads, own)
        for size, draws in FLOOR_DRAWS.items():
            if 5 * len(heads[name]) <= size < len(sample.y):
                samples = (sample[sample_rows(sample.arm, size, seed + 1 + draw)] for draw in range(draws))
                measured = (measure(network.weights, part, heads, {name: own[name]}) for part in samples)
                floors[size] = np.sqrt(np.mean([result[name].distance.value ** 2 for result in measured]))
        floors[len(sample.y)] = found[name].distance.value
        track.part(1 / len(names))(1)
        return {source: one.distance for source, one in found.items()}, np.array([*floors.items()]).T

    results = parallel_map(one, range(len(names)))
    between, floors = (dict(zip(names, part, strict=True)) for part in zip(*results, strict=True))
    return replace(sources, between=between, floors=floors)
