"""From a table and its roles to a study that is fit to analyse, or a question."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from liftscope.diagnostics.checks import Check
from liftscope.inference.linear_adjustment import LinearAdjustment
from liftscope.screening.attendance import ask_attendance, find_offer
from liftscope.screening.both_arms import IN_TWO_ARMS, ask_crossovers, find_crossovers
from liftscope.screening.doubts import Doubt
from liftscope.screening.evidence import Evidence
from liftscope.screening.immortal_time import ask_immortal_time
from liftscope.screening.panel import ask_panel, find_panel
from liftscope.screening.ramp_up import with_periods
from liftscope.screening.repeats import ask_repeats
from liftscope.screening.split import ask_blanks, ask_split
from liftscope.screening.timing import Pivotal, ask_timing, find_pivotal, pivotal_check
from liftscope.spec import Roles
from liftscope.study.study import REPEAT, Study, make_study, resolve_roles
from liftscope.study.suggest import sensitive_columns


@dataclass(frozen=True, eq=False)
class Screened:
    study: Study
    checks: tuple[Check, ...]  # for what was seen and stays in the study
    pivotal: tuple[Pivotal, ...]


def screen(
    table: pd.DataFrame, roles: Roles, unconfirmed: Collection[Any] = (), evidence: Evidence | None = None
) -> Screened:
    """Mends what the data settle, and raises a DesignQuestion about the first flaw that they do not.

    `unconfirmed` features were only suggested, so they can be asked about.
    """
    given = resolve_roles(roles, table)
    evidence = evidence or Evidence(table, given)
    columns, offer = evidence.columns, find_offer(evidence.columns)
    if offer and given.attendance == "offer":
        return screen(table, offer.as_treatment(given), unconfirmed)
    roles = _with_suggestions(given, evidence)
    if "features" in given.suggested and given.later is None:
        unconfirmed = roles.features

    crossovers, excluded = find_crossovers(columns), {}
    if roles.repeated_rows == "once":
        excluded[REPEAT] = evidence.repeats
    if crossovers and roles.both_arms == "drop":
        excluded[IN_TWO_ARMS] = crossovers.rows
    study, doubts = make_study(table, roles, excluded), evidence.doubts(roles.features)

    checks = [*ask_repeats(study, table, evidence.repeats, clustered=given.cluster is not None)]
    checks += ask_panel(study, columns, find_panel(columns, evidence.repeats))
    checks += ask_crossovers(study, table, crossovers)
    checks += ask_immortal_time(study, columns)
    checks += ask_attendance(study, table, offer, doubts)
    ask_blanks(study, table)
    dates = [name for name in columns.names if columns.table[name].dtype.kind == "M"]
    study, period = with_periods(study, columns, evidence.doubts(dates))
    checks += ask_split(study)
    linears = [LinearAdjustment(study, index) for index in range(1, len(study.design.arms))]
    checks += ask_timing(study, linears, doubts, unconfirmed, period)
    pivotal = find_pivotal(linears)
    checks += [pivotal_check(pivotal)] if pivotal and not roles.randomized else []
    return Screened(study, (*checks, *_column_checks(study, doubts)), pivotal)


def _with_suggestions(roles: Roles, evidence: Evidence) -> Roles:
    if roles.cluster is None and roles.whole_groups is None:
        roles = roles.model_copy(update={"cluster": evidence.cluster})
    features, barred = [name for name in roles.features if name not in (roles.later or ())], roles.barred
    if "features" in roles.suggested:
        left_out = evidence.left_out(roles)
        features = [name for name in evidence.columns.names if name not in left_out]
    if "barred" in roles.suggested:
        barred = tuple(sensitive_columns(evidence.columns.table[features]))
    return roles.model_copy(update={"features": tuple(features), "barred": barred, "suggested": ()})


def _column_checks(study: Study, doubts: Mapping[Any, Doubt]) -> Iterator[Check]:
    step = "Unless it was known before treatment, take it out of the features and fit again."
    for name, doubt in doubts.items():
        if doubt.settled and name in study.design.encoding.feature_slots:
            message = f"'{name}' may not belong among the features. {doubt.reason}"
            yield Check("doubtful_column", "problem", message, None, step)
