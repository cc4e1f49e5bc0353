"""What the server does beside serving pages."""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from _jobs import QUEUE, Job
from _store import STORE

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


@cache
def warm_up() -> None:
    """Load the learners while the first visitor reads the first page.

    It takes its turn in the queue, so no fit imports them at the same moment.
    """
    QUEUE.submit(Job("Getting ready"), lambda _: importlib.import_module("liftscope.analysis"))
