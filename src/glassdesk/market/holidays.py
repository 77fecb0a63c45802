"""Shanghai's holidays past the published calendar, which are announced only each December."""

import re
from datetime import date, timedelta

from glassdesk.core.errors import SettingsError
from glassdesk.core.text import one_line

SETTING = "GLASSDESK_CN_HOLIDAYS"
# The public holidays that the law ties to a date. The rest follow the moon or a yearly notice.
_FIXED = frozenset({(1, 1), (5, 1), (5, 2), (10, 1), (10, 2), (10, 3)})
_FEWEST_IN_A_YEAR = 10  # weekdays; a shorter list cannot be a whole year's
_LONGEST_CLOSURE = 31


class Holidays:
    def __init__(self, written: str = "") -> None:
        entries = filter(None, re.split(r"[\s,;，；]+", written))
        self._listed = frozenset(day for entry in entries for day in _days(entry))

    def __contains__(self, day: date) -> bool:
        return day in self._listed or (day.month, day.day) in _FIXED

    def cover(self, year: int) -> bool:
        weekdays = [day for day in self._listed if day.year == year and day.weekday() < 5]
        return len(weekdays) >= _FEWEST_IN_A_YEAR


def _days(entry: str) -> list[date]:
    start, _, end = entry.partition("..")
    try:
        first, last = date.fromisoformat(start), date.fromisoformat(end or start)
        if 0 <= (last - first).days < _LONGEST_CLOSURE:
            return [first + timedelta(offset) for offset in range((last - first).days + 1)]
    except ValueError:
        pass
    raise SettingsError(
        f"{SETTING} holds {one_line(entry, 40)!r}, which is neither a day nor a span of under a "
        "month. Write it like 2027-01-01,2027-10-01..2027-10-07.",
        {"setting": SETTING},
    )
