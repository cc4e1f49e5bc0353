"""Every visitor's workspace, under an unguessable key, bounded in bytes and in age."""

import os
import secrets
import sys
import threading
import time
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from plotly.basedatatypes import BaseFigure

from liftscope.io.provenance import without_record
from ui.workspace import Workspace

# What a chart of bins or an empty workspace counts for, so that their number is bounded too.
SMALL = 50_000
# XGBoost keeps its trees out of Python's sight, and measuring them means copying them: once is enough.
_BOOSTERS: WeakKeyDictionary[Any, int] = WeakKeyDictionary()


def bytes_held(root: object) -> int:
    """The memory that an object holds through its attributes and items, each part counted once."""
    total, seen = 0, set()
    columns: dict[object, int] = {}  # shallow copies of a table share them
    waiting: list[Any] = [root]
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray):
            total += item.nbytes
        elif isinstance(item, pd.DataFrame):
            columns |= {_address(one): one.nbytes for _, one in without_record(item).items()}
        elif isinstance(item, pd.Series | pd.Index):
            total += int(np.sum(item.memory_usage()))
        elif isinstance(item, BaseFigure):
            total += SMALL
        elif hasattr(type(item), "save_raw"):
            total += _BOOSTERS.get(item) or _BOOSTERS.setdefault(item, len(item.save_raw()))
        else:
            total += sys.getsizeof(item)
            parts = item if isinstance(item, dict) else getattr(item, "__dict__", {})
            waiting.extend(list(item if isinstance(item, list | tuple) else parts.values()))
    return total + sum(columns.values())


def _address(column: pd.Series) -> object:
    values = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    values = getattr(values, "codes", values)
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        return id(values.__arrow_array__())
    return (values.ctypes.data, values.nbytes) if isinstance(values, np.ndarray) else object()


class Store:
    def __init__(
        self, *, most_bytes: float, idle_seconds: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.most_bytes, self.idle_seconds, self._clock = most_bytes, idle_seconds, clock
        self._lock = threading.Lock()
        self._spaces: dict[str, Workspace] = {}

    def open(self, key: str | None, owner: str = "") -> Workspace:
        """This owner's workspace under the key, or else a new one under a key of the server's choosing."""
        with self._lock:
            space = self._spaces.get(key or "")
            if space is None or space.owner != owner:
                space = Workspace(secrets.token_urlsafe(18), owner)
                self._spaces[space.key] = space
            space.last_seen = self._clock()
            return space

    def forget(self, key: str) -> None:
        with self._lock:
            self._spaces.pop(key, None)

    def trim(self) -> None:
        """Drop idle workspaces; then, while over the limit, spare runs, and after them whole workspaces.

        The longest unvisited go first. One with a job and the last one visited are never dropped for room.
        """
        with self._lock:
            spaces = sorted(self._spaces.values(), key=lambda space: space.last_seen)
        resting = [space for space in spaces if not (space.job and space.job.active)]
        idle = [space for space in resting if self._clock() - space.last_seen > self.idle_seconds]
        for space in idle:
            self.forget(space.key)
        sizes = {space: SMALL + bytes_held(space) for space in spaces if space not in idle}
        for space in sizes:
            while sum(sizes.values()) > self.most_bytes and len(space.runs) > 1:
                with space.lock:
                    space.drop_spare_run("the server is short of memory")
                sizes[space] = SMALL + bytes_held(space)
        for space in list(sizes)[:-1]:
            if sum(sizes.values()) > self.most_bytes and space in resting:
                self.forget(space.key)
                del sizes[space]


STORE = Store(
    most_bytes=float(os.environ.get("LIFTSCOPE_MEMORY_GB", "8")) * 2**30,
    idle_seconds=float(os.environ.get("LIFTSCOPE_IDLE_HOURS", "12")) * 3600,
)
