"""The Share page's scoring of a new file."""

import io

import streamlit as st

from liftscope.io.carried import one_type_each
from liftscope.io.writers import arrow_batches
from liftscope.reporting.escape import markdown
from liftscope.reporting.estimates import rounded
from liftscope.reporting.numbers import count
from liftscope.reporting.targeting import terms_sentence
from liftscope.scoring.scorer import Scored, score_file
from liftscope.study.combine import arm_name
from liftscope.study.inputs import Inputs
from ui.blocks import show_table
from ui.controls import take_uploads
from ui.downloads import download_table
from ui.session import workspace
from ui.words import say
from ui.workspace import Run

PREVIEW = 50


def show_scoring(run: Run) -> None:
    """The file is kept, and scored afresh whenever the run or its terms change."""
    space, analysis = workspace(), run.analysis
    label = "New people, with the columns that the analysis used. They need no treatment and no outcome."
    for upload in take_uploads(label, key="share_new"):
        inputs = Inputs()
        space.to_score = inputs, inputs.add_bytes(*upload)
        st.rerun()
    if space.to_score is None:
        return
    (inputs, file), key = space.to_score, (run.number, analysis.spec.terms, analysis.spec.borrow)
    inputs.made = {held: one for held, one in inputs.made.items() if held[1] == key}
    st.markdown(f"**{markdown(file.name)}**")

    def score() -> tuple[Scored, bytes]:
        out = io.BytesIO()
        return score_file(analysis.scorer, inputs.open(file), out, "arrow"), out.getvalue()

    with st.spinner("Scoring the file…"):
        found, held = inputs.once("scores", key, score)
    say(" ".join(found.sentences))
    if analysis.spec.terms:
        given = terms_sentence(analysis.result.design, analysis.prices)
        say(f"It marks {count(found.treated.total())} to treat, given that {given}", "caption")
    if found.drift.warning:
        details = "".join(f"\n- {markdown(one.message)}" for one in found.drift.differences[:8])
        st.warning(f"{markdown(found.drift.warning)}\n{details}", icon=":material/warning:")
    else:
        say("No column shows these people to differ from those studied.", "good")
    label, stem = "Download the scores as {}", f"{arm_name(file.name)}_scored"
    download_table(label, lambda: arrow_batches(held), stem, found.rows)

    first = one_type_each(next(arrow_batches(held)).head(PREVIEW))
    gains = first.select_dtypes("float").filter(["expected_gain"])
    scale = ": 0.05 is 5 percentage points" * analysis.result.design.binary
    st.caption(f"The column named after a treatment holds its effect on each person{scale}.")
    show_table(first.assign(**{name: rounded(one, one.max()) for name, one in gains.items()}))
    if found.rows > PREVIEW:
        st.caption(f"The first {PREVIEW} of {count(found.rows)} rows.")
