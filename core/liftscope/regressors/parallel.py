"""Independent fits share the cores as threads.

Each fit is single-threaded inside. That keeps results the same on any number of cores, and it avoids
OpenMP's busy waiting, which is ruinous on a machine that is doing something else too.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Value = TypeVar("Value")

CORES = int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or cpu_count())
_holders: list[ExitStack] = []
_holders_lock = Lock()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS rounds differently on several threads. The limit holds until the last overlapping caller ends."""
    with _holders_lock:
        undo = ExitStack()
        if not _holders:
            # Only the thread that set the process-wide limit can lift it.
            owner = undo.enter_context(ThreadPoolExecutor(1))
            limits = owner.submit(threadpool_limits, 1, "blas").result()
            undo.callback(owner.submit, limits.restore_original_limits)
        _holders.append(undo)
    try:
        yield
    finally:
        with _holders_lock:
            _holders.pop().close()


def parallel_map(work: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """`work` on each item, in order."""
    items = list(items)
    if min(CORES, len(items)) <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(CORES)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def run_parallel(*jobs: Callable[[], Value]) -> list[Value]:
    return parallel_map(lambda job: job(), jobs)
