"""Keeps the bars of one import on disk until they are stored."""

from collections.abc import Callable
from typing import IO

import numpy as np

from glassdesk.core.errors import StoreError
from glassdesk.market.bar_arrays import Records

Kept = Callable[[], Records]


def keep(spool: IO[bytes], records: Records) -> Kept:
    """The function that reads `records` back."""
    count, dtype = len(records), records.dtype
    try:
        offset = spool.seek(0, 2)
        spool.write(records.view(np.uint8).data)
        spool.flush()
    except OSError as error:
        raise StoreError(
            f"Cannot write to the folder for temporary files: {error.strerror}. Make room there."
        ) from error

    def load() -> Records:
        loaded = np.empty(count, dtype)
        spool.seek(offset)
        spool.readinto(loaded.view(np.uint8).data)  # type: ignore[attr-defined]
        return loaded

    return load
