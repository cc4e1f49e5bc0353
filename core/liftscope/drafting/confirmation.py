"""What the Data page reads back to her before a fit: her answers, and the columns that matter most."""

from collections.abc import Callable, Iterator
from functools import partial

from liftscope.drafting.draft import Draft, Screening
from liftscope.drafting.late_names import late_name
from liftscope.reporting.numbers import shortlisted
from liftscope.reporting.subject import quoted
from liftscope.screening.questions import roughly
from liftscope.spec import Label

MOST_BY_NAME = 4
SAID = {
    ("repeated_rows", "once"): "identical rows are copies, so each counts once",
    ("repeated_rows", "keep"): "identical rows are different people",
    ("both_arms", "first"): "people in two arms got both, and count in their first",
    ("both_arms", "drop"): "people in two arms got both, so they are left out",
    ("both_arms", "keep"): "people in two arms stay in",
    ("panel", "separate"): "each row is someone else",
    ("attendance", "keep"): "the treatment was not taken up from an offer",
    ("had_to_stay", "yes"): "people had to stay in order to be treated",
    ("had_to_stay", "no"): "everyone's arm was fixed at the start",
    ("ramp_up", "periods"): "the test was ramped up over time",
    ("ramp_up", "none"): "there was no ramp-up",
    ("pre_trend", "continues"): "the drift before the start would have gone on",
    ("pre_trend", "passing"): "the last period before the start was unusual",
    ("pre_trend", "none"): "the gap would have stayed as it was just before the start",
    ("uneven_split", "lost"): "rows may be missing",
    ("uneven_split", "keep"): "no rows are missing",
}
NEW_ROLES = {
    "panel": "the rows follow the same units over time",
    "had_to_stay": "people had to stay in order to be treated, so the dates are used",
}


def answered(draft: Draft) -> Iterator[tuple[str, Callable[[], None]]]:
    """Each answer in words, and what takes it back."""
    roles = draft.spec.roles
    for (setting, value), words in SAID.items():
        if getattr(roles, setting) == value:
            yield f"You said that {words}.", partial(draft.choose, setting, None)
    for setting, words in NEW_ROLES.items():
        changes = draft.choices.get(("before", setting), ({},))[0]
        if any(changes.get(role) == getattr(roles, role) is not None for role in ("time", "treatment")):
            yield f"You said that {words}.", partial(draft.undo_answer, setting)
    if ("offer", roles.treatment) in draft.choices:
        yield (
            f"You said that {quoted(roles.treatment)} was an offer, so it is the treatment.",
            draft.undo_offer,
        )
    for when in ("after", "before"):
        if names := [name for name in draft.facts.table if str(name) in roles.measured(when)]:
            words = f"You said that {shortlisted(list(map(quoted, names)))} came {when} the treatment began."
            yield words, partial(draft.date_columns, dict.fromkeys(names))


def to_confirm(draft: Draft, screening: Screening) -> dict[Label, str]:
    """A sentence for each suggested feature that moves the answer most, or is named like a later one."""
    design, roles, lines = screening.design, draft.spec.roles, {}
    unconfirmed = [name for name in roles.features if name in roles.unconfirmed]
    for one in (one for one in screening.pivotal if one.column in unconfirmed):
        index, with_it, without = one.effects
        lines[one.column] = (
            f"With {quoted(one.column)}, {roughly(design, with_it, index)}. Without it, "
            f"{roughly(design, without, index)}."
        )
    columns = list(draft.facts.table.columns)
    named = (
        (name, late_name(name, design.roles.outcome, columns)) for name in unconfirmed if name not in lines
    )
    return lines | dict([(name, f"{quoted(name)}: {why}") for name, why in named if why][:MOST_BY_NAME])
