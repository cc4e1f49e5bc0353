"""Harmonising earlier studies whose columns, labels and sizes differ."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from liftscope.errors import InputError
from liftscope.io.labels import label_key, says_yes, yes_no
from liftscope.io.names import find_column, match_column, quoted_list
from liftscope.spec import Label, Roles
from liftscope.study.encoding import is_quantity
from liftscope.study.split import FEWEST_SOURCE_ROWS, MOST_SOURCES
from liftscope.study.study import Study, make_study
from liftscope.study.suggest import suggest_control

FEWEST_ROWS_AN_ARM = 10


@dataclass(frozen=True)
class Note:
    """How a study differed from the others, and what was done about it."""

    study: str
    message: str  # a sentence that names the study
    set_aside: bool = False


def harmonized_study(name: str, table: pd.DataFrame, roles: Roles) -> tuple[Study, list[Note]]:
    """A study under roles that were given for another, which may spell its labels otherwise."""
    if not isinstance(table, pd.DataFrame):
        raise InputError("It must be a pandas DataFrame. Read a file with liftscope.read_table.")
    treatment, outcome = (find_column(table.columns, one) for one in (roles.treatment, roles.outcome))
    present = [one for one in roles.features if match_column(table.columns, one) is not None]
    if not roles.features:
        raise InputError("Name at least one feature: studies are compared by how their effects vary.")
    if not present:
        raise InputError(f"It has none of the features ({quoted_list(roles.features)}). Rename its columns.")
    notes = []
    control, arms = roles.control, table[treatment].dropna().unique().tolist()
    if match_column(arms, control) is None and roles.blank_treatment != "control":
        likely = suggest_control(arms)
        if likely is not None:
            message = f"{name} has no arm '{control}', so '{likely}' was taken as its control."
            notes.append(Note(name, message))
            control = likely
    cluster = roles.cluster and match_column(table.columns, roles.cluster)
    if roles.cluster and not cluster:
        message = f"{name} lacks '{roles.cluster}', so its people count as assigned one by one."
        notes.append(Note(name, message))
    success = roles.success
    if says_yes(success) is not None and (pair := yes_no(table[outcome].dropna().unique().tolist())):
        success = pair[bool(says_yes(success))]
    own = roles.for_other_studies.replace(
        control=control, features=tuple(present), cluster=cluster, success=success, id=None, barred=()
    )
    return make_study(table, own), notes


def read_sources(tables: Mapping[Any, pd.DataFrame], roles: Roles) -> tuple[dict[str, Study], list[Note]]:
    """The studies that can serve. Any other is set aside with its reason."""
    if not isinstance(tables, Mapping) or not tables:
        raise InputError("Give the earlier studies as a dict of at least one name and its table.")
    if len(tables) > MOST_SOURCES:
        raise InputError(
            f"There are {len(tables):,} earlier studies; the limit is {MOST_SOURCES}. Merge some."
        )
    studies, notes = {}, []
    for name, table in tables.items():
        try:
            study, found = harmonized_study(str(name), table, roles)
            _refuse_small(study)
        except InputError as error:
            notes.append(set_aside(str(name), error.message))
        else:
            studies[str(name)] = study
            notes += found
    refuse_if_none(studies, notes)
    binary = Counter(study.design.binary for study in studies.values()).most_common(1)[0][0]
    for name in [name for name, study in studies.items() if study.design.binary != binary]:
        del studies[name]
        own, others = outcome_kind(not binary), outcome_kind(binary)
        notes.append(set_aside(name, f"Its '{roles.outcome}' is {own}, and the other studies' is {others}."))
    return studies, notes


def outcome_kind(binary: bool) -> str:
    return "yes or no" if binary else "a quantity"


def set_aside(name: str, reason: str) -> Note:
    return Note(name, f"{name} was set aside. {reason}", set_aside=True)


def refuse_if_none(usable: Mapping[str, Any], notes: Sequence[Note]) -> None:
    if not usable:
        reasons = [note.message for note in notes if note.set_aside]
        raise InputError(" ".join(["No earlier study can be used.", *reasons[-3:]]))


def _refuse_small(study: Study) -> None:
    design = study.design
    if design.rows < FEWEST_SOURCE_ROWS or min(design.arm_rows) < FEWEST_ROWS_AN_ARM:
        raise InputError(
            f"It has {design.rows:,} rows, {min(design.arm_rows):,} in its smallest arm, and a source "
            f"needs {FEWEST_SOURCE_ROWS}, with {FEWEST_ROWS_AN_ARM} in each arm. "
            "Merge it with a similar study."
        )


def sample_rows(arm: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Up to `most` rows at random. Large arms are thinned first, and the arms' names play no part."""
    if len(arm) <= most:
        return np.arange(len(arm))
    order = np.random.default_rng(seed).permutation(len(arm))
    turn = pd.Series(order).groupby(arm[order]).cumcount().to_numpy()
    return np.sort(order[np.argsort(turn, kind="stable")[:most]])


def known_column(study: Study, name: str) -> pd.Series | None:
    """A feature's values, unless the study lacks them or they give its arms away."""
    design = study.design
    found = match_column([one for one in design.roles.features if one not in design.treatment_copies], name)
    return None if found is None or not study.column(found).count() else study.column(found)


def column_kind(column: pd.Series) -> str:
    if pd.api.types.is_datetime64_any_dtype(column):
        return "dates"
    return "numbers" if is_quantity(column) else "labels"


def pool_features(
    studies: Mapping[str, Study], kept: Sequence[np.ndarray], features: Sequence[str], seed: int
) -> tuple[pd.DataFrame, dict[str, list[str]], list[Note]]:
    """The kept rows of all studies as one table, and the features that each study lacks.

    Such a feature is filled with random values from the other studies, so that the study's heads ignore it.
    """
    random, pooled, notes = np.random.default_rng(seed), {}, []
    lacking: dict[str, list[str]] = {name: [] for name in studies}
    for feature in features:
        columns = {
            name: column.iloc[rows]
            for (name, study), rows in zip(studies.items(), kept, strict=True)
            if (column := known_column(study, feature)) is not None
        }
        # A column that only tells the studies apart says nothing about the people in them.
        if all(column.nunique(dropna=False) == 1 for column in columns.values()):
            continue
        kind = Counter(map(column_kind, columns.values())).most_common(1)[0][0]
        usable = {name: column for name, column in columns.items() if column_kind(column) == kind}
        values = _joined(list(usable.values()))
        places, start = [], 0
        for name, rows in zip(studies, kept, strict=True):
            if name in usable:
                places.append(start + np.arange(len(rows)))
                start += len(rows)
                continue
            places.append(random.integers(len(values), size=len(rows)))
            lacking[name].append(feature)
            cause = f"has {column_kind(columns[name])}, not {kind}, in" if name in columns else "lacks"
            notes.append(Note(name, f"{name} {cause} '{feature}', so its effects ignore that column."))
        pooled[feature] = values.array.take(np.concatenate(places))
    return pd.DataFrame(pooled), lacking, notes


def _joined(columns: Sequence[pd.Series]) -> pd.Series:
    """One under another, with one spelling of each label."""
    if is_quantity(columns[0]):
        return pd.concat(columns, ignore_index=True)
    codes, labels = pd.factorize(np.concatenate([column.to_numpy(dtype=object) for column in columns]))
    first: dict[str, str] = {}
    spelt = [first.setdefault(label_key(label), str(label)) for label in labels]
    return pd.Series(np.array([*spelt, None], dtype=object)[codes], dtype="category")


def match_arms(own: Sequence[Label], wanted: Sequence[Label]) -> tuple[int, ...] | None:
    """The place among `own` arms of each `wanted` arm, both with control first; None if one has no match.

    Arms match by name. When that leaves just one on each side, those two match.
    """
    keys = {label_key(arm): place for place, arm in enumerate(own) if place}
    places = [0, *(keys.pop(label_key(arm), -1) for arm in wanted[1:])]
    if places.count(-1) == len(keys) == 1:
        places[places.index(-1)] = keys.popitem()[1]
    return None if -1 in places else tuple(places)
