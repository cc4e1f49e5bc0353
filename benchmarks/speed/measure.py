"""Clocks, and a watch on another process's memory."""

import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from typing import Any

import psutil

Line = dict[str, Any]  # `job` and `size`, then what was measured: `seconds`, `peak` bytes, `sent` bytes


class Watch:
    """A process's resident memory, read every hundredth of a second."""

    def __init__(self, pid: int) -> None:
        self.process, self.readings = psutil.Process(pid), [(time.time(), 0)]
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        with suppress(psutil.Error):
            while resident := self.process.memory_info().rss:
                self.readings.append((time.time(), resident))
                time.sleep(0.01)

    def peak(self, began: float = 0.0, ended: float = float("inf")) -> int:
        return max((size for at, size in self.readings if began - 0.05 <= at <= ended), default=0)


class Clock:
    """Lines for one size of table. `with clock("Save"):` adds one."""

    def __init__(self, size: object = "") -> None:
        self.size, self.lines = str(size), list[Line]()

    @contextmanager
    def __call__(self, job: str) -> Iterator[None]:
        began, start = time.time(), time.perf_counter()
        yield
        self.add(job, time.perf_counter() - start, span=(began, time.time()))

    def add(self, job: str, seconds: float, **more: Any) -> None:
        self.lines.append({"job": job, "size": self.size, "seconds": seconds, **more})


def with_peaks(lines: list[Line], watch: Watch) -> list[Line]:
    for line in lines:
        if "span" in line:
            line["peak"] = watch.peak(*line.pop("span"))
    return lines


def in_fresh_process(work: Callable[..., list[Line]], *arguments: Any) -> list[Line]:
    context = get_context("spawn")
    answers, answer = context.Pipe(duplex=False)
    process = context.Process(target=_answer, args=(answer, work, arguments))
    process.start()
    answer.close()
    watch = Watch(process.pid or 0)
    lines = answers.recv()
    process.join()
    return with_peaks(lines, watch)


def _answer(pipe: Any, work: Callable[..., list[Line]], arguments: Sequence[Any]) -> None:
    pipe.send(work(*arguments))


def command(job: str, size: object, words: Sequence[object]) -> Line:
    """From launch to exit."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    watch, (_, errors) = Watch(process.pid), process.communicate()
    if process.returncode:
        raise RuntimeError(f"{job} failed at {size}: {errors.decode()}")
    return {"job": job, "size": str(size), "seconds": time.perf_counter() - start, "peak": watch.peak()}
