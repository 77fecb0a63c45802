"""Daily bars gathered into weeks or months."""

from collections.abc import Callable
from datetime import date
from itertools import groupby
from typing import Any

Row = dict[str, Any]
_SPAN_OF: dict[str, Callable[[date], object]] = {
    "1d": lambda day: day,
    "1wk": lambda day: day.isocalendar()[:2],
    "1mo": lambda day: (day.year, day.month),
}
INTERVALS = tuple(_SPAN_OF)


def gathered(rows: list[Row], interval: str) -> list[Row]:
    """Each bar is dated by its last day, which is when its close became known."""
    spans = groupby(rows, lambda row: _SPAN_OF[interval](row["date"]))
    return [_merged(list(span)) for _, span in spans]


def _merged(rows: list[Row]) -> Row:
    def over(name: str, combine: Callable[[list[float]], float]) -> float | None:
        values = [row[name] for row in rows]
        return None if None in values else combine(values)

    extremes = {"high": over("high", max), "low": over("low", min)}
    return rows[-1] | {"open": rows[0]["open"], **extremes, "volume": over("volume", sum)}
