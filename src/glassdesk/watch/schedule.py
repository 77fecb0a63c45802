"""Checks on a market's trading days. The queue lies above this package, so it is a protocol."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any, Protocol

from glassdesk.core.clock import Clock
from glassdesk.core.errors import NotFound, UsageError
from glassdesk.core.markets import CN, CRYPTO, HK, US, Market
from glassdesk.market.calendars import calendar_of

KIND, TITLE = "watch", "Watchlist check"
_AFTER_CLOSE = timedelta(hours=1)  # for vendors to publish the day's bar
_SCHEDULED = {f"watch-{market.code}": market for market in (US, CN, HK, CRYPTO)}


class Scheduler(Protocol):
    def schedule(self, name: str, kind: str, title: str, cron: str, zone: str) -> Any: ...

    def unschedule(self, name: str) -> bool: ...

    def schedules(self) -> Sequence[Any]: ...


def set_schedule(scheduler: Scheduler, code: str, at: str | None) -> None:
    name = _name(code)
    market = _SCHEDULED[name]
    usual = (datetime.combine(date.min, market.closes) + _AFTER_CLOSE + timedelta.resolution).time()
    when = usual if at is None else _time(at)
    cron = f"{when.minute} {when.hour} * * {'1-5' if market.calendar else '*'}"
    scheduler.schedule(name, KIND, TITLE, cron, market.timezone)


def clear_schedule(scheduler: Scheduler, code: str | None) -> None:
    """Without a market's code, all of them."""
    if not [name for name in ([_name(code)] if code else _SCHEDULED) if scheduler.unschedule(name)]:
        raise NotFound("No such check is scheduled. See `glassdesk watch list`.")


def schedules(scheduler: Scheduler) -> list[dict[str, Any]]:
    return [
        {
            "market": market.code,
            "at": f"{each.due_at.astimezone(market.zone):%H:%M}",
            "zone": each.zone,
            "due_at": each.due_at.astimezone(market.zone),
            "last_run_id": each.last_run_id,
        }
        for each in scheduler.schedules()
        if (market := _SCHEDULED.get(each.name))
    ]


def is_day_off(name: str, clock: Clock, last_checked: datetime | None) -> bool:
    """A holiday, unless the last session has gone unchecked, as after a missed evening."""
    market: Market | None = _SCHEDULED.get(name)
    if market is None or last_checked is None:
        return False
    calendar, now = calendar_of(market), clock.now(market)
    last_close = calendar.hours(calendar.last_closed_session(now)).closes
    return not calendar.is_session(now.date()) and last_checked >= last_close


def _name(code: str) -> str:
    if (name := f"watch-{code.strip().lower()}") not in _SCHEDULED:
        known = ", ".join(market.code for market in _SCHEDULED.values())
        raise UsageError(f"--market {code[:40]!r} is not one of {known}.")
    return name


def _time(typed: str) -> time:
    if match := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", typed.strip()):
        return time(int(match[1]), int(match[2]))
    raise UsageError(f"--at {typed[:40]!r} is not a time of day. Write it like 17:30.")
