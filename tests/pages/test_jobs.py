import threading

import pytest

from liftscope.errors import InputError
from ui.errors import UNEXPECTED
from ui.jobs import Job, JobQueue


@pytest.fixture
def queue():
    queue = JobQueue()
    yield queue
    queue.cancel_all()


def endless(queue):
    job, started = Job("endless"), threading.Event()

    def work(progress):
        while True:
            progress(0.4, "Fitting")
            started.set()
            job.ended.wait(0.01)

    queue.submit(job, work)
    assert started.wait(30)
    return job


def test_jobs_run_one_at_a_time_in_order_and_know_their_place(queue):
    first, order = endless(queue), []
    jobs = [Job(name) for name in "abc"]
    for job in jobs:
        queue.submit(job, lambda _, job=job: order.append(job.label))
    assert (first.fraction, first.stage) == (0.4, "Fitting")
    assert [queue.ahead_of(job) for job in jobs] == [1, 2, 3]
    assert order == []

    queue.cancel(jobs[1])
    assert not jobs[1].active
    assert queue.ahead_of(jobs[2]) == 2
    queue.cancel(first)
    assert jobs[2].ended.wait(30)
    assert order == ["a", "c"]
    assert [job.state for job in (first, *jobs)] == ["cancelled", "done", "cancelled", "done"]


@pytest.mark.parametrize(
    ("error", "shown"), [(InputError("Arm B has 2 rows."), "Arm B has 2 rows."), (KeyError("x"), UNEXPECTED)]
)
def test_a_failure_is_put_in_words_and_frees_the_queue(queue, error, shown):
    def fail(_):
        raise error

    failing, following = Job("failing"), Job("following")
    queue.submit(failing, fail)
    queue.submit(following, lambda _: None)
    assert following.ended.wait(30)
    assert (failing.state, failing.error, following.state) == ("failed", shown, "done")


def test_a_sequel_follows_its_jobs_result_and_precedes_the_next_job(queue):
    first, second, seen = Job("first"), Job("second"), []
    queue.submit(first, lambda _: lambda: seen.append((first.active, second.state)))
    queue.submit(second, lambda _: None)
    assert second.ended.wait(30)
    assert seen == [(False, "waiting")]
