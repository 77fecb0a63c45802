"""Waits out a database server that is restarting."""

import time
from collections.abc import Callable
from typing import TypeVar

from glassdesk.core.errors import StoreUnavailable

T = TypeVar("T")
LONGEST_OUTAGE_SECONDS = 120


def despite_outage(work: Callable[[], T]) -> T:
    """`work` must be safe to repeat: a commit may have gone through with its answer lost."""
    deadline = time.monotonic() + LONGEST_OUTAGE_SECONDS
    while True:
        try:
            return work()
        except StoreUnavailable:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.25)
