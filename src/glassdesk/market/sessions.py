"""Each exchange's published sessions. Building them takes a second, so they are kept on disk."""

import json
import secrets
from contextlib import suppress
from datetime import date
from importlib.metadata import version
from pathlib import Path

from glassdesk.core.clock import utc_now

FIRST_DAY = date(1991, 1, 1)
Sessions = dict[date, tuple[int, int]]  # open and close, as microseconds since 1970

_folder: Path | None = None


def cache_sessions_in(folder: Path) -> None:
    global _folder
    _folder = folder


def published_sessions(code: str) -> Sessions:
    last = date(utc_now().year + 2, 12, 31)
    name = f"sessions-{code}-{version('exchange_calendars')}-{last.year}.json"
    path = _folder / name if _folder else None
    if path:
        with suppress(OSError, ValueError, TypeError):
            rows = json.loads(path.read_bytes())
            return {date.fromordinal(day): (opens, closes) for day, opens, closes in rows}
    sessions = _build(code, last)
    if path:
        with suppress(OSError):  # a home that cannot be written only makes it slower
            _write(path, sessions)
    return sessions


def _write(path: Path, sessions: Sessions) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{secrets.token_hex(4)}")
    rows = [(day.toordinal(), *hours) for day, hours in sessions.items()]
    draft.write_text(json.dumps(rows), "ascii")
    draft.replace(path)


def _build(code: str, last: date) -> Sessions:
    import exchange_calendars

    if code == "XSHG":  # its holidays are listed, not computed, so it ends where the list does
        from exchange_calendars.exchange_calendar_xshg import XSHGExchangeCalendar

        last = min(last, XSHGExchangeCalendar.bound_max().date())
    schedule = exchange_calendars.get_calendar(code, str(FIRST_DAY), str(last)).schedule
    opens, closes = (
        schedule[edge].dt.as_unit("us").astype("int64").tolist() for edge in ("open", "close")
    )
    return dict(zip(schedule.index.date, zip(opens, closes, strict=True), strict=True))
