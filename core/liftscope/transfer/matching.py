"""Matching a target's columns and arms to the sources', and its CITA distance from each."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from liftscope.errors import InputError
from liftscope.io.labels import label_key
from liftscope.io.names import find_column, quoted_list
from liftscope.regressors.folds import FOLDS, Folds
from liftscope.regressors.network import NetworkInputs, scores, select
from liftscope.study.encoding import Category, Encoding, Feature, Quantity
from liftscope.study.study import Study
from liftscope.transfer.cita import CitaSample, Distance, Measurement, measure, recalibrated
from liftscope.transfer.harmonize import (
    Note,
    column_kind,
    known_column,
    outcome_kind,
    refuse_if_none,
    sample_rows,
    set_aside,
)
from liftscope.transfer.sources import CITA_ROWS, Network, Profile, Sources, profile

TARGET = "The target"
NEW_LABELS = 0.05  # the share of rows with labels new to the sources that is worth a note


@dataclass(frozen=True, eq=False)
class InputMap:
    """From a matrix of the target's columns and then the sources', to the inputs of the sources' network."""

    inputs: NetworkInputs
    slots: np.ndarray  # the sources' encoded columns that the target has

    @property
    def observed(self) -> np.ndarray:
        return np.isin(self.inputs.columns, self.slots)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """A column that the target lacks is held at the sources' mean."""
        full = np.zeros((len(x), len(self.inputs.centres)), dtype=np.float32)
        full[:, self.slots] = x[:, -len(self.slots) :]
        return self.inputs(full) * self.observed


@dataclass(frozen=True, eq=False, kw_only=True)
class Match:
    encoding: Encoding  # the target's features, then the shared ones as the sources encode them
    x: np.ndarray
    input_map: InputMap
    heads: dict[str, tuple[int, ...]]  # for each usable source, its head for each arm, after any exchange
    cita_rows: np.ndarray  # the rows on which the distances were measured; -1 for those since left out
    measurements: dict[str, Measurement]
    profile: Profile
    notes: tuple[Note, ...]

    @property
    def distances(self) -> dict[str, Distance]:
        return {name: one.distance for name, one in self.measurements.items()}

    def only(self, name: str | None) -> "Match":
        """With just the source that the user picked, if any."""
        if name is None:
            return self
        if name not in self.heads:
            raise InputError(" ".join(note.message for note in self.notes if note.study == name))
        return replace(self, heads={name: self.heads[name]}, measurements={name: self.measurements[name]})

    def effects(self, network: Network, study: Study) -> dict[str, np.ndarray]:
        """Each untouched source's (rows, treated arms) effects for the target's rows."""
        inputs, effects = self.input_map(self.x), {}
        outputs = sum(scores(select(network.weights, [fold]), inputs)[0] for fold in range(FOLDS))
        for name, heads in self.heads.items():
            found = network.scale / FOLDS * np.take(outputs, heads, axis=1).astype(float)
            outcomes = recalibrated(found, study.arm, study.y, network.link)
            effects[name] = outcomes[:, 1:] - outcomes[:, :1]
        return effects

    def __getitem__(self, rows: np.ndarray) -> "Match":
        """For a part of the target's rows."""
        place = np.full(len(self.x) + 1, -1)
        place[rows] = np.arange(len(rows))
        return replace(self, x=self.x[rows], cita_rows=place[self.cita_rows])

    def closest(self, folds: Folds) -> np.ndarray:
        """Each fold's nearest source, chosen without that fold's outcomes."""
        others = [
            (self.cita_rows >= 0) & (folds.of_row[self.cita_rows] != fold) for fold in range(folds.count)
        ]
        return np.argmin([[one.on(rows) for one in self.measurements.values()] for rows in others], axis=1)


def match_target(sources: Sources, study: Study) -> Match:
    network, design = sources.network, study.design
    if design.binary != (network.link == "logit"):
        raise InputError(
            f"The target's '{design.roles.outcome}' is {outcome_kind(design.binary)}, and the earlier "
            f"studies' '{sources.roles.outcome}' is {outcome_kind(not design.binary)}. Use the same outcome."
        )
    shared, notes = _shared_features(network.encoding, study)
    input_map = InputMap(network.inputs, network.encoding.slots_of([one.name for one in shared]))
    if label_key(design.roles.outcome) != label_key(sources.roles.outcome):
        message = (
            f"{TARGET} measures '{design.roles.outcome}', and the earlier studies '{sources.roles.outcome}'."
        )
        notes.append(Note(TARGET, message))
    heads = sources.heads_for(design.arms)
    notes += _arm_notes(sources, study, heads)
    refuse_if_none(heads, notes)

    columns = pd.DataFrame({one.name: known_column(study, one.name).array for one in shared})  # type: ignore[union-attr]
    x = np.hstack([study.x, Encoding(shared)(columns)])
    # Use the target's names, so that barring or permuting a column affects both its encodings.
    shared = tuple(replace(one, name=find_column(design.roles.features, one.name)) for one in shared)
    cita_rows = sample_rows(study.arm, CITA_ROWS, 0)
    sample = target_sample(network, study, input_map, x, cita_rows)
    found = measure(network.weights, sample, heads, sources.fishers(heads))
    known = np.isin(range(len(network.encoding.slots)), input_map.slots)
    return Match(
        encoding=Encoding((*design.encoding.features, *shared)),
        x=x,
        input_map=input_map,
        heads={name: tuple(heads[name][at] for at in one.distance.order) for name, one in found.items()},
        cita_rows=cita_rows,
        measurements=found,
        profile=profile(study, x[:, study.x.shape[1] :], known),
        notes=tuple(notes),
    )


def target_sample(
    network: Network, study: Study, to: InputMap, x: np.ndarray, rows: np.ndarray
) -> CitaSample:
    inputs = to(x[rows])
    found = network.scale * scores(network.weights, inputs).mean(axis=0, dtype=float)
    return CitaSample.of(study, rows, inputs=inputs, observed=to.observed, scores=found, link=network.link)


def _shared_features(encoding: Encoding, study: Study) -> tuple[tuple[Feature, ...], list[Note]]:
    shared, messages = [], []
    rules = study.design.reading.get("columns", {})
    for feature in (one for one in encoding.features if one.width):
        column = known_column(study, feature.name)
        kind = f"{feature.kind}s" if isinstance(feature, Quantity) else "labels"
        if column is None or (kind != "labels" and column_kind(column) != kind):
            cause = "lacks" if column is None else f"has {column_kind(column)}, not {kind}, in"
            messages.append(f"{cause} '{feature.name}', so the earlier studies' average stands in for it.")
        elif isinstance(feature, Category):
            shared.append(feature)
            new = column[feature.codes(column) < 0].dropna()
            if len(new) > len(column) * (1 - sum(feature.shares) + NEW_LABELS):
                labels = quoted_list(new.unique(), 3)
                messages.append(f"has labels in '{feature.name}' that the earlier studies lack: {labels}.")
        else:
            shared.append(replace(feature, rule=rules.get(column.name)))  # type: ignore[arg-type]
    if not shared:
        raise InputError(
            f"{TARGET} has none of the earlier studies' features "
            f"({quoted_list(one.name for one in encoding.features)}). Give the columns the same names."
        )
    known = {label_key(one.name) for one in encoding.features}
    messages += [
        f"alone has '{one.name}', so only its own rows say what that column does."
        for one in study.design.encoding.features
        if one.width and label_key(one.name) not in known
    ]
    return tuple(shared), [Note(TARGET, f"{TARGET} {message}") for message in messages]


def _arm_notes(sources: Sources, study: Study, heads: dict[str, tuple[int, ...]]) -> list[Note]:
    notes, arms = [], study.design.arms
    for name, source in sources.studies.items():
        if name not in heads:
            reason = (
                f"Its treatments ({quoted_list(source.arms[1:])}) do not match the target's "
                f"({quoted_list(arms[1:])}). Give the same arms the same names."
            )
            notes.append(set_aside(name, reason))
            continue
        for arm, head in zip(arms[1:], heads[name][1:], strict=True):
            own = source.arms[source.heads.index(head)]
            if label_key(own) != label_key(arm):
                notes.append(Note(name, f"The arm '{own}' of {name} was taken to be the target's '{arm}'."))
    return notes


def affinity_table(sources: Sources, distances: dict[str, Distance], size: int) -> pd.DataFrame:
    """A row for each source, in their order. `floor` is what as many rows of the source itself score."""
    lines = [
        (one.value, one.swapped, one.as_used, sources.floor(name, size)) for name, one in distances.items()
    ]
    index = pd.Index(list(distances), name="source")
    return pd.DataFrame(lines, index, ["distance", "swapped", "as_used", "floor"])
