"""From a table and its roles to a study that is fit to analyse, or a question."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from liftscope.diagnostics.checks import Check, Severity
from liftscope.errors import InputError
from liftscope.inference.linear_adjustment import LinearAdjustment
from liftscope.screening.attendance import ask_attendance, find_offer
from liftscope.screening.before_after import ask_pre_trend, study_of_units
from liftscope.screening.both_arms import ask_crossovers, find_crossovers
from liftscope.screening.doubts import Doubt, Strength
from liftscope.screening.evidence import Evidence
from liftscope.screening.immortal_time import as_landmark, ask_immortal_time, find_immortal_time
from liftscope.screening.panel import as_panel, ask_panel, find_panel
from liftscope.screening.pivotal import Pivotal, find_pivotal, pivotal_check
from liftscope.screening.ramp_up import with_periods
from liftscope.screening.repeats import ask_repeats
from liftscope.screening.split import ask_blanks, ask_split
from liftscope.screening.timing import ask_left_out, ask_timing
from liftscope.spec import Roles
from liftscope.study.study import REPEAT, Study, make_study, resolve_roles
from liftscope.study.suggest import sensitive_columns

MOST_TOLD = 8


@dataclass(frozen=True, eq=False)
class Screened:
    study: Study
    checks: tuple[Check, ...]  # for what was seen and stays in the study
    pivotal: tuple[Pivotal, ...]


def screen(table: pd.DataFrame, roles: Roles, evidence: Evidence | None = None) -> Screened:
    """Mends what the data settle, and raises a DesignQuestion about the first flaw that they do not."""
    given = resolve_roles(roles, table)
    evidence = evidence or Evidence(table, given)
    if evidence.panel is not None:
        study = study_of_units(evidence.panel, _with_suggestions(given, evidence))
        return Screened(study, tuple(ask_pre_trend(study)), ())
    columns, offer = evidence.columns, find_offer(evidence.columns, evidence.later)
    if given.attendance == "offer":
        if offer is None:
            raise InputError(
                f"No column looks like an offer that '{given.treatment}' took up. Name it as the treatment."
            )
        return screen(table, offer.as_treatment(given))
    panel = find_panel(columns, evidence.repeats)
    if panel and given.panel == "same":
        return screen(table, given.model_copy(update=as_panel(panel)))
    roles, crossovers = _with_suggestions(given, evidence), find_crossovers(columns)
    excluded = {REPEAT: evidence.repeats} if roles.repeated_rows == "once" else {}
    study = make_study(table, roles, excluded | (crossovers.excluded(roles.both_arms) if crossovers else {}))
    doubts = evidence.doubts(roles.features)
    left_out = evidence.doubts([name for name in columns.names if name not in roles.columns])
    copies = [name for name, one in evidence.doubts(columns.names).items() if one.unexplained is not None]

    checks = [*ask_repeats(study, table, evidence.repeats)]
    checks += ask_panel(study, columns, panel)
    checks += ask_crossovers(study, table, crossovers)
    checks += ask_attendance(study, table, offer, doubts)
    waited = find_immortal_time(study, columns, copies)
    if given.had_to_stay == "yes" and (dated := as_landmark(study, columns, waited)):
        features = tuple(
            name for name in given.features if name not in (dated["treatment"], dated["outcome"])
        )
        return screen(table, given.model_copy(update=dated | {"features": features}))
    checks += ask_immortal_time(study, columns, copies, waited)
    ask_blanks(study, table)
    study, period = with_periods(study, evidence)
    checks += ask_split(study)
    linears = [LinearAdjustment(study, index) for index in range(1, len(study.design.arms))]
    checks += ask_timing(study, linears, doubts, period)
    ask_left_out(study, table, left_out)
    pivotal = () if roles.randomized else find_pivotal(linears)
    checks += [pivotal_check(pivotal)] if pivotal else []
    return Screened(study, (*checks, *_column_checks(study, doubts, left_out)), pivotal)


def _with_suggestions(roles: Roles, evidence: Evidence) -> Roles:
    """What the user left open is found from this table, even if it was found from another before."""
    names, timing = evidence.columns.names, roles.timing or {}
    found: dict[str, Any] = {"suggested": ()}
    if roles.cluster is None or "cluster" in roles.suggested:
        found["cluster"] = None if roles.whole_groups else evidence.cluster
        found["suggested"] = ("cluster",) * (found["cluster"] is not None)
    suggested = names if "features" in roles.suggested else roles.unconfirmed
    found["unconfirmed"] = unconfirmed = tuple(name for name in suggested if str(name) not in timing)
    left_out = evidence.left_out(roles.model_copy(update=found)) if unconfirmed else {}

    def is_feature(name: Any) -> bool:
        if str(name) in timing:
            return timing[str(name)] == "before"
        return name not in left_out if name in unconfirmed else name in roles.features

    found["features"] = features = tuple(filter(is_feature, dict.fromkeys([*roles.features, *names])))
    if "barred" in roles.suggested:
        found["barred"] = tuple(sensitive_columns(evidence.columns.table[list(features)]))
    return roles.model_copy(update=found)


def _column_checks(
    study: Study, doubts: Mapping[Any, Doubt], left_out: Mapping[Any, Doubt]
) -> Iterator[Check]:
    step = "Unless it was known before treatment, take it out of the features and fit again."
    design = study.design
    for name, doubt in doubts.items():
        if doubt.strength > Strength.POSSIBLE and name in design.encoding.feature_slots:
            grade: Severity = "caution" if str(name) in design.roles.measured("before") else "problem"
            yield Check(
                "doubtful_column",
                grade,
                f"'{name}' may not belong among the features. {doubt.reason}",
                None,
                step,
            )
    if left_out:
        reasons = " ".join(f"'{name}': {doubt.reason}" for name, doubt in list(left_out.items())[:MOST_TOLD])
        more = f" And {len(left_out) - MOST_TOLD} more." * (len(left_out) > MOST_TOLD)
        yield Check("columns_left_out", "ok", f"Left out of the features. {reasons}{more}", len(left_out))
