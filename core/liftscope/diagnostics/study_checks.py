"""Checks of a study as a whole: its file, columns, rows, clusters and assignment."""

from collections.abc import Iterator

import numpy as np

from liftscope.diagnostics.checks import Check, Severity
from liftscope.diagnostics.randomization import RandomizationTest, has_constant_propensity
from liftscope.study.encoding import Category
from liftscope.study.study import NO_ARM, NO_OUTCOME, Design, Study

FEW_EXTREMES = 10


def check_study(study: Study, assignment: RandomizationTest | None) -> list[Check]:
    of_data = [*_reading(study.design), *_columns(study), *_rows(study)]
    return [*of_data, *_clusters(study), *_assignment(assignment, study.design)]


def _reading(design: Design) -> Iterator[Check]:
    step = "See how the file was read, on the Data page."
    for name in (design.roles.treatment, design.roles.outcome, *design.roles.features):
        if strays := design.reading.get("strays", {}).get(name):
            message = f"'{name}' has {strays:,} values that are not of its kind; they were read as blanks."
            yield Check("stray_values", "caution", message, strays, step)
    for note in design.reading.get("notes", ()):
        yield Check("file_note", "caution", note, None, step)
    if left_out := design.reading.get("left_out"):
        reasons = "; ".join(f"{reason} ({rows:,})" for reason, rows in left_out.items())
        message = f"Rows set aside in reading the file: {reasons}."
        yield Check("file_rows", "ok", message, sum(left_out.values()))


def _columns(study: Study) -> Iterator[Check]:
    design, roles = study.design, study.design.roles
    unused = [
        one.name
        for one in design.encoding.features
        if not one.width and one.name not in (*design.by_label, roles.cluster)
    ]
    for name in design.treatment_copies:
        message = f"'{name}' is a copy of the treatment, so it was not used."
        step = "Take it out of the features. If it decided who was treated, the arms cannot be compared."
        yield Check("treatment_copy", "problem", message, None, step)
    for name in unused:
        message = f"'{name}' was not used: like an id or a constant, it has no groups of people to compare."
        yield Check("unused_column", "caution", message, None, "Take it out of the features.")
    for feature in design.encoding.features:
        if (
            isinstance(feature, Category)
            and feature.name in design.by_label
            and (share := 1 - sum(feature.shares)) > 0.1
        ):
            message = f"'{feature.name}' has {feature.pooled:,} rarer labels ({share:.0%} of rows). "
            message += "The average adjusts for them, but their people's effects are not told apart."
            step = "If they matter, add a column that groups them more coarsely."
            yield Check("many_labels", "caution", message, share, step)


def _rows(study: Study) -> Iterator[Check]:
    design = study.design
    if design.left_out:
        parts = [
            f"{one.rows:,} with {one.reason}"
            + ("" if one.arm is None else f" in '{design.arm_name(one.arm)}'")
            for one in design.left_out
        ]
        uneven = design.blank_gap
        share = 1 - design.rows / len(study.table)
        bias = " Outcomes are missing more often in one arm, which can bias the answer." if uneven else ""
        step = "Find out why they are blank. If a blank means zero, or control, say so and fit again."
        step *= any(one.reason in (NO_ARM, NO_OUTCOME) for one in design.left_out)
        grade: Severity = "problem" if uneven > 0.05 else "caution" if step else "ok"
        yield Check("rows_left_out", grade, f"Rows left out: {', '.join(parts)}.{bias}", share, step)
    fewest = min(design.arm_rows)
    smallest = design.arms[design.arm_rows.index(fewest)]
    step = "Add rows or merge arms; for a pilot, borrow from earlier studies."
    severity: Severity = "problem" if fewest < 10 else "caution" if fewest < 50 else "ok"
    message = f"The smallest arm, '{design.arm_name(smallest)}', has {fewest:,} rows."
    yield Check("arm_size", severity, message, fewest, "" if severity == "ok" else step)
    if design.binary:
        events = np.bincount(study.arm, study.y)
        rarer = np.minimum(events, design.arm_rows - events)
        if rarer.min() < 10:
            message = (
                f"In '{design.arm_name(design.arms[rarer.argmin()])}' fewer than ten rows have the rarer "
                "outcome, so the intervals are wide."
            )
            step = "Add rows, or use an outcome that is more common."
            yield Check("rare_outcome", "caution", message, rarer.min(), step)
    elif (share := _largest_share(study.y)) > 0.25 and design.rows >= 100:
        message = f"One row accounts for {share:.0%} of the variation in '{design.roles.outcome}'."
        step = "Check that its value is not a typing error."
        yield Check("extreme_outcome", "caution", message, share, step)
    elif (share := _largest_share(study.y, FEW_EXTREMES)) > 0.6 and design.rows >= 100 * FEW_EXTREMES:
        message = f"{FEW_EXTREMES} rows account for {share:.0%} of the variation in '{design.roles.outcome}'."
        step = (
            "Check that they are not typing errors. The average counts them in full, so its interval is wide."
        )
        yield Check("extreme_outcome", "caution", message, share, step)


def _largest_share(values: np.ndarray, rows: int = 1) -> float:
    squares = (values - values.mean()) ** 2
    return float(np.sort(squares)[-rows:].sum() / squares.sum())


def _clusters(study: Study) -> Iterator[Check]:
    roles, clusters = study.design.roles, study.design.clusters
    if clusters is not None:
        message = f"Folds and intervals keep each of the {clusters:,} values of '{roles.cluster}' whole."
        few = clusters < 30
        step = "With so few groups intervals are wide; more groups help more than more people." if few else ""
        yield Check("clusters", "caution" if few else "ok", message, clusters, step)


def _assignment(assignment: RandomizationTest | None, design: Design) -> Iterator[Check]:
    if not (design.roles.randomized or design.roles.features or design.before_and_after):
        message = (
            "Nothing was adjusted for, and the arms are not known to be random, so this is only the plain "
        )
        message += "difference between them."
        step = "If they were random, say so. If not, add columns that were known before treatment."
        yield Check("nothing_adjusted", "problem", message, None, step)
    if assignment is None or assignment.column is None or design.period is not None:
        return
    if has_constant_propensity(assignment):
        message = "Treatment rates are alike across groups, as in a randomised study."
        yield Check("randomisation", "ok", message, assignment.p_value)
        return
    message = f"The study is declared randomised, yet treatment rates differ by '{assignment.column}'."
    step = "Ask whether some groups were meant to be treated more. In one trial in twenty this is chance."
    message += " The answer adjusts for that."
    yield Check("randomisation", "caution", message, assignment.p_value, step)
