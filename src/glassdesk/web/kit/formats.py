"""Numbers and times as the pages show them. What is missing is a dash, never a zero."""

from datetime import datetime

from glassdesk.core.clock import utc_now
from glassdesk.core.formatting import format_value
from glassdesk.web.wording import COMMON, Phrases, language, preferences

t = Phrases(COMMON)
MISSING = "—"
_MINUTE, _HOUR, _DAY = 60, 3600, 86_400


def number(value: float | None, decimals: int = 2, *, signed: bool = False) -> str:
    if value is None:
        return MISSING
    return f"{_sign(round(value, decimals), signed)}{abs(value):,.{decimals}f}"


def money(value: float | None, currency: str = "USD", *, signed: bool = False) -> str:
    """To the cent. `figure` shortens large amounts."""
    if value is None:
        return MISSING
    return _sign(value, signed) + format_value(abs(value), f"{currency}/share")


def percent(fraction: float | None, decimals: int = 2, *, signed: bool = False) -> str:
    return MISSING if fraction is None else f"{number(fraction * 100, decimals, signed=signed)}%"


def shares(amount: float | None) -> str:
    return MISSING if amount is None else number(amount, 8).rstrip("0").rstrip(".")


def figure(value: object, unit: str) -> str:
    """A fact's value in its unit: $400.4B, or $4,003.7亿."""
    return MISSING if value is None else format_value(value, unit, language())


def day(moment: str | None) -> str:
    """The date as it was given, which for a market's time is the exchange's."""
    return moment[:10] if moment else MISSING


def local_time(moment: str | None) -> str:
    """In the browser's time zone."""
    if not moment:
        return MISSING
    return f"{datetime.fromisoformat(moment).astimezone(preferences().zone):%Y-%m-%d %H:%M}"


def duration(seconds: float) -> str:
    whole = max(int(seconds), 0)
    if whole < _MINUTE:
        return t("{n} s", n=whole)
    if whole < _HOUR:
        return t("{n} min", n=whole // _MINUTE)
    if whole < 2 * _DAY:
        return t("{n} h", n=whole // _HOUR)
    return t("{n} days", n=whole // _DAY)


def ago(moment: str | None) -> str:
    """By real time, so not for a time on a pinned market clock."""
    if not moment:
        return MISSING
    seconds = (utc_now() - datetime.fromisoformat(moment)).total_seconds()
    return t("just now") if seconds < _MINUTE else t("{time} ago", time=duration(seconds))


def direction(value: float | None) -> str:
    """The class that colours a change: green or red, as this browser prefers."""
    return "" if not value else "gd-up" if value > 0 else "gd-down"


def _sign(value: float, signed: bool) -> str:
    return "−" if value < 0 else "+" if signed and value > 0 else ""
