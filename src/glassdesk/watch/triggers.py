"""Tests a verdict's stop, target and conditions on every session that has not been tested yet."""

from collections.abc import Collection, Mapping
from datetime import date
from typing import Any

from glassdesk.market.calendars import calendar_of
from glassdesk.market.history import Quote
from glassdesk.research.record.outcomes import last_session
from glassdesk.watch.findings import Findings
from glassdesk.watch.readings import Reading, Readings, Unread
from glassdesk.watch.verdicts import Trigger, Verdict


class Tester:
    def __init__(self, verdict: Verdict, readings: Readings, found: Findings) -> None:
        self._verdict, self._readings, self._found = verdict, readings, found
        call, calendar = verdict.call, calendar_of(verdict.call.market)
        self._final = last_session(call, calendar)
        self._closed = calendar.last_closed_session(readings.now)
        self._ends = calendar.hours(self._final).closes
        first = calendar.next_session(calendar.last_closed_session(call.as_of))
        self._sessions = calendar.sessions(first, min(self._closed, self._final))

    def run(self, progress: Mapping[str, Any], fired: Collection[str], quote: Quote | None) -> None:
        """`progress` holds, by trigger, the last session passed and those that lacked data."""
        self._found.progress = dict(progress)
        over = self._closed >= self._final
        latest = None if over else self._readings.latest(quote)
        if not self._verdict.triggers and not over:
            self._found.gap("nothing_to_test")
        for trigger in self._verdict.triggers:
            if trigger.key in fired or self._test(trigger, progress.get(trigger.key, {})):
                continue
            if quote and latest and trigger.kind != "condition":
                self._fire_if_met(trigger, quote.day, latest)
        if self._verdict.expiry_key in fired and over:
            self._found.gap("expired", day=self._final)
        elif over:
            event = {"key": self._verdict.expiry_key, "kind": "expired", "day": self._final}
            self._found.events.append(event | self._stamp(self._ends))

    def _test(self, trigger: Trigger, progress: Mapping[str, Any]) -> bool:
        if not self._sessions:
            return False
        through = date.fromisoformat(progress.get("through") or str(date.min))
        missed = set(map(date.fromisoformat, progress.get("missed", ())))
        newest = self._sessions[-1]
        # Earlier holes are tried again only once the metric can be read again.
        readable = bool(missed) and isinstance(self._readings.at(trigger, newest), Reading)
        retried = missed if readable else missed & {newest}
        unread: dict[date, Unread] = {}
        met = False
        for day in (day for day in self._sessions if day > through or day in retried):
            reading = self._readings.at(trigger, day)
            if isinstance(reading, Unread):
                if day > through or day == newest:
                    unread[day] = reading
                continue
            missed.discard(day)
            if trigger.kind != "condition" and self._readings.lacks_range(day):
                self._found.note("closes_only")
            if met := self._fire_if_met(trigger, day, reading):
                break
        # More may become known about a day that is not over, so it is tested again.
        ended = [d for d in self._sessions[-2:] if self._readings.end_of(d) <= self._readings.now]
        self._found.progress[trigger.key] = {
            "through": max([through, *ended]),
            "missed": sorted(missed | set(unread)),
        }
        self._report(trigger, unread)
        return met

    def _fire_if_met(self, trigger: Trigger, day: date, reading: Reading) -> bool:
        if not trigger.restated(reading.factor).holds(reading.value):
            return False
        self._found.events.append(
            trigger.described(reading.factor)
            | {"day": day, "value": reading.value, "of": reading.of, "source": reading.source}
            | {"split_factor": reading.factor, "met_at_call": trigger.met_at_call}
            | self._stamp(reading.known_at)
        )
        return True

    def _report(self, trigger: Trigger, unread: Mapping[date, Unread]) -> None:
        """Triggers that lack the same prices make one gap."""
        for kind in dict.fromkeys(why.kind for why in unread.values()):
            days = [day for day, why in unread.items() if why.kind == kind]
            own = {"trigger": trigger.described(self._readings.factor)}
            shared = kind in ("no_bar", "other_basis")
            details = {} if shared else own | {"reason": unread[days[-1]].reason}
            self._found.gap(kind, days=days, **details)

    def _stamp(self, known_at: object) -> dict[str, object]:
        return {"known_at": known_at, "verdict": self._verdict.call.run_id}
