"""Trading days and hours."""

import threading
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import cache
from typing import NamedTuple

from glassdesk.core.clock import from_micros
from glassdesk.core.markets import Market
from glassdesk.market.sessions import FIRST_DAY, published_sessions

_DAY = timedelta(days=1)
_building = threading.Lock()


class Session(NamedTuple):
    day: date
    opens: datetime
    closes: datetime


class Calendar:
    """Outside the published range, every weekday counts as a session of regular hours."""

    def __init__(self, market: Market) -> None:
        self.market = market
        self._published = published_sessions(market.calendar) if market.calendar else {}
        self._last_published = max(self._published, default=date.min)

    def is_published(self, day: date) -> bool:
        return self.market.calendar is None or FIRST_DAY <= day <= self._last_published

    def is_session(self, day: date) -> bool:
        if self.market.calendar is None:
            return True
        return day in self._published if self.is_published(day) else day.weekday() < 5

    def hours(self, day: date) -> Session:
        """That day's hours, or the regular ones if the exchange was shut."""
        market = self.market
        if published := self._published.get(day):
            opens, closes = (from_micros(micros).astimezone(market.zone) for micros in published)
            return Session(day, opens, closes)
        return Session(day, market.at(day, market.opens), market.at(day, market.closes))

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
        return self.is_session(day) and hours.opens <= moment < hours.closes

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
        return _calendar(market)


_calendar = cache(Calendar)
