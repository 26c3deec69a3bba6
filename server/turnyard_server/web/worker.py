"""Keeps visitors' work off the event loop, and bounds how much of it can wait."""

from collections.abc import Callable
from typing import TypeVar

import trio
from starlette.exceptions import HTTPException

Value = TypeVar("Value")

QUEUE_MAX = 500


class Worker:
    """One thread at a time, so what only it touches needs no lock."""

    def __init__(self) -> None:
        self._limiter = trio.CapacityLimiter(1)

    async def run(self, work: Callable[[], Value]) -> Value:
        if self._limiter.statistics().tasks_waiting >= QUEUE_MAX:
            raise HTTPException(503, "The server is busy; try again in a moment.", {"Retry-After": "2"})
        # The work only reads, so a shutdown need not wait for it.
        return await trio.to_thread.run_sync(work, limiter=self._limiter, abandon_on_cancel=True)
