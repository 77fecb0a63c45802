"""Blocking work that its caller must be able to walk away from."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, this lets a cancelled loop close while a vendor is silent."""
    pool = ThreadPoolExecutor(1)
    try:
        return await asyncio.get_running_loop().run_in_executor(pool, copy_context().run, work)
    finally:
        pool.shutdown(wait=False)


def within(seconds: float, work: Callable[[], T]) -> T:
    """Raises TimeoutError. Work that hangs is left in a thread that does not hold up the exit."""
    outcome = Future[T]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)
