"""What the server does beside serving pages."""

import asyncio
import gc
import importlib
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from ui.jobs import QUEUE
from ui.store import STORE

TRIM_EVERY_SECONDS = 60


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    trimming = asyncio.create_task(_keep_trimming())
    yield
    trimming.cancel()
    QUEUE.cancel_all()


async def _keep_trimming() -> None:
    while True:
        await asyncio.sleep(TRIM_EVERY_SECONDS)
        await asyncio.to_thread(STORE.trim)
        # Streamlit's own collection is off, and a big table caught in a cycle would wait long for Python's.
        await asyncio.to_thread(gc.collect)


def load_learners() -> None:
    """Two threads that both start here wait for each other, and never meet in a half-imported library."""
    importlib.import_module("liftscope.analysis")


@cache
def warm_up() -> None:
    """Load the learners while the first visitor reads the first page."""
    threading.Thread(target=load_learners, daemon=True).start()
