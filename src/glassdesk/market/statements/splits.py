"""Each filing counts shares as they stood when it was filed. This puts them on one basis."""

import math
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from glassdesk.market.known import KnownFact

_LARGEST_SPLIT = 200  # a count restated a thousandfold was a filer's slip of scale
_TOLERANCE = 0.005
_EARLY_RESTATEMENT = timedelta(days=60)


class ShareSplit(NamedTuple):
    day: date  # filings from this day on count the new shares
    ratio: float


def factor_since(splits: Iterable[ShareSplit], day: date, until: date = date.max) -> float:
    """How many shares one share of `day` has become."""
    return math.prod(split.ratio for split in splits if day < split.day <= until)


def with_restated(recorded: Sequence[ShareSplit], counts: Iterable[KnownFact]) -> list[ShareSplit]:
    """Add the splits that show only as a share count restated by a clean ratio."""
    splits = list(recorded)
    last: dict[tuple[str, date | None, date], KnownFact] = {}
    for row in sorted(counts, key=lambda row: row.filed):
        key = (row.tag, row.start, row.end)
        before, last[key] = last.get(key), row
        if before is None or before.value == row.value or min(before.value, row.value) <= 0:
            continue
        if any(before.filed < split.day <= row.filed for split in splits):
            continue
        if ratio := _clean(row.value / before.value):
            # A filing may restate for a split that has been declared and is still to trade.
            splits = [split for split in splits if not _follows(split, row.filed, ratio)]
            splits.append(ShareSplit(row.filed, ratio))
    return splits


def _follows(split: ShareSplit, filed: date, ratio: float) -> bool:
    soon = filed < split.day <= filed + _EARLY_RESTATEMENT
    return soon and math.isclose(split.ratio, ratio, rel_tol=_TOLERANCE)


def _clean(ratio: float) -> float | None:
    size = max(ratio, 1 / ratio)
    nearest = round(size * 2) / 2 if size < 3 else round(size)
    if 1.5 <= nearest <= _LARGEST_SPLIT and math.isclose(size, nearest, rel_tol=_TOLERANCE):
        return nearest if ratio > 1 else 1 / nearest
    return None
