"""Start long work from a page, and watch it from any page."""

import time
from collections.abc import Callable

import streamlit as st

from liftscope.drafting.draft import Draft
from liftscope.progress import Progress
from liftscope.reporting.escape import markdown
from liftscope.reporting.methods import describe_settings
from liftscope.reporting.numbers import counted
from liftscope.simulate.samples import truth_for
from ui.jobs import QUEUE, Job, Work
from ui.session import clicked_by_the_browser, link, workspace
from ui.store import STORE
from ui.words import say
from ui.workspace import Run

# Up to this many rows the result shows first: segments and a policy are ready before anyone has read it.
QUICK_ROWS = 50_000


def is_busy() -> bool:
    job = workspace().job
    return job is not None and job.active


def start_job(label: str, work: Work, *, then: str | None = None) -> None:
    """Queue `work(progress)` and rerun the page. The work runs on another thread: no `st` calls in it."""

    def work_and_trim(progress: Progress) -> Callable[[], object] | None:
        sequel = work(progress)
        STORE.trim()
        return sequel

    space = workspace()
    if not is_busy():
        space.job = Job(label, origin=st.session_state["page"], then=then)
        QUEUE.submit(space.job, work_and_trim)
    st.rerun()


def start_analysis(*, then: str | None = "effects", fallback: Draft | None = None) -> None:
    """Carry out the draft's spec. The result becomes the run on show; without one, `fallback` the draft."""
    space = workspace()
    space.draft.confirm()
    draft, terms, sample = space.draft.copy(), space.terms, space.sample
    spec, inputs = draft.spec, draft.inputs
    if fitted := space.fitted_sources(spec):
        inputs.made["sources", spec.sources_key] = fitted

    def work(progress: Progress) -> Callable[[], object]:
        from liftscope.analysis import run  # the first page does not wait for the learners

        began = time.perf_counter()
        try:
            analysis = run(spec, inputs, progress)
        except Exception:
            space.draft = fallback if fallback and space.draft.spec == spec else space.draft
            raise
        done = Run(next(space.numbers), draft, analysis, terms, time.perf_counter() - began)
        done.truth = truth_for(*sample, analysis.spec, analysis.people) if sample else None
        progress(1, "Finding segments and a policy")
        if len(analysis.people) > QUICK_ROWS:
            _ = analysis.decisions
        with space.lock:
            space.add_run(done)
        return lambda: analysis.decisions

    start_job(describe_settings(spec.settings), work, then=then)


def show_job(page: str) -> None:
    """The progress of the visitor's job, or once, how it ended."""
    space = workspace()
    while space.notices:
        st.toast(markdown(space.notices.pop(0)), icon=":material/info:", duration="infinite")
    if (job := space.job) is None:
        return
    with st.bottom:
        if job.active:
            _watch(job)
        elif job.state == "done" and job.then and job.origin == page != job.then:
            # A move by the server can cross a late tick of the progress bar, and leave the page blank.
            with clicked_by_the_browser(hidden=False):
                link(job.then, "See the result")
        else:
            space.job = None
            if job.state == "failed":
                say(job.error, "error")
            elif job.state == "cancelled":
                st.toast("Cancelled. Your earlier results are as they were.", icon=":material/cancel:")
            elif page != job.then or page == job.origin:
                st.toast(markdown(f"Finished: {job.label}"), icon=":material/check_circle:")


@st.fragment(run_every=0.5)
def _watch(job: Job) -> None:
    if not job.active:
        st.rerun()
    if job.stopping:
        stage = "Stopping"
    elif ahead := QUEUE.ahead_of(job):
        stage = f"Waiting for its turn, with {counted(ahead, 'job')} ahead"
    else:
        stage = f"{job.stage} ({job.fraction:.0%})"
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
        st.progress(job.fraction, f"**{markdown(job.label)}** · {markdown(stage)}")
        st.button("Cancel", key="cancel_job", on_click=QUEUE.cancel, args=(job,), disabled=job.stopping)
