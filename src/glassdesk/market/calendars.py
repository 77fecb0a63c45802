"""Trading days and hours."""

import threading
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import cache
from typing import NamedTuple

from glassdesk.core.clock import from_micros
from glassdesk.core.markets import CN, Market
from glassdesk.market.holidays import SETTING, Holidays
from glassdesk.market.sessions import FIRST_DAY, published_sessions

_DAY = timedelta(days=1)
_building = threading.Lock()
_mainland_holidays = ""


class Session(NamedTuple):
    day: date
    opens: datetime
    closes: datetime


class Calendar:
    """Outside the published range, a weekday is a regular session unless it is a holiday."""

    def __init__(self, market: Market, holidays: Holidays | None = None) -> None:
        self.market = market
        self._holidays = holidays
        self._published = published_sessions(market.calendar) if market.calendar else {}
        self._last_published = max(self._published, default=date.min)
        self._hours: dict[date, Session] = {}

    def is_published(self, day: date) -> bool:
        return self.market.calendar is None or FIRST_DAY <= day <= self._last_published

    def is_session(self, day: date) -> bool:
        if self.market.calendar is None:
            return True
        if self.is_published(day):
            return day in self._published
        return day.weekday() < 5 and not (self._holidays and day in self._holidays)

    def warning(self, day: date) -> str | None:
        """For whoever relies on a day whose holidays nobody has given."""
        if not self._holidays or day <= self._last_published or self._holidays.cover(day.year):
            return None
        return (
            f"The Shanghai calendar ends on {self._last_published}, so the holidays of {day.year} "
            f"that move, such as the Spring Festival, count as trading days. "
            f"List them in {SETTING}."
        )

    def hours(self, day: date) -> Session:
        """That day's hours, or the regular ones if the exchange was shut."""
        market = self.market
        if not (published := self._published.get(day)):
            return Session(day, market.at(day, market.opens), market.at(day, market.closes))
        if day not in self._hours:
            opens, closes = (from_micros(micros).astimezone(market.zone) for micros in published)
            self._hours[day] = Session(day, opens, closes)
        return self._hours[day]

    def sessions(self, first: date, last: date) -> list[date]:
        days = (first + _DAY * offset for offset in range((last - first).days + 1))
        return [day for day in days if self.is_session(day)]

    def next_session(self, day: date) -> date:
        return next(self._walk(day, _DAY))

    def previous_session(self, day: date) -> date:
        return next(self._walk(day, -_DAY))

    def is_open(self, moment: datetime) -> bool:
        day = self.market.day_of(moment)
        hours = self.hours(day)
        within = self.is_session(day) and hours.opens <= moment < hours.closes
        return within and self.lunch_began(moment) is None

    def lunch_began(self, moment: datetime) -> datetime | None:
        """When the morning's trading stopped, if `moment` lies in a midday break."""
        day = self.market.day_of(moment)
        if not (self.market.lunch and self.is_session(day)):
            return None
        starts, ends = (self.market.at(day, bell) for bell in self.market.lunch)
        return starts if starts <= moment < ends < self.hours(day).closes else None

    def last_closed_session(self, moment: datetime) -> date:
        day = self.market.day_of(moment)
        closed_today = self.is_session(day) and self.hours(day).closes <= moment
        return day if closed_today else self.previous_session(day)

    def _walk(self, day: date, step: timedelta) -> Iterator[date]:
        while True:
            day += step
            if self.is_session(day):
                yield day


def calendar_of(market: Market) -> Calendar:
    with _building:
        return _calendar(market, _mainland_holidays if market is CN else None)


def use_mainland_holidays(written: str | None) -> None:
    """They are read when the calendar is first needed, so a slip stops no other market."""
    global _mainland_holidays
    _mainland_holidays = written or ""


@cache
def _calendar(market: Market, holidays: str | None) -> Calendar:
    return Calendar(market, None if holidays is None else Holidays(holidays))
