"""Waits for a coroutine from plain code, also in a notebook, whose own loop is running."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

T = TypeVar("T")


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """An interrupt cancels the work, and is raised once the work has saved its state."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    async def outcome() -> T:
        return await task

    def run() -> T:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(outcome())

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run)
        try:
            while not wait([running], 0.2).done:  # Windows delivers no interrupt to an endless wait
                continue
        except KeyboardInterrupt:
            if not running.done():
                loop.call_soon_threadsafe(task.cancel)
            raise
        return running.result()
