"""A table and its roles, checked and turned into arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from liftscope.errors import InputError, Question
from liftscope.io.columns import type_table
from liftscope.io.names import find_column, quoted_list
from liftscope.io.provenance import without_record
from liftscope.spec import Label, Roles
from liftscope.study.arms import read_arms, refuse_small_arms
from liftscope.study.encoding import Category, Encoding, fit_encoding, require_frame
from liftscope.study.outcome import read_outcome
from liftscope.study.suggest import more_is_better

FEWEST_ROWS = 20
FEWEST_CLUSTERS = 6
MOST_SLOTS = 2_500
_BARE_ANSWERS = {"true", "yes", "y", "false", "no", "n"}


@dataclass(frozen=True)
class LeftOut:
    reason: str
    arm: Label  # None where the arm is unknown
    rows: int


@dataclass(frozen=True, kw_only=True)
class Design:
    """A study's roles, arms and encoding, without its rows."""

    roles: Roles
    arms: tuple[Label, ...]  # control first
    arm_rows: tuple[int, ...]
    binary: bool
    success: Label  # the value of a yes/no outcome that counts
    encoding: Encoding
    clusters: int | None
    left_out: tuple[LeftOut, ...]
    treatment_copies: tuple[str, ...]  # features that determine the arm, and so are not used
    reading: dict[str, Any]  # how the file was read, so that a file to be scored is read alike

    @property
    def treated_arms(self) -> tuple[Label, ...]:
        return self.arms[1:]

    def arm_name(self, arm: Label) -> str:
        """The arm's display name. A bare label, such as 1 or Yes, is prefixed with its column."""
        label = str(arm)
        bare = label.casefold() in _BARE_ANSWERS or not any(character.isalpha() for character in label)
        return f"{self.roles.treatment} = {label}" if bare else label

    @property
    def rows(self) -> int:
        return sum(self.arm_rows)


@dataclass(frozen=True, eq=False, kw_only=True)
class Study:
    """The arrays have a line for each studied row; `table` has the rows that were left out too."""

    design: Design
    table: pd.DataFrame  # all its columns; those with a role are typed
    kept: np.ndarray  # each studied row's position in the table
    x: np.ndarray
    arm: np.ndarray  # 0 is control
    y: np.ndarray
    cluster: np.ndarray | None

    def column(self, name: str) -> pd.Series:
        """One of the table's columns, for the studied rows."""
        column = self.table[name]
        return column if len(self.kept) == len(column) else column.iloc[self.kept]

    def on_table(self, values: np.ndarray, columns: tuple[Label, ...], fill: Any = np.nan) -> pd.DataFrame:
        """Values for the studied rows, on the table's index."""
        full = np.full((len(self.table), len(columns)), fill)
        full[self.kept] = values
        return pd.DataFrame(full, index=self.table.index, columns=list(columns))

    def pooled_levels(self) -> Iterator[np.ndarray]:
        """Each row's label as a code, for each feature whose labels outnumber its columns in `x`."""
        for feature in self.design.encoding.features:
            if isinstance(feature, Category) and 1 < feature.pooled < len(self.y) / 2:
                yield pd.factorize(self.column(feature.name), use_na_sentinel=False)[0]


def make_study(table: pd.DataFrame, roles: Roles, *, encoding: Encoding | None = None) -> Study:
    """Validate and encode a table. Pass `encoding` to share another study's, as transfer does."""
    require_frame(table)
    if table.empty:
        raise InputError("The table has no rows.")
    roles = _resolve_roles(roles, table)
    labels = {roles.treatment, roles.cluster, roles.id} - set(roles.features)
    typed = type_table(table[roles.columns], labels=labels)

    arms, arm = read_arms(typed[roles.treatment], roles)
    y, success = read_outcome(typed[roles.outcome], roles)
    if roles.higher_is_better is None:
        roles = roles.model_copy(update={"higher_is_better": more_is_better(roles.outcome, success)})
    kept = np.flatnonzero((arm >= 0) & ~np.isnan(y))
    unknown = np.bincount(arm[(arm >= 0) & np.isnan(y)], minlength=len(arms))
    left_out = [
        LeftOut("no arm", None, int(np.sum(arm < 0))),
        *(LeftOut("no outcome", label, int(rows)) for label, rows in zip(arms, unknown, strict=True)),
    ]
    arm, y = arm[kept], y[kept]
    studied = typed if len(kept) == len(typed) else typed.iloc[kept]
    cluster = None if roles.cluster is None else _cluster_codes(studied[roles.cluster])
    refuse_small_arms(arms, arm, cluster, roles)
    _check_enough_data(y, cluster, roles)

    copies = tuple(name for name in roles.features if _determines_arm(studied[name], arm))
    if encoding is None:
        encoding = fit_encoding(studied[[name for name in roles.features if name not in copies]])
    _check_width(encoding, roles)
    design = Design(
        roles=roles,
        arms=arms,
        arm_rows=tuple(np.bincount(arm).tolist()),
        binary=success is not None,
        success=success,
        encoding=encoding,
        clusters=None if cluster is None else int(cluster.max()) + 1,
        left_out=tuple(one for one in left_out if one.rows),
        treatment_copies=copies,
        reading=table.attrs.get("reading", {}),
    )
    x = encoding(studied)
    whole = without_record(table)
    for name, column in without_record(typed).items():
        whole[name] = column
    return Study(design=design, table=whole, kept=kept, x=x, arm=arm, y=y, cluster=cluster)


def _resolve_roles(roles: Roles, table: pd.DataFrame) -> Roles:
    """The roles under the table's own spelling of its columns."""

    def find(name: Any) -> Any:
        return None if name is None else find_column(table.columns, name)

    for role in ("treatment", "outcome"):
        if getattr(roles, role) is None:
            raise Question(f"Choose the {role}.", role)
    found = {role: find(getattr(roles, role)) for role in ("treatment", "outcome", "cluster", "id")}
    found |= {role: tuple(dict.fromkeys(map(find, getattr(roles, role)))) for role in ("features", "barred")}
    roles = roles.model_copy(update=found)  # validation would turn a name that is a date into text
    if roles.treatment == roles.outcome:
        raise InputError(f"'{roles.outcome}' cannot be both the treatment and the outcome.")
    for role in ("treatment", "outcome"):
        if (name := getattr(roles, role)) in roles.features:
            raise InputError(
                f"'{name}' is the {role}, so it was not known before. Take it out of the features."
            )
    if not roles.features:
        raise InputError("Name at least one feature: a column that was known before treatment.")
    return roles


def _cluster_codes(column: pd.Series) -> np.ndarray:
    """A row with a blank cluster is a cluster of its own."""
    codes = pd.factorize(column)[0]
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def _check_enough_data(y: np.ndarray, cluster: np.ndarray | None, roles: Roles) -> None:
    if len(y) < FEWEST_ROWS:
        raise InputError(f"Only {len(y)} rows have an arm and an outcome; an analysis needs {FEWEST_ROWS}.")
    if len(roles.features) >= len(y):
        raise InputError(
            f"There are {len(roles.features)} feature columns and only {len(y)} rows, too few to tell the "
            f"columns apart. Keep the {max(len(y) // 10, 2)} or so that matter most, or add rows."
        )
    if cluster is not None and cluster.max() + 1 < FEWEST_CLUSTERS:
        raise InputError(
            f"The cluster '{roles.cluster}' has only {cluster.max() + 1} values; an interval needs at least "
            f"{FEWEST_CLUSTERS}. If people were assigned one by one, leave the cluster out."
        )
    if y.min() == y.max():
        raise InputError(f"The outcome '{roles.outcome}' is the same in every row. Choose another column.")


def _check_width(encoding: Encoding, roles: Roles) -> None:
    if not encoding.slots:
        raise InputError(
            f"None of the features ({quoted_list(roles.features)}) can tell people apart: ids, copies of the "
            "treatment and columns with one value cannot. Add a column that was known before treatment."
        )
    if len(encoding.slots) > MOST_SLOTS:
        raise InputError(
            f"The features have {len(encoding.slots):,} numbers and labels between them; the limit is "
            f"{MOST_SLOTS:,}. Leave out some of the columns with many labels."
        )


def _determines_arm(column: pd.Series, arm: np.ndarray) -> bool:
    """Whether a column of a few values separates the treated from control without exception."""
    most = arm.max() + 2
    if column.iloc[:200].nunique(dropna=False) > most:
        return False
    codes, values = pd.factorize(column, use_na_sentinel=False)
    in_control, in_treated = pd.unique(codes[arm == 0]), pd.unique(codes[arm > 0])
    return len(values) <= most and not np.intersect1d(in_control, in_treated).size
