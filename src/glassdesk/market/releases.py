"""When a macro value without a vintage can safely be taken as published."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise
from statistics import median

# Days from the period's first day, as FRED dates it, to a day safely after the usual release.
_LAG_BY_SERIES = {
    "FEDFUNDS": 36,
    "UNRATE": 41,
    "PAYEMS": 41,
    "CPIAUCSL": 50,
    "VIXCLS": 1,
    "GDP": 123,
    "GDPC1": 123,
    "A191RL1Q225SBEA": 123,
}
# For other series, by the most days between two periods: daily, weekly, monthly, quarterly.
_LAG_BY_SPACING = ((4, 5), (10, 14), (35, 75), (100, 185))
_YEARLY_LAG = 366 + 270

# The federal shutdown of late 2025 held releases back far beyond any usual lag.
_DELAYED = {
    ("UNRATE", date(2025, 9, 1)): date(2025, 11, 21),
    ("PAYEMS", date(2025, 9, 1)): date(2025, 11, 21),
    ("CPIAUCSL", date(2025, 9, 1)): date(2025, 10, 25),
}
_SHUTDOWN_PERIODS = (date(2025, 7, 1), date(2026, 1, 1))
_SHUTDOWN_GDP_DELAY = 56


def usual_lag(series_id: str, periods: Sequence[date]) -> int:
    if series_id in _LAG_BY_SERIES:
        return _LAG_BY_SERIES[series_id]
    gaps = [(later - earlier).days for earlier, later in pairwise(sorted(set(periods)))]
    if not gaps:
        return _YEARLY_LAG
    return next((lag for most, lag in _LAG_BY_SPACING if median(gaps) <= most), _YEARLY_LAG)


def first_known_day(series_id: str, period: date, lag: int) -> date:
    if (series_id, period) in _DELAYED:
        return _DELAYED[series_id, period]
    if _SHUTDOWN_PERIODS[0] <= period <= _SHUTDOWN_PERIODS[1]:
        if series_id in ("GDP", "GDPC1", "A191RL1Q225SBEA") and period.year == 2025:
            lag += _SHUTDOWN_GDP_DELAY
        elif series_id in ("UNRATE", "PAYEMS") and period >= date(2025, 10, 1):
            lag += 37 if period.month == 10 else 7
    return period + timedelta(days=lag)
