"""The market's "now": real time, an instant in the past, or the end of a past day."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from glassdesk.core.errors import UsageError
from glassdesk.core.markets import US, Market

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def utc_now() -> datetime:
    return datetime.now(UTC)


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + timedelta(microseconds=micros)


@dataclass(frozen=True)
class Clock:
    """`pin` is None for real time. A date, or a time without a zone, is read at the exchange."""

    pin: datetime | date | None = None

    @classmethod
    def parse(cls, text: str | None, flag: str = "--as-of") -> "Clock":
        if text is None:
            return cls()
        spelled = text.strip()
        try:
            whole_day = len(spelled) <= len("2025-06-02")
            pin = date.fromisoformat(spelled) if whole_day else datetime.fromisoformat(spelled)
        except ValueError:
            pin = None
        if pin is None or not 1900 <= pin.year <= 2200:
            raise UsageError(
                f"{flag} {text[:40]!r} is not a date. Write 2025-06-02 for the end of that day "
                "at the exchange, or a full time such as 2025-06-02T10:30:00-04:00."
            )
        return cls(pin)

    @property
    def pinned(self) -> bool:
        return self.pin is not None

    @property
    def as_of(self) -> str | None:
        """The pin as text that `parse` reads back."""
        return self.pin.isoformat() if self.pin else None

    def now(self, market: Market = US) -> datetime:
        """The cutoff in the market's zone. It is never later than real time."""
        real = utc_now()
        if self.pin is None:
            moment = real
        elif not isinstance(self.pin, datetime):
            moment = market.at(self.pin, time.max)
        else:
            moment = self.pin if self.pin.tzinfo else self.pin.replace(tzinfo=market.zone)
        return min(moment, real).astimezone(market.zone)

    def today(self, market: Market = US) -> date:
        return self.now(market).date()

    def fixed(self, market: Market) -> "Clock":
        """One instant for every market, so that a day's end in Asia shows no later US close."""
        return Clock(self.now(market))


def wall_time(text: str) -> date | datetime | None:
    """A day, or a time at the exchange, as people write them: `2025-10-09 8:30:00`."""
    padded = re.sub(r"(?<!\d)(\d)(?!\d)", r"0\1", text.strip().replace("/", "-"))
    if re.fullmatch(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?", padded):
        with suppress(ValueError):
            found = datetime.fromisoformat(padded)
            if 1900 <= found.year <= 2200:
                return found if ":" in padded else found.date()
    return None
