"""A table and its roles, checked and turned into arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from liftscope.errors import InputError, Question
from liftscope.io.columns import type_table
from liftscope.io.names import find_column, match_column, quoted_list
from liftscope.io.provenance import made_as, without_record
from liftscope.spec import Label, Roles
from liftscope.study.arms import read_arms, refuse_small_arms
from liftscope.study.assignment import known_propensities, planned_shares, read_weights
from liftscope.study.encoding import Encoding, fit_encoding, require_frame
from liftscope.study.outcome import read_outcome
from liftscope.study.panel import Panel
from liftscope.study.strata import Strata, describes_clusters, find_strata
from liftscope.study.suggest import more_is_better
from liftscope.study.windows import DATED_ARMS, Timeline, is_dated_treatment, with_windows

FEWEST_ROWS = 20
FEWEST_CLUSTERS = 6
MOST_SLOTS = 2_500
NO_ARM, NO_OUTCOME = "no arm", "no outcome"
# A row that is left out for one of these stands for someone who has an earlier row.
REPEAT, AGAIN = "the same values as an earlier row", "an id that was already in another arm"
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
    by_label: tuple[str, ...] = ()  # features that are adjusted for label by label
    period: str | None = None  # in words, what the periods of a ramp-up run along
    timeline: Timeline | None = None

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

    @property
    def before_and_after(self) -> bool:
        return self.roles.time is not None

    @property
    def copies(self) -> int:
        """The rows that stand for someone who has an earlier row."""
        return sum(one.rows for one in self.left_out if one.reason in (REPEAT, AGAIN))

    @property
    def blank_outcomes(self) -> np.ndarray:
        """For each arm, the rows that were left out for want of an outcome."""
        lost = {one.arm: one.rows for one in self.left_out if one.reason == NO_OUTCOME}
        return np.array([lost.get(arm, 0) for arm in self.arms])

    @property
    def blank_gap(self) -> float:
        """The largest gap between two arms' shares of those; zero if it is small, or could be chance."""
        sizes = self.blank_outcomes + self.arm_rows
        rates, rate = self.blank_outcomes / sizes, self.blank_outcomes.sum() / sizes.sum()
        se = np.sqrt(rate * (1 / sizes[rates.argmin()] + 1 / sizes[rates.argmax()]))
        return float(np.ptp(rates)) if np.ptp(rates) > max(0.01, 3 * se) else 0.0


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
    weight: np.ndarray | None = None  # with a mean of one
    excluded: dict[str, np.ndarray] = field(default_factory=dict)  # positions in the table, by reason
    # These are only for fitting, so they are not saved.
    strata: tuple[Strata, ...] = ()
    event_days: np.ndarray | None = None  # where the outcome is a date
    panel: Panel | None = None

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.y)) if self.weight is None else self.weight

    @property
    def known_propensities(self) -> np.ndarray | None:
        roles = self.design.roles
        return known_propensities(self.table[roles.chance_columns].iloc[self.kept], roles, self.design.arms)

    def column(self, name: str) -> pd.Series:
        """One of the table's columns, for the studied rows."""
        column = self.table[name]
        return column if len(self.kept) == len(column) else column.iloc[self.kept]

    def on_table(self, values: np.ndarray, columns: tuple[Label, ...], fill: Any = np.nan) -> pd.DataFrame:
        """Values for the studied rows, on the table's index."""
        full = np.full((len(self.table), len(columns)), fill)
        full[self.kept] = values
        return pd.DataFrame(full, index=self.table.index, columns=list(columns))


def make_study(table: pd.DataFrame, roles: Roles, excluded: Mapping[str, np.ndarray] | None = None) -> Study:
    """Validate and encode a table. `excluded` has the positions of rows to leave out, by reason."""
    roles = resolve_roles(roles, table)
    windowed = with_windows(table, roles)
    excluded = windowed.excluded | dict(excluded or {})
    labels = {roles.treatment, roles.cluster, roles.id} - set(roles.features)
    typed = type_table(windowed.table[roles.columns], labels=labels, by_name=False)

    arms, arm = read_arms(typed[roles.treatment], roles)
    aside = np.zeros(len(table), dtype=bool)
    aside[np.concatenate([[], *excluded.values()]).astype(int)] = True
    y, success = read_outcome(typed[roles.outcome], roles, aside)
    if roles.higher_is_better is None:
        roles = roles.model_copy(update={"higher_is_better": more_is_better(roles.outcome, success)})
    blank = np.isnan(y) & ~aside
    usable, weight = (arm >= 0) & ~blank, None
    unknown = np.bincount(arm[(arm >= 0) & blank], minlength=len(arms))
    left_out = [
        LeftOut(NO_ARM, None, int(np.sum(arm < 0))),
        *(LeftOut(NO_OUTCOME, label, int(rows)) for label, rows in zip(arms, unknown, strict=True)),
    ]
    if roles.weights is not None:
        weight = np.ones(len(y))
        weight[usable] = read_weights(typed[roles.weights][usable])
        excluded["a weight of zero"] = np.flatnonzero(weight == 0)
    for reason, rows in excluded.items():
        left_out.append(LeftOut(reason, None, int(usable[rows].sum())))
        usable[rows] = False
    kept = np.flatnonzero(usable)
    arm, y = arm[kept], y[kept]
    studied = typed if len(kept) == len(typed) else typed.iloc[kept]
    cluster = None if roles.cluster is None else cluster_codes(studied[roles.cluster])
    if roles.outcome in made_as(table, "window") and np.bincount(arm, minlength=len(arms)).min() == 0:
        raise InputError(
            f"Nobody in one of the arms has a start and a window that the log covers, so '{roles.outcome}' "
            "is "
            "unknown for them. If only the treated have a start, have the others' drawn from theirs."
        )
    refuse_small_arms(arms, arm, cluster, roles)
    _check_enough_data(y, cluster, roles)
    _check_assignment(studied, roles, arms, arm)

    copies = tuple(name for name in roles.features if _determines_arm(studied[name], arm))
    encoding = fit_encoding(studied[[name for name in roles.features if name not in copies]])
    strata = tuple(
        one
        for one in find_strata(encoding, studied, arm, y)
        if one.name != roles.cluster and not describes_clusters(one, cluster, arm)
    )
    _check_width(encoding, roles, strata)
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
        by_label=tuple(one.name for one in strata),
        timeline=windowed.timeline,
    )
    whole = without_record(table)
    for name, column in without_record(typed).items():
        if windowed.timeline is None or name not in (roles.treatment, roles.outcome):
            whole[name] = column
    return Study(
        design=design,
        table=whole,
        kept=kept,
        x=encoding(studied),
        arm=arm,
        y=y,
        cluster=cluster,
        weight=None if weight is None else weight[kept] / weight[kept].mean(),
        excluded=excluded,
        strata=strata,
        event_days=None if windowed.event_days is None else windowed.event_days[kept],
    )


def resolve_roles(roles: Roles, table: pd.DataFrame) -> Roles:
    """The roles under the table's own spelling of its columns."""
    require_frame(table)
    if table.empty:
        raise InputError("The table has no rows.")

    def find(name: Any) -> Any:
        return None if name is None else find_column(table.columns, name)

    for role in ("treatment", "outcome"):
        if getattr(roles, role) is None:
            raise Question(f"Choose the {role}.", role)
    if "cluster" in roles.suggested and match_column(table.columns, roles.cluster) is None:
        roles = roles.model_copy(update={"cluster": None})
    found = {
        role: find(getattr(roles, role))
        for role in ("treatment", "outcome", "cluster", "id", "weights", "time")
    }
    found |= {role: tuple(dict.fromkeys(map(find, getattr(roles, role)))) for role in ("features", "barred")}
    held = (match_column(table.columns, name) for name in roles.unconfirmed)
    found["unconfirmed"] = tuple(name for name in held if name is not None)
    # The next export may lack a column that she said came later.
    dated = ((match_column(table.columns, name), when) for name, when in (roles.timing or {}).items())
    found["timing"] = {str(name): when for name, when in dated if name is not None} or None
    if isinstance(chances := roles.propensity, dict):
        found["propensity"] = {arm: find(name) for arm, name in chances.items()}
    else:
        found["propensity"] = find(chances)
    found["randomized"] = roles.randomized or roles.shares is not None or chances is not None
    roles = roles.model_copy(update=found)  # validation would turn a name that is a date into text
    if roles.time is not None and roles.time in (roles.treatment, roles.outcome, roles.id):
        raise InputError(f"'{roles.time}' has another role, so it cannot be the period too.")
    if roles.treatment == roles.outcome:
        raise InputError(f"'{roles.outcome}' cannot be both the treatment and the outcome.")
    for role in ("treatment", "outcome"):
        if (name := getattr(roles, role)) in roles.features:
            raise InputError(
                f"'{name}' is the {role}, so it was not known before. Take it out of the features."
            )
        if name in (roles.weights, *roles.chance_columns):
            raise InputError(f"'{name}' is the {role}, so it cannot hold the weights or the chances too.")
    if repeated := [name for name in roles.columns if list(table.columns).count(name) > 1]:
        raise InputError(f"The table has two columns named '{repeated[0]}'. Rename one of them.")
    if roles.shares is not None and chances is not None:
        raise InputError("Give the planned split or each row's known chances, not both.")
    if is_dated_treatment(table[roles.treatment], roles.control):
        return roles.model_copy(update={"control": DATED_ARMS[0], "blank_treatment": "control"})
    return roles


def _check_assignment(table: pd.DataFrame, roles: Roles, arms: tuple[Label, ...], arm: np.ndarray) -> None:
    planned_shares(roles, arms)
    chances = known_propensities(table, roles, arms)
    if chances is not None and (impossible := int(np.sum(chances[np.arange(len(arm)), arm] == 0))):
        raise InputError(
            f"By {quoted_list(roles.chance_columns)}, {impossible:,} of the rows had no chance of the arm "
            "that they got. Each column must hold the chance of its own arm, in every row."
        )


def cluster_codes(column: pd.Series) -> np.ndarray:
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


def _check_width(encoding: Encoding, roles: Roles, strata: tuple[Strata, ...]) -> None:
    if roles.features and not (encoding.slots or strata):
        raise InputError(
            f"None of the features ({quoted_list(roles.features)}) can tell people apart: ids, copies of the "
            "treatment and columns with one value cannot. Add a column that was known before treatment, or "
            "use none."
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
