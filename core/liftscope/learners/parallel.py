"""Independent fits share the cores as threads.

Each fit is single-threaded inside. That keeps results the same on any number of cores, and it avoids
OpenMP's busy waiting, which is ruinous on a machine that is doing something else too.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or cpu_count())


def each(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` on each item, in order."""
    items = list(items)
    if min(CORES, len(items)) <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(CORES)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def together(*jobs: Callable[[], Result]) -> list[Result]:
    return each(lambda job: job(), jobs)
