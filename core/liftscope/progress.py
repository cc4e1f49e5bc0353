"""Progress of a fit whose parts run side by side."""

from collections.abc import Callable
from threading import Lock

# Called with the fraction done and the stage, from any thread. It cancels the fit by raising.
Progress = Callable[[float, str], None]


class Tracker:
    """One part of a job. Calling it with the part's fraction done reports the whole job's."""

    def __init__(self, report: Progress | None = None, stage: str = "") -> None:
        self._report, self._stage = report, stage
        self._parent: Tracker | None = None
        self._share, self._done = 1.0, 0.0
        self._lock = Lock()

    def part(self, share: float, stage: str = "") -> "Tracker":
        """A tracker for `share` of this one's work."""
        part = Tracker(self._report, stage or self._stage)
        part._parent, part._share, part._lock = self, share, self._lock
        return part

    def __call__(self, fraction: float) -> None:
        if self._report is not None:
            with self._lock:
                self._report(self._advance(max(fraction - self._done, 0.0)), self._stage)

    def relay(self, fraction: float, stage: str) -> None:
        """As a Progress, for work that names its own stages."""
        self._stage = stage
        self(fraction)

    def _advance(self, step: float) -> float:
        step = min(step, 1.0 - self._done)
        self._done += step
        return self._parent._advance(step * self._share) if self._parent else self._done
