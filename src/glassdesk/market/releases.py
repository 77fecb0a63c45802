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
    "CPIAUCSL": 57,
    "VIXCLS": 1,
    "GDP": 123,
    "GDPC1": 123,
    "A191RL1Q225SBEA": 123,
}
# For other series, by the most days between two periods: daily, weekly, monthly, quarterly.
_LAG_BY_SPACING = ((4, 5), (10, 14), (35, 95), (100, 185))
_YEARLY_LAG = 366 + 270

# A federal shutdown holds back the statistics due in these spans by up to this many days.
_SHUTDOWNS = (
    (date(1995, 12, 16), date(1996, 2, 29), 30),
    (date(2013, 10, 1), date(2013, 11, 30), 14),
    (date(2018, 12, 22), date(2019, 2, 28), 30),
    (date(2025, 10, 1), date(2025, 11, 30), 56),
    (date(2025, 12, 1), date(2026, 2, 28), 21),
)
_SHORTEST_AGENCY_LAG = 40  # rates and market prices come sooner, and no shutdown stops them


def usual_lag(series_id: str, periods: Sequence[date]) -> int:
    if series_id in _LAG_BY_SERIES:
        return _LAG_BY_SERIES[series_id]
    gaps = [(later - earlier).days for earlier, later in pairwise(sorted(set(periods)))]
    if not gaps:
        return _YEARLY_LAG
    return next((lag for most, lag in _LAG_BY_SPACING if median(gaps) <= most), _YEARLY_LAG)


def first_known_day(period: date, lag: int) -> date:
    due = period + timedelta(days=lag)
    if lag < _SHORTEST_AGENCY_LAG:
        return due
    delay = next((days for first, last, days in _SHUTDOWNS if first <= due <= last), 0)
    return due + timedelta(days=delay)
