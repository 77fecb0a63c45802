"""Waits out a database server that is restarting."""

import time
from collections.abc import Callable
from typing import TypeVar

from glassdesk.core.errors import StoreError
from glassdesk.store.database import Store

T = TypeVar("T")
LONGEST_OUTAGE_SECONDS = 120


def is_outage(store: Store, code: str | None) -> bool:
    return code == StoreError.code and store.engine.dialect.name != "sqlite"


def despite_outage(store: Store, work: Callable[[], T]) -> T:
    """`work` must be safe to repeat: a commit may have gone through with its answer lost."""
    deadline = time.monotonic() + LONGEST_OUTAGE_SECONDS
    while True:
        try:
            return work()
        except StoreError as error:
            if not is_outage(store, error.code) or time.monotonic() > deadline:
                raise
        time.sleep(0.25)
