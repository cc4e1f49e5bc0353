"""Long work, one piece at a time for the whole server, in the order asked."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Literal

from liftscope.progress import Progress
from ui.errors import message_for

# It may return more work, which follows its result and precedes the next job.
Work = Callable[[Progress], Callable[[], object] | None]


class Cancelled(Exception):
    """Raised inside the work by its next report of progress."""


@dataclass(eq=False)
class Job:
    """`then` is the page to open when the work is done, if the visitor is still on the page `origin`."""

    label: str
    origin: str = ""
    then: str | None = None
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    fraction: float = 0.0
    stage: str = "Starting"
    error: str = ""
    stopping: bool = False
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def active(self) -> bool:
        return not self.ended.is_set()

    def report(self, fraction: float, stage: str) -> None:
        if self.stopping:
            raise Cancelled
        self.fraction, self.stage = min(max(float(fraction), self.fraction), 1.0), stage


class JobQueue:
    def __init__(self) -> None:
        # One fit already uses every core.
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="fit")
        self._lock = threading.Lock()
        self._line: dict[Job, Work] = {}

    def submit(self, job: Job, work: Work) -> None:
        with self._lock:
            self._line[job] = work
            self._worker.submit(self._run, job)

    def ahead_of(self, job: Job) -> int:
        with self._lock:
            return list(self._line).index(job) if job in self._line else 0

    def cancel(self, job: Job) -> None:
        with self._lock:
            job.stopping = True
            if job.state == "waiting":
                job.state = "cancelled"
                self._end(job)

    def cancel_all(self) -> None:
        for job in list(self._line):
            self.cancel(job)

    def _run(self, job: Job) -> None:
        with self._lock:
            if job not in self._line:
                return
            job.state = "running"
            work, sequel = self._line[job], None
        try:
            sequel = work(job.report)
            job.state = "done"
        except Cancelled:
            job.state = "cancelled"
        except Exception as error:
            # Only the words are kept: the exception's frames hold the fit's arrays.
            job.error, job.state = message_for(error), "failed"
        finally:
            with self._lock:
                self._end(job)
        if callable(sequel):
            sequel()

    def _end(self, job: Job) -> None:
        del self._line[job]
        job.ended.set()


QUEUE = JobQueue()
