"""Start long work from a page, and watch it from any page."""

import time
from collections.abc import Callable
from dataclasses import fields
from operator import attrgetter
from typing import Any

import streamlit as st

import liftscope as ls
from _jobs import QUEUE, Job, Work
from _session import go, workspace
from _store import STORE
from _workspace import Earlier, Run
from liftscope.present.escape import markdown
from liftscope.present.methods import method_name
from liftscope.present.numbers import counted
from liftscope.progress import Progress

SHARE_OF_SOURCES = 0.5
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


def start_analysis(label: str = "", *, then: str | None = "effects", **options: Any) -> None:
    """Analyse the workspace's rows with its roles. `options` go to `analyze`; the result becomes the run."""
    space = workspace()
    rows, roles, earlier, name = space.rows, space.roles, space.earlier, space.rows_name
    assert rows is not None and roles is not None
    label = label or method_name(options["method"], options.get("base", ""), options.get("alpha", 0.0))
    inputs, truth = space.inputs(options.get("method")), None
    question = attrgetter("treatment", "control", "outcome", "success")
    if space.truth and question(space.truth[0]) == question(roles):
        truth = space.truth[1].loc[rows.index]
    role_options = {field.name: getattr(roles, field.name) for field in fields(roles)}

    def work(progress: Progress) -> Callable[[], object]:
        began, done, extra = time.perf_counter(), 0.0, {}
        if options.get("method") == "transfer" and earlier:
            extra["sources"] = fitted_sources(
                earlier,
                role_options,
                lambda part, stage: progress(SHARE_OF_SOURCES * part, stage),
                seed=options.get("seed", 0),
            )
            done = SHARE_OF_SOURCES
        analysis = ls.analyze(
            rows,
            **role_options,
            **options,
            **extra,
            progress=lambda part, stage: progress(done + (1 - done) * part, stage),
        )
        seconds = time.perf_counter() - began
        progress(1, "Finding segments and a policy")
        run = Run(next(space.numbers), label, name, analysis, options, inputs, seconds, truth, rows)
        space.add_run(run)
        if len(rows) > QUICK_ROWS:
            run.decide()
        return run.decide

    start_job(f"{label} on {name}", work, then=then)


def fitted_sources(
    earlier: Earlier, role_options: dict[str, Any], progress: Progress, *, seed: int = 0
) -> Any:
    """The earlier studies' networks, trained once for these roles."""
    if earlier.fitted is not None:
        return earlier.fitted
    return earlier.remember(
        (repr(role_options), seed),
        lambda: ls.fit_sources(earlier.tables, **role_options, seed=seed, progress=progress),
    )


def show_job(page: str) -> None:
    """The progress of the visitor's job, or once, how it ended."""
    space = workspace()
    job = space.job
    if job is None:
        return
    if job.active:
        with st.bottom:
            _watch(job)
        return
    if job.state == "done" and job.then and job.origin == page != job.then:
        # The job stays until the next page opens: a late tick of the progress bar can displace the move.
        go(job.then)
    space.job = None
    if job.state == "failed":
        st.error(markdown(job.error), icon=":material/error:")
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
