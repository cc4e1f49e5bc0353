"""The Data page's questions about the treatment and the outcome."""

from typing import Any

import streamlit as st

from _data_form import Form
from _data_state import choose
from _session import kept
from liftscope.data.arms import MOST_ARMS
from liftscope.data.labels import label_key
from liftscope.data.suggest import more_is_better, suggest_control, suggest_success
from liftscope.present.escape import markdown

BLANK = "(blank)"


def ask_treatment(form: Form) -> dict[str, Any]:
    left, right = st.columns(2)
    with left:
        treatment = choose(
            "Treatment",
            list(form.table.columns),
            form.suggested("treatment"),
            form.key("treatment"),
            placeholder="Who got what?",
            help="The column that says who got the campaign or the training.",
        )
    said: dict[str, Any] = {"treatment": treatment, "control": None}
    arms = [] if treatment is None else form.values(treatment)
    blanks = 0 if treatment is None else form.blanks(treatment)
    if len(arms) > MOST_ARMS:
        return said | {"control": arms[0]}  # the study's refusal says what to do
    likely = _among(arms, form.default("control", suggest_control(arms), treatment=treatment))
    with right:
        said["control"] = choose(
            "Control",
            arms + [BLANK] * bool(blanks),
            likely,
            form.key("control", treatment),
            placeholder="Who got nothing?",
            disabled=treatment is None,
            help="The group that the others are compared with.",
        )
    if said["control"] == BLANK:
        said["blank_treatment"] = "control"
    elif blanks:
        meanings = {"unknown": "Unknown: leave those rows out", "control": "Control: they got nothing"}
        said["blank_treatment"] = _ask_blanks(form, "treatment", treatment, meanings)
    ways = {True: "At random, as in an A/B test", False: "By choice, by a rule, or I am not sure"}
    said["randomized"] = choose(
        "How were people put in their groups?",
        [True, False],
        form.default("randomized", False),
        form.key("randomized"),
        widget=st.radio,
        format_func=ways.get,
    )
    return said


def ask_outcome(form: Form, treatment: str | None) -> dict[str, Any]:
    left, right = st.columns(2)
    names = [name for name in form.table.columns if name != treatment]
    with left:
        outcome = choose(
            "Outcome",
            names,
            form.suggested("outcome"),
            form.key("outcome"),
            placeholder="What should it change?",
            help="What was measured afterwards: a quantity, or yes and no.",
        )
    if outcome is None:
        return {"outcome": None}
    said: dict[str, Any] = {"outcome": outcome}
    values = form.values(outcome)
    is_numeric = form.table[outcome].dtype.kind in "if"
    is_quantity, counted = is_numeric and not set(values) <= {0, 1}, None
    with right:
        if is_quantity:
            said["unit"] = kept(
                st.text_input,
                "Its unit",
                value=form.default("unit", "", outcome=outcome),
                key=form.key("unit", outcome),
                placeholder="EUR, hours, points",
                max_chars=20,
            ).strip()
        else:
            usual, given = suggest_success(values), form.default("success", None, outcome=outcome)
            usual = values[0] if len(values) == 1 else usual
            counted = choose(
                "The value that counts",
                values,
                _among(values, usual if given is None else given),
                form.key("success", outcome),
                help="Effects are changes in the share of people with this value.",
            )
            # Left unsaid where it goes without saying, as a sample leaves it.
            implied = (
                given is None
                and counted == usual
                and (is_numeric or form.default("outcome", None) == outcome)
            )
            said["success"] = None if implied else counted
    if form.blanks(outcome):
        zero = "Zero" if is_quantity else "No"
        meanings = {"unknown": "Unknown: leave those rows out", "zero": f"{zero}: nothing happened"}
        said["blank_outcome"] = _ask_blanks(form, "outcome", outcome, meanings)
    same = {"outcome": outcome, "success": said.get("success")}
    likely = form.default("higher_is_better", more_is_better(outcome, counted), **same)
    ways = {True: "More is better, as with sales", False: "Less is better, as with churn"}
    said["higher_is_better"] = choose(
        "Which way is good?",
        [True, False],
        likely,
        form.key("better", outcome, counted),
        widget=st.radio,
        format_func=ways.get,
    )
    return said


def _ask_blanks(form: Form, role: str, column: str, meanings: dict[str, str]) -> str | None:
    label = markdown(f"“{column}” is blank in {form.blanks(column):,} of the rows. What does a blank mean?")
    default = form.default(f"blank_{role}", None, **{role: column})
    return choose(label, list(meanings), default, form.key("blank", role, column), format_func=meanings.get)


def _among(values: list[Any], wanted: Any) -> Any:
    return next(
        (value for value in values if wanted is not None and label_key(value) == label_key(wanted)), None
    )
